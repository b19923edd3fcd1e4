"""The parts of the logs that a fit uses."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.signal import Interval
from swashplate.plant.logs.log import Log
from swashplate.plant.logs.replay import Stretch, must_follow_engine
from swashplate.plant.model import Plant

_SHORTEST_S = 5.0
MOST_FITTED_S = 600.0  # More takes longer, and tells little more.
_LONGEST_S = 150.0


def stretches_of(log: Log, plant: Plant) -> list[Stretch]:
    """Its spans, cut into pieces of a size to fit."""
    stretches = []
    for low, high in log.spans:
        edges = np.linspace(low, high, math.ceil((high - low) / _LONGEST_S) + 1)
        # Each starts with a command, so that the replay's steps fall on the log's.
        commanded = log.channels["pump_cc"].times
        nearest = commanded[np.searchsorted(commanded, edges[1:-1]).clip(max=len(commanded) - 1)]
        edges[1:-1] = np.where(np.abs(nearest - edges[1:-1]) < _SHORTEST_S, nearest, edges[1:-1])
        stretches += [
            Stretch(log, Interval(*ends), must_follow_engine(log, plant)) for ends in pairwise(edges.tolist())
        ]
    usable = [each for each in stretches if min(_duration_s(each), len(each.measured["motor_rpm"])) >= _SHORTEST_S]
    if not usable:
        raise SwashplateError(
            f"{log.name}: too short to fit. It needs {_SHORTEST_S:g} s without a gap, at 1 Hz or more."
        )
    return usable


def liveliest(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Those whose speed changes most, up to `MOST_FITTED_S` in all, in their original order."""
    chosen, left_s = set(), MOST_FITTED_S
    for stretch in sorted(stretches, key=_excitation, reverse=True):
        if _duration_s(stretch) <= left_s:
            chosen.add(stretch)
            left_s -= _duration_s(stretch)
    return [each for each in stretches if each in chosen]


def _duration_s(stretch: Stretch) -> float:
    return stretch.span.high - stretch.span.low


def _excitation(stretch: Stretch) -> float:
    """The mean change of the speed from second to second."""
    seconds = np.arange(stretch.span.low, stretch.span.high)
    return float(np.abs(np.diff(stretch.measured["motor_rpm"].at(seconds))).mean())
