"""The parameters of the calibration routine, whose logic is in C only. See docs/guide/ecu.md."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from swashplate.common.signal import Interval
from swashplate.plant.drive_signals import CalibrationState
from swashplate.plant.vehicle.data_sheet import DataSheet

from .model import Model
from .records import filter_gain, samples_in
from .tuning import ACCEPTED_SHIFT

_ACCURACY = 0.015
_TRAVELS = Interval(0.07, 0.18)
_CREEP_KMH = 0.52  # at which the motor's step stays within 2 m
_PUMP_SWEEP_M = 1.0  # the most that a pump coil's step covers


@dataclass(frozen=True)
class Calibration:
    """Currents are shares of the data sheet's span, above its threshold."""

    forward_ma: Annotated[Interval, "mA", "the data sheet's threshold and end, for the forward coil"]
    reverse_ma: Annotated[Interval, "mA", "the same for the reverse coil"]
    motor_ma: Annotated[Interval, "mA", "the same for the motor's coil"]
    accepted: Annotated[float, "", "largest accepted shift of a threshold or an end"]
    accuracy: Annotated[float, "", "accuracy of a measured threshold"]
    spans: Annotated[Interval, "", "accepted span from threshold to end, with the error of measurement"]
    currents: Annotated[Interval, "", "range of a sweep's current"]
    travels: Annotated[Interval, "", "range of stroke that is fitted: above the neutral valve, and a crawl"]
    pump_step: Annotated[float, "1/sample", "sweep rate of a pump coil's current"]
    motor_step: Annotated[float, "1/sample", "sweep rate of the motor's; faster, since the vehicle is moving"]
    pump_stroke: Annotated[float, "", "pump stroke for the crawl during the motor's sweep"]
    unpowered_motor: Annotated[float, "", "motor displacement with no current, over its largest"]
    per_motor_travel: Annotated[float, "", "reciprocal of the displacement that the motor's coil adds"]
    charge: Annotated[float, "", "the charge pressure, per unit, for the leakage"]
    idling_stroke: Annotated[float, "", "the share of its stroke that a force-controlled pump has at idle"]
    settling_samples: Annotated[int, "samples", "for the engine to idle, the brake to open and the body to rest"]
    smoothing_gain: Annotated[float, "1/sample", "filter gain of the stroke that starts and ends a sweep's legs"]
    farthest_m: Annotated[float, "m", "largest distance from the start; a stop from there is within 2 m"]
    fastest_kmh: Annotated[float, "km/h", "speed limit, above what any sweep gives"]
    last_step: Annotated[int, "", "last state to run; a fixed or two-position motor is not swept"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        hydraulics, engine = sheet.hydraulics, sheet.engine
        model = Model.of(sheet)
        smallest = hydraulics.smallest_motor_cc / hydraulics.motor_max_cc
        unpowered, powered = sheet.valves.motor_ends(Interval(smallest, 1.0))
        proportional = smallest < 1 and hydraulics.motor_control == "proportional"
        full_kmh = engine.speed_rpm[0] * hydraulics.knee / sheet.vehicle.rpm_per_kmh
        drooped = model.load_droop * model.rolling
        travels = Interval(_TRAVELS.low + drooped, _TRAVELS.high + drooped)
        # Up and down again, with a third to spare for play and lag.
        metres_by_rate = 1.33 * full_kmh / 3.6 * _TRAVELS.high**2
        return cls(
            forward_ma=Interval(*sheet.valves.of("forward")),
            reverse_ma=Interval(*sheet.valves.of("reverse")),
            motor_ma=Interval(*sheet.valves.of("motor")),
            accepted=ACCEPTED_SHIFT,
            accuracy=_ACCURACY,
            spans=Interval(0.85 * (1 - 2 * ACCEPTED_SHIFT), 1.15 * (1 + 2 * ACCEPTED_SHIFT)),
            currents=Interval(-ACCEPTED_SHIFT - 0.07, ACCEPTED_SHIFT + 1.6 * travels.high),
            travels=travels,
            pump_step=max(0.05, metres_by_rate / _PUMP_SWEEP_M) * sample_time_s,
            motor_step=0.2 * sample_time_s,
            pump_stroke=float(np.clip(_CREEP_KMH * unpowered / full_kmh, 0.05, 0.4)),
            unpowered_motor=unpowered,
            per_motor_travel=1 / (powered - unpowered) if proportional else 0.0,
            charge=hydraulics.charge_bar / hydraulics.driving_bar,
            idling_stroke=1 - (sheet.swash.speed_droop_pct or 0) / 100 * (1 - engine.speed_rpm[0] / engine.rated_rpm),
            settling_samples=samples_in(3.5, sample_time_s),
            smoothing_gain=filter_gain(0.15, sample_time_s),
            farthest_m=1.8,
            fastest_kmh=2 * _TRAVELS.high * full_kmh + 0.5,
            last_step=CalibrationState.MOTOR if proportional else CalibrationState.REVERSE,
        )
