"""What the terminal shows of one run."""

from collections.abc import Mapping
from dataclasses import replace

from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.workflow.results import Row

from .result_tables import metrics_table
from .summary import TERMINAL_COLUMNS, Cell, Table, judged, number

_DECIMALS = 4  # below these, a standing vehicle's figures are the integrator's rounding
_NOT_JUDGED = {
    "RMS speed error, km/h": "rms_speed_error_kmh",
    "peak pressure, bar": "peak_pressure_bar",
    "least engine speed, rev/min": "least_engine_rpm",
    "distance, m": "distance_m",
    "fuel, l": "fuel_l",
}


def run_tables(row: Row, limits: Mapping[str, float]) -> list[Table]:
    """`limits` are those that the run was held to."""
    tables = [metrics_table([row])]
    if row.metrics.judged or row.metrics.distance_m is not None:
        tables.append(_vehicle_table(row.metrics, limits))
    return [replace(table, most_columns=TERMINAL_COLUMNS) for table in tables]


def _vehicle_table(metrics: Metrics, limits: Mapping[str, float]) -> Table:
    rows = [
        [
            Cell(f"{REQUIREMENTS[key].title}, {REQUIREMENTS[key].unit}"),
            Cell(f"≤ {number(metrics.requirements[key].bound)}"),
            judged(round(value, _DECIMALS), key not in metrics.breached),
        ]
        for key, value in metrics.judged.items()
    ]
    rows += [[Cell(title), Cell(""), Cell(number(getattr(metrics, name)))] for title, name in _NOT_JUDGED.items()]
    return Table("The vehicle, in simulation", ["", "required", "this run"], rows)
