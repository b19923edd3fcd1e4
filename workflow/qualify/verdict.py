"""What a campaign finds."""

from dataclasses import dataclass, field

from swashplate.controller.design.margins import Margin

from .requirements import Finding
from .tallies import FamilyTally


@dataclass(frozen=True)
class Verdict:
    passed: bool
    findings: list[Finding]
    families: dict[str, FamilyTally]
    replays: dict[str, str]  # a command for each worst or first failed run
    margins: list[Margin] = field(default_factory=list)


@dataclass(frozen=True)
class Campaign:
    seed: int
    runs: dict[str, int]
    verdicts: dict[str, Verdict]  # simplest controller first
    recommended: str | None
    margins: list[Margin] | None  # of the loop with `ann`
