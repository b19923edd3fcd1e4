"""Opening a release of any format. Nothing in its folder is written."""

from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.ownership import RELEASE_CHECKSUMS, RELEASE_MANIFEST
from swashplate.workflow.store.entries import HISTORY

from .format_1 import holds_format_1_code, open_format_1
from .frozen import Release
from .manifest import open_with_manifest


def open_release(folder: Path) -> Release:
    if (folder / RELEASE_MANIFEST).exists() or (folder / RELEASE_CHECKSUMS).exists():
        release = open_with_manifest(folder)
    elif holds_format_1_code(folder):
        release = open_format_1(folder)
    else:
        raise SwashplateError(
            f"{folder} is neither a release nor a results folder of Swashplate 0.1.0. {_hint(folder)}"
        )
    if unknown := release.library.interface.unknown_names():
        raise SwashplateError(f"{folder} needs a newer Swashplate: this one does not know {', '.join(unknown)}.")
    return release


def format_1_releases_in(folder: Path) -> list[Path]:
    """The copies that were made before a results folder was changed, and the folder itself while it has that C."""
    return [path for path in (*sorted(folder.glob(f"{HISTORY}/format-1-*")), folder) if holds_format_1_code(path)]


def _hint(folder: Path) -> str:
    if kept := format_1_releases_in(folder):
        return f"What that version left in it is kept in {' and '.join(map(str, kept))}."
    if any(folder.glob("controllers/*.json")) and not (folder / "c").exists():
        return "It has designs, but no C in c/."
    return "Make a release with `swashplate release`."
