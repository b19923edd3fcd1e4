"""Control allocation: how a law's output becomes displacements. The C is in the two sp_allocation.c.

On the paper's rig a law moves both displacements freely. On a vehicle it moves their ratio, along the conventional
schedule: with stiff oil, leaving the schedule only adds pressure and losses.
"""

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
_DEADBAND_BRIDGE, _DESTROKE_FACTOR = 0.01, 3.0


@dataclass(frozen=True)
class Allocation:
    """The rig's. Its manipulated variables are the displacements, and its swash plates are ideal."""

    pump_cc: Annotated[Interval, "cm³/rev", "the pump's range"]
    motor_cc: Annotated[Interval, "cm³/rev", "the motor's range"]
    pump_step_cc: Annotated[float, "cm³/rev", "largest change of the pump's command in a sample"]
    motor_step_cc: Annotated[float, "cm³/rev", "largest change of the motor's command in a sample"]
    ranges: Annotated[tuple[Interval, ...], "", "ranges of the manipulated variables"]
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

    @classmethod
    def of(cls, actuators: Actuators) -> Self:
        pump_cc, motor_cc = ranges = actuators.pump_cc, actuators.motor_cc
        per_fade = tuple(1 / (ANTI_WINDUP_FADE * each.high) for each in ranges)
        return cls(pump_cc, motor_cc, 2 * pump_cc.high, 2 * motor_cc.high, ranges, per_fade)

    def anti_windup(self, wanted: Sequence[Value], now: Situation, error: Value, using: Arithmetic = NUMBERS) -> Value:
        """The factor on integral action: 1, or less as the output saturates in the direction of the error."""
        above, below = self._room(now.bounded(wanted, using), now)
        return using.min(using.where(error > 0, above, below) / ANTI_WINDUP_FADE, 1)

    def _room(self, manipulated: Sequence[Value], now: Situation) -> tuple[Value, Value]:
        """How far the ratio can still be raised and lowered, in shares of the variables' ranges."""
        wanted, low, high = (Displacements(*each) for each in (manipulated, now.low, now.high))
        pump_up = (high.pump_cc - wanted.pump_cc) / self.pump_cc.high
        pump_down = (wanted.pump_cc - low.pump_cc) / self.pump_cc.high
        motor_down = (wanted.motor_cc - low.motor_cc) / self.motor_cc.high
        return pump_up + motor_down, pump_down


@dataclass(frozen=True)
class ScheduledAllocation:
    """A vehicle's. Its logic is in C only: the pump strokes first, and then the motor."""

    pump_cc: Annotated[Interval, "cm³/rev", "the pump's range"]
    motor_cc: Annotated[Interval, "cm³/rev", "the motor's range"]
    pump_step_cc: Annotated[float, "cm³/rev", "largest change of the pump's command in a sample"]
    motor_step_cc: Annotated[float, "cm³/rev", "largest change of the motor's command in a sample"]
    destroke_factor: Annotated[float, "", "factor on the pump's stroke rate, for a falling command"]
    deadband: Annotated[float, "", "dead-band compensation, as a share of the pump's command"]
    bridge: Annotated[float, "", "stroke over which that compensation ramps in, to avoid a jump"]
    unpowered_motor_cc: Annotated[float, "cm³/rev", "where the motor rests with no current"]
    powered_motor_cc: Annotated[float, "cm³/rev", "the motor's displacement at its coil's end current"]

    @classmethod
    def of(cls, vehicle: Vehicle, sample_time_s: float) -> Self:
        actuators, sheet = vehicle.plant.actuators, vehicle.sheet
        unpowered_cc, powered_cc = sheet.valves.motor_ends(actuators.motor_cc)
        return cls(
            actuators.pump_cc,
            actuators.motor_cc,
            pump_step_cc=_DESTROKE_FACTOR * actuators.pump_cc.high / sheet.swash.pump_stroke_time_s * sample_time_s,
            motor_step_cc=actuators.motor_cc.high * sheet.motor_stroke_rate * sample_time_s,
            destroke_factor=_DESTROKE_FACTOR,
            deadband=sheet.swash.deadband_pct / 100,
            bridge=_DEADBAND_BRIDGE,
            unpowered_motor_cc=unpowered_cc,
            powered_motor_cc=powered_cc,
        )
