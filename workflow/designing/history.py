"""A project's designs. Each that was ever made is in `history/`, and the present ones are shown in `controllers/`."""

from pathlib import Path

from swashplate.common.files import write_atomically
from swashplate.controller.designs import LawDesign
from swashplate.controller.parameters.estimators import Estimators
from swashplate.controller.storage import design_json, load_design
from swashplate.plant.machine import Kind
from swashplate.workflow.project.project import Project
from swashplate.workflow.store.checksums import first_changed
from swashplate.workflow.store.entries import Entry, Inputs
from swashplate.workflow.store.results_folder import ResultsFolder
from swashplate.workflow.store.stamps import Origin

from .changes import what_changed
from .inputs import design_inputs, inputs_in_format_2
from .plan import Job
from .plans import PLANS


def design_in(entry: Entry, name: str, machine: Kind) -> LawDesign | Estimators:
    return load_design(entry.folder / _file(name), PLANS[machine][name].kind)


def design_origin(entry: Entry, name: str) -> Origin:
    return {f"the design of {name}": entry.files[_file(name)][:16]}  # Format 2 stored only 16 digits.


def _file(name: str) -> str:
    return f"controllers/{name}.json"


class DesignHistory:
    def __init__(self, project: Project, folder: ResultsFolder) -> None:
        self._project, self._folder, self._history = project, folder, folder.history

    def has(self, name: str) -> bool:
        """Whether a design for the current settings is stored."""
        return self._find(name, design_inputs(name, self._project)) is not None

    def ensure(self, name: str) -> Entry:
        """Find or make the design for the current settings, and copy it to `controllers/`."""
        inputs, present = design_inputs(name, self._project), self._folder.stamp(name)
        entry = self._find(name, inputs)
        if entry is None:
            entry = self._design(name, inputs, present.inputs if present else None)
        elif present and present.inputs != entry.inputs:
            self._folder.progress.say(f"These settings already have their {name}, in {entry.folder}.")
        self._folder.show(name, entry, design_origin(entry, name))
        return entry

    def _find(self, name: str, inputs: Inputs) -> Entry | None:
        present, path = self._folder.stamp(name), self._folder.path
        if present and present.inputs == inputs and (entry := self._history.find(name, inputs)):
            return entry
        if present and present.inputs and not first_changed(path, present.files):
            # Restore its entry from `controllers/`, in case the entry was deleted or damaged.
            self._history.get(name, present.inputs, Entry(path, present.inputs, present.files).copy_to)
        if entry := self._history.find(name, inputs):
            return entry
        earlier = inputs_in_format_2(name, self._project)
        entry = self._history.find(name, earlier) if earlier else None
        return entry and self._history.get(name, inputs, entry.copy_to)

    def _design(self, name: str, inputs: Inputs, before: Inputs | None) -> Entry:
        machine = self._project.machine.kind
        plan, progress = PLANS[machine][name], self._folder.progress
        teacher = design_in(self.ensure("mpc"), "mpc", machine) if plan.learns_from_mpc else None

        in_gear = f" for gear {self._project.gear}" * (self._project.gears > 1)

        def make(folder: Path) -> None:
            if before is not None:
                progress.say(f"Designing {name} again: {what_changed(before, inputs)}.")
            with progress.job(f"Designing {name}{in_gear}") as advance:
                design = plan.make(Job(self._project, folder, advance, teacher))
            write_atomically(folder / _file(name), design_json(design))

        return self._history.get(name, inputs, make)
