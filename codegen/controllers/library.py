"""The C of a project: hand-written algorithms from firmware/, and generated data beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from swashplate.codegen.c_text import hand_written, inside, prefixed, render
from swashplate.codegen.kernels.qp import third_party_files
from swashplate.common.compiler import CORTEX_A8, HOST_LIBRARY, build_key, compile_c, compile_for_host
from swashplate.controller.design.mpc.bank import BoardSolver
from swashplate.controller.designs import Designs
from swashplate.controller.laws.mpc import MpcDesign
from swashplate.controller.parameters.coverage import check_driven
from swashplate.controller.parameters.tuning import in_gear, of_all_gears, tuned
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.vehicle.vehicle import Vehicle

from .drive import drive_files
from .gears import gearbox_files, prefixed_for_gear, tuning_of_copy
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
    gear: int = field(default=1, compare=False)  # that a simulation tells it

    @property
    def tuning_in_gear(self) -> Tuning:
        """The tuning for a run in its gear, in the order of the C struct."""
        return in_gear(self.interface.tuning, self.gear)

    def in_gear(self, gear: int) -> "Library":
        """The same build, to be simulated in this gear. A build without a gearbox ignores it."""
        return replace(self, gear=gear) if self.interface.gears > 1 else self

    @property
    def files_without_board(self) -> dict[str, str]:
        """All that an ECU or an FMU compiles."""
        return {name: text for name, text in self.files.items() if not name.startswith("board/")}

    @property
    def simulation_flag(self) -> str:
        return f"-D{self.prefix.upper()}_SIMULATION"

    def for_host(self) -> Path:
        files = {name: text for name, text in self.files.items() if name != "board/main.c"}
        return compile_for_host(files, self.simulation_flag)

    def for_board(self) -> Path:
        return self.released_firmware or compile_c(self.files, (*CORTEX_A8, self.simulation_flag))

    def step_function(self, controller: str, drive: bool = False) -> str:
        return f"{self.prefix}_{c_name(controller)}{'_drive' * drive}_step"

    def with_tuning(self, values: Mapping[str, float]) -> "Library":
        """The same build, so that nothing is compiled again: SIL and PIL hand it these values at each start."""
        return replace(self, interface=replace(self.interface, tuning=tuned(self.interface.tuning, values)))


def generate(
    prefix: str,
    designs: Designs,
    solver: BoardSolver = "active-set",
    max_iterations: int | None = None,
    higher_gears: Sequence[Designs] = (),
) -> Library:
    """With the laws that `designs` holds. With a gearbox, they are those of first gear."""
    names, machine = [c_name(controller) for controller in designs.laws], designs.stack.machine
    drives, gears = names if isinstance(machine, Vehicle) else [], 1 + len(higher_gears)
    tuning = of_all_gears([each.tuning for each in (designs, *higher_gears)])
    files = inside("board", hand_written("ports/pil"))
    if isinstance(machine, Vehicle):
        check_driven(machine.sheet)
        files |= gearbox_files(machine.sheet, names, gears) if higher_gears else {}
    files = prefixed(files, prefix)
    for gear, own in enumerate((designs, *higher_gears), 1):
        copy = _controllers(own, tuning_of_copy(tuning, gear), gear, gears)
        for name, design in zip(names, own.laws.values(), strict=True):
            copy |= law_files(name, design, solver, max_iterations)
        files |= prefixed_for_gear(copy, prefix, gear)
    files |= third_party_files(solver) if isinstance(designs.laws.get("mpc"), MpcDesign) else {}
    unsigned = files | prefixed(catalog_files(names, drives, "", gears), prefix)  # The id cannot cover itself.
    build_id = build_key(unsigned, (*CORTEX_A8, *HOST_LIBRARY))
    files |= prefixed(catalog_files(names, drives, build_id, gears), prefix)
    interface = Interface.of_this_version(machine.kind, designs.stack.sample_time_s, tuning, gears)
    return Library(prefix, build_id, tuple(designs.laws), files, interface)


def _controllers(designs: Designs, tuning: Tuning, gear: int, gears: int) -> dict[str, str]:
    """The C around the laws. With a gearbox, first gear's entry points get an infix: the dispatchers take theirs."""
    names = [c_name(controller) for controller in designs.laws]
    drives = names if isinstance(designs.stack.machine, Vehicle) else []
    called = range(1, gears + 1) if gears > 1 and gear == 1 else ()
    infix = "gear1_" if called else ""
    files = stack_files(designs.stack)
    files["sp_controllers.h"] = render("sp_controllers.h", controllers=names, drives=drives, gears=gears, called=called)
    if drives:
        assert designs.estimators
        files |= vehicle_files(designs.stack, designs.estimators if gear == 1 else None) | drive_files(
            drives, tuning, infix
        )
        files |= hand_written("gearbox", "sp_gearbox.h") if gears > 1 else {}
    for name in names:
        files[f"sp_{name}_controller.c"] = render("controller.c", name=name, stem=infix + name, monitored=bool(drives))
    return files


def catalog_files(names: list[str], drives: list[str], build_id: str, gears: int = 1) -> dict[str, str]:
    given = {"controllers": names, "drives": drives, "build_id": build_id, "gears": gears}
    return inside("board", {file: render(file, **given) for file in ("sp_catalog.c", "sp_catalog.h")})
