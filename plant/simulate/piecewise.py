"""Signals that are linear between breakpoints, and may jump at them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from swashplate.common.units import Array

TIME_DECIMALS = 9  # Times are rounded to the nanosecond, so that 100 samples of 0.1 s meet a breakpoint at 10 s.


@dataclass(frozen=True, eq=False)
class Piecewise:
    """From `starts[i]` to the next start, the signals are `values[i] + slopes[i] * (t - starts[i])`."""

    starts: Array
    values: Array
    slopes: Array

    @classmethod
    def through(cls, times: Array, rows: Array) -> Self:
        """Join rows by lines. Of rows that share a time, the later holds from that instant."""
        times = _instants(times)
        spans, rises = np.append(times[1:] - times[:-1], np.inf), np.zeros(rows.shape)
        rises[:-1] = rows[1:] - rows[:-1]
        kept = spans > 0
        return cls(times[kept], np.ascontiguousarray(rows[kept], dtype=np.float64), rises[kept] / spans[kept, None])

    @classmethod
    def held(cls, times: Array, rows: Array) -> Self:
        return cls(_instants(times), np.ascontiguousarray(rows, dtype=np.float64), np.zeros(rows.shape))

    @classmethod
    def constant(cls, row: Array) -> Self:
        return cls.held(np.zeros(1), row[None])

    def at(self, times: Array) -> Array:
        segment = self.starts.searchsorted(times, side="right") - 1
        result: Array = self.values.take(segment, axis=0)
        if self.slopes.any():
            result += self.slopes.take(segment, axis=0) * (times - self.starts.take(segment))[:, None]
        return result


def sample_times(duration_s: float, period_s: float) -> Array:
    """Every multiple of the period that is before the end."""
    count = int(np.ceil(round(duration_s / period_s, 6)))
    return np.round(np.arange(count) * period_s, TIME_DECIMALS)


def _instants(times: Array) -> Array:
    """As floats, since the compiled integrator reads their very bytes."""
    return np.round(times, TIME_DECIMALS).astype(np.float64)
