"""The net's law, linearised, and the margins of its loop."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

import casadi as ca
import numpy as np

from swashplate.common.kernel import Kernel
from swashplate.common.units import Array, Value
from swashplate.controller.design.margins import LinearLoop, Margin
from swashplate.controller.design.operating_points import Point, holding
from swashplate.controller.laws.ann import Ann, AnnLaw, AnnMemory, Watched, watched
from swashplate.controller.laws.network import Network
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.plant.dynamics import Dynamics
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Displacements, Readings
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach, linearise, settle


def _misread(readings: Readings, pressure_gain: Value) -> Readings:
    return readings._replace(pressure_bar=pressure_gain * readings.pressure_bar)


class LinearLaw:
    """The Jacobian of [command, memory] by [plant state, last command, memory]. The envelope's memory comes last."""

    def __init__(self, dynamics: Dynamics, law: AnnLaw) -> None:
        self._law, envelope = law, law.envelope
        sizes = {"state": len(dynamics.states), "last": 2, "memory": law.memory_size, "envelope": envelope.memory_size}
        state, last, memory, envelope_memory = parts = [ca.SX.sym(name, size) for name, size in sizes.items()]
        reference, demand_rpm, numbers = ca.SX.sym("reference"), ca.SX.sym("demand_rpm"), law.symbols()
        pressure_gain, last_cc = ca.SX.sym("pressure_gain"), Displacements(*ca.vertsplit(last))
        readings = _misread(dynamics.lagged_of(state), pressure_gain)
        now, after = envelope.situation(
            reference, readings, demand_rpm, last_cc, ca.vertsplit(envelope_memory), SYMBOLS
        )
        outcome = law.step(now, memory, *numbers)
        command = envelope.issue(ca.vertsplit(outcome.wanted), now, last_cc, SYMBOLS)
        self._arguments, self._results = ca.vertcat(*parts), ca.vertcat(*command, outcome.memory, *after)
        self._inputs = [ca.vertcat(*parts, reference, demand_rpm, pressure_gain), *numbers]
        self.shape: tuple[int, int] = self._results.numel(), self._arguments.numel()
        self.integral_row = len(command) + AnnMemory._fields.index("integral")

    def at_rest(
        self,
        point: OperatingPoint,
        reference: float,
        integral: float = 0.0,
        pressure_gain: float = 1.0,
        changes: Sequence[float] = Watched(0.0, 0.0, 0.0),
    ) -> Array:
        """Where to linearise, as `jacobians` and `gradients` take it. The net sees `changes` since the last sample."""
        demand_rpm, last = point.plant.named_loads(point.loads).get(ENGINE_DEMAND, 0), point.actuation.displacements
        now, envelope_memory = self._law.envelope.situation(
            reference, _misread(point.readings, pressure_gain), demand_rpm, last, None
        )
        before = Watched(*np.subtract(watched(now), changes))
        memory = self._law.at_rest(now)._replace(integral=integral, noise=abs(Watched(*changes).ratio), watched=before)
        return np.concatenate(
            [point.state, last, memory.flat(), envelope_memory, [reference, demand_rpm, pressure_gain]]
        )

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
    """About the mean of where the loop goes, which is its equilibrium even if it circles. None if the run fails."""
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
    """At those of the points that the machine reaches."""
    for point in points:
        with suppress(OutOfReach):
            linear = settled_loop(loop, ann, point)
            figures = (linear.least_damping(), linear.delay_margin_s()) if linear else (None, 0.0)
            yield Margin(point.condition, point.ratio, *figures)
