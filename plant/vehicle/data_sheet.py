"""A real machine, in the terms of its data sheets. The bounds catch a value typed in the wrong unit.

What the plant's equations use of it must also work with CasADi symbols for the numbers.
"""

import math
from functools import partial, reduce
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import casadi as ca
import numpy as np
from pydantic import Field, field_validator, model_validator

from swashplate.common.settings import Positive, Settings
from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.sensors import Sensors

from .losses import Losses, Oil
from .not_covered import refuse_uncovered_hardware
from .valves import Valves

GRAVITY = 9.81
WARM_C = 40  # from here up, the oil does not slow the swash plates
_Displacement = Annotated[float, Field(ge=2, le=2000)]
_Rpm = Annotated[float, Field(ge=100, le=8000)]
_Seconds = Annotated[float, Field(ge=0.02, le=10)]
_LARGEST_CUTOFF_SHARE = 0.98  # of the relief pressure


def _keys_of_a_variant(table: Any, chosen: bool, variant: str, defaults: dict[str, float]) -> Any:
    """They have these defaults with the variant, and no meaning without it."""
    if chosen:
        return table | {key: value for key, value in defaults.items() if table.get(key) is None}
    for key in defaults:
        if isinstance(table, dict) and table.get(key) is not None:
            raise ValueError(f"{key} needs {variant}")
    return table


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
        """The most that the pump drives with."""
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
        return _keys_of_a_variant(table, chosen, 'control = "force"', {"load_droop_pct": 25, "speed_droop_pct": 10})

    def slowdown(self, temperature_c: Value) -> Value:
        coldness = ca.fmin(ca.fmax((WARM_C - temperature_c) * (1 / (WARM_C - self.cold_c)), 0), 1)
        return 1 + (self.cold_slowdown - 1) * coldness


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
        return _keys_of_a_variant(table, chosen, "droop_pct = 0", {"governor_band_pct": 5, "governor_reset_s": 0.6})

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
    def band_key(self) -> str:
        return "governor_band_pct" if self.isochronous else "droop_pct"

    @property
    def band_rpm(self) -> float:
        """The governor's proportional band: the sag at which it asks for the peak torque at once. It is never 0."""
        band_pct: float = getattr(self, self.band_key)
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
        """Of the motor's shaft."""
        return self.wheel_radius_m / self.final_drive_ratio

    @property
    def rpm_per_kmh(self) -> float:
        return 1 / (3.6 * self.metres_per_radian * RPM)

    def rpm_per_m_s2(self, duration_s: float) -> float:
        """What the motor gains in this time."""
        return duration_s * 3.6 * self.rpm_per_kmh

    @property
    def inertia(self) -> float:
        """As the motor's shaft feels it."""
        return self.mass_kg * self.metres_per_radian**2

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY


