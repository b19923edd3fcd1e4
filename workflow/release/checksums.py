"""Telling whether a release's files are still as they were written."""

import re
from collections.abc import Mapping
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import sha256, write_atomically
from swashplate.workflow.store.stamps import is_inside

CHECKSUMS = "SHA256SUMS"


def write_checksums(folder: Path) -> None:
    """In the form that `sha256sum --check` reads."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = [f"{sha256(path)}  {path.relative_to(folder).as_posix()}\n" for path in paths]
    write_atomically(folder / CHECKSUMS, "".join(lines))


def read_checksums(folder: Path) -> dict[str, str]:
    path, checksums = folder / CHECKSUMS, {}
    if not path.is_file():
        raise damaged(path, "is missing")
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        found = re.fullmatch(r"([0-9a-f]{64})  ([^\0]+)", line)
        if not found or not is_inside(found[2]):
            raise damaged(path)
        checksums[found[2]] = found[1]
    return checksums


def verify(folder: Path, checksums: Mapping[str, str]) -> None:
    """A checksum may be only the start of a SHA-256, as in format 1."""
    for name, checksum in checksums.items():
        if not (folder / name).is_file():
            raise damaged(folder / name, "is missing")
        if not sha256(folder / name).startswith(checksum):
            raise damaged(folder / name)


def damaged(path: Path, how: str = "was edited or damaged") -> SwashplateError:
    return SwashplateError(f"{path} {how}, so this is no longer what was released. Restore it from a copy.")
