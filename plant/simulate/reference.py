"""The reference integrators: SciPy's stiff solvers, with the exact Jacobian."""

from collections.abc import Sequence

import casadi as ca
import numpy as np
from scipy.integrate import solve_ivp

from swashplate.common.kernel import Evaluator, function
from swashplate.common.units import Array
from swashplate.plant.model import Plant
from swashplate.plant.signals import Readings

from .piecewise import TIME_DECIMALS, Piecewise

_TOLERANCE = 1e-9


class ReferenceSimulation:
    """Restarts the solver at every change of the loads, since it would otherwise step over short ones."""

    def __init__(self, method: str, plant: Plant, state: Array, loads: Piecewise) -> None:
        self._method, self._plant, self._loads = method, plant, loads
        self._time, self._segment = 0.0, 0
        self.state = state.copy()
        symbols = plant.dynamics.symbols()
        rates = plant.dynamics.rates(*symbols)
        self._rates = Evaluator(function("rates", symbols, [rates]))
        self._jacobian = Evaluator(function("jacobian", symbols, [ca.jacobian(rates, symbols[0])]))
        self._command = np.zeros(symbols[1].numel())
        self.peak_pressure_bar = 0.0
        self.added_loads = np.zeros(len(plant.loads))  # on top of the table's

    @property
    def lagged(self) -> Readings:
        return self._read("lagged")

    @property
    def readings(self) -> Readings:
        return self._read("readings")

    def _read(self, name: str) -> Readings:
        return Readings._make(self._plant.dynamics.evaluators[name](self.state)[0].tolist())

    def _loads_at(self, time: float) -> Array:
        loads, segment = self._loads, self._segment
        scheduled: Array = loads.values[segment] + loads.slopes[segment] * (time - loads.starts[segment])
        return scheduled + self.added_loads

    def _rates_at(self, time: float, state: Array) -> Array:
        return self._rates(state, self._command, self._loads_at(time), self._plant.coefficients)[0]

    def _jacobian_at(self, time: float, state: Array) -> Array:
        (flat,) = self._jacobian(state, self._command, self._loads_at(time), self._plant.coefficients)
        return flat.reshape(len(state), -1)

    def advance(self, command: Sequence[float], duration_s: float) -> bool:
        self._command[:] = command
        self.peak_pressure_bar = 0.0
        starts = self._loads.starts
        end = round(self._time + duration_s, TIME_DECIMALS)
        while self._time < end:
            changes = self._segment + 1 < len(starts) and starts[self._segment + 1] <= end
            stop = starts[self._segment + 1] if changes else end
            solution = solve_ivp(
                self._rates_at,
                (self._time, stop),
                self.state,
                method=self._method,
                jac=self._jacobian_at,
                rtol=_TOLERANCE,
                atol=_TOLERANCE * self._plant.typical_state,
            )
            if not (solution.success and np.isfinite(solution.y).all()):
                return False
            for state in solution.y.T[1:]:
                self.state[:] = state
                self.peak_pressure_bar = max(self.peak_pressure_bar, abs(self.readings.pressure_bar))
            self._time = stop
            self._segment += int(changes)
        return True
