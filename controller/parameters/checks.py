"""The parameters of the input checks and the modes, whose logic is in C only. See docs/design/faults.md."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.machine import Machine
from swashplate.plant.vehicle.vehicle import Vehicle

from .observer import reaction_s
from .records import filter_gain, samples_in

_DEBOUNCE_S = 0.25
_ORDINARY_SLOWDOWN, _SLOWDOWN_MARGIN = 3.0, 1.1
ARMING_S = 0.5


def _debounce_samples(sample_time_s: float) -> int:
    return max(samples_in(_DEBOUNCE_S, sample_time_s), 2)


@dataclass(frozen=True)
class Checks:
    debounce_samples: Annotated[int, "samples", "longer than a missed message or a pressure spike"]
    bad_sample_weight: Annotated[
        int, "", "good samples that one bad one outweighs, so that drop-outs add up to a fault"
    ]
    stalled_rpm: Annotated[float, "rev/min", "the engine does not come back from below this"]
    overpressure_bar: Annotated[float, "bar", "more than the relief valve allows at full flow"]

    @classmethod
    def of(cls, machine: Machine, sample_time_s: float) -> Self:
        return cls(
            debounce_samples=_debounce_samples(sample_time_s),
            bad_sample_weight=3,
            stalled_rpm=machine.ratings.stalled_rpm,
            overpressure_bar=1.2 * machine.ratings.relief_bar,
        )


@dataclass(frozen=True)
class Plausibility:
    """Whether a vehicle's two speeds fit each other, and the engine's set-point."""

    usual_gain: Annotated[float, "1/sample", "how fast the motor follows a command"]
    slowest_gain: Annotated[float, "1/sample", "the same in cold oil, with the longest dead time and filter"]
    slowest_step: Annotated[float, "1/sample", "of the ratio, with the swash plates in cold oil"]
    slowdown: Annotated[float, "", "of the swash plates in that oil"]
    mismatch: Annotated[float, "", "of the ratio, that the valve's threshold and play explain"]
    mismatch_share: Annotated[float, "", "of the ratio, that wear, the valve's gain and push-back explain"]
    leakage_factor: Annotated[float, "", "on the data sheet's leakage"]
    rpm_per_bar: Annotated[float, "rev/min for each bar", "that filling the lines as the pressure rises explains"]
    swing_rpm: Annotated[float, "rev/min", "that the vehicle's swinging on its oil and tyres explains, for a while"]
    drift_samples: Annotated[int, "samples", "that while: longer than half of the slowest swing"]
    slipping_bar: Annotated[float, "bar", "from here up, the relief valve may take any flow"]
    unseen_bar: Annotated[float, "bar", "that a machine without that sensor may have, unknown to its estimate"]
    droop_per_bar: Annotated[float, "1/bar", "of the ratio, that a force-controlled pump may lose, down to neutral"]
    motor_jump_rpm: Annotated[float, "rev/min a sample", "more than any true change of the motor's speed begins with"]
    engine_jump_rpm: Annotated[float, "rev/min a sample", "more than the engine's torque, or its other loads, can give"]
    jump_rpm_per_bar: Annotated[float, "rev/min a sample, for each bar", "and what the pump can add, at full stroke"]
    least_coupled: Annotated[float, "", "a smaller ratio tells too little of the engine's speed"]
    governor_nm_per_rpm: Annotated[float, "N·m min/rev", "the torque for which the engine droops by 1 rev/min"]
    frozen_samples: Annotated[int, "samples", "an engine's speed that reads just the same for longer is stuck, if"]
    frozen_nm: Annotated[float, "N·m", "meanwhile the pump's torque has changed by this much, or"]
    frozen_share: Annotated[float, "", "the motor has lost this share of the speed that the pump's flow gives"]
    engine_rise_rpm: Annotated[float, "rev/min a sample", "as slowly as an unboosted engine gains speed"]

    @classmethod
    def of(cls, vehicle: Vehicle, sample_time_s: float) -> Self:
        sheet, knee, engine = vehicle.sheet, vehicle.plant.actuators.knee, vehicle.sheet.engine
        stroke_time_s = max(sheet.swash.pump_stroke_time_s, sheet.swash.motor_stroke_time_s)
        slowdown = _SLOWDOWN_MARGIN * max(sheet.swash.cold_slowdown, _ORDINARY_SLOWDOWN)
        reaction = reaction_s(sheet, sample_time_s)
        rpm_per_nm = sample_time_s / engine.inertia / RPM
        swing_m_s = sheet.vehicle.max_deceleration_m_s2 / (2 * math.pi * sheet.natural_frequency_hz)
        return cls(
            usual_gain=filter_gain(reaction - sample_time_s, sample_time_s),
            slowest_gain=filter_gain(reaction + (slowdown - 1) * sheet.swash.lag_s, sample_time_s),
            slowest_step=0.5 * knee * sample_time_s / (slowdown * stroke_time_s),
            slowdown=slowdown,
            mismatch=(0.05 + sheet.swash.hysteresis_pct / 200) * knee,
            mismatch_share=0.2,
            leakage_factor=2.0,
            rpm_per_bar=0.05 * knee * engine.rated_rpm / sheet.hydraulics.relief_bar,
            swing_rpm=swing_m_s * 3.6 * sheet.vehicle.rpm_per_kmh,
            drift_samples=samples_in(1.0, sample_time_s),
            slipping_bar=0.92 * sheet.hydraulics.driving_bar,
            unseen_bar=0.0 if sheet.sensors.pressure else 0.5 * sheet.hydraulics.driving_bar,
            droop_per_bar=2 * sheet.load_droop_per_bar * knee,
            motor_jump_rpm=max(2.0, 40 * sample_time_s) * sheet.vehicle.rpm_per_kmh,
            engine_jump_rpm=1.5 * engine.peak_torque_nm * rpm_per_nm,
            jump_rpm_per_bar=1.3 * sheet.hydraulics.pump_max_cc * CC_PER_REV * BAR * rpm_per_nm,
            least_coupled=0.5 * knee,
            governor_nm_per_rpm=engine.peak_torque_nm / engine.band_rpm,
            frozen_samples=samples_in(1.0, sample_time_s),
            frozen_nm=0.2 * engine.peak_torque_nm,
            frozen_share=0.1,
            engine_rise_rpm=0.25 * engine.peak_torque_nm / engine.inertia / RPM * sample_time_s,
        )


@dataclass(frozen=True)
class Supervisor:
    arming_samples: Annotated[int, "samples", "longer than the debounce time, so that every check has had its say"]
    diverging_error: Annotated[float, "", "an error in the ratio that no sound law leaves while it is not saturated"]
    diverging_samples: Annotated[int, "samples", "longer than the slowest sound transient"]
    diverging_weight: Annotated[int, "", "good samples that one such error outweighs, so that an oscillation adds up"]

    @classmethod
    def of(cls, top_ratio: float, sample_time_s: float) -> Self:
        return cls(
            arming_samples=max(samples_in(ARMING_S, sample_time_s), _debounce_samples(sample_time_s) + 1),
            diverging_error=0.15 * top_ratio,
            diverging_samples=samples_in(5.0, sample_time_s),
            diverging_weight=4,
        )


@dataclass(frozen=True)
class RigStop:
    step_share: Annotated[float, "1/sample", "of each displacement's range: 3 s, for want of a limit to derive it from"]

    @classmethod
    def of(cls, sample_time_s: float) -> Self:
        return cls(step_share=sample_time_s / 3.0)
