"""A vehicle as a machine. All of it follows from its data sheet."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.settings import with_numbers
from swashplate.common.signal import Interval, Signal
from swashplate.common.units import Array
from swashplate.plant.machine import RATIO_REF, SPEED_REF, Machine, Ratings
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints, from_speeds
from swashplate.plant.sensors import Sensors

from .capability import Capability
from .data_sheet import DataSheet
from .duty import Duty
from .equations import vehicle_plant
from .life import steady_work
from .operated_cycles import operated_cycles
from .ordinary import life_ranges, machine_ranges

_SAMPLE_TIMES_S = (0.1, 0.05, 0.025, 0.02, 0.01)
_LONGEST_SAMPLE_TIME_S = 0.2
_SAMPLES_PER_OIL_PERIOD = 3
_SWASH_LAG_SHARE = 0.75
_FAST_ENOUGH_S = 0.05  # however short the lag of a swash plate, it needs no shorter sample time
_SHEETS_KEPT = 128  # more than a batch of runs has
_SPEED_SPAN = 1.5  # of the engine's overspeed


class Vehicle(Machine):
    kind = "vehicle"
    references = (RATIO_REF, SPEED_REF)
    has_controls = True

    def __init__(self, described: DataSheet) -> None:
        sheet = described.equivalent()
        ratings = Ratings(
            relief_bar=sheet.hydraulics.relief_bar,
            fastest_rpm=_SPEED_SPAN * sheet.engine.overspeed_rpm,
            stalled_rpm=sheet.engine.stall_rpm,
        )
        super().__init__(vehicle_plant(sheet), sheet.sensors, ratings)
        self.sheet = sheet
        self.in_each_gear = [described.in_gear(gear + 1) for gear in range(sheet.vehicle.gears)]
        self._varied = lru_cache(maxsize=_SHEETS_KEPT)(lambda numbers: with_numbers(sheet, dict(numbers)))

    def sheet_with(self, parameters: Mapping[str, float]) -> DataSheet:
        """The data sheet of a run whose plant has these parameters."""
        sheet: DataSheet = self._varied(tuple(parameters.items()))
        return sheet

    def sensors_with(self, parameters: Mapping[str, float]) -> Sensors:
        return self.sheet_with(parameters).sensors

    @cached_property
    def duty(self) -> Duty:
        return Duty.of(self.plant, self.sheet)

    @property
    def sample_time_s(self) -> float:
        """The longest that sees the oil's resonance, in any gear, and the swash plate's lag."""
        by_swash = max(_SWASH_LAG_SHARE * self.sheet.swash.lag_s, _FAST_ENOUGH_S)
        by_oil = 1 / (
            _SAMPLES_PER_OIL_PERIOD * max(each.equivalent().natural_frequency_hz for each in self.in_each_gear)
        )
        return next((each for each in _SAMPLE_TIMES_S if each <= min(by_swash, by_oil)), _SAMPLE_TIMES_S[-1])

    @property
    def capability(self) -> Capability:
        """As it is described, empty and on the level, with the engine at rated speed."""
        loads = self.plant.load_values({ENGINE_DEMAND: self.sheet.engine.rated_rpm})
        return Capability(self.sheet, self.plant.named_loads(loads))

    @cached_property
    def life_ranges(self) -> dict[str, Interval]:
        return life_ranges(self.sheet, self.plant)

    def derived_settings(self) -> dict[str, object]:
        conditions = self.duty.conditions() | {
            "life_ranges": self.life_ranges,
            "machine_ranges": machine_ranges(self.plant),
        }
        return {"conditions": conditions, "simulation": {"sample_time_s": self.sample_time_s}}

    def uncertain_point(
        self, conditions: Conditions, random: np.random.Generator
    ) -> tuple[float, Array, dict[str, float]]:
        return steady_work(self.sheet, self.plant, conditions, random)

    def check_sample_time(self, sample_time_s: float) -> None:
        if sample_time_s > _LONGEST_SAMPLE_TIME_S:
            raise SwashplateError(
                f"simulation.sample_time_s = {sample_time_s:g} is too long to keep a vehicle within its limits. "
                f"Use at most {_LONGEST_SAMPLE_TIME_S} s; {self.sample_time_s} s suits this machine."
            )

    def cycles(self, conditions: Conditions) -> dict[str, Scenario]:
        return self.duty.under(conditions).cycles() | operated_cycles(self.duty, conditions)

    def scenario(self, name: str, reference: Signal, times: Array, demands: Array, loads: Array) -> Scenario:
        if reference == RATIO_REF:
            return from_breakpoints(name, times, demands, loads)
        return from_speeds(name, times, demands, self.in_ratios(reference, demands, loads), loads)

    def in_ratios(self, reference: Signal, demands: Array, loads: Array) -> Array:
        if reference == RATIO_REF:
            return demands
        return demands * self.sheet.vehicle.rpm_per_kmh / self._engine_demands(loads)

    def as_driven(self, name: str, times: Array, ratios: Array, loads: Array) -> Scenario:
        speeds_kmh = ratios * self._engine_demands(loads) / self.sheet.vehicle.rpm_per_kmh
        return self.scenario(name, SPEED_REF, times, speeds_kmh, loads)

    def _engine_demands(self, loads: Array) -> Array:
        demands: Array = self.plant.named_loads(loads)[ENGINE_DEMAND]
        return demands
