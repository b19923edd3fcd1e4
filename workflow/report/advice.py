"""What helps a failed requirement, found by replaying its worst runs with one change at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from swashplate.judge import scorecard
from swashplate.judge.campaign.batch import judge_batch
from swashplate.judge.campaign.findings import Finding
from swashplate.judge.campaign.tallies import SEARCH
from swashplate.judge.campaign.verdict import Verdict
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.qualify.subject import Subject

from .changes import Change, improvements, retunings

_MOST_RUNS, _MOST_ADVICE = 4, 4  # for each requirement
_BUDGET_SAMPLES = 500_000  # for a whole report: a few seconds of CPU, and the same advice on any computer
_HELPFUL_SHARE = 0.5  # of what was beyond the bound, that a change must take away
_MISHAPS = ("failure", "supervisor")


class Help(NamedTuple):
    change: Change
    runs: int  # that it was replayed on. All of them failed without it
    mended: int  # of those, that now meet the requirement
    before: float | None  # the worst figure; None for a stall or a trip
    after: float | None
    remaining_share: float  # of what was beyond the bound


@dataclass(frozen=True)
class Advice:
    helps: list[Help]  # the best first
    tried: list[Change]
    runs: int
    drawn_tunings: int = 0  # of those runs, that drew a tuning of their own
    mended_by_own_tuning: int = 0  # of these, that meet the requirement with the project's
    complete: bool = True  # False if the report's replays were used up before each change was tried


def failing_runs(verdict: Verdict, finding: Finding) -> list[str]:
    """The finding's own run, and the worst others that count against it."""
    families = verdict.families | ({SEARCH: verdict.search} if verdict.search and finding.rule == "safety" else {})
    if finding.key in _MISHAPS:
        others = [each.first_runs[finding.key] for each in families.values() if finding.key in each.first_runs]
    else:
        tallies = [each.limits[finding.key] for each in families.values() if finding.key in each.limits]
        usages = {run: usage for each in tallies for run, usage in each.worst_breaches.items()}
        others = sorted(usages, key=lambda run: -usages[run])
    return list(dict.fromkeys(filter(None, [finding.run, *others])))[:_MOST_RUNS]


