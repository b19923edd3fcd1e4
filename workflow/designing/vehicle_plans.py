"""How each of a vehicle's laws is made."""

from swashplate.common.files import write_atomically
from swashplate.controller.design.vehicle import distillation, tuning
from swashplate.controller.laws.vehicle.ann import FEATURE_NAMES, OUTPUT_NAMES, VehicleAnn
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi

from .plan import Job, Plan, blaming_the_conditions
from .trials import VehicleTrials


def _pi(job: Job) -> VehiclePi:
    trials = VehicleTrials(job.project)
    with blaming_the_conditions(job.project):
        trials.check_the_conditions()
    return tuning.design_pi(trials, job.project.settings.pi, job.advance)


def _mpc(job: Job) -> VehicleMpc:
    project = job.project
    return tuning.design_mpc(VehicleTrials(project), project.settings.mpc, project.loop.sample_time_s, job.advance)


def _ann(job: Job) -> VehicleAnn:
    from swashplate.codegen.kernels.nets import net_onnx

    project, settings = job.project, job.project.settings
    assert isinstance(job.teacher, VehicleMpc)
    design = distillation.distil(VehicleTrials(project), job.teacher, settings.training, settings.seed, job.advance)
    write_atomically(job.folder / "controllers/ann.onnx", net_onnx("ann", design.network, FEATURE_NAMES, OUTPUT_NAMES))
    return design


VEHICLE_PLANS = {
    "pi": Plan(VehiclePi, _pi, tuning.REVISION, ("pi",)),
    "mpc": Plan(VehicleMpc, _mpc, tuning.REVISION, ("mpc",)),
    "ann": Plan(VehicleAnn, _ann, distillation.REVISION, ("mpc", "seed", "training"), learns_from_mpc=True),
}
