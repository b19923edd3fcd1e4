"""The self-contained HTML reports of `run` and `qualify`."""

from collections.abc import Mapping

from ..controller.designs import Designs
from ..controller.stability import LONGEST_DELAY_SAMPLES
from ..controller.trace import Trace
from . import figures
from .html import render_page
from .project import Project
from .summary import Cell, Results, Table, number, study_tables, verdict_table, worst_cases_table

_PAPER_KEYS = ("mse", "max_overshoot_pct", "peak_time_s", "mean_effort", "max_effort")
# The control paper's Tables 5 to 8: the keys above, then the mean time of a step in µs.
_PAPER = {
    ("deterministic", "mpc"): (0.0024, 25, 1, 0.79, 1, 4.83),
    ("deterministic", "ann-paper"): (0.0016, 10, 1, 0.77, 1.01, 0.208),
    ("stochastic", "mpc"): (0.0048, 24, 1, 0.79, 1, 5.7),
    ("stochastic", "ann-paper"): (0.0039, 10, 2.8, 0.77, 1.02, 0.214),
}


def study_report(project: Project, designs: Designs, results: Results, traces: Mapping[tuple[str, str], Trace]) -> str:
    scenarios = {}
    for scenario in project.scenario_names:
        own = {controller: trace for (name, controller), trace in traces.items() if name == scenario}
        scenarios[scenario] = {
            "Tracking and error": figures.signals(own, ["ratio", "error"]),
            "Speeds and pressure": figures.signals(own, ["pump_rpm", "motor_rpm", "pressure_bar"]),
            "Commands": figures.signals(own, ["pump_cc", "motor_cc"]),
            "Disturbances, at the samples": figures.disturbances(max(own.values(), key=len), list(project.plant.loads)),
        }
    return render_page(
        "study",
        **_campaign(project, results),
        tables=study_tables(results),
        paper=_beside_the_paper(results["rows"]),
        scenarios=scenarios,
        processor_load=figures.processor_load([row for row in results["rows"] if row["scenario"] == "deterministic"]),
        training=figures.training(designs),
        designs=designs,
    )


def qualification_report(project: Project, results: Results) -> str:
    return render_page("qualification", **_campaign(project, results), verdict=verdict_table(results["campaign"]))


def _campaign(project: Project, results: Results) -> dict[str, object]:
    campaign = results["campaign"]
    return {
        "results": results,
        "settings": project.settings,
        "distributions": figures.distributions(campaign),
        "worst_cases": worst_cases_table(campaign),
        "stability": figures.stability(campaign["margins"]) if campaign["margins"] else None,
        "longest_delay_s": number(LONGEST_DELAY_SAMPLES * project.loop.sample_time_s),
    }


def _beside_the_paper(rows: list[Results]) -> Table:
    cells = []
    for row in rows:
        if theirs := _PAPER.get((row["scenario"], row["controller"])):
            ours = [*(row[key] for key in _PAPER_KEYS), row["step_time_s"]["mean"] * 1e6]
            pairs = [Cell(f"{number(our)} ({number(their)})") for our, their in zip(ours, theirs, strict=True)]
            cells.append([Cell(row["scenario"]), Cell(row["controller"]), *pairs])
    header = ["scenario", "controller", "MSE", "overshoot %", "peak time s", "mean effort", "max effort", "step µs"]
    return Table("Ours, with the paper's in brackets", header, cells)
