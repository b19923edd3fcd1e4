"""`[machine.vehicle]`: mass, gearing, tyres and brakes."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from swashplate.common.settings import Positive, Settings
from swashplate.common.units import RPM

GRAVITY = 9.81


class Body(Settings):
    mass_kg: Annotated[float, Field(ge=100, le=500_000)]
    """The empty mass. A scenario's payload comes on top."""
    wheel_radius_m: Annotated[float, Field(ge=0.05, le=3)]
    """The tyres' rolling radius."""
    final_drive_ratio: Annotated[float, Field(ge=0.5, le=1000)]
    """Motor turns for each turn of the wheels."""
    rolling_resistance: Annotated[float, Field(ge=0.001, le=0.5)] = 0.05
    """The rolling resistance, over the weight."""
    max_acceleration_m_s2: Annotated[Positive, Field(le=10)] = 1.5
    """The most acceleration that you allow. The ramps and the requirements follow from it."""
    max_deceleration_m_s2: Annotated[Positive, Field(le=10)] = 2.5
    """The most deceleration that you allow from the transmission."""
    tyre_frequency_hz: Annotated[float, Field(ge=0.5, le=30)] = 2.5
    """The natural frequency of the empty body on its tyres, with the wheels held."""
    tyre_damping: Annotated[float, Field(ge=0.01, le=1)] = 0.08
    """The damping ratio of that oscillation."""
    backlash_deg: Annotated[float, Field(ge=0, le=10)] = 1
    """The driveline's backlash, at the wheel."""
    grip: Annotated[float, Field(ge=0.05, le=3)] = 0.8
    """The most that the tyres pull, over the weight on them, unless a scenario says otherwise."""
    service_brake_g: Annotated[float, Field(ge=0.05, le=1.5)] = 0.5
    """The service brake's force at full pedal, over the weight. The controller relies on it while the driver brakes."""
    parking_brake_g: Annotated[float, Field(ge=0.05, le=3)] = 0.6
    """The parking brake's force, over the empty weight."""
    gear_ratios: (
        Annotated[tuple[Annotated[float, Field(ge=0.2, le=20)], ...], Field(min_length=1, max_length=4)] | None
    ) = None
    """The ratios of a gearbox ahead of the final drive, from the slowest of up to four gears."""
    gear: Annotated[int, Field(ge=1)] | None = None
    """The gear that single runs and logs are in, unless `--gear` names another. It is counted from 1."""

    @model_validator(mode="after")
    def _has_that_gear(self) -> Self:
        if self.gear and self.gear > len(self.gear_ratios or ()):
            raise ValueError(f"gear_ratios has no gear {self.gear}")
        if any(first <= second for first, second in pairwise(self.gear_ratios or ())):
            raise ValueError("gear_ratios must fall from left to right: first gear is the slowest")
        return self

    @property
    def gears(self) -> int:
        return len(self.gear_ratios or (1,))

    @property
    def metres_per_radian(self) -> float:
        """The distance travelled for each radian of the motor's shaft."""
        return self.wheel_radius_m / self.final_drive_ratio

    @property
    def rpm_per_kmh(self) -> float:
        return 1 / (3.6 * self.metres_per_radian * RPM)

    def rpm_per_m_s2(self, duration_s: float) -> float:
        """The rise in the motor's speed over this time, at 1 m/s²."""
        return duration_s * 3.6 * self.rpm_per_kmh

    @property
    def inertia(self) -> float:
        """The empty vehicle's inertia, referred to the motor's shaft."""
        return self.mass_kg * self.metres_per_radian**2

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY
