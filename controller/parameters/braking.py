"""The parameters of firmware/drive/limits/sp_braking.c."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.common.units import RPM
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.ordinary import HOTTEST_C

from .pressure_limit import WORKING_SHARE

_COLDEST_C = -30.0
_HOLDING_SHARE = 0.82  # of the engine's braking that a descent may take; the rest slows the vehicle down
_OVERRUN_SHARE = 0.2  # of rated speed: below the overspeed, over which braking fades. A narrower band would hunt


def nearly_overspeed_rpm(sheet: DataSheet) -> float:
    return 0.97 * sheet.engine.overspeed_rpm


@dataclass(frozen=True)
class Braking:
    """Steps are of the motor's speed, in a sample."""

    driving_droop_rpm: Annotated[float, "rev/min", "an engine this far below its set-point is driving, and not braking"]
    holding_nm_rpm: Annotated[
        Interval, "N·m rev/min", "the power of a descent that engine and pump hold with some in hand: hot, and coldest"
    ]
    half_cold_fluidity: Annotated[float, "", "of the oil, at which that is half way between the two"]
    least_descent_nm: Annotated[float, "N·m", "a smaller push counts as this one, to bound the speed that holds it"]
    descent_gain: Annotated[float, "1/sample", "toward that speed; slow, since slowing looks like more of a descent"]
    overspeed_rpm: Annotated[float, "rev/min", "a little below the engine's limit"]
    per_overrun_rpm: Annotated[float, "min/rev", "the reciprocal of the band below it, over which braking fades"]
    overrun_ahead_samples: Annotated[float, "samples", "for the engine's rise: a cold swash plate's reaction"]
    witness_factor: Annotated[float, "", "on the engine's speed as the motor tells it, for valve error and wear"]
    absorbed_rpm2: Annotated[
        float, "rev/min squared, a sample", "the step that the engine's braking allows, times the speed"
    ]
    rolling_rpm: Annotated[float, "rev/min a sample", "the step that the rolling resistance takes"]
    load_share: Annotated[float, "", "of the estimated load, counted on to slow the vehicle if that is more"]
    relief_step_rpm: Annotated[
        float, "rev/min a sample", "the step that the working pressure gives, with the largest motor"
    ]
    braking_nm: Annotated[float, "N·m", "of engine and pump near the overspeed, in hot oil"]
    unused_gain: Annotated[float, "", "with a third of that unused, the engine cannot be overspeeding"]
    least_down_share: Annotated[
        Interval, "", "of the step down, always allowed: on a steep hill it is the only cure; and with braking unused"
    ]
    sensor_down_share: Annotated[float, "", "of the step down, that neither the pressure nor the speed can take away"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine, body = sheet.engine, sheet.vehicle
        step_per_nm = sample_time_s / body.inertia / RPM
        overrun_rpm = _OVERRUN_SHARE * engine.rated_rpm
        braking_rpm = nearly_overspeed_rpm(sheet) - overrun_rpm / 2
        hot_nm_rpm, cold_nm_rpm = (
            (engine.braking_nm(braking_rpm) + sheet.pump_drag_nm(braking_rpm, oil_c)) * braking_rpm
            for oil_c in (HOTTEST_C, _COLDEST_C)  # thin oil brakes least
        )
        working_nm = WORKING_SHARE * sheet.traction_n(sheet.hydraulics.motor_max_cc) * body.metres_per_radian
        return cls(
            driving_droop_rpm=0.1 * engine.droop_rpm,
            holding_nm_rpm=Interval(_HOLDING_SHARE * hot_nm_rpm, _HOLDING_SHARE * cold_nm_rpm),
            half_cold_fluidity=0.15,
            least_descent_nm=0.001 * working_nm,
            descent_gain=0.5 * sample_time_s,
            overspeed_rpm=nearly_overspeed_rpm(sheet),
            per_overrun_rpm=1 / overrun_rpm,
            overrun_ahead_samples=0.75 / sample_time_s,
            witness_factor=1.15,
            absorbed_rpm2=hot_nm_rpm * step_per_nm,
            rolling_rpm=body.rolling_resistance * body.weight_n * body.metres_per_radian * step_per_nm,
            load_share=0.8,
            relief_step_rpm=working_nm * step_per_nm,
            braking_nm=hot_nm_rpm / braking_rpm,
            unused_gain=3.0,
            least_down_share=Interval(0.1, 0.7),
            sensor_down_share=0.8,
        )
