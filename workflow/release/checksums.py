"""A release's `SHA256SUMS`."""

import re
from collections.abc import Mapping
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.common.ownership import RELEASE_CHECKSUMS
from swashplate.workflow.store.checksums import checksums_of, first_changed, is_inside


def write_checksums(folder: Path) -> None:
    """In the form that `sha256sum --check` reads."""
    lines = [f"{checksum}  {name}\n" for name, checksum in checksums_of(folder).items()]
    write_atomically(folder / RELEASE_CHECKSUMS, "".join(lines))


def read_checksums(folder: Path) -> dict[str, str]:
    path, checksums = folder / RELEASE_CHECKSUMS, {}
    if not path.is_file():
        raise damaged(path)
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        found = re.fullmatch(r"([0-9a-f]{64})  ([^\0]+)", line)
        if not found or not is_inside(found[2]):
            raise damaged(path)
        checksums[found[2]] = found[1]
    return checksums


def verify(folder: Path, checksums: Mapping[str, str]) -> None:
    if changed := first_changed(folder, checksums):
        raise damaged(changed)


def damaged(path: Path, how: str = "was edited or damaged") -> SwashplateError:
    how = how if path.is_file() else "is missing"
    return SwashplateError(f"{path} {how}, so this is no longer what was released. Restore it from a copy.")
