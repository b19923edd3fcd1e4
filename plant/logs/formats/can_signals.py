"""Which frames belong to which message of a DBC, and the signals that they hold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from .dbc import CanMessage, CanSignal, read_dbcs
from .decoding import decoded
from .frames import FrameKey, Frames
from .j1939 import ANYONE, address, joined_messages
from .recording import Heading, Recording, Samples

_LISTED_IDENTIFIERS = 10
_EXACT = 3  # the closeness of a frame that has a message's very identifier
_DECLARE = 'If the bus is J1939, add the line BA_ "ProtocolType" "J1939"; to the DBC.'


def can_recording(path: Path, frames: Mapping[FrameKey, Frames], dbcs: Sequence[Path], notes: list[str]) -> Recording:
    """It has no headings if the DBCs define none of the frames, and then says why."""
    messages = read_dbcs(dbcs, notes)
    pgns = {address(each.identifier).pgn for each in messages if each.is_j1939}
    frames = {**frames, **(joined_messages(frames, pgns, notes) if pgns else {})}
    claims, by_pgn = _claims(messages, list(frames)), _by_pgn(list(frames))
    signals, headings, absent = [], list[Heading](), dict[Heading, str]()
    for index, message in enumerate(messages):
        own = {
            Heading(signal.name, signal.unit, message.name, (short, f"{message.name}.{short}")): signal
            for short, signal in message.signals.items()
        }
        if index in claims:
            headings += own
            signals += [(message, signal, claims[index]) for signal in own.values()]
        else:
            absent |= dict.fromkeys(own, _why_absent(message, by_pgn))

    def read(indices: Sequence[int]) -> dict[int, Samples]:
        return {index: _from_one_sender(*signals[index], frames, notes) for index in indices}

    fault = "" if headings else _why_none(frames, messages, dbcs)
    buses = " ".join({key.bus for key in frames})  # `hil` calls its own "simulated"
    return Recording(str(path), "signal", headings, read, notes, remarks=buses, absent=absent, unread=fault)


def _by_pgn(keys: Sequence[FrameKey]) -> dict[int, list[FrameKey]]:
    found = defaultdict(list)
    for key in keys:
        if key.extended:
            found[address(key.identifier).pgn].append(key)
    return found


def _claims(messages: Sequence[CanMessage], keys: Sequence[FrameKey]) -> dict[int, list[FrameKey]]:
    """The frames of each message, by its index. A frame belongs only to the messages that name it most closely."""
    candidates = defaultdict(list)
    for index, message in enumerate(messages):
        candidates[message.extended, address(message.identifier).pgn].append(index)
    claims = defaultdict(list)
    for key in keys:
        alike = candidates.get((key.extended, address(key.identifier).pgn), [])
        ranks = {index: rank for index in alike if (rank := _closeness(messages[index], key)) is not None}
        for index, rank in ranks.items():
            if rank == max(ranks.values()):
                claims[index].append(key)
    return claims


def _closeness(message: CanMessage, key: FrameKey) -> int | None:
    """Of a frame with the message's PGN. In J1939 the priority may vary, and an address may be left open."""
    if key.identifier == message.identifier:
        return _EXACT
    pairs = list(zip(address(message.identifier)[1:], address(key.identifier)[1:], strict=True))
    if message.is_j1939 and all(named in (sent, *ANYONE) for named, sent in pairs):
        return sum(named == sent for named, sent in pairs)
    return None


def _why_absent(message: CanMessage, by_pgn: Mapping[int, list[FrameKey]]) -> str:
    own = address(message.identifier)
    said = f"The message {message.name} (0x{message.identifier:X}) is absent from the log."
    others = sorted({str(address(key.identifier)) for key in by_pgn.get(own.pgn, []) if message.extended})
    if not others or not (message.is_j1939 or own.sender in ANYONE or str(own) in others):
        return said
    way_out = "Only the address FE in a DBC stands for any that it does not name." if message.is_j1939 else _DECLARE
    return f"{said} Its PGN comes from {' and '.join(others[:_LISTED_IDENTIFIERS])}. {way_out}"


def _why_none(frames: Mapping[FrameKey, Frames], messages: Sequence[CanMessage], dbcs: Sequence[Path]) -> str:
    if not frames:
        return "there are no CAN frames in it."
    by_pgn = _by_pgn(list(frames))
    near = [each for each in messages if each.extended and address(each.identifier).pgn in by_pgn]
    listed = ", ".join(sorted({f"0x{key.identifier:X}" for key in frames})[:_LISTED_IDENTIFIERS])
    way_out = _why_absent(near[0], by_pgn) if near else "Name its own DBC."
    return f"{' and '.join(map(str, dbcs))} defines none of its frames, such as {listed}. {way_out}"


def _from_one_sender(
    message: CanMessage, signal: CanSignal, keys: list[FrameKey], frames: Mapping[FrameKey, Frames], notes: list[str]
) -> Samples:
    """Where the DBC leaves it open, two controllers may send one message, and one of them only "not available"."""
    by_sender: dict[str, Frames] = {}
    for key in keys:
        name = f"{address(key.identifier)} on bus {key.bus}" if message.is_j1939 else f"bus {key.bus}"
        by_sender[name] = by_sender[name].merged_with(frames[key]) if name in by_sender else frames[key]
    samples = {name: decoded(message, signal, each) for name, each in by_sender.items()}
    best = max(samples, key=lambda name: np.isfinite(samples[name].channel.values).sum())
    if others := [name for name in samples if name != best]:
        notes.append(f"{signal.name} was taken from {best}, which has the most values, and not {' or '.join(others)}.")
    return samples[best]
