"""The exact poles of the loop with a net, where it settles. Training chooses among its checkpoints by them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.design.margins import DELAY_STEPS_PER_SAMPLE, LONGEST_DELAY_SAMPLES, Margin
from swashplate.controller.design.operating_points import Point, holding
from swashplate.controller.laws.ann import Ann
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.plant.simulate.trim import LinearModel, OutOfReach, linearise, settle

from .linear_loop import closed, late_loop, linear_law

_GONE_AT_ONCE = 0.01  # the radius of a pole whose angle means nothing


def margins(loop: ClosedLoop, points: Iterable[Point], ann: Ann) -> Iterator[Margin]:
    """At those that the machine reaches."""
    for point in points:
        with suppress(OutOfReach):
            yield Margin(point.condition, point.ratio, *_margin(loop, ann, point))


def _margin(loop: ClosedLoop, ann: Ann, point: Point) -> tuple[float | None, float]:
    damping = damping_by_delay(loop, ann, point)
    if damping is None:
        return None, 0.0
    margin_s = 0.0
    for delay_samples in np.arange(LONGEST_DELAY_SAMPLES * DELAY_STEPS_PER_SAMPLE + 1) / DELAY_STEPS_PER_SAMPLE:
        if damping(delay_samples) <= 0:
            break
        margin_s = round(float(delay_samples) * loop.sample_time_s, 9)
    return damping(0), margin_s


def damping_by_delay(loop: ClosedLoop, ann: Ann, point: Point) -> Callable[[float], float] | None:
    """About the mean of where the loop goes, which is its equilibrium even if it circles around that.

    The delay is in samples. None if the run fails.
    """
    scenario = holding(loop, point)
    trace = loop.run(ann, scenario)
    if trace.failure:
        return None
    pump, motor, integral = trace.table("pump_cc", "motor_cc", "integral")[-len(trace) // 8 :].mean(axis=0)
    settled = settle(loop.plant.varied(scenario.parameters), (pump, motor), point.loads)
    law = linear_law(loop.plant.dynamics, ann.law)
    (jacobian,) = law.jacobians(law.at_rest(settled, point.ratio, integral), ann.network)
    if (
        np.count_nonzero(jacobian[law.integral_row]) == 1
    ):  # An integral held by its anti-windup is a constant, and no pole.
        jacobian[law.integral_row] = 0
    return partial(_least_damping, linearise(settled), jacobian, loop.sample_time_s)


def _least_damping(plant: LinearModel, jacobian: Array, period_s: float, delay_samples: float) -> float:
    matrix = closed(late_loop(plant, jacobian.shape, period_s, delay_samples, int(delay_samples)), jacobian)
    poles = np.linalg.eigvals(matrix).astype(complex)
    rates = np.log(poles[np.abs(poles) > _GONE_AT_ONCE])
    return float(np.min(-np.cos(np.angle(rates)), initial=1))
