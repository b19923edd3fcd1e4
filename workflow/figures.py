"""The figures of the study's and the campaign's reports."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..controller.designs import Designs
from ..controller.trace import Trace
from .html import panels
from .requirements import FIGURES
from .summary import Results

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = {"pi": "#999999", "ann-paper": "#E69F00", "mpc": "#009E73", "ann": "#0072B2"}


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)


def signals(traces: Mapping[str, Trace], columns: Sequence[str]) -> Figure:
    """A panel for each column, with a line for each controller. `error` is the reference less the ratio."""
    figure, axes = panels(len(columns), share_x=True, row_height=2.6 if len(columns) <= 2 else 1.9)
    longest = max(traces.values(), key=len)
    for panel, column in zip(axes, columns, strict=True):
        for name in (name for name in COLOURS if name in traces):
            trace = traces[name]
            values = trace["ratio_ref"] - trace["ratio"] if column == "error" else trace[column]
            panel.plot(
                trace["time_s"], values, color=COLOURS[name], label=name, linewidth=1.2 if name == "ann" else 0.8
            )
        if column == "ratio":
            panel.plot(longest["time_s"], longest["ratio_ref"], "k--", label="reference", linewidth=0.8)
        panel.set_ylabel(column)
    axes[-1].set_xlabel("time_s")
    _legend(figure, axes[0])
    return figure


def disturbances(trace: Trace, loads: Sequence[str]) -> Figure:
    shown = [name for name in loads if trace[name].any()] or list(loads[:1])
    figure, axes = panels(len(shown), share_x=True, row_height=1.5)
    for panel, name in zip(axes, shown, strict=True):
        panel.plot(trace["time_s"], trace[name], "k", linewidth=0.7)
        panel.set_ylabel(name)
    axes[-1].set_xlabel("time_s")
    return figure


def processor_load(rows: Sequence[Results]) -> Figure:
    figure, (panel,) = panels(1, row_height=2)
    names = [row["controller"] for row in rows]
    panel.barh(names, [row["instructions"]["mean"] for row in rows], color=[COLOURS[name] for name in names])
    panel.plot([row["instructions"]["worst"] for row in rows], names, "k|", markersize=14)
    panel.set(xscale="log", xlim=(10, None), xlabel="ARM instructions for a step: mean (bar) and worst (tick)")
    return figure


def training(designs: Designs) -> Figure:
    figure, (paper, imitation, closed) = panels(1, 3, row_height=2.8)
    for part, errors in designs.ann_paper.mse_by_epoch.items():
        paper.semilogy(errors, label=part, linewidth=1)
    paper.set(title="ann-paper", xlabel="epoch", ylabel="MSE of the commands, cc²")
    ann = designs.ann
    imitation.semilogy(ann.imitation_mse_by_epoch, color=COLOURS["ann"])
    imitation.set(title="ann: imitation and DAgger", xlabel="epoch", ylabel="MSE of the scaled commands")
    closed.semilogy(
        np.arange(len(ann.cost_by_step)) + 1, ann.cost_by_step, color="#BBBBBB", linewidth=0.6, label="training"
    )
    costs = {each.step: each.cost for each in ann.validations}
    closed.semilogy(list(costs), list(costs.values()), "o-", color=COLOURS["ann"], markersize=3, label="validation")
    closed.semilogy(ann.chosen_step, costs[ann.chosen_step], "k*", markersize=10, label="chosen")
    closed.set(title="ann: through the closed loop", xlabel="step", ylabel="cost")
    for panel in (paper, closed):
        panel.legend(frameon=False)
    return figure


def distributions(campaign: Results) -> Figure:
    """The share of runs at or below each value. A curve that stops short of 1 has failed runs."""
    figure, axes = panels(2, 3, row_height=2.5)
    for panel, (key, (_, family, metric, _)) in zip(axes, FIGURES.items(), strict=True):
        for name, verdict in campaign["verdicts"].items():
            tally = verdict["families"][family]
            histogram = sorted((float(value), count) for value, count in tally["metrics"][metric]["histogram"].items())
            if histogram:
                values, counts = np.array([(histogram[0][0], 0), *histogram]).T
                panel.step(values, np.cumsum(counts) / tally["runs"], where="post", color=COLOURS[name], label=name)
        limit = next(finding["limit"] for finding in verdict["findings"] if finding["key"] == key)
        if limit is not None:
            panel.axvline(limit, color="k", linestyle=":", label="requirement")
        if metric == "mse":
            panel.set_xscale("log")
            panel.tick_params(axis="x", which="minor", labelbottom=False)
        elif metric != "efficiency_pct":
            panel.set_xscale("symlog", linthresh=10 if "overshoot" in metric else 0.1)
            panel.set_xlim(left=0)
        panel.set(xlabel=f"{family}: {metric}", ylim=(0, 1.03))
    for panel in axes[::3]:
        panel.set_ylabel("share of runs")
    _legend(figure, axes[0])
    return figure


def stability(margins: Sequence[Results]) -> Figure:
    figure, (poles, delays) = panels(1, 2, row_height=2.6)
    for condition in dict.fromkeys(margin["condition"] for margin in margins):
        own = [margin for margin in margins if margin["condition"] == condition]
        for panel, key in ((poles, "pole_radius"), (delays, "delay_margin_s")):
            panel.plot(
                [each["ratio"] for each in own], np.array([each[key] for each in own], float), ".-", label=condition
            )
    poles.axhline(1, color="k", linestyle=":")
    poles.set(xlabel="ratio", ylabel="largest pole radius")
    delays.set(xlabel="ratio", ylabel="delay margin, s", ylim=(0, None))
    _legend(figure, poles)
    return figure
