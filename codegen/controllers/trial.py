"""The C on which a vehicle's designs are tried: the real stack and monitor around firmware/ports/trial/."""

from swashplate.codegen.c_text import hand_written, render
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.controller.parameters.stack import ControlStack

from .drive import drive_files
from .interface import Interface
from .library import Library, catalog_files
from .stack import stack_files, vehicle_files
from .vehicle_laws import law_modules, vehicle_law_files

TRIAL = "trial"


def trial_library(stack: ControlStack, mpc: VehicleMpc) -> Library:
    """Only the sizes of `mpc` count. It is for the host alone, and has the default tuning."""
    tuning, names = Designs(stack, {"pi": VehiclePi()}).tuning, ["pi", TRIAL]
    files = {
        **stack_files(stack),
        **vehicle_files(stack, estimators=None),
        **drive_files(names, tuning),
        **vehicle_law_files(VehiclePi(), None),
        **vehicle_law_files(mpc, None),
        **law_modules("features"),
        **hand_written("ports/trial"),
        **catalog_files(names, names, build_id=""),
        **{f"sp_{name}_controller.c": render("controller.c", name=name, stem=name, monitored=True) for name in names},
        "sp_controllers.h": render("sp_controllers.h", controllers=names, drives=names, gears=1),
    }
    return Library("sp", "", tuple(names), files, Interface.of_this_version("vehicle", stack.sample_time_s, tuning))
