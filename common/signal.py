"""A named quantity. Lists of them give the columns of tables and traces, the C structs and the interface sheet."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Interval(NamedTuple):
    low: float
    high: float

    @classmethod
    def either_way(cls, limit: float) -> "Interval":
        return cls(-float(limit), float(limit))


ANY = Interval(-math.inf, math.inf)
SWITCH = Interval(0, 1)


@dataclass(frozen=True)
class Signal:
    name: str
    unit: str  # empty for a plain number
    meaning: str = ""
    valid: Interval = ANY
    default: float | None = None  # for a table that leaves it out; with none, the table must give it
    is_integer: bool = False
    on_failure: str = ""  # what the firmware does when this input fails
