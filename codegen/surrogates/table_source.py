"""A lookup table as C, for firmware/kernels/sp_table.h."""

import math

import numpy as np
from numpy.typing import NDArray

from swashplate.codegen.c_text import hand_written, render
from swashplate.common.units import Array

from .table import LAST, LookupTable

_FINE_STEPS = 256  # of an input's position, between two places where a knot can stand
_STRETCH = 2048  # SP_TABLE_STRETCH
_LAST_FIRST_CELL = 255  # It takes one byte.
_LAST_FLOOR = 255  # A cell's floor takes one byte.


def table_files(name: str, table: LookupTable) -> dict[str, str]:
    axes = [
        {
            "knots": knots[:-1],
            "first_cells": _search(knots)[0],
            "reciprocals": [f"{2**31 // width}u" for width in np.diff(knots).tolist()],
            "fields": {
                "low": float(table.low[axis]),
                "positions_per_unit": float(LAST * _FINE_STEPS / (table.high[axis] - table.low[axis])),
                "window": _search(knots)[1],
                "stride": math.prod(map(len, table.knots[axis + 1 :])),
                "first_cells": f"first_cells_{axis}",
                "knots": f"knots_{axis}",
                "reciprocals": f"reciprocals_{axis}",
            },
        }
        for axis, knots in enumerate(table.knots)
    ]
    targets = range(table.values.shape[-1])
    outputs = [_quantised(table.values[..., target].ravel(), table.floors[..., target].ravel()) for target in targets]
    return {
        f"{name}.c": render("surrogate_table.c", name=name, axes=axes, outputs=outputs),
        **hand_written("kernels", "sp_table.h"),
    }


def _search(knots: NDArray[np.int64]) -> tuple[NDArray[np.int64], int]:
    """For each stretch of an axis, the cell at which the search begins; and how many cells it must then cover."""
    starts, cells = np.arange(0, LAST, _STRETCH), len(knots) - 1
    first, last = (np.searchsorted(knots[:-1], each, side="right") - 1 for each in (starts, starts + _STRETCH - 1))
    first = np.minimum(first, _LAST_FIRST_CELL)
    window = int((last - first).max()) + 1
    return np.minimum(first, cells - window), window


def _quantised(values: Array, floors: Array) -> dict[str, object]:
    # The step is a little short, so that float rounding cannot carry an efficiency past 100.
    low, high = values.min(), max(values.max(), floors.max())
    step = max(high - low - 1e-6 * max(high, -low), 1e-30) / LAST
    counts = np.minimum((values - low) / step, LAST).round().astype(np.int64)
    floor_counts = np.ceil(np.clip((floors - low) / step, 0, LAST)).astype(np.int64)
    lowest_floor, floor_step = floor_counts.min(), math.ceil(np.ptp(floor_counts) / _LAST_FLOOR)
    return {
        "low": low,
        "step": step,
        "counts": counts,
        "lowest_floor": lowest_floor,
        "floor_step": floor_step,
        "floors": (floor_counts - lowest_floor) // max(floor_step, 1),
    }
