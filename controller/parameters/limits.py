"""The parameters of firmware/drive/limits/sp_limits.c and sp_unloading.c: how fast a command may move."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.plant.vehicle.data_sheet import DataSheet


@dataclass(frozen=True)
class Limits:
    """Steps are of the motor's speed, in a sample."""

    pump_step: Annotated[float, "", "of the ratio: the pump's fastest, in warm oil"]
    motor_step: Annotated[float, "", "the motor's, at the knee"]
    cold_gentleness: Annotated[float, "", "of the swash plates' slowdown, by which the ramp up is slower too"]
    most_lead: Annotated[
        float, "", "of the ratio, that the command may be ahead of the vehicle: a warm ramp's, and a valve's"
    ]
    waiting_gain: Annotated[float, "1/sample", "with which it closes up to that"]
    driven_rpm: Annotated[
        float, "rev/min", "once a ramp down has sped the engine up by about this, a law adds no braking"
    ]
    hurry_rpm: Annotated[float, "rev/min a sample", "both units' fastest step, allowed under a driving pressure"]
    hurry_bar: Annotated[float, "bar", "of this much; it fades below, so that the hurry does not end in braking"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine, knee = sheet.engine, sheet.hydraulics.knee
        return cls(
            pump_step=knee * sample_time_s / sheet.swash.pump_stroke_time_s,
            motor_step=knee * sample_time_s * sheet.motor_stroke_rate,
            cold_gentleness=0.2,
            most_lead=0.3 * knee,
            waiting_gain=min(10 * sample_time_s, 1.0),
            driven_rpm=0.1 * engine.droop_rpm,
            hurry_rpm=2 * knee * engine.rated_rpm * sample_time_s / sheet.swash.pump_stroke_time_s,
            hurry_bar=0.34 * sheet.hydraulics.relief_bar,
        )


@dataclass(frozen=True)
class Unloading:
    slowing_samples: Annotated[float, "samples", "for the vehicle's slowing down: a cold swash plate's reaction"]
    unloaded_share: Annotated[float, "", "of the ratio at which it would coast: below this, no valve's gain drives it"]
    unloaded_slack: Annotated[float, "", "of the ratio, below that again, for the valve's threshold and play"]
    per_gearing: Annotated[float, "", "brings coasting in from the knee up; below, it would only add jerk"]
    fighting_bar: Annotated[float, "bar", "a pressure that rises by more in a stop is a brake's; in full at twice this"]
    fighting_gain: Annotated[float, "", "on the vehicle's slowing down then, whose estimate lags"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        return cls(
            slowing_samples=0.4 / sample_time_s,
            unloaded_share=0.9,
            unloaded_slack=0.03 * sheet.hydraulics.knee,
            per_gearing=3.0,
            fighting_bar=0.08 * sheet.hydraulics.relief_bar,
            fighting_gain=3.0,
        )
