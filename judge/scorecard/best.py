"""The best that each figure could be on a machine, within its limits, whatever controls it."""

import math
from collections.abc import Mapping

from swashplate.controller.parameters.drive import least_moving_rpm
from swashplate.judge.requirements import default_limits
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.vehicle.vehicle import Vehicle

from .course import MOTION_KMH, REACHED_SHARE, Y_CYCLE_LEG_M, Course, Stretch, course_of
from .figures import Scores
from .ideal import IdealVehicle


def bounds(vehicle: Vehicle, limits: Mapping[str, float], tuning: Tuning | None = None) -> Scores:
    """None where there is no bound. `limits` take the place of the vehicle's own, and `tuning` may limit the speeds."""
    course, limits = course_of(vehicle, tuning), {**default_limits(vehicle), **limits}

    def ideal(stretch: Stretch) -> IdealVehicle:
        return IdealVehicle(stretch, limits)

    def near_idle(stretch: Stretch) -> IdealVehicle:
        return ideal(stretch.under(**{ENGINE_DEMAND: least_moving_rpm(vehicle.sheet)}))

    braking_s = MOTION_KMH / 3.6 / limits["deceleration_m_s2"]
    least_l_km = ideal(course.level).least_fuel_l_km(any_speed=True)
    return {
        "pedal_to_motion_s": _pedal_to_motion_s(course.level, limits),
        "release_to_braking_s": braking_s,
        "launch_s": ideal(course.level).launch_s(REACHED_SHARE),
        "idle_launch_s": near_idle(course.idle_level).launch_s(REACHED_SHARE),
        "hill_launch_s": ideal(course.hill).launch_s(REACHED_SHARE),
        "idle_hill_launch_s": near_idle(course.idle_hill).launch_s(REACHED_SHARE),
        "reversal_s": ideal(course.level).reversal_s(REACHED_SHARE * course.reverse_kmh / course.level.speed_kmh),
        "stop_m": ideal(course.level).stop_m(),
        "overload_kmh": ideal(course.overload).fastest_kmh(),
        "idle_overload_kmh": near_idle(course.idle_overload).fastest_kmh(),
        "descent_kmh": ideal(course.descent).fastest_kmh(),
        "least_push_pct": 100.0,
        "held_push_pct": 100.0,
        "quarter_push_pct": None,  # a matter of taste, and not of the machine
        "y_cycle_s": sum(_leg_s(abs(speed_kmh) / 3.6, limits) for speed_kmh in course.y_cycle_kmh) - braking_s,
        "y_cycle_l": least_l_km and least_l_km * len(course.y_cycle_kmh) * Y_CYCLE_LEG_M / 1000,
        "eco_fuel_l_km": _eco_fuel_l_km(course, limits),
    }


def _pedal_to_motion_s(level: Stretch, limits: Mapping[str, float]) -> float:
    """The parking brake fades until the pull at the relief pressure overcomes it."""
    sheet = level.able.sheet
    spare_n = sheet.traction_n(sheet.hydraulics.motor_max_cc) - float(level.able.resistance_n)
    held_s = sheet.valves.parking_brake_s * max(
        1 - spare_n / (sheet.vehicle.parking_brake_g * sheet.vehicle.weight_n), 0
    )
    return held_s + MOTION_KMH / 3.6 / limits["acceleration_m_s2"]


def _leg_s(demand_m_s: float, limits: Mapping[str, float]) -> float:
    """From rest to rest, braking only beyond the mark. Above some speed, that takes longer than the speed saves."""
    lost_s_per_m_s = 1 / (2 * limits["acceleration_m_s2"]) + 1 / limits["deceleration_m_s2"]
    speed_m_s = min(demand_m_s, math.sqrt(Y_CYCLE_LEG_M / lost_s_per_m_s))
    return Y_CYCLE_LEG_M / speed_m_s + lost_s_per_m_s * speed_m_s


def _eco_fuel_l_km(course: Course, limits: Mapping[str, float]) -> float | None:
    """Each phase is steady, at the engine speed that suits it best."""
    litres_an_hour = 0.0
    for phase in course.eco:
        if (least := IdealVehicle(phase, limits).least_fuel_l_km()) is None:
            return None
        litres_an_hour += least * phase.speed_kmh
    return litres_an_hour / sum(phase.speed_kmh for phase in course.eco)
