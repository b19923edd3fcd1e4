"""Opening a release of any format. Nothing in its folder is written."""

from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.workflow.store.results_folder import HISTORY

from .checksums import CHECKSUMS
from .format_1 import holds_format_1_code, open_format_1
from .frozen import Release
from .manifest import MANIFEST, open_with_manifest


def open_release(folder: Path) -> Release:
    if (folder / MANIFEST).exists() or (folder / CHECKSUMS).exists():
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


def _hint(folder: Path) -> str:
    if kept := [str(path) for path in sorted(folder.glob(f"{HISTORY}/format-1-*")) if holds_format_1_code(path)]:
        return f"What that version left in it is kept in {' and '.join(kept)}."
    if any(folder.glob("controllers/*.json")) and not (folder / "c").exists():
        return "It has designs, but no C in c/."
    return "Make a release with `swashplate release`."
