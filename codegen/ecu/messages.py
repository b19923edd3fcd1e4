"""Cyclic messages and their fields. The C's tables, the DBC and the simulated bus all come from these."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from typing import Literal

import numpy as np

from swashplate.common.signal import Interval

EXTENDED = 1 << 31  # in an identifier of 29 bits, as in a DBC, SocketCAN and the C
WHOLE_ID, WITHOUT_PRIORITY = EXTENDED | 0x1FFFFFFF, EXTENDED | 0x03FFFFFF
_LATE_CYCLES = 1.5
_FRAMES_TO_TIMEOUT = 3


class Protection(IntEnum):
    NONE = 0
    PROFILE_11 = 1
    TSC1 = 2


@dataclass(frozen=True)
class Field:
    """Its share of the signal is gain × raw + bias, or else follows the curve. A signal may be the sum of two."""

    signal: str
    shift: int  # of its lowest bit, with the frame taken as one number of 64 bits
    length: int
    valid: Interval  # of the raw number
    gain: float = 1.0
    bias: float = 0.0
    kind: Literal["unsigned", "signed", "float"] = "unsigned"
    big_endian: bool = False
    curve: tuple[tuple[float, float], ...] = ()  # by rising raw numbers
    codes: tuple[int, ...] = ()  # its bits for "not available", and then for "error"
    channel: str = ""  # its name in the user's DBC

    @property
    def mask(self) -> int:
        """Its bits, in a frame that is taken with its first byte lowest."""
        bits = ((1 << self.length) - 1) << self.shift
        return int.from_bytes(bits.to_bytes(8, "big"), "little") if self.big_endian else bits

    def value(self, raw: float) -> float:
        if not self.curve:
            return self.gain * raw + self.bias
        raws, values = zip(*self.curve, strict=True)
        return float(np.interp(raw, raws, values))

    def raws(self, value: float) -> list[float]:
        """The raw numbers that give this value. If a curve does not cross the value, all of its points."""
        if not self.curve:
            return [(value - self.bias) / self.gain]
        crossings = [
            left + (right - left) * (value - low) / (high - low)
            for (left, low), (right, high) in pairwise(self.curve)
            if min(low, high) < value < max(low, high)
        ]
        return crossings or [raw for raw, _ in self.curve]


@dataclass(frozen=True)
class Message:
    name: str
    id: int
    period_ms: int
    fields: tuple[Field, ...]
    sender: str = ""  # of one that is in the node's DBC
    protection: Protection = Protection.NONE
    length: int = 8
    padding: bytes = b"\xff" * 8
    id_mask: int = WITHOUT_PRIORITY

    @property
    def signals(self) -> list[str]:
        return [each.signal for each in self.fields]


@dataclass(frozen=True)
class Bus:
    sample_ms: int
    received: tuple[Message, ...]
    sent: tuple[Message, ...]
    constants: dict[str, float] = field(default_factory=dict)  # inputs that no message carries

    @property
    def tick_ms(self) -> int:
        return tick_of(self.sample_ms)

    def late_ms(self, message: Message) -> int:
        """The age from which a message no longer counts as a reading."""
        return max(math.ceil(_LATE_CYCLES * message.period_ms), self.sample_ms)

    @property
    def output_timeout_ms(self) -> int:
        """The time without a frame after which the valve driver must cut the currents."""
        return max(_FRAMES_TO_TIMEOUT * self.sample_ms, 100)

    def load_pct(self, bitrate: int) -> float:
        """Of all that the node receives and sends, with DM1's one frame a second, and without XCP."""
        messages = (*self.received, *self.sent, Message("DM1", EXTENDED, 1000, ()))
        return 100 * sum(1000 * frame_bits(each.id, each.length) / each.period_ms for each in messages) / bitrate


def frame_bits(identifier: int, length: int) -> int:
    """A frame's length on the wire, with worst-case bit stuffing and the interframe space."""
    stuffed = (54 if identifier & EXTENDED else 34) + 8 * length
    return stuffed + (stuffed - 1) // 4 + 13


def tick_of(sample_ms: int) -> int:
    return math.gcd(sample_ms, 10)


def j1939_id(priority: int, pgn: int, sender: int, to: int = 0) -> int:
    return EXTENDED | priority << 26 | (pgn | to) << 8 | sender
