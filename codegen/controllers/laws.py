"""The C of each control law: its hand-written algorithm, its parameters, and its net or its QPs."""

import numpy as np

from swashplate.codegen.c_text import hand_written, render
from swashplate.codegen.kernels.dense import Layer, Stage, tiled
from swashplate.codegen.kernels.nets import layer_header, net_files
from swashplate.codegen.kernels.qp import MOST_ITERATIONS, qp_definition, solver_files
from swashplate.controller.design.ann.paper_net import PaperFit
from swashplate.controller.design.ann.training import TrainedAnn
from swashplate.controller.design.mpc.bank import BoardSolver
from swashplate.controller.designs import LawDesign, VehicleDesign
from swashplate.controller.laws import ann_paper
from swashplate.controller.laws.mpc import MpcDesign, MpcModel
from swashplate.controller.laws.pi import PiDesign

from .parameters import parameter_files
from .vehicle_laws import vehicle_law_files


def law_files(name: str, design: LawDesign, solver: BoardSolver, max_iterations: int | None) -> dict[str, str]:
    """`name` is as in C."""
    if isinstance(design, VehicleDesign):
        return vehicle_law_files(design, max_iterations)
    files = hand_written("laws/rig", f"sp_{name}.h", f"sp_{name}.c")
    match design:
        case PiDesign():
            return files | parameter_files("sp_pi_parameters", {"pi": design.parameters})
        case PaperFit():
            return files | net_files("sp_ann_paper_net", design.network, ann_paper.INPUT_NAMES, ann_paper.OUTPUT_NAMES)
        case TrainedAnn(law=law):
            files |= parameter_files(
                "sp_ann_parameters", {"ann": law.parameters, "training_range": design.training_range}
            )
            return files | net_files("sp_ann_net", design.network, law.feature_names, law.output_names)
        case MpcDesign():
            return files | _mpc_files(design, solver, max_iterations or MOST_ITERATIONS[solver])


def _mpc_files(design: MpcDesign, solver: BoardSolver, max_iterations: int) -> dict[str, str]:
    first = design.models[0]
    sizes = {"MPC_MODELS": len(design.models), "MPC_ESTIMATES": len(first.filter)}
    qps = [
        qp_definition(solver, f"qp_{index}", model.hessian, design.rho, max_iterations)
        for index, model in enumerate(design.models)
    ]
    # In the order of sp_mpc_model, and not by name: compilers then warn of a field that is missing.
    models = [
        (
            model.ratio,
            model.steady,
            model.target,
            model.gains,
            *(each.weights for each in _layers(model).values()),
            f"&qp_{index}",
        )
        for index, model in enumerate(design.models)
    ]
    return {
        **parameter_files("sp_mpc_parameters", {"mpc": design.parameters}, sizes=sizes),
        "sp_mpc_models.c": render("sp_mpc_models.c", qps=qps, models=models),
        "sp_mpc_layers.h": layer_header(
            "sp_mpc_layers",
            {f"sp_mpc_{name}": [_layers(model)[name] for model in design.models] for name in _layers(first)},
        ),
        **solver_files(solver, len(first.hessian)),
        **hand_written(
            "kernels", "sp_dense.h", "sp_dense.c", "sp_ftz.h"
        ),  # Its large products run on the nets' kernels.
    }


def _layers(model: MpcModel) -> dict[str, Stage]:
    """The two large products of each step, for the nets' kernels."""
    return {
        "filter": tiled(Layer(model.filter[:, :-1], model.filter[:, -1], "linear")),
        "gradient": tiled(Layer(model.gradient, np.zeros(len(model.gradient)), "linear")),
    }
