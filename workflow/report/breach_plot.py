"""A run of the campaign, drawn with the signal of the requirement that it broke."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swashplate.judge.requirement import Measure
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.judge.signals.demand import demand
from swashplate.judge.signals.run import JudgedRun
from swashplate.plant.machine import Machine
from swashplate.plant.scenarios.switches import ECO

from .figures import LIMIT_COLOUR
from .html import plain_panel
from .replay import Replay
from .run_plot import run_figure
from .summary import exact

_PANEL_HEIGHT_IN = 1.35
_SHADE = "#E3E3E3"


def breach_figure(replay: Replay, machine: Machine, key: str) -> Figure:
    figure = run_figure({replay.controller: replay.trace}, machine)
    if replay.judged and replay.judged.operated:
        _show_the_judges_demand(figure.axes[0], replay.judged)
    measure, sample = replay.measure(key), replay.breach(key)
    if measure and sample is not None:
        _draw_signal(_panel_on_top(figure), replay, key, measure, sample)
        for each in figure.axes:
            each.axvline(replay.trace["time_s"][sample], color=LIMIT_COLOUR, linewidth=0.8)
    return figure


def caption(replay: Replay) -> str:
    scenario, times, metrics = replay.scenario, replay.trace["time_s"], replay.metrics
    circumstances = ["eco mode"] if ECO in scenario.switches else []
    for fault in scenario.faults:
        for sample in np.flatnonzero(scenario.switch(fault, times))[:1]:
            circumstances.append(f"{fault} from {times[sample]:g} s")
    under = f", with {' and '.join(circumstances)}" if circumstances else ""
    tripped = metrics.supervisor and f"the supervisor {metrics.supervisor}"
    happened = "; ".join(filter(None, (metrics.failure, metrics.breach, tripped)))
    return f"{replay.controller} on {scenario.name}{under}" + (f": {happened}." if happened else ".")


def _show_the_judges_demand(panel: Axes, run: JudgedRun) -> None:
    """The dashed demand is the controller's own reading of the controls, which the judge does not believe."""
    panel.fill_between(run["time_s"], 0, demand(run).most, color=_SHADE, linewidth=0, label="the controls ask")
    _legend(panel)


def _draw_signal(panel: Axes, replay: Replay, key: str, measure: Measure, sample: int) -> None:
    requirement, bound, times = REQUIREMENTS[key], replay.metrics.requirements[key].bound, replay.trace["time_s"]
    values = np.where(measure.judged, np.maximum(measure.values, 0), np.nan)
    panel.plot(times, values, "k.-", linewidth=1, markersize=1.5)
    panel.axhline(bound, color=LIMIT_COLOUR, linestyle=":", label=f"bound, {exact(bound)} {requirement.unit}")
    whole_height = panel.get_xaxis_transform()
    panel.fill_between(times, 0, 1, ~measure.judged, color=_SHADE, lw=0, transform=whole_height, label="not judged")
    panel.set_title(f"{requirement.title}: beyond its bound from {times[sample]:g} s", loc="left", color=LIMIT_COLOUR)
    panel.set_ylabel(requirement.unit)
    _legend(panel)


def _legend(panel: Axes) -> None:
    panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")


def _panel_on_top(figure: Figure) -> Axes:
    below = list(figure.axes)
    grid = figure.add_gridspec(len(below) + 1, 1)
    for row, panel in enumerate(below, 1):
        panel.set_subplotspec(grid[row])
    figure.set_figheight(figure.get_figheight() + _PANEL_HEIGHT_IN)
    panel = plain_panel(figure.add_subplot(grid[0], sharex=below[0]))
    panel.tick_params(labelbottom=False)
    return panel
