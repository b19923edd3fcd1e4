"""`[machine.hydraulics]`: the pump, the motor and the circuit between them."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from swashplate.common.settings import Settings

_Displacement = Annotated[float, Field(ge=2, le=2000)]
_LARGEST_CUTOFF_SHARE = 0.98  # of the relief pressure


class Hydraulics(Settings):
    pump_max_cc: _Displacement
    """The pump's largest displacement, the same in both directions."""
    motor_max_cc: _Displacement
    """The largest displacement of one motor."""
    motor_min_cc: _Displacement | None = None
    """The smallest displacement of one motor. Leave it out for a fixed motor."""
    relief_bar: Annotated[float, Field(ge=1, le=700)]
    """The pressure difference between the lines at which the relief valve opens."""
    charge_bar: Annotated[float, Field(ge=2, le=100)] = 20
    """The charge pressure."""
    charge_pump_pct: Annotated[float, Field(ge=1, le=60)] = 20
    """The charge pump's displacement, in % of the main pump's."""
    line_volume_l: Annotated[float, Field(ge=0.02, le=50)] | None = None
    """The oil volume of each line. By default, ten times the pump's displacement."""
    neutral_band_pct: Annotated[float, Field(gt=0, le=10)] = 2
    """The pump stroke within which the neutral bypass valve is open."""
    neutral_flow_pct: Annotated[float, Field(ge=0, le=5)] = 0.4
    """The flow through that bypass, in % of the pump's rated flow."""
    effective_modulus_pct: Annotated[float, Field(ge=5, le=100)] = 60
    """The effective bulk modulus with hoses and air, in % of the oil's own."""
    breakaway_pct: Annotated[float, Field(ge=0, le=40)] = 10
    """The share of the motor's torque that is lost at standstill. Half of that is lost at 200 rev/min."""
    motor_max_rpm: Annotated[float, Field(ge=50, le=20_000)] | None = None
    """The motor's speed limit. By default, the engine's overspeed times the largest displacement ratio."""
    motors: Annotated[int, Field(ge=1, le=12)] | None = None
    """The number of identical motors in parallel, by default 1. `motor_cc` is then their sum, in logs too."""
    pump_drive_ratio: Annotated[float, Field(ge=0.3, le=3)] | None = None
    """Pump turns for each turn of the engine, by default 1. `pump_rpm` is still the engine's speed, and `pump_cc` is
    the displacement for a turn of the engine, in logs too."""
    cutoff_bar: Annotated[float, Field(ge=1, le=700)] | None = None
    """The setting of a pressure cut-off, which destrokes the pump. From 50 to 98 % of `relief_bar`."""
    motor_control: Literal["proportional", "two-position"] = "proportional"
    """A two-position motor goes to whichever end its command is nearer to."""

    @field_validator("motor_min_cc", mode="before")
    @classmethod
    def _has_a_displacement(cls, smallest_cc: object) -> object:
        if smallest_cc == 0:
            raise ValueError("a motor that swivels to zero is not covered. Give the smallest at which it drives")
        return smallest_cc

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.cutoff_bar and not self.relief_bar / 2 <= self.cutoff_bar <= _LARGEST_CUTOFF_SHARE * self.relief_bar:
            raise ValueError(f"cutoff_bar must be from 50 to {100 * _LARGEST_CUTOFF_SHARE:g} % of relief_bar")
        if self.motor_control == "two-position" and self.smallest_motor_cc == self.motor_max_cc:
            raise ValueError("a two-position motor needs a motor_min_cc below its motor_max_cc")
        if self.relief_bar <= 2 * self.charge_bar:
            raise ValueError(
                f"relief_bar ({self.relief_bar:g}) must be well above charge_bar ({self.charge_bar:g}), both in bar"
            )
        if self.smallest_motor_cc > self.motor_max_cc:
            raise ValueError("motor_min_cc is above motor_max_cc")
        return self

    @property
    def smallest_motor_cc(self) -> float:
        return self.motor_max_cc if self.motor_min_cc is None else self.motor_min_cc

    @property
    def driving_bar(self) -> float:
        """The highest driving pressure: the cut-off's setting, or else the relief valve's."""
        return self.relief_bar if self.cutoff_bar is None else self.cutoff_bar

    @property
    def pump_gearing(self) -> float:
        return 1 if self.pump_drive_ratio is None else self.pump_drive_ratio

    @property
    def knee(self) -> float:
        """The displacement ratio at which the motor takes over from the pump."""
        return self.pump_max_cc / self.motor_max_cc

    @property
    def line_volume_m3(self) -> float:
        """Unless given, ten times the pump's displacement."""
        return 1e-3 * (self.pump_max_cc / 100 if self.line_volume_l is None else self.line_volume_l)
