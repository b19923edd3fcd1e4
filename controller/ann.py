"""The distilled controller: a tanh net with a short memory and integral action. firmware/sp_ann.c is its twin.

The law is written once, in CasADi. Stepping it, training it through the loop and linearising it all use `AnnLaw.step`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import casadi as ca
import numpy as np

from ..plant.kernel import Kernel
from ..plant.model import Actuators
from ..plant.units import Array
from .network import Network, layers_symbolic
from .records import LEAST_PUMP_RPM, Command, Measurement, ratio_of

FEATURES = (
    "error_with_integral",
    "recent_ratio_ref_change",
    "ratio",
    "pressure_bar",
    "pump_rpm",
    "last_pump_cc",
    "last_motor_cc",
    "ratio_change",
    "pressure_change_bar",
    "pump_speed_change_rpm",
    "last_pump_change_cc",
    "last_motor_change_cc",
)
SENSED = 5  # the features that are given both as they are and as their change
MEMORY = 3 + SENSED  # the integral, the recent change of the reference, the last reference, and the last of those
_AT_END = 1e-3  # a displacement this near its limit counts as there, whatever the rounding


class Outcome(NamedTuple):
    wanted: ca.SX  # the net's displacements
    command: ca.SX  # those, within their limits
    memory: ca.SX
    features: ca.SX


@dataclass(frozen=True)
class AnnLaw:
    """All of the controller but the net's numbers, which are passed in so that one compiled law serves any net."""

    widths: tuple[int, ...]
    actuators: Actuators
    integral_gain: float  # for each sample
    integral_band: float  # a larger error counts as this one, so that transients add little
    integral_limit: float
    recent_decay: float

    @property
    def pump_at_end_cc(self) -> tuple[float, float]:
        low, high = self.actuators.pump_cc
        return low + _AT_END * high, high - _AT_END * high

    @property
    def motor_at_end_cc(self) -> float:
        return self.actuators.motor_cc[0] * (1 + _AT_END)

    def symbols(self) -> tuple[ca.SX, ca.SX]:
        """Fresh symbols for `Network.weights` and `Network.scalings`."""
        weights = sum((fan_in + 1) * units for fan_in, units in zip(self.widths, self.widths[1:], strict=False))
        return ca.SX.sym("weights", weights), ca.SX.sym("scalings", 2 * (self.widths[0] + self.widths[-1]))

    def step(self, measurement: ca.SX, last_command: ca.SX, memory: ca.SX, weights: ca.SX, scalings: ca.SX) -> Outcome:
        reference, pressure, pump_rpm, motor_rpm = ca.vertsplit(measurement)
        integral, recent, last_reference = ca.vertsplit(memory[:3])
        ratio = motor_rpm / ca.fmax(pump_rpm, LEAST_PUMP_RPM)
        error = reference - ratio
        recent = self.recent_decay * recent + (reference - last_reference)
        sensed = ca.vertcat(ratio, pressure, pump_rpm, last_command)
        features = ca.vertcat(error + integral, recent, sensed, sensed - memory[3:])

        wanted = layers_symbolic(self.widths, features, weights, scalings)
        command = ca.fmin(ca.fmax(wanted, self.actuators.low), self.actuators.high)

        growth = self.integral_gain * _within(error, self.integral_band)
        integral = _within(integral + ca.if_else(self._exhausted(last_command, error), 0, growth), self.integral_limit)
        return Outcome(wanted, command, ca.vertcat(integral, recent, reference, sensed), features)

    def _exhausted(self, command: ca.SX, error: ca.SX) -> ca.SX:
        """Whether the displacements have no more ratio to give in the direction of the error."""
        smallest_motor = command[1] <= self.motor_at_end_cc
        at_top = ca.logic_and(command[0] >= self.pump_at_end_cc[1], smallest_motor)
        at_bottom = ca.logic_and(
            command[0] <= self.pump_at_end_cc[0], ca.logic_or(smallest_motor, self.actuators.one_way)
        )
        return ca.if_else(error > 0, at_top, at_bottom)

    @cached_property
    def kernel(self) -> Kernel:
        inputs = [ca.SX.sym("measurement", 4), ca.SX.sym("last", 2), ca.SX.sym("memory", MEMORY), *self.symbols()]
        return Kernel(inputs, self.step(*inputs)[1:])


def _within(value: ca.SX, limit: float) -> ca.SX:
    return ca.fmin(ca.fmax(value, -limit), limit)


def memory_at_rest(measurement: Measurement, command: Command) -> Array:
    sensed = [ratio_of(measurement), measurement.pressure_bar, measurement.pump_rpm, *command[:2]]
    return np.array([0.0, 0.0, measurement.ratio_ref, *sensed])


class Ann:
    def __init__(self, law: AnnLaw, network: Network) -> None:
        self.law, self.network, self._scalings = law, network, network.scalings

    def reset(self, measurement: Measurement, command: Command) -> None:
        self.previous, self.memory = command, memory_at_rest(measurement, command)

    def step(self, measurement: Measurement) -> Command:
        inputs = np.array(measurement), np.array(self.previous[:2]), self.memory, self.network.weights, self._scalings
        command, self.memory, self.features = (rows[0] for rows in self.law.kernel(*inputs))
        self.previous = Command(float(command[0]), float(command[1]), integral=float(self.memory[0]))
        return self.previous
