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

    standing_speed: Annotated[float, "", "speed that shows motion, above the sensor's floor and noise"]
    turning_speed: Annotated[float, "", "speed below which an unsigned reading may have changed direction"]
    rolling_samples: Annotated[int, "samples", "debounce of a roll-back; longer than the stop's own oscillation"]
    release_step: Annotated[float, "", "least destroke rate; clears a level stop within that time"]
    release_gain: Annotated[float, "1/sample", "proportional destroke rate; a faster one would jerk on a hill"]
    hill_pressure: Annotated[float, "", "pressure that shows a hill, well above the sensor's offset"]
    hold_gain: Annotated[float, "1/sample", "integral gain of the hill hold; slow beside the driveline's mode"]
    letting_go_step: Annotated[float, "", "fade rate of the hill hold; the creep stays below the sensor's floor"]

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
    engine_rpm: Annotated[float, "rev/min", "engine speed at which overspeed is flagged"]
    bursting_rpm: Annotated[float, "rev/min", "engine speed at which the parking brake is the last resort"]
    motor_rpm: Annotated[float, "rev/min", "motor speed at which overspeed is flagged"]
    moving_rpm: Annotated[float, "rev/min", "highest speed for a routine parking request; above any leakage creep"]
    lasting_samples: Annotated[int, "samples", "debounce and hold time of a request"]
    walking_rpm: Annotated[float, "rev/min", "speed below which parking and a runaway are harmless"]
    walking_samples: Annotated[int, "samples", "time for the slowest swash plates to follow the ramp there"]
    overdue_samples: Annotated[int, "samples", "time from the ramp's end to parking, whatever the speed reads"]
    runaway_share: Annotated[float, "", "speed over command that counts as a runaway"]
    seized_share: Annotated[float, "", "speed over command that shows a seized valve, and no sensor error"]
    sliding_rpm: Annotated[float, "rev/min a sample", "deceleration with locked wheels on wet ground"]
    recent_gain: Annotated[float, "1/sample", "filter gain of the recent speed, to detect slowing"]
    slowing_rpm: Annotated[float, "rev/min", "fall below that speed which shows that it will stop unaided"]
    taken_back_share: Annotated[float, "", "share of the command kept in a runaway; the sensor may be at fault"]
    stopping_fall_rpm: Annotated[float, "rev/min a sample", "fall rate of the engine's set-point in a runaway"]
    ahead_share: Annotated[float, "", "largest command in a safe stop, over the vehicle's speed"]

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
