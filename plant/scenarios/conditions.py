"""The project file's `conditions`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from swashplate.common.settings import NonNegative, Range, Settings


class Conditions(Settings):
    """What the machine meets in service. Controllers are trained over these ranges, and qualified over them."""

    ratio: Range
    """The range of references. On a vehicle, 80 % of the ratio that it reaches with some pull to spare."""
    ratio_change: Range
    """The range of the sizes of steps and ramps. At most half of the width of `ratio`."""
    nominal_loads: dict[str, float]
    """A value for any load column of a scenario."""
    load_ranges: dict[str, Range]
    """`[low, high]` for any load column. On a vehicle, about half of the spare pull at the top ratio."""
    worn_ratios: Annotated[tuple[float, ...], Field(min_length=1, max_length=20)]
    """The ratios at which the offset on a worn pump is measured."""
    pump_wear: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """The share of its flow that a worn pump loses."""
    parameter_spread_pct: Annotated[float, Field(ge=0, le=60)] = 20
    """In `stress` runs, the spread of the bulk modulus, inertias and frictions. On a vehicle also of leakage, rolling
    resistance, swash lag and hysteresis."""
    pressure_noise_bar: NonNegative = 1.0
    """In `stress` runs, a standard deviation on top of the sensor's own."""
    speed_noise_rpm: NonNegative = 5.0
    """In `stress` runs, a standard deviation on top of the sensors' own."""
    delay_samples: Annotated[int, Field(ge=0, le=3)] = 1
    """In `stress` runs, how many samples late the commands are."""
    life_ranges: dict[str, Range] = Field(default_factory=dict)
    """On a vehicle, `[low, high]` of the ratio and the loads in `driving`, `faults`, `operator` and the margins. A
    range that you give in `ratio` or `load_ranges` narrows it too."""
    machine_ranges: dict[str, Range] = Field(default_factory=dict)
    """On a vehicle, `[low, high]` of any number under `[machine]` in those runs, as in `"swash.hysteresis_pct" = [0,
    2]`. `mass` is a factor on `mass_kg`."""

    @property
    def top_ratio(self) -> float:
        return max(-self.ratio[0], self.ratio[1])

    @model_validator(mode="after")
    def _changes_fit(self) -> Self:
        if not 0 < self.ratio_change[0] <= self.ratio_change[1] <= (self.ratio[1] - self.ratio[0]) / 2:
            raise ValueError("ratio_change must be above 0, and at most half of the width of ratio")
        return self
