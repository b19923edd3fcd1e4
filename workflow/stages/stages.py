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

from .build import TUNING, Build, costs_in

FALLBACK = "pi"


class Stages:
    def __init__(self, project: Project, folder: Path, progress: Progress) -> None:
        self.project, self.progress = project, progress
        self.folder = ResultsFolder(folder, progress)
        self.store = DesignHistory(project, self.folder)
        self._designed: dict[str, Entry] = {}
        self._builds: dict[tuple[str, ...], Build] = {}

    def build_of(self, controllers: Collection[str]) -> Build:
        """Of these controllers, and their fall-back. Designs those that are not designed yet."""
        if isinstance(self.project.machine, Vehicle):
            with naming(self.project.source):
                check_driven(self.project.machine.sheet)
        names = tuple(name for name in self.project.controllers if name in controllers or name == FALLBACK)
        if names not in self._builds:
            needed = [*names, SURROGATES] if self.project.estimator_plan else names
            self._designed |= {name: self.store.ensure(name) for name in needed if name not in self._designed}
            self._builds[names] = Build(self.project, self.folder, {name: self._designed[name] for name in needed})
        return self._builds[names]

    @property
    def whole(self) -> Build:
        """Of all the project's controllers. Only this one is shown in `c/` and `firmware/`."""
        return self.build_of(self.project.controllers)

    @property
    def designs(self) -> Designs:
        """Train: `controllers/` and `teacher/`."""
        return self.whole.designs

    def library_with(self, controllers: Collection[str]) -> Library:
        """The whole library if it is designed already. Otherwise only these controllers, and the fall-back."""
        others = set(self.project.controllers) - {*controllers, FALLBACK, *self._designed}
        return self.library if all(map(self.store.has, others)) else self.build_of(controllers).library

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
