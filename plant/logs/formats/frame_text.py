"""Raw CAN frames as lines of text: candump's two forms, Vector's ASC and PEAK's TRC.

python-can's readers stop at the first untidy line or pass over it unsaid, and know no relative or negative times.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_lines

from .frames import STANDARD_IDS, FrameKey, Frames, FrameStore
from .recording import Skipped, check_frame_count

_TOP_LINES = 1000  # which tell the format
_LONGEST_INTERVAL_S = 3600
_FD_LENGTHS = (*range(9), 12, 16, 20, 24, 32, 48, 64)  # by the data length code
_NO_TEXT = re.compile(r"\x1b\[[\d;]*m|\xa0")
_TIME = r"(?P<time>-?\d+(?:[.,]\d+)?)"
_BYTES = r"(?P<data>(?:\s+[0-9A-F]{2}\b)*)"

_CANDUMP_TIME = r"\s*\(\s*(?P<time>-?\d[-\d.: ]*)\)"
_CANDUMP_ID = r"(?P<id>[0-9A-F]{3}|[01][0-9A-F]{7})"  # Higher ones are error frames.
_CANDUMP_LOG = (
    rf"{_CANDUMP_TIME}\s+(?P<bus>\S+)\s+{_CANDUMP_ID}#(?:#[0-9A-F])?(?P<data>[0-9A-F]*)(?:_\w)?(?:\s+[RT])?\s*$"
)
_ON_SCREEN = rf"\s*(?P<bus>\S+)\s+(?:[RT]X\s+\S\s+\S\s+)?{_CANDUMP_ID}\s+\[(?P<length>\d+)\]{_BYTES}"
_CANDUMP_EVENT = r".*(#R|remote request|ERRORFRAME|\s[23][0-9A-F]{7}#)"

_ASC_BASE = re.compile(r"^\s*base\s+(hex|dec)(?:\s+timestamps\s+(\w+))?", re.IGNORECASE | re.MULTILINE)
_ASC_FRAMES = (
    # With a DBC loaded, the message's name stands in place of its identifier, which ends the line in decimal.
    rf"\s*{_TIME}\s+(?P<bus>\d+)\s+(?P<id>\S+)\s+[RT]x\s+d\s+(?P<classic>\w+)BYTES"
    r"(?:.*ID = (?P<decimal_id>\d+x?)\s)?",
    rf"\s*{_TIME}\s+CANFD\s+(?P<bus>\d+)\s+[RT]x\s+(?P<id>[0-9A-F]+x?)\s+(?:\S+\s+)??[01]\s+[01]\s+\w\w?\s+"
    r"(?P<length>\d+)BYTES",
)
_ASC_EVENT = (
    r"\s*(//|date|base|(no )?internal events|(Begin|End) Trigger)|"
    r".*(Start of measurement|Start der Messung|Statistic|Status|ErrorFrame|TxRq|J1939TP|\s[RT]x\s+r\b|\sSV:|trigger)"
)

# PEAK's letters for the columns. From version 2.0 on, a file lists its own.
_TRC_VERSIONS = {"1.0": "NOILD", "1.1": "NOdILD", "1.2": "NOBdILD", "1.3": "NOBdIRLD"}
_TRC_COLUMNS = {
    "O": _TIME,
    "T": "(?:DT|FD|FB|FE|BI)",
    "B": r"(?P<bus>\d+)",
    "I": "(?P<id>[01][0-9A-F]{7}|[0-9A-F]{3,7})",
    "d": "[RT]x",
    "l": r"(?P<length>\d+)",
    "L": r"(?P<code>\d+)",
}
_TRC_EVENT = r"\s*;|.*\s(RTR|RR|ST|EC|ER|EV|Warng|Error|FFFFFFFF)\s"


@dataclass(frozen=True)
class Dialect:
    frames: tuple[str, ...]  # the patterns of a frame's line
    event: str  # of a line that rightly holds no data
    is_extended: Callable[[str], bool]  # by how the identifier is written
    seconds: float = 1.0  # in its unit of time
    base: int = 16
    is_relative: bool = False  # Each time counts from the line before.

    @property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(each, re.IGNORECASE | re.ASCII) for each in self.frames]


def find_dialect(path: Path) -> Dialect | None:
    """By the file's content, since `.asc`, `.log` and `.txt` are the names of tables too."""
    top = list(islice(_lines(path), _TOP_LINES))
    candump = Dialect((_CANDUMP_LOG, _CANDUMP_TIME + _ON_SCREEN), _CANDUMP_EVENT, lambda text: len(text) > 3)
    for dialect in (candump, _asc("\n".join(top)), *_trc("\n".join(top))):
        if any(pattern.match(line) for pattern in dialect.patterns for line in top):
            return _with_candumps_intervals(dialect, top) if dialect is candump else dialect
    if any(re.match(_ON_SCREEN, line) for line in top):
        raise SwashplateError(f"{path}: its CAN frames have no times. Record them with `candump -l`.")
    return None


