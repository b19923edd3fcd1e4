"""The speeds, slopes and pulls of the tasks. They follow from the data sheet, and so suit any machine."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from swashplate.plant.drive_signals import Tuning
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.vehicle.capability import Capability
from swashplate.plant.vehicle.ordinary import GRADEABILITY_KMH
from swashplate.plant.vehicle.vehicle import Vehicle

REACHED_SHARE = 0.9  # of a demand, at which a launch or reversal is over
MOTION_KMH = 0.5  # the change of speed that ends a delay
Y_CYCLE_LEG_M = 12.0
_DEMAND_SHARE = 0.8  # of top speed
_REVERSE_SHARE = 0.7  # of top speed: what the default tuning allows
_MOTOR_SHARE = 0.9  # of the motor's speed limit: the most that any tuning allows
_NEAR_IDLE_SHARE = 0.1  # of the way from idle to rated speed
_HILL_SHARE, _STEEPEST_HILL_PCT = 0.6, 35.0  # of the steepest slope at a crawl, and the steepest climb
_OVERLOAD_SHARE, _DESCENT_SHARE = 0.4, 0.6  # of top speed, at which the machine can just bear that load
_HEAVIEST_SHARE = 0.75  # of the pull to spare at a crawl: beyond it the relief valve decides, and not the engine
_ECO_PHASES = ((0.3, 0.0), (0.3, 1.0), (0.5, 1.0), (0.5, 0.0), (0.3, 0.0))  # shares of top speed, and of a light pull
_LIGHT_PULL_SHARE = 0.2  # of what the machine has to spare at half of its top speed
_LEAST_PATIENCE_S, _PATIENCE = 8.0, 4.0  # and times what the machine needs


@dataclass(frozen=True, eq=False)
class Stretch:
    """Work at one speed, under steady loads."""

    able: Capability
    speed_kmh: float

    def under(self, **loads: float) -> "Stretch":
        return Stretch(self.able.under(**loads), self.speed_kmh)

    @cached_property
    def patience_s(self) -> int:
        """How long a task waits for this speed, from rest or from as fast in reverse."""
        speeds = np.linspace(0, self.speed_kmh, 20)
        gain = np.minimum(
            self.able.spare_pull_n(speeds) / self.able.mass_kg, self.able.sheet.vehicle.max_acceleration_m_s2
        )
        return math.ceil(_LEAST_PATIENCE_S + _PATIENCE * float(np.trapezoid(1 / gain, speeds / 3.6)))


class Course:
    def __init__(self, vehicle: Vehicle, forward_kmh: float, reverse_kmh: float) -> None:
        """No task asks for more than these speeds."""
        sheet, engine = vehicle.sheet, vehicle.sheet.engine
        self._allowed_kmh = min(forward_kmh, _MOTOR_SHARE * sheet.motor_max_rpm / sheet.vehicle.rpm_per_kmh)
        rated = vehicle.capability
        idle_rpm = engine.speed_rpm[0] + _NEAR_IDLE_SHARE * (engine.rated_rpm - engine.speed_rpm[0])
        near_idle = rated.under(**{ENGINE_DEMAND: idle_rpm})

        self.top_kmh = self._top_kmh(rated)
        self.level, self.idle_level = self._brisk(rated), self._brisk(near_idle)
        self.hill, self.idle_hill = self._brisk(_on_a_hill(rated)), self._brisk(_on_a_hill(near_idle))
        self.reverse_kmh = min(_REVERSE_SHARE * self.top_kmh, reverse_kmh)
        self.y_cycle_kmh = 2 * (self.level.speed_kmh, -self.reverse_kmh)
        self.overload, self.idle_overload = _overloaded(self.level), _overloaded(self.idle_level)
        steepest_pct = min(
            rated.steepest_descent_pct(_DESCENT_SHARE * self.top_kmh),
            _HILL_SHARE * rated.steepest_descent_pct(GRADEABILITY_KMH),
        )
        self.descent = self.level.under(slope_pct=-steepest_pct)
        light_kn = _LIGHT_PULL_SHARE * float(rated.spare_pull_n(self.top_kmh / 2)) / 1000
        self.eco = [Stretch(rated.under(drawbar_kn=pull * light_kn), pace * self.top_kmh) for pace, pull in _ECO_PHASES]

    def _top_kmh(self, able: Capability) -> float:
        return min(able.top_speed_kmh, self._allowed_kmh)

    def _brisk(self, able: Capability) -> Stretch:
        return Stretch(able, _DEMAND_SHARE * self._top_kmh(able))


def course_of(vehicle: Vehicle, tuning: Tuning | None) -> Course:
    """Only the tuning's two speed limits change it, and only where they are below their defaults."""
    limits = (tuning[name].default if tuning else None for name in ("forward_speed_kmh", "reverse_speed_kmh"))
    return _course(vehicle, *(each or math.inf for each in limits))


_course = lru_cache(maxsize=8)(Course)


def _on_a_hill(able: Capability) -> Capability:
    return able.under(slope_pct=min(_HILL_SHARE * able.steepest_climb_pct(GRADEABILITY_KMH), _STEEPEST_HILL_PCT))


def _overloaded(level: Stretch) -> Stretch:
    spare_n = level.able.spare_pull_n(_OVERLOAD_SHARE / _DEMAND_SHARE * level.speed_kmh)
    heaviest_n = _HEAVIEST_SHARE * level.able.spare_pull_n(GRADEABILITY_KMH)
    return level.under(drawbar_kn=float(min(spare_n, heaviest_n)) / 1000)
