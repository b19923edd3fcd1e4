"""A machine: its plant, signals, sensors, duty cycles and limits. The paper's rig and a vehicle are its two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from swashplate.common.signal import Interval, Signal
from swashplate.common.units import Array
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints

from .model import Plant
from .scenarios.conditions import Conditions
from .sensors import Sensors
from .signals import Command, Measurement, signals_of

Kind = Literal["rig", "vehicle"]
RATIO_REF = replace(signals_of(Measurement)["ratio_ref"], valid=Interval.either_way(100))
SPEED_REF = replace(signals_of(Measurement)["speed_ref_kmh"], valid=Interval.either_way(200))
_PRESSURE_SPAN = 2  # of the relief pressure: beyond any sensor that would be fitted
_REVERSE_SPEED_SHARE = 0.02  # of the span: noise may take a stopped engine's speed below zero
_OIL_TEMPERATURES_C = Interval(-50.0, 150.0)


@dataclass(frozen=True)
class Ratings:
    relief_bar: float
    fastest_rpm: float  # no reading of the engine's speed is above this
    stalled_rpm: float  # the engine does not come back from below this


class Machine(ABC):
    kind: ClassVar[Kind]
    references: ClassVar[tuple[Signal, ...]] = (RATIO_REF,)  # what a scenario may demand
    has_controls: ClassVar[bool] = False  # whether a scenario may be in the operator's controls instead
    cycle_files: ClassVar[Mapping[str, Path]] = {}  # built-in scenarios that are read like a user's

    def __init__(self, plant: Plant, sensors: Sensors, ratings: Ratings) -> None:
        self.plant, self.sensors, self.ratings = plant, sensors, ratings

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """The controller's inputs and outputs, each with its valid range on this machine."""
        actuators, fastest_rpm = self.plant.actuators, self.ratings.fastest_rpm
        ranges = {
            RATIO_REF.name: RATIO_REF.valid,
            "pressure_bar": Interval.either_way(_PRESSURE_SPAN * self.ratings.relief_bar),
            "pump_rpm": Interval(-_REVERSE_SPEED_SHARE * fastest_rpm, fastest_rpm),
            "motor_rpm": Interval.either_way(fastest_rpm * actuators.top_ratio),
            "engine_demand_rpm": Interval(0.0, fastest_rpm),
            "oil_temperature_c": _OIL_TEMPERATURES_C,
            SPEED_REF.name: SPEED_REF.valid,
            "pump_cc": actuators.pump_cc,
            "motor_cc": actuators.motor_cc,
        }
        signals = signals_of(Measurement) | signals_of(Command)
        return {name: replace(signal, valid=ranges.get(name, signal.valid)) for name, signal in signals.items()}

    def sensors_with(self, parameters: Mapping[str, float]) -> Sensors:
        """The sensors of a run whose plant has these parameters."""
        return self.sensors

    @abstractmethod
    def uncertain_point(
        self, conditions: Conditions, random: np.random.Generator
    ) -> tuple[float, Array, dict[str, float]]:
        """A ratio, loads and the plant's parameters: steady work on a machine that is not quite as described."""

    @abstractmethod
    def derived_settings(self) -> dict[str, object]:
        """The defaults of the project file that follow from the machine."""

    @abstractmethod
    def check_sample_time(self, sample_time_s: float) -> None:
        """Refuse a sample time at which the machine cannot be controlled."""

    @abstractmethod
    def cycles(self, conditions: Conditions) -> dict[str, Scenario]:
        """The duty cycles that follow from the machine."""

    def scenario(self, name: str, reference: Signal, times: Array, demands: Array, loads: Array) -> Scenario:
        """A scenario through these breakpoints of `reference`, which is one of `references`."""
        return from_breakpoints(name, times, demands, loads)

    def in_ratios(self, reference: Signal, demands: Array, loads: Array) -> Array:
        return demands

    def as_driven(self, name: str, times: Array, ratios: Array, loads: Array) -> Scenario:
        """These ratios, demanded as the machine's operator would."""
        return from_breakpoints(name, times, ratios, loads)
