"""The C of a vehicle's laws: firmware/laws/vehicle/, with each design's numbers."""

from swashplate.codegen.c_text import hand_written, render
from swashplate.codegen.kernels.nets import net_files
from swashplate.controller.laws.vehicle.ann import FEATURE_NAMES, OUTPUT_NAMES, VehicleAnn
from swashplate.controller.laws.vehicle.mpc import ROWS_PER_STEP, VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi

from .parameters import parameter_files


def law_modules(*names: str) -> dict[str, str]:
    return hand_written("laws/vehicle", *(f"sp_{name}.{suffix}" for name in names for suffix in "hc"))


def vehicle_law_files(design: VehiclePi | VehicleAnn | VehicleMpc, max_iterations: int | None) -> dict[str, str]:
    match design:
        case VehiclePi():
            return law_modules("pi") | parameter_files("sp_pi_parameters", {"pi": design.parameters})
        case VehicleAnn():
            files = law_modules("ann", "features") | parameter_files("sp_ann_parameters", {"ann": design.parameters})
            return files | net_files("sp_ann_net", design.network, FEATURE_NAMES, OUTPUT_NAMES)
        case VehicleMpc():
            parameters = design.parameters(max_iterations)
            steps = len(parameters.move_in_step)
            rows = design.moves + ROWS_PER_STEP * steps
            return {
                **law_modules("mpc", "prediction"),
                **parameter_files("sp_mpc_parameters", {"mpc": parameters}, sizes={"MPC_STEPS": steps}),
                **hand_written("kernels", "sp_interval_qp.h", "sp_interval_qp.c"),
                "sp_interval_qp_sizes.h": render("sp_interval_qp_sizes.h", variables=design.moves, rows=rows),
            }
