"""The files that a project file names, each with the path of its key."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from .project_file import ProjectFile

Key = tuple[str | int, ...]


def named_files(settings: ProjectFile) -> Iterator[tuple[Key, str]]:
    for name, file in settings.scenarios.items():
        yield ("scenarios", name), file
    for quantity in ("efficiency", "leakage"):
        for kind in ("bench", "model"):
            if file := getattr(getattr(settings.surrogates, quantity), kind):
                yield ("surrogates", quantity, kind), file
    for table in ("log", "can"):
        for index, file in enumerate(getattr(settings, table).dbc):
            yield (table, "dbc", index), file


def rename(document: Any, key: Key, name: str) -> None:
    """Set the file name at `key`, in a project file that tomlkit has parsed."""
    *parents, last = key
    if isinstance(reduce(getitem, parents, document), str):  # one file, where a list of them may stand
        *parents, last = parents
    reduce(getitem, parents, document)[last] = name
