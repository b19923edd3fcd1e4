"""The self-contained HTML reports of `run` and `qualify`."""

from collections.abc import Callable, Mapping, Sequence

from swashplate.controller.design.margins import LONGEST_DELAY_SAMPLES
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.controller.loop.trace import Trace
from swashplate.judge.campaign.findings import FIGURES
from swashplate.judge.margins import LARGEST_GAIN_DB
from swashplate.plant.surrogates.model import Surrogate
from swashplate.workflow.qualify.subject import Subject
from swashplate.workflow.results import CheckedRow, Qualification, Study

from . import figures
from .coverage import coverage
from .failures import failed_requirements
from .html import image, render_page
from .log_tables import comparison_table
from .machine_facts import machine_facts
from .result_tables import failed_checks, study_tables
from .run_plot import run_figure
from .stability import out_of_reach_table, stability_image, unstable_table
from .summary import Cell, Table, number
from .verdict_tables import (
    driveability_table,
    findings_table,
    machine_limits_table,
    relaxations_table,
    search_table,
    shown_findings,
    worst_cases_table,
)
from .wording import Opening

# A file of the user's may replace the last two, and then runs in first gear only.
_LEAKAGE_SCENARIOS = ("deterministic", "hill", "pile")
_PAPER_KEYS = ("mse", "max_overshoot_pct", "peak_time_s", "mean_effort", "max_effort")
# The control paper's Tables 5 to 8: the keys above, then the mean time of a step in µs.
_PAPER = {
    ("deterministic", "mpc"): (0.0024, 25, 1, 0.79, 1, 4.83),
    ("deterministic", "ann-paper"): (0.0016, 10, 1, 0.77, 1.01, 0.208),
    ("stochastic", "mpc"): (0.0048, 24, 1, 0.79, 1, 5.7),
    ("stochastic", "ann-paper"): (0.0039, 10, 2.8, 0.77, 1.02, 0.214),
}


def study_report(
    subject: Subject,
    designs: Designs,
    results: Study,
    traces: Mapping[tuple[str, str], Trace],
    agreements: Callable[[Surrogate], object],
) -> str:
    """`agreements` compares a surrogate with its C."""
    project = subject.project
    scenarios = {name: _scenario_image(subject, name, traces) for name in project.scenario_names}
    return render_page(
        "study",
        **_review(subject, results, [project.settings.campaign.controller]),
        tables=study_tables(results),
        failed_checks=failed_checks(results.rows),
        paper=_beside_the_paper(results.rows) if "ann-paper" in project.controllers else None,
        leakage=_leakage_image(designs, traces),
        agreements=agreements,
        scenarios=scenarios,
        processor_load=figures.processor_load(
            {
                row.controller: row.timing.instructions
                for row in results.rows
                if row.scenario == "deterministic" and row.timing.instructions
            }
        ),
        training=image(figures.training(designs)),
        trades=trades_table(designs),
        designs=designs,
    )


def _scenario_image(subject: Subject, scenario: str, traces: Mapping[tuple[str, str], Trace]) -> str:
    own = {controller: trace for (name, controller), trace in traces.items() if name == scenario}
    return image(run_figure(own, subject.project.machine))


def _leakage_image(designs: Designs, traces: Mapping[tuple[str, str], Trace]) -> str | None:
    if not designs.estimators:
        return None
    shown = {name: traces[name, "mpc"] for name in _LEAKAGE_SCENARIOS if (name, "mpc") in traces}
    return image(figures.leakage(shown, designs.estimators.leakage_limit_l_min))


def qualification_report(subject: Subject, results: Qualification) -> str:
    return render_page("qualification", **_review(subject, results, results.judged), failed_checks=[])


def _review(subject: Subject, results: Study | Qualification, judged: Sequence[str]) -> dict[str, object]:
    """What both reports hold. It needs the C, and no design."""
    project, campaign = subject.project, results.campaign
    opening = Opening.of(results, judged)
    verdicts = dict(sorted(campaign.verdicts.items(), key=lambda each: each[0] != opening.controller))
    tracked = [each.key for each in shown_findings(verdicts[opening.controller]) if each.key in FIGURES]
    return {
        "results": results,
        "settings": project.settings,
        "judged": judged,
        "opening": opening,
        "scorecard": driveability_table(campaign),
        "relaxations": relaxations_table(results.relaxations),
        "findings": {name: findings_table(name, each) for name, each in verdicts.items()},
        "searches": {name: search_table(name, each) for name, each in verdicts.items() if each.search},
        "comparison": comparison_table(results.comparison) if results.comparison else None,
        "machine": machine_facts(project),
        "machine_limits": machine_limits_table(campaign),
        "failures": failed_requirements(subject, campaign, judged),
        "coverage": coverage(project, campaign),
        "distributions": image(figures.distributions(campaign, tracked)),
        "worst_cases": worst_cases_table(campaign),
        "stability": stability_image(campaign.verdicts),
        "unstable": unstable_table(campaign.verdicts),
        "out_of_reach": out_of_reach_table(campaign.verdicts),
        "longest_delay_s": number(LONGEST_DELAY_SAMPLES * project.loop.sample_time_s),
        "largest_gain_db": number(LARGEST_GAIN_DB),
    }


def _beside_the_paper(rows: list[CheckedRow]) -> Table:
    cells = []
    for row in rows:
        if theirs := _PAPER.get((row.scenario, row.controller)):
            ours = [
                *(getattr(row.metrics, key) for key in _PAPER_KEYS),
                row.timing.step_time_s.mean * 1e6 if row.timing.step_time_s else None,
            ]
            pairs = [Cell(f"{number(our)} ({number(their)})") for our, their in zip(ours, theirs, strict=True)]
            cells.append([Cell(row.scenario), Cell(row.controller), *pairs])
    header = ["scenario", "controller", "MSE", "overshoot %", "peak time s", "mean effort", "max effort", "step µs"]
    return Table("Ours, with the paper's in brackets", header, cells)


def trades_table(designs: Designs) -> Table | None:
    rows = [
        [
            Cell(name),
            Cell(f"{each.title}, {each.unit}".rstrip(", ")),
            Cell(number(each.untuned)),
            Cell(number(each.tuned)),
            Cell("given up" * each.given_up),
        ]
        for name, law in designs.laws.items()
        if isinstance(law, VehiclePi | VehicleMpc)
        for each in law.trades
    ]
    header = ["Controller", "Figure", "Default", "Tuned", ""]
    return Table("What the tuning for this machine gained and gave up", header, rows) if rows else None
