"""A map as makers print it, with one input down and one across, unrolled into a row for each value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError

from .names import known_unit
from .numbers import is_number, parse
from .rows import Layout, Row, is_comment

_WITH_UNIT = re.compile(r"([-+−]?[\d.,]+) ?(\D.*)")  # 1500 rpm
_STARTS_AS_NUMBER = re.compile(r"\W*\d")
_FEWEST_LEVELS = 2


@dataclass(frozen=True)
class Matrix:
    line: int  # of the levels that run across
    down: int  # the column of the levels that run down
    across: dict[int, str]  # by column
    headings: list[str]  # all the cells of that line
    labels: tuple[list[str], list[str]]  # that stand by the rows, and by the columns
    titles: list[str]  # the other words above it
    units: tuple[str, str]  # that follow their levels

    @property
    def corner(self) -> str:
        return self.headings[self.down]


def find_matrix(layout: Layout) -> Matrix | None:
    """The first row of levels that stands over a row with a level of its own before them."""
    rows = [row for row in layout.top if not is_comment(row[1])]
    for index, (line, cells) in enumerate(rows):
        # One line of labels may stand between the levels and the values.
        following = [row for _, row in rows[index + 1 : index + 3]]
        below = next((row for row in following if len(_levels(row)) > 1), None)
        if below is None:
            continue
        if layout.by_spaces:
            cells = _aligned(cells, len(below))
        # A mistyped first level must not make levels of the first column of values.
        down = min(column for column, cell in enumerate(below) if _STARTS_AS_NUMBER.match(cell) or is_number(cell))
        if down < len(cells) and is_number(cells[down]) and any(cells[:down]) and not any(below[:down]):
            down -= 1  # Nor must one that is missing.
        across = {column: cell for column, cell in _levels(cells).items() if column > down}
        if len(across) < _FEWEST_LEVELS:
            continue
        corner = cells[down]
        above = rows[index - 1][1][down + 1 :] if index else []
        # With a number in the corner, it may be any row of values.
        if is_number(corner) and (sum(map(bool, above)) > 1 or not _is_axis(list(across.values()))):
            continue
        between, over = [] if following[0] is below else following[0], rows[max(index - 3, 0) : index][::-1]
        by_columns = [*between[down + 1 :], *(" ".join(row[down + 1 :]) for _, row in over)]
        labels = [" ".join(below[:down]), *cells[:down], *between[: down + 1]], by_columns
        titles = [cell for _, row in over for cell in row if cell]
        units = _level(below[down])[1], _level(across[min(across)])[1]
        return Matrix(line, down, across, cells, labels, titles, units)
    return None


def unrolled(path: Path, matrix: Matrix, layout: Layout, is_transposed: bool, notes: list[str]) -> Iterator[Row]:
    """The matrix ends where its levels do, or start again."""
    seen: set[str] = set()
    others: dict[int, None] = {}  # the columns that hold numbers, and have no level
    for line, cells in layout.rest:
        if line <= matrix.line:
            continue
        place, level = f"{path}, line {line}", _levels(cells).get(matrix.down)
        has_values = any(map(is_number, cells[matrix.down + 1 :]))
        if is_comment(cells):
            notes += [f"Line {line} starts with #, and was not read."] * has_values
            continue
        if level is None and has_values and (not seen or _STARTS_AS_NUMBER.match(cells[matrix.down])):
            raise SwashplateError(f"{place}: the row's level is {cells[matrix.down][:40]!r}, which is not a number.")
        if level is None and not seen:
            continue
        if level is None or level in seen:
            notes.append(f"The matrix ends before line {line}. The rest was not read.")
            break
        seen.add(level)
        _check_row(place, matrix, cells, layout)
        others |= {column: None for column in _levels(cells) if column > matrix.down and column not in matrix.across}
        for column, across in matrix.across.items():
            levels = [_level(level)[0], _level(across)[0]]
            yield line, [*(levels[::-1] if is_transposed else levels), cells[column] if column < len(cells) else ""]
    notes += [_unread_column(path, matrix, column) for column in others]


def _unread_column(path: Path, matrix: Matrix, column: int) -> str:
    """A worded column after the levels, such as their mean, is no part of the matrix. Any other has lost its level."""
    heading = matrix.headings[column][:40] if column < len(matrix.headings) else ""
    if column < max(matrix.across) or any(map(str.isdigit, heading)):
        raise SwashplateError(
            f"{path}, line {matrix.line}: column {column + 1} is headed {heading!r}, which is not a number."
        )
    return f"Column {column + 1}, headed {heading!r}, has no level and was not read."


def _check_row(place: str, matrix: Matrix, cells: list[str], layout: Layout) -> None:
    width = max(matrix.across) + 1
    beyond = [cell for cell, heading in zip_longest(cells[width:], matrix.headings[width:]) if cell and not heading]
    if (layout.by_spaces and len(cells) != len(matrix.headings)) or (not layout.sheet and any(map(is_number, beyond))):
        raise SwashplateError(f"{place}: {len(cells)} cells, where the matrix has {width}.")
    if any(map(is_number, cells[: matrix.down])):
        raise SwashplateError(f"{place}: a number stands before the row's level. A matrix has one column of levels.")
    units = [(_level(cells[matrix.down])[1], matrix.units[0])]
    units += [(_level(across)[1], matrix.units[1]) for across in matrix.across.values()]
    if any(unit not in ("", first) for unit, first in units):
        raise SwashplateError(f"{place}: the levels of one input are in different units. Give them all in one.")


def _level(cell: str) -> tuple[str, str]:
    """A level's number, and any unit after it."""
    found = _WITH_UNIT.fullmatch(cell)
    return (found[1], found[2]) if found and known_unit(found[2]) else (cell, "")


def _levels(cells: list[str]) -> dict[int, str]:
    return {column: cell for column, cell in enumerate(cells) if is_number(_level(cell)[0])}


def _aligned(cells: list[str], width: int) -> list[str]:
    """Between spaces, an empty corner leaves no cell, and a worded one leaves several."""
    corner = max(len(cells) - width + 1, 0)
    return [" ".join(cells[:corner]), *cells[corner:]]


def _is_axis(cells: list[str]) -> bool:
    """Rising or falling, by either decimal mark."""
    steps = [np.diff([parse(_level(cell)[0], mark) for cell in cells]) for mark in ".,"]
    return any((each > 0).all() or (each < 0).all() for each in steps)
