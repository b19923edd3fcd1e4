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
_SHORTEST_PULSE_S = 0.05  # of a load on the engine; a shorter period makes no smaller step count
_REPEATS = 6  # noise seldom gives the same reading so many times more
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

    usual_gain: Annotated[float, "1/sample", "filter gain of the motor's response to a command"]
    slowest_gain: Annotated[float, "1/sample", "the same in cold oil, with the longest dead time and filter"]
    slowest_step: Annotated[float, "1/sample", "rate limit of the ratio in cold oil"]
    slowdown: Annotated[float, "", "slowdown of the swash plates in cold oil"]
    mismatch: Annotated[float, "", "ratio error allowed for the valve's threshold and hysteresis"]
    mismatch_share: Annotated[float, "", "relative ratio error allowed for wear, valve gain and push-back"]
    leakage_factor: Annotated[float, "", "allowed leakage, over the data sheet's"]
    rpm_per_bar: Annotated[float, "rev/min for each bar", "speed error allowed for compressing the oil"]
    swing_rpm: Annotated[float, "rev/min", "speed error allowed briefly for driveline oscillation"]
    drift_samples: Annotated[int, "samples", "how long that is allowed: over half of the slowest period"]
    slipping_bar: Annotated[float, "bar", "from here up, the relief valve may take any flow"]
    unseen_bar: Annotated[float, "bar", "error of the estimated pressure, with no pressure sensor"]
    unread_bar: Annotated[float, "bar", "load whose leakage is allowed for, once the pressure sensor has failed"]
    droop_per_bar: Annotated[float, "1/bar", "ratio that a force-controlled pump may lose to pressure"]
    motor_jump_rpm: Annotated[float, "rev/min a sample", "largest plausible jump of the motor's speed"]
    engine_jump_rpm: Annotated[float, "rev/min a sample", "largest plausible change of the engine's speed"]
    engine_step_rpm: Annotated[float, "rev/min", "largest plausible change that lasts for only one sample"]
    jump_rpm_per_bar: Annotated[float, "rev/min a sample, for each bar", "what the pump's torque may add to that"]
    least_coupled: Annotated[float, "", "least ratio at which the motor's speed shows the engine's"]
    governor_nm_per_rpm: Annotated[float, "N·m min/rev", "the torque for which the engine droops by 1 rev/min"]
    driving_nm: Annotated[float, "N·m", "with which the vehicle may drive the engine above its set-point"]
    lugging_nm: Annotated[float, "N·m", "with which the pump may lug the engine below its set-point"]
    frozen_samples: Annotated[int, "samples", "time for which a constant reading counts as stuck"]
    loaded_frozen_samples: Annotated[
        int, "samples", "the same for a noisy engine speed under a measured change of load"
    ]
    frozen_nm: Annotated[float, "N·m", "change of pump torque that confirms a stuck engine speed"]
    frozen_share: Annotated[float, "", "change of motor speed that confirms it too"]
    frozen_rpm: Annotated[
        float, "rev/min", "a pressure that is as constant while the motor's speed changes so is stuck"
    ]
    engine_rise_rpm: Annotated[float, "rev/min a sample", "acceleration of an unboosted engine"]

    @classmethod
    def of(cls, vehicle: Vehicle, sample_time_s: float) -> Self:
        sheet, knee, engine = vehicle.sheet, vehicle.plant.actuators.knee, vehicle.sheet.engine
        stroke_time_s = max(sheet.swash.pump_stroke_time_s, sheet.swash.motor_stroke_time_s)
        slowdown = _SLOWDOWN_MARGIN * max(sheet.swash.cold_slowdown, _ORDINARY_SLOWDOWN)
        reaction = reaction_s(sheet, sample_time_s)
        rpm_per_nm = sample_time_s / engine.inertia / RPM
        sensors, frozen_samples = sheet.sensors, samples_in(1.0, sample_time_s)
        noisy = sensors.speed_noise_rpm > sensors.speed_step_rpm / 2
        swing_m_s = sheet.vehicle.max_deceleration_m_s2 / (2 * math.pi * sheet.natural_frequency_hz)
        quick_frozen_samples = min(max(samples_in(0.3, sample_time_s), _REPEATS), frozen_samples)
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
            unread_bar=0.65 * sheet.hydraulics.driving_bar,
            unseen_bar=0.0 if sheet.sensors.pressure else 0.5 * sheet.hydraulics.driving_bar,
            droop_per_bar=2 * sheet.load_droop_per_bar * knee,
            motor_jump_rpm=max(1.2, 24 * sample_time_s) * sheet.vehicle.rpm_per_kmh,
            engine_jump_rpm=1.1 * engine.peak_torque_nm * rpm_per_nm,
            engine_step_rpm=0.4 * engine.peak_torque_nm * rpm_per_nm * max(_SHORTEST_PULSE_S / sample_time_s, 1)
            + 10 * sensors.speed_noise_rpm
            + 2 * sensors.speed_step_rpm,
            jump_rpm_per_bar=1.3 * sheet.hydraulics.pump_max_cc * CC_PER_REV * BAR * rpm_per_nm,
            least_coupled=0.5 * knee,
            governor_nm_per_rpm=engine.peak_torque_nm / engine.band_rpm,
            driving_nm=0.1 * engine.peak_torque_nm,
            lugging_nm=0.8 * engine.peak_torque_nm,
            frozen_samples=frozen_samples,
            loaded_frozen_samples=quick_frozen_samples if noisy and sensors.pressure else frozen_samples,
            frozen_nm=0.2 * engine.peak_torque_nm,
            frozen_share=0.1,
            frozen_rpm=1.5 * sheet.vehicle.rpm_per_kmh,
            engine_rise_rpm=0.25 * engine.peak_torque_nm / engine.inertia / RPM * sample_time_s,
        )


@dataclass(frozen=True)
class Supervisor:
    arming_samples: Annotated[int, "samples", "delay before arming; longer than every check's debounce"]
    diverging_error: Annotated[float, "", "ratio error above which an unsaturated law counts as diverging"]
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
    step_share: Annotated[float, "1/sample", "destroke rate of a safe stop: the whole range in 3 s"]

    @classmethod
    def of(cls, sample_time_s: float) -> Self:
        return cls(step_share=sample_time_s / 3.0)
