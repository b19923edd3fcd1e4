"""Hardware that the equations do not describe, known by the keys and words that a user would try for it."""

import re
from collections.abc import Iterator

_BY_WORD = {
    "dual.?path|^pumps$|tandem|skid.?steer": "A dual-path drive, with a pump for each side, is not covered",
    "electric|batter|inverter|^e.?motor": "An electric prime mover is not covered: the engine is a diesel",
}
_OF_THE_VALVES = ("swash", "valves")  # whose control may well be called electric


def refuse_uncovered_hardware(machine: object) -> None:
    """`machine` is the table as it was typed."""
    for place, word in _words(machine, ()):
        for pattern, refusal in _BY_WORD.items():
            if re.search(pattern, word, re.IGNORECASE):
                raise ValueError(f"{refusal} ({'.'.join(place)})")


def _words(table: object, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(table, dict) and len(place) < 2:
        for key in sorted(table.keys() - _OF_THE_VALVES):
            yield (*place, key), key
            if isinstance(table[key], str) and key != "motor_control":
                yield (*place, key), table[key]
            yield from _words(table[key], (*place, key))