@dataclass
class Adviser:
    """Finds the advice for one report. Requirements often share their worst runs, so each replay is cached."""

    subject: Subject
    _samples: float = 0.0
    _replays: dict[tuple[str, str, Change], Metrics] = field(default_factory=dict)

    def advise(self, controller: str, verdict: Verdict, finding: Finding, figures: Iterable[str] = ()) -> Advice | None:
        """None where no replay can test a change. `figures` of the data sheet are tried beside the requirement's."""
        key, tuning = finding.key, self.subject.library.tuning_in_gear
        if not isinstance(self.subject.project.machine, Vehicle) or finding.value is None:
            return None
        if key in scorecard.FIGURES:
            return self._on_the_scorecard(controller, finding)
        if key not in (*REQUIREMENTS, *_MISHAPS):
            return None
        if self._spent:
            return Advice([], [], 0, complete=False)
        drawn = [self.subject.project.scenario(run) for run in failing_runs(verdict, finding)]
        replayed = zip(drawn, self._replay(controller, Change(), drawn), strict=True)
        before = {scenario: metrics for scenario, metrics in replayed if _excess(metrics, key)}
        figures = (*figures, *(REQUIREMENTS[key].moved_by if key in REQUIREMENTS else ()))
        changes = [
            each
            for each in (*improvements(figures), *retunings(tuning, self.subject.library.gear))
            if any(map(each.reaches, before))
        ]
        trials = [self._try(controller, key, each, before) for each in changes if not self._spent]
        own = [replace(each, tuning_seed=None) for each in before if each.tuning_seed is not None]
        mended = sum(not _excess(metrics, key) for metrics in self._judge(controller, Change(), own))
        return Advice(_best(trials), changes[: len(trials)], len(before), len(own), mended, len(trials) == len(changes))

    @property
    def _spent(self) -> bool:
        return self._samples >= _BUDGET_SAMPLES

    def _try(self, controller: str, key: str, change: Change, before: dict[Scenario, Metrics]) -> Help | None:
        """Replay the change on the worst run that it affects, and if it helps there, on the others too."""
        scenarios = list(filter(change.reaches, before))
        for some in (scenarios[:1], scenarios):
            found = _compare(key, change, [before[each] for each in some], self._replay(controller, change, some))
            if found is None:
                break
        return found

    def _replay(self, controller: str, change: Change, scenarios: Sequence[Scenario]) -> list[Metrics]:
        new = [each for each in scenarios if (controller, each.name, change) not in self._replays]
        for scenario, metrics in zip(new, self._judge(controller, change, new), strict=True):
            self._replays[controller, scenario.name, change] = metrics
        return [self._replays[controller, each.name, change] for each in scenarios]

    def _judge(self, controller: str, change: Change, scenarios: Sequence[Scenario]) -> list[Metrics]:
        if not scenarios:
            return []
        loop, host = self.subject.project.loop, self._host(controller, change)
        assert isinstance(loop.machine, Vehicle)
        self._samples += sum(each.duration_s for each in scenarios) / loop.sample_time_s
        changed = [change.made_to(each, loop.machine) for each in scenarios]
        return [metrics for _, _, metrics in judge_batch(loop, {controller: host.fork}, changed, exact_for=())]

    def _host(self, controller: str, change: Change) -> HostController:
        return HostController(self.subject.library.with_tuning(change.tuning), controller)

    def _on_the_scorecard(self, controller: str, finding: Finding) -> Advice:
        """Try only changes of the tuning, since a change of the data sheet would also change the tasks."""
        assert finding.value is not None and finding.limit is not None
        project, tuning, figure = self.subject.project, self.subject.library.tuning_in_gear, finding.key
        assert isinstance(project.machine, Vehicle)
        tasks = [scorecard.task(name, project.machine, tuning) for name in scorecard.FIGURES[figure].tasks]
        changes, trials = list[Change](retunings(tuning, self.subject.library.gear)), list[Help | None]()
        for change in changes:
            if self._spent:
                break
            self._samples += sum(each.duration_s for each in tasks) / project.loop.sample_time_s
            after = scorecard.measure(project.loop, partial(self._host, controller, change), [figure])[figure]
            remaining = 1.0 if after is None else max((after - finding.limit) / (finding.value - finding.limit), 0.0)
            helps = remaining <= 1 - _HELPFUL_SHARE
            trials.append(Help(change, 1, int(not remaining), finding.value, after, remaining) if helps else None)
        return Advice(_best(trials), changes[: len(trials)], 1, complete=len(trials) == len(changes))


def _best(trials: Iterable[Help | None]) -> list[Help]:
    return sorted(filter(None, trials), key=lambda each: (-each.mended, each.remaining_share))[:_MOST_ADVICE]


def _excess(metrics: Metrics, key: str) -> float:
    """How far the run is beyond the bound, in shares of it. A stall or a false trip counts as 1."""
    if key in _MISHAPS:
        return float(key in metrics.mishaps)
    return max(metrics.usages.get(key, 0.0) - 1, 0.0)


def _troubles(metrics: Metrics) -> set[str]:
    return {*metrics.breached, *metrics.mishaps} - {"breach"}


def _compare(key: str, change: Change, before: Sequence[Metrics], after: Sequence[Metrics]) -> Help | None:
    """None unless the change helps. It must break nothing else, and must leave the requirement exercised."""
    for old, new in zip(before, after, strict=True):
        unjudged = key not in new.judged if key in REQUIREMENTS else new.failure is not None
        if unjudged or not _troubles(new) <= _troubles(old):
            return None
    old_excess, new_excess = ([_excess(each, key) for each in runs] for runs in (before, after))
    remaining = sum(new_excess) / sum(old_excess)
    if remaining > 1 - _HELPFUL_SHARE or max(new_excess) > max(old_excess):
        return None
    old_worst, new_worst = (max(runs, key=lambda each: each.usages.get(key, 0.0)) for runs in (before, after))
    mended = new_excess.count(0)
    return Help(change, len(before), mended, old_worst.judged.get(key), new_worst.judged.get(key), remaining)
