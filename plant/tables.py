"""Users' tables, as benches and spreadsheets really write them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .errors import SwashplateError
from .files import read_text
from .units import Array

SIZE_LIMIT_MB = 20
_HEADER_SEARCH_LINES = 50
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 2.000 and 2,000 are two, or two thousand
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # the line's number, and its cells


def plain(name: str) -> str:
    """`Pressure (bar)` and `pressure_bar` name the same column."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _bare(cell: str) -> str:
    return re.sub(r"[\s%']", "", cell).replace("−", "-")


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_bare(cell)) is not None


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    units: list[str]
    rows: list[Row]
    decimal_mark: str | None  # None if the file does not show it

    def has_numbers(self, name: str) -> bool:
        column = self.names.index(name)
        return any(_is_number(cells[column]) for _, cells in self.rows)

    def numbers(self, name: str) -> Array:
        """The column's values. A cell such as `10 %` is 0.1."""
        if self.names.count(name) > 1:
            raise SwashplateError(f"{self.path}: two columns are named {name}. Remove or rename one.")
        column = self.names.index(name)
        return np.array([self._number(cells[column], line, name) for line, cells in self.rows])

    def _number(self, cell: str, line: int, name: str) -> float:
        text, mark = _bare(cell), self.decimal_mark or "."
        place = f"{self.path}, line {line}, {name}"
        if self.decimal_mark is None and _GROUPED.fullmatch(text):
            raise SwashplateError(
                f"{place}: {cell} may be decimals or thousands. Write it with no thousands separator."
            )
        group = "," if mark == "." else "."
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d*)?", text):
            text = text.replace(group, "")
        try:
            value = math.nan if group in text or not _is_number(text) else float(text.replace(mark, "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            found = repr(cell[:40]) if cell else "an empty cell"
            raise SwashplateError(f"{place}: expected a number (decimal mark '{mark}'), found {found}.")
        return value / 100 if "%" in cell else value


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the table whose header names the `required` columns, given in their `plain` form."""
    text = read_text(path, SIZE_LIMIT_MB)
    top = "".join(io.StringIO(text, newline="").readlines()[:_HEADER_SEARCH_LINES])

    def likeness(row: Row) -> tuple[int, int]:
        return len(set(required) & set(map(plain, row[1]))), sum(not _is_number(cell) for cell in row[1] if cell)

    candidates = [(separator, row) for separator in ",;\t|" for row in _rows(path, top, separator)]
    if not candidates:
        raise SwashplateError(f"{path}: the file is empty.")
    separator, (header_line, header) = max(candidates, key=lambda candidate: likeness(candidate[1]))
    names = [plain(cell) for cell in header]
    if missing := [name for name in required if name not in names]:
        found = ", ".join(cell[:40] for cell in header[:40] if cell)
        raise SwashplateError(f"{path}: no column named {', '.join(missing)}. The columns found are: {found}.")

    rows = [_fit(path, row, len(names)) for row in _rows(path, text, separator) if row[0] > header_line]
    units = rows.pop(0)[1] if rows and not any(map(_is_number, rows[0][1])) else [""] * len(names)
    if not rows:
        raise SwashplateError(f"{path}: there are no rows below the header on line {header_line}.")
    mark = _decimal_mark(cell for _, cells in rows for cell in cells)
    return Table(path, names, units, rows, mark or ("." if separator == "," and '"' not in text else None))


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise SwashplateError(f"{path}, line {reader.line_num}: {error}.") from None
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]


def _fit(path: Path, row: Row, width: int) -> Row:
    line, cells = row
    if any(cells[width:]):
        raise SwashplateError(
            f"{path}, line {line}: {len(cells)} cells under {width} names. Decimal commas need ';' between cells."
        )
    return line, (cells + [""] * width)[:width]


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """Told by the first number that can be read in only one way."""
    for cell in map(_bare, cells):
        marks = re.findall("[.,]", cell)
        if marks and _is_number(cell) and marks.count(marks[-1]) == 1 and not _GROUPED.fullmatch(cell):
            return str(marks[-1])
    return None
