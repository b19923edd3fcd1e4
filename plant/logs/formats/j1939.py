"""J1939's addresses, and its messages of several packets (SAE J1939-21)."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from .frames import FrameKey, Frames, FrameStore

_FIRST_BROADCAST_FORMAT = 0xF0  # Below it, the identifier's second byte is a destination and no part of the PGN.
EVERYONE = 0xFF  # the global address
OPEN_ADDRESS = 0xFE  # what a DBC gives for an address that it leaves open
ANYONE = (OPEN_ADDRESS, EVERYONE)
_CONNECTION, _DATA = 0xEC00, 0xEB00  # the PGNs of TP.CM and TP.DT
_REQUEST_TO_SEND, _BROADCAST_ANNOUNCEMENT = 16, 32
_PACKET_BYTES = 7
_TIMEOUT_S = 1.25  # the protocol's longest wait within a transfer
_JOINED = 1 << 29  # in a joined message's identifier, which no frame on the bus has


class Address(NamedTuple):
    pgn: int
    sender: int
    destination: int

    def __str__(self) -> str:
        to = "" if self.destination == EVERYONE else f" to 0x{self.destination:02X}"
        return f"sender 0x{self.sender:02X}{to}"


def address(identifier: int) -> Address:
    pgn, sender = (identifier >> 8) & 0x3FFFF, identifier & 0xFF
    return Address(pgn, sender, EVERYONE) if _is_broadcast(pgn) else Address(pgn & ~0xFF, sender, pgn & 0xFF)


def _is_broadcast(pgn: int) -> bool:
    return (pgn >> 8) & 0xFF >= _FIRST_BROADCAST_FORMAT


def joined_messages(
    frames: Mapping[FrameKey, Frames], pgns: Collection[int], notes: list[str]
) -> dict[FrameKey, Frames]:
    """Reassemble the multi-packet messages of these PGNs. Each has the time of its announcement."""
    links: dict[tuple[str, int, int], list[tuple[float, bool, bytes]]] = defaultdict(list)
    for key, each in frames.items():
        pgn, sender, destination = address(key.identifier)
        if key.extended and pgn in (_CONNECTION, _DATA):
            rows = zip(each.times.tolist(), each.payloads, each.lengths.tolist(), strict=True)
            links[key.bus, sender, destination] += [(time, pgn == _DATA, bytes(row[:size])) for time, row, size in rows]
    store, incomplete = FrameStore(), 0
    for (bus, sender, destination), packets in links.items():
        for time, pgn, payload in _transfers(sorted(packets, key=lambda packet: packet[:2])):
            if pgn in pgns and payload:
                identifier = _JOINED | (pgn if _is_broadcast(pgn) else pgn | destination) << 8 | sender
                store.add(time, bus, identifier, True, payload)
            elif pgn in pgns:
                incomplete += 1
    if incomplete:
        notes.append(f"Left out J1939 messages that lack one of their packets: {incomplete:,}.")
    return store.frames()


def _transfers(packets: list[tuple[float, bool, bytes]]) -> Iterator[tuple[float, int, bytes | None]]:
    """From one sender to one destination: the start, the PGN, and the payload if all of it came."""
    transfers: list[tuple[float, bytes, dict[int, bytes]]] = []
    latest_s = 0.0
    for time, is_data, packet in packets:
        if not is_data and len(packet) == 8 and packet[0] in (_REQUEST_TO_SEND, _BROADCAST_ANNOUNCEMENT):
            transfers.append((time, packet, {}))
            latest_s = time
        elif is_data and packet and transfers and time - latest_s <= _TIMEOUT_S:
            parts = transfers[-1][2]
            if packet[0] == 1 and parts:  # of a later transfer, whose announcement is lost
                latest_s = -math.inf
            else:
                parts[packet[0]], latest_s = packet[1:], time
    for time, announcement, parts in transfers:
        size, pgn = (int.from_bytes(field, "little") for field in (announcement[1:3], announcement[5:8]))
        wanted = range(1, (size + _PACKET_BYTES - 1) // _PACKET_BYTES + 1)
        payload = b"".join(parts.get(number, b"") for number in wanted)
        is_whole = parts.keys() >= set(wanted) and len(payload) >= size
        yield time, pgn, payload[:size] if is_whole else None
