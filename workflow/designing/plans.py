"""How each design is made."""

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.controller.design.ann.paper_net import REVISION as PAPER_NET_REVISION
from swashplate.controller.design.ann.paper_net import PaperFit, train_paper_net
from swashplate.controller.design.ann.training import REVISION as ANN_REVISION
from swashplate.controller.design.ann.training import TrainedAnn, train_ann
from swashplate.controller.design.mpc.bank import REVISION as MPC_REVISION
from swashplate.controller.design.mpc.bank import design_mpc
from swashplate.controller.design.pi.tuning import REVISION as PI_REVISION
from swashplate.controller.design.pi.tuning import tune_pi
from swashplate.controller.laws.ann_paper import INPUT_NAMES, OUTPUT_NAMES
from swashplate.controller.laws.mpc import Mpc, MpcDesign
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.parameters.estimators import REVISION as SURROGATES_REVISION
from swashplate.controller.parameters.estimators import Estimators
from swashplate.judge.judging import judge_run
from swashplate.plant.scenarios.streams import Purpose, stream

from .plan import Job, Plan, blaming_the_conditions
from .vehicle_plans import VEHICLE_PLANS

SURROGATES = "surrogates"
_FEWEST_PAPER_SAMPLES = 20  # to split into training, validation and test


def _pi(job: Job) -> PiDesign:
    project = job.project
    with blaming_the_conditions(project):
        return tune_pi(project.loop, project.design_basis, project.settings.pi, judge_run, job.advance)


def _mpc(job: Job) -> MpcDesign:
    return design_mpc(job.project.design_basis, job.project.settings.mpc)


def _ann_paper(job: Job) -> PaperFit:
    from swashplate.codegen.kernels.nets import net_onnx

    project = job.project
    assert isinstance(job.teacher, MpcDesign)
    dataset = project.loop.run(Mpc(job.teacher), project.families.deterministic, job.advance)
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


def _ann(job: Job) -> TrainedAnn:
    from swashplate.codegen.kernels.nets import net_onnx

    project, settings = job.project, job.project.settings
    assert isinstance(job.teacher, MpcDesign)
    delay_margin_s = settings.requirements.delay_margin_s or 0.0
    trained, datasets = train_ann(
        project.loop,
        project.design_basis,
        Mpc(job.teacher),
        settings.training,
        settings.seed,
        delay_margin_s,
        job.advance,
    )
    for number, dataset in enumerate(datasets, 1):
        write_atomically(job.folder / f"teacher/random-{number:02}.csv", dataset.to_csv())
    onnx = net_onnx("ann", trained.network, trained.law.feature_names, trained.law.output_names)
    write_atomically(job.folder / "controllers/ann.onnx", onnx)
    return trained


def _surrogates(job: Job) -> Estimators:
    assert job.project.estimator_plan
    return job.project.estimator_plan.fit()


_RIG_PLANS = {
    "pi": Plan(PiDesign, _pi, PI_REVISION, ("pi",)),
    "mpc": Plan(MpcDesign, _mpc, MPC_REVISION, ("mpc",)),
    "ann-paper": Plan(PaperFit, _ann_paper, PAPER_NET_REVISION, ("mpc", "seed"), learns_from_mpc=True),
    "ann": Plan(TrainedAnn, _ann, ANN_REVISION, ("mpc", "seed", "training"), learns_from_mpc=True),
}
# By the kind of machine, and then by the design's name.
PLANS = {
    "rig": _RIG_PLANS,
    "vehicle": VEHICLE_PLANS | {SURROGATES: Plan(Estimators, _surrogates, SURROGATES_REVISION)},
}
