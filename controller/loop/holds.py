"""Where a scenario's reference stands still. Training needs this too, and so it is apart from the judge."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.scenarios.scenario import Scenario

OVERSHOOT_WINDOW_S = 5.0
_INSTANT_S = 1e-10


class Hold(NamedTuple):
    """A time during which the reference stands still."""

    start_s: float
    end_s: float
    reference: float
    step: float  # the jump with which it began, if any

    def samples(self, times: Array, first_s: float, last_s: float) -> slice:
        """The hold's samples from one time to another, both included."""
        ends = max(first_s, self.start_s) - _INSTANT_S, min(last_s + _INSTANT_S, self.end_s - _INSTANT_S)
        return slice(*np.searchsorted(times, ends))

    def after_step(self, times: Array) -> slice:
        return self.samples(times, self.start_s, self.start_s + OVERSHOOT_WINDOW_S)


def holds(scenario: Scenario) -> Iterator[Hold]:
    starts, values, slopes = scenario.reference.starts, scenario.reference.values[:, 0], scenario.reference.slopes[:, 0]
    jumps = np.append(0, values[1:] - (values[:-1] + slopes[:-1] * np.diff(starts))).round(9)
    moves = np.flatnonzero((jumps != 0) | (slopes != 0) | (np.append(1, slopes[:-1]) != 0))
    ends = np.minimum(np.append(starts[moves[1:]], np.inf), scenario.duration_s)
    for index, end in zip(moves, ends, strict=True):
        if slopes[index] == 0 and starts[index] < end:
            yield Hold(float(starts[index]), float(end), float(values[index]), float(jumps[index]))
