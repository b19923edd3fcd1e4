"""A release's `SHA256SUMS`."""

from collections.abc import Mapping
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.common.ownership import RELEASE_CHECKSUMS
from swashplate.workflow.store.checksums import SHA256SUM_LINE, checksums_of, first_changed, is_inside, sha256sum_text


def write_checksums(folder: Path) -> None:
    write_atomically(folder / RELEASE_CHECKSUMS, sha256sum_text(checksums_of(folder)))


def read_checksums(folder: Path) -> dict[str, str]:
    path, checksums = folder / RELEASE_CHECKSUMS, {}
    if not path.is_file():
        raise damaged(path)
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        found = SHA256SUM_LINE.fullmatch(line)
        if not found or not is_inside(found["name"]):
            raise damaged(path)
        checksums[found["name"]] = found["checksum"]
    return checksums


def verify(folder: Path, checksums: Mapping[str, str]) -> None:
    if changed := first_changed(folder, checksums):
        raise damaged(changed)


def damaged(path: Path, how: str = "was edited or damaged") -> SwashplateError:
    how = how if path.is_file() else "is missing"
    return SwashplateError(f"{path} {how}, so this is no longer what was released. Restore it from a copy.")