class DataSheet(Settings):
    model: Literal["physical"]
    hydraulics: Hydraulics
    engine: Engine
    vehicle: Body
    swash: Swash = Swash()
    oil: Oil = Oil()
    losses: Losses = Losses()
    sensors: Sensors = Sensors()
    valves: Valves = Valves()

    @model_validator(mode="before")
    @classmethod
    def _is_covered(cls, table: Any) -> Any:
        refuse_uncovered_hardware(table)
        return table

    @model_validator(mode="after")
    def _has_a_motor_coil(self) -> Self:
        fixed = self.hydraulics.smallest_motor_cc == self.hydraulics.motor_max_cc
        if fixed and self.valves.motor_unpowered == "smallest":
            raise ValueError('valves.motor_unpowered = "smallest" needs a hydraulics.motor_min_cc below motor_max_cc')
        return self

    def in_gear(self, gear: int) -> "DataSheet":
        return self.model_copy(update={"vehicle": self.vehicle.model_copy(update={"gear": gear if gear > 1 else None})})

    def equivalent(self) -> "DataSheet":
        """The machine that all else works with. It has one motor for all, the pump's displacement for a turn of the
        engine, and the engaged gear in its final drive. Only the pump's losses still depend on its own speed."""
        hydraulics, body = self.hydraulics, self.vehicle
        if hydraulics.motors:
            sizes = {"motor_max_cc": hydraulics.motor_max_cc, "motor_min_cc": hydraulics.motor_min_cc}
            together = {key: hydraulics.motors * size for key, size in sizes.items() if size}
            hydraulics = hydraulics.model_copy(update=together | {"motors": None})
        if hydraulics.pump_drive_ratio:
            geared = {"pump_max_cc": hydraulics.pump_drive_ratio * hydraulics.pump_max_cc}
            hydraulics = hydraulics.model_copy(update=geared | {"line_volume_l": 1e3 * hydraulics.line_volume_m3})
        if body.gear_ratios:
            engaged = body.gear_ratios[(body.gear or 1) - 1]
            body = body.model_copy(update={"final_drive_ratio": engaged * body.final_drive_ratio})
        return self.model_copy(update={"hydraulics": hydraulics, "vehicle": body})

    @property
    def load_droop_per_bar(self) -> float:
        """The share of its full stroke that the pump loses to the pressure that it drives with."""
        return (self.swash.load_droop_pct or 0) / 100 / self.hydraulics.relief_bar

    @property
    def shows_wear(self) -> bool:
        """Wear is slip at a known pressure and a known stroke."""
        return self.sensors.pressure and self.swash.control == "position"

    @property
    def leaking_size(self) -> float:
        """Of the pump and the motor together, in m³/rad: their clearances grow with it."""
        hydraulics = self.hydraulics
        return hydraulics.pump_max_cc / hydraulics.pump_gearing * CC_PER_REV + hydraulics.motor_max_cc * CC_PER_REV

    @property
    def motor_stroke_rate(self) -> Value:
        """The fastest, in shares of its largest displacement a second. A fixed motor's is of no account, but not 0."""
        travel = 1 - self.hydraulics.smallest_motor_cc / self.hydraulics.motor_max_cc
        return (travel + (travel == 0)) / self.swash.motor_stroke_time_s

    def traction_n(self, motor_cc: float) -> float:
        """At the relief pressure, before losses."""
        return self.hydraulics.relief_bar * BAR * motor_cc * CC_PER_REV / self.vehicle.metres_per_radian

    def film_friction_pct(self, temperature_c: Value) -> Value:
        usual_viscosity = self.oil.viscosity(self.oil.temperature_c)
        return self.losses.film_friction_pct(self.oil.viscosity(temperature_c), usual_viscosity)

    def pump_drag_nm(self, rpm: float, temperature_c: float) -> float:
        """In neutral, with the charge pump."""
        size = self.hydraulics.pump_max_cc * CC_PER_REV
        speed = self.hydraulics.pump_gearing * rpm * RPM
        friction = self.losses.friction(size, 0.0, speed, 0.0, self.film_friction_pct(temperature_c))
        return float(friction) + self.charge_pump_nm

    @property
    def charge_pump_nm(self) -> float:
        hydraulics = self.hydraulics
        return hydraulics.charge_pump_pct / 100 * hydraulics.pump_max_cc * CC_PER_REV * hydraulics.charge_bar * BAR

    @property
    def oil_stiffness(self) -> float:
        """Of one line, in Pa/m³."""
        modulus = self.hydraulics.effective_modulus_pct / 100 * self.oil.bulk_modulus_mpa * 1e6
        return modulus / self.hydraulics.line_volume_m3

    @property
    def motor_max_rpm(self) -> float:
        """Unless given, what the largest ratio makes of the engine's overspeed."""
        hydraulics = self.hydraulics
        return (
            hydraulics.motor_max_rpm
            or self.engine.overspeed_rpm * hydraulics.pump_max_cc / hydraulics.smallest_motor_cc
        )

    @property
    def oil_frequency_hz(self) -> float:
        """Of the vehicle swinging on one line's oil, with the motor at its largest."""
        motor = self.hydraulics.motor_max_cc * CC_PER_REV
        return math.sqrt(self.oil_stiffness * motor**2 / self.vehicle.inertia) / (2 * math.pi)

    @property
    def natural_frequency_hz(self) -> float:
        """On oil and tyres, which are springs in series."""
        return 1 / math.hypot(1 / self.oil_frequency_hz, 1 / self.vehicle.tyre_frequency_hz)
