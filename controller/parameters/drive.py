"""The parameters of a vehicle's drive function, whose logic is in C only. See docs/design/drive-function.md."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.plant.drive_signals import PEDAL_RANGE_PCT
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.life import CRAWL_KMH

from .records import filter_gain, samples_in
from .standstill import standing_rpm
from .tuning import OIL_BAND_K

DEAD_TRAVEL_PCT = 3.0
SEAT_S = 1.0
_SHAKE_PER_M_S2 = 0.1  # of the top speed: a foot that moves by 6 %, on the steep part of a pedal's curve
_UNKNOWN_HILL = 0.14  # as a share of the empty weight
_MOST_PRELOAD = 0.8  # of the relief pressure


def least_moving_rpm(sheet: DataSheet) -> float:
    """What the drive function raises a slower engine to, on the move."""
    return min(sheet.engine.speed_rpm[0] + 0.15 * sheet.engine.rated_rpm, sheet.engine.rated_rpm)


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
    labouring_torque: Annotated[float, "", "of its peak: an engine that gives the pump more is not slowed first"]
    reserve_rpm: Annotated[float, "rev/min", "above idle, that the engine is raised to on the move"]
    reserve_kmh: Annotated[float, "km/h", "from this speed up, and in full at twice this"]
    shaken_pedal: Annotated[float, "", "of its travel: as much as the vehicle's acceleration moves a foot by"]
    pedal_gain: Annotated[float, "1/sample", "of a rise within that; the lag outweighs the gain of that loop"]
    least_kmh: Annotated[float, "km/h", "the slowest crawl that is qualified; a slower one would stick and slip"]
    least_cruise_kmh: Annotated[float, "km/h", "slower than this, the driver cannot have meant to cruise"]
    further_pedal: Annotated[float, "", "of its travel: after a change of mode, more than a shaken foot adds"]
    per_idle_band_rpm: Annotated[float, "min/rev", "the limit at idle is gone a third of the way to rated speed"]
    per_oil_band_k: Annotated[float, "1/K", "brings a limit for the oil's temperature in gradually"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine, hydraulics = sheet.engine, sheet.hydraulics
        top_m_s = (
            engine.rated_rpm * hydraulics.pump_max_cc / hydraulics.smallest_motor_cc / sheet.vehicle.rpm_per_kmh / 3.6
        )
        return cls(
            pedal_pct=PEDAL_RANGE_PCT,
            track_mismatch_pct=10.0,
            dead_travel_pct=DEAD_TRAVEL_PCT,
            seat_samples=samples_in(SEAT_S, sample_time_s),
            engine_rpm=Interval(engine.speed_rpm[0], engine.rated_rpm),
            engine_rise_rpm=0.6 * engine.rated_rpm * sample_time_s,
            engine_fall_rpm=0.15 * engine.rated_rpm * sample_time_s,
            engine_per_motor_rpm=hydraulics.smallest_motor_cc / (0.8 * hydraulics.pump_max_cc),
            labouring_torque=0.15,
            reserve_rpm=least_moving_rpm(sheet) - engine.speed_rpm[0],
            reserve_kmh=0.25 * engine.speed_rpm[0] * hydraulics.knee / sheet.vehicle.rpm_per_kmh,
            shaken_pedal=0.12,
            pedal_gain=filter_gain(_SHAKE_PER_M_S2 * top_m_s, sample_time_s),
            least_kmh=CRAWL_KMH.low,
            least_cruise_kmh=0.5,
            further_pedal=0.1,
            per_idle_band_rpm=3 / (engine.rated_rpm - engine.speed_rpm[0]),
            per_oil_band_k=1 / OIL_BAND_K,
        )


@dataclass(frozen=True)
class Handling:
    parking_step: Annotated[float, "1/sample", "of the parking brake's force, as it closes or opens"]
    holding_share: Annotated[Interval, "", "of that force: the pump drives off as it falls through this range"]
    least_preload: Annotated[float, "", "of the relief pressure: about what driving off on the level takes"]
    stalled_gain: Annotated[float, "1/sample", "slow beside a start on a hill, in which the wheels stand too"]
    metered_share: Annotated[float, "", "of the push against blocked wheels, that the pedal meters"]
    hard_brake: Annotated[float, "", "of full braking; under such a brake, the currents make up for the plates' lag"]
    valve_lead_samples: Annotated[float, "samples", "that lag"]
    bracing_rpm: Annotated[float, "rev/min", "on the engine's set-point at full braking, until the pump is back"]
    valve_cc: Annotated[float, "cm³/rev", "the deadband and its errors: within this, the pump is back"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        swash = sheet.swash
        return cls(
            parking_step=sample_time_s / sheet.valves.parking_brake_s,
            holding_share=Interval(0.55, 0.85),
            least_preload=_level_preload_bar(sheet) / sheet.hydraulics.driving_bar,
            stalled_gain=filter_gain(1.0, sample_time_s),
            metered_share=0.6,
            hard_brake=0.5,
            valve_lead_samples=(swash.lag_s + swash.dead_time_s) / sample_time_s,
            bracing_rpm=sheet.engine.band_rpm,
            valve_cc=(swash.deadband_pct + 4.5) / 100 * sheet.hydraulics.pump_max_cc,
        )


def _level_preload_bar(sheet: DataSheet) -> float:
    traction_n = sheet.traction_n(sheet.hydraulics.motor_max_cc)
    return min(_UNKNOWN_HILL * sheet.vehicle.weight_n / traction_n, _MOST_PRELOAD) * sheet.hydraulics.relief_bar


@dataclass(frozen=True)
class Parking:
    moving_rpm: Annotated[float, "rev/min", "a faster reading is neither the sensor's blind spot nor its noise"]
    level_samples: Annotated[int, "samples", "the longest that a driver is kept waiting, unless a hill is known"]
    applying_samples: Annotated[int, "samples", "until the brake surely holds; the hill hold goes on for so long"]
    preload_samples: Annotated[int, "samples", "the same on a hill"]
    load_gain: Annotated[float, "1/sample", "of the load's memory; slow, since a stop disturbs the estimate"]
    hill_bar: Annotated[float, "bar", "a larger load is a hill, on which the brake takes over at once"]
    preload_bar: Annotated[Interval, "bar", "enough for a hill that was not seen, and well clear of the relief valve"]
    proven_share: Annotated[float, "", "of that, at which the brake is released: the rest comes while it opens"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        least_bar, most_bar = _level_preload_bar(sheet), _MOST_PRELOAD * sheet.hydraulics.driving_bar
        return cls(
            moving_rpm=standing_rpm(sheet),
            level_samples=samples_in(0.05, sample_time_s),
            applying_samples=samples_in(2 * sheet.valves.parking_brake_s, sample_time_s),
            preload_samples=samples_in(2.5, sample_time_s),
            load_gain=filter_gain(0.5, sample_time_s),
            hill_bar=0.7 * least_bar,
            preload_bar=Interval(least_bar, most_bar),
            proven_share=0.7,
        )
