"""The random numbers from which one run is drawn. A search mutates them, and so stays among the runs of a campaign."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from swashplate.common.units import Array

_NUMBERS, _SECTION = 384, 32
_MUTATED_SHARE = 0.15  # of the numbers, in each mutation
_REDRAWN_SHARE = 0.3  # of those; the rest take a step
_STEP = 0.15
_BELOW_ONE = 1 - 2**-53
_Option = TypeVar("_Option")


class Draws:
    """Hands out its numbers, each from 0 to 1, in turn."""

    def __init__(self, random: np.random.Generator, mutations: Sequence[np.random.Generator] = ()) -> None:
        numbers = random.random(_NUMBERS)
        for mutation in mutations:
            numbers = _mutated(numbers, mutation)
        self._numbers: list[float] = numbers.tolist()
        self._taken = 0

    def begin_section(self) -> None:
        """So that a mutation which changes how many numbers one part of a run takes leaves the later parts alone."""
        self._taken += -self._taken % _SECTION

    def random(self) -> float:
        self._taken += 1
        return self._numbers[self._taken - 1]

    def uniform(self, low: Any, high: Any) -> Any:
        return low + (high - low) * (np.array([self.random() for _ in low]) if np.ndim(low) else self.random())

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def choice(self, options: Sequence[_Option]) -> _Option:
        return options[int(self.random() * len(options))]

    def seed(self) -> int:
        return int(self.random() * 2**53)


def _mutated(numbers: Array, random: np.random.Generator) -> Array:
    lots, redrawn = random.random((2, len(numbers)))
    stepped = np.clip(numbers + random.normal(0, _STEP, len(numbers)), 0, _BELOW_ONE)
    return np.where(lots < _MUTATED_SHARE, np.where(lots < _MUTATED_SHARE * _REDRAWN_SHARE, redrawn, stepped), numbers)
