"""The loop with the net, linearised where it settles: whether it is stable there, and how late commands may come."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import casadi as ca
import numpy as np

from ..plant.families import Families
from ..plant.kernel import Kernel
from ..plant.model import ENGINE_DEMAND, Plant
from ..plant.scenario import from_breakpoints
from ..plant.trim import LinearModel, OutOfReach, linearise, settle
from ..plant.units import Array
from .ann import Ann, AnnLaw
from .arithmetic import SYMBOLS
from .loop import ClosedLoop

LONGEST_DELAY_SAMPLES = 10
_DELAY_STEPS_PER_SAMPLE = 4
_RATIOS = 12  # even, so that none is neutral, where a vehicle sticks and its speed sensor is blind
_SETTLING_SAMPLES = 400


@dataclass(frozen=True)
class Margin:
    condition: str
    ratio: float
    pole_radius: float | None  # the largest; below 1 is stable. None if the run failed before it settled
    delay_margin_s: float  # at most the longest delay tried

    @property
    def stable(self) -> bool:
        return self.pole_radius is not None and self.pole_radius < 1


def margins(loop: ClosedLoop, families: Families, ann: Ann) -> Iterator[Margin]:
    """Over the range of ratios, as far as the machine reaches it under each condition."""
    low, high = families.load_ranges()
    conditions = {
        "nominal": families.nominal_loads(),
        "highest loads": high,
        "worn": families.nominal_loads(families.conditions.pump_wear),
    }
    if not np.array_equal(low, conditions["nominal"]):
        conditions["lowest loads"] = low
    for condition, loads in conditions.items():
        for ratio in np.linspace(*families.conditions.ratio, _RATIOS).tolist():
            with suppress(OutOfReach):
                yield Margin(condition, ratio, *_margin(loop, ann, ratio, loads))


def _margin(loop: ClosedLoop, ann: Ann, ratio: float, loads: Array) -> tuple[float | None, float]:
    linear = linear_loop(loop, ann, ratio, loads)
    if linear is None:
        return None, 0.0
    margin_s = 0.0
    for delay_samples in np.arange(LONGEST_DELAY_SAMPLES * _DELAY_STEPS_PER_SAMPLE + 1) / _DELAY_STEPS_PER_SAMPLE:
        if linear.pole_radius(delay_samples) >= 1:
            break
        margin_s = round(float(delay_samples) * loop.sample_time_s, 9)
    return linear.pole_radius(0), margin_s


@dataclass(frozen=True, eq=False)
class LinearLoop:
    plant: LinearModel
    law: Array  # the Jacobian of [command, memory] by [plant state, last command, memory]
    period_s: float

    @cached_property
    def _sampled(self) -> Callable[[float], tuple[Array, Array]]:
        return cache(lambda share: self.plant.sampled(share * self.period_s))

    def pole_radius(self, delay_samples: float) -> float:
        """Exact for any delay: within a sample, the plant gets an older command and then a newer one."""
        whole, part = divmod(delay_samples, 1)
        (a, b), (_, newer) = self._sampled(1.0), self._sampled(1 - part)
        size, lag = len(a), 2 * int(whole)
        # The loop's state is [plant state, last command, memory, the commands before the last].
        everything = np.eye(self.law.shape[1] + lag)
        state, last, _, earlier = np.split(everything, [size, size + 2, self.law.shape[1]])
        command, memory = np.split(self.law @ everything[: self.law.shape[1]], [2])
        issued = np.vstack([command, last, earlier])
        moved = a @ state + newer[:, :2] @ issued[lag : lag + 2] + (b - newer)[:, :2] @ issued[lag + 2 : lag + 4]
        return float(np.abs(np.linalg.eigvals(np.vstack([moved, command, memory, issued[2:-2]]))).max())


def linear_loop(loop: ClosedLoop, ann: Ann, ratio: float, loads: Array) -> LinearLoop | None:
    """About the mean of where the loop goes, which is its equilibrium even if it circles around that."""
    hold = from_breakpoints(
        "hold",
        loop.plant,
        np.array([0, _SETTLING_SAMPLES * loop.sample_time_s]),
        np.full(2, ratio),
        np.tile(loads, (2, 1)),
    )
    trace = loop.run(ann, hold)
    if trace.failure:
        return None
    pump, motor, integral = trace.table("pump_cc", "motor_cc", "integral")[-len(trace) // 8 :].mean(axis=0)
    point = settle(loop.plant, (pump, motor), loads)
    demand = np.array([ratio, dict(zip(loop.plant.loads, loads, strict=True)).get(ENGINE_DEMAND, 0)])
    now, drive_memory = ann.drive.situation([ratio, *point.signals, demand[1]], (pump, motor), None)
    everything = np.concatenate([point.state, [pump, motor, integral], ann.law.at_rest(now)[1:], drive_memory])
    law = _law_jacobian(loop.plant, ann.law)(everything, demand, ann.network.weights, ann.network.scalings)[0][0]
    if np.count_nonzero(law[2]) == 1:  # An integral held by its anti-windup is a constant, and no pole.
        law[2] = 0
    return LinearLoop(linearise(loop.plant, point), law, loop.sample_time_s)


@lru_cache(maxsize=4)
def _law_jacobian(plant: Plant, law: AnnLaw) -> Kernel:
    sizes = {"state": len(plant.state_scale), "last": 2, "memory": law.memory_size, "drive": law.drive.memory_size}
    state, last, memory, drive_memory = parts = [ca.SX.sym(name, size) for name, size in sizes.items()]
    demand, numbers, last_cc = ca.SX.sym("demand", 2), law.symbols(), ca.vertsplit(last)
    measured = [demand[0], *ca.vertsplit(plant.signals(state)), demand[1]]
    now, after = law.drive.situation(measured, last_cc, ca.vertsplit(drive_memory), SYMBOLS)
    outcome = law.step(now, memory, *numbers)
    results = ca.vertcat(*law.drive.issue(ca.vertsplit(outcome.wanted), now, last_cc, SYMBOLS), outcome.memory, *after)
    return Kernel([ca.vertcat(*parts), demand, *numbers], [ca.jacobian(results, ca.vertcat(*parts))])
