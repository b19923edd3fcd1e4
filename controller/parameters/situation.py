"""What a law of the paper's rig is given. Its twin is firmware/drive/rig/sp_situation.h."""

from collections.abc import Sequence
from typing import NamedTuple

from swashplate.common.units import Value

from .arithmetic import NUMBERS, Arithmetic

NEUTRAL_RATIO = 1e-3  # a smaller reference asks for a stop
NEUTRAL_KMH = 0.01


class Sensed(NamedTuple):
    pressure_bar: Value
    pump_rpm: Value
    motor_rpm: Value
    ratio: Value


class Situation(NamedTuple):
    reference: Value
    sensed: Sensed
    last: Sequence[Value]  # the manipulated variables last issued
    low: Sequence[Value]  # the bounds on the next
    high: Sequence[Value]

    def bounded(self, wanted: Sequence[Value], using: Arithmetic = NUMBERS) -> list[Value]:
        return [using.clamp(*each) for each in zip(wanted, self.low, self.high, strict=True)]
