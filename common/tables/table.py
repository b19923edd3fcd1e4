"""A user's table, and its columns as numbers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.units import Array

from .conversion import conversion, in_words, why_not
from .names import PLAIN_NUMBER, is_difference, plain, says_percent
from .numbers import is_ambiguous, is_number, parse_all
from .rows import Row

_LISTED_COLUMNS = 30
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "avg", "min", "max", "std", "summe", "mittelwert"}


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    units: list[str]  # as the file states them
    rows: list[Row]
    decimal_mark: str | None  # None if the file does not show it
    sheet: str = ""
    headings: Sequence[str] = ()  # the names as the file writes them
    notes: Sequence[str] = ()  # on what was read; they have gone to standard error
    _columns: dict[str, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    def cells(self, name: str) -> list[str]:
        if self.names.count(name) > 1:
            raise SwashplateError(f"{self.path}: two columns are named {name}. Remove or rename one.")
        column = self.names.index(name)
        return [cells[column] for _, cells in self.rows]

    def unit(self, name: str) -> str:
        return self.units[self.names.index(name)]

    def numbers(self, name: str, unit: str = "", in_percent: bool = False) -> Array:
        """The column's values in `unit`, all or an error. `10 %` is 0.1, or 10 in a column of percentages."""
        values = self.as_written(name)
        for row in np.flatnonzero(np.isnan(values))[:1]:
            raise SwashplateError(f"{self.path}, {self._complaint(row, name)}.")
        stated = self.unit(name) or unit
        if not (stated == "%" or (stated != PLAIN_NUMBER and (in_percent or says_percent(name)))):
            values = np.where(["%" in cell for cell in self.cells(name)], values / 100, values)
        change = conversion(stated, unit or stated)
        if change is None:
            raise SwashplateError(f"{self.path}: {name} {why_not(stated, unit)}. Correct its unit, or convert it.")
        return values * change.scale + (0 if is_difference(name) else change.offset)

    def as_written(self, name: str) -> Array:
        """The column's numbers in its own unit, with NaN for each gap."""
        if name not in self._columns:
            self._columns[name] = self._parse(name)
        return self._columns[name]

    def conversion_notes(self, units: Mapping[str, str]) -> list[str]:
        """What `numbers` does to the columns that are not in these units."""
        return [
            f"Converted {name} from {in_words(self.unit(name))} to {in_words(unit)}."
            for name, unit in units.items()
            if name in self.names and unit and self.unit(name) not in ("", unit)
        ]

    def unused_notes(self, known: Collection[str]) -> list[str]:
        """The headings of the other columns, if there are any."""
        pairs = zip(self.names, self.headings, strict=True)
        unused = [" ".join(heading[:40].split()) for name, heading in pairs if name and name not in known]
        more = " and more" if len(unused) > _LISTED_COLUMNS else ""
        return [f"These columns were not used: {', '.join(unused[:_LISTED_COLUMNS])}{more}."] if unused else []

    def gaps(self, names: Sequence[str]) -> dict[int, str]:
        """The rows that lack a number in one of these columns, or that sum up the others, each with the reason."""
        gaps = {row: f"line {self.rows[row][0]}: a summary row" for row in self.summary_rows()}
        for name in names:
            for row in np.flatnonzero(np.isnan(self.as_written(name))).tolist():
                gaps.setdefault(row, self._complaint(row, name))
        return dict(sorted(gaps.items()))

    def without(self, rows: Collection[int]) -> "Table":
        return replace(self, rows=[row for index, row in enumerate(self.rows) if index not in rows]) if rows else self

    def summary_rows(self) -> range:
        """Closing rows labelled `Total` or `Mean`, unless the rows above use such labels too."""
        labels = (next(filter(None, cells), "") for _, cells in self.rows)
        labelled = [not label[:1].isdigit() and plain(label) in _SUMMARIES for label in labels]
        first = labelled.index(True) if any(labelled) else 0
        return range(first, len(labelled)) if first and all(labelled[first:]) else range(0)

    def _parse(self, name: str) -> Array:
        cells = self.cells(name)
        if self.decimal_mark is None:
            for (line, _), cell in zip(self.rows, cells, strict=True):
                if is_ambiguous(cell):
                    raise SwashplateError(
                        f"{self.path}, line {line}, {name}: {cell} may be decimals or thousands. "
                        "Write it with no thousands separator, or with a fourth decimal."
                    )
        return parse_all(cells, self.decimal_mark or ".")

    def _complaint(self, row: int | np.intp, name: str) -> str:
        line, cells = self.rows[row]
        cell = cells[self.names.index(name)]
        wanted = f"a number with decimal mark '{self.decimal_mark}'" if is_number(cell) else "a number"
        return f"line {line}, {name}: expected {wanted}, found {repr(cell[:40]) if cell else 'an empty cell'}"
