"""Writing a scenario as a driver would tell it: at this time, move that to there."""

from collections.abc import Mapping

import numpy as np

from swashplate.common.settings import Range
from swashplate.common.units import Array
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.controls import PEDALS, POSITIONS

from .data_sheet import DataSheet

PEDAL, INCH, DIRECTION = "drive_pedal_pct", "inch_pedal_pct", "direction"
_STEEPEST_CURVE = 2  # of a pedal, at the start of its travel
_WHOLE_RANGE = 0.99  # of the top ratio, which the project file holds rounded
_SAME_TIME_S = 1e-6
_POINTS_PER_WAVE = 8


class Script:
    def __init__(self, first: Mapping[str, float]) -> None:
        self._points = {name: [(0.0, float(value))] for name, value in first.items()}

    def __getitem__(self, name: str) -> float:
        """The signal's value after its last move."""
        return self._points[name][-1][1]

    def move(self, name: str, value: float, start_s: float, duration_s: float = 0.0) -> None:
        """The moves of one signal must come in the order of their times."""
        start_s, end_s = round(start_s, 2), round(start_s + duration_s, 2)
        self._points[name] += [(start_s, self[name]), (max(end_s, start_s + _SAME_TIME_S), value)]

    def wave(self, name: str, amplitude: float, frequency_hz: float, start_s: float, duration_s: float) -> None:
        """Whole waves about its present value."""
        count = max(round(duration_s * frequency_hz), 1) * _POINTS_PER_WAVE
        centre = self[name]
        turns = np.arange(count + 1) / _POINTS_PER_WAVE
        values = centre + amplitude * np.sin(2 * np.pi * turns).round(9)
        self._points[name] += zip((start_s + turns / frequency_hz).round(3).tolist(), values.tolist(), strict=True)

    def table(self, duration_s: float) -> tuple[Array, dict[str, Array]]:
        """Breakpoints, in which two rows of one time make a step."""
        times = np.unique([time for points in self._points.values() for time, _ in points] + [duration_s])
        times = times[times <= duration_s]
        return times.round(3), {
            name: np.interp(times, *np.array(points).T) if len(points) > 1 else np.full(len(times), points[0][1])
            for name, points in self._points.items()
        }


class DriverScript(Script):
    """With the operator's controls too. They begin at rest."""

    def __init__(
        self, sheet: DataSheet, life_ranges: Mapping[str, Range], loads: Mapping[str, float], automotive: bool
    ) -> None:
        controls = {each.name: each.default or 0.0 for each in (*PEDALS, *POSITIONS)}
        super().__init__({**loads, **controls, "automotive": automotive})
        self._sheet, self._ratios = sheet, life_ranges["ratio"]
        self._top_ratio = sheet.hydraulics.pump_max_cc / sheet.hydraulics.smallest_motor_cc

    @property
    def most_kmh(self) -> float:
        """The highest speed that the pedal may be demanding, under any tuning."""
        engine_rpm = self._sheet.engine.rated_rpm
        by_pedal_rpm = min(_STEEPEST_CURVE * self[PEDAL] / 100, 1) * engine_rpm
        by_lever_rpm = engine_rpm if self["automotive"] else self[ENGINE_DEMAND]
        return min(by_pedal_rpm, by_lever_rpm) * self._top_ratio / self._sheet.vehicle.rpm_per_kmh

    def drive(self, direction: float, pedal_pct: float, start_s: float, duration_s: float = 0.3) -> None:
        """Where the project has narrowed the range of the ratio, the pedal stays within that."""
        engine = self._sheet.engine
        allowed = max(direction * self._ratios[bool(direction > 0)], 0) / self._top_ratio
        if allowed < _WHOLE_RANGE:
            pedal_pct = min(pedal_pct, 100 * allowed * engine.speed_rpm[0] / engine.rated_rpm / _STEEPEST_CURVE)
        self.move(DIRECTION, direction, start_s)
        self.move(PEDAL, pedal_pct, start_s, duration_s)
