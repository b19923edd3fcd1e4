"""What a campaign finds."""

from dataclasses import dataclass, field

from swashplate.controller.design.margins import Margin
from swashplate.judge.scorecard import Scores

from .findings import Confidence, Finding
from .tallies import FamilyTally


@dataclass(frozen=True)
class Verdict:
    passed: bool
    findings: list[Finding]
    families: dict[str, FamilyTally]
    replays: dict[str, str]  # a command for each worst or first failed run
    margins: list[Margin] = field(default_factory=list)
    confidence: Confidence | None = None
    search: FamilyTally | None = None  # its runs gate safety, and only inform on the limits
    scorecard: Scores = field(default_factory=dict)  # empty without a drive function
    out_of_reach: list[str] = field(default_factory=list)  # operating points at which no margin could be measured


@dataclass(frozen=True)
class Campaign:
    seed: int
    runs: dict[str, int]
    verdicts: dict[str, Verdict]  # simplest controller first
    recommended: str | None
    margins: list[Margin] | None  # of the loop with `ann`
    search_runs: int = 0  # for each controller, on top of `runs`
    best_possible: Scores = field(default_factory=dict)  # the scorecard's figures, for the machine within its limits
