"""From a campaign's tallies to a finding on each requirement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import betaincinv

from swashplate.controller.design.margins import Margin
from swashplate.judge import scorecard
from swashplate.judge.requirement import Status
from swashplate.judge.requirements import REQUIREMENTS

from .settings import Requirements
from .tallies import DUTY, MISHAPS, SEARCH, FamilyTally, LimitTally

CONFIDENCE_PCT = 95
FAILING, DUTIES, UNSAFE = "failing_pct", "failed_duties", "unsafe_runs"
# Safety holds in every run, the search's too. A limit or a mishap counts toward the share of failing runs, and must
# not happen in a duty cycle. All else must be met outright.
Rule = Literal["safety", "share", "outright"]

# Requirement: its wording, the family and metric that it is judged on, and the statistic.
FIGURES = {
    "unseen_mean_mse": ("unseen: mean MSE", "unseen", "mse", "mean"),
    "unseen_overshoot_pct": ("unseen: worst overshoot, %", "unseen", "max_overshoot_pct", "worst"),
    "unseen_efficiency_pct": ("unseen: mean efficiency, %", "unseen", "efficiency_pct", "mean"),
    "worn_offset_pct": ("worn: worst offset, %", "worn", "offset_pct", "worst"),
    "worn_ripple_pct": ("worn: worst ripple, %", "worn", "ripple_pct", "worst"),
    "stress_mse": ("stress: worst MSE", "stress", "mse", "worst"),
}


@dataclass(frozen=True)
class Finding:
    """The result for one requirement. Under the rule "share", it fails only if it helps to fail the verdict."""

    key: str
    title: str
    value: float | None
    limit: float | None
    at_least: bool
    passed: bool
    run: str | None = None  # the worst one, or the first in which it happened
    breaches: int | None = None  # of a vehicle's requirement: in how many runs
    rule: Rule = "outright"
    status: Status = "pass"
    usage: float | None = None  # how near the worst run came to its bound; above 1 is beyond it
    exercised_runs: int | None = None
    judged_share: float | None = None  # of all the runs' samples
    searched_value: float | None = None  # the worst that the search found
    searched_run: str | None = None


@dataclass(frozen=True)
class Confidence:
    """The failure rate of the random runs. They are harsh, so it is not that of a machine in service."""

    runs: int
    failing_runs: int
    most_failing_pct: float  # that the campaign shows, with this confidence
    confidence_pct: float
    required_pct: float

    @property
    def shown(self) -> bool:
        return self.most_failing_pct <= self.required_pct

    @property
    def passed(self) -> bool:
        """A campaign that is too small to show the bound passes if no run fails."""
        return self.shown or self.failing_runs == 0


def _random_families(tallies: Mapping[str, FamilyTally]) -> list[FamilyTally]:
    return [tally for family, tally in tallies.items() if family not in (DUTY, SEARCH)]


def confidence_of(tallies: Mapping[str, FamilyTally], required_pct: float) -> Confidence:
    """The upper bound on the failure rate, by Clopper and Pearson's exact method."""
    drawn = _random_families(tallies)
    runs, failing = sum(each.runs for each in drawn), sum(each.failing_runs for each in drawn)
    share = float(betaincinv(failing + 1, runs - failing, CONFIDENCE_PCT / 100)) if failing < runs else 1.0
    return Confidence(runs, failing, 100 * share, CONFIDENCE_PCT, required_pct)


def _status(passed: bool, value: float | None) -> Status:
    if not passed:
        return "fail"
    return "not exercised" if value is None else "pass"


def _finding(
    key: str, title: str, value: float | None, limit: float | None, at_least: bool = False, run: str | None = None
) -> Finding:
    passed = limit is None or (value is not None and (value >= limit if at_least else value <= limit))
    return Finding(key, title, value, limit, at_least, passed, run, status=_status(passed, value))


def _decided(finding: Finding, passed: bool, rule: Rule) -> Finding:
    return replace(finding, passed=passed, rule=rule, status=_status(passed, finding.value))


def judge(
    requirements: Requirements,
    bounds: Mapping[str, float],
    tallies: Mapping[str, FamilyTally],
    margins: Sequence[Margin],
    pi_mse: float | None = None,
    scores: scorecard.Scores | None = None,
) -> list[Finding]:
    """`bounds` are those of a vehicle's requirements. `tallies` are by family, with the duty cycles and the search."""
    confidence = confidence_of(tallies, requirements.most_failing_pct)
    return [
        *_of_the_rules(tallies, confidence, on_a_vehicle=bool(bounds)),
        *(_of_mishap(kind, tallies, confidence) for kind in MISHAPS),
        *(_of_requirement(key, bounds[key], tallies, confidence) for key in REQUIREMENTS if key in bounds),
        *_of_tracking(requirements, tallies, pi_mse),
        *_of_margins(requirements, margins),
        *_of_scorecard(requirements, scores or {}),
    ]


def _first(tallies: Sequence[FamilyTally], kinds: Sequence[str]) -> str | None:
    return next((each.first_runs[kind] for each in tallies for kind in kinds if kind in each.first_runs), None)


