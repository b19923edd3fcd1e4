"""`[machine.swash]`: the displacement controls, with their lags and their valves' errors."""

from typing import Annotated, Any, Literal

import casadi as ca
from pydantic import Field, model_validator

from swashplate.common.settings import Settings
from swashplate.common.units import Value

from .variant_keys import with_variant_keys

WARM_C = 40  # from here up, the oil does not slow the swash plates
_Seconds = Annotated[float, Field(ge=0.02, le=10)]


class Swash(Settings):
    control: Literal["position", "force"] = "position"
    """The pump's control: with position feedback, or force control without it (NFPE, ET)."""
    lag_s: Annotated[float, Field(ge=0.015, le=1)] = 0.08
    """The time constant of the swash plates."""
    pump_stroke_time_s: _Seconds = 0.7
    """The pump's shortest time from neutral to full stroke."""
    motor_stroke_time_s: _Seconds = 1.0
    """The motor's shortest time from its largest displacement to its smallest."""
    deadband_pct: Annotated[float, Field(ge=0, le=20)] = 2
    """The dead band of the pump's command on each side of neutral, as the controller assumes it."""
    hysteresis_pct: Annotated[float, Field(ge=0, le=10)] = 2
    """The full width of the valves' hysteresis, in % of the command."""
    threshold_error_pct: Annotated[float, Field(ge=-10, le=10)] = 1
    """How much wider the true dead band is than `deadband_pct`."""
    centre_error_pct: Annotated[float, Field(ge=-10, le=10)] = 0
    """The offset of the pump valve's centre, in % of the command."""
    forward_gain_error_pct: Annotated[float, Field(ge=-30, le=30)] = 3
    """The error of the pump valve's gain, forward."""
    reverse_gain_error_pct: Annotated[float, Field(ge=-30, le=30)] = 0
    """The error of the pump valve's gain, in reverse."""
    dead_time_s: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """The dead time from a command to the swash plate."""
    pushback_pct: Annotated[float, Field(ge=0, le=20)] = 3
    """The share of the pump's stroke that is lost at the relief pressure."""
    cold_slowdown: Annotated[float, Field(ge=1, le=10)] = 3
    """The factor on the lag and the stroke times in cold oil. It grows from 1 at 40 °C to this at `cold_c`."""
    cold_c: Annotated[float, Field(ge=-30, le=WARM_C - 1)] = -10
    """The oil temperature at and below which `cold_slowdown` applies in full."""
    load_droop_pct: Annotated[float, Field(ge=0, le=60)] | None = None
    """With force control only: the stroke that the pump loses as it drives with the relief pressure, in % of full
    stroke."""
    speed_droop_pct: Annotated[float, Field(ge=0, le=40)] | None = None
    """With force control only: the share of its stroke that the pump loses from rated speed to rest."""

    @model_validator(mode="before")
    @classmethod
    def _with_force_control(cls, table: Any) -> Any:
        chosen = isinstance(table, dict) and table.get("control") == "force"
        return with_variant_keys(table, chosen, 'control = "force"', {"load_droop_pct": 25, "speed_droop_pct": 10})

    def slowdown(self, temperature_c: Value) -> Value:
        coldness = ca.fmin(ca.fmax((WARM_C - temperature_c) * (1 / (WARM_C - self.cold_c)), 0), 1)
        return 1 + (self.cold_slowdown - 1) * coldness
