"""Reading users' files within a size limit, and writing results atomically."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .errors import SwashplateError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_START_BYTES = 2**16
# Windows neither replaces nor deletes a file that is open, nor renames its folder. A virus scanner opens each new one.
_PATIENCE_S = 5.0 if sys.platform == "win32" else 0.0
_RETRY_S = 0.02
_Result = TypeVar("_Result")


def read_limited(path: Path, limit_mb: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit_mb * 2**20 + 1)
    if len(content) > limit_mb * 2**20:
        raise SwashplateError(f"{path}: the file is larger than the limit of {limit_mb} MB.")
    return content


def check_size(path: Path, limit_mb: int) -> None:
    if path.stat().st_size > limit_mb * 2**20:
        raise SwashplateError(f"{path}: the file is larger than the limit of {limit_mb} MB.")


def read_text(path: Path, limit_mb: int) -> str:
    return str(_decoded(path, read_limited(path, limit_mb)))


def read_lines(path: Path) -> Iterator[str]:
    """Stream a file that is too long to hold in memory. The encoding is detected from its start."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    # Cut after a comma or a digit, so that no character is cut in two, and to whole units of UTF-16.
    whole = start if len(start) < _START_BYTES else start[: (max(map(start.rfind, b",0123456789")) + 1) // 2 * 2]
    encoding = _decoded(path, whole).encoding.replace("utf_8", "utf_8_sig")
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        yield from file


def _decoded(path: Path, content: bytes) -> "CharsetMatch":
    from charset_normalizer import from_bytes

    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise SwashplateError(f"{path}: this is not a text file. Save it as UTF-8.")
    return text


def write_atomically(path: Path, content: str | bytes) -> None:
    if path.parent.is_file():
        raise SwashplateError(f"{path.parent} is a file, where a folder is needed. Name another.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:16]}.partial")  # short, as a path on Windows must be
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        move(partial, path)
    except OSError as error:  # It names the partial file, or none.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        remove(partial)


def move(source: Path, target: Path) -> None:
    """Atomically replace a file, or rename a folder."""
    patiently(lambda: source.replace(target))


def remove(path: Path) -> None:
    patiently(lambda: path.unlink(missing_ok=True))


def patiently(action: Callable[[], _Result]) -> _Result:
    """Wait for another program to close the file that `action` needs."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return action()
        except PermissionError as error:
            if time.monotonic() >= deadline:
                if _PATIENCE_S:
                    error.strerror = "it is open in another program, or read-only. Close it, and run the command again"
                raise
        time.sleep(_RETRY_S)


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """For files that are moved into place later. On Windows, those from `tempfile` stay private when moved."""
    folder = parent / f"{prefix}.{uuid.uuid4().hex[:8]}.partial"
    try:
        folder.mkdir(parents=True)
        yield folder
    finally:
        _discard(folder)


@contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder, which is deleted afterwards."""
    folder = Path(tempfile.mkdtemp(prefix="swashplate-"))
    try:
        yield folder
    finally:
        _discard(folder)


def _discard(folder: Path) -> None:
    with suppress(OSError):
        patiently(lambda: shutil.rmtree(folder))


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Put `path` into any OSError that names no file, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.strerror and not error.filename:
            error.filename = str(path)
        raise


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: str | bytes) -> str:
    """A short key that changes whenever any part does."""
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]


def printable(file_name: str) -> str:
    """The name with any bytes that are not valid text replaced."""
    return os.fsencode(file_name).decode(errors="replace")
