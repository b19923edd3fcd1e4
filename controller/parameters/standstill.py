"""The parameters of firmware/drive/standstill/sp_standstill.c, and of the requests for a brake."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES

from .braking import nearly_overspeed_rpm
from .records import filter_gain, samples_in

_SENSOR_OFFSET_BAR = MACHINE_RANGES["sensors.pressure_offset_bar"].high


@dataclass(frozen=True)
class Standstill:
    """Steps are of the pump's command, in a sample."""

    standing_rpm: Annotated[float, "rev/min", "a slower reading may be the sensor's blind spot, or its noise"]
    settling_samples: Annotated[int, "samples", "for so long, moving the wrong way is the swinging of the stop itself"]
    release_cc: Annotated[float, "cm³/rev", "takes what a level stop leaves away within that time"]
    release_gain: Annotated[float, "1/sample", "of the rest; a faster release would roll the vehicle back with a jerk"]
    slowing_cc: Annotated[float, "cm³/rev", "a load that leaks this much halves the release: it would roll back faster"]
    most_slowing: Annotated[float, "", "bounds that, so that it soon stops pushing against a pile"]
    risen_share: Annotated[
        float, "", "of the pressure over its recent value, that leakage is scaled by: less its swing"
    ]
    most_risen: Annotated[float, "", "bounds that, so that a spike of pressure gives little authority"]
    creep_factor: Annotated[float, "", "on the data sheet's leakage: the fastest that a hill can roll it back"]
    creep_rpm: Annotated[float, "rev/min", "on top of that, for the neutral valve's flow"]
    held_share: Annotated[
        Interval, "", "of its recent value, that a hill keeps the pressure above: to go on, and to begin"
    ]
    hill_bar: Annotated[float, "bar", "more than the pressure sensor's offset; the hold is in full at twice this"]
    dragged_rpm: Annotated[float, "rev/min", "a sure roll-back: faster than tyres unwind from a pile"]
    dragged_bar: Annotated[float, "bar", "a pressure that is surely against that motion, whatever the sensor's offset"]
    valve_cc: Annotated[float, "cm³/rev", "the deadband, and its errors"]
    leakage_share: Annotated[float, "", "of the data sheet's leakage, made up for as soon as it rolls back"]
    threshold_cc: Annotated[float, "cm³/rev", "of the deadband, added to that; a real one may be smaller"]
    gain_per_fluidity: Annotated[float, "", "hot oil rolls back faster, and damps a higher gain"]
    gain_cc: Annotated[float, "cm³/rev", "for a roll-back at a ratio of 1; slow beside the vehicle's swinging"]
    letting_go_cc: Annotated[float, "cm³/rev", "so slowly that it rolls no faster than the sensor's blind spot"]
    fastest_cc: Annotated[float, "cm³/rev", "no reading can jerk the vehicle"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        pump_cc = sheet.hydraulics.pump_max_cc
        offset_bar = max(_SENSOR_OFFSET_BAR, abs(sheet.sensors.pressure_offset_bar))
        return cls(
            standing_rpm=max(sheet.sensors.lowest_speed_rpm / 2, 4 * sheet.sensors.speed_noise_rpm, 1),
            settling_samples=samples_in(0.3, sample_time_s),
            release_cc=0.08 * pump_cc * sample_time_s,
            release_gain=filter_gain(0.8, sample_time_s),
            slowing_cc=0.01 * pump_cc,
            most_slowing=1.5,
            risen_share=0.8,
            most_risen=4.0,
            creep_factor=2.0,
            creep_rpm=0.4 * sheet.vehicle.rpm_per_kmh,
            held_share=Interval(0.6, 0.9),
            hill_bar=1.15 * offset_bar,
            dragged_rpm=0.1 * sheet.vehicle.rpm_per_kmh,
            dragged_bar=3 * offset_bar,
            valve_cc=(sheet.swash.deadband_pct + 4.5) / 100 * pump_cc,
            leakage_share=0.8,
            threshold_cc=0.5 * sheet.swash.deadband_pct / 100 * pump_cc,
            gain_per_fluidity=0.3,
            gain_cc=0.9 * sheet.hydraulics.motor_max_cc * sample_time_s,
            letting_go_cc=0.005 * pump_cc * sample_time_s,
            fastest_cc=0.4 * pump_cc * sample_time_s,
        )


@dataclass(frozen=True)
class Requests:
    engine_rpm: Annotated[float, "rev/min", "above this, the engine is about to overspeed"]
    motor_rpm: Annotated[float, "rev/min", "the same, for the motor"]
    moving_rpm: Annotated[
        float, "rev/min", "more than leakage lets a vehicle roll at; no parking brake is asked for above"
    ]
    lasting_samples: Annotated[int, "samples", "a request outlasts its cause, and a stop's swinging starts none"]
    walking_rpm: Annotated[float, "rev/min", "below this, neither the parking brake nor a runaway is a hazard"]
    walking_samples: Annotated[int, "samples", "by then the slowest swash plates have followed the ramp there"]
    overdue_samples: Annotated[int, "samples", "after the ramp's end; a faulty reading or valve may never let it stand"]
    runaway_share: Annotated[float, "", "of the commanded speed: more than a valve's gain and a descent's leakage give"]
    taken_back_share: Annotated[float, "", "of the command in a runaway: the speed's sensor may be what has failed"]
    stopping_fall_rpm: Annotated[float, "rev/min a sample", "of the engine's set-point, to stop a runaway"]
    ahead_share: Annotated[float, "", "of the vehicle's speed, that a safe stop may command: the rest is slip"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        return cls(
            engine_rpm=nearly_overspeed_rpm(sheet),
            motor_rpm=0.98 * sheet.motor_max_rpm,
            moving_rpm=1.0 * sheet.vehicle.rpm_per_kmh,
            lasting_samples=samples_in(1.0, sample_time_s),
            walking_rpm=2.0 * sheet.vehicle.rpm_per_kmh,
            walking_samples=samples_in(1.25, sample_time_s),
            overdue_samples=samples_in(2.0, sample_time_s),
            runaway_share=1.15,
            taken_back_share=0.8,
            stopping_fall_rpm=0.6 * sheet.engine.rated_rpm * sample_time_s,
            ahead_share=1.1,
        )
