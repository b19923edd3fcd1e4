"""The loop with the net, linearised: the plant's part and the law's, and how a late command joins them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import casadi as ca
import numpy as np

from swashplate.common.kernel import Kernel
from swashplate.common.units import Array, Value
from swashplate.controller.laws.ann import AnnLaw, AnnMemory, Watched, watched
from swashplate.controller.laws.network import Network
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.plant.dynamics import Dynamics
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Displacements, Readings
from swashplate.plant.simulate.trim import LinearModel, OperatingPoint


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


def late_loop(plant: LinearModel, law_shape: Sequence[int], period_s: float, delay_samples: float, kept: int) -> Array:
    """The next state of the loop, by its state and then by what the law gives. `closed` joins the two.

    The state is the law's arguments, and then `kept` commands before the last: one for each whole sample of delay,
    or more. This is exact for any delay: within a sample, the plant gets an older command and then a newer one.
    """
    whole, part = divmod(delay_samples, 1)
    (a, b), (_, newer) = plant.sampled(period_s), plant.sampled((1 - part) * period_s)
    (results, arguments), size, lag = law_shape, len(a), 2 * int(whole)
    whole_size = arguments + 2 * kept
    ends = [size, size + 2, arguments, whole_size, whole_size + 2]
    state, last, _, earlier, command, memory = np.split(np.eye(whole_size + results), ends)
    issued = np.vstack([command, last, earlier])
    moved = a @ state + newer[:, :2] @ issued[lag : lag + 2] + (b - newer)[:, :2] @ issued[lag + 2 : lag + 4]
    return np.vstack([moved, command, memory, issued[2:-2]])


def closed(loops: Array, jacobians: Array) -> Array:
    """The state matrix of one `late_loop` under the law's Jacobian, or of a stack of them."""
    size, arguments = loops.shape[-2], jacobians.shape[-1]
    matrices = loops[..., :size].copy()
    matrices[..., :arguments] += loops[..., size:] @ jacobians
    return matrices
