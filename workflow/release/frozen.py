"""An opened release. It is C and a description of its interface, and needs none of this version's control laws."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError
from swashplate.common.notes import note
from swashplate.workflow.project.project import Project

from .verdicts import BuildVerdict


@dataclass(frozen=True)
class Release:
    folder: Path
    library: Library
    verdict: BuildVerdict  # with its own tuning, on the machine of that time
    controller: str | None = None  # the one that it was made for

    def fitted_to(self, project: Project) -> Project:
        """The project, sampled at the period that the C was designed for."""
        interface = self.library.interface
        if interface.machine != project.machine.kind:
            raise SwashplateError(
                f"{self.folder} holds the controllers of a {interface.machine}, "
                f"and {project.source} describes a {project.machine.kind}. Name another project or release."
            )
        if interface.gears not in (1, project.gears):
            raise SwashplateError(
                f"{self.folder} is for {interface.gears} gears, and {project.source} has {project.gears}. "
                "Name another project or release."
            )
        if interface.gears < project.gears:
            note(self.folder, f"it knows no gearbox, and is run only in gear {project.gear}.")
        simulation = project.settings.simulation.model_copy(update={"sample_time_s": interface.sample_time_s})
        fitted = replace(project, settings=project.settings.model_copy(update={"simulation": simulation}))
        return fitted if interface.tuning or interface.machine == "rig" else self._without_the_drive_function(fitted)

    def _without_the_drive_function(self, project: Project) -> Project:
        settings = project.settings
        tables = {name: scenario for name, scenario in project.tables.items() if not scenario.controls}
        if settings.tuning or settings.scenarios.keys() - tables.keys():
            note(self.folder, "it has no drive function, so [tuning] and runs in the operator's controls are left out.")
        campaign = settings.campaign.model_copy(update={"operator_runs": 0})
        return replace(
            project, settings=settings.model_copy(update={"tuning": {}, "campaign": campaign}), tables=tables
        )


def library_files(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The texts of the firmware's sources among `names`, by their paths inside `c/`."""
    wanted = [name for name in names if name.startswith("c/") and not name.startswith(("c/selftest/", "c/README"))]
    return {name.removeprefix("c/"): (folder / name).read_text(encoding="utf-8") for name in wanted}
