"""The efficiency and leakage surrogates of a vehicle's firmware, and where each of their inputs comes from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.notes import note
from swashplate.common.settings import FileName, Positive, Settings
from swashplate.common.tables.conversion import Conversion, conversion, in_words, why_not
from swashplate.common.tables.names import PLAIN_NUMBER, known_unit, plain, stem_and_unit
from swashplate.common.tables.reader import Form
from swashplate.plant.model import TEMPERATURE
from swashplate.plant.surrogates import model
from swashplate.plant.surrogates.model import Surrogate
from swashplate.plant.surrogates.samples import Samples, from_arrays, read_samples
from swashplate.plant.vehicle import bench
from swashplate.plant.vehicle.data_sheet import DataSheet

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
# What the firmware knows, as C over firmware/drive/surrogates/sp_estimates.h.
SIGNALS = {
    "pump_rpm": "point->pump_rpm",
    "motor_rpm": "point->motor_rpm",
    "pressure_bar": "point->pressure_bar",
    "pump_cc": "point->pump_cc",
    "motor_cc": "point->motor_cc",
    TEMPERATURE: "point->oil_temperature_c",
    "displacement_ratio": "point->displacement_ratio",
    "ratio_pct": "point->displacement_ratio * {per_ratio}",
    "pump_stroke_pct": "point->pump_cc * {per_pump_cc}",
    "high_line_bar": "point->pressure_bar + {charge_bar}",
    "charge_bar": "{charge_bar}",
}
_VIRTUAL_SIGNALS = {
    "speed_rpm": "pump_rpm",
    "ratio_pct": "ratio_pct",
    "load_bar": "pressure_bar",
    TEMPERATURE: TEMPERATURE,
}
_VIRTUAL_TEMPERATURES_C = (10.0, 35.0, 55.0, 75.0, 95.0)
_VIRTUAL_POINTS = 600
# The loss terms do not describe a destroked motor that its own drag nearly stalls. A few such rows bend the whole map.
_NEAR_STALL_PCT, _HIGH_RATIO_PCT = 15, 50
_LEAKAGE_UNIT = "l/min"


class Source(Settings):
    """A bench file and its columns, or a model from `swashplate fit`. With neither, the virtual bench stands in."""

    bench: FileName | None = None
    """A table of measurements."""
    sheet: str | None = None
    """Its sheet, if it is a workbook."""
    inputs: tuple[str, ...] = ()
    """The columns to predict from."""
    targets: tuple[str, ...] = ()
    """The columns to predict. Several leakage targets are added up."""
    model: FileName | None = None
    """A model from `swashplate fit`, in place of `bench`, `inputs` and `targets`."""
    signals: dict[str, str | float] = Field(default_factory=dict)
    """For each input, the firmware's signal that feeds it, or a constant in the input's unit."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        together = bool(self.bench) == bool(self.inputs) == bool(self.targets)
        if not together or (self.bench and self.model):
            raise ValueError("give either bench, inputs and targets together, or model")
        if self.sheet and not self.bench:
            raise ValueError("sheet chooses within a bench's workbook; name one")
        if self.signals and not (self.bench or self.model):
            raise ValueError("signals maps the inputs of a bench or a model; name one")
        return self


class SurrogateSettings(Settings):
    efficiency: Source = Source()
    leakage: Source = Source()  # several targets are added up
    leakage_limit_l_min: Positive | None = None
    """If set, `leakage_warning` is also 1 while the estimated leakage is above this."""
    torque_reserve_pct: Annotated[float, Field(ge=0, le=90)] = 30
    """The share of the engine's torque that eco mode keeps in reserve."""


@dataclass(frozen=True, eq=False)
class Estimator:
    surrogate: Surrogate
    sources: list[str | float]  # for each input: a name in SIGNALS, or a constant in the input's own unit
    virtual: bool

    def conversions(self) -> tuple[list[Conversion], list[Conversion]]:
        """From each source to its input's unit, and from each target's unit to the firmware's."""
        return _conversions(self.surrogate.quantity, self.surrogate, self.sources)


@dataclass(frozen=True, eq=False)
class Estimators:
    efficiency: Estimator
    leakage: Estimator
    leakage_limit_l_min: float | None
    torque_reserve_pct: float


@dataclass(frozen=True, eq=False)
class _Material:
    """Read and checked, but not yet fitted."""

    given: Samples | Surrogate
    sources: list[str | float]
    virtual: bool

    def estimator(self, fit: Callable[[Samples], Surrogate]) -> Estimator:
        surrogate = self.given if isinstance(self.given, Surrogate) else fit(self.given)
        if failure := surrogate.failure():
            raise SwashplateError(f"surrogates.{surrogate.quantity}, {surrogate.source}: {failure}")
        return Estimator(surrogate, self.sources, self.virtual)


