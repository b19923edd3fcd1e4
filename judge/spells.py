"""How long something held in a run, and how long ago. Arrays have a value for each sample."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array

Mask = NDArray[np.bool_]
_Scalar = TypeVar("_Scalar", bound=np.generic)
_NEVER = -(10**9)


def most(values: Array, where: Mask) -> float | None:
    """Never below zero, and None if there is nowhere to look."""
    return max(float(values[where].max()), 0.0) if where.any() else None


def longest_spell(holding: Mask) -> int:
    """In samples."""
    breaks = np.flatnonzero(np.concatenate([[True], ~holding, [True]]))
    return int(np.diff(breaks).max()) - 1


def onsets(holding: Mask) -> list[int]:
    """The samples in which it begins to hold, but for the run's first."""
    samples: list[int] = (np.flatnonzero(holding[1:] & ~holding[:-1]) + 1).tolist()
    return samples


def age(event: Mask) -> NDArray[np.int64]:
    """Samples since it last happened; very many if it has not."""
    samples = np.arange(len(event))
    return samples - np.maximum.accumulate(np.where(event, samples, _NEVER))


def earlier(values: NDArray[_Scalar], samples: int) -> NDArray[_Scalar]:
    """Before the run, the first value is taken to have held."""
    return values[np.maximum(np.arange(len(values)) - samples, 0)]


def running_mean(values: Array, samples: int) -> Array:
    """Over the samples just past."""
    totals = np.cumsum(values - values[0])
    return np.asarray(values[0] + (totals - earlier(totals, samples)) / samples)


def peak_to_peak(values: Array, samples: int) -> Array:
    """Over the samples just past. Its two ends alone would miss a wave of that very period."""
    return np.asarray(np.ptp([earlier(values, back) for back in range(samples + 1)], axis=0))


def falling_slowly(values: Array, falls: Array) -> Array:
    """Never below the values, and falling by no more than `falls` in each sample."""
    fallen = np.cumsum(falls)
    return np.maximum.accumulate(values + fallen) - fallen
