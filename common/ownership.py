"""Whether a file that the user names may be written: never over one of theirs, and never into a release."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import SwashplateError

RELEASE_MANIFEST, RELEASE_CHECKSUMS = "release.json", "SHA256SUMS"


@dataclass(frozen=True)
class Mark:
    """What Swashplate writes into every file of one kind, by which it knows the file again."""

    pattern: bytes  # a regular expression
    within_bytes: int = 2**16

    def is_on(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return re.search(self.pattern, file.read(self.within_bytes), re.DOTALL) is not None


def check_replaceable(path: Path, kind: str, is_ours: Callable[[Path], bool], way_out: str) -> None:
    """Refuse the path unless it is new, or a file of this kind that Swashplate wrote."""
    check_outside_releases(path, way_out)
    if path.exists() and not is_ours(path):
        raise SwashplateError(f"{path} exists and is not {kind}, so it was left as it is. {way_out}")


def check_new(path: Path, way_out: str) -> None:
    """Refuse any existing path. For files that the user then edits, where a mark would prove nothing."""
    check_outside_releases(path, way_out)
    if path.exists() or path.is_symlink():
        raise SwashplateError(f"{path} exists already, and was left as it is. {way_out}")


def check_outside_releases(path: Path, way_out: str, also: Path | None = None) -> None:
    """`also` is a folder that serves as a release, and has no manifest."""
    place = path.resolve()
    for each in (place, *place.parents):
        has_manifest = (each / RELEASE_MANIFEST).is_file() and (each / RELEASE_CHECKSUMS).is_file()
        if has_manifest or (also and each == also.resolve()):
            raise SwashplateError(f"{path} is in the release {each}, which must stay as it is. {way_out}")
