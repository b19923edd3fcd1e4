"""The multiple MPC on OSQP. firmware/sp_mpc.c is its twin."""

import numpy as np
import osqp
from scipy import sparse

from ..plant.units import Array
from .mpc_design import INPUTS, RATIO, MpcDesign, MpcModel
from .records import Command, Measurement, Status, ratio_of


class Mpc:
    def __init__(self, design: MpcDesign) -> None:
        self.design = design
        self._low, self._high = design.actuators.low / design.actuators.high, np.ones(INPUTS)
        self._ratios = np.array([model.ratio for model in design.models])
        self._filters = np.array([model.filter for model in design.models])

    def reset(self, measurement: Measurement, command: Command) -> None:
        self.previous = command
        known = np.concatenate([self._last_command(), self._outputs(measurement), [1]])
        self._estimates = np.array([model.steady @ known for model in self.design.models])
        self._active = int(np.abs(self._ratios - ratio_of(measurement)).argmin())
        self._reference, self._recent_steps = measurement.ratio_ref, 0.0
        self._solvers = [self._solver(model) for model in self.design.models]

    def step(self, measurement: Measurement) -> Command:
        design, last = self.design, self._last_command()
        # Every filter keeps estimating, so that the next model is ready when it takes over.
        known = np.concatenate([last, self._outputs(measurement), [1]])
        size = self._estimates.shape[1]
        self._estimates = np.matvec(self._filters[..., :size], self._estimates) + self._filters[..., size:] @ known
        self._schedule(ratio_of(measurement))
        model, estimate = design.models[self._active], self._estimates[self._active]

        reference = self._approach(measurement.ratio_ref) / design.output_scale[RATIO]
        steady = self._steady_command(model, model.target @ np.append(estimate, [reference, 1]))
        solver = self._solvers[self._active]
        solver.update(q=model.gradient @ np.concatenate([estimate, [reference, 1], steady, last]))
        result = solver.solve(raise_error=False)
        solved = result.info.status_val == osqp.SolverStatus.OSQP_SOLVED
        pump, motor = np.clip(result.x[:INPUTS] if solved else last, self._low, self._high) * design.actuators.high
        status = Status.OK if solved else Status.SOLVE_FAILED
        self.previous = Command(
            pump, motor, status=status, model_index=self._active, solver_iterations=result.info.iter
        )
        return self.previous

    def _last_command(self) -> Array:
        return np.array(self.previous[:INPUTS]) / self.design.actuators.high

    def _outputs(self, measurement: Measurement) -> Array:
        return (
            np.array([measurement.pressure_bar, measurement.pump_rpm, ratio_of(measurement)]) / self.design.output_scale
        )

    def _schedule(self, ratio: float) -> None:
        distances = np.abs(self._ratios - ratio)
        if distances.min() + self.design.switch_margin < distances[self._active]:
            self._active = int(distances.argmin())

    def _approach(self, reference: float) -> float:
        """Aim a little short after a change, so that load noise on top of the ratio does not overshoot."""
        self._recent_steps = self.design.approach_decay * self._recent_steps + (reference - self._reference)
        self._reference = reference
        return reference - self.design.approach_share * self._recent_steps

    def _steady_command(self, model: MpcModel, needed: float) -> Array:
        """The conventional schedule, for the machine as estimated. Pulling toward it therefore leaves no offset."""
        by_pump, by_motor = model.gains
        pump, motor, knee = (needed - by_motor) / by_pump, 1.0, self.design.pump_knee
        held = min(max(pump, -knee), knee)
        if pump != held and by_motor * pump < 0:
            motor = min(max((needed - by_pump * held) / by_motor, self._low[1]), 1.0)
            pump = (needed - by_motor * motor) / by_pump
        return np.array([min(max(pump, self._low[0]), 1.0), motor])

    def _solver(self, model: MpcModel) -> osqp.OSQP:
        moves, solver = self.design.moves, osqp.OSQP(algebra="builtin")
        solver.setup(
            P=sparse.csc_matrix(np.triu(model.hessian)),
            q=np.zeros(moves * INPUTS),
            A=sparse.identity(moves * INPUTS, format="csc"),
            l=np.tile(self._low, moves),
            u=np.tile(self._high, moves),
            rho=self.design.rho,
            adaptive_rho=0,  # By default it adapts on the clock, and results would not repeat.
            scaling=0,
            eps_abs=1e-6,
            eps_rel=0,
            check_termination=5,
            check_dualgap=False,
            verbose=False,
        )
        return solver
