"""Checked measurements to fit, from arrays or from a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from swashplate.common.errors import SwashplateError
from swashplate.common.files import printable
from swashplate.common.tables.conversion import conversion
from swashplate.common.tables.dropped import Dropped
from swashplate.common.tables.names import known_unit, plain, stem_and_unit
from swashplate.common.tables.reader import AS_FOUND, Form, read_blocks
from swashplate.common.tables.rows import CELL_LIMIT
from swashplate.common.units import Array

MOST_ROWS, MOST_INPUTS, MOST_TARGETS = 200_000, 16, 8
_LARGEST_VALUE = 1e15  # Loggers mark a dead sensor with values such as 9.9e37.
_OVERSHOOT = 1.05  # Sensor error can put a volumetric efficiency a little above 100 %.


@dataclass(frozen=True, eq=False)
class Samples:
    inputs: list[str]
    targets: list[str]
    points: Array  # a row for each measurement, in the order taken
    measured: Array
    source: str
    units: dict[str, str]  # of the inputs and targets; empty where none is stated
    lines: list[int]
    notes: list[str]
    said: Sequence[str] = ()  # those of the notes that have gone to standard error

    def place(self, row: int | np.intp) -> str:
        return f"{self.source}, line {self.lines[row]}" if self.lines else f"{self.source}, row {row + 1}"

    def require_points(self, fewest: int) -> None:
        if (count := len(np.unique(self.points, axis=0))) < fewest:
            raise SwashplateError(
                " ".join([f"{self.source}: this fit needs {fewest} different points, and has {count}.", *self.notes])
            )

    def in_percent(self) -> tuple[Array, list[str]]:
        """The targets as efficiencies in percent, with a note for each that was a fraction."""
        for name in self.targets:
            if known_unit(self.units[name]) and not conversion(self.units[name], "%"):
                raise SwashplateError(f"{self.source}: {name} is in {self.units[name]}, so it is not an efficiency.")
        # Judged by most of the column, so that one stray 78 among fractions is refused rather than believed.
        typical = [np.quantile(column[column != 0], 0.9, method="lower") for column in self.measured.T]
        fractions = np.array(typical) <= _OVERSHOOT
        percent = self.measured * np.where(fractions, 100, 1)
        for row, column in np.argwhere((percent < 0) | (percent > 100 * _OVERSHOOT))[:1]:
            raise SwashplateError(
                f"{self.place(row)}: {self.targets[column]} is {self.measured[row, column]:g}, "
                f"but this column's efficiencies lie between 0 and {1 if fractions[column] else 100}."
            )
        notes = [
            f"{self.targets[column]} holds fractions; the model predicts percent."
            for column in np.flatnonzero(fractions)
        ]
        return percent, notes


def from_arrays(
    inputs: Sequence[str], targets: Sequence[str], points: ArrayLike, measured: ArrayLike, source: str = "arrays"
) -> Samples:
    _check_names(inputs, targets)
    x, y = (np.asarray(values, dtype=np.float64) for values in (points, measured))
    x, y = (values[:, None] if values.ndim == 1 else values for values in (x, y))
    if x.shape[1:] != (len(inputs),) or y.shape != (len(x), len(targets)) or not len(x):
        raise SwashplateError(f"{source}: expected rows of {len(inputs)} inputs and {len(targets)} targets.")
    return _checked(Samples(list(inputs), list(targets), x, y, source, units_of([*inputs, *targets]), [], []))


def units_of(names: Sequence[str]) -> dict[str, str]:
    return {name: stem_and_unit(name)[1] for name in names}


def read_samples(
    path: Path, inputs: Sequence[str], targets: Sequence[str], in_percent: bool = False, form: Form = AS_FOUND
) -> Samples:
    """Each column is in the unit of the name that it is asked for by, or else in the file's.

    `in_percent` reads a target's `78 %` as 78 whatever the column is called.
    """
    _check_names(inputs, targets)
    if form.matrix and (len(inputs), len(targets)) != (2, 1):
        raise SwashplateError("--matrix takes two --input, for the rows and then the columns, and one --target.")
    asked = units_of([*inputs, *targets])
    wanted = {plain(name): unit for name, unit in asked.items()}
    (table,) = read_blocks(path, list(wanted), wanted, form, CELL_LIMIT)
    dropped = Dropped()
    table = dropped.sift(table, list(wanted))
    dropped.require_a_row(path)
    units = {name: unit or table.unit(plain(name)) for name, unit in asked.items()}
    points = np.column_stack([table.numbers(plain(name), units[name]) for name in inputs])
    measured = np.column_stack([table.numbers(plain(name), units[name], in_percent) for name in targets])
    notes = [*table.notes, *table.conversion_notes(wanted), *dropped.notes(), *table.unused_notes(wanted)]
    lines = [line for line, _ in table.rows]
    source = printable(path.name)
    return _checked(Samples(list(inputs), list(targets), points, measured, source, units, lines, notes, table.notes))


def _check_names(inputs: Sequence[str], targets: Sequence[str]) -> None:
    if not (0 < len(inputs) <= MOST_INPUTS and 0 < len(targets) <= MOST_TARGETS):
        raise SwashplateError(f"Name 1 to {MOST_INPUTS} inputs and 1 to {MOST_TARGETS} targets.")
    names = [plain(name) for name in (*inputs, *targets)]
    for given, name in zip((*inputs, *targets), names, strict=True):
        if not name:
            raise SwashplateError(f"'{given}' cannot name a column: it has no letter or digit.")
        if names.count(name) > 1:
            raise SwashplateError(f"{given} is named twice among the inputs and targets.")


def _checked(samples: Samples) -> Samples:
    if len(samples.points) > MOST_ROWS:
        raise SwashplateError(f"{samples.source}: more than the limit of {MOST_ROWS:,} rows. Keep every nth one.")
    names = samples.inputs + samples.targets
    values = np.hstack([samples.points, samples.measured])
    for row, column in np.argwhere(~(np.abs(values) < _LARGEST_VALUE))[:1]:
        raise SwashplateError(f"{samples.place(row)}: {names[column]} is {values[row, column]:g}. Remove this row.")
    samples.require_points(2)
    for column in np.flatnonzero(np.ptp(values, axis=0) <= 1e-6 * np.abs(values).max(axis=0))[:1]:
        cause = f"{samples.source}: {names[column]} is {values[0, column]:g} in every row. Leave it out."
        raise SwashplateError(" ".join([cause, *samples.notes[:2]]))
    return samples
