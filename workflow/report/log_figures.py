"""The model over a log."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel
from swashplate.plant.logs.log import Log

from .figures import COLOURS
from .html import plain_panel

_COLOURS = {"before": COLOURS["ann-paper"], "after": COLOURS["ann"], "model": COLOURS["ann"]}


def overlay(log: Log, models: Mapping[str, Mapping[str, Channel]]) -> Figure:
    figure, axes = _panels(len(log.readings), 2, row_height=2.3)
    for both, difference, name in zip(axes[::2], axes[1::2], log.readings, strict=True):
        logged = log.channels[name]
        both.plot(*_broken([logged.within(span) for span in log.spans]), "k", label="log", linewidth=1.4)
        for label, model in models.items():
            parts = [model[name].within(span) for span in log.spans]
            replayed = [logged.within(Interval(each.times[0], each.times[-1])) for each in parts if len(each)]
            errors = [Channel(each.times, model[name].at(each.times) - each.values) for each in replayed]
            both.plot(*_broken(parts), color=_COLOURS[label], label=label, linewidth=0.8)
            difference.plot(*_broken(errors), color=_COLOURS[label], linewidth=0.8)
        both.set_ylabel(name)
        difference.set_ylabel("model minus log")
    for panel in axes[-2:]:
        panel.set_xlabel("time_s")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="upper center", ncols=3, frameon=False)
    return figure


def estimated_loads(stretches: Sequence[Mapping[str, Channel]]) -> Figure | None:
    names = list(dict.fromkeys(name for loads in stretches for name in loads))
    if not names:
        return None
    figure, axes = _panels(1, len(names), row_height=1.9)
    for panel, name in zip(axes, names, strict=True):
        parts = [loads[name] for loads in stretches if name in loads]
        panel.plot(*_broken(parts), ".-", color=_COLOURS["after"], linewidth=0.9, markersize=2)
        panel.update_datalim([(0, -1), (0, 1)], updatex=False)  # so that a load of nearly nothing looks so
        panel.autoscale_view()
        panel.set(xlabel="time_s", ylabel=name)
    return figure


def _panels(rows: int, columns: int, row_height: float) -> tuple[Figure, list[Axes]]:
    """Panels with fixed margins. A report may have 40 figures, and fitting margins takes longer than drawing."""
    height = 0.7 + rows * row_height
    margins = {"left": 0.08, "right": 0.99, "bottom": 0.5 / height, "top": 1 - 0.4 / height, "hspace": 0.08}
    figure = Figure(figsize=(10, height))
    axes = figure.subplots(rows, columns, sharex=True, squeeze=False, gridspec_kw=margins | {"wspace": 0.1 * columns})
    return figure, list(map(plain_panel, axes.flat))


def _broken(parts: Sequence[Channel]) -> tuple[Array, Array]:
    """The parts' times and values, joined by NaN so that no line is drawn between them."""
    times = np.concatenate([np.append(each.times, np.nan) for each in parts])
    return times, np.concatenate([np.append(each.values, np.nan) for each in parts])
