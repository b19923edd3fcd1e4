"""Control allocation: how a law's manipulated variables become displacements. Its twins are the two sp_allocation.c.

On the paper's rig a law moves both displacements freely. On a vehicle it moves their ratio, along the conventional
schedule: with stiff oil, leaving the schedule only adds pressure and losses.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array, Value
from swashplate.plant.model import Actuators
from swashplate.plant.signals import Displacements
from swashplate.plant.vehicle.vehicle import Vehicle

from .arithmetic import NUMBERS, Arithmetic
from .situation import Situation

ANTI_WINDUP_FADE = 1e-3  # integral action fades out over this share of a variable's range, before its limit
_DEADBAND_BRIDGE = 0.01


@dataclass(frozen=True)
class Allocation(ABC):
    pump_cc: Annotated[Interval, "cm³/rev", "the pump's range"]
    motor_cc: Annotated[Interval, "cm³/rev", "the motor's range"]
    pump_step_cc: Annotated[float, "cm³/rev", "as far as the pump's swash plate can move in a sample"]
    motor_step_cc: Annotated[float, "cm³/rev", "as far as the motor's swash plate can move in a sample"]
    ranges: Annotated[tuple[Interval, ...], "", "of the manipulated variables"]
    per_fade: Annotated[tuple[float, ...], "", "the reciprocal of the distance over which integral action fades"]

    @property
    def size(self) -> int:
        return len(self.ranges)

    @cached_property
    def low(self) -> Array:
        return np.array([each.low for each in self.ranges], float)

    @cached_property
    def high(self) -> Array:
        return np.array([each.high for each in self.ranges], float)

    @property
    def actuators(self) -> Actuators:
        return Actuators(self.pump_cc, self.motor_cc)

    @abstractmethod
    def manipulated(self, displacements: Displacements, using: Arithmetic = NUMBERS) -> list[Value]: ...

    @abstractmethod
    def displacements(self, manipulated: Sequence[Value], using: Arithmetic = NUMBERS) -> Displacements: ...

    @abstractmethod
    def displacement_ratio(self, manipulated: Sequence[float]) -> float: ...

    @abstractmethod
    def rate_limited(self, manipulated: Sequence[Value], last: Displacements, using: Arithmetic) -> Displacements:
        """The displacements, as far as the swash plates get in a sample."""

    @abstractmethod
    def _room(self, manipulated: Sequence[Value], now: Situation) -> tuple[Value, Value]:
        """How far the ratio can still be raised and lowered, in shares of the variables' ranges."""

    def anti_windup(self, wanted: Sequence[Value], now: Situation, error: Value, using: Arithmetic = NUMBERS) -> Value:
        """The factor on integral action: 1, or less as the output saturates in the direction of the error."""
        above, below = self._room(now.bounded(wanted, using), now)
        return using.min(using.where(error > 0, above, below) / ANTI_WINDUP_FADE, 1)


def per_fade(ranges: Sequence[Interval]) -> tuple[float, ...]:
    return tuple(1 / (ANTI_WINDUP_FADE * each.high) for each in ranges)


@dataclass(frozen=True)
class DirectAllocation(Allocation):
    """The manipulated variables are the displacements, and the swash plates are ideal."""

    @classmethod
    def of(cls, actuators: Actuators) -> Self:
        pump_cc, motor_cc = ranges = actuators.pump_cc, actuators.motor_cc
        return cls(pump_cc, motor_cc, 2 * pump_cc.high, 2 * motor_cc.high, ranges, per_fade(ranges))

    def manipulated(self, displacements: Displacements, using: Arithmetic = NUMBERS) -> list[Value]:
        return list(displacements)

    def displacements(self, manipulated: Sequence[Value], using: Arithmetic = NUMBERS) -> Displacements:
        return Displacements(*manipulated)

    def displacement_ratio(self, manipulated: Sequence[float]) -> float:
        pump_cc, motor_cc = manipulated
        return pump_cc / motor_cc

    def rate_limited(self, manipulated: Sequence[Value], last: Displacements, using: Arithmetic) -> Displacements:
        return self.displacements(manipulated, using)

    def _room(self, manipulated: Sequence[Value], now: Situation) -> tuple[Value, Value]:
        wanted, low, high = (Displacements(*each) for each in (manipulated, now.low, now.high))
        pump_up = (high.pump_cc - wanted.pump_cc) / self.pump_cc.high
        pump_down = (wanted.pump_cc - low.pump_cc) / self.pump_cc.high
        motor_down = (wanted.motor_cc - low.motor_cc) / self.motor_cc.high
        return pump_up + motor_down, pump_down


