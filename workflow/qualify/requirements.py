"""What a campaign runs, and what a controller must achieve in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from swashplate.common.settings import NonNegative, Positive, Settings
from swashplate.controller.design.margins import Margin
from swashplate.controller.designs import ControllerName
from swashplate.judge.criteria import CRITERIA
from swashplate.judge.margins import LARGEST_GAIN_DB
from swashplate.plant.vehicle.driving_limits import DrivingLimits
from swashplate.plant.vehicle.life import FAULTS
from swashplate.plant.vehicle.operator_life import MANOEUVRES

from .tallies import MISHAPS, FamilyTally

MOST_RUNS = 10_000_000
# The benchmark's, then each event of `driving` four times, each fault once, a worn and a healthy machine, and each
# manoeuvre once.
_SHORT_RUNS = {
    "unseen": 20,
    "worn": 1,
    "stress": 10,
    "driving": 14,
    "faults": len(FAULTS),
    "leaks": 2,
    "operator": len(MANOEUVRES),
}
_Runs = Annotated[int, Field(ge=1, le=MOST_RUNS)]
_OptionalRuns = Annotated[int, Field(ge=0, le=MOST_RUNS)]


class CampaignSettings(Settings):
    controller: ControllerName = "ann"  # whose verdict is the exit status
    seed: Annotated[int, Field(ge=0)] = 0
    unseen_runs: _Runs = 120
    worn_runs: _Runs = 20
    stress_runs: _Runs = 60
    # On a vehicle only:
    driving_runs: _OptionalRuns = 0
    fault_runs: _OptionalRuns = 0
    leak_runs: _OptionalRuns = 0
    operator_runs: _OptionalRuns = 0
    uncertain_points: Annotated[int, Field(ge=0, le=10_000)] = 0  # ordinary machines on which margins are measured

    def runs(self, total: int | None = None) -> dict[str, int]:
        """For each family; `total` scales them in proportion, and leaves each at least one."""
        planned = {
            "unseen": self.unseen_runs,
            "worn": self.worn_runs,
            "stress": self.stress_runs,
            "driving": self.driving_runs,
            "faults": self.fault_runs,
            "leaks": self.leak_runs,
            "operator": self.operator_runs,
        }
        whole = sum(planned.values())
        total = total or whole
        shares = {family: max(count * total // whole, 1) for family, count in planned.items() if count}
        largest = max(shares, key=planned.__getitem__)
        return shares | {largest: max(shares[largest] + total - sum(shares.values()), 1)}

    def short_runs(self) -> dict[str, int]:
        """For the campaign of `run`."""
        return {family: _SHORT_RUNS[family] for family in self.runs()}


class Requirements(DrivingLimits):
    """One of these that is left out is not judged. A stall, a breach of a vehicle's limits, a false trip and an
    unstable operating point always fail the controller.
    """

    unseen_mean_mse: Positive | None = None
    unseen_mse_over_pi: Positive | None = None  # the mean MSE, as a multiple of that of pi
    unseen_overshoot_pct: NonNegative | None = None
    unseen_efficiency_pct: Annotated[float, Field(ge=0, le=100)] | None = None
    worn_offset_pct: Positive | None = None
    worn_ripple_pct: Positive | None = None
    stress_mse: Positive | None = None
    delay_margin_s: NonNegative | None = None
    gain_margin_db: Annotated[float, Field(ge=0, le=LARGEST_GAIN_DB)] | None = None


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
    key: str
    title: str
    value: float | None
    limit: float | None
    at_least: bool
    passed: bool
    run: str | None = None  # the worst one, or the first in which it happened
    breaches: int | None = None  # of a vehicle's limit: in how many runs


def _finding(
    key: str, title: str, value: float | None, limit: float | None, at_least: bool = False, run: str | None = None
) -> Finding:
    passed = limit is None or (value is not None and (value >= limit if at_least else value <= limit))
    return Finding(key, title, value, limit, at_least, passed, run)


def judge(
    requirements: Requirements,
    limits: Mapping[str, float],
    tallies: Mapping[str, FamilyTally],
    margins: Sequence[Margin],
    pi_mse: float | None = None,
) -> list[Finding]:
    """`limits` are a vehicle's, with their defaults."""
    findings = []
    for kind, title in MISHAPS.items():
        first = next((each.first_runs[kind] for each in tallies.values() if kind in each.first_runs), None)
        findings.append(_finding(kind, title, sum(each.counts[kind] for each in tallies.values()), 0, run=first))
    findings += [_of_limit(key, limits[key], tallies) for key in CRITERIA if key in limits]
    if requirements.unseen_mse_over_pi is not None:
        mse = tallies["unseen"].metrics["mse"].mean
        multiple = mse / pi_mse if mse is not None and pi_mse else None
        title = "unseen: mean MSE over pi's"
        findings.append(_finding("unseen_mse_over_pi", title, multiple, requirements.unseen_mse_over_pi))
    for key, (title, family, metric, statistic) in FIGURES.items():
        tally = tallies[family].metrics[metric]
        limit = getattr(requirements, key)
        findings.append(_finding(key, title, getattr(tally, statistic), limit, tally.more_is_better, tally.worst_run))
    delay_s = min((each.delay_margin_s for each in margins), default=None)
    gain_db = min((each.gain_margin_db or 0.0 for each in margins), default=None)
    return [
        *findings,
        _finding("unstable_points", "unstable operating points", sum(not each.stable for each in margins), 0),
        _finding("delay_margin_s", "least delay margin, s", delay_s, requirements.delay_margin_s, at_least=True),
        _finding("gain_margin_db", "least gain margin, dB", gain_db, requirements.gain_margin_db, at_least=True),
    ]


def _of_limit(key: str, limit: float, tallies: Mapping[str, FamilyTally]) -> Finding:
    """It passes if no run breached it, also where no run had anything to measure it on."""
    title = f"{CRITERIA[key].title}, {CRITERIA[key].unit}"
    own = [each.limits[key] for each in tallies.values() if key in each.limits]
    if not own:
        return Finding(key, title, None, limit, at_least=False, passed=True, breaches=0)
    worst = max(own, key=lambda each: (each.breaches > 0, each.worst))
    breaches = sum(each.breaches for each in own)
    return Finding(
        key, title, worst.worst, limit, at_least=False, passed=not breaches, run=worst.worst_run, breaches=breaches
    )
