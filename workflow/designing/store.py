"""A results folder's designs: the present ones in `controllers/`, and every one ever made in `history/`."""

import json
import uuid
from pathlib import Path

from swashplate.common.files import digest, write_atomically
from swashplate.controller.designs import LawDesign
from swashplate.controller.laws.mpc import Mpc, MpcDesign
from swashplate.controller.parameters.estimators import Estimators
from swashplate.controller.storage import design_json, load_design
from swashplate.workflow.project.project import Project
from swashplate.workflow.store.results_folder import HISTORY, ResultsFolder
from swashplate.workflow.store.stamps import Origin, Stamp

from .changes import what_changed
from .plans import PLANS, Inputs, Job

_MADE_FROM = "made-from.json"


def design_file(name: str) -> str:
    return f"controllers/{name}.json"


class DesignStore:
    def __init__(self, project: Project, folder: ResultsFolder) -> None:
        self._project, self._folder = project, folder

    def has(self, name: str) -> bool:
        """Whether it can be had without designing."""
        inputs = PLANS[name].inputs(self._project)
        present = self._folder.stamp(name)
        return self._entry(name, inputs).exists() or (present is not None and present.origin.inputs == inputs)

    def load(self, name: str) -> LawDesign | Estimators:
        # From its history, where a command that runs beside this one with other settings cannot replace it.
        return load_design(self.ensure(name), PLANS[name].kind)

    def ensure(self, name: str) -> Path:
        """Make it the present design, and return its file in `history/`."""
        inputs = PLANS[name].inputs(self._project)
        entry = self._entry(name, inputs)
        with self._folder.locked(f"{name}-history"):
            self._keep_present(name)
            stamp, present = _whole(entry), self._folder.stamp(name)
            if stamp is None:
                stamp = self._design(name, inputs)
            elif present and present.origin.inputs != inputs:
                self._folder.progress.say(f"These settings already have their {name}, in {entry}.")
            key = [json.dumps(stamp.files)]
            self._folder.ensure(name, key, lambda fresh: stamp.copy_files(entry, fresh), stamp.origin)
        return entry / design_file(name)

    def _entry(self, name: str, inputs: Inputs) -> Path:
        return self._folder.path / HISTORY / f"{name}-{digest(json.dumps(inputs, sort_keys=True))}"

    def _keep_present(self, name: str) -> None:
        """Its copy in `history/` may have been deleted or damaged."""
        present = self._folder.stamp(name)
        if not present or not present.origin.inputs or _whole(self._entry(name, present.origin.inputs)):
            return
        if present.holds_in(self._folder.path):
            with self._folder.scratch() as copy:
                present.copy_files(self._folder.path, copy)
                self._keep(name, present.origin.inputs, copy)

    def _design(self, name: str, inputs: Inputs) -> Stamp:
        plan, progress = PLANS[name], self._folder.progress
        teacher = Mpc(load_design(self.ensure("mpc"), MpcDesign)) if plan.learns_from_mpc else None
        self._folder.keep_format_1()
        if present := self._folder.stamp(name):
            progress.say(f"Designing {name} again: {what_changed(present.origin.inputs, inputs)}.")
        with self._folder.scratch() as fresh:
            with progress.job(f"Designing {name}") as advance:
                design = plan.make(Job(self._project, fresh, advance, teacher))
            write_atomically(fresh / design_file(name), design_json(design))
            return self._keep(name, inputs, fresh)

    def _keep(self, name: str, inputs: Inputs, files: Path) -> Stamp:
        entry = self._entry(name, inputs)
        stamp = Stamp.of(files, entry.name, Origin(inputs=inputs))
        stamp.write(files / _MADE_FROM)
        entry.parent.mkdir(exist_ok=True)
        if entry.exists():
            entry.rename(entry.with_name(f"{entry.name}.damaged-{uuid.uuid4().hex[:8]}"))
        files.rename(entry)
        return stamp


def _whole(entry: Path) -> Stamp | None:
    stamp = Stamp.read(entry / _MADE_FROM)
    return stamp if stamp and stamp.holds_in(entry) else None
