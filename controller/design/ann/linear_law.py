"""The net's law, linearised, and the margins of its loop."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

import casadi as ca
import numpy as np

from swashplate.common.kernel import Kernel
from swashplate.common.units import Array
from swashplate.controller.design.margins import LinearLoop, Margin
from swashplate.controller.design.operating_points import Point, holding
from swashplate.controller.laws.ann import Ann, AnnLaw, AnnMemory
from swashplate.controller.laws.network import Network
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.plant.dynamics import Dynamics
from swashplate.plant.signals import Displacements
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach, linearise, settle


class LinearLaw:
    """The Jacobian of [command, memory] by [plant state, last command, memory]."""

    def __init__(self, dynamics: Dynamics, law: AnnLaw) -> None:
        self._law, envelope = law, law.envelope
        sizes = {"state": len(dynamics.states), "last": 2, "memory": law.memory_size}
        state, last, memory = parts = [ca.SX.sym(name, size) for name, size in sizes.items()]
        reference, numbers = ca.SX.sym("reference"), law.symbols()
        now = envelope.situation(reference, dynamics.lagged_of(state), Displacements(*ca.vertsplit(last)), SYMBOLS)
        outcome = law.step(now, memory, *numbers)
        command = envelope.issue(ca.vertsplit(outcome.wanted), now, SYMBOLS)
        self._arguments, self._results = ca.vertcat(*parts), ca.vertcat(*command, outcome.memory)
        self._inputs = [ca.vertcat(*parts, reference), *numbers]
        self.shape: tuple[int, int] = self._results.numel(), self._arguments.numel()
        self.integral_row = len(command) + AnnMemory._fields.index("integral")

    def at_rest(self, point: OperatingPoint, reference: float, integral: float = 0.0) -> Array:
        """Where to linearise, as `jacobians` and `gradients` take it."""
        last = point.actuation.displacements
        memory = self._law.at_rest(self._law.envelope.situation(reference, point.readings, last))
        return np.concatenate([point.state, last, memory._replace(integral=integral).flat(), [reference]])

    def jacobians(self, places: Array, network: Network) -> Array:
        return self._jacobians(places, network.weights, network.scalings)[0]

    def gradients(self, places: Array, network: Network, left: Array, right: Array) -> Array:
        """Of left · Jacobian · right, by the net's weights."""
        return self._gradients(places, network.weights, network.scalings, left, right)[0]

    @cached_property
    def _jacobians(self) -> Kernel:
        return Kernel(self._inputs, [ca.jacobian(self._results, self._arguments)])

    @cached_property
    def _gradients(self) -> Kernel:
        left, right = ca.SX.sym("left", self.shape[0]), ca.SX.sym("right", self.shape[1])
        product = ca.dot(left, ca.jtimes(self._results, self._arguments, right))
        return Kernel([*self._inputs, left, right], [ca.gradient(product, self._inputs[1])])


linear_law = lru_cache(maxsize=4)(LinearLaw)


def settled_loop(loop: ClosedLoop, ann: Ann, point: Point) -> LinearLoop | None:
    """Linearised about the mean at the end of a run: its equilibrium, even in a limit cycle. None if it fails."""
    scenario = holding(loop, point)
    trace = loop.run(ann, scenario)
    if trace.failure:
        return None
    pump, motor, integral = trace.table("pump_cc", "motor_cc", "integral")[-len(trace) // 8 :].mean(axis=0)
    settled = settle(loop.plant.varied(scenario.parameters), (pump, motor), point.loads)
    law = linear_law(loop.plant.dynamics, ann.law)
    (jacobian,) = law.jacobians(law.at_rest(settled, point.ratio, integral), ann.network)
    # An integral held by its anti-windup is a constant, and no pole.
    if np.count_nonzero(jacobian[law.integral_row]) == 1:
        jacobian[law.integral_row] = 0
    return LinearLoop(linearise(settled), jacobian, loop.sample_time_s)


def net_margins(loop: ClosedLoop, points: Iterable[Point], ann: Ann) -> Iterator[Margin]:
    """The net's margins at each of the points that the machine reaches."""
    for point in points:
        with suppress(OutOfReach):
            linear = settled_loop(loop, ann, point)
            figures = (linear.least_damping(), linear.delay_margin_s()) if linear else (None, 0.0)
            yield Margin(point.condition, point.ratio, *figures)
