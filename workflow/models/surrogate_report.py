"""The report of a fit: its scores, its maps, predicted against measured, and residuals."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from swashplate.common.files import write_atomically
from swashplate.common.ownership import Mark, check_replaceable
from swashplate.common.units import Array
from swashplate.plant.surrogates.model import Surrogate
from swashplate.workflow.report.html import panels, render_page
from swashplate.workflow.report.summary import Cell, Table, number

_MARK = Mark(b"<!-- The report of a surrogate. -->")  # also in the template
_MAP_STEPS = 40
_MOST_DOTS = 3000


def report_path(model: Path) -> Path:
    path = model.with_name(model.name.removesuffix(".json") + ".html")
    check_replaceable(path, "a fit's report", _MARK.is_on, "Change --out.")
    return path


def fit_results(surrogate: Surrogate) -> dict[str, Any]:
    validation = surrogate.validation
    coverage: Sequence[float | None] = validation.coverage or [None for _ in surrogate.targets]
    return {
        **{name: getattr(surrogate, name) for name in ("quantity", "method", "source", "inputs", "units", "notes")},
        "failure": surrogate.failure(),
        "rows": len(surrogate.points),
        "scored_by": validation.how,
        "targets": {
            target: {**asdict(score), "band_coverage": share}
            for target, score, share in zip(surrogate.targets, validation.scores(), coverage, strict=True)
        },
    }


def score_table(surrogate: Surrogate) -> Table:
    rows = [
        [
            Cell(target),
            Cell(f"{each['r2']:.4f}"),
            *(Cell(number(each[key])) for key in ("rmse", "mape_pct", "worst")),
            Cell("–" if each["band_coverage"] is None else f"{100 * each['band_coverage']:.0f} %"),
        ]
        for target, each in fit_results(surrogate)["targets"].items()
    ]
    fitted = f"Fitted to {len(surrogate.points)} rows of {surrogate.source} by {surrogate.method}."
    return Table(
        "Error on held-out rows",
        ["target", "R²", "RMSE", "MAPE, %", "worst", "inside the 95 % band"],
        rows,
        [f"{fitted} Scored by {surrogate.validation.how}.", *surrogate.notes, *filter(None, [surrogate.failure()])],
    )


def write_report(surrogate: Surrogate, path: Path) -> None:
    # A column's name may hold dollar signs, or characters that the figures' font lacks. The page's text shows them.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        figures = [
            (name, _maps(surrogate, target), _errors(surrogate, target))
            for target, name in enumerate(surrogate.targets)
        ]
        page = render_page("surrogate", surrogate=surrogate, scores=score_table(surrogate), figures=figures)
    write_atomically(path, page)


def _sweeps(surrogate: Surrogate) -> tuple[Array, Array]:
    """Each input's range in steps, and the point that the maps pass through."""
    return np.linspace(*surrogate.limits, _MAP_STEPS).T, np.median(surrogate.points, axis=0)


def _maps(surrogate: Surrogate, target: int) -> Figure:
    """Over the two inputs that matter most, at the low end, the median and the high end of the third."""
    sweeps, middle = _sweeps(surrogate)
    count, name = len(middle), surrogate.targets[target]
    along = [np.where(np.arange(count) == column, sweep[:, None], middle) for column, sweep in enumerate(sweeps)]
    curves = [surrogate.predict(points)[:, target] for points in along]
    if count == 1:
        figure, (panel,) = panels(1, row_height=3)
        low, high = surrogate.band(along[0])
        panel.fill_between(sweeps[0], low[:, target], high[:, target], alpha=0.2)
        panel.plot(sweeps[0], curves[0], surrogate.points[:, 0], surrogate.measured[:, target], "k.")
        panel.set(xlabel=surrogate.inputs[0], ylabel=name)
        return figure

    across, up, *others = np.argsort(-np.ptp(curves, axis=1), kind="stable").tolist()
    levels = np.quantile(surrogate.points[:, others[0]], [0, 0.5, 1]) if others else np.zeros(1)
    grids = np.tile(middle, (len(levels), _MAP_STEPS, _MAP_STEPS, 1))
    grids[..., across], grids[..., up] = np.meshgrid(sweeps[across], sweeps[up])
    grids[..., others[:1]] = levels[:, None, None, None]
    points = grids.reshape(-1, count)
    values = surrogate.predict(points)[:, target].reshape(grids.shape[:3])
    outside = surrogate.outside(points).reshape(values.shape).astype(float)

    figure, axes = panels(1, len(levels), row_height=3)
    contours = MaxNLocator(16).tick_values(values.min(), values.max() + 1e-9 * surrogate.ceilings[target])
    for panel, level, slab, beyond in zip(axes, levels, values, outside, strict=True):
        filled = panel.contourf(sweeps[across], sweeps[up], slab, contours)
        panel.contourf(sweeps[across], sweeps[up], beyond, [0.5, 1.5], colors="white", alpha=0.6)
        panel.set(
            xlabel=surrogate.inputs[across], title=f"{surrogate.inputs[others[0]]} = {level:.4g}" if others else ""
        )
    axes[0].set_ylabel(surrogate.inputs[up])
    figure.colorbar(filled, ax=axes, label=name)
    return figure


def _errors(surrogate: Surrogate, target: int) -> Figure:
    held_out = surrogate.validation
    rows = np.random.default_rng(0).permutation(len(held_out.points))[:_MOST_DOTS]
    measured, predicted = held_out.measured[rows, target], held_out.predicted[rows, target]
    against = [("row", rows + 1.0), *zip(surrogate.inputs, held_out.points[rows].T, strict=True)]
    columns = 3 if len(against) in (2, 4, 5) else 4
    figure, (parity, *axes) = panels(len(against) // columns + 1, columns, row_height=2.4)
    size = 6 if len(rows) < 100 else 2
    parity.axline((measured.min(), measured.min()), slope=1, color="k", linewidth=0.7)
    parity.plot(measured, predicted, ".", markersize=size)
    parity.set(xlabel="measured", ylabel="predicted")
    for panel, (label, values) in zip(axes, against, strict=False):
        panel.axhline(0, color="k", linewidth=0.7)
        panel.plot(values, predicted - measured, ".", markersize=size)
        panel.set(xlabel=label, ylabel="residual")
    for panel in axes[len(against) :]:
        panel.remove()
    return figure
