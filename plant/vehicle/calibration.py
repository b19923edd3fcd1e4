"""Fitting a machine's loss coefficients to a bench table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from swashplate.common.errors import SwashplateError
from swashplate.common.notes import note
from swashplate.common.signal import Interval, Signal
from swashplate.common.tables.columns import read_column
from swashplate.common.tables.reader import Form, read_table
from swashplate.common.units import RPM, Array
from swashplate.plant.model import TEMPERATURE

from .bench import EFFICIENCY, INPUTS, measure
from .data_sheet import DataSheet
from .losses import Losses

_COLUMNS = (
    Signal("speed_rpm", "rev/min", valid=Interval(100, 8000)),
    Signal("ratio_pct", "%", valid=Interval(0.001, 100)),
    Signal("load_bar", "bar", valid=Interval(1, 700)),
    Signal(EFFICIENCY, "%", valid=Interval(0, 100)),
    Signal(TEMPERATURE, "°C", valid=Interval(-10, 120)),
)
_MOST_FITTED_ROWS = 2000
_BEYOND_RANGE = 1.5  # A bench may load a unit past the vehicle's relief setting.
# Points of efficiency for a doubling: enough to settle coefficients that the table cannot tell apart.
_PULL_TO_PRESENT = 0.05


@dataclass(frozen=True)
class Calibration:
    losses: Losses
    rows: int
    rmse_before_pct: float
    rmse_after_pct: float
    worst_after_pct: float


def read_bench(path: Path, sheet: DataSheet, worksheet: str | None = None) -> dict[str, Array]:
    table = read_table(path, [*INPUTS, EFFICIENCY], [TEMPERATURE], Form(worksheet))
    notes = table.unused_notes([signal.name for signal in _COLUMNS])
    if TEMPERATURE not in table.names:
        notes.insert(0, f"{TEMPERATURE} is not in the table, and was taken as {sheet.oil.temperature_c:g}.")
    if notes:
        note(path, " ".join(notes))
    for row in table.summary_rows()[:1]:
        raise SwashplateError(f"{path}, line {table.rows[row][0]}: this is a summary, not a measurement. Remove it.")
    columns = {signal.name: read_column(table, signal) for signal in _COLUMNS if signal.name in table.names}
    for name in ("ratio_pct", EFFICIENCY):
        columns[name] = columns[name] * (100 if columns[name].max() <= 1 else 1)
    points = set(zip(*(column for name, column in columns.items() if name != EFFICIENCY), strict=True))
    if len(points) < len(Losses.model_fields):
        raise SwashplateError(
            f"{path}: the fit needs {len(Losses.model_fields)} different operating points, and has {len(points)}."
        )
    _check_units(path, sheet, columns)
    return columns


def _check_units(path: Path, sheet: DataSheet, bench: Mapping[str, Array]) -> None:
    """Refuse a column that would span the machine's range in another unit, and would then fit the machine far better.

    The fit cannot be left to show it: on a narrow table it finds coefficients that make up for the wrong unit.
    """
    hydraulics = sheet.hydraulics
    slips = {  # the unit, its factor, and the top of the machine's range
        "load_bar": ("MPa", 10, hydraulics.relief_bar),
        "speed_rpm": ("rad/s", 1 / RPM, sheet.engine.overspeed_rpm),
        "ratio_pct": ("plain ratios", 100 * hydraulics.smallest_motor_cc / hydraulics.pump_max_cc, 100),
    }
    for name, (unit, factor, top) in slips.items():
        if (highest := bench[name].max()) * factor > _BEYOND_RANGE * top:
            continue
        as_typed, converted = (_rms(_errors(sheet, {**bench, name: bench[name] * each})) for each in (1, factor))
        if converted < as_typed / 2:
            raise SwashplateError(
                f"{path}: {name} seems to hold {unit}. It ends at {highest:g}, where this machine reaches {top:g}, and "
                f"the efficiencies are {as_typed:.0f} points from the model's. Multiply it by {factor:.4g}."
            )


def _errors(sheet: DataSheet, bench: Mapping[str, Array]) -> Array:
    return measure(sheet, bench)[EFFICIENCY] - bench[EFFICIENCY]


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def calibrate(sheet: DataSheet, bench: Mapping[str, Array]) -> Calibration:
    """The loss coefficients with which the virtual bench best repeats this table's efficiency."""
    rows = len(bench[EFFICIENCY])
    chosen = np.random.default_rng(0).permutation(rows)[:_MOST_FITTED_ROWS]
    sample = {name: column[chosen] for name, column in bench.items()}

    def losses_of(logarithms: Array) -> Losses:
        return Losses.model_construct(None, **dict(zip(Losses.model_fields, np.exp(logarithms).tolist(), strict=True)))

    def errors(losses: Losses, table: Mapping[str, Array]) -> Array:
        return _errors(sheet.model_copy(update={"losses": losses}), table)

    # A point of efficiency stands for more loss where efficiency is low.
    weights = 50 / np.maximum(sample[EFFICIENCY], 5) / np.sqrt(len(chosen))
    present = np.log(np.clip(list(sheet.losses.model_dump().values()), 0.06, 39))
    fit = least_squares(
        lambda x: np.append(errors(losses_of(x), sample) * weights, _PULL_TO_PRESENT * (x - present)),
        present,
        bounds=np.log([0.05, 40]),
    )
    losses = Losses(**{name: float(f"{value:.3g}") for name, value in losses_of(fit.x).model_dump().items()})
    before = errors(sheet.losses, bench)
    after = errors(losses, bench)
    return Calibration(losses, rows, _rms(before), _rms(after), float(np.abs(after).max()))
