"""The chain's stages. Each runs the earlier ones that it needs, and skips work whose inputs have not changed."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from swashplate.codegen.controllers.library import Library, generate
from swashplate.common.files import write_atomically
from swashplate.controller.designs import Designs, LawDesign
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.estimators import Estimators
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.designing.plans import SURROGATES
from swashplate.workflow.designing.store import DesignStore, design_file
from swashplate.workflow.progress import Progress
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Costs
from swashplate.workflow.store.results_folder import ResultsFolder
from swashplate.workflow.store.stamps import Origin, checksum
from swashplate.workflow.store.versions import code_version

_FALLBACK = "pi"
_GENERATORS = ("common", "plant", "controller", "codegen", "firmware", "workflow")


class Stages:
    def __init__(self, project: Project, folder: Path, progress: Progress) -> None:
        self.project, self.progress = project, progress
        self.folder = ResultsFolder(folder, progress)
        self.store = DesignStore(project, self.folder)

    @cached_property
    def designs(self) -> Designs:
        """Train: `controllers/` and `teacher/`."""
        return self.designs_of(self.project.controllers)

    def designs_of(self, controllers: Sequence[str]) -> Designs:
        loaded = {name: self.store.load(name) for name in self.design_names(controllers)}
        laws = {name: design for name, design in loaded.items() if isinstance(design, LawDesign)}
        estimators = next((design for design in loaded.values() if isinstance(design, Estimators)), None)
        return Designs(self.project.stack, laws, estimators)

    def library_with(self, controllers: Collection[str]) -> Library:
        """The whole library if it is designed already. Otherwise only these controllers, and the fall-back."""
        every = self.project.controllers
        wanted = [name for name in every if name in controllers or name == _FALLBACK]
        if all(name in wanted or self.store.has(name) for name in every):
            return self.library
        return self._generated(wanted)

    @cached_property
    def library(self) -> Library:
        """Generate the C, with its interface sheet and self-test: `c/`."""
        project = self.project
        library = self._generated(self.project.controllers)
        chosen = project.settings.campaign.controller

        def make(folder: Path) -> None:
            from swashplate.codegen.controllers.handover import handover_files

            from .key_on_drive import key_on_drive, key_on_with_controls

            def recorded(drive: Scenario) -> dict[str, Trace]:
                return {name: project.loop.run(HostController(library, name), drive) for name in library.controllers}

            machine, period_s, operated = project.machine, project.loop.sample_time_s, {}
            recordings = recorded(key_on_drive(project.families, period_s))
            if isinstance(machine, Vehicle):
                operated = recorded(key_on_with_controls(machine, project.families, period_s))
            handover = handover_files(library, self.designs, recordings, operated, chosen)
            for name, text in (library.files | handover).items():
                write_atomically(folder / "c" / name, text)

        self.folder.ensure(
            "codegen", [*self._code_inputs(), chosen, repr(library.interface.tuning)], make, self.origin(library)
        )
        return library

    @cached_property
    def firmware(self) -> Path:
        """Build the static Cortex-A8 program: `firmware/NAME`."""
        library = self.library
        file = Path("firmware") / library.prefix

        def make(folder: Path) -> None:
            with self.progress.job("Compiling for the Cortex-A8"):
                write_atomically(folder / file, library.for_board().read_bytes())
            (folder / file).chmod(0o755)

        self.folder.ensure("build", [], make, self.origin(library))
        return self.folder.path / file

    @cached_property
    def footprint(self) -> Costs:
        """Flash, RAM, stack and instructions on the Cortex-A8 and the Cortex-M4F: `firmware/footprint.json`."""
        from .costs import costs

        library = self.library
        file = "firmware/footprint.json"
        stored = TypeAdapter(Costs)

        def make(folder: Path) -> None:
            with self.progress.job("Measuring flash, RAM, stack and instructions"):
                write_atomically(folder / file, stored.dump_json(costs(self.project, library), indent=1))

        runs = [self.project.scenario(name).fingerprint() for name in ("deterministic", "stochastic")]
        inputs = [*self._code_inputs(), code_version("pil"), repr(library.interface.tuning), *runs]
        self.folder.ensure("footprint", inputs, make, self.origin(library))
        return stored.validate_json((self.folder.path / file).read_bytes())

    def origin(self, library: Library) -> Origin:
        """Of the results of one of this project's builds."""
        return Origin(build_id=library.build_id, designs=self._checksums(library.controllers))

    def _checksums(self, controllers: Sequence[str]) -> dict[str, str]:
        return {design_file(name): str(checksum(self.store.ensure(name))) for name in self.design_names(controllers)}

    def design_names(self, controllers: Sequence[str]) -> list[str]:
        return [*controllers, SURROGATES] if self.project.estimator_plan else list(controllers)

    def _generated(self, controllers: Sequence[str]) -> Library:
        name, mpc = self.project.settings.name, self.project.settings.mpc

        def make() -> Library:
            designs = self.designs_of(controllers)
            with self.progress.job("Generating the C"):
                return generate(name, designs, mpc.board_solver, mpc.max_iterations)

        key = [*self._code_inputs(), *self._checksums(controllers).values()]
        return self.project.tuned(self.folder.memo("c", Library).get(key, make))

    def _code_inputs(self) -> list[str]:
        """What the C depends on, beside the designs."""
        settings = self.project.settings
        given = settings.model_dump_json(exclude={"scenarios", "campaign", "log", "identified", "tuning"})
        return [code_version(*_GENERATORS), given, settings.mpc.board_solver, str(settings.mpc.max_iterations)]
