"""The C of a project: hand-written algorithms from firmware/, and generated data beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from swashplate.codegen.c_text import hand_written, inside, prefixed, render
from swashplate.codegen.kernels.qp import third_party_files
from swashplate.common.compiler import CORTEX_A8, HOST_LIBRARY, build_key, compile_c
from swashplate.controller.design.mpc.bank import BoardSolver
from swashplate.controller.designs import Designs
from swashplate.controller.laws.mpc import MpcDesign
from swashplate.controller.parameters.coverage import check_driven
from swashplate.controller.parameters.tuning import tuned
from swashplate.plant.vehicle.vehicle import Vehicle

from .drive import drive_files
from .interface import Interface
from .laws import law_files
from .stack import stack_files, vehicle_files


def c_name(controller: str) -> str:
    return controller.replace("-", "_")


@dataclass(frozen=True)
class Library:
    prefix: str
    build_id: str  # changes with any byte of the firmware's source, the compiler and its flags
    controllers: tuple[str, ...]  # in the order of the catalog
    files: dict[str, str]  # the folder board/ holds what only SIL and PIL need
    interface: Interface
    released_firmware: Path | None = None  # which no later compiler changes

    @property
    def simulation_flag(self) -> str:
        return f"-D{self.prefix.upper()}_SIMULATION"

    def for_host(self) -> Path:
        files = {name: text for name, text in self.files.items() if name != "board/main.c"}
        return compile_c(files, (*HOST_LIBRARY, self.simulation_flag))

    def for_board(self) -> Path:
        return self.released_firmware or compile_c(self.files, (*CORTEX_A8, self.simulation_flag))

    def step_function(self, controller: str, drive: bool = False) -> str:
        return f"{self.prefix}_{c_name(controller)}{'_drive' * drive}_step"

    def with_tuning(self, values: Mapping[str, float]) -> "Library":
        """The same build, so that nothing is compiled again: SIL and PIL hand it these values at each start."""
        return replace(self, interface=replace(self.interface, tuning=tuned(self.interface.tuning, values)))


def generate(
    prefix: str, designs: Designs, solver: BoardSolver = "active-set", max_iterations: int | None = None
) -> Library:
    """With the laws that `designs` holds."""
    names, machine = [c_name(controller) for controller in designs.laws], designs.stack.machine
    files = stack_files(designs.stack) | inside("board", hand_written("ports/pil"))
    drives = names if isinstance(machine, Vehicle) else []
    files["sp_controllers.h"] = render("sp_controllers.h", controllers=names, drives=drives)
    if isinstance(machine, Vehicle):
        assert designs.estimators
        check_driven(machine.sheet)
        files |= vehicle_files(designs.stack, designs.estimators)
        files |= drive_files(drives, designs.tuning)
    for name, design in zip(names, designs.laws.values(), strict=True):
        files[f"sp_{name}_controller.c"] = render("controller.c", name=name, monitored=bool(drives))
        files |= law_files(name, design, solver, max_iterations)
    osqp = third_party_files(solver) if isinstance(designs.laws.get("mpc"), MpcDesign) else {}
    unsigned = prefixed(files | catalog_files(names, drives, build_id=""), prefix)  # The id cannot cover itself.
    build_id = build_key(unsigned | osqp, (*CORTEX_A8, *HOST_LIBRARY))
    files |= catalog_files(names, drives, build_id)
    interface = Interface.of_this_version(machine.kind, designs.stack.sample_time_s, designs.tuning)
    return Library(prefix, build_id, tuple(designs.laws), prefixed(files, prefix) | osqp, interface)


def catalog_files(names: list[str], drives: list[str], build_id: str) -> dict[str, str]:
    files = ("sp_catalog.c", "sp_catalog.h")
    return inside("board", {file: render(file, controllers=names, drives=drives, build_id=build_id) for file in files})
