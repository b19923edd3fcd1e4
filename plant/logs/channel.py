"""One quantity over time, with times of its own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array

SHORTEST_PERIOD_S = 0.01  # nothing in a transmission's model is seen better by a faster log
_SHORTEST_GAP_S, _GAP_PERIODS = 1.0, 5
_ROUNDING_S = 1e-6


@dataclass(frozen=True, eq=False)
class Channel:
    times: Array
    values: Array

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, kept: Any) -> "Channel":
        return Channel(self.times[kept], self.values[kept])

    @cached_property
    def period_s(self) -> float:
        """The usual time between samples."""
        return float(np.median(np.diff(self.times))) if len(self) > 1 else 0.0

    def at(self, times: Array) -> Array:
        return np.interp(times, self.times, self.values)

    def held_means(self, edges: Array) -> Array:
        """Between each two edges, with every sample held until the next."""
        before, after = min(edges[0], self.times[0]) - 1, max(edges[-1], self.times[-1]) + 1
        times = np.concatenate([[before], self.times[1:], [after]])
        integral = np.concatenate([[0], np.cumsum(self.values * np.diff(times))])
        means: Array = np.diff(np.interp(edges, times, integral)) / np.diff(edges)
        return means

    def within(self, span: Interval) -> "Channel":
        first, last = np.searchsorted(self.times, [span.low - _ROUNDING_S, span.high + _ROUNDING_S])
        return self[first:last]

    def around(self, span: Interval) -> "Channel":
        """With the sample on either side, so that it has a value all through the span."""
        first, last = np.searchsorted(self.times, span)
        return self[max(first - 1, 0) : last + 1]

    def shifted(self, by_s: float) -> "Channel":
        return Channel(self.times + by_s, self.values)

    def ramped(self, stroke_s: float) -> "Channel":
        """A command of 0 or 1, as the position of something that takes this long to follow it."""
        steps = np.diff(self.times, prepend=self.times[0] - self.period_s) / stroke_s
        positions = [float(self.values[0])]
        for wanted, step in zip(self.values.tolist(), steps.tolist(), strict=True):
            positions.append(min(max(wanted, positions[-1] - step), positions[-1] + step))
        return Channel(self.times, np.array(positions[1:]))

    def gaps(self, whole: Interval | None = None) -> list[Interval]:
        """Given the whole log's span, a late start and an early end are gaps too."""
        times = np.concatenate([[whole.low], self.times, [whole.high]]) if whole and len(self) > 1 else self.times
        starts = np.flatnonzero(np.diff(times) > max(_SHORTEST_GAP_S, _GAP_PERIODS * self.period_s))
        return [Interval(float(times[start]), float(times[start + 1])) for start in starts]

    def thinned(self) -> "Channel":
        """A faster channel as its means over the shortest period."""
        if not 0 < self.period_s < 0.75 * SHORTEST_PERIOD_S:
            return self
        bins = np.floor((self.times - self.times[0] + _ROUNDING_S) / SHORTEST_PERIOD_S)
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        counts = np.diff(starts, append=len(self))
        return Channel(np.add.reduceat(self.times, starts) / counts, np.add.reduceat(self.values, starts) / counts)

    def running_mean(self, window_s: float) -> Array:
        sums = np.concatenate([[0], np.cumsum(self.values)])
        reach_s = window_s / 2 + _ROUNDING_S
        first, last = np.searchsorted(self.times, [self.times - reach_s, self.times + reach_s])
        means: Array = (sums[last] - sums[first]) / (last - first)
        return means

    def fast_part(self, window_s: float) -> Array:
        return self.values - self.running_mean(window_s)


def joined(parts: list[Channel]) -> Channel:
    return Channel(np.concatenate([each.times for each in parts]), np.concatenate([each.values for each in parts]))


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else 0.0
