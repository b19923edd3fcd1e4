"""Scenarios: what is asked of a machine, what acts on it, and how it differs from its design."""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from .errors import SwashplateError, suggest
from .files import digest
from .model import WEAR, Load, Plant
from .piecewise import Piecewise
from .tables import Table, plain, read_table
from .trim import OutOfReach, reach, trim
from .units import Array

CYCLES = Path(__file__).parent / "cycles"
LONGEST_S = 7200.0
_TIME, _REFERENCE, _OVERLOAD = "time_s", "ratio_ref", "overload"


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    duration_s: float
    reference: Piecewise
    loads: Piecewise
    first_loads: Array  # the run starts in equilibrium under these
    factors: Array  # see Plant
    pressure_noise_bar: float = 0.0
    speed_noise_rpm: float = 0.0
    noise_seed: int = 0
    delay_samples: int = 0

    def fingerprint(self) -> str:
        tables = [each.tobytes() for signal in (self.reference, self.loads) for each in astuple(signal)]
        return digest(self.name, str(self.duration_s), *tables)

    def sensor_noise(self, samples: int) -> Array:
        """A row of errors in the plant's signals for each sample."""
        deviations = [self.pressure_noise_bar, self.speed_noise_rpm, self.speed_noise_rpm]
        return np.random.default_rng(self.noise_seed).standard_normal((samples, 3)) * deviations


def from_breakpoints(name: str, plant: Plant, times: Array, ratios: Array, loads: Array) -> Scenario:
    reference = Piecewise.through(times, ratios[:, None])
    ramped = Piecewise.through(times, loads)
    return Scenario(name, float(times[-1]), reference, ramped, ramped.values[0], plant.as_designed)


def read_scenario(path: Path, plant: Plant, name: str | None = None) -> Scenario:
    """Read a table of breakpoints, and refuse one that this machine cannot run."""
    columns = {_TIME: Load(0, LONGEST_S), _REFERENCE: Load(-100, 100), **plant.loads, _OVERLOAD: Load(0, 1, default=0)}
    table = read_table(path, [column for column, load in columns.items() if load.default is None])
    for column in table.names:
        if column and column not in columns and table.has_numbers(column):
            raise SwashplateError(f"{path}: this machine has no use for a column {column}. {suggest(column, columns)}")
    values = {column: _column(table, column, load) for column, load in columns.items()}
    times, ratios = values[_TIME], values[_REFERENCE]
    _check_times(table, times)
    loads = np.column_stack([values[column] for column in plant.loads])
    scenario = from_breakpoints(name or path.stem, plant, times, ratios, loads)
    _check_reach(table, plant, scenario, ratios, loads, values[_OVERLOAD] > 0)
    return scenario


def _column(table: Table, name: str, load: Load) -> Array:
    if name not in table.names:
        return np.full(len(table.rows), load.default, dtype=float)
    unit = table.units[table.names.index(name)]
    spelt = plain(unit).replace("_", "").replace("seconds", "s").replace("sec", "s")
    if "%" in unit or (spelt and name not in (_REFERENCE, WEAR, _OVERLOAD) and not name.endswith(f"_{spelt}")):
        raise SwashplateError(
            f"{table.path}: the units row gives {name} in '{unit}'. Convert it to the unit of its name."
        )
    values = table.numbers(name)
    for row in np.flatnonzero((values < load.low) | (values > load.high))[:1]:
        raise SwashplateError(
            f"{table.path}, line {table.rows[row][0]}: {name} is {values[row]:g}, outside {load.low:g} to {load.high:g}."
        )
    return values


def _check_times(table: Table, times: Array) -> None:
    for row in np.flatnonzero(np.diff(times) < 0)[:1] + 1:
        raise SwashplateError(f"{table.path}, line {table.rows[row][0]}: time_s goes back, to {times[row]:g}.")
    if times[0] != 0 or times[-1] < 0.001:
        raise SwashplateError(
            f"{table.path}: time_s must start at 0 and end later; it runs from {times[0]:g} to {times[-1]:g}."
        )


def _check_reach(table: Table, plant: Plant, scenario: Scenario, ratios: Array, loads: Array, overload: Array) -> None:
    try:
        trim(plant, scenario.reference.values[0, 0], scenario.first_loads)
    except OutOfReach as cause:
        raise SwashplateError(
            f"{table.path}, line {table.rows[0][0]}: a run starts in equilibrium at its first row, but {cause}"
        ) from None
    demands = np.column_stack([ratios, loads * [name != WEAR for name in plant.loads]])
    checked = np.flatnonzero(~overload)
    for row in checked[np.sort(np.unique(demands[checked], axis=0, return_index=True)[1])]:
        try:
            reach(plant, demands[row, 0], demands[row, 1:])
        except OutOfReach as cause:
            raise SwashplateError(
                f"{table.path}, line {table.rows[row][0]}: {cause}\n"
                "Change the reference or machine.final_drive_ratio, or mark the row with 1 in an overload column."
            ) from None
