"""Driving the tasks, and reading each figure from what the plant did."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.integrate import cumulative_trapezoid

from swashplate.common.units import Array
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.trace import Trace
from swashplate.plant.drive_signals import DriveFunction
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .course import MOTION_KMH, REACHED_SHARE
from .figures import FIGURES, Scores
from .tasks import SETTLED_S, Task, written

_STANDING_KMH = 0.1
_PUSHED_PCT, _RIPPLE_PCT = 60.0, 2.0  # of relief: it has pushed, and a fall by less is none


class Never(Exception):
    """The controller did not complete the task."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """A task as it was driven, from the instant at which its measurement starts."""

    task: Task
    trace: Trace
    sheet: DataSheet

    def __getitem__(self, column: str) -> Array:
        return self.trace[column][self._first :]

    @cached_property
    def _first(self) -> int:
        return int(np.searchsorted(self.trace["time_s"], self.task.start_s - 1e-9))

    @cached_property
    def time_s(self) -> Array:
        return self["time_s"] - self.task.start_s

    @property
    def distance_m(self) -> Array:
        distance: Array = cumulative_trapezoid(self["speed_kmh"] / 3.6, self.time_s, initial=0)
        return distance

    @property
    def litres(self) -> Array:
        litres: Array = cumulative_trapezoid(self["fuel_l_h"] / 3600, self.time_s, initial=0)
        return litres

    @property
    def push_pct(self) -> Array:
        return 100 * self["pressure_bar"] / self.sheet.hydraulics.relief_bar

    def settled(self, signal: Array) -> float:
        return float(signal[self.time_s >= self.time_s[-1] - SETTLED_S].mean())

    def time_to(self, signal: Array, level: float) -> float:
        """The time until the signal first rises to this level, interpolated between samples."""
        at = int(np.argmax(signal >= level))
        _need(at > 0)
        return float(np.interp(level, signal[at - 1 : at + 1], self.time_s[at - 1 : at + 1]))

    @property
    def shortfall(self) -> float:
        """The speed that it should start at, over that which it has. Starting slower must not shorten a figure."""
        _need(self["speed_kmh"][0] >= REACHED_SHARE * self.task.before_kmh)
        return float(self.task.before_kmh / self["speed_kmh"][0])


def _need(condition: bool | np.bool_) -> None:
    if not condition:
        raise Never


def _pedal_to_motion_s(launch: Attempt) -> float:
    return launch.time_to(launch["speed_kmh"], MOTION_KMH)


def _release_to_braking_s(*releases: Attempt) -> float:
    return max(each.time_to(each["speed_kmh"][0] - each["speed_kmh"], MOTION_KMH) for each in releases)


def _launch_s(launch: Attempt) -> float:
    return launch.time_to(launch["speed_kmh"] / launch.task.after_kmh, REACHED_SHARE)


def _reversal_s(reversal: Attempt) -> float:
    to_rest_s = reversal.time_to(-reversal["speed_kmh"], 0.0)
    return _launch_s(reversal) + (reversal.shortfall - 1) * to_rest_s


def _stop_m(stop: Attempt) -> float:
    _need(stop.settled(np.abs(stop["speed_kmh"])) <= _STANDING_KMH)
    return float(stop.distance_m.max()) * stop.shortfall**2


def _settled_kmh(loaded: Attempt) -> float:
    """Speed beyond the demand earns nothing, and a vehicle that runs away has not held the load."""
    _need(loaded.settled(loaded["pump_rpm"]) <= loaded.sheet.engine.overspeed_rpm)
    _need(loaded.settled(loaded["motor_rpm"]) <= loaded.sheet.motor_max_rpm)
    speed_kmh = loaded.settled(loaded["speed_kmh"])
    _need(speed_kmh > _STANDING_KMH)
    return min(speed_kmh, loaded.task.after_kmh)


def _held_push_pct(*piles: Attempt) -> float:
    return min(each.settled(each.push_pct) for each in piles)


def _least_push_pct(*piles: Attempt) -> float:
    """The bottom of any fall after it has pushed, or else the push that it holds."""
    least = _held_push_pct(*piles)
    for each in piles:
        peak = np.maximum.accumulate(each.push_pct)
        fallen = (peak >= _PUSHED_PCT) & (each.push_pct < peak - _RIPPLE_PCT)
        least = float(each.push_pct.min(where=fallen, initial=least))
    return least


def _quarter_push_pct(quarter: Attempt, full: Attempt) -> float:
    _need(_held_push_pct(quarter, full) > _RIPPLE_PCT)
    return 100 * _held_push_pct(quarter) / _held_push_pct(full)


def _y_cycle_s(cycle: Attempt) -> float:
    """The driver releases the pedal at the end of the last leg, which is in reverse."""
    _need(cycle["drive_pedal_pct"][-1] == 0)
    return cycle.time_to(np.where(cycle["drive_pedal_pct"] == 0, cycle["speed_kmh"], -2 * MOTION_KMH), -MOTION_KMH)


def _y_cycle_l(cycle: Attempt) -> float:
    return float(np.interp(_y_cycle_s(cycle), cycle.time_s, cycle.litres))


def _eco_fuel_l_km(eco: Attempt) -> float:
    distance_km = eco.distance_m[-1] / 1000
    _need(distance_km >= REACHED_SHARE * eco.task.after_kmh * eco.time_s[-1] / 3600)
    return float(eco.litres[-1] / distance_km)


# Each is given the attempts at its figure's tasks.
READERS: dict[str, Callable[..., float]] = {
    "pedal_to_motion_s": _pedal_to_motion_s,
    "release_to_braking_s": _release_to_braking_s,
    "launch_s": _launch_s,
    "idle_launch_s": _launch_s,
    "hill_launch_s": _launch_s,
    "idle_hill_launch_s": _launch_s,
    "reversal_s": _reversal_s,
    "stop_m": _stop_m,
    "overload_kmh": _settled_kmh,
    "idle_overload_kmh": _settled_kmh,
    "descent_kmh": _settled_kmh,
    "least_push_pct": _least_push_pct,
    "held_push_pct": _held_push_pct,
    "quarter_push_pct": _quarter_push_pct,
    "y_cycle_s": _y_cycle_s,
    "y_cycle_l": _y_cycle_l,
    "eco_fuel_l_km": _eco_fuel_l_km,
}


def read(key: str, *attempts: Attempt) -> float | None:
    """None if a task was not completed. A stall spoils it, whenever it came."""
    try:
        _need(not any(each.trace.failure for each in attempts))
        return READERS[key](*attempts)
    except Never:
        return None


def measure(loop: ClosedLoop, make_controller: Callable[[], DriveFunction], keys: Collection[str] = FIGURES) -> Scores:
    """Drives each task that these figures need once. Empty for a rig, and for C that has no drive function."""
    vehicle, tuning = loop.machine, make_controller().tuning
    if not (isinstance(vehicle, Vehicle) and tuning):
        return {}
    tasks = {name: written(name, vehicle, tuning) for key in keys for name in FIGURES[key].tasks}
    traces = loop.run_together([loop.prepare(make_controller(), each.scenario) for each in tasks.values()])
    attempts = {name: Attempt(tasks[name], trace, vehicle.sheet) for name, trace in zip(tasks, traces, strict=True)}
    return {key: read(key, *(attempts[name] for name in FIGURES[key].tasks)) for key in keys}
