"""The model over the MPC's horizon. Its twin is firmware/laws/vehicle/sp_prediction.c.

Each predicted quantity is a vector: its value if the vehicle keeps its present acceleration, and then its slope by each
move. The equations are linear in those, but for two products and the engine's saturation.
"""

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.parameters.operating_point import OperatingPoint

from .law import VehicleLaw, clamp


def _product(one: Array, other: Array) -> Array:
    product: Array = one * other[0] + other * one[0]
    product[0] /= 2
    return product


class Prediction:
    def __init__(self, law: VehicleLaw, point: OperatingPoint, moves: int, step_s: float) -> None:
        self._law, self._point, self._step_s, model = law, point, step_s, law.model
        self.one, *moved = np.eye(1 + moves)
        acceleration = (1 - point.blocked) * (point.force - point.resistance) / model.vehicle_time_s
        nominal = clamp(acceleration, -model.deceleration, model.acceleration) * self.one
        self.rates = [(nominal + model.acceleration * each) / point.engine for each in moved]
        starts = point.ratio, point.plate_ratio, point.force, point.speed, point.engine
        self._ratio, self._plate, self.force, self._speed, self.engine = np.outer(starts, self.one)

    def step(self, move: int, governor_s: float, saturation_band: float) -> None:
        point, step_s, plate_before = self._point, self._step_s, self._plate
        gain = step_s / (max(point.lag_s - self._law.sample_time_s / 2, 0) + step_s / 2)
        self._plate = self._plate + gain * (self._ratio + step_s / 2 * self.rates[move] - self._plate)
        self._ratio = self._ratio + step_s * self.rates[move]
        self.gearing = max(point.gearing + max(self._plate[0], 1) - max(point.plate_ratio, 1), 1)
        self._move_vehicle((plate_before + self._plate) / 2)
        self._move_engine(governor_s, saturation_band)

    def _move_vehicle(self, plate: Array) -> None:
        point, model, softness = self._point, self._law.model, self.gearing**2
        stiffness = 2 * softness * self._law.observer.compliance * model.oil_time_s / self._step_s
        yielding = self._step_s / 2 * (1 - point.blocked) / model.vehicle_time_s
        slip = _product(plate, self.engine) - self._speed + (point.speed_error + yielding * point.resistance) * self.one
        self.mean_force = (stiffness * self.force + slip) / (stiffness + softness * point.leakage + yielding)
        self.mean_speed = self._speed + yielding * (self.mean_force - point.resistance * self.one)
        self.force, self._speed = 2 * self.mean_force - self.force, 2 * self.mean_speed - self._speed

    def _move_engine(self, governor_s: float, saturation_band: float) -> None:
        point, model = self._point, self._law.model
        self.pump_torque = taken = model.pump_torque * _product(self._plate, self.force)
        unloaded = point.governed_engine + model.droop * model.pump_torque * point.plate_ratio * point.force
        per_speed = model.engine_time_s / (governor_s + self._step_s)
        wanted = per_speed * (unloaded * self.one - model.droop * taken - self.engine)
        least, most = -point.absorbable_torque - taken[0], point.available_torque - taken[0]
        saturated = clamp(0.5 + max(wanted[0] - most, least - wanted[0]) / saturation_band, 0, 1)
        spare = (1 - saturated) * wanted - saturated * taken
        spare[0] = clamp(wanted[0], least, most)
        self.engine = self.engine + self._step_s / model.engine_time_s * spare
