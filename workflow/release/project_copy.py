"""A release's copy of the project file, and of the files that it names."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomlkit

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_text
from swashplate.workflow.project.named_files import named_files, rename
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import Project
from swashplate.workflow.stages.identity import identity, is_unchanged

_GATHERED = "gathered"  # beside the project file, for the files that it named by an absolute path


@dataclass(frozen=True)
class ProjectCopy:
    """The files keep their relative paths, so that the copied project opens and reads only the copies."""

    project_file: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, project: Project) -> Self:
        own = find_project(project.source)
        document: Any = tomlkit.parse(read_text(own, limit_mb=1))
        contents = {own: own.read_bytes()}
        for key, name in named_files(project.settings):
            source = place = own.parent / name
            if not source.is_file():  # a DBC, which only the commands on logs and the ECU need
                continue
            if Path(name).anchor:
                gathered = f"{_GATHERED}/{'.'.join(map(str, key))}/{source.name}"
                rename(document, key, gathered)
                place, contents[own] = own.parent / gathered, tomlkit.dumps(document).encode()
            contents[place] = source.read_bytes()
        if not is_unchanged(own, identity(project)):
            raise SwashplateError(f"{project.source} has changed since it was opened. Open it again.")
        places = [Path(os.path.normpath(path.absolute())) for path in contents]
        root = os.path.commonpath([place.parent for place in places])
        names = [place.relative_to(root).as_posix() for place in places]
        return cls(names[0], dict(zip(names, contents.values(), strict=True)))
