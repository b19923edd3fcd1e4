"""Seeded random numbers for scenarios."""

from enum import IntEnum
from typing import Any, Protocol

import numpy as np

from swashplate.common.units import Array


class Purpose(IntEnum):
    """Each has random streams of its own, so that no seed makes training meet a case that is scored."""

    SCORING = 0
    TEACHING = 1
    TRAINING = 2
    VALIDATION = 3
    TUNING = 4


def stream(purpose: Purpose, seed: int, *keys: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *keys)))


class Random(Protocol):
    """As much of NumPy's generator as a campaign's runs draw from."""

    def random(self) -> float: ...

    def uniform(self, low: Any, high: Any) -> Any: ...


def often_at_an_end(least: Array, most: Array, random: Random, beyond: float = 0.5) -> Array:
    """Uniform over a range that is wider by `beyond` of itself each way, and then held to the range."""
    margin = (most - least) * beyond
    return np.asarray(np.minimum(np.maximum(random.uniform(least - margin, most + margin), least), most))
