"""Finding the channel of each signal, and helping where there is none."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from swashplate.common.errors import SwashplateError
from swashplate.common.signal import Signal
from swashplate.common.tables.conversion import conversion
from swashplate.common.tables.header import Header
from swashplate.common.tables.names import known_unit, plain, stem_and_unit
from swashplate.plant.signals import Displacements

from .formats.recording import Heading, Recording
from .settings import Source

_LISTED_CHANNELS = 100
_ALIKE_SPELLING = 0.6  # as difflib's own cut-off
# What loggers call each signal, to start the user's `[log]` table with. A guess is only ever offered.
_USUAL_WORDS = {
    "pump_cc": "pump disp cmd command stroke swash",
    "motor_cc": "motor disp cmd command stroke",
    "motor_rpm": "motor speed rpm output shaft",
    "pump_rpm": "engine eng pump speed rpm",
    "pressure_bar": "pressure press loop delta dp",
}


def stated_unit(heading: Heading) -> str:
    return stem_and_unit(heading.name, heading.unit)[1]


def wanted_unit(signal: Signal) -> str:
    return known_unit(signal.unit) or signal.unit


def find_channels(
    recording: Recording, signals: Mapping[str, Signal], sources: Mapping[str, Source], required: Sequence[str]
) -> dict[str, list[int]]:
    """For each signal that is there: its channel, and any that is subtracted from it."""
    header = Header(0, [each.name for each in recording.headings], [each.unit for each in recording.headings], 0)
    by_own_name = header.columns({name: wanted_unit(signal) for name, signal in signals.items()})
    found, missing = {}, {}
    for name in signals:
        source = sources.get(name, Source())
        if source.value is not None:
            continue
        if source.channel:
            candidates = {source.channel: _called(recording, header, source.channel)}
        else:
            candidates = {name: by_own_name.get(name) or _in_percent(header, name) or _exactly_called(recording, name)}
        if source.minus:
            candidates[source.minus] = _called(recording, header, source.minus)
        if all(candidates.values()):
            found[name] = [_the_only(recording, name, *each) for each in candidates.items()]
        elif name in required or name in sources:
            missing[name] = next(asked for asked, indices in candidates.items() if not indices)
    for name, asked in missing.items():
        for heading, why in recording.absent.items():
            if heading.is_called(asked) or plain(asked) in (plain(heading.name), plain(heading.full_name)):
                raise SwashplateError(" ".join([f"{recording.place}: no {asked} for {name}.", why, *recording.notes]))
    if missing:
        raise SwashplateError(_how_to_map(recording, signals, missing, found))
    return found


def _exactly_called(recording: Recording, name: str) -> list[int]:
    return [index for index, each in enumerate(recording.headings) if each.is_called(name)]


def _called(recording: Recording, header: Header, name: str) -> list[int]:
    exact = _exactly_called(recording, name)
    # A name such as "..." would be like that of every column that has none. And nothing stands in for an absent signal.
    if exact or not plain(name) or any(each.is_called(name) for each in recording.absent):
        return exact
    loose = [index for index, each in enumerate(recording.headings) if plain(name) == plain(each.full_name)]
    return loose or header.columns({plain(name): ""}).get(plain(name), [])


def _in_percent(header: Header, name: str) -> list[int]:
    """A displacement may be a share of the largest."""
    return [index for index, unit in header.in_any_unit(name).items() if unit == "%" and name in Displacements._fields]


def _the_only(recording: Recording, signal: str, asked: str, indices: list[int]) -> int:
    if len(indices) == 1:
        return indices[0]
    names = list(dict.fromkeys(recording.headings[index].full_name for index in indices))
    way_out = f"Name one as log.{signal}: {' or '.join(names)}" if len(names) > 1 else "Remove or rename one"
    raise SwashplateError(f"{recording.place}: two {recording.noun}s are named {asked}. {way_out}.")


def listed(headings: Sequence[Heading], most: int = _LISTED_CHANNELS) -> str:
    names = [f"{each.name} [{each.unit}]" if each.unit else each.name for each in headings if each.name]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(" ".join(name[:60].split()) for name in names[:most]) + more


def _how_to_map(
    recording: Recording, signals: Mapping[str, Signal], missing: Mapping[str, str], found: Mapping[str, list[int]]
) -> str:
    used = {index for indices in found.values() for index in indices}
    free = [each for index, each in enumerate(recording.headings) if each.name and index not in used]
    wanted = [
        name for name in signals if name in missing or (name in ("pump_rpm", "pressure_bar") and name not in found)
    ]
    guesses = _guesses({name: signals[name] for name in wanted}, missing, free)
    lines = [
        f"{name} = {json.dumps(guesses[name].name, ensure_ascii=False)}"
        if name in guesses
        else f'{"" if name in missing else "# "}{name} = "..."'
        for name in wanted
    ]
    noun, likeliest_first = recording.noun, list(dict.fromkeys([*guesses.values(), *recording.headings]))
    shown = recording.headings if len(recording.headings) <= _LISTED_CHANNELS else likeliest_first
    remarks = "".join(
        f" {text}" for text in [*recording.notes, *[f"Also, {recording.unread}"] * bool(recording.unread)]
    )
    return (
        f"{recording.place}: no {noun} named {', '.join(missing.values())}. The {noun}s found are: {listed(shown)}."
        f"{remarks}\n"
        "Map them in the project file. Check these guesses before you use them:\n\n[log]\n" + "\n".join(lines)
    )


def _guesses(signals: Mapping[str, Signal], asked: Mapping[str, str], free: Sequence[Heading]) -> dict[str, Heading]:
    """The likeliest pairs first, with each channel used once."""
    scored = [
        (_likeness(signal, asked.get(name, name), each), name, each)
        for name, signal in signals.items()
        for each in free
    ]
    guesses: dict[str, Heading] = {}
    for score, name, heading in sorted(scored, reverse=True):
        if score and name not in guesses and heading not in guesses.values():
            guesses[name] = heading
    return guesses


def _likeness(signal: Signal, asked: str, heading: Heading) -> float:
    if plain(heading.name) == signal.name:
        return math.inf
    words = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.name)).split("_")
    usual = _USUAL_WORDS.get(signal.name, signal.name.replace("_", " ")).split()
    shared = sum(any(word.startswith(each) for word in words) for each in usual)
    if shared and (unit := stated_unit(heading)):
        shared += 1 if conversion(unit, wanted_unit(signal)) else 0
    spelling = SequenceMatcher(None, plain(asked), plain(heading.name)).ratio()
    is_alike = shared > 1 or spelling > _ALIKE_SPELLING or usual[0] in words
    return shared + spelling if is_alike else 0
