"""The project file's `conditions`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from swashplate.common.settings import NonNegative, Range, Settings


class Conditions(Settings):
    """What the machine meets in service. Controllers are trained over these ranges, and qualified over them."""

    ratio: Range
    ratio_change: Range
    nominal_loads: dict[str, float]
    load_ranges: dict[str, Range]
    worn_ratios: Annotated[tuple[float, ...], Field(min_length=1, max_length=20)]
    pump_wear: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    parameter_spread_pct: Annotated[float, Field(ge=0, le=60)] = 20
    pressure_noise_bar: NonNegative = 1.0
    speed_noise_rpm: NonNegative = 5.0
    delay_samples: Annotated[int, Field(ge=0, le=3)] = 1
    # On a vehicle, for `driving`, `faults` and the margins:
    life_ranges: dict[str, Range] = Field(default_factory=dict)  # of the ratio and the loads
    machine_ranges: dict[str, Range] = Field(default_factory=dict)  # of the plant's parameters

    @property
    def top_ratio(self) -> float:
        return max(-self.ratio[0], self.ratio[1])

    @model_validator(mode="after")
    def _changes_fit(self) -> Self:
        if not 0 < self.ratio_change[0] <= self.ratio_change[1] <= (self.ratio[1] - self.ratio[0]) / 2:
            raise ValueError("ratio_change must be above 0, and at most half of the width of ratio")
        return self
