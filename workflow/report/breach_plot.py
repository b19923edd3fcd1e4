"""A run of the campaign, replayed and drawn with the limit that it passed."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.trace import Trace
from swashplate.judge.campaign.findings import Finding
from swashplate.judge.judging import judge_run, without_faults
from swashplate.judge.metrics import Metrics, judged_run
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.switches import ECO
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.qualify.subject import Subject

from .figures import LIMIT_COLOUR
from .html import plain_panel
from .run_plot import run_figure
from .summary import number

_PANEL_HEIGHT_IN = 1.35


def breach_figure(subject: Subject, controller: str, run: str, finding: Finding) -> tuple[Figure, str]:
    """With its caption."""
    loop, scenario = subject.project.loop, subject.project.scenario(run)
    compiled = HostController(subject.library, controller)
    trace = loop.run(compiled, scenario)
    metrics = judge_run(trace, scenario, loop, compiled.fork)
    figure = run_figure({controller: trace}, loop.machine)
    if finding.key in metrics.breached:
        _mark_limit(
            figure,
            finding.key,
            _history(trace, scenario, loop, compiled, finding.key),
            metrics.requirements[finding.key].bound,
        )
    return figure, _caption(controller, scenario, trace, metrics)


def _caption(controller: str, scenario: Scenario, trace: Trace, metrics: Metrics) -> str:
    circumstances = ["eco mode"] if ECO in scenario.switches else []
    for fault in scenario.faults:
        for sample in np.flatnonzero(scenario.switch(fault, trace["time_s"]))[:1]:
            circumstances.append(f"{fault} from {trace['time_s'][sample]:g} s")
    under = f", with {' and '.join(circumstances)}" if circumstances else ""
    tripped = metrics.supervisor and f"the supervisor {metrics.supervisor}"
    happened = "; ".join(filter(None, (metrics.failure, metrics.breach, tripped)))
    return f"{controller} on {scenario.name}{under}" + (f": {happened}." if happened else ".")


def _history(
    trace: Trace, scenario: Scenario, loop: ClosedLoop, controller: HostController, key: str
) -> dict[float, float]:
    """The requirement's signal less its allowance, at the times at which it is judged."""
    assert isinstance(loop.machine, Vehicle)
    sound = loop.run(controller.fork(), twin) if (twin := without_faults(scenario)) else None
    measure = REQUIREMENTS[key].measure(judged_run(trace, scenario, loop.machine, loop.sample_time_s, sound))
    values = np.where(measure.judged, np.maximum(measure.values, 0), 0) if measure else np.zeros(len(trace))
    return dict(zip(trace["time_s"].tolist(), values.tolist(), strict=True))


def _mark_limit(figure: Figure, key: str, history: dict[float, float], bound: float) -> None:
    criterion, limit, panel = REQUIREMENTS[key], bound, _panel_on_top(figure)
    panel.plot(list(history), list(history.values()), "k", linewidth=1)
    panel.axhline(limit, color=LIMIT_COLOUR, linestyle=":", label=f"limit, {number(limit)} {criterion.unit}")
    panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    passed_s = next((time for time, value in history.items() if value > limit), 0.0)
    panel.set_title(f"{criterion.title}: beyond its limit from {passed_s:g} s", loc="left", color=LIMIT_COLOUR)
    panel.set_ylabel(criterion.unit)
    for each in figure.axes:
        each.axvline(passed_s, color=LIMIT_COLOUR, linewidth=0.8)


def _panel_on_top(figure: Figure) -> Axes:
    below = list(figure.axes)
    grid = figure.add_gridspec(len(below) + 1, 1)
    for row, panel in enumerate(below, 1):
        panel.set_subplotspec(grid[row])
    figure.set_figheight(figure.get_figheight() + _PANEL_HEIGHT_IN)
    panel = plain_panel(figure.add_subplot(grid[0], sharex=below[0]))
    panel.tick_params(labelbottom=False)
    return panel
