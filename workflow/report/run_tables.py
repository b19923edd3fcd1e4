"""What the terminal shows of one run."""

from collections.abc import Mapping
from dataclasses import replace

from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.workflow.results import Row

from .result_tables import metrics_table, where_it_ran
from .summary import TERMINAL_COLUMNS, Cell, Table, beside, bound, nearness, number, share, wrapped

_SHOWN_USAGE = 0.25  # A requirement that stayed further from its bound is only counted.
_NOT_JUDGED: Mapping[str, str] = {
    "RMS speed error {} km/h": "rms_speed_error_kmh",
    "peak pressure {} bar": "peak_pressure_bar",
    "least engine speed {} rev/min": "least_engine_rpm",
    "distance {} m": "distance_m",
    "fuel {} l": "fuel_l",
    "efficiency {} %": "efficiency_pct",
}


def run_table(row: Row, on_a_bus: bool = False) -> Table:
    """A vehicle's run is shown by its requirements, and the rig's by its tracking."""
    tracking = replace(metrics_table([row]), most_columns=TERMINAL_COLUMNS)
    if not row.metrics.requirements:
        return tracking
    header = ["", "required", "figure", "result", "nearness", "judged"]
    rows, notes = _requirements(row.metrics)
    title = f"The requirements: {'over CAN' if on_a_bus else where_it_ran(row)}, on a simulated vehicle"
    return Table(title, header, rows, list(map(wrapped, [*notes, *tracking.notes])), TERMINAL_COLUMNS)


def _requirements(metrics: Metrics) -> tuple[list[list[Cell]], list[str]]:
    """Rows for the requirements that failed or came near their bounds, and notes on the rest."""
    usages = metrics.usages
    near = sorted((key for key in usages if usages[key] >= _SHOWN_USAGE), key=lambda key: -usages[key])
    shown, rows = dict.fromkeys([*metrics.breached, *near]), []
    for key in shown:
        requirement, outcome, passed = REQUIREMENTS[key], metrics.requirements[key], key not in metrics.breached
        figures = Cell(bound(outcome.bound)), Cell(beside(outcome.figure, outcome.bound))
        exercise = nearness(usages.get(key)), Cell(share(outcome.judged_share))
        rows.append([Cell(requirement.label), *figures, Cell("pass" if passed else "FAIL", passed), *exercise])
    rest = metrics.requirements.keys() - shown.keys()
    notes = [
        f"Of the others, {len(rest & usages.keys())} had a nearness below {100 * _SHOWN_USAGE:g} %, "
        f"and {len(rest - usages.keys())} were not exercised. --json has each."
    ]
    values = {text: getattr(metrics, name) for text, name in _NOT_JUDGED.items()}
    if figured := [text.format(number(value)) for text, value in values.items() if value is not None]:
        notes.append(f"Not judged: {', '.join(figured)}.")
    return rows, notes
