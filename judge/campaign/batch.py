"""Running and judging many scenarios at once."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.trace import Trace
from swashplate.judge.judging import NewController, judge_run, without_faults
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach

_NEAR_MISS = 0.97  # of a requirement's usage: single precision moves a figure by less than the rest
_Name = TypeVar("_Name")


def judge_batch(
    loop: ClosedLoop,
    controllers: Mapping[_Name, NewController],
    scenarios: Sequence[Scenario],
    exact_for: Collection[str] = REQUIREMENTS,
) -> Iterator[tuple[_Name, Scenario, Metrics]]:
    """Each controller on each scenario, in vector lanes. A few dozen scenarios keep those full.

    A run that fails one of the requirements `exact_for`, or nearly does, is run again at the full precision of `sil`.
    """
    points: dict[Scenario, OperatingPoint | OutOfReach] = {each: _first_point(loop, each) for each in scenarios}
    started = {scenario: point for scenario, point in points.items() if isinstance(point, OperatingPoint)}
    twins = {scenario: twin for scenario in started if (twin := without_faults(scenario))}
    cases = [*started.items(), *((twin, started[scenario]) for scenario, twin in twins.items())]
    for name, new_controller in controllers.items():
        traces: dict[Scenario, Trace] = {}
        if loop.integrator == "compiled":
            runs = [loop.prepare(new_controller(), scenario, point) for scenario, point in cases]
            traces = dict(zip((scenario for scenario, _ in cases), loop.run_together(runs), strict=True))
        for scenario, point in points.items():
            if isinstance(point, OutOfReach):
                yield name, scenario, Metrics(failure=f"it could not start: {point}")
                continue
            if scenario in traces:
                sound = traces[twins[scenario]] if scenario in twins else None
                metrics = judge_run(traces[scenario], scenario, loop, new_controller, sound)
            if scenario not in traces or _is_in_doubt(metrics, exact_for):
                metrics = judge_run(loop.run(new_controller(), scenario), scenario, loop, new_controller)
            yield name, scenario, metrics


def _first_point(loop: ClosedLoop, scenario: Scenario) -> OperatingPoint | OutOfReach:
    try:
        return loop.first_point(scenario)
    except OutOfReach as cause:
        return cause


def _is_in_doubt(metrics: Metrics, keys: Collection[str]) -> bool:
    if len(keys) == len(REQUIREMENTS) and metrics.mishaps:
        return True
    return any(usage > _NEAR_MISS for key, usage in metrics.usages.items() if key in keys)
