"""What the jobs find. These types are the JSON files' layout, and stay whole up to the tables and figures."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from swashplate.codegen.controllers.footprint import Footprint
from swashplate.judge.campaign.verdict import Campaign
from swashplate.judge.metrics import Metrics
from swashplate.pil.timing import Timing
from swashplate.plant.identify.parameters import Estimate
from swashplate.plant.logs.verdict import Reason
from swashplate.workflow.qualify.relaxations import Relaxation

FORMAT_VERSION = 1
Json = dict[str, Any]
_ON_THE_HOST = {"target": "host", "step_time_s": None, "cpu_load_pct": None}


@dataclass(frozen=True)
class Check:
    difference: float
    limit: float
    passed: bool

    @classmethod
    def of(cls, difference: float, limit: float) -> Self:
        return cls(difference, limit, difference <= limit)


@dataclass(frozen=True)
class Costs(Footprint):
    """The footprint on the Cortex-A8, and that on the Cortex-M4F."""

    cortex_m4f: Footprint


class Row(BaseModel, frozen=True):
    """One run. In JSON, its metrics and timing stand beside its names."""

    controller: str
    scenario: str
    metrics: Metrics
    timing: Timing | None  # None in SIL

    @model_serializer(mode="wrap")
    def _flattened(self, nested: SerializerFunctionWrapHandler) -> Json:
        own = nested(self)
        metrics, timing = own.pop("metrics"), own.pop("timing")
        return {**own, **metrics, **(timing or _ON_THE_HOST)}

    @model_validator(mode="before")
    @classmethod
    def _nested(cls, given: Json) -> Json:
        if "metrics" in given:
            return given
        return given | {"metrics": given, "timing": None if given["target"] == "host" else given}


class CheckedRow(Row, frozen=True):
    timing: Timing
    checks: dict[str, Check]


@dataclass(frozen=True)
class Errors:
    mean: float
    rms: float
    worst: float


class Comparison(BaseModel, frozen=True):
    """A comparison of the plant with a log."""

    format_version: int = FORMAT_VERSION
    project: str
    machine_id: str
    log: str
    duration_s: float
    failure: str | None
    errors: dict[str, Errors]  # the model less the log, for each signal
    notes: list[str]
    validated: bool = False
    reasons: list[Reason] = []  # why not
    counts: bool = False  # whether the log is one that can validate a model, or show it wrong
    limits: dict[str, float] = {}  # on the RMS errors
    synthetic: bool = False
    rests_on: dict[str, str] = {}  # digests of what voids the verdict when it changes; format 2 has none
    log_ids: list[str] = []  # digests of the file and of its speeds

    @property
    def verdict(self) -> str:
        if not self.validated:
            return f"The model is not validated by the {'synthetic ' * self.synthetic}log {self.log}."
        if self.synthetic:
            return f"The model is validated only against the synthetic log {self.log}, and not against a machine."
        return f"The model is validated against the log {self.log}."


@dataclass(frozen=True)
class FittedLog:
    log: str
    fingerprint: str
    synthetic: bool
    failure: str | None  # of the fitted model
    fitted_s: float
    before: dict[str, Errors]
    after: dict[str, Errors]  # under the estimated loads
    limits: dict[str, float]  # that a validation would set
    notes: list[str]


class Identification(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    project: str
    logs: list[FittedLog]
    parameters: dict[str, Estimate]
    notes: list[str]


class Heading(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    project: str
    build_id: str
    comparison: Comparison | None
    settings_id: str  # of the project file and its scenarios, whose limits and tuning the build's id does not cover
    relaxations: list[Relaxation]
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @property
    def validated(self) -> bool:
        return self.comparison is not None and self.comparison.validated


class Study(Heading, frozen=True):
    checks_passed: bool
    rows: list[CheckedRow]
    campaign: Campaign


class Qualification(Heading, frozen=True):
    passed: bool
    judged: list[str]
    campaign: Campaign
