"""Frames from values and back, for the other nodes of a simulated bus."""

import math
import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from .messages import Field, Message, Protection

_COUNTER_VALUES = 15


def _crc_table() -> bytes:
    table = list(range(256))
    for _ in range(8):
        table = [(crc << 1 ^ 0x1D * (crc >> 7)) & 0xFF for crc in table]
    return bytes(table)


_CRC = _crc_table()


def _profile_11_crc(identifier: int, data: bytes) -> int:
    crc = 0
    for byte in (identifier >> 8 & 0xFF, identifier >> 16 & 0xFF, *data[1:]):
        crc = _CRC[crc ^ byte]
    return crc


def protected(message: Message, data: bytes, count: int) -> bytes:
    """`count` is of the frames that were sent before."""
    if message.protection != Protection.PROFILE_11:
        return data
    counted = bytes([0, data[1] & 0xF0 | count % _COUNTER_VALUES]) + data[2:]
    return bytes([_profile_11_crc(message.id, counted)]) + counted[1:]


def is_intact(message: Message, data: bytes) -> bool:
    if len(data) < message.length:
        return False
    return message.protection != Protection.PROFILE_11 or data[0] == _profile_11_crc(message.id, data)


def _order(field: Field) -> Literal["big", "little"]:
    return "big" if field.big_endian else "little"


def _with_bits(data: bytes, field: Field, bits: int) -> bytes:
    mask = (1 << field.length) - 1 << field.shift
    return (int.from_bytes(data, _order(field)) & ~mask | bits << field.shift & mask).to_bytes(8, _order(field))


def with_raw(data: bytes, field: Field, raw: float) -> bytes:
    bits = int.from_bytes(struct.pack("<f", raw), "little") if field.kind == "float" else round(raw)
    return _with_bits(data, field, bits)


def value_in(data: bytes, field: Field) -> float:
    """NaN for a code."""
    bits = int.from_bytes(data.ljust(8, b"\0"), _order(field)) >> field.shift & (1 << field.length) - 1
    raw: float = bits - (field.kind == "signed") * (bits >> field.length - 1 << field.length)
    if field.kind == "float":
        (raw,) = struct.unpack("<f", bits.to_bytes(4, "little"))
    return field.value(raw) if field.valid.low <= raw <= field.valid.high and bits not in field.codes else math.nan


class Encoder:
    """Two signals may share a channel, as a gear lever's do, and one signal may be the difference of two channels."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._terms: dict[str, list[Field]] = defaultdict(list)
        self._channels: dict[str, dict[int, list[Field]]] = {}
        for message in messages:
            channels = self._channels[message.name] = defaultdict(list)
            for field in message.fields:
                self._terms[field.signal].append(field)
                channels[field.mask].append(field)

    def encode(self, message: Message, values: Mapping[str, float]) -> bytes:
        data = message.padding
        for fields in self._channels[message.name].values():
            first, shares = fields[0], [self._share(each, values[each.signal]) for each in fields]
            raws = [raw for each, share in zip(fields, shares, strict=True) for raw in each.raws(share)]
            raw = raws[0] if len(raws) == 1 else min(raws, key=lambda raw: _miss(raw, fields, shares))
            if math.isfinite(sum(shares)) and first.valid.low - 0.5 < raw < first.valid.high + 0.5:
                data = with_raw(data, first, raw)
            else:  # as a sender reports a reading that it cannot give
                data = _with_bits(data, first, first.codes[-1] if first.codes else _beyond(first))
        return data[: message.length]

    def _share(self, field: Field, value: float) -> float:
        """This channel's part of a signal. Of two that are subtracted, one carries it and the other is lowest."""
        terms = self._terms[field.signal]
        if len(terms) == 1:
            return value
        rests = [each.value(max(each.valid.low, 0)) for each in terms]
        own, excess = rests[terms.index(field)], value - sum(rests)
        return own + excess * (excess * (field.value(field.valid.high) - own) > 0)


def _miss(raw: float, fields: Sequence[Field], shares: Sequence[float]) -> float:
    return sum(abs(each.value(raw) - share) for each, share in zip(fields, shares, strict=True))


def _beyond(field: Field) -> int:
    """The largest number that a field without codes can hold, or a float's NaN."""
    return (1 << field.length - (field.kind == "signed")) - 1
