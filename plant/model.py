"""A plant: its equations, and the values of their parameters. Everything else in the toolkit is derived from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from swashplate.common.signal import Interval, Signal
from swashplate.common.units import Array

from .dynamics import Dynamics
from .signals import Actuation, Displacements

ENGINE_DEMAND, TEMPERATURE, WEAR = "engine_demand_rpm", "oil_temperature_c", "pump_wear"


@dataclass(frozen=True)
class Load(Signal):
    """A scenario column that acts on the plant."""

    slow: bool = False  # random scenarios draw it once, not again and again


PUMP_WEAR = Load(WEAR, "", "the share of the pump's flow that is lost to wear", Interval(0, 0.9), default=0)


@dataclass(frozen=True)
class Actuators:
    """The displacements' limits, and the conventional schedule through them: pump first, then motor."""

    pump_cc: Interval
    motor_cc: Interval
    two_position: bool = False  # the motor rests only at its ends

    @property
    def low(self) -> Array:
        return np.array([self.pump_cc.low, self.motor_cc.low])

    @property
    def high(self) -> Array:
        return np.array([self.pump_cc.high, self.motor_cc.high])

    @property
    def one_way(self) -> bool:
        return self.pump_cc.low == 0

    @property
    def has_variable_motor(self) -> bool:
        return self.motor_cc.low < self.motor_cc.high

    @property
    def knee(self) -> float:
        """The ratio of the displacements at which the motor takes over from the pump."""
        return self.pump_cc.high / self.motor_cc.high

    @property
    def top_ratio(self) -> float:
        """The largest ratio of the pump's displacement to the motor's."""
        return self.pump_cc.high / self.motor_cc.low

    @property
    def stroke_range(self) -> Interval:
        """Stroke is the place on the schedule: 0 is neutral, 1 the full pump, 2 the smallest motor too."""
        top = 2.0 if self.has_variable_motor else 1.0
        return Interval(0.0 if self.one_way else -top, top)

    def at_stroke(self, stroke: float) -> Displacements:
        pump_share = min(max(stroke, -1.0), 1.0)
        motor_travel = min(max(abs(stroke) - 1.0, 0.0), 1.0)
        smallest, largest = self.motor_cc
        if self.two_position and motor_travel:  # The pump strokes again, from where it gives the knee's ratio.
            share = smallest / largest
            return Displacements(pump_share * (share + motor_travel * (1 - share)) * self.pump_cc.high, smallest)
        return Displacements(pump_share * self.pump_cc.high, largest - motor_travel * (largest - smallest))


@dataclass(frozen=True, eq=False)
class Plant:
    """States are SI. Actuation, loads, readings and parameters are in the units of their names."""

    dynamics: Dynamics
    parameters: Mapping[str, float]  # the machine's numbers by their keys in the project file, and the factors
    factors: tuple[str, ...]  # the parameters that multiply an uncertain term, and are 1 as designed
    play: tuple[str, ...]  # the parameters that make the plant ignore a small move
    loads: Mapping[str, Load]
    actuators: Actuators
    stall_rpm: float

    def varied(self, parameters: Mapping[str, float]) -> Self:
        """The same equations with other values, which needs no new compile."""
        if unknown := parameters.keys() - self.parameters.keys():
            raise KeyError(f"the plant has no parameters {sorted(unknown)}")
        return replace(self, parameters={**self.parameters, **parameters}) if parameters else self

    def without_play(self) -> Self:
        """Without hysteresis, inside which a linearised plant would not respond to its input."""
        return self.varied(dict.fromkeys(self.play, 0.0))

    @property
    def coefficients(self) -> Array:
        return self._of_parameters[0]

    @property
    def typical_state(self) -> Array:
        return self._of_parameters[1]

    @cached_property
    def _of_parameters(self) -> list[Array]:
        return [row for (row,) in self.dynamics.parameter_kernel(self._parameter_vector)]

    @cached_property
    def _parameter_vector(self) -> Array:
        return np.array(list(self.parameters.values()))

    def first_guess(self, actuation: Actuation, loads: Array) -> Array:
        """A state from which the plant settles."""
        return self.dynamics.evaluators["first_guess"](actuation, loads, self._parameter_vector)[0]

    def outputs(self, states: Array, actuations: Array, loads: Array) -> dict[str, Array]:
        (table,) = self.dynamics.output_kernel(states, actuations, loads, self.coefficients)
        return dict(zip(self.dynamics.output_names, table.T, strict=True))

    def named_loads(self, loads: Array) -> dict[str, Any]:
        """The loads by name, from one row or from a table of rows."""
        return dict(zip(self.loads, loads.T, strict=True))

    def load_values(self, named: Mapping[str, Any]) -> Array:
        """The inverse of `named_loads`. A load that is left out has its default."""
        values = [named.get(name, load.default) for name, load in self.loads.items()]
        table = np.empty((*np.broadcast(*values).shape, len(values)))
        for place, value in enumerate(values):
            table[..., place] = value
        return table
