"""`[machine.engine]`: the diesel's full-load curve, governor and turbocharger."""

from functools import partial, reduce
from itertools import pairwise
from typing import Annotated, Any, Self

import casadi as ca
import numpy as np
from pydantic import Field, model_validator

from swashplate.common.settings import Settings
from swashplate.common.units import RPM

from .variant_keys import with_variant_keys

_Rpm = Annotated[float, Field(ge=100, le=8000)]


class Engine(Settings):
    speed_rpm: Annotated[tuple[_Rpm, ...], Field(min_length=2, max_length=30)]
    """The speeds of the full-load curve, rising from the lowest set-point (idle) to rated speed."""
    torque_nm: tuple[Annotated[float, Field(ge=1, le=20_000)], ...]
    """The full-load torque at each of those speeds."""
    overspeed_rpm: _Rpm
    """The engine's speed limit when the vehicle drives it. At least 10 % above rated speed."""
    stall_rpm: _Rpm = 500
    """Below this speed the engine has stalled. Idle must be at least 40 % above it."""
    inertia_kg_m2: Annotated[float, Field(ge=0.01, le=100)] | None = None
    """With the flywheel and the pump. By default, what the peak torque brings to rated speed in 1 s."""
    braking_pct: Annotated[float, Field(ge=5, le=150)] = 30
    """The braking torque at rated speed with the fuel cut, in % of the peak torque. It sets the speed that is allowed
    downhill, so do not guess it high."""
    droop_pct: Annotated[float, Field(ge=0, le=20)] = 5
    """The governor's droop from no load to peak torque, in % of rated speed. 0 selects an isochronous governor."""
    lag_s: Annotated[float, Field(ge=0.01, le=2)] = 0.08
    """The time constant from the governor to the torque."""
    unboosted_pct: Annotated[float, Field(ge=20, le=100)] = 55
    """The torque without boost, in % of full load. 100 for an engine with no turbocharger."""
    turbo_lag_s: Annotated[float, Field(ge=0.05, le=10)] = 1
    """The time constant of the boost."""
    rated_fuel_g_kwh: Annotated[float, Field(ge=150, le=500)] = 230
    """The specific fuel consumption at full load and rated speed."""
    governor_band_pct: Annotated[float, Field(ge=1, le=20)] | None = None
    """Isochronous governor only: its transient droop at peak torque, in % of rated speed."""
    governor_reset_s: Annotated[float, Field(ge=0.1, le=10)] | None = None
    """Isochronous governor only: the time constant with which it takes that droop back."""

    @model_validator(mode="before")
    @classmethod
    def _with_an_isochronous_governor(cls, table: Any) -> Any:
        chosen = isinstance(table, dict) and table.get("droop_pct") == 0
        return with_variant_keys(table, chosen, "droop_pct = 0", {"governor_band_pct": 5, "governor_reset_s": 0.6})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if 0 < self.droop_pct < 1:
            raise ValueError("droop_pct must be at least 1, or 0 for an isochronous governor")
        if len(self.torque_nm) != len(self.speed_rpm):
            raise ValueError("give one torque_nm for each speed_rpm")
        if any(a >= b for a, b in pairwise(self.speed_rpm)):
            raise ValueError("speed_rpm must rise from left to right")
        if 1.4 * self.stall_rpm > self.speed_rpm[0] or self.overspeed_rpm < 1.1 * self.rated_rpm:
            raise ValueError("speed_rpm must start 40 % above stall_rpm, and overspeed_rpm be 10 % above its end")
        return self

    @property
    def rated_rpm(self) -> float:
        return self.speed_rpm[-1]

    @property
    def droop_rpm(self) -> float:
        return self.droop_pct / 100 * self.rated_rpm

    @property
    def isochronous(self) -> bool:
        return self.governor_reset_s is not None

    @property
    def band_rpm(self) -> float:
        """The governor's proportional band: the sag at which it asks for the peak torque at once. It is never 0."""
        band_pct = self.droop_pct if self.governor_band_pct is None else self.governor_band_pct
        return band_pct / 100 * self.rated_rpm

    @property
    def peak_torque_rpm(self) -> float:
        return self.speed_rpm[int(np.argmax(self.torque_nm))]

    @property
    def peak_torque_nm(self) -> float:
        peak: float = (max if isinstance(self.torque_nm[0], float | int) else partial(reduce, ca.fmax))(self.torque_nm)
        return peak

    @property
    def inertia(self) -> float:
        """Unless given, what the peak torque takes a second to bring to rated speed."""
        return self.peak_torque_nm / (self.rated_rpm * RPM) if self.inertia_kg_m2 is None else self.inertia_kg_m2

    def set_point_rpm(self, share: float) -> float:
        """A round set-point near this share of rated speed, but not below the start of the full-load curve."""
        return max(round(share * self.rated_rpm, -1), self.speed_rpm[0])

    def full_load_nm(self, rpm: float) -> float:
        return float(np.interp(rpm, self.speed_rpm, self.torque_nm))

    def braking_nm(self, rpm: float) -> float:
        return self.braking_pct / 100 * self.peak_torque_nm * (0.4 + 0.6 * rpm / self.rated_rpm)
