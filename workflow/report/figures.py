"""The figures of the study's and the campaign's reports."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullFormatter, NullLocator

from swashplate.controller.design.ann.paper_net import PaperFit
from swashplate.controller.design.ann.training import TrainedAnn
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.ann import VehicleAnn
from swashplate.controller.loop.trace import Trace
from swashplate.judge.campaign.findings import FIGURES
from swashplate.judge.campaign.verdict import Campaign
from swashplate.pil.timing import Spread

from .html import panels

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = {"pi": "#999999", "ann-paper": "#E69F00", "mpc": "#009E73", "ann": "#0072B2"}
LIMIT_COLOUR = "#D55E00"


def legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)


def leakage(traces: Mapping[str, Trace], limit_l_min: float | None) -> Figure:
    """A panel for each scenario."""
    figure, axes = panels(1, len(traces), row_height=2.4)
    for panel, (scenario, trace) in zip(axes, traces.items(), strict=True):
        panel.plot(trace["time_s"], trace["plant_leakage_l_min"], "k", label="the plant's", linewidth=1.6)
        panel.plot(
            trace["time_s"],
            trace["leakage_l_min"],
            color=COLOURS["ann-paper"],
            label="the firmware's estimate",
            linewidth=0.9,
        )
        if limit_l_min:
            panel.axhline(limit_l_min, color="k", linestyle=":", label="warning")
        panel.set(title=scenario, xlabel="time_s", ylim=(0, None))
    axes[0].set_ylabel("leakage_l_min")
    legend(figure, axes[0])
    return figure


def processor_load(instructions: Mapping[str, Spread]) -> Figure:
    figure, (panel,) = panels(1, row_height=2)
    names = list(instructions)
    panel.barh(names, [each.mean for each in instructions.values()], color=[COLOURS[name] for name in names])
    panel.plot([each.worst for each in instructions.values()], names, "k|", markersize=14)
    panel.set(xscale="log", xlim=(10, None), xlabel="ARM instructions for a step: mean (bar) and worst (tick)")
    return figure


def _distillation(ann: VehicleAnn) -> Figure:
    figure, (fit, unseen) = panels(1, 2, row_height=2.8)
    fit.semilogy(ann.imitation_mse_by_epoch, color=COLOURS["ann"])
    fit.set(title="ann: imitation and DAgger", xlabel="epoch", ylabel="MSE against mpc")
    rounds = range(1, len(ann.unseen_mse_by_round) + 1)
    unseen.semilogy(rounds, ann.unseen_mse_by_round, "o-", color=COLOURS["ann"])
    unseen.set(title="ann: on runs that it had not yet learnt from", xlabel="round", xticks=rounds)
    return figure


def training(designs: Designs) -> Figure:
    ann = designs.laws["ann"]
    if isinstance(ann, VehicleAnn):
        return _distillation(ann)
    fit = designs.laws["ann-paper"]
    assert isinstance(ann, TrainedAnn) and isinstance(fit, PaperFit)
    figure, (paper, imitation, closed) = panels(1, 3, row_height=2.8)
    for part, errors in fit.mse_by_epoch.items():
        paper.semilogy(errors, label=part, linewidth=1)
    paper.set(title="ann-paper", xlabel="epoch", ylabel="MSE of the commands, cc²")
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


def _label_any_span(panel: Axes) -> None:
    """A logarithmic axis may hold fewer than two powers of ten."""
    panel.xaxis.set_minor_formatter(NullFormatter())
    low, high = panel.get_xlim()
    if high < 100 * low:
        panel.xaxis.set_major_locator(FixedLocator(np.geomspace(low, high, 9)[1::2].tolist()))
        panel.xaxis.set_major_formatter("{x:.3g}")
        panel.xaxis.set_minor_locator(NullLocator())


def distributions(campaign: Campaign, keys: Sequence[str] = tuple(FIGURES)) -> Figure:
    """The share of runs at or below each value. A curve that stops short of 1 has failed runs."""
    columns = math.ceil(len(keys) / 2)
    figure, axes = panels(2, columns, row_height=2.5)
    for unused in axes[len(keys) :]:
        unused.remove()
    for panel, key in zip(axes, keys, strict=False):
        _, family, metric, _ = FIGURES[key]
        for name, verdict in campaign.verdicts.items():
            tally = verdict.families[family]
            histogram = sorted(tally.metrics[metric].histogram.items())
            if histogram:
                values, counts = np.array([(histogram[0][0], 0), *histogram]).T
                panel.step(values, np.cumsum(counts) / tally.runs, where="post", color=COLOURS[name], label=name)
        limit = next(finding.limit for finding in verdict.findings if finding.key == key)
        if limit is not None:
            panel.axvline(limit, color="k", linestyle=":", label="requirement")
        if metric == "mse":
            panel.set_xscale("log")
            _label_any_span(panel)
        elif metric != "efficiency_pct":
            panel.set_xscale("symlog", linthresh=10 if "overshoot" in metric else 0.1)
            panel.set_xlim(left=0)
        panel.set(xlabel=f"{family}: {metric}", ylim=(0, 1.03))
    for panel in axes[::columns]:
        panel.set_ylabel("share of runs")
    legend(figure, axes[0])
    return figure
