"""Feedforward plus PI: today's baseline. Its twin is firmware/laws/sp_pi.c."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.parameters.allocation import ANTI_WINDUP_FADE
from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.situation import Situation

from .law import Decision, Law


@dataclass(frozen=True, eq=False)
class PiParameters:
    ratio: Annotated[Array, "", "the feedforward table's steady ratios; rising"]
    manipulated: Annotated[Array, "", "a row for each variable: what gives those ratios under the nominal loads"]
    displacement_ratio: Annotated[Array, "", "the same as pump over motor, to find a command in the table"]
    kp: Annotated[float, "", "on the ratio that the table is asked for"]
    ki: Annotated[float, "1/sample", "on the same"]
    per_knee: Annotated[float, "", "past the knee a vehicle swings more slowly, and ki falls in proportion; 0 for none"]
    per_pause: Annotated[float, "", "the reciprocal of the lag that halves ki: a ramp's error would become overshoot"]
    per_fade: Annotated[float, "", "the reciprocal of the ratio over which integral action fades at the table's ends"]
    lag: Annotated[float, "", "of the machine behind its reference, left after a sample; that is no error"]
    ramp_share: Annotated[float, "", "of a vehicle's ramps"]


@dataclass(frozen=True, eq=False)
class PiDesign:
    ratios: Array
    manipulated: Array  # a row for each ratio
    envelope: Envelope
    kp: float
    ki_per_s: float
    ramp_pct: float
    lag_s: float = 0.0
    per_knee: float = 0.0
    per_pause: float = 0.0

    @property
    def parameters(self) -> PiParameters:
        allocation = self.envelope.allocation
        return PiParameters(
            ratio=self.ratios,
            manipulated=self.manipulated.T,
            displacement_ratio=np.array([allocation.displacement_ratio(row) for row in self.manipulated.tolist()]),
            kp=self.kp,
            ki=self.ki_per_s * self.envelope.sample_time_s,
            per_knee=self.per_knee,
            per_pause=self.per_pause,
            per_fade=1 / ANTI_WINDUP_FADE,
            lag=self.lag_s / (self.lag_s + self.envelope.sample_time_s),
            ramp_share=self.ramp_pct / 100,
        )

    def controller(self) -> "Pi":
        return Pi(self)


class Pi(Law):
    def __init__(self, design: PiDesign) -> None:
        super().__init__(design.envelope)
        self._parameters = design.parameters
        self._least, self._most = float(design.ratios[0]), float(design.ratios[-1])

    def start(self, now: Situation) -> None:
        """Sets the integral so that the first command continues the last."""
        pi, self._expected = self._parameters, now.reference
        asked = float(np.interp(self.allocation.displacement_ratio(now.last), pi.displacement_ratio, pi.ratio))
        self._integral = asked - self._expected - pi.kp * (self._expected - now.sensed.ratio)

    def decide(self, now: Situation) -> Decision:
        pi = self._parameters
        self._expected = now.reference - pi.lag * (now.reference - self._expected)
        error = self._expected - now.sensed.ratio
        asked = now.reference + pi.kp * error + self._integral
        wanted = [float(np.interp(asked, pi.ratio, row)) for row in pi.manipulated]
        left_in_table = self._most - asked if error > 0 else asked - self._least
        anti_windup = NUMBERS.clamp(left_in_table * pi.per_fade, 0, self.allocation.anti_windup(wanted, now, error))
        lagging = pi.per_pause * (now.reference - self._expected)
        slowing = max(pi.per_knee * abs(now.reference), 1) * (1 + lagging * lagging)
        self._integral += anti_windup * pi.ki * error / slowing
        return Decision(wanted, integral=self._integral)
