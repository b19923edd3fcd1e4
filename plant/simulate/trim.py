"""Equilibria on the conventional schedule, and linear models about them.

Equilibria are found by letting the plant settle. A root finder can land on the branch where the engine has stalled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import casadi as ca
import numpy as np
from scipy.linalg import expm
from scipy.optimize import brentq

from swashplate.common.errors import SwashplateError
from swashplate.common.kernel import Kernel
from swashplate.common.units import Array
from swashplate.plant.dynamics import Dynamics
from swashplate.plant.model import Plant
from swashplate.plant.signals import Actuation, Readings

from .compiled import advance, start_runs
from .piecewise import Piecewise

SETTLING_TIME_S = 1e4  # costs next to nothing: the steps grow as the plant comes to rest
SETTLING_TOLERANCE = 1e-5
STALLS_IN_NEUTRAL = "there is no equilibrium: the engine stalls under these torques, even in neutral."


class OutOfReach(SwashplateError):
    """No equilibrium has the wanted ratio."""


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    plant: Plant
    state: Array
    actuation: Actuation
    loads: Array
    readings: Readings
    running: bool  # false if the engine stalled or the plant diverged

    @property
    def ratio(self) -> float:
        return float(np.divide(self.readings.motor_rpm, self.readings.pump_rpm))


def settle(plant: Plant, commands: Sequence[float], loads: Array) -> OperatingPoint:
    """`commands` are the displacements, and perhaps an engine set-point."""
    actuation = Actuation(*map(float, commands))
    held = Piecewise.constant(loads)
    runs = start_runs([plant], plant.first_guess(actuation, loads), [held])
    advance(plant, runs, np.array(actuation), SETTLING_TIME_S, SETTLING_TOLERANCE)
    (run,) = runs
    readings = Readings._make(run["readings"].tolist())
    running = not run["diverged"] and readings.pump_rpm > plant.stall_rpm
    return OperatingPoint(plant, run["state"], actuation, loads, readings, bool(running))


def _by_stroke(plant: Plant, loads: Array) -> Callable[[float], OperatingPoint]:
    return cache(lambda stroke: settle(plant, plant.actuators.at_stroke(stroke), loads))


def reach(plant: Plant, ratio: float, loads: Array) -> float:
    """A stroke that gives at least this ratio, in its direction, with the engine running."""
    return _reach(plant, ratio, _by_stroke(plant, loads))


def _reach(plant: Plant, ratio: float, at: Callable[[float], OperatingPoint]) -> float:
    neutral = at(0.0)
    if not neutral.running:
        raise OutOfReach(STALLS_IN_NEUTRAL)
    direction = 1 if ratio >= neutral.ratio else -1
    good, best, limit = 0.0, neutral.ratio, plant.actuators.stroke_range[direction > 0]
    if plant.actuators.two_position and at(direction).running:  # Under a heavy load, the large motor is the faster.
        good, best = direction, at(direction).ratio
        if direction * (best - ratio) >= 0:
            return direction
    stroke = limit
    for _ in range(30):  # Bisect toward the stroke at which the engine stalls, if there is one.
        point = at(stroke)
        if point.running and direction * (point.ratio - ratio) >= -1e-9:
            return stroke
        if point.running and direction * (point.ratio - best) > 0:
            good, best = stroke, point.ratio
        else:
            limit = stroke
        if good == limit:
            break
        stroke = (good + limit) / 2
    digits = 2 if abs(ratio - best) >= 0.01 else 4
    edge = f"{'tops' if direction > 0 else 'bottoms'} out at {round(best, digits) + 0.0:.{digits}f}"
    at_full_stroke = point.running and good == plant.actuators.stroke_range[direction > 0]
    cause = "" if at_full_stroke else " Its engine or its relief valve is the limit."
    raise OutOfReach(f"ratio {ratio:.{digits}f} is out of reach; this machine {edge} under these torques.{cause}")


def trim(plant: Plant, ratio: float, loads: Array) -> OperatingPoint:
    """The equilibrium on the conventional schedule that has this ratio."""
    at = _by_stroke(plant, loads)

    def error(stroke: float) -> float:
        return round(at(stroke).ratio - ratio, 9)

    if at(0.0).running and error(0.0) == 0:
        return at(0.0)
    far = _reach(plant, ratio, at)
    if error(0.0) * error(far) < 0:
        return at(brentq(error, 0.0, far, xtol=1e-11))
    return at(min(0.0, far, key=lambda stroke: abs(error(stroke))))


@dataclass(frozen=True, eq=False)
class LinearModel:
    """About an operating point: d(state)/dt = a·state + b·[actuation, loads], and lagged readings = c·state."""

    a: Array
    b: Array
    c: Array

    def sampled(self, period_s: float) -> tuple[Array, Array]:
        """The exact `a` and `b` from one sample to the next, with command and loads held."""
        states, commands = self.b.shape
        joint = expm(np.block([[self.a, self.b], [np.zeros((commands, states + commands))]]) * period_s)
        return joint[:states, :states], joint[:states, states:]


@lru_cache(maxsize=8)
def _jacobians(dynamics: Dynamics) -> Kernel:
    state, command, loads, _ = symbols = dynamics.symbols()
    rates = dynamics.rates(*symbols)
    a = ca.jacobian(rates, state)
    b = ca.jacobian(rates, ca.vertcat(command, loads))
    return Kernel(symbols, [a, b, ca.jacobian(dynamics.lagged(state), state)])


def linearise(point: OperatingPoint) -> LinearModel:
    plant = point.plant.without_play()
    (a,), (b,), (c,) = _jacobians(plant.dynamics)(
        point.state, np.array(point.actuation), point.loads, plant.coefficients
    )
    return LinearModel(a, b, c)
