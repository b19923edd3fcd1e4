"""The MPC of a vehicle, on OSQP. Its twin is firmware/laws/vehicle/sp_mpc.c, which has the same QP and our solver."""

from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.controller.parameters.observer import RELIEVING
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.controller.parameters.stack import ControlStack

from .law import Manner, Trade, VehicleLaw, clamp
from .prediction import Prediction

ROWS_PER_STEP = 3  # the approach, the force and the engine
_STEP_S, _MOST_STEPS = 0.075, 40  # A step sees the oil's resonance.


@dataclass(frozen=True)
class MpcConstants:
    """Hand-chosen, each with its useful range. A design tunes a few of them for its machine."""

    speeding_up_share: Annotated[float, Interval(0.75, 1.05), "", "target acceleration, of the tuning's ramp"] = 1.04
    slowing_down_share: Annotated[float, Interval(0.75, 1.05), "", "target deceleration, of the tuning's ramps"] = 1.02
    response_factor: Annotated[float, Interval(0.9, 2.5), "", "factor on the time constant of the approach"] = 0.97
    move_weight: Annotated[
        float, Interval(0.35, 6), "", "weight on a change of the ratio's rate, against an acceleration error"
    ] = 0.38
    cold_move_weight: Annotated[
        float, Interval(0.1, 20), "", "extra move weight in cold oil, where the lag is uncertain"
    ] = 3.6
    blocked_move_weight: Annotated[
        float, Interval(0.1, 10), "", "extra move weight with blocked wheels, against a limit cycle"
    ] = 0.61
    acceleration_share: Annotated[
        float, Interval(0.85, 1.05), "", "share of the vehicle's limits at which the constraint begins"
    ] = 0.947
    force_weight: Annotated[float, Interval(1, 10), "", "weight of the constraints on acceleration and pressure"] = 8.6
    engine_weight: Annotated[
        float, Interval(5, 80), "", "weight of the constraints on the engine, for each unit of torque"
    ] = 14.0
    engine_s: Annotated[
        float, Interval(0.2, 1.5), "s", "time constant with which the engine may approach its limits"
    ] = 0.27
    recovery_per_s: Annotated[float, Interval(0.08, 0.8), "1/s", "largest acceleration asked of a lugged engine"] = 0.49
    overspeed_share: Annotated[
        float, Interval(0.9, 0.97), "", "share of the engine's speed limit that braking may reach"
    ] = 0.949
    governor_s: Annotated[float, Interval(0.03, 0.6), "s", "time constant of an unsaturated governor"] = 0.065
    saturation_band: Annotated[
        float, Interval(0.05, 1), "", "band of torque, of the peak, over which the governor saturates"
    ] = 0.18


@dataclass(frozen=True, kw_only=True)
class MpcParameters(MpcConstants):
    step_s: Annotated[float, "s", "step of the prediction"]
    move_in_step: Annotated[tuple[int, ...], "", "the move that acts in each step: later ones last longer"]
    later_move_share: Annotated[tuple[float, ...], "", "factor on each move's weight, by its duration"]
    max_iterations: Annotated[int, "", "the solver's iteration limit, which bounds a step's time"]


@dataclass(frozen=True)
class VehicleMpc:
    horizon_s: float
    moves: int
    constants: MpcConstants = MpcConstants()
    trades: tuple[Trade, ...] = ()

    def parameters(self, max_iterations: int | None = None) -> MpcParameters:
        steps = int(clamp(round(self.horizon_s / _STEP_S), self.moves, _MOST_STEPS))
        spare = (steps - self.moves) * (np.arange(self.moves) / max(self.moves - 1, 1)) ** 2
        lengths = 1 + np.diff(np.round(np.cumsum([0, *spare]) / max(spare.sum(), 1) * (steps - self.moves)))
        lengths[-1] += steps - lengths.sum()
        return MpcParameters(
            **asdict(self.constants),
            step_s=self.horizon_s / steps,
            move_in_step=tuple(np.repeat(range(self.moves), lengths.astype(int)).tolist()),
            later_move_share=(1.0, *np.sqrt(2 / (lengths[1:] + lengths[:-1])).tolist()),
            max_iterations=max_iterations or 7,
        )

    def controller(self, stack: ControlStack) -> "Mpc":
        return Mpc(stack, self)


