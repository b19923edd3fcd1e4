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
    rpm_per_kmh: Annotated[float, "rev/min for each km/h", "motor speed over ground speed"]
    most_motor_rpm: Annotated[float, "rev/min", "largest motor speed demand: its limit, less a margin for overshoot"]
    rising_rpm: Annotated[float, "rev/min a sample", "rise rate of the engine's set-point; fast, to meet a load"]
    rising_share: Annotated[float, "1/sample", "relative rise rate of the set-point on the move, in warm oil"]
    falling_rpm: Annotated[float, "rev/min a sample", "fall rate of the set-point; slow, so that the ratio keeps up"]
    dwell_samples: Annotated[int, "samples", "delay before the set-point falls again; lets the vehicle settle"]
    droop_rpm: Annotated[float, "rev/min", "droop at which the engine has no torque left"]
    labouring_share: Annotated[float, "", "share of the available torque above which eco mode yields"]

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
        tuple[float, ...], "rev/min", "candidate set-points; slower ones leave too little torque reserve"
    ]
    usable_nm: Annotated[tuple[float, ...], "N·m", "the engine's torque at each, less the reserve"]
    demand_gain: Annotated[float, "1/sample", "filter gain of the demand, for the torque needed to accelerate"]
    acceleration_rpm: Annotated[float, "rev/min a sample", "motor acceleration at the vehicle's usual ramp"]
    nm_per_rpm_step: Annotated[float, "N·m", "torque that accelerates the motor by 1 rev/min in a sample"]
    most_ratio: Annotated[float, "", "largest ratio; leaves a margin for leakage and droop"]
    most_pressure_bar: Annotated[float, "bar", "largest pressure; leaves a margin of pull"]
    downshift_margin: Annotated[float, "", "extra margin that a slower set-point needs; prevents oscillation"]
    hysteresis_pct: Annotated[float, "%", "efficiency hysteresis in favour of the present set-point"]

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
