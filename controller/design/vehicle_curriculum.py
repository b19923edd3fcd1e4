"""The scenarios and operating points that a vehicle's laws are designed on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.families import Families
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.life import ordinary_machine

from .curriculum import HARD, ORDINARY, Curriculum
from .operating_points import Point

_MODULUS, _PAYLOAD = "hydraulics.effective_modulus_pct", "payload_kg"


@dataclass(frozen=True, eq=False)
class VehicleCurriculum(Curriculum):
    """Nearly all of it is on ordinary machines, which differ from their data sheet."""

    sheet: DataSheet
    small_step_share = 0.4  # Those are the ones that overshoot: they are over before the ramps take hold.
    _AS_DESCRIBED_SHARE = 0.2
    _LEAST_DAMPED_SHARE, _CORNER_SHARE = 0.4, 0.35  # of the points; and of each range, that their corner takes
    _CRAWL_SHARES = (0.3, 1.0)  # of an ordinary point's speed: breakaway undamps a crawl
    _CRAWLING_SHARE, _FAST_SHARES = 0.6, (0.5, 0.95)  # the rest are at these shares of the top ratio
    _ON_A_HILL_SHARE = 0.25  # of a net's points
    _HILL_SHARE, _HILL_CRAWL_SHARES = 0.6, (0.1, 0.5)  # of the steepest slope, and of an ordinary point's speed
    _COASTING_PCT = 7  # beyond the rolling resistance
    _ENGINE_STRENGTH = 2.5  # enough for the relief pressure at idle
    _FASTEST_LEVER = 0.9  # of the engine's overspeed: a descent drives it there

    def operating_point(self, random: np.random.Generator) -> Point:
        draw = random.random()
        if draw < self._AS_DESCRIBED_SHARE:
            return super().operating_point(random)
        if draw < 1 - self._LEAST_DAMPED_SHARE:
            return Point(ORDINARY, *self.families.machine.uncertain_point(self.families.conditions, random))
        ratio, loads, parameters = self.families.machine.uncertain_point(self._least_damped.conditions, random)
        if random.random() < self._CRAWLING_SHARE:
            return Point(ORDINARY, ratio * random.uniform(*self._CRAWL_SHARES), loads, parameters)
        top = self.families.conditions.life_ranges["ratio"][1]
        fast = float(np.copysign(top * random.uniform(*self._FAST_SHARES), ratio))
        return self._coasting(fast, loads, parameters, steepness=random.random())

    def net_point(self, random: np.random.Generator) -> Point:
        """Also a crawl up or down a hill: breakaway grows with the pressure."""
        if random.random() >= self._ON_A_HILL_SHARE:
            return self.operating_point(random)
        ratio, loads, parameters = self.families.machine.uncertain_point(self._least_damped.conditions, random)
        plant, steepest_pct = self.families.plant, self.families.conditions.life_ranges["slope_pct"][1]
        slope_pct = steepest_pct * random.uniform(-self._HILL_SHARE, self._HILL_SHARE)
        loads = plant.load_values(plant.named_loads(loads) | {"slope_pct": slope_pct})
        return Point(ORDINARY, ratio * random.uniform(*self._HILL_CRAWL_SHARES), loads, parameters)

    @property
    def _fastest_rpm(self) -> float:
        """On a descent that drives the engine faster, the limits act."""
        return self.sheet.engine.overspeed_rpm

    def _coasting(self, ratio: float, loads: Array, parameters: Mapping[str, float], steepness: float) -> Point:
        """Downhill, where the governor lets go of the engine."""
        plant = self.families.plant
        slope_pct = -np.sign(ratio) * steepness * (100 * self.sheet.vehicle.rolling_resistance + self._COASTING_PCT)
        return Point(
            ORDINARY, ratio, plant.load_values(plant.named_loads(loads) | {"slope_pct": slope_pct}), parameters
        )

    @cached_property
    def _least_damped(self) -> Families:
        """Soft hoses, cold oil, a slow engine and a full load: a slow swing that no leakage damps."""
        conditions = self.families.conditions
        life, machine = dict(conditions.life_ranges), dict(conditions.machine_ranges)
        for ranges, name in ((life, TEMPERATURE), (life, ENGINE_DEMAND), (machine, _MODULUS)):
            low, high = ranges[name]
            ranges[name] = low, low + self._CORNER_SHARE * (high - low)
        low, high = life[_PAYLOAD]
        life[_PAYLOAD] = high - self._CORNER_SHARE * (high - low), high
        return self._under(life_ranges=life, machine_ranges=machine)

    def _disturbed(self, scenario: Scenario, random: np.random.Generator) -> Scenario:
        draw = random.random()
        if draw < 0.15:
            scenario = self.families.stressed(scenario, random)
        elif draw < 0.25:
            scenario = self.families.shaken(scenario, random, period_s=0.02, strength=1.3)
        machine = (
            {}
            if random.random() < self._AS_DESCRIBED_SHARE
            else ordinary_machine(self.families.plant, self.families.conditions, random)
        )
        parameters = {**scenario.parameters, **machine}
        if scenario.name == HARD:
            parameters |= self._strong_engine(parameters.get("engine_inertia", 1.0))
        return replace(scenario, parameters=parameters)

    def _strong_engine(self, inertia: float) -> dict[str, float]:
        """In place of the anti-stall, which is in C only. Its governor is as stiff as the real one."""
        engine, strength = self.sheet.engine, self._ENGINE_STRENGTH
        return {
            **{f"engine.torque_nm.{point}": strength * nm for point, nm in enumerate(engine.torque_nm)},
            "engine.droop_pct": strength * engine.droop_pct,
            "engine_inertia": inertia / strength if engine.inertia_kg_m2 is None else inertia,
        }

    def _kind_of_work(self, random: np.random.Generator) -> tuple[str, Families]:
        draw = random.random()
        if draw < 0.35:
            return HARD, self._beyond_ordinary_work(random)
        return (HARD, self._creeping()) if draw < 0.55 else (ORDINARY, self.families)

    def _creeping(self) -> Families:
        """With any lever, oil and payload."""
        conditions, top = self.families.conditions, self.families.conditions.top_ratio
        loads = conditions.load_ranges | {
            name: conditions.life_ranges[name] for name in (ENGINE_DEMAND, TEMPERATURE, _PAYLOAD)
        }
        return self._under(ratio=(-0.3 * top, 0.3 * top), ratio_change=(0.04 * top, 0.2 * top), load_ranges=loads)

    def _beyond_ordinary_work(self, random: np.random.Generator) -> Families:
        """Any ratio, engine speed and oil, steep hills, and loads up to those that block the wheels."""
        conditions, engine = self.families.conditions, self.sheet.engine
        traction_n = self.sheet.traction_n(self.sheet.hydraulics.motor_max_cc)
        steepest = min(60 * traction_n / self.sheet.vehicle.weight_n, 35)
        hills, pulls = {"slope_pct": (-steepest, steepest)}, {"drawbar_kn": (0.0, 1.1 * traction_n / 1000)}
        lever = engine.speed_rpm[0], max(self._FASTEST_LEVER * engine.overspeed_rpm, engine.rated_rpm)
        anywhere = {ENGINE_DEMAND: lever, TEMPERATURE: conditions.life_ranges[TEMPERATURE]}
        harder = (hills, pulls, {})[random.integers(3)]
        ratio = conditions.ratio if harder else conditions.life_ranges["ratio"]
        return self._under(ratio=ratio, load_ranges={**conditions.load_ranges, **anywhere, **harder})

    def _under(self, **conditions: object) -> Families:
        return replace(self.families, conditions=self.families.conditions.model_copy(update=conditions))
