"""Knowing a drive again by the course of its speed: cut, joined to another, rounded, resampled or in other units."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swashplate.common.files import digest
from swashplate.common.signal import Interval
from swashplate.common.units import Array

from .log import Log

_PREFIX = "rpm "  # of the mean speeds of successive seconds
FINGERPRINT = re.compile(r"rpm (-?[0-9]+)?( -?[0-9]+)*|[0-9a-f ]*")
_WINDOWS_S = (20, 40)  # The first is the least that can validate.
_OFFSETS = 50  # at which a log's seconds are tried, within one
_LEAST_CHANGES = 4.0  # in a window: any two drives may share a single ramp
_LEAST_SPREAD_RPM = 10.0
# Of the longest window's standard deviation, at the best scale and offset. Speeds at 2 Hz or in steps of 100 rpm leave
# 1.4 %, and two runs of the test drive 4 % or more. Over half the time, those come four times as close.
_UNEXPLAINED = 0.02
# Format 2 kept digests of runs of speeds in whole rpm, by which only the very same samples are known.
_RUN, _RUN_SPREAD_RPM, _MARK_DIGITS = 32, 50, 10


def fingerprint(log: Log, spans: Sequence[Interval] = ()) -> str:
    """Of the whole log, or of these spans of it and a window on either side."""
    seconds = np.arange(log.spans[0].low, log.spans[-1].high)
    means = log.channels["motor_rpm"].held_means(seconds) if len(seconds) > 1 else seconds[:0]
    starts, margin_s = seconds[:-1], min(_WINDOWS_S)
    is_near = [(starts > low - margin_s) & (starts < high + margin_s) for low, high in spans or log.spans]
    return _PREFIX + " ".join(map(str, np.round(means[np.any(is_near, axis=0)]).astype(int)))


def knows_only_samples(kept: str) -> bool:
    return not kept.startswith(_PREFIX)


def holds(log: Log, kept: str) -> bool:
    """Whether the log holds a part of the drive of that fingerprint."""
    if knows_only_samples(kept):
        return not _marks(log).isdisjoint(kept.split())
    speeds = np.array(kept.split()[1:], dtype=float)
    return any(_holds_a_window(log, speeds, length) for length in {min(each, len(speeds)) for each in _WINDOWS_S})


def _holds_a_window(log: Log, speeds: Array, length: int) -> bool:
    if length <= _LEAST_CHANGES or not len(known := _distinctive(sliding_window_view(speeds, length))):
        return False
    known, unexplained = _normalised(known), _UNEXPLAINED * (length / max(_WINDOWS_S)) ** 2
    for offset_s in np.arange(-1, _OFFSETS - 1) / _OFFSETS:
        edges = np.arange(log.spans[0].low + offset_s, log.spans[-1].high + 1)
        if len(edges) > length:
            windows = _normalised(sliding_window_view(log.channels["motor_rpm"].held_means(edges), length))
            if 1 - np.abs(windows @ known.T).max() ** 2 < unexplained**2:
                return True
    return False


def _distinctive(windows: Array) -> Array:
    """Those in which the speed changes in several seconds, or else the best that there are."""
    windows = windows[windows.std(axis=1) >= _LEAST_SPREAD_RPM]
    squares = np.diff(windows) ** 2
    changes = squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1)  # n, for n equal changes
    distinctive: Array = windows[changes >= min(_LEAST_CHANGES, changes.max(initial=0))]
    return distinctive


def _normalised(windows: Array) -> Array:
    centred = windows - windows.mean(axis=1, keepdims=True)
    normalised: Array = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    return normalised


def _marks(log: Log) -> set[str]:
    speeds = np.floor(np.abs(log.channels["motor_rpm"].values) + 0.47).astype("<i4")
    speeds = speeds[np.diff(speeds, prepend=-1) != 0]
    runs = sliding_window_view(speeds, min(_RUN, len(speeds)))
    varying = runs[np.ptp(runs, axis=1) >= _RUN_SPREAD_RPM]
    return {digest(run.tobytes())[:_MARK_DIGITS] for run in (varying if len(varying) else [speeds])}
