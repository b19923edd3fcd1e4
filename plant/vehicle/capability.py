"""What a vehicle can do in the steady state, whatever controls it. Forces are at the wheels, in N."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, WEAR

from .data_sheet import GRAVITY, DataSheet

_EFFICIENCY = 0.85  # of what the engine has left after the losses that do not grow with the load
_LEAST_RATIO = 0.02  # of the knee: keeps forces finite at a standstill
_SLIP_SHARE = 0.05  # of the speed, that leakage takes in light work
_BISECTIONS = 24
_SPEED_STEPS = 201
_STEEPEST_PCT = 100.0


@dataclass(frozen=True, eq=False)
class Capability:
    """Under these loads, each a number or an array. Speeds and slopes are along the way that it drives."""

    sheet: DataSheet
    loads: Mapping[str, Value]
    factors: Mapping[str, float] = field(default_factory=dict)

    def under(self, **loads: Value) -> "Capability":
        return Capability(self.sheet, {**self.loads, **loads}, self.factors)

    @cached_property
    def mass_kg(self) -> Value:
        return self.factors.get("mass", 1) * self.sheet.vehicle.mass_kg + self.loads["payload_kg"]

    @cached_property
    def _normal_n(self) -> Value:
        return self.mass_kg * GRAVITY / np.sqrt(1 + (self.loads["slope_pct"] / 100) ** 2)

    @cached_property
    def uphill_n(self) -> Value:
        return self._normal_n * self.loads["slope_pct"] / 100

    @cached_property
    def resistance_n(self) -> Value:
        """Rolling resistance, brakes and drawbar load, which oppose the motion in either direction."""
        return self._dragging * self._normal_n + self._held_n

    @property
    def rolling_n(self) -> Value:
        return self.factors.get("rolling_resistance", 1) * self.sheet.vehicle.rolling_resistance * self._normal_n

    @cached_property
    def _dragging(self) -> Value:
        """The part of the resistance that grows with the load on the wheels, over that load."""
        body = self.sheet.vehicle
        rolling = self.factors.get("rolling_resistance", 1) * body.rolling_resistance
        return rolling + self.loads["service_brake_pct"] / 100 * body.service_brake_g

    @cached_property
    def _held_n(self) -> Value:
        """The part of the resistance that does not depend on the load on the wheels."""
        body = self.sheet.vehicle
        return 1000 * self.loads["drawbar_kn"] + self.loads["parking_brake"] * (body.parking_brake_g * body.weight_n)

    def drag_nm(self, rpm: Value) -> Value:
        """The load on the engine in neutral: the pump's friction, the charge pump and the working hydraulics."""
        working_nm = self.loads["working_hydraulics_pct"] / 100 * self.sheet.engine.peak_torque_nm
        hydraulics = self.sheet.hydraulics
        friction_nm = self._friction_nm(hydraulics.pump_max_cc, hydraulics.pump_gearing * rpm)
        return friction_nm + self.sheet.charge_pump_nm + working_nm

    def full_load_nm(self, rpm: Value) -> Value:
        return np.interp(rpm, self.sheet.engine.speed_rpm, self.sheet.engine.torque_nm)

    def pull_n(self, speed_kmh: Value) -> Value:
        """The largest pull, with the engine at its lever's speed."""
        return self._at_the_wheels(self._motor_pull_nm(speed_kmh))

    def braking_n(self, speed_kmh: Value) -> Value:
        """The largest braking force, with the fuel cut and the engine at its overspeed."""
        return self._at_the_wheels(self._motor_braking_nm(speed_kmh))

    @cached_property
    def _spare_nm(self) -> Value:
        rpm = self.loads[ENGINE_DEMAND]
        return self.full_load_nm(rpm) - self.drag_nm(rpm)

    @cached_property
    def _engine_braking_nm(self) -> Value:
        rpm = self.sheet.engine.overspeed_rpm
        return self.sheet.engine.braking_nm(rpm) + self.drag_nm(rpm)

    def _motor_pull_nm(self, speed_kmh: Value) -> Value:
        rpm = self.loads[ENGINE_DEMAND]
        ratio = self._ratio(speed_kmh, rpm)
        by_engine_nm = _EFFICIENCY * self._spare_nm / ratio
        return np.minimum(by_engine_nm, _EFFICIENCY * self._driving_nm(ratio)) - self._motor_drag_nm(speed_kmh)

    def _motor_braking_nm(self, speed_kmh: Value) -> Value:
        rpm = self.sheet.engine.overspeed_rpm
        ratio = self._ratio(speed_kmh, rpm)
        return np.minimum(self._engine_braking_nm / ratio, self._relief_nm(ratio)) + self._motor_drag_nm(speed_kmh)

    def spare_pull_n(self, speed_kmh: Value) -> Value:
        return self.pull_n(speed_kmh) - self.resistance_n - self.uphill_n

    def spare_braking_n(self, speed_kmh: Value) -> Value:
        return self.braking_n(speed_kmh) + self.resistance_n + self.uphill_n

    @property
    def brakes_n(self) -> Value:
        """The part of the resistance that the service and parking brakes give."""
        return self.resistance_n - self.under(service_brake_pct=0.0, parking_brake=0.0).resistance_n

    @property
    def creep_kmh(self) -> Value:
        """The most that leakage and the neutral valve let it roll downhill at, with the pump in neutral."""
        sheet, hydraulics = self.sheet, self.sheet.hydraulics
        pushing_n = np.maximum(np.abs(self.uphill_n) - self.resistance_n, 0)
        pressure = hydraulics.relief_bar * BAR * pushing_n / sheet.traction_n(hydraulics.motor_max_cc)
        viscosity = sheet.oil.viscosity(self.loads[TEMPERATURE])
        pump_size, motor_size = hydraulics.pump_max_cc * CC_PER_REV, hydraulics.motor_max_cc * CC_PER_REV
        to_case = sheet.losses.case_leakage(sheet.leaking_size, pressure + hydraulics.charge_bar * BAR, viscosity)
        past_pump = sheet.losses.port_leakage(pump_size, 1.0, 1.0) * self.loads[ENGINE_DEMAND] * RPM * pressure
        leaked = self.factors.get("leakage", 1) * (to_case + past_pump)
        bypassed = hydraulics.neutral_flow_pct / 100 * pump_size * sheet.engine.rated_rpm * RPM
        motor_rpm = (leaked + bypassed) / motor_size / RPM
        return np.where(pushing_n > 0, motor_rpm / sheet.vehicle.rpm_per_kmh, 0.0)

    @cached_property
    def geared_speed_kmh(self) -> Value:
        """The speed at the largest ratio and the lever's engine speed, whether or not the pull suffices."""
        hydraulics = self.sheet.hydraulics
        ratio = hydraulics.pump_max_cc / hydraulics.smallest_motor_cc * (1 - self.loads[WEAR]) * (1 - _SLIP_SHARE)
        ratio = ratio * self._unloaded_stroke
        return np.minimum(ratio * self.loads[ENGINE_DEMAND], self.sheet.motor_max_rpm) / self.sheet.vehicle.rpm_per_kmh

    @property
    def top_speed_kmh(self) -> float:
        return _largest(lambda speed: self.spare_pull_n(speed) >= 0, 0.0, float(self.geared_speed_kmh))

    def steepest_climb_pct(self, speed_kmh: float) -> float:
        return self._steepest_pct(self._motor_pull_nm(speed_kmh), uphill=1)

    def steepest_descent_pct(self, speed_kmh: float) -> float:
        return self._steepest_pct(self._motor_braking_nm(speed_kmh), uphill=-1)

    def _steepest_pct(self, motor_nm: float, uphill: int) -> float:
        """Resistance hinders on a climb, and helps on a descent."""
        weight_n, wheels_n = self.mass_kg * GRAVITY, float(motor_nm) / self.sheet.vehicle.metres_per_radian
        grip, dragging, held_n = self.loads["grip"], self._dragging, self._held_n

        def holds(slope_pct: float) -> bool:
            normal_n = weight_n / math.hypot(1, slope_pct / 100)
            spare_n = min(wheels_n, grip * normal_n) - uphill * (dragging * normal_n + held_n)
            return bool(spare_n >= normal_n * slope_pct / 100)

        return _largest(holds, 0.0, _STEEPEST_PCT)

    def speed_pulling_kmh(self, force_n: Value) -> Value:
        """The fastest at which it has this pull, by the engine's power and by the relief pressure. 0 if it has not."""
        rpm, body, hydraulics = self.loads[ENGINE_DEMAND], self.sheet.vehicle, self.sheet.hydraulics
        geared_kmh = self.geared_speed_kmh
        motor_nm = np.maximum(force_n, 0) * body.metres_per_radian + self._motor_drag_nm(geared_kmh)
        pump_nm = np.minimum(self._spare_nm, self._driving_nm(_LEAST_RATIO * hydraulics.knee) * hydraulics.knee)
        kmh = np.clip(_EFFICIENCY * pump_nm / motor_nm * rpm / body.rpm_per_kmh, 0, geared_kmh)
        if self._is_stepped_or_soft:
            speeds = np.multiply.outer(np.linspace(0, 1, _SPEED_STEPS), kmh)
            kmh = np.max(speeds * (self._at_the_wheels(self._motor_pull_nm(speeds)) >= force_n), axis=0)
        return kmh * (force_n <= self.pull_n(0.0))

    def coldest_oil_c(self, drag_share: float, coldest_c: float, warm_c: float) -> float:
        """The coldest oil in which the pump's drag is within this share of the unboosted torque at every speed."""
        speeds = np.array(self.sheet.engine.speed_rpm)
        allowed_nm = drag_share * self.sheet.engine.unboosted_pct / 100 * self.full_load_nm(speeds)

        def turns(below_zero: float) -> bool:
            return bool(np.all(self.under(**{TEMPERATURE: -below_zero}).drag_nm(speeds) <= allowed_nm))

        return -_largest(turns, -warm_c, -coldest_c)

    def stopping_distance_m(self, speed_kmh: float, deceleration_m_s2: float) -> float:
        """With all of the engine's braking, up to that deceleration."""
        speeds = np.linspace(0, speed_kmh, 50)
        slowing = np.minimum(self.spare_braking_n(speeds) / self.mass_kg, deceleration_m_s2)
        return float(np.trapezoid(speeds / 3.6 / slowing, speeds / 3.6))

    @cached_property
    def _film_pct(self) -> Value:
        return self.sheet.film_friction_pct(self.loads[TEMPERATURE])

    def _friction_nm(self, size_cc: float, rpm: Value) -> Value:
        """The part of a unit's friction that does not grow with the pressure."""
        friction = self.sheet.losses.friction(size_cc * CC_PER_REV, 0.0, rpm * RPM, 0.0, self._film_pct)
        return self.factors.get("friction", 1) * friction

    def _motor_drag_nm(self, speed_kmh: Value) -> Value:
        friction_nm = self._friction_nm(self.sheet.hydraulics.motor_max_cc, speed_kmh * self.sheet.vehicle.rpm_per_kmh)
        return self.sheet.losses.motor_friction_factor * friction_nm

    def _ratio(self, speed_kmh: Value, engine_rpm: Value) -> Value:
        knee = self.sheet.hydraulics.knee
        return np.maximum(speed_kmh * self.sheet.vehicle.rpm_per_kmh / engine_rpm, _LEAST_RATIO * knee)

    @property
    def _is_stepped_or_soft(self) -> bool:
        """The pressure's limit on the pull is then no limit on the power."""
        return self.sheet.hydraulics.motor_control == "two-position" or self.sheet.swash.control == "force"

    @cached_property
    def _unloaded_stroke(self) -> Value:
        """The pump's largest stroke with no load, at the lever's engine speed."""
        slowness = 1 - self.loads[ENGINE_DEMAND] / self.sheet.engine.rated_rpm
        return 1 - (self.sheet.swash.speed_droop_pct or 0) / 100 * slowness

    def _motor_cc(self, ratio: Value) -> Value:
        """The largest motor displacement that gives this ratio."""
        hydraulics = self.sheet.hydraulics
        largest, smallest = hydraulics.motor_max_cc, hydraulics.smallest_motor_cc
        if hydraulics.motor_control == "two-position":
            return np.where(ratio <= hydraulics.knee, largest, smallest)
        return np.minimum(np.maximum(hydraulics.pump_max_cc / ratio, smallest), largest)

    def _relief_nm(self, ratio: Value) -> Value:
        return self.sheet.hydraulics.relief_bar * BAR * self._motor_cc(ratio) * CC_PER_REV

    def _driving_nm(self, ratio: Value) -> Value:
        """At the cut-off, if there is one. A force-controlled pump has pressure only for the stroke that it can spare,
        so the motor is then at its best where that pressure meets the limit, or at half of the stroke."""
        hydraulics, droop = self.sheet.hydraulics, (self.sheet.swash.load_droop_pct or 0) / 100
        most = hydraulics.driving_bar / hydraulics.relief_bar
        if not droop:
            return most * self._relief_nm(ratio)
        best_stroke = np.maximum(self._unloaded_stroke - droop * most, self._unloaded_stroke / 2)
        sizes = self._motor_cc(ratio / best_stroke), hydraulics.motor_max_cc
        spare = (self._unloaded_stroke - ratio * each / hydraulics.pump_max_cc for each in sizes)
        torques = [np.clip(stroke / droop, 0, most) * size for stroke, size in zip(spare, sizes, strict=True)]
        return hydraulics.relief_bar * BAR * np.maximum(*torques) * CC_PER_REV

    def _at_the_wheels(self, motor_nm: Value) -> Value:
        return np.minimum(motor_nm / self.sheet.vehicle.metres_per_radian, self.loads["grip"] * self._normal_n)


def _largest(holds: Callable[[float], Value], low: float, high: float) -> float:
    if holds(high):
        return high
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
