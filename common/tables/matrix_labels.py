"""Which input runs down a matrix and which across, and their units, by the labels that the file gives."""

import re
from collections.abc import Sequence
from pathlib import Path

from swashplate.common.errors import SwashplateError

from .conversion import conversion
from .header import Header
from .matrix import Matrix
from .names import known_unit, stem_and_unit

_BETWEEN_LABELS = re.compile(r"\s+/\s+|(?<=[)\]])\s*/|\s+(?:vs\.?|over|by)\s+|\n")
_CONDITION = re.compile(r"(?<![^_])\d+(?![^_])")  # as in `Oil at 50 °C`, which names no input
_BY_UNIT, _BY_WORD, _BY_NAME = 1, 2, 3  # how closely a label is like a name

_Label = tuple[str, str]  # a quantity, and its unit


def matrix_header(path: Path, matrix: Matrix, names: Sequence[str], notes: list[str]) -> tuple[Header, bool]:
    """For the names of two inputs and the values. Also whether the first input runs across."""
    first, second, target = wanted = [stem_and_unit(name) for name in names]
    down, across, loose = ([each for each in side if not _CONDITION.search(each[0])] for side in _labels(matrix))
    straight = _likeness(down, first) + _likeness(across, second)
    turned = _likeness(down, second) + _likeness(across, first)
    is_transposed = turned > straight
    if is_transposed:
        notes.append(f"As the file says, {names[1]} runs down the matrix and {names[0]} across.")
    elif straight == turned and (not loose or _likeness(loose[:1], first) <= _likeness(loose[:1], second)):
        low, high = matrix.across[min(matrix.across)], matrix.across[max(matrix.across)]
        notes.append(f"The file does not say which input runs across, so {names[1]} was taken: {low} to {high}.")

    sides = (across, down) if is_transposed else (down, across)
    for side, own, other in zip(sides, (first, second), (second, first), strict=True):
        if _likeness(side, other) > _likeness(side, own):
            raise SwashplateError(f"{path}, line {matrix.line}: the labels give {other[0]} both down and across.")
    titles = [stem_and_unit(each) for each in matrix.titles]
    units = [
        _unit([*side, *loose], own, wanted) or _foreign_unit(side, target)
        for side, own in zip(sides, (first, second), strict=True)
    ]
    units.append(_unit([*loose, *down, *across, *titles], target, wanted))
    if (unit := _foreign_unit(loose, *wanted)) and unit not in units:
        notes.append(f"The corner's unit, {unit}, suits none of {', '.join(names)}, and was not used.")
    return Header(matrix.line, list(names), units, matrix.line), is_transposed


def _labels(matrix: Matrix) -> tuple[list[_Label], list[_Label], list[_Label]]:
    """Of the rows, of the columns, and of either: in a corner, only `rows \\ columns` shows which is which."""
    rows, backslash, columns = matrix.corner.partition("\\")
    placed = zip(matrix.units, (rows, columns) if backslash else ("", ""), matrix.labels, strict=True)
    down, across = (
        [stem_and_unit(each) for each in (f"({unit})", half, *rest) if each.strip("() ")] for unit, half, rest in placed
    )
    parts = _BETWEEN_LABELS.split(matrix.corner)
    if any(map(known_unit, parts[1:])) and not stem_and_unit(parts[0])[1]:  # as in `Pressure / MPa`
        parts = [matrix.corner]
    return down, across, [stem_and_unit(part) for part in parts if part and not backslash]


def _likeness(labels: Sequence[_Label], name: _Label) -> int:
    def like(stem: str, unit: str) -> int:
        if stem == name[0]:
            return _BY_NAME
        words, own = set(stem.split("_")), set(name[0].split("_"))
        return _BY_WORD if words <= own or own <= words else _BY_UNIT * bool(unit and conversion(unit, name[1]))

    return max((like(*label) for label in labels), default=0)


def _unit(labels: Sequence[_Label], name: _Label, names: Sequence[_Label]) -> str:
    """Of the first label that is like this name, and no more like another."""
    for label in labels:
        own = _likeness([label], name)
        is_stated = known_unit(label[1]) or (label[1] and own == _BY_NAME)
        if own and is_stated and own == max(_likeness([label], each) for each in names):
            return label[1]
    return ""


def _foreign_unit(labels: Sequence[_Label], *names: _Label) -> str:
    """A unit that suits none of these names."""
    suited = [label for label in labels if any(_likeness([label], name) for name in names)]
    return next((unit for stem, unit in labels if known_unit(unit) and unit != "%" and (stem, unit) not in suited), "")
