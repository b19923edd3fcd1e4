"""The scorecard's tasks, as scenarios in the operator's controls. docs/design/scorecard.md describes each."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from swashplate.common.errors import SwashplateError, suggest
from swashplate.controller.parameters.tuning import values_of
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.scenarios.controls import from_controls
from swashplate.plant.scenarios.scenario import Leg, Scenario
from swashplate.plant.scenarios.switches import ECO, PILE, always_on, on_from
from swashplate.plant.vehicle.script import DIRECTION, PEDAL, Script
from swashplate.plant.vehicle.vehicle import Vehicle

from .course import Y_CYCLE_LEG_M, Stretch, course_of

PREFIX = "scorecard:"  # of a task's name as a scenario
SETTLED_S = 4.0  # at the end of a task, over which a settled figure is averaged
ECO_PHASE_S = 15.0
_LEVER_S, _PEDAL_S = 1.0, 2.0
_OVERLOAD_RISE_S, _DESCENT_RISE_S, _PILE_RISE_S, _ECO_CHANGE_S = 3.0, 20.0, 0.7, 1.0
_OVERLOAD_S, _PUSH_S = 20.0, 10.0  # for which each is held
_PILE_KMH, _PILE_SHARE = 3.0, 1.3  # of the pull at the relief pressure
_PILE_DEPTH_M = 0.6  # at which it resists by that much
_GOOD_GRIP = 3.0
_DEAD_TRAVEL_PCT = 3.0


class Task(NamedTuple):
    scenario: Scenario
    start_s: float  # of what is measured
    before_kmh: float  # what the controls ask for until then
    after_kmh: float  # and from then on


def pedal_pct(speed_kmh: float, tuning: Tuning, automotive: bool) -> float:
    """The pedal position that asks for this speed, by the documented map: a parabola over the live travel."""
    values = values_of(tuning)
    share = min(abs(speed_kmh) / values["forward_speed_kmh" if speed_kmh > 0 else "reverse_speed_kmh"], 1)
    bend = (values["automotive_half_pedal_pct" if automotive else "work_half_pedal_pct"] - 50) / 25
    travel = 2 * share / (1 + bend + math.sqrt((1 + bend) ** 2 - 4 * bend * share))
    return _DEAD_TRAVEL_PCT + (100 - 2 * _DEAD_TRAVEL_PCT) * travel


class _Driver:
    """Writes one task. Each begins at key-on, and drives off from the parking brake."""

    def __init__(self, name: str, vehicle: Vehicle, tuning: Tuning) -> None:
        self._name, self._vehicle, self._tuning = name, vehicle, tuning
        self.course = course_of(vehicle, tuning)

    def launch(self, stretch: Stretch) -> Task:
        end_s = self._drive_off(stretch)
        return Task(self._scenario(end_s), _PEDAL_S, 0.0, stretch.speed_kmh)

    def change(self, from_kmh: float, to_kmh: float, automotive: bool = False) -> Task:
        level = self.course.level
        start_s = self._drive_off(Stretch(level.able, from_kmh), automotive, level.patience_s)
        self._ask(to_kmh, start_s)
        return Task(self._scenario(start_s + level.patience_s + self._braking_s), start_s, from_kmh, to_kmh)

    def overload(self, level: Stretch, loaded: Stretch) -> Task:
        return self._load(level, "drawbar_kn", loaded, _OVERLOAD_RISE_S, _OVERLOAD_S)

    def descent(self) -> Task:
        """A fast machine sheds its speed slowly, with little braking to spare."""
        level = self.course.level
        return self._load(level, "slope_pct", self.course.descent, _DESCENT_RISE_S, 2 * level.patience_s)

    def pile(self, pushing_pedal_pct: float, automotive: bool) -> Task:
        """In work mode its pull rises with time, and in automotive mode with the distance driven into it."""
        sheet, level = self._vehicle.sheet, self.course.level
        approach = Stretch(level.able.under(grip=_GOOD_GRIP), min(_PILE_KMH, level.speed_kmh))
        start_s = self._drive_off(approach, automotive)
        pile_kn = _PILE_SHARE * sheet.traction_n(sheet.hydraulics.motor_max_cc) / 1000
        self._script.move(PEDAL, pushing_pedal_pct, start_s, _PILE_RISE_S)
        switches = {PILE: on_from(start_s, value=1000 * pile_kn / _PILE_DEPTH_M)} if automotive else {}
        self._script.move("drawbar_kn", 0 if automotive else pile_kn, start_s, _PILE_RISE_S)
        return Task(replace(self._scenario(start_s + _PUSH_S), switches=switches), start_s, approach.speed_kmh, 0.0)

    def y_cycle(self) -> Task:
        level, speeds_kmh = self.course.level, self.course.y_cycle_kmh
        self._drive_off(Stretch(level.able, 0.0), patience_s=level.patience_s)
        route = tuple(
            Leg(1 if speed_kmh > 0 else -1, pedal_pct(speed_kmh, self._tuning, automotive=False), Y_CYCLE_LEG_M)
            for speed_kmh in speeds_kmh
        )
        allowed_s = sum(math.ceil(level.patience_s + Y_CYCLE_LEG_M / abs(each / 3.6)) for each in speeds_kmh)
        scenario = replace(self._scenario(_PEDAL_S + allowed_s), route=route, route_start_s=_PEDAL_S)
        return Task(scenario, _PEDAL_S, 0.0, level.speed_kmh)

    def eco(self) -> Task:
        phases = self.course.eco
        start_s = self._drive_off(phases[0]) + ECO_PHASE_S
        for index, phase in enumerate(phases):
            self._ask(phase.speed_kmh, start_s + index * ECO_PHASE_S, _ECO_CHANGE_S)
            self._script.move(
                "drawbar_kn", phase.able.loads["drawbar_kn"], start_s + index * ECO_PHASE_S, _ECO_CHANGE_S
            )
        scenario = replace(self._scenario(start_s + len(phases) * ECO_PHASE_S), switches={ECO: always_on()})
        return Task(scenario, start_s, phases[0].speed_kmh, sum(each.speed_kmh for each in phases) / len(phases))

    def _load(self, level: Stretch, load: str, loaded: Stretch, rise_s: float, hold_s: float) -> Task:
        start_s = self._drive_off(level)
        self._script.move(load, loaded.able.loads[load], start_s, rise_s)
        return Task(self._scenario(start_s + rise_s + hold_s), start_s, level.speed_kmh, level.speed_kmh)

    @property
    def _braking_s(self) -> int:
        """Twice a stop from top speed."""
        top_kmh, deceleration = self.course.top_kmh, self._vehicle.sheet.vehicle.max_deceleration_m_s2
        return round(4 * self.course.level.able.stopping_distance_m(top_kmh, deceleration) / (top_kmh / 3.6))

    def _drive_off(self, stretch: Stretch, automotive: bool = False, patience_s: int | None = None) -> float:
        """Returns the time by which it should have settled."""
        self._script = Script({**stretch.able.loads, "automotive": automotive, DIRECTION: 0, PEDAL: 0})
        self._script.move(DIRECTION, 1, _LEVER_S)
        self._ask(stretch.speed_kmh, _PEDAL_S)
        return _PEDAL_S + (patience_s or stretch.patience_s)

    def _ask(self, speed_kmh: float, start_s: float, duration_s: float = 0.0) -> None:
        if speed_kmh < 0:
            self._script.move(DIRECTION, -1, start_s)
        pedal = pedal_pct(speed_kmh, self._tuning, bool(self._script["automotive"])) if speed_kmh else 0.0
        self._script.move(PEDAL, pedal, start_s, duration_s)

    def _scenario(self, duration_s: float) -> Scenario:
        return from_controls(f"{PREFIX}{self._name}", self._vehicle.plant, *self._script.table(duration_s))


_WRITERS: dict[str, Callable[[_Driver], Task]] = {
    "launch": lambda driver: driver.launch(driver.course.level),
    "idle-launch": lambda driver: driver.launch(driver.course.idle_level),
    "hill-launch": lambda driver: driver.launch(driver.course.hill),
    "idle-hill-launch": lambda driver: driver.launch(driver.course.idle_hill),
    "reversal": lambda driver: driver.change(driver.course.level.speed_kmh, -driver.course.reverse_kmh),
    "stop": lambda driver: driver.change(driver.course.level.speed_kmh, 0.0),
    "release-slow": lambda driver: driver.change(driver.course.top_kmh / 4, 0.0),
    "release-half": lambda driver: driver.change(driver.course.top_kmh / 2, 0.0),
    "release-top": lambda driver: driver.change(math.inf, 0.0),
    "release-automotive": lambda driver: driver.change(math.inf, 0.0, automotive=True),
    "overload": lambda driver: driver.overload(driver.course.level, driver.course.overload),
    "idle-overload": lambda driver: driver.overload(driver.course.idle_level, driver.course.idle_overload),
    "descent": _Driver.descent,
    "pile": lambda driver: driver.pile(100, automotive=False),
    "pile-automotive": lambda driver: driver.pile(100, automotive=True),
    "pile-quarter": lambda driver: driver.pile(25, automotive=True),
    "y-cycle": _Driver.y_cycle,
    "eco": _Driver.eco,
}
TASKS = tuple(_WRITERS)


def written(name: str, vehicle: Vehicle, tuning: Tuning) -> Task:
    if name not in _WRITERS:
        raise SwashplateError(f"the scorecard has no task named {name}. {suggest(name, TASKS)}")
    return _WRITERS[name](_Driver(name, vehicle, tuning))


def task(name: str, vehicle: Vehicle, tuning: Tuning) -> Scenario:
    """`name` may begin with PREFIX. The tuning is the controller's: it decides which pedal asks for a speed."""
    return written(name.removeprefix(PREFIX), vehicle, tuning).scenario
