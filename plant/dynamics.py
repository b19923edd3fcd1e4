"""A plant's equations as CasADi functions, which serve every machine of the same structure."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import casadi as ca

from swashplate.common.kernel import Evaluator, Kernel
from swashplate.common.settings import Settings, numbers_in, with_numbers
from swashplate.common.units import Value

from .signals import Actuation, Readings


class Equations(NamedTuple):
    """Expressions in the symbols of one plant. Those that are about the state come in its order."""

    rates: Sequence[Value]
    readings: Readings  # of the state alone
    lagged: Readings  # the same, behind the sensors' lags
    outputs: Mapping[str, Value]  # trace columns: pump_power_kw and motor_power_kw at least
    typical_state: Sequence[Value]  # sizes, of the parameters alone
    first_guess: Sequence[Value]  # a state from which the plant settles under the actuation and loads


Symbols = Mapping[str, ca.SX]
# From the machine's settings with symbols for its numbers, the state, the actuation, the loads and the factors.
WriteEquations = Callable[[Any, Symbols, Actuation, Symbols, Symbols], Equations]
Names = tuple[str, ...]


class Dynamics:
    """`rates` and `outputs` take the state, the actuation, the loads and the coefficients.

    The coefficients are all the terms that depend on parameters alone. They are worked out once for a machine, so
    the compiled code holds no number of the machine's, and costs little more than if it did.
    """

    def __init__(self, write: WriteEquations, settings: Settings, states: Names, loads: Names, factors: Names) -> None:
        self.states = states
        parameters = (*numbers_in(settings), *factors)
        named = [{name: ca.SX.sym(name) for name in each} for each in (states, Actuation._fields, loads, parameters)]
        by_state, by_actuator, by_load, by_parameter = named
        state, actuation, load_vector, parameter_vector = (ca.vertcat(*each.values()) for each in named)
        equations = write(
            with_numbers(settings, by_parameter), by_state, Actuation(**by_actuator), by_load, by_parameter
        )

        per_typical = [1 / size for size in equations.typical_state]
        parts = [equations.rates, equations.outputs.values(), per_typical]
        expressions = [ca.SX(ca.vertcat(*part)) for part in parts]
        (rates, outputs, per_typical), symbols, terms = ca.extract_parametric(
            expressions, parameter_vector, {"extract_trivial": True}
        )
        coefficients = ca.vertcat(*symbols)
        arguments = [state, actuation, load_vector, coefficients]
        self.rates = ca.Function("rates", arguments, [rates])
        self.outputs = ca.Function("outputs", arguments, [outputs])
        self.output_names = tuple(equations.outputs)
        self.readings = ca.Function("readings", [state], [ca.vertcat(*equations.readings)])
        self.lagged = ca.Function("lagged", [state], [ca.vertcat(*equations.lagged)])
        self.per_typical_state = ca.Function("per_typical_state", [coefficients], [per_typical])
        of_parameters = [ca.densify(ca.vertcat(*each)) for each in (terms, equations.typical_state)]
        self.of_parameters = ca.Function("of_parameters", [parameter_vector], of_parameters)
        first_guess = ca.densify(ca.vertcat(*equations.first_guess))
        self.first_guess = ca.Function("first_guess", [actuation, load_vector, parameter_vector], [first_guess])

    def symbols(self) -> tuple[ca.SX, ca.SX, ca.SX, ca.SX]:
        """Fresh symbols for the state, actuation, loads and coefficients."""
        state, actuation, loads, coefficients = (
            ca.SX.sym(name, self.rates.size1_in(index)) for index, name in enumerate("xudc")
        )
        return state, actuation, loads, coefficients

    def readings_of(self, state: ca.SX) -> Readings:
        return Readings(*ca.vertsplit(self.readings(state)))

    def lagged_of(self, state: ca.SX) -> Readings:
        return Readings(*ca.vertsplit(self.lagged(state)))

    @cached_property
    def evaluators(self) -> dict[str, Evaluator]:
        """Fast evaluators of the functions that every run calls, by name."""
        functions = self.first_guess, self.readings, self.lagged
        return {each.name(): Evaluator(each) for each in functions}

    @cached_property
    def parameter_kernel(self) -> Kernel:
        """Compiled, since CasADi's own exp and log round differently on each system."""
        parameters = ca.SX.sym("p", self.of_parameters.size1_in(0))
        return Kernel([parameters], self.of_parameters(parameters))

    @cached_property
    def output_kernel(self) -> Kernel:
        symbols = self.symbols()
        return Kernel(symbols, [self.outputs(*symbols)])


_BY_STRUCTURE: dict[tuple[WriteEquations, Names, Names], Dynamics] = {}


def _words_in(settings: object) -> Names:
    if isinstance(settings, Settings):
        return tuple(word for _, part in settings for word in _words_in(part))
    return (settings,) if isinstance(settings, str) else ()


def shared_dynamics(write: WriteEquations, settings: Settings, states: Names, loads: Names, factors: Names) -> Dynamics:
    """The numbers' names tell the structure: how many points a curve has, and which keys are left out. The words
    choose the components."""
    structure = write, tuple(numbers_in(settings)), _words_in(settings)
    if structure not in _BY_STRUCTURE:
        _BY_STRUCTURE[structure] = Dynamics(write, settings, states, loads, factors)
    return _BY_STRUCTURE[structure]
