"""Feedforward plus PI, on the paper's rig. Its twin is firmware/laws/rig/sp_pi.c."""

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
    per_fade: Annotated[float, "", "the reciprocal of the ratio over which integral action fades at the table's ends"]


@dataclass(frozen=True, eq=False)
class PiDesign:
    ratios: Array
    manipulated: Array  # a row for each ratio
    envelope: Envelope
    kp: float
    ki_per_s: float

    @property
    def parameters(self) -> PiParameters:
        return PiParameters(
            ratio=self.ratios,
            manipulated=self.manipulated.T,
            displacement_ratio=np.divide(*self.manipulated.T),
            kp=self.kp,
            ki=self.ki_per_s * self.envelope.sample_time_s,
            per_fade=1 / ANTI_WINDUP_FADE,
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
        pi, (pump_cc, motor_cc) = self._parameters, now.last
        asked = float(np.interp(pump_cc / motor_cc, pi.displacement_ratio, pi.ratio))
        self._integral = asked - now.reference - pi.kp * (now.reference - now.sensed.ratio)

    def decide(self, now: Situation) -> Decision:
        pi, error = self._parameters, now.reference - now.sensed.ratio
        asked = now.reference + pi.kp * error + self._integral
        wanted = [float(np.interp(asked, pi.ratio, row)) for row in pi.manipulated]
        left_in_table = self._most - asked if error > 0 else asked - self._least
        anti_windup = NUMBERS.clamp(left_in_table * pi.per_fade, 0, self.allocation.anti_windup(wanted, now, error))
        self._integral += anti_windup * pi.ki * error
        return Decision(wanted, integral=self._integral)
