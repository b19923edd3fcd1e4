"""Where the laws differ between the kinds of machine. The twins are the two sp_variant.h in firmware/laws/."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swashplate.common.units import Array, Value
from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.envelope import Envelope, RigEnvelope, VehicleEnvelope
from swashplate.controller.parameters.situation import Situation


@dataclass(frozen=True)
class RigVariant:
    """Laws give the two displacements themselves, and nothing ramps the reference."""

    envelope: RigEnvelope
    last_names = ("last_pump_cc", "last_motor_cc")
    closing_names = ("last_pump_change_cc", "last_motor_change_cc")
    output_names = ("pump_cc", "motor_cc")

    def origin(self, followed: Sequence[Value]) -> list[Value]:
        """What the net's outputs and the QP's variables are added to. `followed` is the last command, moved along
        with the reference."""
        return [0.0] * len(followed)

    def bound_features(self, now: Situation, followed: Sequence[Value]) -> list[Value]:
        return []

    def later_bounds(self, low: Array, high: Array) -> tuple[Array, Array]:
        """On the planned moves after the first."""
        return low, high

    def steady(self, gains: Array, needed: float, pump_knee: float) -> list[float]:
        """The scaled variables on the conventional schedule that supply the needed ratio."""
        by_pump, by_motor = gains
        pump, motor = (needed - by_motor) / by_pump, 1.0
        if pump > pump_knee and by_motor < 0:
            smallest, largest = self.envelope.allocation.motor_cc
            motor = NUMBERS.clamp((needed - by_pump * pump_knee) / by_motor, smallest / largest, 1)
            pump = (needed - by_motor * motor) / by_pump
        return [NUMBERS.clamp(pump, 0, 1), motor]


@dataclass(frozen=True)
class VehicleVariant:
    """Laws give changes of the displacement ratio, so that rate limits are plain bounds."""

    envelope: VehicleEnvelope
    last_names = ("last_displacement_ratio",)
    closing_names = ("last_change", "least_change", "greatest_change")
    output_names = ("displacement_ratio_change",)

    def origin(self, followed: Sequence[Value]) -> list[Value]:
        return list(followed)

    def bound_features(self, now: Situation, followed: Sequence[Value]) -> list[Value]:
        (origin,), (low,), (high,) = followed, now.low, now.high
        return [low - origin, high - origin]

    def later_bounds(self, low: Array, high: Array) -> tuple[Array, Array]:
        """A forced change is forced only once."""
        return np.minimum(low, 0), np.maximum(high, 0)

    def steady(self, gains: Array, needed: float, pump_knee: float) -> list[float]:
        (gain,) = gains
        return [NUMBERS.clamp(needed / gain, -1, 1)]


Variant = RigVariant | VehicleVariant


def variant_of(envelope: Envelope) -> Variant:
    return RigVariant(envelope) if isinstance(envelope, RigEnvelope) else VehicleVariant(envelope)
