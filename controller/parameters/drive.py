"""The parameters of a vehicle's drive function, whose logic is in C only. See docs/drive-function.md."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.drive_signals import PEDAL_RANGE_PCT
from swashplate.plant.vehicle.data_sheet import GRAVITY, DataSheet
from swashplate.plant.vehicle.life import CRAWL_KMH

from .observer import reaction_s
from .records import filter_gain, samples_in
from .tuning import OIL_BAND_K

DEAD_TRAVEL_PCT = 3.0
SEAT_S = 1.0
_UNKNOWN_HILL = 0.14  # as a share of the empty weight


@dataclass(frozen=True)
class Operator:
    pedal_pct: Annotated[Interval, "%", "a pedal that reads beyond this has failed"]
    track_mismatch_pct: Annotated[float, "%", "so has one whose tracks differ by more"]
    dead_travel_pct: Annotated[float, "%", "at each end of a pedal, so that it surely reaches both"]
    seat_samples: Annotated[int, "samples", "for so long, a driver may only be bouncing"]
    engine_rpm: Annotated[Interval, "rev/min", "from idle to rated speed"]
    engine_rise_rpm: Annotated[float, "rev/min a sample", "of the set-point, in automotive mode and on the move"]
    engine_fall_rpm: Annotated[float, "rev/min a sample", "slower, so that the ratio can keep up"]
    engine_per_motor_rpm: Annotated[float, "", "the engine is kept fast enough for the vehicle's speed"]
    labouring_rpm: Annotated[float, "rev/min", "an engine that droops by more is not slowed before the vehicle"]
    least_kmh: Annotated[float, "km/h", "the slowest crawl that is qualified; a slower one would stick and slip"]
    least_cruise_kmh: Annotated[float, "km/h", "slower than this, the driver cannot have meant to cruise"]
    further_pedal: Annotated[float, "", "of its travel: after a change of mode, more than a shaken foot adds"]
    per_idle_band_rpm: Annotated[float, "min/rev", "the limit at idle is gone a third of the way to rated speed"]
    per_oil_band_k: Annotated[float, "1/K", "brings a limit for the oil's temperature in gradually"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine, hydraulics = sheet.engine, sheet.hydraulics
        return cls(
            pedal_pct=PEDAL_RANGE_PCT,
            track_mismatch_pct=10.0,
            dead_travel_pct=DEAD_TRAVEL_PCT,
            seat_samples=samples_in(SEAT_S, sample_time_s),
            engine_rpm=Interval(engine.speed_rpm[0], engine.rated_rpm),
            engine_rise_rpm=0.6 * engine.rated_rpm * sample_time_s,
            engine_fall_rpm=0.15 * engine.rated_rpm * sample_time_s,
            engine_per_motor_rpm=hydraulics.smallest_motor_cc / (0.8 * hydraulics.pump_max_cc),
            labouring_rpm=0.25 * engine.droop_rpm,
            least_kmh=CRAWL_KMH.low,
            least_cruise_kmh=0.5,
            further_pedal=0.1,
            per_idle_band_rpm=3 / (engine.rated_rpm - engine.speed_rpm[0]),
            per_oil_band_k=1 / OIL_BAND_K,
        )


@dataclass(frozen=True)
class Handling:
    """Steps are of the motor's speed, in a sample."""

    brake_rpm: Annotated[float, "rev/min a sample", "the step that the full service brake gives"]
    lead_samples: Annotated[float, "samples", "from a reading of the speed to the swash plates' answer"]
    valve_lead_samples: Annotated[
        float, "samples", "under such a brake, the currents make up for the swash plates' lag"
    ]
    rpm_per_bar: Annotated[float, "rev/min for each bar", "lets the pressure go within a few of those reactions"]
    holding_rpm: Annotated[float, "rev/min a sample", "a brake this hard holds a hill, so the pump need not"]
    bracing_rpm: Annotated[float, "rev/min", "on the engine's set-point at full braking, until the pump is back"]
    at_once_share: Annotated[float, "", "of the ramp down; half now and half later starts no swing"]
    unseen_share: Annotated[float, "", "of what the brake gives, by which the ramp falls whatever the sensors read"]
    least_down_share: Annotated[float, "", "of the ramp down: with less, the monitor would take a stop for a failure"]
    easing_bar: Annotated[float, "bar", "a transmission that brakes by this much is ahead of the brake"]
    strained_bar: Annotated[float, "bar", "above this it hurries whatever the speed reads; fully so at twice this"]
    valve_cc: Annotated[float, "cm³/rev", "the deadband, its errors, the play and the neutral valve's band"]
    leakage_factor: Annotated[float, "", "on the data sheet's leakage, that a preload may make up for"]
    preload_rate: Annotated[float, "cm³/rev a sample", "of the pump's command, with none of the pressure there yet"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        body, reaction = sheet.vehicle, reaction_s(sheet, sample_time_s)
        brake_rpm = body.service_brake_g * GRAVITY * sample_time_s * 3.6 * body.rpm_per_kmh
        compliance = BAR / (sheet.oil_stiffness * sheet.hydraulics.motor_max_cc * CC_PER_REV) / RPM
        return cls(
            brake_rpm=brake_rpm,
            holding_rpm=0.5 * brake_rpm,
            lead_samples=reaction / sample_time_s,
            valve_lead_samples=(sheet.swash.lag_s + sheet.swash.dead_time_s) / sample_time_s,
            rpm_per_bar=compliance / (2 * reaction),
            bracing_rpm=sheet.engine.droop_rpm,
            at_once_share=0.5,
            unseen_share=0.8,
            least_down_share=0.55,
            easing_bar=0.25 * sheet.hydraulics.relief_bar,
            strained_bar=0.35 * sheet.hydraulics.relief_bar,
            valve_cc=(sheet.swash.deadband_pct + 8) / 100 * sheet.hydraulics.pump_max_cc,
            leakage_factor=2.0,
            preload_rate=0.025 * sheet.hydraulics.pump_max_cc * sample_time_s / reaction,
        )


@dataclass(frozen=True)
class Parking:
    hand_over_samples: Annotated[int, "samples", "on the level, a shorter stop is part of the work"]
    applying_samples: Annotated[int, "samples", "until the brake surely holds; the hill hold goes on for so long"]
    preload_samples: Annotated[int, "samples", "the longest that a driver is kept waiting for the pressure"]
    load_gain: Annotated[float, "1/sample", "of the load's memory; slow, since a stop disturbs the estimate"]
    hill_bar: Annotated[float, "bar", "a larger load is a hill, on which the brake takes over at once"]
    preload_bar: Annotated[Interval, "bar", "enough for a hill that was not seen, and well clear of the relief valve"]
    proven_share: Annotated[float, "", "of that, at which the brake is released: the rest comes while it opens"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        body, hydraulics = sheet.vehicle, sheet.hydraulics
        bar_per_weight = body.weight_n * body.metres_per_radian / (hydraulics.motor_max_cc * CC_PER_REV * BAR)
        most_bar = 0.8 * hydraulics.relief_bar
        least_bar = min(_UNKNOWN_HILL * bar_per_weight, most_bar)
        return cls(
            hand_over_samples=samples_in(2.0, sample_time_s),
            applying_samples=samples_in(2 * sheet.valves.parking_brake_s, sample_time_s),
            preload_samples=samples_in(2.5, sample_time_s),
            load_gain=filter_gain(0.5, sample_time_s),
            hill_bar=0.7 * least_bar,
            preload_bar=Interval(least_bar, most_bar),
            proven_share=0.7,
        )
