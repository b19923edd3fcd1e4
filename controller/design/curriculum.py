"""The scenarios and operating points that the rig's laws are designed on."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from swashplate.plant.families import Families
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import often_at_an_end
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach, reach, trim

from .operating_points import Point

_WORN_SHARE = 0.25
_HOLDS_S, _HOLD_SHARES = ((3, 7), (9, 13), (18, 30)), (0.6, 0.25, 0.15)


@dataclass(frozen=True, eq=False)
class Curriculum:
    families: Families

    def scenario(self, random: np.random.Generator, duration_s: float) -> Scenario:
        """A busy reference, on a machine that may be worn, uncertain, late or shaken."""
        while True:
            wear = random.uniform(0, self.families.conditions.pump_wear) * (random.random() < _WORN_SHARE)
            hold_s = _HOLDS_S[random.choice(len(_HOLDS_S), p=_HOLD_SHARES)]
            families = self.families
            scenario = families.wandering(random, duration_s, hold_s, wear, busy=True)
            scenario = self._disturbed(scenario, random)
            with suppress(OutOfReach):
                reach(families.plant.varied(scenario.parameters), scenario.first_ratio, scenario.first_loads)
                return scenario

    def operating_point(self, random: np.random.Generator) -> Point:
        """A ratio, and loads that are often nominal or at the ends of their ranges."""
        families, (low, high) = self.families, self.families.conditions.ratio
        wear = families.conditions.pump_wear * (random.random() < _WORN_SHARE)
        ratio = float(np.clip(low + (high - low) * random.uniform(-0.05, 1.05), low, high))
        loaded = random.random() > 0.4
        loads = often_at_an_end(*families.load_ranges(wear), random) if loaded else families.nominal_loads(wear)
        return Point("ordinary", ratio, loads, {})

    def trimmed_points(self, count: int, random: np.random.Generator) -> list[OperatingPoint]:
        """Equilibria at random operating points that the machine reaches."""
        points = list[OperatingPoint]()
        while len(points) < count:
            with suppress(OutOfReach):
                point = self.operating_point(random)
                points.append(trim(self.families.plant, point.ratio, point.loads))
        return points

    def _disturbed(self, scenario: Scenario, random: np.random.Generator) -> Scenario:
        draw = random.random()
        if draw < 0.35:
            return self.families.stressed(scenario, random)
        if draw < 0.65:
            return self.families.shaken(scenario, random, period_s=0.02, strength=1.3)
        if draw < 0.72:
            return replace(scenario, parameters=self.families.stressed(scenario, random).parameters)
        return scenario
