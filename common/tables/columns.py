"""A table's column as a signal: in its unit, and within its range."""

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.notes import note
from swashplate.common.signal import Signal
from swashplate.common.units import Array

from .names import PLAIN_NUMBER, known_unit
from .table import Table


def read_column(table: Table, signal: Signal) -> Array:
    name, (low, high) = signal.name, signal.valid
    if name not in table.names:
        return np.full(len(table.rows), signal.default, dtype=float)
    unit = _unit_to_read(table, signal)
    values = table.numbers(name, unit)
    for text in table.conversion_notes({name: unit}):
        note(table.path, text)
    for row in np.flatnonzero((values < low) | (values > high))[:1]:
        place = f"{table.path}, line {table.rows[row][0]}"
        raise SwashplateError(f"{place}: {name} is {values[row]:g}, outside {low:g} to {high:g}.")
    return values


def _unit_to_read(table: Table, signal: Signal) -> str:
    if signal.unit:
        return known_unit(signal.unit) or signal.unit
    # Beside a plain number, words such as (on/off) are a remark.
    return PLAIN_NUMBER if known_unit(table.unit(signal.name)) else ""