class Mpc(VehicleLaw):
    def __init__(self, stack: ControlStack, design: VehicleMpc) -> None:
        super().__init__(stack)
        self._design, self._moves = design.parameters(), design.moves
        self.max_iterations = self._design.max_iterations

    def start(self, point: OperatingPoint) -> None:
        """It has no memory."""

    def rate(self, point: OperatingPoint) -> float:
        prediction = Prediction(self, point, self._moves, self._design.step_s)
        return float(prediction.rates[0] @ [1, *solve_on_osqp(*self.qp(point, prediction))])

    def qp(self, point: OperatingPoint, prediction: Prediction) -> tuple[Array, Array, Array]:
        """The rows, and the interval of each: the cost is the sum of the squared distances."""
        design, model = self._design, self.model
        manner = Manner(design.speeding_up_share, design.slowing_down_share, design.response_factor)
        per_force, per_engine = 1 / (model.vehicle_time_s * model.acceleration), model.engine_time_s / design.engine_s
        floor = min(point.engine_floor, point.engine + design.engine_s * design.recovery_per_s)
        slowing = point.resistance - model.vehicle_time_s * point.least_slowing
        sure = model.pump_torque * point.plate_ratio * slowing - per_engine * point.engine
        torque = (
            min(-point.absorbable_torque - per_engine * design.overspeed_share * model.overspeed, sure),
            point.available_torque - per_engine * floor,
        )
        coldness = point.lag_s / (model.dead_time_s + model.swash_lag_s) - 1
        weight = design.move_weight * (1 + design.cold_move_weight * coldness) * point.engine / model.acceleration
        weight *= 1 + design.blocked_move_weight * point.blocked
        changes = np.diff([point.rate * prediction.one, *prediction.rates], axis=0)
        terms = [(weight * share, each, 0.0, 0.0) for share, each in zip(design.later_move_share, changes, strict=True)]
        speed = point.speed
        for move in design.move_in_step:
            approach = self.approach(point, manner, speed)
            prediction.step(move, design.governor_s, design.saturation_band)
            force = self._allowed_force(point, prediction.gearing, speed)
            wanted = clamp(point.resistance + model.vehicle_time_s * approach.acceleration, *force)
            per_speed = -model.vehicle_time_s * approach.per_speed
            aim = wanted + per_speed * speed
            terms += [
                (per_force, prediction.mean_force + per_speed * prediction.mean_speed, aim, aim),
                (design.force_weight * per_force, prediction.force, *force),
                (design.engine_weight, prediction.pump_torque - per_engine * prediction.engine, *torque),
            ]
            speed += design.step_s * (1 - point.blocked) * (wanted - point.resistance) / model.vehicle_time_s
        weights, predicted, low, high = map(np.array, zip(*terms, strict=True))
        return (
            weights[:, None] * predicted[:, 1:],
            weights * (low - predicted[:, 0]),
            weights * (high - predicted[:, 0]),
        )

    def _allowed_force(self, point: OperatingPoint, gearing: float, speed: float) -> tuple[float, float]:
        model, room = self.model, self._design.acceleration_share * self.model.vehicle_time_s
        against = clamp(speed / (model.deceleration * self.goal.reversal_s), -1, 1)
        up, down = (
            room * (model.acceleration + (model.deceleration - model.acceleration) * max(way * against, 0))
            for way in (-1, 1)
        )
        return (
            clamp(point.resistance - down, -RELIEVING / gearing, 0),
            clamp(point.resistance + up, 0, point.pressure_limit / gearing),
        )


def solve_on_osqp(rows: Array, low: Array, high: Array) -> Array:
    """With a slack for each row: the least sum of their squares, such that low ≤ rows·x − slack ≤ high."""
    import osqp
    from scipy import sparse

    (count, size), solver = rows.shape, osqp.OSQP(algebra="builtin")
    solver.setup(
        P=sparse.csc_matrix(np.diag([0.0] * size + [1.0] * count)),
        q=np.zeros(size + count),
        A=sparse.csc_matrix(np.hstack([rows, -np.eye(count)])),
        l=low,
        u=high,
        adaptive_rho_interval=25,  # By default it adapts on the clock, and results would not repeat.
        eps_abs=1e-7,
        eps_rel=1e-7,
        max_iter=20_000,
        verbose=False,
    )
    return np.asarray(solver.solve(raise_error=False).x[:size])
