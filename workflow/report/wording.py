"""A verdict in words: who passed, what is recommended, why, and with what confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from swashplate.judge.campaign.findings import DUTIES, FAILING, UNSAFE, Confidence, Finding
from swashplate.judge.campaign.tallies import MISHAPS
from swashplate.judge.campaign.verdict import OTHER_GEAR, Campaign, Verdict
from swashplate.workflow.results import Qualification, Study

from .summary import beside, counted, exact, listed

_HARSH = "This is the failure rate of very harsh runs, and not of a machine in service."


@dataclass(frozen=True)
class Opening:
    """The first lines of a report, and of the terminal's output."""

    passed: bool
    controller: str  # whose figures are shown first: a judged one, that failed if any did
    headline: str
    lines: list[str]

    @classmethod
    def of(cls, results: Study | Qualification, judged: Sequence[str]) -> Self:
        campaign = results.campaign
        failing = [name for name in judged if not campaign.verdicts[name].passed]
        controller = (failing or judged)[0]
        verdict = campaign.verdicts[controller]
        checks_passed = not isinstance(results, Study) or results.checks_passed
        passed = checks_passed and not failing
        lines = [_why(verdict)] if failing else []
        if checks_passed:
            lines.append(recommendation(campaign, judged))
        else:
            lines.append("A check of the C or of the simulation failed, so no controller is recommended.")
        if isinstance(results, Study):
            lines.append("This was the short campaign of `run`. The verdict of `qualify` is the one that counts.")
        if verdict.confidence:
            lines.append(confidence_in_words(verdict.confidence, controller))
        for gear, other in campaign.other_gears.items():
            own = other.verdicts[controller]
            outcome = "It passes." if own.passed else _why(own)
            lines.append(f"Gear {gear} had a campaign of its own: gear{gear}/report.html. {outcome}")
        searched = f", and {campaign.search_runs:,} of a search" if campaign.search_runs else ""
        lines.append(
            f"Simulated on {results.created:%Y-%m-%d at %H:%M} UTC: build {results.build_id}, "
            f"{counted(sum(campaign.runs.values()), 'run')}{searched}."
        )
        return cls(passed, controller, f"{', '.join(failing or judged)}: {'PASS' if passed else 'FAIL'}", lines)


def recommendation(campaign: Campaign, judged: Sequence[str]) -> str:
    """Name the simplest controller that passes, and the unjudged ones that fail."""
    chosen, verdicts = campaign.recommended, campaign.verdicts
    if chosen is None:
        others = [name for name in verdicts if name not in judged]
        return "No controller is recommended" + (f": {_failing(others)} too." if others else ".")
    if list(judged) == [chosen]:
        said = f"Recommended: {chosen}, the simplest controller here that passes."
    else:
        instead = "" if all(verdicts[name].passed for name in judged) else " instead"
        said = f'Recommended{instead}: {chosen}, the simplest here that passes (campaign.controller = "{chosen}").'
    failing = [name for name, each in verdicts.items() if not each.passed and name not in judged]
    return said + (f" {_failing(failing)}." if failing else "")


def _failing(names: Sequence[str]) -> str:
    return f"{listed(names)} {'fails' if len(names) == 1 else 'fail'}"


def confidence_in_words(confidence: Confidence, controller: str) -> str:
    asked = f"{exact(confidence.required_pct)} %"
    said = (
        f"{controller} failed {confidence.failing_runs:,} of {counted(confidence.runs, 'random run')}. "
        f"With {confidence.confidence_pct:g} % confidence, it fails at most "
        f"{beside(confidence.most_failing_pct, confidence.required_pct)} % of such runs"
    )
    if not confidence.required_pct:
        return f"{said}. The project allows no run to fail. {_HARSH}"
    if confidence.passed and not confidence.shown:
        return f"{said}: a weaker bound than the required {asked}, which takes more runs to show. {_HARSH}"
    return f"{said}, where {asked} is allowed. {_HARSH}"


def _why(verdict: Verdict) -> str:
    failed = {each.key: each for each in verdict.findings if not each.passed}
    reasons = []
    if UNSAFE in failed:
        runs = counted(int(failed[UNSAFE].value or 0), "run")
        searched = verdict.search.unsafe_runs if verdict.search else 0
        reasons.append(f"breaks a safety requirement in {runs}" + f" ({searched:,} of the search)" * bool(searched))
    if DUTIES in failed:
        reasons.append(f"fails {int(failed[DUTIES].value or 0)} of the duty cycles and your scenarios")
    if FAILING in failed:
        reasons.append("fails too many of the random runs")
    reasons += [f"fails in gear {key.removeprefix(OTHER_GEAR)}" for key in failed if key.startswith(OTHER_GEAR)]
    if outright := [each for each in failed.values() if each.rule == "outright" and not is_a_total(each)]:
        reasons.append(f"misses {counted(len(outright), 'requirement')} on tracking, stability or driveability")
    return f"It {listed(reasons or ['does not meet the requirements'])}."


def is_a_total(finding: Finding) -> bool:
    """Whether the finding only sums up others."""
    return finding.key in (UNSAFE, FAILING, DUTIES, "breach") or finding.key.startswith(OTHER_GEAR)


def breached_runs(finding: Finding) -> int:
    """The number of runs in which its bound was exceeded, or its mishap happened."""
    return int(finding.value or 0) if finding.key in MISHAPS else finding.breaches or 0