def _lines(path: Path) -> Iterator[str]:
    """Without the colours of `candump -c`, or the hard spaces of a mail."""
    return (_NO_TEXT.sub(" ", line) if "\x1b" in line or not line.isascii() else line for line in read_lines(path))


def _with_candumps_intervals(dialect: Dialect, top: list[str]) -> Dialect:
    """`candump -t d` looks like `-t z`. A clock reaches a new high on most lines, and intervals seldom do."""
    times = [_seconds(found["time"]) for line in top if (found := re.match(rf"\s*\({_TIME}\)", line))]
    highs = len(set(np.maximum.accumulate(times).tolist())) if times else 0
    return replace(dialect, is_relative=highs < math.sqrt(len(times)) and max(times) < _LONGEST_INTERVAL_S)


def _asc(top: str) -> Dialect:
    base, times = found[0] if (found := _ASC_BASE.findall(top.lower())) else ("hex", "")
    data = _BYTES if base == "hex" else r"(?P<data>(?:\s+\d{1,3}\b)*)"
    frames = tuple(each.replace("BYTES", data) for each in _ASC_FRAMES)
    return Dialect(
        frames, _ASC_EVENT, lambda text: text[-1] in "xX", 1.0, 16 if base == "hex" else 10, times == "relative"
    )


def _trc(top: str) -> list[Dialect]:
    version, listed = (re.search(rf"^;\${key}=([\w.,]+)", top, re.MULTILINE) for key in ("FILEVERSION", "COLUMNS"))
    if not re.search(r"^\s*;", top, re.MULTILINE):
        return []
    letters = listed[1].replace(",", "") if listed else _TRC_VERSIONS.get(version[1] if version else "1.0", "")
    columns = {**_TRC_COLUMNS, "N": r"\d+" if listed else r"\d+\)"}
    frame = r"\s*" + r"\s+".join(columns.get(each, r"\S+") for each in dict.fromkeys(letters) if each != "D") + _BYTES
    return [Dialect((frame,), _TRC_EVENT, lambda text: len(text) > 4, 1e-3)] if {"O", "I"} <= set(letters) else []


def text_frames(path: Path, dialect: Dialect, notes: list[str]) -> dict[FrameKey, Frames]:
    store, skipped, clock_s = FrameStore(), Skipped(), 0.0
    patterns, event = dialect.patterns, re.compile(dialect.event, re.IGNORECASE)
    any_time = re.compile(rf"[\s(]*{_TIME}")
    for number, line in enumerate(_lines(path), start=1):
        if dialect.is_relative and (timed := any_time.match(line)):
            clock_s += _seconds(timed["time"])
        try:
            fields = _fields(patterns, line)
            time_s = clock_s if dialect.is_relative else _seconds(fields["time"]) * dialect.seconds
            written = fields.get("decimal_id") or fields["id"]
            identifier = int(written.rstrip("xX"), 10 if fields.get("decimal_id") else dialect.base)
            extended = identifier >= STANDARD_IDS or dialect.is_extended(written)
            store.add(time_s, fields.get("bus", "1"), identifier, extended, _payload(fields, dialect.base))
        except (ValueError, IndexError):
            if line.strip() and not event.match(line):
                skipped.add(number, line)
        check_frame_count(path, number)
    notes += skipped.notes()
    if dialect.is_relative:
        notes.append("Each time counts from the line before, so they were added up.")
    return store.frames()


def _fields(patterns: list[re.Pattern[str]], line: str) -> dict[str, str]:
    for pattern in patterns:
        if found := pattern.match(line):
            return found.groupdict()
    raise ValueError


def _seconds(text: str) -> float:
    if ":" in text:  # `candump -t A`
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    return float(text.replace(",", "."))


def _payload(fields: dict[str, str], base: int) -> bytes:
    payload = bytes.fromhex(fields["data"]) if base == 16 else bytes(map(int, fields["data"].split()))
    length = len(payload)
    if "length" in fields:
        length = int(fields["length"])
    elif "classic" in fields:
        length = min(int(fields["classic"], base), 8)
    elif "code" in fields:  # A classic frame has 8 bytes under any higher code.
        length = _FD_LENGTHS[min(int(fields["code"]), 8) if length == 8 else int(fields["code"])]
    if not length <= len(payload) or length > _FD_LENGTHS[-1]:
        raise ValueError
    return payload[:length]
