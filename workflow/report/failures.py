"""Each requirement that failed: who failed it, a picture of the worst case, and what to change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from swashplate.judge.campaign.findings import Finding
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.qualify.subject import Subject

from .advice import WHAT_TO_CHANGE
from .breach_plot import breach_figure
from .html import image
from .stability import MARGINS, stability_image
from .summary import Cell, Table, number
from .verdict_tables import required


@dataclass(frozen=True)
class FailedRequirement:
    key: str
    title: str
    controller: str  # whose case is drawn
    table: Table
    figure: str | None  # as the source of an `img`; None for a run that could not start
    caption: str
    advice: str


def failed_requirements(subject: Subject, campaign: Campaign, judged: Sequence[str]) -> list[FailedRequirement]:
    """Those of the judged controllers come first, and their runs are the ones drawn."""
    failed: dict[str, dict[str, Finding]] = {}
    for name in sorted(campaign.verdicts, key=lambda name: name not in judged):
        # "breach" only counts the runs that the other findings explain.
        for finding in sorted(campaign.verdicts[name].findings, key=lambda each: each.key == "breach"):
            if not finding.passed:
                failed.setdefault(finding.key, {})[name] = finding
    return [_described(subject, campaign.verdicts, findings) for findings in failed.values()]


def _described(subject: Subject, verdicts: Mapping[str, Verdict], findings: Mapping[str, Finding]) -> FailedRequirement:
    name, finding = next(iter(findings.items()))
    if finding.key in MARGINS:
        figure: str | None = stability_image({each: verdicts[each] for each in findings}, [finding.key])
        caption = "A mark for each operating point. The section on stability lists those that are unstable."
    else:
        figure, caption = _replayed(subject, name, verdicts[name], finding)
    rows = [_row(each, verdicts[each], own) for each, own in findings.items()]
    table = Table(f"Required: {required(finding)}", ["controller", "figure", "runs", "replay it with"], rows)
    return FailedRequirement(
        finding.key, finding.title, name, table, figure, caption, WHAT_TO_CHANGE.get(finding.key, "")
    )


def _run_of(verdict: Verdict, finding: Finding) -> str | None:
    if finding.key == "unseen_mse_over_pi":
        return verdict.families["unseen"].metrics["mse"].worst_run
    return finding.run


def _row(name: str, verdict: Verdict, finding: Finding) -> list[Cell]:
    replay = verdict.replays.get(_run_of(verdict, finding) or "", "–")
    return [Cell(name), Cell(number(finding.value), False), Cell(number(finding.breaches)), Cell(replay)]


def _replayed(subject: Subject, name: str, verdict: Verdict, finding: Finding) -> tuple[str | None, str]:
    run = _run_of(verdict, finding)
    if run is None:
        return None, "No run got far enough to measure it on."

    try:
        figure, caption = breach_figure(subject, name, run, finding)
    except OutOfReach as cause:
        return None, f"{run} could not start: {cause}"
    return image(figure), caption