@dataclass(frozen=True)
class ScheduledAllocation(Allocation):
    """The one manipulated variable is the pump's displacement over the motor's: pump first, then motor."""

    deadband: Annotated[float, "", "the share of the pump's command that its valve ignores, and that is added"]
    bridge: Annotated[float, "", "the share of the stroke over which the deadband is crossed, so that it is no jump"]

    @classmethod
    def of(cls, vehicle: Vehicle, sample_time_s: float) -> Self:
        actuators, sheet = vehicle.plant.actuators, vehicle.sheet
        ranges = (Interval.either_way(actuators.top_ratio),)
        return cls(
            actuators.pump_cc,
            actuators.motor_cc,
            pump_step_cc=actuators.pump_cc.high / sheet.swash.pump_stroke_time_s * sample_time_s,
            motor_step_cc=actuators.motor_cc.high * sheet.motor_stroke_rate * sample_time_s,
            ranges=ranges,
            per_fade=per_fade(ranges),
            deadband=sheet.swash.deadband_pct / 100,
            bridge=_DEADBAND_BRIDGE,
        )

    def manipulated(self, displacements: Displacements, using: Arithmetic = NUMBERS) -> list[Value]:
        (pump_cc, motor_cc), largest = displacements, self.pump_cc.high
        bridged_cc = largest * (self.deadband + self.bridge * (1 - self.deadband))
        ignored_cc = self.deadband * largest * using.clamp(pump_cc / bridged_cc, -1, 1)
        return [(pump_cc - ignored_cc) / ((1 - self.deadband) * motor_cc)]

    def displacements(self, manipulated: Sequence[Value], using: Arithmetic = NUMBERS) -> Displacements:
        (ratio,) = manipulated
        motor_cc = self._scheduled_motor_cc(ratio, using)
        return Displacements(self._pump_command_cc(ratio * motor_cc / self.pump_cc.high, using), motor_cc)

    def displacement_ratio(self, manipulated: Sequence[float]) -> float:
        (ratio,) = manipulated
        return ratio

    def rate_limited(self, manipulated: Sequence[Value], last: Displacements, using: Arithmetic) -> Displacements:
        """While the motor cannot keep up with its schedule, the pump makes up for it."""
        (ratio,) = manipulated
        motor_cc = _toward(self._scheduled_motor_cc(ratio, using), last.motor_cc, self.motor_step_cc, using)
        stroke = using.clamp(ratio * motor_cc / self.pump_cc.high, -1, 1)
        pump_cc = _toward(self._pump_command_cc(stroke, using), last.pump_cc, self.pump_step_cc, using)
        return Displacements(pump_cc, motor_cc)

    def _scheduled_motor_cc(self, ratio: Value, using: Arithmetic) -> Value:
        return self.pump_cc.high / using.max(using.abs(ratio), self.pump_cc.high / self.motor_cc.high)

    def _pump_command_cc(self, stroke: Value, using: Arithmetic) -> Value:
        added = self.deadband * using.clamp(stroke / self.bridge, -1, 1)
        return self.pump_cc.high * (stroke * (1 - self.deadband) + added)

    def _room(self, manipulated: Sequence[Value], now: Situation) -> tuple[Value, Value]:
        (ratio,), (low,), (high,), (whole,) = manipulated, now.low, now.high, self.ranges
        return (high - ratio) / whole.high, (ratio - low) / whole.high


def _toward(wanted: Value, last: Value, step: float, using: Arithmetic) -> Value:
    return using.clamp(wanted, last - step, last + step)
