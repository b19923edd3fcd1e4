"""The parameters of firmware/drive/limits/sp_anti_stall.c."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.common.units import RPM
from swashplate.plant.vehicle.data_sheet import DataSheet

from .observer import reaction_s

_SAGGING_SHARE = 0.68  # of full load, that a slow engine is let give: its turbocharger may not be up yet
_LUGGING_RAD_S = 1.3


@dataclass(frozen=True)
class AntiStall:
    """Steps are of the motor's speed, in a sample."""

    lug_rpm: Annotated[float, "rev/min", "a fast engine may be lugged down to here, near its peak torque"]
    droop_in_hand_rpm: Annotated[
        Interval, "rev/min", "a slow one is held this far within its droop: at peak torque, and idle"
    ]
    idle_rpm: Annotated[float, "rev/min", "the lowest set-point; below it the torque falls away, and a sag is a stall"]
    per_rise_rpm: Annotated[float, "min/rev", "the reciprocal of the speeds from there to peak torque"]
    full_load_nm: Annotated[Interval, "N·m", "at idle and at its peak, less the pump's drag"]
    engine_rpm_per_nm: Annotated[float, "rev/min a sample, for each N·m", "by the engine's inertia"]
    critical_rpm: Annotated[
        float, "rev/min", "half way from there to idle; toward this, the anti-stall is at its fastest"
    ]
    critical_band_rpm: Annotated[float, "rev/min", "a slow engine is critical this far below its limit"]
    overload_factor: Annotated[float, "", "on the torque beyond full load, of an engine that is not seen"]
    rescue_rpm: Annotated[
        float,
        "rev/min",
        "over the margin from critical to the stall, the factor on the gain: a stall is worse than a swing",
    ]
    threat_factor: Annotated[
        float, "", "times that, on top of it, once it is below critical, or an outside load is rising"
    ]
    threat_share: Annotated[float, "", "of full load: a rise of the outside load that is surely no swing"]
    swing_factor: Annotated[float, "", "by which a swing's next peak may pass its last, in the load or in the droop"]
    calm_share: Annotated[float, "", "of a slow engine's look-ahead, without such a rise; all would feed a swing"]
    lugging_per_nm: Annotated[float, "samples for each N·m", "holds the anti-stall at full load to about 1.3 rad/s"]
    lug_band_rpm: Annotated[float, "rev/min", "below that limit, in which the speed is neither raised nor lowered"]
    look_ahead_samples: Annotated[float, "samples", "for the engine's fall; more than the swash plates' reaction"]
    steady_change_rpm: Annotated[
        float, "rev/min a sample", "a slower fall of the engine is its governor's ordinary work"
    ]
    engine_gain: Annotated[float, "1/sample", "of the anti-stall; more makes the pressure swing"]
    governor_nm_per_rpm: Annotated[float, "N·m for each rev/min", "of droop"]
    torque_gain: Annotated[float, "", "of the torque that has lately been spare, that goes into acceleration"]
    sure_share: Annotated[
        float, "", "of full load, that an engine has at once; all that is taken of one that is not seen"
    ]
    inertia_ratio: Annotated[float, "", "the engine's over the vehicle's"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        engine, body = sheet.engine, sheet.vehicle
        pace = sample_time_s / reaction_s(sheet, sample_time_s)
        lug_rpm = max(engine.peak_torque_rpm, 0.65 * engine.rated_rpm)
        full_load = Interval(engine.torque_nm[0], engine.peak_torque_nm)
        idle_drag_nm = sheet.pump_drag_nm(engine.speed_rpm[0], sheet.oil.temperature_c)
        return cls(
            lug_rpm=lug_rpm,
            droop_in_hand_rpm=Interval(
                *((1 - _SAGGING_SHARE * nm / full_load.high) * engine.droop_rpm for nm in full_load[::-1])
            ),
            idle_rpm=engine.speed_rpm[0],
            per_rise_rpm=1 / max(engine.peak_torque_rpm - engine.speed_rpm[0], 1),
            full_load_nm=Interval(full_load.low - idle_drag_nm, full_load.high - idle_drag_nm),
            engine_rpm_per_nm=sample_time_s / engine.inertia / RPM,
            critical_rpm=(lug_rpm + engine.speed_rpm[0]) / 2,
            critical_band_rpm=0.4 * engine.droop_rpm,
            overload_factor=2.0,
            rescue_rpm=1.2 * engine.stall_rpm,
            threat_factor=2.0,
            threat_share=0.3,
            swing_factor=2.0,
            calm_share=0.35,
            lugging_per_nm=1 / (_LUGGING_RAD_S**2 * engine.inertia * lug_rpm * RPM * sample_time_s),
            lug_band_rpm=0.1 * engine.droop_rpm,
            look_ahead_samples=0.6 / sample_time_s,
            steady_change_rpm=0.01 * engine.rated_rpm * sample_time_s,
            engine_gain=0.3 * pace,
            governor_nm_per_rpm=engine.peak_torque_nm / engine.droop_rpm,
            torque_gain=0.7,
            sure_share=min(engine.unboosted_pct / 100, _SAGGING_SHARE),
            inertia_ratio=engine.inertia / body.inertia,
        )
