"""What a campaign finds."""

from dataclasses import dataclass, field, replace

from swashplate.controller.design.margins import Margin
from swashplate.judge.scorecard import Scores

from .findings import Confidence, Finding
from .tallies import FamilyTally

OTHER_GEAR = "gear"  # and its number: the key of the finding that stands for that gear's campaign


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
    other_gears: dict[int, "Campaign"] = field(default_factory=dict)

    def with_gear(self, gear: int, other: "Campaign") -> "Campaign":
        """A controller passes only if it does so in every gear."""
        verdicts = {}
        for name, verdict in self.verdicts.items():
            failed = sum(not each.passed for each in other.verdicts[name].findings)
            key, title = f"{OTHER_GEAR}{gear}", f"gear {gear}: requirements that fail"
            finding = Finding(key, title, failed, 0, False, not failed, status="fail" if failed else "pass")
            verdicts[name] = replace(
                verdict, passed=verdict.passed and not failed, findings=[*verdict.findings, finding]
            )
        recommended = next((name for name, verdict in verdicts.items() if verdict.passed), None)
        return replace(self, verdicts=verdicts, recommended=recommended, other_gears=self.other_gears | {gear: other})
