"""The MPC of a vehicle, distilled into a net. The twins are sp_features.c and sp_ann.c in firmware/laws/vehicle/."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.controller.laws.network import Network
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.controller.parameters.stack import ControlStack

from .law import Manner, VehicleLaw, clamp

FEATURE_NAMES = (
    "approach",
    "speed_error",
    "acceleration",
    "jerk",
    "command_ahead",
    "last_rate",
    "speed_by_engine",
    "spare_pull",
    "spare_braking",
    "resistance",
    "ratio",
    "engine_speed",
    "spare_torque",
    "floor_margin",
    "overspeed_margin",
    "speed",
    "blocked",
    "lag_s",
    "leakage",
)
OUTPUT_NAMES = ("added_acceleration",)
_FLOOR_S = 0.4
_OF_THE_MOTION = FEATURE_NAMES.index("last_rate") + 1
_MOST_ERROR = 0.15  # of the limit on acceleration


@dataclass(frozen=True)
class AnnParameters:
    steady_band: Annotated[float, "", "speed error up to which the net's error at a steady demand is taken off in full"]
    training_range: Annotated[tuple[Interval, ...], "", "each input is clamped to its range in training"]


@dataclass(frozen=True, eq=False)
class VehicleAnn:
    network: Network
    parameters: AnnParameters
    imitation_mse_by_epoch: list[float]
    unseen_mse_by_round: list[float]  # on the runs that the net then drove, before it learnt from them

    def controller(self, stack: ControlStack) -> "Ann":
        return Ann(stack, self)


def answer_for(added_acceleration: Array) -> Array:
    """What the net must give, for the law to add this share of the vehicle's limit to the approach."""
    return np.asarray(np.sign(added_acceleration) * (np.sqrt(0.25 + np.abs(added_acceleration)) - 0.5))


def _squashed(value: float) -> float:
    return value / (1 + abs(value))


class Ann(VehicleLaw):
    def __init__(self, stack: ControlStack, design: VehicleAnn) -> None:
        super().__init__(stack)
        self._network, self._design = design.network, design.parameters
        self._range = np.transpose(design.parameters.training_range)

    def start(self, point: OperatingPoint) -> None:
        """It has no memory."""

    def rate(self, point: OperatingPoint) -> float:
        features = self.features(point)
        met = np.clip(features, *self._range)
        settled = np.concatenate([np.zeros(_OF_THE_MOTION), met[_OF_THE_MOTION:]])
        (answer,), (error,) = self._network(np.array([met, settled]))
        steady = clamp(2 - abs(point.wanted_speed - point.speed) / self._design.steady_band, 0, 1)
        answer -= steady * clamp(error, -_MOST_ERROR, _MOST_ERROR)
        return float((features[0] + answer * (1 + abs(answer))) * self.model.acceleration) / point.engine

    def features(self, point: OperatingPoint) -> Array:
        model, softness = self.model, point.gearing**2
        per_acceleration = 1 / model.acceleration
        per_force, per_engine = per_acceleration / model.vehicle_time_s, model.engine_time_s / _FLOOR_S
        slip = point.plate_ratio * point.engine + point.speed_error - point.speed
        force_rate = (slip - softness * point.leakage * point.force) / (softness * model.oil_time_s)
        taken = model.pump_torque * point.plate_ratio * point.force
        spare = point.available_torque - taken
        by_engine = point.plate_ratio * (point.governed_engine - point.engine)
        values = [
            per_acceleration * self.approach(point, Manner(), point.speed).acceleration,
            _squashed(0.3 * per_acceleration * (point.wanted_speed - point.speed) / point.response_s),
            _squashed(0.3 * per_force * (point.force - point.resistance)),
            _squashed(0.03 * per_force * force_rate),
            _squashed(0.3 * per_acceleration * (point.ratio - point.plate_ratio) * point.engine / point.lag_s),
            _squashed(0.3 * per_acceleration * point.rate * point.engine),
            _squashed(0.5 * per_acceleration * by_engine / point.response_s),
            _squashed(0.5 * per_force * (point.pressure_limit / point.gearing - point.resistance)),
            _squashed(0.3 * per_force * (1 / point.gearing + point.resistance)),
            _squashed(0.3 * per_force * point.resistance),
            _squashed(point.plate_ratio),
            point.engine,
            _squashed(2 * spare),
            _squashed(2 * (spare + per_engine * (point.engine - point.engine_floor))),
            _squashed(point.absorbable_torque + taken + per_engine * (model.overspeed - point.engine)),
            _squashed(per_acceleration * point.speed),
            point.blocked,
            point.lag_s,
            point.leakage,
        ]
        return np.array(values)
