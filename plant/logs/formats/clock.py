"""Times as loggers write them in a table: ISO 8601, or a clock with or without a date."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from swashplate.common.units import Array

_HOUR_S, _DAY_S = 3600.0, 86_400.0
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_CLOCK = re.compile(r"(?<![\d:])(?:(\d+):)?(\d\d?):(\d\d)(?:[.,:](\d+))?\s*([AaPp](?=\.?[Mm]))?")
_EPOCH = datetime(2020, 1, 1)  # A near one keeps the microseconds in a float.
_AWARE_EPOCH = _EPOCH.replace(tzinfo=UTC)


def is_clock(cell: str) -> bool:
    return _CLOCK.search(cell) is not None


def clock_seconds(cells: Sequence[str], example: str) -> Array:
    """NaN for a cell that is no time. Of a date that is not ISO, only the time of day counts: 01/02 is ambiguous."""
    seconds = _iso_seconds if _ISO_DATE.match(example) else _time_of_day
    return np.array(list(map(seconds, cells)))


def past_midnight(seconds: Array, example: str) -> Array:
    """A clock starts again each day, or each hour if it shows only minutes and seconds."""
    shown = _CLOCK.search(example)
    if shown is None or _ISO_DATE.match(example):
        return seconds
    known, unwrapped = np.isfinite(seconds), seconds.copy()
    unwrapped[known] = np.unwrap(seconds[known], period=_DAY_S if shown[1] else _HOUR_S)
    return unwrapped


def _iso_seconds(cell: str) -> float:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return math.nan
    return (moment - (_AWARE_EPOCH if moment.tzinfo else _EPOCH)).total_seconds()


def _time_of_day(cell: str) -> float:
    shown = _CLOCK.search(cell)
    if shown is None:
        return math.nan
    hours, minutes, seconds, fraction, half_day = shown.groups("")
    hour = int(hours or 0)
    if half_day:
        hour = hour % 12 + 12 * (half_day in "Pp")
    sign = -1 if cell[: shown.start()] == "-" else 1  # before a trigger
    return sign * (_HOUR_S * hour + 60 * int(minutes) + float(f"{seconds}.{fraction}"))
