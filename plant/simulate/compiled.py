"""The default integrator: an adaptive, L-stable Rosenbrock method, compiled from the plant's equations."""

import ctypes
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np
from numpy.typing import NDArray

from swashplate.common.kernel import compile_with, function
from swashplate.common.units import Array
from swashplate.plant.dynamics import Dynamics
from swashplate.plant.model import Plant
from swashplate.plant.signals import Actuation, Readings

from .piecewise import Piecewise

DRIVER = Path(__file__).with_name("integrator.c")
_COMMANDS = len(Actuation._fields)
TOLERANCE = 1e-7  # of each step, relative to the states' typical sizes
FIRST_STEP_S = 1e-3

# The L-stable fourth-order method of ROS4, with its embedded third-order error estimate
# (Hairer and Wanner, Solving Ordinary Differential Equations II, section IV.7).
_GAMMA = 0.57282
_POINT = ((), (2.0,), (1.867943637803922, 0.2344449711399156), (1.867943637803922, 0.2344449711399156, 0.0))
_COUPLING = (
    (),
    (-7.137615036412310,),
    (2.580708087951457, 0.6515950076447975),
    (-2.137148994382534, -0.3214669691237626, -0.6949742501781779),
)
_SOLUTION = (2.255570073418735, 0.2870493262186792, 0.4353179431840180, 1.093502252409163)
_ERROR = (-0.2815431932141155, -0.07276199124938920, -0.1082196201495311, -1.093502252409163)
_SENSITIVITY_GAMMA = 1 - 0.5**0.5

Runs = NDArray[Any]  # records, as `plant_run` in integrator.c


def _combine(weights: Sequence[float], stages: Sequence[ca.SX]) -> ca.SX:
    return sum(weight * stage for weight, stage in zip(weights, stages, strict=True))


def _solver(matrix: ca.SX) -> Callable[[ca.SX], ca.SX]:
    """Sparse LU from the last row up, without pivoting. A small pivot shows as a large error, and the step is cut."""
    size = matrix.size1()
    rows = [{j: matrix[i, j] for j in range(size) if not matrix[i, j].is_zero()} for i in range(size)]
    eliminations, per_pivot = [], {}
    for k in reversed(range(size)):
        per_pivot[k] = 1 / rows[k].pop(k)
        for i in (i for i in range(k) if k in rows[i]):
            share = rows[i].pop(k) * per_pivot[k]
            eliminations.append((i, k, share))
            rows[i] |= {j: rows[i].get(j, 0) - share * entry for j, entry in rows[k].items()}

    def solve(right_sides: ca.SX) -> ca.SX:
        values = ca.vertsplit(right_sides)
        for i, k, share in eliminations:
            values[i] -= share * values[k]
        for k in range(size):
            values[k] = (values[k] - sum(entry * values[j] for j, entry in rows[k].items())) * per_pivot[k]
        return ca.vertcat(*values)

    return solve


def _step_inputs(dynamics: Dynamics) -> list[ca.SX]:
    state, command, loads, coefficients = dynamics.symbols()
    return [state, command, loads, ca.SX.sym("slopes", loads.numel()), coefficients, ca.SX.sym("step")]


def rosenbrock_step(dynamics: Dynamics, as_change: bool = False) -> ca.Function:
    """Gives the state after the step, or its change; the readings there; and the estimate of its error."""
    state, command, loads, slopes, coefficients, step = inputs = _step_inputs(dynamics)
    # Time joins the states, so that ramped loads cost no order.
    time = ca.SX.sym("time")
    timed, start = ca.vertcat(state, time), ca.vertcat(state, 0)
    rates = ca.vertcat(dynamics.rates(state, command, loads + slopes * time, coefficients), 1)
    solve = _solver(ca.SX.eye(timed.numel()) / (_GAMMA * step) - ca.substitute(ca.jacobian(rates, timed), time, 0))
    stages: list[ca.SX] = []
    for point, coupling in zip(_POINT, _COUPLING, strict=True):
        slope = ca.substitute(rates, timed, start + _combine(point, stages))
        stages.append(solve(slope + _combine(coupling, stages) * (1 / step)))
    change = _combine(_SOLUTION, stages)[:-1]
    after = state + change
    error = ca.norm_2(_combine(_ERROR, stages)[:-1] * dynamics.per_typical_state(coefficients))
    readings = ca.vertcat(dynamics.readings(after), dynamics.lagged(after))
    return function("rosenbrock_step", inputs, [change if as_change else after, readings, error])


def _sensitivity_step(dynamics: Dynamics) -> ca.Function:
    """Carries the state's derivative by the first state and the command over a step, from the step's midpoint.

    The variational equation is linear, and takes an L-stable step of second order with its matrices held.
    """
    state, command, loads, slopes, coefficients, step = inputs = _step_inputs(dynamics)
    rates = dynamics.rates(state, command, loads + slopes * step / 2, coefficients)
    size = state.numel()
    flat = ca.SX.sym("sensitivity", size * (size + _COMMANDS))
    before = ca.reshape(flat, size + _COMMANDS, size).T
    solve = _solver(ca.SX.eye(size) - _SENSITIVITY_GAMMA * step * ca.jacobian(rates, state))
    forcing = ca.horzcat(ca.SX(size, size), _SENSITIVITY_GAMMA * step * ca.jacobian(rates, command))
    first = solve(before + forcing)
    after = solve(before + (1 / _SENSITIVITY_GAMMA - 1) * (first - before) + forcing)
    return function("sensitivity_step", [*inputs, flat], [after])


