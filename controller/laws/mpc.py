"""The rig's multiple MPC, on OSQP. Its twin is firmware/laws/rig/sp_mpc.c. Both only multiply: see design/mpc/."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from swashplate.common.units import Array, Value
from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.situation import Situation
from swashplate.plant.signals import Status

from .law import Decision, Law

if TYPE_CHECKING:
    import osqp

_TIE_BREAK = 0.01  # of the switching margin


class Outputs(NamedTuple):
    """What the MPC measures."""

    pressure_bar: Value
    pump_rpm: Value
    ratio: Value


@dataclass(frozen=True, eq=False)
class MpcModel:
    ratio: float  # of its operating point
    steady: Array  # estimate = steady · [command, outputs, 1], at rest
    filter: Array  # estimate = filter · [last estimate, last command, outputs, 1]
    target: Array  # gains · steady command = target · [estimate, reference, 1]
    gains: Array  # of the steady ratio, by each command
    gradient: Array  # the QP's linear term = gradient · [estimate, reference, 1, steady command, last command]
    hessian: Array


@dataclass(frozen=True, eq=False)
class MpcParameters:
    per_manipulated: Annotated[Array, "", "scales the manipulated variables by their upper limits"]
    per_output: Annotated[Array, "", "scales pressure, pump speed and ratio by their typical sizes"]
    switch_margin: Annotated[float, "", "a model must be this much nearer in ratio than the active one to take over"]
    tie_break: Annotated[float, "", "round ratios lie just between two models, where rounding would decide"]
    pump_knee: Annotated[float, "", "the share of the pump's displacement at which the motor takes over"]
    approach_share: Annotated[
        float, "", "of a change, by which it first aims short, so that load noise does not overshoot"
    ]
    approach_decay: Annotated[float, "1/sample", "what is left of that after a sample"]


@dataclass(frozen=True, eq=False)
class MpcDesign:
    models: list[MpcModel]
    envelope: Envelope
    output_scale: Array
    switch_margin: float
    pump_knee: float
    approach_share: float
    approach_decay: float
    rho: float

    @property
    def moves(self) -> int:
        return len(self.models[0].hessian) // self.envelope.allocation.size

    @property
    def parameters(self) -> MpcParameters:
        return MpcParameters(
            per_manipulated=1 / self.envelope.allocation.high,
            per_output=1 / self.output_scale,
            switch_margin=self.switch_margin,
            tie_break=_TIE_BREAK * self.switch_margin,
            pump_knee=self.pump_knee,
            approach_share=self.approach_share,
            approach_decay=self.approach_decay,
        )

    def controller(self) -> "Mpc":
        return Mpc(self)


class Mpc(Law):
    def __init__(self, design: MpcDesign) -> None:
        super().__init__(design.envelope)
        self.design, self._scale = design, self.allocation.high
        self._ratios = np.array([model.ratio for model in design.models])
        self._filters = np.array([model.filter for model in design.models])

    def start(self, now: Situation) -> None:
        self._estimates = np.array([model.steady @ self._known(now) for model in self.design.models])
        self._active = self._nearest_model(now.sensed.ratio - self.design.parameters.tie_break)
        self._reference, self._recent_change = now.reference, 0.0
        self._solvers = [self._solver(model) for model in self.design.models]

    def decide(self, now: Situation) -> Decision:
        design, known, size = self.design, self._known(now), self._estimates.shape[1]
        # Every filter keeps estimating, so that the next model is ready when it takes over.
        self._estimates = np.matvec(self._filters[..., :size], self._estimates) + self._filters[..., size:] @ known
        self._schedule(now.sensed.ratio)
        model, solver = design.models[self._active], self._solvers[self._active]
        last = np.array(now.last) / self._scale

        aim = np.append(
            self._estimates[self._active], [self._aim(now.reference) / Outputs(*design.output_scale).ratio, 1]
        )
        # The steady state is that of the machine as estimated, so pulling toward it leaves no offset.
        steady = self._steady(model.gains, float(model.target @ aim))
        lower, upper = (np.tile(bound / self._scale, design.moves) for bound in (now.low, now.high))
        solver.update(q=model.gradient @ np.concatenate([aim, steady, last]), l=lower, u=upper)
        result = solver.solve(raise_error=False)

        solved = result.info.status == "solved"
        wanted = (result.x[: len(last)] if solved else last) * self._scale
        status = Status.OK if solved else Status.SOLVE_FAILED
        return Decision(wanted.tolist(), status, model_index=self._active, solver_iterations=result.info.iter)

    def _known(self, now: Situation) -> Array:
        outputs = np.array(Outputs(now.sensed.pressure_bar, now.sensed.pump_rpm, now.sensed.ratio))
        return np.concatenate([np.array(now.last) / self._scale, outputs / self.design.output_scale, [1]])

    def _nearest_model(self, ratio: float) -> int:
        return int(np.abs(self._ratios - ratio).argmin())

    def _schedule(self, ratio: float) -> None:
        distances, nearest = np.abs(self._ratios - ratio), self._nearest_model(ratio)
        if distances[nearest] + self.design.switch_margin < distances[self._active]:
            self._active = nearest

    def _aim(self, reference: float) -> float:
        """The target ratio, which falls a little short of the reference after a change, to avoid overshoot."""
        self._recent_change = self.design.approach_decay * self._recent_change + (reference - self._reference)
        self._reference = reference
        return float(reference - self.design.approach_share * self._recent_change)

    def _steady(self, gains: Array, needed: float) -> list[float]:
        """The scaled variables on the conventional schedule that supply the needed ratio."""
        (by_pump, by_motor), pump_knee = gains, self.design.pump_knee
        pump, motor = (needed - by_motor) / by_pump, 1.0
        if pump > pump_knee and by_motor < 0:
            smallest, largest = self.allocation.motor_cc
            motor = NUMBERS.clamp((needed - by_pump * pump_knee) / by_motor, smallest / largest, 1)
            pump = (needed - by_motor * motor) / by_pump
        return [NUMBERS.clamp(pump, 0, 1), motor]

    def _solver(self, model: MpcModel) -> "osqp.OSQP":
        import osqp
        from scipy import sparse

        size, solver = len(model.hessian), osqp.OSQP(algebra="builtin")
        solver.setup(
            P=sparse.csc_matrix(np.triu(model.hessian)),
            q=np.zeros(size),
            A=sparse.identity(size, format="csc"),
            l=-np.ones(size),
            u=np.ones(size),
            rho=self.design.rho,
            rho_is_vec=False,
            adaptive_rho=0,  # By default it adapts on the clock, and results would not repeat.
            scaling=0,
            eps_abs=1e-6,
            eps_rel=0,
            check_termination=5,
            check_dualgap=False,
            verbose=False,
        )
        return solver
