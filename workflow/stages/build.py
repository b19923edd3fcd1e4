"""One build: the C of some controllers under one tuning, and the store's entries that are made from it."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from pathlib import Path

from pydantic import TypeAdapter

from swashplate.codegen.controllers.library import Library, generate
from swashplate.common.files import write_atomically
from swashplate.controller.designs import Designs, LawDesign
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.estimators import Estimators
from swashplate.pil.host import HostController
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.designing.history import design_in, design_origin
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Costs
from swashplate.workflow.store.entries import Entry, write_value
from swashplate.workflow.store.keys import fingerprint
from swashplate.workflow.store.results_folder import ResultsFolder
from swashplate.workflow.store.stamps import BUILD, Origin

TUNING = "the tuning"
_FOOTPRINT = "firmware/footprint.json"
_NOT_IN_THE_C = ("scenarios", "campaign", "requirements", "log", "can", "identified", "tuning")


def gear_folder(gear: int) -> str:
    """Where a higher gear has its designs, and its report."""
    return f"gear{gear}"


def library_id(library: Library) -> str:
    """Unlike the build's id, it covers the tuning."""
    return fingerprint(library.prefix, library.controllers, library.files, library.interface)


def library_origin(library: Library) -> Origin:
    return {BUILD: library.build_id, TUNING: fingerprint(library.interface.tuning)}


class Build:
    """Keeps its designs' entries, so no other command can change it. It writes only to the store."""

    def __init__(
        self,
        project: Project,
        gears: Sequence[Project],
        folder: ResultsFolder,
        designs: Mapping[tuple[int, str], Entry],
    ) -> None:
        """`gears` are the project in each, and `designs` are by gear and name."""
        self.design_entries, self._gears = designs, gears
        self._project, self._folder, self._progress = project, folder, folder.progress
        self._settings = [{name: value for name, value in each.settings if name not in _NOT_IN_THE_C} for each in gears]
        self._design_origin = {
            key + f" for gear {gear}" * (gear > 1): value
            for (gear, name), entry in designs.items()
            for key, value in design_origin(entry, name).items()
        }

    @property
    def origin(self) -> Origin:
        return self._design_origin | library_origin(self.library)

    @cached_property
    def designs(self) -> list[Designs]:
        """The designs for each gear."""
        kind = self._project.machine.kind
        loaded = {key: design_in(entry, key[1], kind) for key, entry in self.design_entries.items()}
        laws = {key: design for key, design in loaded.items() if isinstance(design, LawDesign)}
        estimators = next((design for design in loaded.values() if isinstance(design, Estimators)), None)
        return [
            Designs(each.stack, {name: law for (gear, name), law in laws.items() if gear == each.gear}, estimators)
            for each in self._gears
        ]

    @cached_property
    def library(self) -> Library:
        name, mpc = self._project.settings.name, self._project.settings.mpc

        def make(folder: Path) -> None:
            with self._progress.job("Generating the C"):
                first, *higher = self.designs
                write_value(generate(name, first, mpc.board_solver, mpc.max_iterations, higher), folder)

        entry = self._folder.entry("library", [self._settings, self._design_origin], make)
        return self._project.tuned(entry.value(Library))

    def code(self) -> Entry:
        """`c/`, with the interface sheet and the self-test."""
        chosen = self._project.settings.campaign.controller
        inputs = [self._settings, library_id(self.library), self._design_origin, chosen]
        return self._folder.entry("codegen", inputs, partial(self._write_code, chosen))

    def firmware(self) -> Entry:
        """`firmware/NAME`, the static Cortex-A8 program. It holds no tuning."""
        library = self.library

        def make(folder: Path) -> None:
            program = folder / "firmware" / library.prefix
            with self._progress.job("Compiling for the Cortex-A8"):
                write_atomically(program, library.for_board().read_bytes())
            program.chmod(0o755)

        return self._folder.entry("build", [library.prefix, library.files], make)

    def footprint(self) -> Entry:
        """`firmware/footprint.json`, which `costs_in` reads."""
        project, library = self._gears[0], self.library.in_gear(1)

        def make(folder: Path) -> None:
            from .costs import costs

            with self._progress.job("Measuring flash, RAM, stack and instructions"):
                write_atomically(folder / _FOOTPRINT, TypeAdapter(Costs).dump_json(costs(project, library), indent=1))

        runs = [project.settings.campaign.seed, project.stated_scenarios.get("deterministic")]
        return self._folder.entry("footprint", [self._settings, library_id(library), runs], make)

    def _write_code(self, chosen: str, folder: Path) -> None:
        from swashplate.codegen.controllers.handover import handover_files

        from .key_on_drive import key_on_drive, key_on_with_controls

        library, recordings = self.library, dict[tuple[int, str, bool], Trace]()
        for project in self._gears:
            machine, period_s = project.machine, project.loop.sample_time_s
            drives = [key_on_drive(project.families, period_s)]
            if isinstance(machine, Vehicle):
                drives.append(key_on_with_controls(machine, project.families, period_s))
            for drive, name in product(drives, library.controllers):
                controller = HostController(library.in_gear(project.gear), name)
                recordings[project.gear, name, bool(drive.controls)] = project.loop.run(controller, drive)
        handover = handover_files(library, self.designs[0], recordings, chosen)
        for name, text in (library.files | handover).items():
            write_atomically(folder / "c" / name, text)


def costs_in(footprint: Entry) -> Costs:
    return TypeAdapter(Costs).validate_json((footprint.folder / _FOOTPRINT).read_bytes())
