"""A project file, and the files that it names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Self

import tomlkit

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_text
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import Project
from swashplate.workflow.project.project_file import ProjectFile
from swashplate.workflow.stages.identity import identity, is_unchanged

_GATHERED = "gathered"  # beside the project file, for the files that it named by an absolute path
_Key = tuple[str | int, ...]


@dataclass(frozen=True)
class ProjectCopy:
    """They keep their places relative to each other, so that the copy opens, and reads nothing but the copies."""

    project_file: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, project: Project) -> Self:
        own = find_project(project.source)
        document: Any = tomlkit.parse(read_text(own, limit_mb=1))
        contents = {own: own.read_bytes()}
        for key, name in _named_files(project.settings):
            source = place = own.parent / name
            if not source.is_file():  # a DBC, which only the commands on logs and the ECU need
                continue
            if Path(name).anchor:
                gathered = f"{_GATHERED}/{'.'.join(map(str, key))}/{source.name}"
                _rename(document, key, gathered)
                place, contents[own] = own.parent / gathered, tomlkit.dumps(document).encode()
            contents[place] = source.read_bytes()
        if not is_unchanged(own, identity(project)):
            raise SwashplateError(f"{project.source} has changed since it was opened. Open it again.")
        places = [Path(os.path.normpath(path.absolute())) for path in contents]
        root = os.path.commonpath([place.parent for place in places])
        names = [place.relative_to(root).as_posix() for place in places]
        return cls(names[0], dict(zip(names, contents.values(), strict=True)))


def _named_files(settings: ProjectFile) -> Iterator[tuple[_Key, str]]:
    for name, file in settings.scenarios.items():
        yield ("scenarios", name), file
    for quantity in ("efficiency", "leakage"):
        for kind in ("bench", "model"):
            if file := getattr(getattr(settings.surrogates, quantity), kind):
                yield ("surrogates", quantity, kind), file
    for table in ("log", "can"):
        for index, file in enumerate(getattr(settings, table).dbc):
            yield (table, "dbc", index), file


def _rename(document: Any, key: _Key, name: str) -> None:
    *parents, last = key
    if isinstance(reduce(getitem, parents, document), str):  # one file, where a list of them may stand
        *parents, last = parents
    reduce(getitem, parents, document)[last] = name
