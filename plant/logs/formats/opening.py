"""Telling a log's format by its content, and opening it."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import check_size, private_folder
from swashplate.plant.logs.settings import Source

from .blf_file import blf_frames
from .can_signals import can_recording
from .frame_text import find_dialect, text_frames
from .mdf_file import MDF_STARTS, holds_frames, mdf_frames, mdf_recording, opened_mdf
from .recording import Recording, combined
from .table_file import open_table

SIZE_LIMIT_MB = 500
_MDF_SUFFIXES = (".mf4", ".mdf", ".mf3")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_GZIP_START, _BLF_START = b"\x1f\x8b", b"LOGG\x90"
_NEED_A_DBC = 'raw CAN frames need a DBC file. Give --dbc FILE, or dbc = "FILE" under [log] in the project file.'


@contextmanager
def opened(
    path: Path, names: Sequence[str], time: Source, dbcs: Sequence[Path], sheet: str | None
) -> Iterator[Recording]:
    """`names` and `time` help to find a table's header."""
    if not path.is_file():
        raise SwashplateError(f"{path}: there is no such file.")
    check_size(path, SIZE_LIMIT_MB)
    notes: list[str] = []
    with ExitStack() as stack:
        if _start(path).startswith(_GZIP_START):
            path = stack.enter_context(_unpacked(path, notes))
        recording = None if path.suffix.lower() in _WORKBOOK_SUFFIXES else _of_a_logger(path, dbcs, stack, notes)
        if recording is None:
            recording = open_table(path, names, time, sheet, notes)
        elif sheet is not None:
            raise SwashplateError(f"{path}: this is not a workbook, so it has no sheet '{sheet}'.")
        elif recording.unread and not recording.headings:
            raise SwashplateError(" ".join([f"{path}: {recording.unread}", *notes]))
        yield recording


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _of_a_logger(path: Path, dbcs: Sequence[Path], stack: ExitStack, notes: list[str]) -> Recording | None:
    """None for a table."""
    start, suffix = _start(path), path.suffix.lower()
    if start in MDF_STARTS:
        mdf = stack.enter_context(opened_mdf(path, notes))
        channels = mdf_recording(path, mdf, notes)
        if not holds_frames(mdf):
            return channels
        if not dbcs:
            return replace(channels, unread=_NEED_A_DBC)
        return combined(can_recording(path, mdf_frames(path, mdf), _checked(path, dbcs), notes), channels)
    if suffix in _MDF_SUFFIXES:
        raise SwashplateError(f"{path}: this is not an MDF file, in spite of its name.")
    if start.startswith(_BLF_START) or suffix == ".blf":
        dbcs = _checked(path, dbcs)
        return can_recording(path, blf_frames(path, notes), dbcs, notes)
    if start and (dialect := find_dialect(path)):
        dbcs = _checked(path, dbcs)
        return can_recording(path, text_frames(path, dialect, notes), dbcs, notes)
    return None


def _checked(path: Path, dbcs: Sequence[Path]) -> Sequence[Path]:
    if not dbcs:
        raise SwashplateError(f"{path}: {_NEED_A_DBC}")
    for dbc in dbcs:
        if not dbc.is_file():
            raise SwashplateError(f"{dbc}: there is no such DBC file.")
    return dbcs


@contextmanager
def _unpacked(path: Path, notes: list[str]) -> Iterator[Path]:
    """A temporary unpacked copy. Errors name the user's file instead."""
    with private_folder() as folder:
        copy = folder / (path.stem if path.suffix.lower() == ".gz" else path.name)
        with gzip.open(path) as packed, copy.open("wb") as file:
            try:
                while block := packed.read1(2**16):
                    file.write(block)
                    if file.tell() > SIZE_LIMIT_MB * 2**20:
                        raise SwashplateError(f"{path}: unpacked, it is larger than the limit of {SIZE_LIMIT_MB} MB.")
            except EOFError:
                notes.append("The packed file is cut short, and was read as far as it goes.")
            except (gzip.BadGzipFile, zlib.error) as error:
                raise SwashplateError(f"{path}: this is not a readable gzip file ({error}).") from None
        try:
            yield copy
        except SwashplateError as error:
            raise SwashplateError(str(error).replace(str(copy), str(path))) from None