def _of_the_rules(tallies: Mapping[str, FamilyTally], confidence: Confidence, on_a_vehicle: bool) -> Iterator[Finding]:
    """The three totals that decide the verdict: unsafe runs, the failure rate, and failed duty cycles."""
    if on_a_vehicle:
        unsafe = sum(each.unsafe_runs for each in tallies.values())
        first = next((each.first_unsafe_run for each in tallies.values() if each.first_unsafe_run), None)
        yield replace(_finding(UNSAFE, "runs that break a safety requirement", unsafe, 0, run=first), rule="safety")
    title = f"failing runs, % at most with {CONFIDENCE_PCT} % confidence"
    drawn = _random_families(tallies)
    first = _first(drawn, list(MISHAPS))
    yield _decided(
        _finding(FAILING, title, confidence.most_failing_pct, confidence.required_pct, run=first),
        confidence.passed,
        "share",
    )
    if DUTY in tallies:
        title = "duty cycles and own scenarios that fail"
        yield _finding(DUTIES, title, tallies[DUTY].failing_runs, 0, run=_first([tallies[DUTY]], list(MISHAPS)))


def _of_mishap(kind: str, tallies: Mapping[str, FamilyTally], confidence: Confidence) -> Finding:
    drawn = _random_families(tallies)
    duties = [tallies[DUTY]] if DUTY in tallies else []
    in_drawn, in_duties = (sum(each.counts[kind] for each in own) for own in (drawn, duties))
    finding = _finding(kind, MISHAPS[kind], in_drawn + in_duties, None, run=_first([*duties, *drawn], [kind]))
    return _decided(finding, not in_duties and (not in_drawn or confidence.passed), "share")


def _of_requirement(key: str, bound: float, tallies: Mapping[str, FamilyTally], confidence: Confidence) -> Finding:
    """A scenario may have a bound of its own, so the worst run is the one that came nearest to its bound."""
    requirement = REQUIREMENTS[key]
    own = {family: tally.limits[key] for family, tally in tallies.items() if key in tally.limits}
    searched = own.get(SEARCH) if requirement.safety else own.pop(SEARCH, None)
    breaches, in_duties = sum(each.breaches for each in own.values()), own.get(DUTY, LimitTally()).breaches
    passed = not breaches or (not requirement.safety and not in_duties and confidence.passed)
    # A failed duty cycle decides the verdict, so it is the run to show.
    worst = own[DUTY] if in_duties else max(own.values(), key=lambda each: each.usage, default=LimitTally())
    runs = sum(tally.runs for family, tally in tallies.items() if requirement.safety or family != SEARCH)
    finding = Finding(
        key,
        requirement.label,
        worst.worst,
        bound if worst.bound is None else worst.bound,
        at_least=False,
        passed=passed,
        run=worst.worst_run,
        breaches=breaches,
        usage=None if worst.worst is None else worst.usage,
        exercised_runs=sum(each.runs for each in own.values()),
        judged_share=sum(each.judged_shares for each in own.values()) / max(runs, 1),
        searched_value=searched.worst if searched else None,
        searched_run=searched.worst_run if searched else None,
    )
    return _decided(finding, passed, "safety" if requirement.safety else "share")


def _of_tracking(
    requirements: Requirements, tallies: Mapping[str, FamilyTally], pi_mse: float | None
) -> Iterator[Finding]:
    if requirements.unseen_mse_over_pi is not None:
        tally = tallies["unseen"].metrics["mse"]
        multiple = tally.mean / pi_mse if tally.mean is not None and pi_mse else None
        title = "unseen: mean MSE over pi's"
        yield _finding("unseen_mse_over_pi", title, multiple, requirements.unseen_mse_over_pi, run=tally.worst_run)
    for key, (title, family, metric, statistic) in FIGURES.items():
        tally, limit = tallies[family].metrics[metric], getattr(requirements, key)
        yield _finding(key, title, getattr(tally, statistic), limit, tally.more_is_better, tally.worst_run)


def _of_margins(requirements: Requirements, margins: Sequence[Margin]) -> Iterator[Finding]:
    delay_s = min((each.delay_margin_s for each in margins), default=None)
    gain_db = min((each.gain_margin_db or 0.0 for each in margins), default=None)
    yield _finding("unstable_points", "unstable operating points", sum(not each.stable for each in margins), 0)
    yield _finding("delay_margin_s", "least delay margin, s", delay_s, requirements.delay_margin_s, at_least=True)
    yield _finding("gain_margin_db", "least gain margin, dB", gain_db, requirements.gain_margin_db, at_least=True)


def _of_scorecard(requirements: Requirements, scores: scorecard.Scores) -> Iterator[Finding]:
    for key, limit in scorecard.required(requirements).items():
        figure = scorecard.FIGURES[key]
        title, run = f"{figure.title[0].lower()}{figure.title[1:]}, {figure.unit}", scorecard.PREFIX + figure.tasks[0]
        yield _finding(key, title, scores.get(key), limit, figure.more_is_better, run if scores else None)
