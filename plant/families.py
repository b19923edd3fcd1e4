"""Seeded random scenarios: the benchmark's families, and the pieces that training scenarios are made of."""

from dataclasses import dataclass, replace

import numpy as np

from swashplate.common.settings import Range
from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.streams import often_at_an_end

from .machine import Machine
from .model import WEAR, Plant
from .scenarios.scenario import Scenario, from_breakpoints
from .simulate.piecewise import Piecewise, sample_times

SMALL_STEPS = Interval(0.8, 1.5)  # of the least change in service
_RUN_S = 180.0
_WORN_HOLD_S = 40.0
_WORN_CRAWL = Interval(0.03, 0.3)  # of the top ratio
_NOISE_PERIOD_S = 0.001


@dataclass(frozen=True, eq=False)
class Families:
    machine: Machine
    conditions: Conditions
    deterministic: Scenario
    sample_time_s: float

    @property
    def plant(self) -> Plant:
        return self.machine.plant

    def nominal_loads(self, wear: float = 0.0) -> Array:
        return self.plant.load_values({**self.conditions.nominal_loads, WEAR: wear})

    def load_ranges(self, wear: float = 0.0) -> tuple[Array, Array]:
        nominal = self.plant.named_loads(self.nominal_loads(wear)).items()
        low, high = np.transpose([self.conditions.load_ranges.get(name, (value, value)) for name, value in nominal])
        return low, high

    def wandering(
        self,
        random: np.random.Generator,
        duration_s: float = _RUN_S,
        hold_s: Range = (9, 13),
        wear: float = 0.0,
        busy: bool = False,
    ) -> Scenario:
        """Two thirds steps and one third ramps. In a third of the holds the loads are redrawn.

        A `busy` one changes its loads more often, and visits the ends of their ranges and of the ratio's.
        """
        low, high = self.conditions.ratio
        # A run starts in equilibrium, and a worn pump does not reach the ends of the range.
        time = 0.0
        ratio = random.uniform(low, high) * (1 - 1.5 * wear)
        loads = self.nominal_loads(wear)
        least, most = self.load_ranges(wear)
        slow = np.array([load.slow for load in self.plant.loads.values()])
        loads[slow] = random.uniform(least[slow], most[slow])
        rows = [(time, ratio, *loads)]
        while time < duration_s:
            if random.random() < (0.6 if busy else 1 / 3):
                moment = time + hold_s[0] * 2 / 3
                rows.append((moment, ratio, *loads))
                redrawn = often_at_an_end(least, most, random) if busy else random.uniform(least, most)
                loads = np.where(slow, loads, redrawn)
                rows.append((moment, ratio, *loads))
            time = round(time + random.uniform(*hold_s), 1)
            rows.append((time, ratio, *loads))
            ratio = self._next_ratio(ratio, random, busy)
            time += 0.0 if random.random() < 2 / 3 else round(random.uniform(8, 15) * min(hold_s[0] / 9, 1), 1)
            rows.append((time, ratio, *loads))
        table = np.array(rows)
        scenario = from_breakpoints("wandering", table[:, 0], table[:, 1], table[:, 2:])
        return replace(scenario, duration_s=duration_s)

    def _next_ratio(self, ratio: float, random: np.random.Generator, busy: bool) -> float:
        """A change that would leave the range is turned round or, if `busy`, may go to about its end."""
        (low, high), (least, most) = self.conditions.ratio, self.conditions.ratio_change
        change = random.uniform(least, most) * random.choice((-1, 1))
        end = ratio
        if busy:
            end = (high if change > 0 else low) + np.sign(change) * random.uniform(-0.02, 0.02) * (high - low)
        if low <= ratio + change <= high:
            return float(ratio + change)
        return float(end if abs(end - ratio) >= least else ratio - change)

    def holds(self, ratios: Array, wear: float) -> Scenario:
        times = np.repeat(np.arange(len(ratios) + 1) * _WORN_HOLD_S, 2)[1:-1]
        loads = np.tile(self.nominal_loads(wear), (len(times), 1))
        return from_breakpoints("holds", times, np.repeat(ratios, 2), loads)

    def worn(self, random: np.random.Generator) -> Scenario:
        """Between the listed ratios. On a machine that reverses, one of them is a crawl near neutral."""
        ratios = self.conditions.worn_ratios
        wear = random.uniform(0, self.conditions.pump_wear)
        alike = [[other for other in ratios if (other < 0) == (ratio < 0)] for ratio in ratios]
        drawn = random.uniform(list(map(min, alike)), list(map(max, alike)))
        if not self.plant.actuators.one_way:
            crawl = random.integers(len(drawn))
            drawn[crawl] = np.sign(drawn[crawl]) * self.conditions.top_ratio * random.uniform(*_WORN_CRAWL)
        return self.holds(drawn, wear)

    def stressed(self, scenario: Scenario, random: np.random.Generator) -> Scenario:
        """Uncertain parameters, sensor noise and late commands."""
        spread = self.conditions.parameter_spread_pct / 100
        factors = random.uniform(1 - spread, 1 + spread, len(self.plant.factors))
        return replace(
            scenario,
            parameters=dict(zip(self.plant.factors, factors.tolist(), strict=True)),
            pressure_noise_bar=self.conditions.pressure_noise_bar,
            speed_noise_rpm=self.conditions.speed_noise_rpm,
            noise_seed=int(random.integers(2**63)),
            delay_samples=self.conditions.delay_samples,
        )

    def shaken(
        self, scenario: Scenario, random: np.random.Generator, period_s: float = _NOISE_PERIOD_S, strength: float = 1
    ) -> Scenario:
        """Loads redrawn at 1 kHz. A longer period is cheaper, and is scaled to the same spectral density."""
        times = sample_times(scenario.duration_s, period_s)
        low, high = self.load_ranges(self.plant.named_loads(scenario.first_loads)[WEAR])
        slow = [load.slow for load in self.plant.loads.values()]
        low, high = np.where(slow, scenario.first_loads, [low, high])
        width = strength * (high - low) * np.sqrt(_NOISE_PERIOD_S / period_s)
        noise = random.uniform(-0.5, 0.5, (len(times), len(low))) * width
        return replace(scenario, loads=Piecewise.held(times, (low + high) / 2 + noise))
