"""What a check finds, and the written explanations that it must match one for one."""

import tomllib
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from swashplate.workflow.release.evidence import Check

EXPLANATIONS = Path(__file__).parent / "explanations"


def source_line(generated_line: int) -> int:
    """A generated file has a line of banner above its source."""
    return generated_line - 1


class Finding(NamedTuple):
    file: str
    line: int  # for the reader: no explanation depends on it
    key: str


class Explanation(NamedTuple):
    files: str  # a name, or a pattern
    key: str
    reason: str

    def explains(self, finding: Finding) -> bool:
        return finding.key == self.key and fnmatchcase(finding.file, self.files)


class Outcome(NamedTuple):
    check: Check
    problems: list[str]  # none is a pass


def read_explanations(name: str) -> list[Explanation]:
    """Each table is named for its files, with spaces between them, and gives a reason for each key."""
    tables = tomllib.loads((EXPLANATIONS / f"{name}.toml").read_text(encoding="utf-8"))
    return [
        Explanation(files, key, " ".join(reason.split()))
        for heading, reasons in tables.items()
        for files in heading.split()
        for key, reason in reasons.items()
    ]


def unexplained(findings: Iterable[Finding], explanations: Collection[Explanation]) -> list[str]:
    return [
        f"{finding.file}:{finding.line}: no explanation for '{finding.key}'"
        for finding in sorted(findings)
        if not any(each.reason and each.explains(finding) for each in explanations)
    ]


def stale(findings: Collection[Finding], explanations: Iterable[Explanation]) -> list[str]:
    return [
        f"{each.files}: '{each.key}' is explained, but is no longer found"
        for each in explanations
        if not any(map(each.explains, findings))
    ]


def mismatches(findings: Collection[Finding], explanations: Collection[Explanation]) -> list[str]:
    return unexplained(findings, explanations) + stale(findings, explanations)


def reasons(findings: Collection[Finding], explanations: Iterable[Explanation]) -> list[str]:
    """The explanations that apply to a finding, as lines of the summary."""
    files: dict[tuple[str, str], list[str]] = {}
    for each in explanations:
        if any(map(each.explains, findings)):
            files.setdefault((each.key, each.reason), []).append(each.files)
    return [f"`{key}` in `{' '.join(names)}`: {reason}" for (key, reason), names in files.items()]
