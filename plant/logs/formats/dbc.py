"""A DBC's messages and signals. Each line is read alone, so that an untidy one costs nothing but itself."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_text
from swashplate.common.signal import Interval

from .frames import ID_BITS, STANDARD_IDS
from .recording import Skipped

_SIZE_LIMIT_MB = 20
_LONGEST_PAYLOAD = 1785  # in bytes, of J1939's transport protocol
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_OF_SIGNAL = r"\s+(\d+)\s+([^\s:]+)"  # its message's identifier, and its name
# What decoding needs. Each statement is known by its start, and then must match in full.
_START = re.compile(r"\s*(BO_|SG_|VAL_(?=\s+\d)|SIG_VALTYPE_|SG_MUL_VAL_)\s+\S")
_STATEMENTS = {
    "BO_": re.compile(r"\s+(\d+)\s+([^\s:]+)\s*:\s*(\d{0,4})"),
    "SG_": re.compile(
        r"\s+([^\s:]+)(?:\s+(?=[mM])(?:m(\d+))?([mM])?)?\s*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([-+])"
        rf'\s*\({_NUMBER},{_NUMBER}\)\s*(?:\[{_NUMBER}\|{_NUMBER}\]|\[[^\]]*\])?\s*"([^"]*)"'
    ),
    "VAL_": re.compile(rf"{_OF_SIGNAL}(.*)"),
    "SIG_VALTYPE_": re.compile(rf"{_OF_SIGNAL}[\s:]+([012])"),
    "SG_MUL_VAL_": re.compile(rf"{_OF_SIGNAL}\s+(\S+)((?:[\s,]+\d+\s*-\s*\d+)+)"),
}
_ATTRIBUTE = re.compile(
    r'^[ \t]*BA_(DEF_DEF_)?\s+"(\w+)"\s+(?:[BS][OG]_\s+(\d+)\s+(?:(\S+)\s+)??)?"?([^\s";]*)"?\s*;', re.M
)
_FRAME_FORMATS = re.compile(r'BA_DEF_\s+BO_\s+"VFrameFormat"\s+ENUM([^;]*)')
_USUAL_FRAME_FORMATS = '"StandardCAN","ExtendedCAN","reserved","J1939PG"'
_ON_J1939 = re.compile(r"J1939|ISO_?11783|ISOBUS", re.IGNORECASE)
_CODE_WORDS = re.compile(r"not.?avail|unavail|(?<!no.)(?<![a-z])(error|fault)|invalid|\bsna\b|\bn/?a\b", re.IGNORECASE)


@dataclass
class CanSignal:
    name: str
    unit: str
    start: int
    length: int
    is_little_endian: bool
    is_signed: bool
    scale: float
    offset: float
    stated_range: Interval | None
    is_float: bool = False
    codes: list[int] = field(default_factory=list)  # raw values that the DBC calls "not available" or "error"
    states: list[int] = field(default_factory=list)  # those that it calls something else
    selector: str | None = None  # the multiplexer, which says whether a frame holds this signal
    selected_by: list[tuple[int, int]] = field(default_factory=list)  # the first and last of each range of its values


@dataclass
class CanMessage:
    name: str
    identifier: int
    extended: bool
    is_j1939: bool
    signals: dict[str, CanSignal] = field(default_factory=dict)  # by the names of at most 32 letters that DBCs use
    multiplexer: str = ""
    length: int = 8  # in bytes
    cycle_ms: int = 0  # if the DBC states one


def read_dbc(path: Path, notes: list[str]) -> list[CanMessage]:
    text = "\n".join(read_text(path, _SIZE_LIMIT_MB).splitlines())
    parser, skipped = _Parser(text), Skipped()
    for number, line in enumerate(text.splitlines(), start=1):
        if start := _START.match(line):
            try:
                parser.read(start[1], line[start.end(1) :])
            except ValueError:
                skipped.add(number, line)
    if not any(message.signals for message in parser.messages):
        raise SwashplateError(f"{path}: this is not a DBC file, or it defines no signal. {' '.join(skipped.notes())}")
    notes += [f"{path.name}: {text}" for text in skipped.notes()]
    return parser.messages


def read_dbcs(paths: Iterable[Path], notes: list[str]) -> list[CanMessage]:
    """A message that several files define alike counts once."""
    return list({repr(each): each for path in paths for each in read_dbc(path, notes)}.values())


class _Parser:
    def __init__(self, text: str) -> None:
        self.messages: list[CanMessage] = []
        self._current: CanMessage | None = None
        self._by_number: dict[int, list[CanMessage]] = defaultdict(list)
        # By the attribute's name, and the number of the message and name of the signal that it is of, if any.
        self._attributes: dict[tuple[str, str, str], str] = {}
        for is_default, name, number, signal, value in _ATTRIBUTE.findall(text):
            if not is_default or (name, "", "") not in self._attributes:
                self._attributes[name, number, signal] = value
        listed = _FRAME_FORMATS.search(text)
        self._formats = dict(enumerate(re.findall(r'"([^"]*)"', listed[1] if listed else _USUAL_FRAME_FORMATS)))
        self._number = ""

    def read(self, keyword: str, rest: str) -> None:
        """Raises ValueError for a line that is unreadable, or that is about nothing in the file."""
        found = _STATEMENTS[keyword].match(rest)
        if keyword == "BO_":  # The signals of an unreadable message must not join the one before it.
            self._current = self._message(*found.groups()) if found else None
        if not found:
            raise ValueError
        if keyword == "SG_":
            self._add_signal(found.groups(""))
        elif keyword != "BO_":
            self._amend(keyword, *found.groups())

    def _message(self, number: str, name: str, length: str) -> CanMessage:
        extended = int(number) >= STANDARD_IDS  # Some files leave out the bit that says so.
        name = self._attributes.get(("SystemMessageLongSymbol", number, ""), name)
        message = CanMessage(name, int(number) & ID_BITS, extended, extended and self._is_j1939(number))
        cycle = self._attributes.get(("GenMsgCycleTime", number, ""), "").partition(".")[0]
        message.length, message.cycle_ms = int(length or 8), int(cycle) if cycle.isdecimal() else 0
        self.messages.append(message)
        self._by_number[message.identifier].append(message)
        self._number = number
        return message

    def _is_j1939(self, number: str) -> bool:
        """By its own frame format, or else by what the file says of all its messages."""
        own = self._attributes.get(("VFrameFormat", number, ""))
        general = [self._attributes.get((name, "", ""), "") for name in ("VFrameFormat", "ProtocolType", "BusType")]
        said = [self._formats.get(int(each), "") if each.isdecimal() else each for each in ([own] if own else general)]
        return any(map(_ON_J1939.search, said))

    def _add_signal(self, fields: tuple[str, ...]) -> None:
        name, page, is_multiplexer, start, length, order, sign, scale, offset, low, high, unit = fields
        message, factors = self._current, (float(scale), float(offset))
        if not (
            message and 0 < int(length) <= 64 and int(start) < 8 * _LONGEST_PAYLOAD and math.isfinite(sum(factors))
        ):
            raise ValueError
        if name in message.signals:
            raise ValueError
        stated = Interval(float(low), float(high)) if low and float(low) < float(high) else None
        long_name = self._attributes.get(("SystemSignalLongSymbol", self._number, name), name)
        signal = CanSignal(long_name, unit, int(start), int(length), order == "1", sign == "-", *factors, stated)
        message.signals[name] = signal
        if page:
            signal.selected_by = [(int(page), int(page))]
        elif is_multiplexer:
            message.multiplexer = name

    def _amend(self, keyword: str, number: str, name: str, *fields: str) -> None:
        signals = [each.signals[name] for each in self._by_number[int(number) & ID_BITS] if name in each.signals]
        if not signals:
            raise ValueError
        for signal in signals:
            if keyword == "VAL_":
                pairs = re.findall(r'(-?\d+)\s*"([^"]*)"', fields[0])
                signal.codes = [int(raw) for raw, words in pairs if _CODE_WORDS.search(words)]
                signal.states = [int(raw) for raw, words in pairs if not _CODE_WORDS.search(words)]
            elif keyword == "SG_MUL_VAL_":
                signal.selector = fields[0]
                signal.selected_by = [(int(low), int(high)) for low, high in re.findall(r"(\d+)\D+(\d+)", fields[1])]
            elif fields[0] != "0" and signal.length not in (32, 64):
                raise ValueError
            else:
                signal.is_float = fields[0] != "0"
