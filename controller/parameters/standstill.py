"""The parameters of firmware/drive/standstill/sp_standstill.c, and of the requests for a brake."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES

from .records import filter_gain, samples_in

_SENSOR_OFFSET_BAR = MACHINE_RANGES["sensors.pressure_offset_bar"].high
_SLIDING_M_S2, _SLOWING_M_S2, _RECENT_S = 2.5, 0.5, 0.2


def standing_rpm(sheet: DataSheet) -> float:
    """A slower reading may be the sensor's blind spot, or its noise."""
    return max(sheet.sensors.lowest_speed_rpm / 2, 4 * sheet.sensors.speed_noise_rpm, 1)


@dataclass(frozen=True)
class Standstill:
    """Per unit. Steps are of the ratio, in a sample."""

    standing_speed: Annotated[float, "", "a slower reading may be the sensor's blind spot, or its noise"]
    turning_speed: Annotated[float, "", "below this, a speed that reads without a sign may have changed it"]
    rolling_samples: Annotated[int, "samples", "for so long, moving the wrong way is the stop's own oscillation"]
    release_step: Annotated[float, "", "takes what a level stop leaves away within that time"]
    release_gain: Annotated[float, "1/sample", "of the rest; a faster release would roll the vehicle back with a jerk"]
    hill_pressure: Annotated[float, "", "surely more than the pressure sensor's offset"]
    hold_gain: Annotated[float, "1/sample", "on the speed of a roll-back; slow beside the vehicle's oscillation"]
    letting_go_step: Annotated[float, "", "so slowly that it rolls no faster than the sensor's blind spot"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        offset_bar = max(_SENSOR_OFFSET_BAR, abs(sheet.sensors.pressure_offset_bar))
        return cls(
            standing_speed=standing_rpm(sheet) / (sheet.engine.rated_rpm * sheet.hydraulics.knee),
            turning_speed=0.5 * sheet.vehicle.rpm_per_kmh / (sheet.engine.rated_rpm * sheet.hydraulics.knee),
            rolling_samples=samples_in(0.3, sample_time_s),
            release_step=0.08 * sample_time_s,
            release_gain=filter_gain(0.5, sample_time_s),
            hill_pressure=2.3 * offset_bar / sheet.hydraulics.driving_bar,
            hold_gain=1.2 * sample_time_s,
            letting_go_step=0.005 * sample_time_s,
        )


@dataclass(frozen=True)
class Requests:
    engine_rpm: Annotated[float, "rev/min", "above this, the engine is about to overspeed"]
    bursting_rpm: Annotated[float, "rev/min", "no service brake has come by then, and only the parking brake is left"]
    motor_rpm: Annotated[float, "rev/min", "above this, the motor is about to overspeed"]
    moving_rpm: Annotated[
        float, "rev/min", "more than leakage lets a vehicle roll at; no parking brake is asked for above"
    ]
    lasting_samples: Annotated[int, "samples", "a request outlasts its cause, and a stop's swinging starts none"]
    walking_rpm: Annotated[float, "rev/min", "below this, neither the parking brake nor a runaway is a hazard"]
    walking_samples: Annotated[int, "samples", "by then the slowest swash plates have followed the ramp there"]
    overdue_samples: Annotated[int, "samples", "after the ramp's end; a faulty reading or valve may never let it stand"]
    runaway_share: Annotated[float, "", "of the commanded speed: more than a valve's gain and a descent's leakage give"]
    seized_share: Annotated[float, "", "of that speed: more than a faulty sensor's gain gives too"]
    sliding_rpm: Annotated[float, "rev/min a sample", "that a vehicle loses with its wheels locked on wet ground"]
    recent_gain: Annotated[float, "1/sample", "of a lag, behind which a falling speed shows"]
    slowing_rpm: Annotated[float, "rev/min", "behind that lag, of a vehicle that will stop without the parking brake"]
    taken_back_share: Annotated[float, "", "of the command in a runaway: the speed's sensor may be what has failed"]
    stopping_fall_rpm: Annotated[float, "rev/min a sample", "of the engine's set-point, to stop a runaway"]
    ahead_share: Annotated[float, "", "of the vehicle's speed, that a safe stop may command: the rest is slip"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        return cls(
            engine_rpm=0.98 * sheet.engine.overspeed_rpm,
            bursting_rpm=1.1 * sheet.engine.overspeed_rpm,
            motor_rpm=0.98 * sheet.motor_max_rpm,
            moving_rpm=1.0 * sheet.vehicle.rpm_per_kmh,
            lasting_samples=samples_in(1.0, sample_time_s),
            walking_rpm=2.0 * sheet.vehicle.rpm_per_kmh,
            walking_samples=samples_in(1.25, sample_time_s),
            overdue_samples=samples_in(2.0, sample_time_s),
            runaway_share=1.15,
            seized_share=1.5,
            sliding_rpm=_SLIDING_M_S2 * sheet.vehicle.rpm_per_m_s2(sample_time_s),
            recent_gain=filter_gain(_RECENT_S, sample_time_s),
            slowing_rpm=_SLOWING_M_S2 * sheet.vehicle.rpm_per_m_s2(_RECENT_S),
            taken_back_share=0.8,
            stopping_fall_rpm=0.6 * sheet.engine.rated_rpm * sample_time_s,
            ahead_share=1.1,
        )
