"""How long something held in a run, and how long ago. Arrays have a value for each sample."""

from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from swashplate.common.units import Array

Mask = NDArray[np.bool_]
Samples = NDArray[np.int64]
_Scalar = TypeVar("_Scalar", bound=np.generic)
_NEVER = -(10**9)


@lru_cache(maxsize=256)
def _numbered(count: int) -> Samples:
    return np.arange(count)


def last_time(event: Mask) -> Samples:
    """The sample in which it last happened; far before the run if it has not."""
    return np.maximum.accumulate(np.where(event, _numbered(len(event)), _NEVER))


def age(event: Mask) -> Samples:
    """Samples since it last happened; very many if it has not."""
    return _numbered(len(event)) - last_time(event)


def latched(setting: Mask, clearing: Mask) -> Mask:
    """From each setting to the next clearing, which wins in the same sample."""
    return last_time(setting) > last_time(clearing)


def earlier(values: NDArray[_Scalar], samples: int) -> NDArray[_Scalar]:
    """The values, delayed by `samples`. Before the run, the first value is taken to have held."""
    shifted = np.empty_like(values)
    shifted[:samples] = values[0]
    shifted[samples:] = values[: max(len(values) - samples, 0)]
    return shifted


def begins(holding: Mask) -> Mask:
    """The rising edges. The run's first sample is never one."""
    return holding & ~earlier(holding, 1)


def at_last(event: Mask, values: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """The value when it last happened, or the first."""
    return values.take(last_time(event), mode="clip")


def summed_in(spell: Mask, values: Array | Mask | float) -> Array:
    """The sum of the values since the spell began, and 0 outside it."""
    if not np.count_nonzero(spell):
        return np.zeros(len(spell))
    totals = np.zeros(len(spell) + 1)
    (values * spell).cumsum(out=totals[1:])
    return totals[1:] - totals.take(last_time(~spell) + 1, mode="clip")


def least_in(spell: Mask, values: Array) -> Array:
    """The minimum since the spell began, and the value itself outside it."""
    # Each spell is lowered by more than the values span, so that one running minimum serves them all.
    lowered = (~(spell & earlier(spell, 1))).cumsum() * (values.max() - values.min() + 1)
    return np.asarray(np.minimum.accumulate(values - lowered) + lowered)


def recent_sum(values: Array | Mask, samples: int) -> Array:
    """The moving sum over the last `samples`."""
    totals = values.cumsum(dtype=float)
    totals[samples:] -= totals[: max(len(totals) - samples, 0)].copy()
    return totals


def running_mean(values: Array, samples: int) -> Array:
    return np.asarray(values[0] + recent_sum(values - values[0], samples) / samples)


def recent_most(values: Array, samples: int) -> Array:
    """The moving maximum over this sample and the `samples` before it."""
    return np.asarray(maximum_filter1d(values, samples + 1, mode="nearest", origin=samples // 2))


def peak_to_peak(values: Array, samples: int) -> Array:
    """The moving range over the last `samples`. The window's ends alone would miss a wave of that very period."""
    return recent_most(values, samples) + recent_most(-values, samples)


def falling_slowly(values: Array, falls: Array) -> Array:
    """Never below the values, and falling by no more than `falls` in each sample."""
    fallen = falls.cumsum()
    return np.asarray(np.maximum.accumulate(values + fallen) - fallen)


def without_single_samples(values: Array) -> Array:
    """The median of each sample and its two neighbours."""
    before, after = earlier(values, 1), np.append(values[1:], values[-1])
    return np.maximum(np.minimum(before, after), np.minimum(np.maximum(before, after), values))
