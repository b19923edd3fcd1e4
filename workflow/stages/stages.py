"""The chain's stages. Each runs the earlier ones that it needs, and shows its result in the results folder."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import naming
from swashplate.controller.designs import Designs
from swashplate.controller.parameters.coverage import check_driven
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.designing.history import DesignHistory
from swashplate.workflow.designing.plans import SURROGATES
from swashplate.workflow.progress import Progress
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Costs
from swashplate.workflow.store.entries import Entry
from swashplate.workflow.store.results_folder import ResultsFolder

from .build import TUNING, Build, costs_in, gear_folder

FALLBACK = "pi"


class Stages:
    def __init__(self, project: Project, folder: Path, progress: Progress) -> None:
        self.project, self.progress = project, progress
        self.folder = ResultsFolder(folder, progress)
        self._designed: dict[tuple[int, str], Entry] = {}
        self._builds: dict[tuple[str, ...], Build] = {}

    @cached_property
    def gears(self) -> list[Project]:
        """The project in each of its gears."""
        return [self.project.in_gear(gear + 1) for gear in range(self.project.gears)]

    @property
    def store(self) -> DesignHistory:
        return self._store_of(1)

    def _store_of(self, gear: int) -> DesignHistory:
        folder = self.folder if gear == 1 else ResultsFolder(self.folder.path / gear_folder(gear), self.progress)
        return DesignHistory(self.gears[gear - 1], folder)

    def _designs_for(self, controllers: Collection[str]) -> list[tuple[int, str]]:
        """The surrogates are of the pump and the motor, and serve all gears."""
        laws = [(gear + 1, name) for gear in range(self.project.gears) for name in controllers]
        return [*laws, (1, SURROGATES)] if self.project.estimator_plan else laws

    def build_of(self, controllers: Collection[str]) -> Build:
        """The build of these controllers and the fall-back. Designs those that are not designed yet."""
        if isinstance(self.project.machine, Vehicle):
            with naming(self.project.source):
                check_driven(self.project.machine.sheet)
        names = tuple(name for name in self.project.controllers if name in controllers or name == FALLBACK)
        if names not in self._builds:
            needed = self._designs_for(names)
            for gear, name in needed:
                if (gear, name) not in self._designed:
                    self._designed[gear, name] = self._store_of(gear).ensure(name)
            designs = {each: self._designed[each] for each in needed}
            self._builds[names] = Build(self.project, self.gears, self.folder, designs)
        return self._builds[names]

    @property
    def whole(self) -> Build:
        """The build of all the project's controllers. Only this one is copied to `c/` and `firmware/`."""
        return self.build_of(self.project.controllers)

    @property
    def designs(self) -> Designs:
        """Train: `controllers/` and `teacher/`."""
        return self.whole.designs[self.project.gear - 1]

    def library_with(self, controllers: Collection[str]) -> Library:
        """The whole library if it is designed already. Otherwise only these controllers, and the fall-back."""
        others = self._designs_for(set(self.project.controllers) - {*controllers, FALLBACK})
        missing = (each for each in others if each[1] != SURROGATES and each not in self._designed)
        has_all = all(self._store_of(gear).has(name) for gear, name in missing)
        return self.library if has_all else self.build_of(controllers).library

    @cached_property
    def library(self) -> Library:
        """Generate the C, with its interface sheet and self-test: `c/`."""
        self.folder.show("codegen", self.whole.code(), self.whole.origin)
        return self.whole.library

    @cached_property
    def firmware(self) -> Path:
        """Build the static Cortex-A8 program: `firmware/NAME`."""
        prefix = self.library.prefix
        origin = {name: each for name, each in self.whole.origin.items() if name != TUNING}
        self.folder.show("build", self.whole.firmware(), origin)
        return self.folder.path / "firmware" / prefix

    @cached_property
    def footprint(self) -> Costs:
        """Flash, RAM, stack and instructions on the Cortex-A8 and the Cortex-M4F: `firmware/footprint.json`."""
        entry = self.whole.footprint()
        self.folder.show("footprint", entry, self.whole.origin)
        return costs_in(entry)