@dataclass(frozen=True, eq=False)
class EstimatorPlan:
    efficiency: _Material
    leakage: _Material
    leakage_limit_l_min: float | None
    torque_reserve_pct: float

    def fingerprints(self) -> list[str | bytes]:
        given = self.efficiency.given, self.leakage.given
        arrays = [array.tobytes() for each in given for array in (each.points, each.measured)]
        models = [each.model_dump_json() for each in given if isinstance(each, Surrogate)]
        return [*arrays, *models, *(repr(each.units) for each in given)]

    def fit(self) -> Estimators:
        from swashplate.plant.surrogates.efficiency import fit_efficiency
        from swashplate.plant.surrogates.leakage import fit_leakage

        fitted = self.efficiency.estimator(fit_efficiency), self.leakage.estimator(fit_leakage)
        return Estimators(*fitted, self.leakage_limit_l_min, self.torque_reserve_pct)


def plan_estimators(sheet: DataSheet, settings: SurrogateSettings, folder: Path) -> EstimatorPlan:
    """Reads the files that the settings name, relative to `folder`, and refuses an input that is not mapped."""
    return EstimatorPlan(
        _material("efficiency", settings.efficiency, sheet, folder),
        _material("leakage", settings.leakage, sheet, folder),
        settings.leakage_limit_l_min,
        settings.torque_reserve_pct,
    )


def _material(quantity: str, source: Source, sheet: DataSheet, folder: Path) -> _Material:
    given: Samples | Surrogate
    if source.model:
        given = model.load(folder / source.model)
        if given.quantity != quantity:
            raise SwashplateError(f"surrogates.{quantity}.model: {source.model} is a model of {given.quantity}.")
    elif source.bench:
        path = folder / source.bench
        given = read_samples(path, source.inputs, source.targets, quantity == "efficiency", Form(source.sheet))
    else:
        return _virtual_material(quantity, sheet)
    if quantity == "efficiency" and len(given.targets) > 1:
        raise SwashplateError("surrogates.efficiency: name one target, the transmission's overall efficiency.")
    sources = _mapped(f"surrogates.{quantity}.signals", given.inputs, source.signals)
    _conversions(quantity, given, sources)
    for name, unit in _firmware_units(quantity, given, sources).items():
        if given.units[name] and not _is_known(given.units[name]):
            note(f"surrogates.{quantity}", f"{name} was taken to be in {in_words(unit)}, not '{given.units[name]}'.")
    return _Material(given, sources, virtual=False)


def _firmware_units(quantity: str, given: Samples | Surrogate, sources: list[str | float]) -> dict[str, str]:
    """The unit in which the firmware gives each input, or takes each target. An efficiency is always in percent."""
    signals = {name: source for name, source in zip(given.inputs, sources, strict=True) if isinstance(source, str)}
    units = {name: stem_and_unit(signal)[1] or PLAIN_NUMBER for name, signal in signals.items()}
    return units | dict.fromkeys(given.targets if quantity == "leakage" else (), _LEAKAGE_UNIT)


def _is_known(unit: str) -> bool:
    return unit == PLAIN_NUMBER or known_unit(unit) is not None


def _conversions(
    quantity: str, given: Samples | Surrogate, sources: list[str | float]
) -> tuple[list[Conversion], list[Conversion]]:
    changes = dict.fromkeys([*given.inputs, *given.targets], Conversion())
    for name, unit in _firmware_units(quantity, given, sources).items():
        own = given.units[name]
        if not _is_known(own):
            continue
        change = conversion(unit, own) if name in given.inputs else conversion(own, unit)
        if change is None:
            raise SwashplateError(f"surrogates.{quantity}: {name} {why_not(own, unit)}, which the firmware has for it.")
        changes[name] = change
    return [changes[name] for name in given.inputs], [changes[name] for name in given.targets]


def _virtual_material(quantity: str, sheet: DataSheet) -> _Material:
    target = bench.EFFICIENCY if quantity == "efficiency" else bench.LEAKAGE
    table = bench.sweep(sheet, _VIRTUAL_TEMPERATURES_C if quantity == "leakage" else ())
    if quantity == "efficiency":
        kept = (table[target] > _NEAR_STALL_PCT) | (table["ratio_pct"] < _HIGH_RATIO_PCT)
        table = {name: column[kept] for name, column in table.items()}
    inputs = [name for name in _VIRTUAL_SIGNALS if name in table]
    chosen = np.random.default_rng(0).permutation(len(table[target]))[:_VIRTUAL_POINTS]
    points = np.column_stack([table[name] for name in inputs])[chosen]
    samples = from_arrays(inputs, [target], points, table[target][chosen], "the virtual bench")
    return _Material(samples, [_VIRTUAL_SIGNALS[name] for name in inputs], virtual=True)


def _mapped(place: str, inputs: list[str], signals: Mapping[str, str | float]) -> list[str | float]:
    mapping = {plain(name): source for name, source in signals.items()}
    for name in inputs:
        if plain(name) not in mapping:
            raise SwashplateError(
                f"{place}: the input {name} is not mapped. Give it a number, or one of: {', '.join(SIGNALS)}."
            )
    for name, source in signals.items():
        if plain(name) not in map(plain, inputs):
            raise SwashplateError(f"{place}: {name} is not an input of this surrogate. {suggest(name, inputs)}")
        if isinstance(source, str) and source not in SIGNALS:
            raise SwashplateError(f"{place}.{name}: the firmware has no signal {source}. {suggest(source, SIGNALS)}")
    return [mapping[plain(name)] for name in inputs]
