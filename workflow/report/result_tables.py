"""Single runs and their checks, as tables."""

from collections.abc import Sequence
from operator import attrgetter

from swashplate.pil.timing import Spread
from swashplate.workflow.results import CheckedRow, Row, Study

from .summary import Cell, Table, beside, exact, judged, number, wrapped

_CHECKS = {
    "sil_vs_pil_samples": "SIL against PIL, samples that differ",
    "c_vs_python_share_of_range": "C against Python, share of range",
    "compiled_vs_scipy_ratio": "Compiled plant against SciPy, ratio",
}
_TARGETS = {"emulator": "PIL on an emulated Cortex-A8", "port": "PIL over a serial port"}


def _figures(row: Row, names: Sequence[str]) -> list[Cell]:
    return [Cell(number(getattr(row.metrics, name))) for name in names]


def metrics_table(rows: Sequence[Row]) -> Table:
    """The ratio's MSE is a figure of the paper's plant. A vehicle's error is in km/h."""
    on_a_vehicle = any(row.metrics.requirements for row in rows)
    columns = {
        **({"RMS error km/h": "rms_speed_error_kmh"} if on_a_vehicle else {"MSE": "mse"}),
        "overshoot %": "max_overshoot_pct",
        "peak time s": "peak_time_s",
        "mean effort": "mean_effort",
        "efficiency %": "efficiency_pct",
    }
    if any(row.metrics.offset_pct is not None for row in rows):
        columns["offset %"] = "offset_pct"
    cells, notes = [], []
    for row in rows:
        figures = _figures(row, list(columns.values()))
        if row.metrics.failure and row.metrics.machine_limit:
            notes.append(f"{row.controller} on {row.scenario}: {row.metrics.failure}, which no controller could avoid.")
        elif row.metrics.failure:
            figures = [Cell("FAILED", False)] * len(columns)
            notes.append(f"{row.controller} failed on {row.scenario}: {row.metrics.failure}.")
        if row.metrics.supervisor:
            notes.append(f"{row.controller} on {row.scenario}: the supervisor {row.metrics.supervisor}.")
        if row.metrics.machine_limit:
            notes.append(f"{row.controller} on {row.scenario} met a limit of the machine: {row.metrics.machine_limit}.")
        cells.append([Cell(row.scenario), Cell(row.controller), *figures])
    return Table(f"Tracking: {where_it_ran(rows[0])}", ["scenario", "controller", *columns], cells, notes)


def where_it_ran(row: Row) -> str:
    return _TARGETS[row.timing.target] if row.timing else "SIL"


def load_table(rows: Sequence[CheckedRow]) -> Table:
    def cell(spread: Spread | None, scale: float = 1) -> Cell:
        return Cell(f"{number(spread.mean * scale)} / {number(spread.worst * scale)}" if spread else "–")

    cells = [
        [
            Cell(row.controller),
            cell(row.timing.instructions),
            cell(row.timing.scalar_float_instructions),
            cell(row.timing.step_time_s, 1e6),
            cell(row.timing.cpu_load_pct),
        ]
        for row in rows
    ]
    header = ["controller", "instructions", "scalar float", "step µs", "CPU load %"]
    title = f"Processor load on {rows[0].scenario}, mean / worst"
    return Table(title, header, cells, [f"Times are {rows[0].timing.method}."])


def checks_table(rows: Sequence[CheckedRow]) -> Table:
    def worst(controller: str, key: str) -> Cell:
        checks = [row.checks[key] for row in rows if row.controller == controller and key in row.checks]
        return judged(max(map(attrgetter("difference"), checks)), all(check.passed for check in checks))

    controllers = list(dict.fromkeys(row.controller for row in rows))
    cells = [[Cell(title), *(worst(name, key) for name in controllers)] for key, title in _CHECKS.items()]
    return Table("Checks, worst difference", ["", *controllers], cells)


def failed_checks(rows: Sequence[CheckedRow]) -> list[str]:
    return [
        f"CHECK FAILED for {row.controller} on {row.scenario}. {_CHECKS[key]}: "
        + (
            f"{beside(check.difference, check.limit)}, where the limit is {exact(check.limit)}."
            if check.difference > check.limit
            else "the law never ran, so nothing was compared."
        )
        for row in rows
        for key, check in row.checks.items()
        if not check.passed
    ]


def vehicle_tables(rows: Sequence[Row]) -> dict[str, Table]:
    """The tables of the vehicle's figures and of eco mode. Empty for the paper's plant."""
    driven = [row for row in rows if row.metrics.distance_m is not None]
    tables = {"limits": _limits_table(driven), "eco": _eco_table(driven)}
    return {name: table for name, table in tables.items() if table.rows}


def _limits_table(rows: Sequence[Row]) -> Table:
    columns = {
        "peak bar": "peak_pressure_bar",
        "at relief s": "relief_time_s",
        "least rpm": "least_engine_rpm",
        "most rpm": "most_engine_rpm",
        "acceleration m/s²": "acceleration_m_s2",
        "deceleration m/s²": "deceleration_m_s2",
    }
    cells = [
        [
            Cell(row.scenario),
            Cell(row.controller),
            *_figures(row, list(columns.values())),
            Cell(row.metrics.breach or "", not row.metrics.breach),
        ]
        for row in rows
    ]
    return Table("The vehicle's figures", ["scenario", "controller", *columns, "beyond a limit"], cells)


def _eco_table(rows: Sequence[Row]) -> Table:
    plain, eco = (
        {row.controller: row.metrics for row in rows if row.scenario == name} for name in ("part-load", "part-load-eco")
    )
    cells = [
        [
            Cell(name),
            *_change(plain[name].fuel_l, eco[name].fuel_l),
            *_change(plain[name].distance_m, eco[name].distance_m),
        ]
        for name in plain
        if name in eco
    ]
    header = [
        "controller",
        "litres at rated speed",
        "litres in eco mode",
        "change",
        "m at rated speed",
        "m in eco mode",
        "change",
    ]
    note = "Fuel is simulated, by a Willans line through the engine's consumption at rated power and its friction."
    return Table("Eco mode on the part-load cycle", header, cells, [note])


def _change(before: float | None, after: float | None) -> list[Cell]:
    change = f"{100 * (after / before - 1):+.1f} %" if before and after is not None else "–"
    return [Cell(number(before)), Cell(number(after)), Cell(change)]


def study_tables(study: Study) -> dict[str, Table]:
    return {
        "tracking": metrics_table(study.rows),
        **vehicle_tables(study.rows),
        "load": load_table([row for row in study.rows if row.scenario == "deterministic"]),
        "checks": checks_table(study.rows),
    }


def checks_in_brief(rows: Sequence[CheckedRow]) -> str:
    """One line on the checks, for the terminal."""
    failed, count = failed_checks(rows), sum(len(row.checks) for row in rows)
    if not failed:
        return f"All {count} checks of PIL against SIL, C against Python and the integrator passed."
    return wrapped(f"{len(failed)} of {count} checks failed. The first: {failed[0]}")
