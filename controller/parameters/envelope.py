"""What a law of the paper's rig runs in: a sample time, and the ranges of the two displacements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from swashplate.common.units import Value
from swashplate.plant.signals import LEAST_PUMP_RPM, Displacements, Readings

from .allocation import Allocation
from .arithmetic import NUMBERS, Arithmetic
from .situation import Sensed, Situation
from .stack import ControlStack


@dataclass(frozen=True)
class Envelope:
    sample_time_s: float
    allocation: Allocation

    @classmethod
    def of(cls, stack: ControlStack) -> Self:
        return cls(stack.sample_time_s, stack.record(Allocation))

    def situation(
        self, reference: Value, readings: Readings, last: Displacements, using: Arithmetic = NUMBERS
    ) -> Situation:
        ratio = readings.motor_rpm / using.max(readings.pump_rpm, LEAST_PUMP_RPM)
        low, high = zip(*self.allocation.ranges, strict=True)
        return Situation(reference, Sensed(**readings._asdict(), ratio=ratio), list(last), low, high)

    def issue(self, wanted: Sequence[Value], now: Situation, using: Arithmetic = NUMBERS) -> Displacements:
        """Within their ranges."""
        return Displacements(*now.bounded(wanted, using))
