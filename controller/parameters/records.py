"""Parameter records: frozen dataclasses whose every field has a unit and a reason, and which give their C structs.

A field is written `name: Annotated[type, unit, reason]`, and has no default. So one that is forgotten is an error in
Python, and one that is misspelt is an error in C. A hand-chosen constant has its useful range before its unit, and its
value as the default.
"""

import math
from dataclasses import fields
from typing import Any, NamedTuple, get_args, get_type_hints

from swashplate.common.signal import Interval


class Parameter(NamedTuple):
    name: str
    unit: str  # empty for a plain number
    reason: str
    kind: Any
    value: Any


def parameters_of(record: Any) -> list[Parameter]:
    hints, found = get_type_hints(type(record), include_extras=True), []
    for field in fields(record):
        kind, *_, unit, reason = get_args(hints[field.name])
        found.append(Parameter(field.name, unit, reason, kind, getattr(record, field.name)))
    return found


def ranges_of(kind: type) -> dict[str, Interval]:
    """Of a record's hand-chosen constants."""
    hints = get_type_hints(kind, include_extras=True).items()
    return {name: each for name, hint in hints for each in get_args(hint) if isinstance(each, Interval)}


def samples_in(duration_s: float, sample_time_s: float) -> int:
    """The fewest that last this long."""
    return math.ceil(round(duration_s / sample_time_s, 6))


def filter_gain(time_constant_s: float, sample_time_s: float) -> float:
    """The share of the remaining distance that a first-order filter covers in a sample."""
    return sample_time_s / (sample_time_s + time_constant_s)
