"""The changes that advice may try: those that a replay can test, with the same C."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from swashplate.controller.parameters.tuning import OF_THE_CONTROLLER_ALONE, key_in_gear
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.vehicle import Vehicle

from .summary import exact


class _Step(NamedTuple):
    factor: float
    least: float = 0.0
    most: float = float("inf")


# Toward a better machine. The data sheet's other figures are bounds, or are built into the C, so no replay tests them.
IMPROVEMENTS = {
    "engine.torque_nm": _Step(1.25),
    "engine.braking_pct": _Step(1.5, most=150),
    "hydraulics.relief_bar": _Step(1.15, most=700),
    "hydraulics.effective_modulus_pct": _Step(1.5, most=100),
    "hydraulics.neutral_band_pct": _Step(1.5, most=10),
    "losses.laminar_leakage_pct": _Step(0.5),
    "swash.pump_stroke_time_s": _Step(0.7, least=0.02),
    "swash.cold_slowdown": _Step(0.5, least=1),
    "swash.dead_time_s": _Step(0.5),
    "swash.hysteresis_pct": _Step(0.5),
    "valves.parking_brake_s": _Step(0.5, least=0.05),
    "vehicle.backlash_deg": _Step(0.5),
    "vehicle.parking_brake_g": _Step(1.3, most=3),
    "vehicle.tyre_frequency_hz": _Step(1.3, most=30),
}


@dataclass(frozen=True)
class Change:
    """A change to try in a replay. The base class changes nothing."""

    def __str__(self) -> str:
        return "none"

    @property
    def tuning(self) -> Mapping[str, float]:
        return {}

    def reaches(self, scenario: Scenario) -> bool:
        return True

    def made_to(self, scenario: Scenario, vehicle: Vehicle) -> Scenario:
        return scenario


@dataclass(frozen=True)
class Retuned(Change):
    key: str
    before: float
    value: float

    def __str__(self) -> str:
        return f"tuning.{self.key} = {exact(self.value)}, from {exact(self.before)}"

    @property
    def tuning(self) -> Mapping[str, float]:
        return {self.key: self.value}

    def reaches(self, scenario: Scenario) -> bool:
        """A run that draws its own tuning ignores the project's."""
        return scenario.tuning_seed is None and (bool(scenario.controls) or self.key.endswith(OF_THE_CONTROLLER_ALONE))


@dataclass(frozen=True)
class Improved(Change):
    key: str  # under [machine]

    def __str__(self) -> str:
        return f"machine.{self.key} × {IMPROVEMENTS[self.key].factor:g}"

    def made_to(self, scenario: Scenario, vehicle: Vehicle) -> Scenario:
        """Scale the run's own value, which may be a random draw. Each point of a curve is scaled."""
        factor, least, most = IMPROVEMENTS[self.key]
        own = {**vehicle.plant.parameters, **scenario.parameters}
        changed = {
            name: min(max(factor * value, min(least, value)), most)
            for name, value in own.items()
            if self.key in (name, name.rpartition(".")[0])
        }
        return replace(scenario, parameters={**scenario.parameters, **changed})


def retunings(tuning: Tuning, gear: int = 1) -> Iterator[Retuned]:
    """Each value of the build's list, half of the way to each end of its range. `tuning` is as in that gear."""
    for key, each in tuning.items():
        if key.startswith("gear"):
            continue
        before = each.default or 0.0
        for end in each.valid:
            value = float(f"{(before + end) / 2:.3g}")
            if (value - before) * (end - before) > 0 and each.valid.low <= value <= each.valid.high:
                yield Retuned(key_in_gear(key, gear), before, value)


def improvements(keys: Iterable[str]) -> list[Improved]:
    return [Improved(key) for key in dict.fromkeys(keys) if key in IMPROVEMENTS]
