"""Searching a surrogate's range for the points where a stand-in is worst."""

from collections.abc import Callable
from itertools import product

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.surrogates.model import Surrogate

_CLIMBERS, _CLIMBS = 400, 40


def probes(surrogate: Surrogate, count: int, seed: int) -> Array:
    """Points between the limits: every corner, and the rest thickest at the edges, where maps bend most."""
    low, high = surrogate.limits
    corners = np.array(list(product((0, 1), repeat=len(low)))) if len(low) <= 8 else np.empty((0, len(low)))
    return low + (high - low) * np.vstack([corners, np.random.default_rng(seed).beta(0.5, 0.5, (count, len(low)))])


def scattered_around(surrogate: Surrogate, points: Array, random: np.random.Generator) -> Array:
    """A probe near each point, at one of many distances. A narrow crease is found this way."""
    low, high = surrogate.limits
    reach = 10 ** random.uniform(-3.5, -1, (len(points), 1))
    return np.asarray(np.clip(points + (high - low) * reach * random.standard_normal(points.shape), low, high))


def climbed(surrogate: Surrogate, points: Array, errors: Array, error_at: Callable[[Array], Array], seed: int) -> Array:
    """Each of the worst points, moved to the worst near it. A table has a peak of error in every cell."""
    random = np.random.default_rng(seed)
    worst = np.argsort(-errors, kind="stable")[:_CLIMBERS]
    points, errors = points[worst], errors[worst]
    for _ in range(_CLIMBS):
        tried = scattered_around(surrogate, points, random)
        found = error_at(tried)
        points = np.where((found > errors)[:, None], tried, points)
        errors = np.maximum(found, errors)
    return points
