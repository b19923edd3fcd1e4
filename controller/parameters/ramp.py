"""A vehicle's demand behind its ramps. Its twin is firmware/drive/limits/sp_ramp.c, while no limit acts."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from swashplate.common.units import Value
from swashplate.plant.vehicle.data_sheet import DataSheet

from .arithmetic import Arithmetic

# Of the vehicle's swinging on its oil and tyres. A quick swing averages out within the half second over which
# acceleration is judged, and a slow one does not. The pairs below are for these two, and are interpolated.
_QUICK_AND_SLOW_PERIODS_S = (0.66, 0.85)
# Of the vehicle's limits. A valve's gain, a threshold and the swinging take the rest.
_ACCELERATION_SHARES, _DECELERATION_SHARES = (0.78, 0.72), (0.68, 0.55)
_JERK_PERIODS = (0.15, 1.0)  # An acceleration that builds up over a whole period starts no swing.
_LAUNCH_SHARES, _LAUNCH_PERIODS = (0.72, 0.62), 1.5
_EASING_PERIODS = 0.75
_THRESHOLD_SHARE = 0.1  # of the pump's stroke: what valve errors and leakage may take before the vehicle moves


def _for_swing(period_s: float, quick_and_slow: tuple[float, float]) -> float:
    return float(np.interp(period_s, _QUICK_AND_SLOW_PERIODS_S, quick_and_slow))


class Ramped(NamedTuple):
    """Of the motor."""

    speed_rpm: Value
    step_rpm: Value


@dataclass(frozen=True)
class Ramp:
    acceleration_rpm: Annotated[float, "rev/min a sample", "with some of the vehicle's limit in hand"]
    deceleration_rpm: Annotated[float, "rev/min a sample", "the same, slowing down"]
    acceleration_jerk_rpm: Annotated[float, "rev/min a sample, a sample", "how fast the acceleration builds up"]
    deceleration_jerk_rpm: Annotated[float, "rev/min a sample, a sample", "the same, slowing down"]
    release_rpm: Annotated[float, "rev/min a sample, a sample", "how fast either dies away: enough to ease in"]
    easing_gain: Annotated[float, "1/sample", "of what is left; so that a small step does not overshoot"]
    launch_share: Annotated[float, "", "of the acceleration, from rest: breaking away overshoots it by about half"]
    launch_gain: Annotated[float, "min/rev", "brings in the rest over the valve's threshold and the first swings"]
    least_step_rpm: Annotated[float, "rev/min a sample", "ends the easing in a bounded time"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        body, period_s = sheet.vehicle, 1 / sheet.natural_frequency_hz
        swing_samples = max(period_s / sample_time_s, 4)
        rpm_per_m_s2 = body.rpm_per_m_s2(sample_time_s)
        up = _for_swing(period_s, _ACCELERATION_SHARES) * body.max_acceleration_m_s2 * rpm_per_m_s2
        down = _for_swing(period_s, _DECELERATION_SHARES) * body.max_deceleration_m_s2 * rpm_per_m_s2
        easing_gain = 1 / (_EASING_PERIODS * swing_samples)
        jerk_samples = swing_samples * _for_swing(period_s, _JERK_PERIODS)
        launch_share = _for_swing(period_s, _LAUNCH_SHARES)
        knee_rpm = sheet.engine.rated_rpm * sheet.hydraulics.knee
        threshold_rpm = _THRESHOLD_SHARE * knee_rpm
        return cls(
            acceleration_rpm=up,
            deceleration_rpm=down,
            acceleration_jerk_rpm=up / jerk_samples,
            deceleration_jerk_rpm=down / jerk_samples,
            release_rpm=max(up, down) * easing_gain,
            easing_gain=easing_gain,
            launch_share=launch_share,
            launch_gain=(1 - launch_share) / (threshold_rpm + _LAUNCH_PERIODS * swing_samples * up),
            least_step_rpm=0.03 * min(up, down),
        )

    def step(self, before: Ramped, wanted_rpm: Value, gearing: Value, using: Arithmetic) -> Ramped:
        direction = using.where(using.where(before.speed_rpm == 0, wanted_rpm, before.speed_rpm) < 0, -1.0, 1.0)
        goal_rpm, speed_rpm, last_rpm = (
            direction * wanted_rpm,
            direction * before.speed_rpm,
            direction * before.step_rpm,
        )
        up_rpm, down_rpm = self.acceleration_rpm * self.share_at(speed_rpm, using), self.deceleration_rpm
        step_rpm = using.clamp(self._easing_in(goal_rpm - speed_rpm, gearing, using), -down_rpm, up_rpm)
        step_rpm = using.min(self._jerk_limited(step_rpm, last_rpm, gearing, using), up_rpm)
        speed_rpm = using.max(speed_rpm + step_rpm, using.min(goal_rpm, 0))
        return Ramped(
            direction * speed_rpm, using.where(speed_rpm == 0, 0.0, direction * using.max(step_rpm, -down_rpm))
        )

    def share_at(self, speed_rpm: Value, using: Arithmetic) -> Value:
        """Of the acceleration."""
        return using.min(self.launch_share + self.launch_gain * using.abs(speed_rpm), 1)

    def _easing_in(self, left_rpm: Value, gearing: Value, using: Arithmetic) -> Value:
        gain = 2 * self.easing_gain / (1 + gearing)
        most_rpm = using.abs(left_rpm) * gain + self.least_step_rpm
        return using.clamp(left_rpm, -most_rpm, most_rpm)

    def _jerk_limited(self, wanted_rpm: Value, last_rpm: Value, gearing: Value, using: Arithmetic) -> Value:
        most_rise_rpm = using.where(last_rpm < 0, self.release_rpm, self.acceleration_jerk_rpm / gearing)
        most_fall_rpm = using.where(last_rpm > 0, self.release_rpm, self.deceleration_jerk_rpm / gearing)
        return using.clamp(wanted_rpm, last_rpm - most_fall_rpm, last_rpm + most_rise_rpm)
