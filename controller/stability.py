"""The loop with the net, linearised where it settles: whether it is stable there, and how late commands may come."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import casadi as ca
import numpy as np

from ..plant.families import Families
from ..plant.kernel import Kernel
from ..plant.model import Plant
from ..plant.scenario import from_breakpoints
from ..plant.trim import LinearModel, OutOfReach, linearise, settle
from ..plant.units import Array
from .ann import MEMORY, Ann, AnnLaw, memory_at_rest
from .loop import ClosedLoop
from .records import Command, Measurement

LONGEST_DELAY_SAMPLES = 10
_DELAY_STEPS_PER_SAMPLE = 4
_RATIOS = 11
_SETTLING_S = 40.0


@dataclass(frozen=True)
class Margin:
    condition: str
    ratio: float
    pole_radius: float | None  # the largest; below 1 is stable. None if the run failed before it settled
    delay_margin_s: float  # at most the longest delay tried

    @property
    def stable(self) -> bool:
        return self.pole_radius is not None and self.pole_radius < 1


def margins(loop: ClosedLoop, families: Families, ann: Ann) -> list[Margin]:
    """Over the range of ratios, as far as the machine reaches it under each condition."""
    low, high = families.load_ranges()
    conditions = {
        "nominal": families.nominal_loads(),
        "highest loads": high,
        "worn": families.nominal_loads(families.conditions.pump_wear),
    }
    if not np.array_equal(low, conditions["nominal"]):
        conditions["lowest loads"] = low
    found = []
    for condition, loads in conditions.items():
        for ratio in np.linspace(*families.conditions.ratio, _RATIOS).tolist():
            with suppress(OutOfReach):
                found.append(Margin(condition, ratio, *_margin(loop, ann, ratio, loads)))
    return found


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

    def pole_radius(self, delay_samples: float) -> float:
        """Exact for any delay: within a sample, the plant gets an older command and then a newer one."""
        whole, part = divmod(delay_samples, 1)
        a, b = self.plant.sampled(self.period_s)
        newer = self.plant.sampled((1 - part) * self.period_s)[1]
        size, lag = len(a), 2 * int(whole)
        # The loop's state is [plant state, last command, memory, the commands before the last].
        everything = np.eye(size + 2 + MEMORY + lag)
        state, last, _, earlier = np.split(everything, [size, size + 2, size + 2 + MEMORY])
        command, memory = np.split(self.law @ everything[: size + 2 + MEMORY], [2])
        issued = np.vstack([command, last, earlier])
        moved = a @ state + newer[:, :2] @ issued[lag : lag + 2] + (b - newer)[:, :2] @ issued[lag + 2 : lag + 4]
        return float(np.abs(np.linalg.eigvals(np.vstack([moved, command, memory, issued[2:-2]]))).max())


def linear_loop(loop: ClosedLoop, ann: Ann, ratio: float, loads: Array) -> LinearLoop | None:
    """About the mean of where the loop goes, which is its equilibrium even if it circles around that."""
    hold = from_breakpoints("hold", loop.plant, np.array([0, _SETTLING_S]), np.full(2, ratio), np.tile(loads, (2, 1)))
    trace = loop.run(ann, hold)
    if trace.failure:
        return None
    pump, motor, integral = trace.table("pump_cc", "motor_cc", "integral")[-len(trace) // 8 :].mean(axis=0)
    point = settle(loop.plant, (pump, motor), loads)
    memory = memory_at_rest(Measurement(ratio, *point.signals), Command(pump, motor))
    memory[0] = integral
    now = np.concatenate([point.state, [pump, motor], memory])
    law = _law_jacobian(loop.plant, ann.law)(now, np.array([ratio]), ann.network.weights, ann.network.scalings)[0][0]
    if np.count_nonzero(law[2]) == 1:  # An integral held by its anti-windup is a constant, and no pole.
        law[2] = 0
    return LinearLoop(linearise(loop.plant, point), law, loop.sample_time_s)


@lru_cache(maxsize=4)
def _law_jacobian(plant: Plant, law: AnnLaw) -> Kernel:
    state, last, memory, ratio = (
        plant.symbols()[0],
        ca.SX.sym("last", 2),
        ca.SX.sym("memory", MEMORY),
        ca.SX.sym("ratio"),
    )
    now, numbers = ca.vertcat(state, last, memory), law.symbols()
    outcome = law.step(ca.vertcat(ratio, plant.signals(state)), last, memory, *numbers)
    return Kernel([now, ratio, *numbers], [ca.jacobian(ca.vertcat(outcome.command, outcome.memory), now)])
