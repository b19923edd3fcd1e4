"""Running and judging many scenarios at once."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np

from swashplate.common.signal import Interval
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.trace import Trace
from swashplate.judge.judging import NewController, judge_run, without_faults
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS, SAFETY_KEYS
from swashplate.judge.signals.run import STANDING_KMH
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach
from swashplate.plant.vehicle.vehicle import Vehicle

# Of a requirement's usage. Single precision moves a figure by less, so only a run within this could turn out otherwise.
_BORDERLINE = Interval(0.97, 1.05)
_STOOD_S = 2.0  # a stop without the faults is followed for this much longer than the vehicle moved with them
_Name = TypeVar("_Name")
_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def judge_batch(
    loop: ClosedLoop,
    controllers: Mapping[_Name, NewController],
    scenarios: Sequence[Scenario],
    exact_for: Collection[str] = REQUIREMENTS,
    worst: Mapping[str, float] | None = None,
) -> Iterator[tuple[_Name, Scenario, Metrics]]:
    """Each controller on each scenario, in vector lanes. A few dozen scenarios keep those full.

    A run is run again at the full precision of `sil` if it is at the bound of one of the requirements `exact_for`, or
    is the worst breach of one that is for safety. `worst` are the usages of the breaches that are known already.
    """
    points = {each: _first_point(loop, each) for each in scenarios}
    started = {scenario: point for scenario, point in points.items() if isinstance(point, OperatingPoint)}
    for name, new_controller in controllers.items():
        traces, sound = _in_lanes(loop, new_controller, started)
        records = dict(worst or {})
        for scenario, point in points.items():
            if isinstance(point, OutOfReach):
                yield name, scenario, Metrics(failure=f"it could not start: {point}")
                continue
            if scenario in traces:
                metrics = judge_run(traces[scenario], scenario, loop, new_controller, sound.get(scenario))
            if scenario not in traces or _is_in_doubt(metrics, exact_for, records):
                metrics = judge_run(loop.run(new_controller(), scenario), scenario, loop, new_controller)
                records |= {key: usage for key, usage in metrics.usages.items() if usage > records.get(key, 1)}
            yield name, scenario, metrics


def _in_lanes(
    loop: ClosedLoop, new_controller: NewController, points: Mapping[Scenario, OperatingPoint]
) -> tuple[dict[Scenario, Trace], dict[Scenario, Trace]]:
    """The traces, and those of the same runs without their faults. None on a reference integrator."""

    def run(variants: Mapping[Scenario, Scenario]) -> dict[Scenario, Trace]:
        runs = [loop.prepare(new_controller(), variant, points[scenario]) for scenario, variant in variants.items()]
        return dict(zip(variants, loop.run_together(runs), strict=True))

    if loop.integrator != "compiled":
        return {}, {}
    traces, twins = run({each: each for each in points}), {}
    for scenario, trace in traces.items():
        if isinstance(loop.machine, Vehicle) and (twin := without_faults(scenario, loop.machine)):
            moved_s = trace["time_s"][np.abs(trace["speed_kmh"]) >= STANDING_KMH].max(initial=0)
            twins[scenario] = replace(twin, duration_s=min(moved_s + _STOOD_S, twin.duration_s))
    return traces, run(twins)


def _first_point(loop: ClosedLoop, scenario: Scenario) -> OperatingPoint | OutOfReach:
    try:
        return loop.first_point(scenario)
    except OutOfReach as cause:
        return cause


def _is_in_doubt(metrics: Metrics, keys: Collection[str], records: Mapping[str, float]) -> bool:
    """Whether to repeat the run at full precision. A stall or a trip has no figure that shows how near it was."""
    if len(keys) == len(REQUIREMENTS) and metrics.mishaps.keys() - {"breach"}:
        return True
    usages = {key: usage for key, usage in metrics.usages.items() if key in keys and usage > _BORDERLINE.low}
    if any(usage > records.get(key, 0) for key, usage in usages.items() if key in SAFETY_KEYS):
        return True
    return bool(usages) and max(usages.values()) < _BORDERLINE.high
