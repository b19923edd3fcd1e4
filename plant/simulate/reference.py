"""The reference integrators: SciPy's stiff solvers, with the exact Jacobian."""

from collections.abc import Callable, Sequence
from functools import partial

import casadi as ca
import numpy as np
from scipy.integrate import solve_ivp

from swashplate.common.kernel import function
from swashplate.common.units import Array
from swashplate.plant.model import Plant
from swashplate.plant.signals import Readings

from .piecewise import TIME_DECIMALS, Piecewise

_TOLERANCE = 1e-9


def _bound(expression: ca.Function, arguments: Sequence[Array], result: Array) -> Callable[[], Array]:
    """Evaluate on fixed arrays, which is many times cheaper than an ordinary CasADi call."""
    buffer, evaluate = expression.buffer()
    for index, argument in enumerate(arguments):
        buffer.set_arg(index, memoryview(argument))  # type: ignore[arg-type, unused-ignore]
    buffer.set_res(0, memoryview(result.reshape(-1)))  # type: ignore[arg-type, unused-ignore]

    def call(_keep_alive: object = buffer) -> Array:
        evaluate()
        return result.copy()

    return call


class ReferenceSimulation:
    """Restarts the solver at every change of the loads, since it would otherwise step over short ones."""

    def __init__(self, method: str, plant: Plant, state: Array, loads: Piecewise) -> None:
        self._method, self._plant, self._loads = method, plant, loads
        self._time, self._segment = 0.0, 0
        self.state = state.copy()
        dynamics, size = plant.dynamics, len(state)
        symbols = dynamics.symbols()
        rates = dynamics.rates(*symbols)
        self._state = state.copy()
        self._command = np.zeros(symbols[1].numel())
        self._load_values = loads.values[0].copy()
        arguments = [self._state, self._command, self._load_values, plant.coefficients]
        self._rates = _bound(function("rates", symbols, [rates]), arguments, np.zeros(size))
        jacobian = function("jacobian", symbols, [ca.jacobian(rates, symbols[0])])
        self._jacobian = _bound(jacobian, arguments, np.zeros((size, size)))
        self._readings = _bound(dynamics.readings, [self.state], np.zeros(len(Readings._fields)))
        self._lagged = _bound(dynamics.lagged, [self.state], np.zeros(len(Readings._fields)))
        self.peak_pressure_bar = 0.0
        self.added_loads = np.zeros(len(self._load_values))  # on top of the table's

    @property
    def lagged(self) -> Readings:
        return Readings._make(self._lagged().tolist())

    @property
    def readings(self) -> Readings:
        return Readings._make(self._readings().tolist())

    def _evaluate(self, expression: Callable[[], Array], time: float, state: Array) -> Array:
        loads, segment = self._loads, self._segment
        self._state[:] = state
        self._load_values[:] = loads.values[segment] + loads.slopes[segment] * (time - loads.starts[segment])
        self._load_values += self.added_loads
        return expression()

    def advance(self, command: Sequence[float], duration_s: float) -> bool:
        self._command[:] = command
        self.peak_pressure_bar = 0.0
        starts = self._loads.starts
        end = round(self._time + duration_s, TIME_DECIMALS)
        while self._time < end:
            changes = self._segment + 1 < len(starts) and starts[self._segment + 1] <= end
            stop = starts[self._segment + 1] if changes else end
            solution = solve_ivp(
                partial(self._evaluate, self._rates),
                (self._time, stop),
                self.state,
                method=self._method,
                jac=partial(self._evaluate, self._jacobian),
                rtol=_TOLERANCE,
                atol=_TOLERANCE * self._plant.typical_state,
            )
            if not (solution.success and np.isfinite(solution.y).all()):
                return False
            for state in solution.y.T[1:]:
                self.state[:] = state
                self.peak_pressure_bar = max(self.peak_pressure_bar, abs(self.readings.pressure_bar))
            self._time = stop
            self._segment = self._segment + int(changes)
        return True