def driver_sizes(dynamics: Dynamics, sensitivities: bool) -> dict[str, int]:
    """The macros that integrator.c needs."""
    return {
        "STATES": len(dynamics.states),
        "COMMANDS": _COMMANDS,
        "LOADS": dynamics.rates.size1_in(2),
        "READINGS": 2 * len(Readings._fields),  # the true ones, and those behind the sensors' lags
        "PRESSURE": Readings._fields.index("pressure_bar"),
        "SENSITIVITIES": int(sensitivities),
    }


@lru_cache(maxsize=8)
def advance_function(dynamics: Dynamics, sensitivities: bool) -> Any:
    steps = [rosenbrock_step(dynamics), *([_sensitivity_step(dynamics)] if sensitivities else [])]
    advance = compile_with(DRIVER, steps, driver_sizes(dynamics, sensitivities)).advance
    pointer, real = ctypes.c_void_p, ctypes.c_double
    advance.argtypes, advance.restype = [pointer, ctypes.c_int64, pointer, real, real, pointer], None
    return advance


@lru_cache(maxsize=8)
def _record(dynamics: Dynamics) -> np.dtype[Any]:
    pointers, counts = ("coefficients", "starts", "values", "slopes"), ("segments", "segment", "attempts", "diverged")
    return np.dtype(
        [
            ("state", "f8", (len(dynamics.states),)),
            *((name, "f8", (len(Readings._fields),)) for name in ("readings", "lagged")),
            ("added_loads", "f8", (dynamics.rates.size1_in(2),)),
            *((name, "f8") for name in ("peak_pressure", "time", "step")),
            *((name, "i8") for name in (*pointers, *counts)),
        ]
    )


def start_runs(plants: Sequence[Plant], states: Array, loads: Sequence[Piecewise]) -> Runs:
    """Runs at time zero, of plants that share their dynamics. They point into `plants` and `loads`: keep those."""
    runs = np.zeros(len(loads), _record(plants[0].dynamics))
    runs["state"], runs["step"] = states, FIRST_STEP_S
    runs["coefficients"] = [plant.coefficients.ctypes.data for plant in plants]
    runs["segments"] = [len(each.starts) for each in loads]
    for name in ("starts", "values", "slopes"):
        runs[name] = [getattr(each, name).ctypes.data for each in loads]
    return runs


def readings_of(runs: Runs) -> Readings:
    """Each with a value for each run."""
    return Readings(*runs["readings"].T)


def advance(plant: Plant, runs: Runs, commands: Array, duration_s: float, tolerance: float = TOLERANCE) -> None:
    """Hold each run's command for the duration."""
    commands = np.ascontiguousarray(commands, dtype=np.float64).reshape(len(runs), _COMMANDS)
    advance_function(plant.dynamics, False)(
        runs.ctypes.data, len(runs), commands.ctypes.data, duration_s, tolerance, None
    )


def advance_differentiating(plant: Plant, runs: Runs, commands: Array, duration_s: float, tolerance: float) -> Array:
    """Like `advance`; returns the derivative of the new state, by the old state and then the command."""
    commands = np.ascontiguousarray(commands, dtype=np.float64).reshape(len(runs), _COMMANDS)
    size = len(plant.dynamics.states)
    result = np.empty((len(runs), size, size + _COMMANDS))
    result[:] = np.eye(size, size + _COMMANDS)
    call = advance_function(plant.dynamics, True)
    call(runs.ctypes.data, len(runs), commands.ctypes.data, duration_s, tolerance, result.ctypes.data)
    return result


class CompiledSimulation:
    """One run, with as little work as possible between Python and C."""

    def __init__(self, plant: Plant, state: Array, loads: Piecewise) -> None:
        self._kept = plant, loads  # the run points into both
        self._run = start_runs([plant], state, [loads])
        self._address, self._diverged = self._run.ctypes.data, self._run["diverged"]
        self._command = (ctypes.c_double * _COMMANDS)()
        self._advance = advance_function(plant.dynamics, False)
        self.state: Array = self._run["state"][0]
        self._readings: Array = self._run["readings"][0]
        self._lagged: Array = self._run["lagged"][0]
        self._peak: Array = self._run["peak_pressure"]
        self._readings[:] = plant.dynamics.readings(state).full().ravel()
        self._lagged[:] = plant.dynamics.lagged(state).full().ravel()

    @property
    def readings(self) -> Readings:
        return Readings._make(self._readings.tolist())

    @property
    def lagged(self) -> Readings:
        return Readings._make(self._lagged.tolist())

    @property
    def peak_pressure_bar(self) -> float:
        return float(self._peak[0])

    def advance(self, command: Sequence[float], duration_s: float) -> bool:
        self._command[:] = [*command]
        self._advance(self._address, 1, self._command, duration_s, TOLERANCE, None)
        return not self._diverged[0]
