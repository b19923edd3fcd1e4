"""A project file with a fit's values in it, and all else as its user wrote it."""

import os
from pathlib import Path
from typing import Any

import tomlkit

from swashplate.plant.identify.parameters import COMMAND_DELAY, DEADBAND, THRESHOLD_ERROR
from swashplate.workflow.project.named_files import named_files, rename
from swashplate.workflow.project.project import Project
from swashplate.workflow.project.project_file import ProjectFile
from swashplate.workflow.results import Identification

_DIGITS = 4
_HEADING = (
    "Written by `swashplate identify`. The campaign's ranges centre on the parameters that have an interval here."
)


def fitted_project(project: Project, results: Identification, new_folder: Path) -> str:
    """The text of the new project file, whose paths are relative to `new_folder`."""
    text, settings = project.text, project.settings
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    values = {key: each.value for key, each in results.parameters.items() if each.value != each.before}
    values |= {DEADBAND: results.parameters[DEADBAND].value, THRESHOLD_ERROR: 0}
    for key, value in values.items():
        _set(document, key if key == COMMAND_DELAY else f"machine.{key}", _rounded(value))
    if project.folder.resolve() != new_folder.resolve():
        for place, name in named_files(settings):
            rename(document, place, _moved(name, project.folder, new_folder))
    document.pop("identified", None)
    written = f"{tomlkit.dumps(document).rstrip()}\n\n{_identified(settings, results)}"
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _rounded(value: float) -> float | int:
    rounded = float(f"{round(value, 6):.{_DIGITS}g}")
    return int(rounded) if rounded.is_integer() else rounded


def _set(document: Any, key: str, value: object) -> None:
    *tables, name = key.split(".")
    for table in tables:
        if table not in document:
            document[table] = {}
        document = document[table]
    document[name] = value


def _moved(name: str, old: Path, new: Path) -> str:
    """A path that is relative to the folder `old`, made relative to `new`."""
    if Path(name).anchor:
        return name
    file, folder = (old / name).resolve(), new.resolve()
    return (Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file).as_posix()


def _identified(settings: ProjectFile, results: Identification) -> str:
    """The `[identified]` table. It keeps an earlier fit's logs, since they have shaped the machine too."""
    earlier, logs = settings.identified, results.logs
    intervals = dict(earlier.intervals) | {
        key: (each.low, each.high) for key, each in results.parameters.items() if each.told != "no"
    }
    intervals.pop(COMMAND_DELAY, None)
    table = tomlkit.table().add(tomlkit.comment(_HEADING))
    table["logs"] = list(dict.fromkeys([*earlier.logs, *(_on_one_line(each.log) for each in logs)]))
    table["synthetic"] = earlier.synthetic or any(each.synthetic for each in logs)
    table["fingerprints"] = list(dict.fromkeys([*earlier.fingerprints, *(each.fingerprint for each in logs)]))
    table["intervals"] = {key: list(map(_rounded, ends)) for key, ends in intervals.items()}
    return tomlkit.dumps({"identified": table})


def _on_one_line(name: str) -> str:
    """tomlkit writes some control characters in a way that tomllib does not read."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)
