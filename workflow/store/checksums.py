"""Telling whether a folder's files are still as they were written."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from swashplate.common.files import patiently, sha256

Checksums = dict[str, str]  # by each file's path within its folder
SHA256SUM_LINE = re.compile(r"(?P<checksum>[0-9a-f]{64})  (?P<name>[^\0]+)")


def sha256sum_text(checksums: Mapping[str, str]) -> str:
    """The list that `sha256sum --check` reads."""
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items())


def checksums_of(folder: Path) -> Checksums:
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: sha256(files[name]) for name in sorted(files)}


def has_checksum(path: Path, *checksums: str) -> bool:
    """Whether the file has any of these. Earlier formats have only the start of a SHA-256."""
    return path.is_file() and any(each.startswith(checksums) for each in _checksums_with_any_line_end(path))


def _checksums_with_any_line_end(path: Path) -> Iterator[str]:
    """Version control converts the line ends of text that goes between Windows and Linux. It is still the same text."""
    yield patiently(lambda: sha256(path))
    if b"\0" not in (content := path.read_bytes()):
        unix = content.replace(b"\r\n", b"\n")
        yield from (hashlib.sha256(each).hexdigest() for each in (unix, unix.replace(b"\n", b"\r\n")))


def first_changed(folder: Path, checksums: Mapping[str, str]) -> Path | None:
    """The first listed file that is missing, edited or damaged."""
    return next((folder / name for name, each in checksums.items() if not has_checksum(folder / name, each)), None)


def is_inside(name: str) -> bool:
    """Whether a listed file stays within its folder."""
    return not Path(name).anchor and ".." not in Path(name).parts
