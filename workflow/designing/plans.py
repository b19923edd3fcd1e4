"""How each design is made, and what it depends on."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from swashplate.common.errors import SwashplateError
from swashplate.common.files import digest, write_atomically
from swashplate.controller.design.ann.paper_net import PaperFit, train_paper_net
from swashplate.controller.design.ann.training import TrainedAnn, train_ann
from swashplate.controller.design.mpc.bank import design_mpc
from swashplate.controller.design.pi.tuning import tune_pi
from swashplate.controller.designs import LawDesign
from swashplate.controller.laws.ann_paper import INPUT_NAMES, OUTPUT_NAMES
from swashplate.controller.laws.mpc import Mpc, MpcDesign
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop
from swashplate.controller.parameters.estimators import Estimators
from swashplate.controller.parameters.stack import design_stack
from swashplate.judge.judging import judge_run
from swashplate.plant.scenarios.families import Purpose, stream
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.project.project import Project
from swashplate.workflow.store.versions import method_version

Inputs = dict[str, JsonValue]
SURROGATES = "surrogates"
METHOD = "the design method"
_FEWEST_PAPER_SAMPLES = 20  # to split into training, validation and test
# Every law depends on every section of the project file but these two groups, so that a new one cannot be forgotten.
_NOT_FOR_LAWS = {
    "format_version",
    "name",
    "scenarios",
    "campaign",
    "requirements",
    "surrogates",
    "log",
    "identified",
    "tuning",
}
_FOR_SOME_LAWS = {"pi", "mpc", "seed", "training"}


@dataclass(frozen=True)
class Job:
    project: Project
    folder: Path  # for what is kept beside the design
    advance: Advance
    teacher: Mpc | None


@dataclass(frozen=True)
class Plan:
    kind: type[LawDesign | Estimators]
    make: Callable[[Job], LawDesign | Estimators]
    inputs: Callable[[Project], Inputs]  # With the same inputs, it is not made again.
    learns_from_mpc: bool = False


def _pi(job: Job) -> PiDesign:
    project = job.project
    try:
        return tune_pi(project.loop, project.design_basis, project.settings.pi, judge_run, job.advance)
    except OutOfReach as cause:
        raise SwashplateError(
            f"{project.source}: conditions: a run drawn from these ranges cannot start: {cause}\n"
            "Narrow load_ranges, ratio or parameter_spread_pct."
        ) from None


def _pi_inputs(project: Project) -> Inputs:
    return _law_inputs(project, ["pi"], [tune_pi])


def _mpc(job: Job) -> MpcDesign:
    return design_mpc(job.project.design_basis, job.project.settings.mpc)


def _mpc_inputs(project: Project) -> Inputs:
    return _law_inputs(project, ["mpc"], [design_mpc])


def _ann_paper(job: Job) -> PaperFit:
    from swashplate.codegen.kernels.nets import net_onnx

    project = job.project
    assert job.teacher
    dataset = project.loop.run(job.teacher, project.families.deterministic, job.advance)
    if len(dataset) < _FEWEST_PAPER_SAMPLES:
        raise SwashplateError(
            f"{project.source}: ann-paper needs {_FEWEST_PAPER_SAMPLES} samples of `deterministic`, "
            f"and mpc ran {len(dataset)}."
        )
    fit = train_paper_net(dataset, stream(Purpose.TEACHING, project.settings.seed, 1))
    write_atomically(job.folder / "teacher/deterministic.csv", dataset.to_csv())
    onnx = net_onnx("ann-paper", fit.network, INPUT_NAMES, OUTPUT_NAMES)
    write_atomically(job.folder / "controllers/ann-paper.onnx", onnx)
    return fit


def _ann_paper_inputs(project: Project) -> Inputs:
    inputs = _law_inputs(project, ["mpc", "seed"], [design_mpc, train_paper_net])
    return inputs | {"the scenario deterministic": project.tables["deterministic"].fingerprint()}


def _ann(job: Job) -> TrainedAnn:
    from swashplate.codegen.kernels.nets import net_onnx

    project, settings = job.project, job.project.settings
    assert job.teacher
    delay_margin_s = settings.requirements.delay_margin_s or 0.0
    trained, datasets = train_ann(
        project.loop, project.design_basis, job.teacher, settings.training, settings.seed, delay_margin_s, job.advance
    )
    for number, dataset in enumerate(datasets, 1):
        write_atomically(job.folder / f"teacher/random-{number:02}.csv", dataset.to_csv())
    onnx = net_onnx("ann", trained.network, trained.law.feature_names, trained.law.output_names)
    write_atomically(job.folder / "controllers/ann.onnx", onnx)
    return trained


def _ann_inputs(project: Project) -> Inputs:
    inputs = _law_inputs(project, ["mpc", "seed", "training"], [design_mpc, train_ann])
    return inputs | {"requirements.delay_margin_s": project.settings.requirements.delay_margin_s}


def _surrogates(job: Job) -> Estimators:
    assert job.project.estimator_plan
    return job.project.estimator_plan.fit()


def _surrogates_inputs(project: Project) -> Inputs:
    """The machine counts only through the virtual bench's data."""
    plan = project.estimator_plan
    assert plan
    return {
        **dict(_flattened(project.settings.model_dump(mode="json", include={"surrogates"}))),
        "the bench data": digest(*plan.fingerprints()),
        METHOD: method_version(Estimators.__module__),
    }


def _law_inputs(project: Project, sections: Collection[str], makers: Collection[Callable[..., object]]) -> Inputs:
    """The method is the modules of `makers` and of what they are handed, with all that those import."""
    settings = project.settings.model_dump(mode="json", exclude=_NOT_FOR_LAWS | (_FOR_SOME_LAWS - set(sections)))
    settings["machine"].pop("valves", None)  # Only the drive function knows of currents.
    modules = [each.__module__ for each in (*makers, type(project.machine), design_stack, ClosedLoop)]
    return {**dict(_flattened(settings)), METHOD: method_version(*modules)}


def _flattened(table: dict[str, Any], place: str = "") -> Iterator[tuple[str, JsonValue]]:
    """Without the keys that are unset, so that a new optional key changes nothing."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{place}{key}.")
        elif value is not None:
            yield f"{place}{key}", value


PLANS = {
    "pi": Plan(PiDesign, _pi, _pi_inputs),
    "mpc": Plan(MpcDesign, _mpc, _mpc_inputs),
    "ann-paper": Plan(PaperFit, _ann_paper, _ann_paper_inputs, learns_from_mpc=True),
    "ann": Plan(TrainedAnn, _ann, _ann_inputs, learns_from_mpc=True),
    SURROGATES: Plan(Estimators, _surrogates, _surrogates_inputs),
}
