"""What verdict a build has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from swashplate.workflow.qualify.relaxations import Relaxation, relaxations_in_words
from swashplate.workflow.stages.reports import RESULTS


@dataclass(frozen=True)
class BuildVerdict:
    build_id: str
    passed: Mapping[str, bool]  # by controller; empty if it has no verdict
    relaxations: Sequence[Relaxation] | None = ()  # None from 0.1.0, which did not record them

    def in_words(self) -> str:
        if not self.passed:
            return f"Build {self.build_id} has NO VERDICT: it has not had the whole of `qualify`, with these settings."
        each = [f"{name} {'PASS' if passed else 'FAIL'}" for name, passed in self.passed.items()]
        if self.relaxations is None:
            relaxed = ["Its campaign may have asked less than the default one: that version did not record it."]
        else:
            relaxed = relaxations_in_words(self.relaxations)
        return "\n".join([*relaxed, f"Build {self.build_id} has the verdict: {', '.join(each)}."])

    def as_json(self) -> dict[str, object]:
        relaxed = None if self.relaxations is None else [vars(each) for each in self.relaxations]
        return {"build_id": self.build_id, "verdicts": dict(self.passed), "relaxations": relaxed}


# These read what any version wrote, so they hold only keys that every version has.
class _Verdict(BaseModel):
    passed: bool


class _Campaign(BaseModel):
    runs: dict[str, int]
    verdicts: dict[str, _Verdict]


class _Qualification(BaseModel):
    build_id: str
    relaxations: list[Relaxation] | None = None
    campaign: _Campaign


def verdict_in(folders: Iterable[Path], build_id: str, least_runs: Mapping[str, int]) -> BuildVerdict:
    """Combine the build's qualifications that had at least `least_runs`. A controller must pass in all of them."""
    passed: dict[str, bool] = {}
    relaxations: list[Relaxation] | None = []
    for folder in folders:
        try:
            results = _Qualification.model_validate_json((folder / RESULTS).read_bytes())
        except (FileNotFoundError, ValidationError):
            continue
        whole = all(results.campaign.runs.get(family, 0) >= count for family, count in least_runs.items())
        if whole and results.build_id == build_id:
            passed |= {name: each.passed and passed.get(name, True) for name, each in results.campaign.verdicts.items()}
            if not relaxations or len(results.relaxations or ()) > len(relaxations):
                relaxations = results.relaxations
    return BuildVerdict(build_id, passed, relaxations)
