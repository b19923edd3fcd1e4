"""The linearised posterior. Stretches share only the parameters, so its cost grows with their number and no faster."""

from collections.abc import Sequence

import numpy as np

from swashplate.common.units import Array


class Posterior:
    """Of `count` parameters, whose prior's precision is 1, and of the knots at `places`, by the Schur complement."""

    def __init__(self, information: Array, count: int, places: Sequence[slice], priors: Sequence[Array]) -> None:
        self._count, self._places = count, places
        self._blocks = [information[place, place] + prior for place, prior in zip(places, priors, strict=True)]
        self._inverses = list(map(np.linalg.inv, self._blocks))
        # How each stretch's knots move against the parameters.
        self._gains = [each @ information[place, :count] for each, place in zip(self._inverses, places, strict=True)]
        shared = sum(information[:count, place] @ gain for place, gain in zip(places, self._gains, strict=True))
        self._complement = information[:count, :count] + np.eye(count) - shared
        self._of_parameters = np.linalg.inv(self._complement)

    def solve(self, right: Array) -> Array:
        """The covariance times a vector."""
        parts = [right[place] for place in self._places]
        reduced = right[: self._count] - sum(part @ gain for part, gain in zip(parts, self._gains, strict=True))
        parameters = self._of_parameters @ reduced
        each = zip(self._inverses, parts, self._gains, strict=True)
        return np.concatenate([parameters, *(inverse @ part - gain @ parameters for inverse, part, gain in each)])

    def covariances(self) -> list[Array]:
        """The covariance of each stretch's knots."""
        pairs = zip(self._inverses, self._gains, strict=True)
        return [inverse + gain @ self._of_parameters @ gain.T for inverse, gain in pairs]

    @property
    def log_determinant(self) -> float:
        """The log determinant of the precision matrix."""
        return float(sum(np.linalg.slogdet(each).logabsdet for each in (self._complement, *self._blocks)))
