"""Each controller's margins, as tables and as a figure."""

from collections.abc import Mapping, Sequence

import numpy as np

from swashplate.controller.design.margins import Margin
from swashplate.judge.campaign.verdict import Verdict

from .figures import COLOURS, legend
from .html import image, panels
from .summary import Cell, Table, number

# By the key of its finding: the field of a margin, and its wording.
MARGINS = {
    "unstable_points": ("damping_ratio", "least damping ratio"),
    "delay_margin_s": ("delay_margin_s", "delay margin, s"),
    "gain_margin_db": ("gain_margin_db", "gain margin, dB"),
}
_MARKERS = dict(zip(COLOURS, "s^x.", strict=True))


def stability_image(verdicts: Mapping[str, Verdict], keys: Sequence[str] = tuple(MARGINS)) -> str:
    figure, axes = panels(1, len(keys), row_height=2.6)
    for panel, key in zip(axes, keys, strict=True):
        field, title = MARGINS[key]
        for name, verdict in verdicts.items():
            values = np.array([getattr(each, field) for each in verdict.margins], float)
            ratios = [each.ratio for each in verdict.margins]
            panel.plot(ratios, values, _MARKERS[name], color=COLOURS[name], label=name, fillstyle="none")
        limits = {each.limit for verdict in verdicts.values() for each in verdict.findings if each.key == key}
        for limit in (each for each in limits if each is not None):
            panel.axhline(limit, color="k", linestyle=":", label="limit")
        panel.set(xlabel="ratio", ylabel=title)
    legend(figure, axes[0])
    return image(figure)


def unstable_table(verdicts: Mapping[str, Verdict]) -> Table:
    rows = [
        [Cell(name), Cell(margin.condition), Cell(number(margin.ratio)), *_oscillation(margin)]
        for name, verdict in verdicts.items()
        for margin in verdict.margins
        if not margin.stable
    ]
    header = ["controller", "condition", "ratio", "growth rate, 1/s", "frequency, Hz", "what happens"]
    return Table("Unstable operating points", header, rows)


def out_of_reach_table(verdicts: Mapping[str, Verdict]) -> Table:
    points = dict.fromkeys(point for verdict in verdicts.values() for point in verdict.out_of_reach)
    note = "The machine has no equilibrium at these, so no margin was measured there."
    return Table("Operating points out of reach", ["operating point"], [[Cell(each)] for each in points], [note])


def _oscillation(margin: Margin) -> list[Cell]:
    if margin.growth_per_s is None:
        what = "it stalled or tripped before it settled"
    elif margin.growth_per_s > 0:
        what = f"a small oscillation doubles in {number(np.log(2) / margin.growth_per_s)} s"
    else:
        what = "an oscillation does not die out"
    return [Cell(number(margin.growth_per_s)), Cell(number(margin.frequency_hz)), Cell(what, False)]
