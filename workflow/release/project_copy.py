"""A project file, and the files that it names."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from swashplate.common.errors import SwashplateError
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import Project, load_project


@dataclass(frozen=True)
class ProjectCopy:
    """They keep their places relative to each other, so that the copy opens."""

    project_file: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, project: Project) -> Self:
        settings, own = project.settings, find_project(project.source)
        sources = settings.surrogates.efficiency, settings.surrogates.leakage
        named = [*settings.scenarios.values(), *(file for each in sources for file in (each.bench, each.model) if file)]
        paths = [own, *(own.parent / name for name in named)]
        places = [Path(os.path.normpath(path.absolute())) for path in paths]
        root = os.path.commonpath([place.parent for place in places])
        names = [place.relative_to(root).as_posix() for place in places]
        files = {name: path.read_bytes() for name, path in zip(names, paths, strict=True)}
        if _contents(load_project(project.source)) != _contents(project):
            raise SwashplateError(f"{project.source} has changed since it was opened. Open it again.")
        return cls(names[0], files)


def _contents(project: Project) -> list[object]:
    benches = project.estimator_plan.fingerprints() if project.estimator_plan else []
    return [project.settings, *(scenario.fingerprint() for scenario in project.tables.values()), *benches]
