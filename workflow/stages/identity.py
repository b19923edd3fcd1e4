"""Telling whether a project is still what it was."""

from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.notes import muted
from swashplate.workflow.project.project import Project, load_project
from swashplate.workflow.store.keys import fingerprint


def identity(project: Project) -> str:
    """A digest of the settings, and of the data in the files that they name. Comments and layout do not count.

    Nor does `[can]`, which no run of a campaign reads: a new address must not take a verdict away.
    """
    settings = {key: value for key, value in project.settings if key != "can"}
    return fingerprint(settings, project.stated_scenarios, project.stated_benches)


def is_unchanged(file: Path, earlier: str) -> bool:
    """Whether the project in this file still has that identity."""
    try:
        with muted():  # Its notes were printed when it was opened.
            return identity(load_project(file)) == earlier
    except (SwashplateError, OSError):
        return False
