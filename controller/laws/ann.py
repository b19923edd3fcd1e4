"""The rig's distilled law: a tanh net with a short memory and integral action. Its twin is firmware/laws/rig/sp_ann.c.

The law is written once, in CasADi. Stepping it, training it through the loop and linearising it all use `AnnLaw.step`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import casadi as ca
import numpy as np

from swashplate.common.kernel import Kernel
from swashplate.common.signal import Interval
from swashplate.common.units import Value
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.situation import Sensed, Situation
from swashplate.plant.signals import Displacements

from .law import Decision, Law
from .network import Network, layers_symbolic, weight_count

FEATURES = 12


class Watched(NamedTuple):
    """The signals that the net sees, each with its change."""

    ratio: Value
    pressure_bar: Value
    pump_rpm: Value


class AnnMemory(NamedTuple):
    integral: Value
    recent_change: Value  # of the reference
    reference: Value
    noise: Value  # the ratio's mean change in a sample
    watched: Watched
    manipulated: Sequence[Value]  # as they were a sample before the last

    @classmethod
    def of(cls, values: Sequence[Value]) -> Self:
        integral, recent_change, reference, noise, ratio, pressure_bar, pump_rpm, *manipulated = values
        return cls(integral, recent_change, reference, noise, Watched(ratio, pressure_bar, pump_rpm), manipulated)

    def flat(self) -> list[Value]:
        return [self.integral, self.recent_change, self.reference, self.noise, *self.watched, *self.manipulated]


class Outcome(NamedTuple):
    wanted: ca.SX  # the manipulated variables, before their bounds
    memory: ca.SX
    features: ca.SX


@dataclass(frozen=True)
class AnnParameters:
    error_limit: Annotated[float, "", "a larger error, or change of the reference, looks the same to the net"]
    integral_gain: Annotated[float, "1/sample", "slow beside the net, which does the transients"]
    integral_band: Annotated[float, "", "a larger error counts as this one, so that transients add little"]
    integral_limit: Annotated[float, "", "more than wear needs"]
    recent_decay: Annotated[float, "1/sample", "what is left of the reference's recent change after a sample"]
    integral_pause: Annotated[
        float, "", "it is for steady errors, and slows by 1 + this times the recent change squared"
    ]
    noise_margin: Annotated[
        float, "", "after a change it aims short by this many times the noise, which would overshoot"
    ]
    noise_margin_span: Annotated[float, "", "the recent change from which that margin is in full"]
    noise_gain: Annotated[float, "1/sample", "of the noise's estimate"]
    noise_floor: Annotated[float, "", "lets that estimate rise from zero"]


@dataclass(frozen=True)
class TrainingRange:
    """Outside it, the net is not trusted."""

    ratio: Annotated[Interval, "", "met in training, with a margin"]
    pressure_bar: Annotated[Interval, "bar", "the same"]
    pump_rpm: Annotated[Interval, "rev/min", "the same"]


@dataclass(frozen=True)
class AnnLaw:
    """All of the controller but the net's numbers, which are passed in so that one compiled law serves any net."""

    widths: tuple[int, ...]
    envelope: Envelope
    parameters: AnnParameters

    @property
    def feature_names(self) -> tuple[str, ...]:
        errors, last = ("shifted_error", "recent_ratio_ref_change"), ("last_pump_cc", "last_motor_cc")
        changes = "ratio_change", "pressure_change_bar", "pump_speed_change_rpm"
        return (*errors, *Watched._fields, *last, *changes, "last_pump_change_cc", "last_motor_change_cc")

    @property
    def output_names(self) -> tuple[str, ...]:
        return Displacements._fields

    @property
    def memory_size(self) -> int:
        return len(AnnMemory(0, 0, 0, 0, Watched(0, 0, 0), self.envelope.allocation.ranges).flat())

    def symbols(self) -> tuple[ca.SX, ca.SX]:
        """Fresh symbols for `Network.weights` and `Network.scalings`."""
        scalings = 2 * (self.widths[0] + self.widths[-1])
        return ca.SX.sym("weights", weight_count(self.widths)), ca.SX.sym("scalings", scalings)

    def at_rest(self, now: Situation) -> AnnMemory:
        return AnnMemory(0.0, 0.0, now.reference, 0.0, watched(now), now.last)

    def step(self, now: Situation, memory: ca.SX, weights: ca.SX, scalings: ca.SX) -> Outcome:
        ann, before = self.parameters, AnnMemory.of(ca.vertsplit(memory))
        error, jump = now.reference - now.sensed.ratio, now.reference - before.reference
        recent_change = ann.recent_decay * before.recent_change + jump
        # What the integral has learnt belongs to the old ratio, so a step clears it.
        integral = before.integral / (1 + (ann.integral_pause * jump**2) ** 2)
        noise = self._noise(before, now.sensed.ratio)
        shortfall = ann.noise_margin * noise * _within(recent_change / ann.noise_margin_span, 1)

        tracked = ca.vertcat(*watched(now), *now.last)
        shifted_error = _within(error + (integral - shortfall), ann.error_limit)
        changes = tracked - ca.vertcat(*before.watched, *before.manipulated)
        errors = ca.vertcat(shifted_error, _within(recent_change, ann.error_limit))
        features = ca.vertcat(errors, tracked, changes)
        wanted = layers_symbolic(self.widths, features, weights, scalings)

        anti_windup = self.envelope.allocation.anti_windup(ca.vertsplit(wanted), now, error, SYMBOLS)
        pause = 1 + ann.integral_pause * recent_change**2
        growth = anti_windup / pause * ann.integral_gain * _within(error, ann.integral_band)
        integral = _within(integral + growth, ann.integral_limit)
        after = AnnMemory(integral, recent_change, now.reference, noise, watched(now), now.last)
        return Outcome(wanted, ca.vertcat(*after.flat()), features)

    def _noise(self, before: AnnMemory, ratio: Value) -> Value:
        """A transient can only double the estimate's input, so it barely counts as noise."""
        change = ca.fmin(ca.fabs(ratio - before.watched.ratio), 2 * before.noise + self.parameters.noise_floor)
        return before.noise + self.parameters.noise_gain * (change - before.noise)

    @cached_property
    def kernel(self) -> Kernel:
        """Its first argument is a Situation, flattened."""
        reference, sensed = ca.SX.sym("reference"), ca.SX.sym("sensed", len(Sensed._fields))
        manipulated = [ca.SX.sym(name, self.envelope.allocation.size) for name in ("last", "low", "high")]
        now = Situation(reference, Sensed(*ca.vertsplit(sensed)), *map(ca.vertsplit, manipulated))
        memory, numbers = ca.SX.sym("memory", self.memory_size), self.symbols()
        return Kernel([ca.vertcat(reference, sensed, *manipulated), memory, *numbers], self.step(now, memory, *numbers))


def watched(now: Situation) -> Watched:
    return Watched(now.sensed.ratio, now.sensed.pressure_bar, now.sensed.pump_rpm)


def _within(value: Value, limit: float) -> Value:
    return SYMBOLS.clamp(value, -limit, limit)


class Ann(Law):
    def __init__(self, law: AnnLaw, network: Network) -> None:
        super().__init__(law.envelope)
        self.law, self.network, self._scalings = law, network, network.scalings

    def start(self, now: Situation) -> None:
        self.memory = self.law.at_rest(now)

    def decide(self, now: Situation) -> Decision:
        flat = np.array([now.reference, *now.sensed, *now.last, *now.low, *now.high])
        (wanted,), (memory,), (self.features,) = self.law.kernel(
            flat, np.array(self.memory.flat()), self.network.weights, self._scalings
        )
        self.memory = AnnMemory.of(memory.tolist())
        return Decision(wanted.tolist(), integral=self.memory.integral)
