"""The parameters of a vehicle's ground-speed demand and eco mode, whose logic is in C only."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from swashplate.common.units import RPM
from swashplate.plant.vehicle.data_sheet import DataSheet

from .records import filter_gain, samples_in

ECO_SPEEDS = 12


@dataclass(frozen=True)
class Demand:
    rpm_per_kmh: Annotated[float, "rev/min for each km/h", "of the motor"]
    most_motor_rpm: Annotated[float, "rev/min", "its limit, less what a valve's gain and an overshoot may add"]
    rising_rpm: Annotated[float, "rev/min a sample", "the engine's set-point rises fast, to meet a load"]
    rising_share: Annotated[float, "1/sample", "of itself, that it may rise by on the move, in warm oil"]
    falling_rpm: Annotated[float, "rev/min a sample", "it falls slowly, so that the ratio can hold the ground speed"]
    dwell_samples: Annotated[int, "samples", "before it falls again: longer than the vehicle takes to settle"]
    droop_rpm: Annotated[float, "rev/min", "an engine further below its set-point has no torque left"]
    labouring_share: Annotated[
        float, "", "of the torque that the engine has left for the pump: beyond it, eco gives way"
    ]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine = sheet.engine
        return cls(
            rpm_per_kmh=sheet.vehicle.rpm_per_kmh,
            most_motor_rpm=0.9 * sheet.motor_max_rpm,
            rising_rpm=0.3 * engine.rated_rpm * sample_time_s,
            rising_share=0.25 * sample_time_s,
            falling_rpm=0.05 * engine.rated_rpm * sample_time_s,
            dwell_samples=samples_in(8.0, sample_time_s),
            droop_rpm=engine.band_rpm,
            labouring_share=0.9,
        )


@dataclass(frozen=True)
class Eco:
    engine_rpm: Annotated[
        tuple[float, ...], "rev/min", "the set-points to choose from; a slower engine has too little in hand"
    ]
    usable_nm: Annotated[tuple[float, ...], "N·m", "the engine's torque at each, less the reserve"]
    demand_gain: Annotated[float, "1/sample", "of the demand's filter, from which the torque to accelerate comes"]
    acceleration_rpm: Annotated[float, "rev/min a sample", "of the motor, at the vehicle's usual ramp"]
    nm_per_rpm_step: Annotated[float, "N·m", "speeds the motor up by 1 rev/min in a sample"]
    most_ratio: Annotated[float, "", "leaves displacement in hand for leakage and droop"]
    most_pressure_bar: Annotated[float, "bar", "leaves pull in hand"]
    downshift_margin: Annotated[
        float, "", "a slower set-point must have this much more in hand, or the choice would hunt"
    ]
    hysteresis_pct: Annotated[
        float, "%", "of efficiency, in favour of the chosen set-point: its neighbours are as good"
    ]

    @classmethod
    def of(cls, sheet: DataSheet, torque_reserve_pct: float, sample_time_s: float) -> Self:
        engine, hydraulics = sheet.engine, sheet.hydraulics
        speeds = np.linspace(
            max(min(engine.peak_torque_rpm, 0.65 * engine.rated_rpm), engine.speed_rpm[0]), engine.rated_rpm, ECO_SPEEDS
        ).tolist()
        return cls(
            engine_rpm=tuple(speeds),
            usable_nm=tuple(engine.full_load_nm(rpm) * (1 - torque_reserve_pct / 100) for rpm in speeds),
            demand_gain=filter_gain(0.15, sample_time_s),
            acceleration_rpm=0.8 * sheet.vehicle.max_acceleration_m_s2 * sheet.vehicle.rpm_per_m_s2(sample_time_s),
            nm_per_rpm_step=sheet.vehicle.inertia * RPM / sample_time_s,
            most_ratio=0.85 * (hydraulics.pump_max_cc / hydraulics.smallest_motor_cc),
            most_pressure_bar=0.7 * hydraulics.driving_bar,
            downshift_margin=1.1,
            hysteresis_pct=0.5,
        )
