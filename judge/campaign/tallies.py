"""Running summaries of a campaign, whose size does not grow with the number of runs."""

import math
from collections import Counter
from dataclasses import dataclass, field

from swashplate.judge.metrics import Metrics
from swashplate.judge.requirement import Outcome

DUTY = "duty"  # the family of the duty cycles and the user's scenarios
SEARCH = "search"  # that of the search's runs
_TALLIED = {
    "unseen": ("mse", "max_overshoot_pct", "efficiency_pct"),
    "worn": ("offset_pct", "ripple_pct"),
    "stress": ("mse",),
}
MISHAPS = {
    "failure": "stalls and other failed runs",
    "breach": "runs beyond a limit",
    "supervisor": "false trips and fall-backs",
}
_SMALLEST = 1e-9
_MOST_MACHINE_LIMITS, _MOST_BREACHES = 5, 4


@dataclass
class MetricTally:
    more_is_better: bool
    count: int = 0
    mean: float | None = None
    worst: float | None = None
    worst_run: str | None = None
    histogram: Counter[float] = field(default_factory=Counter)  # of the values, to three significant digits

    def add(self, run: str, value: float) -> None:
        self.count += 1
        self.mean = (self.mean or 0.0) + (value - (self.mean or 0.0)) / self.count
        if self.worst is None or (value < self.worst if self.more_is_better else value > self.worst):
            self.worst, self.worst_run = value, run
        self.histogram[round(value, 2 - math.floor(math.log10(value))) if value > _SMALLEST else 0.0] += 1


@dataclass
class LimitTally:
    """The tally of one requirement. A scenario may have its own bound, so the worst run is the nearest to it."""

    runs: int = 0  # that exercised it
    breaches: int = 0
    worst: float | None = None
    worst_run: str | None = None
    bound: float | None = None  # in that run
    usage: float = 0.0
    judged_shares: float = 0.0  # the sum, over the runs, of the share of samples that were judged
    worst_breaches: dict[str, float] = field(default_factory=dict)  # a few runs, and their usage

    def add(self, run: str, outcome: Outcome, usage: float, breached: bool) -> None:
        """A scenario that never exercises a limit of its own breaches it, with no figure."""
        if self.worst_run is None or (breached, usage) > (self.breaches > 0, self.usage):
            self.worst, self.worst_run, self.bound, self.usage = outcome.figure, run, outcome.bound, usage
        self.runs += outcome.figure is not None
        self.breaches += breached
        self.judged_shares += outcome.judged_share
        if breached:
            worst_first = sorted({**self.worst_breaches, run: usage}.items(), key=lambda each: -each[1])
            self.worst_breaches = dict(worst_first[:_MOST_BREACHES])


@dataclass
class FamilyTally:
    metrics: dict[str, MetricTally]
    runs: int = 0
    failing_runs: int = 0  # with any mishap
    unsafe_runs: int = 0
    first_unsafe_run: str | None = None
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(MISHAPS, 0))
    first_mishaps: dict[str, str] = field(default_factory=dict)  # a run for each kind, and what happened in it
    first_runs: dict[str, str] = field(default_factory=dict)  # the same runs, by kind
    limits: dict[str, LimitTally] = field(default_factory=dict)
    beyond_the_machine: int = 0  # runs that asked for what no controller could do
    machine_limits: dict[str, str] = field(default_factory=dict)  # the first few of those, and the limit that each met

    @classmethod
    def of(cls, family: str) -> "FamilyTally":
        tallied = _TALLIED.get(family, ())
        return cls({metric: MetricTally(more_is_better=metric == "efficiency_pct") for metric in tallied})

    def add(self, run: str, metrics: Metrics) -> None:
        mishaps, usages = metrics.mishaps, metrics.usages
        self.runs += 1
        self.failing_runs += bool(mishaps)
        if metrics.unsafe:
            self.unsafe_runs += 1
            self.first_unsafe_run = self.first_unsafe_run or run
        for kind, what in mishaps.items():
            self.counts[kind] += 1
            if self.first_runs.setdefault(kind, run) == run:
                self.first_mishaps.setdefault(run, what)
        if metrics.machine_limit:
            self.beyond_the_machine += 1
            if len(self.machine_limits) < _MOST_MACHINE_LIMITS:
                self.machine_limits[run] = metrics.machine_limit
        for name, tally in self.metrics.items():
            if (value := getattr(metrics, name)) is not None:
                tally.add(run, value)
        for key in {**usages, **dict.fromkeys(metrics.breached)}:
            limit = self.limits.get(key) or self.limits.setdefault(key, LimitTally())
            limit.add(run, metrics.requirements[key], usages.get(key, 0.0), key in metrics.breached)

    def notable_runs(self) -> list[str]:
        """The first mishaps, and the worst run of each metric and of each limit."""
        worst = [tally.worst_run for tally in self.metrics.values()]
        worst += [tally.worst_run for tally in self.limits.values()]
        return [*self.first_mishaps, *self.machine_limits, *filter(None, [self.first_unsafe_run, *worst])]
