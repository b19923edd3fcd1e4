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
    pedal_pct: Annotated[Interval, "%", "valid range of a pedal's reading"]
    track_mismatch_pct: Annotated[float, "%", "largest valid difference between the drive pedal's tracks"]
    dead_travel_pct: Annotated[float, "%", "at each end of a pedal, so that it surely reaches both"]
    seat_samples: Annotated[int, "samples", "delay before an empty seat locks the drive; rides out bouncing"]
    engine_rpm: Annotated[Interval, "rev/min", "range of the engine's set-point: idle to rated speed"]
    engine_rise_rpm: Annotated[
        float, "rev/min a sample", "rise rate of the set-point, in automotive mode and on the move"
    ]
    engine_fall_rpm: Annotated[
        float, "rev/min a sample", "fall rate of the set-point; slow, so that the ratio keeps up"
    ]
    engine_per_motor_rpm: Annotated[float, "", "least engine speed over motor speed, in automotive mode"]
    labouring_torque: Annotated[float, "", "pump torque, of the engine's peak, above which the set-point is held up"]
    reserve_rpm: Annotated[float, "rev/min", "rise of the least set-point above idle, on the move"]
    reserve_kmh: Annotated[float, "km/h", "speed at which that rise begins; it is complete at twice this"]
    shaken_pedal: Annotated[float, "", "share of pedal travel by which acceleration can shake a foot"]
    pedal_gain: Annotated[float, "1/sample", "filter gain for a movement within that; damps the foot's loop"]
    least_kmh: Annotated[float, "km/h", "lowest speed demand; a slower crawl would stick and slip"]
    least_cruise_kmh: Annotated[float, "km/h", "lowest speed at which cruise engages"]
    further_pedal: Annotated[float, "", "pedal travel that releases the speed after a change of mode"]
    per_idle_band_rpm: Annotated[float, "min/rev", "the idle speed limit fades over a third of the engine's range"]
    per_oil_band_k: Annotated[float, "1/K", "reciprocal of the band over which an oil temperature limit fades"]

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
            engine_rise_rpm=0.36 * engine.rated_rpm * sample_time_s,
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
    parking_step: Annotated[float, "1/sample", "rate of the parking brake's force, as it closes or opens"]
    holding_share: Annotated[Interval, "", "range of that force over which the preload gives way to driving"]
    least_preload: Annotated[float, "", "least preload, of the relief pressure: enough to drive off on the level"]
    stalled_gain: Annotated[float, "1/sample", "filter gain for detecting a push; slower than a hill start"]
    metered_share: Annotated[float, "", "share of the push against blocked wheels that the pedal meters"]
    hard_brake: Annotated[float, "", "share of full braking from which the currents have their full lead"]
    valve_lead_samples: Annotated[float, "samples", "that lead: the swash plates' lag and dead time"]
    bracing_rpm: Annotated[float, "rev/min", "rise of the engine's set-point at full braking, while stroked"]
    valve_cc: Annotated[float, "cm³/rev", "dead band with its errors; within it the pump counts as destroked"]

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
    moving_rpm: Annotated[float, "rev/min", "motor speed that shows motion, above the sensor's floor and noise"]
    level_samples: Annotated[int, "samples", "longest preload time, unless a hill is known"]
    applying_samples: Annotated[int, "samples", "time until the brake surely holds; the hill hold stays on"]
    preload_samples: Annotated[int, "samples", "longest preload time on a hill"]
    load_gain: Annotated[float, "1/sample", "filter gain of the remembered load; slow, as a stop disturbs it"]
    hill_bar: Annotated[float, "bar", "load pressure that counts as a hill, where the brake is applied at once"]
    preload_bar: Annotated[Interval, "bar", "range of the preload: from an unseen hill to well below relief"]
    proven_share: Annotated[float, "", "share of the preload at which the brake is released"]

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
