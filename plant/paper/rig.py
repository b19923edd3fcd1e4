"""The control paper's plant as a machine: ideal sensors and swash plates, and no ratings of its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.machine import Machine, Ratings
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.sensors import IDEAL_SENSORS

from .equations import STALL_RPM, rig_plant
from .parameters import RigParameters

# It has no valve, engine limit or sensor range, so only the absurd is refused.
_RATINGS = Ratings(relief_bar=4000.0, fastest_rpm=30_000.0, stalled_rpm=STALL_RPM)


class Rig(Machine):
    kind = "rig"
    cycle_files: ClassVar[Mapping[str, Path]] = {"deterministic": Path(__file__).with_name("deterministic.csv")}

    def __init__(self, parameters: RigParameters) -> None:
        super().__init__(rig_plant(parameters), IDEAL_SENSORS, _RATINGS)

    def uncertain_point(
        self, conditions: Conditions, random: np.random.Generator
    ) -> tuple[float, Array, dict[str, float]]:
        spread = conditions.parameter_spread_pct / 100
        parameters = {name: random.uniform(1 - spread, 1 + spread) for name in self.plant.factors}
        return random.uniform(*conditions.ratio), self.plant.load_values(conditions.nominal_loads), parameters

    def derived_settings(self) -> dict[str, object]:
        return {}

    def check_sample_time(self, sample_time_s: float) -> None:
        """It has no limit to protect, so any will do."""

    def cycles(self, conditions: Conditions) -> dict[str, Scenario]:
        return {}
