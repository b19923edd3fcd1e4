"""Fitting a net to a table of inputs and targets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.network import Network

from .least_squares import Iterate, levenberg_marquardt


class Term(NamedTuple):
    """A factor, on what the net makes of these inputs."""

    factor: float
    rows: Array


def epochs(
    network: Network, terms: Sequence[Term], targets: Array, damping: float, weight_decay: float = 0.0
) -> Iterator[Iterate]:
    """Of Levenberg–Marquardt, which fits the sum of the terms to the targets, on the scaled outputs."""
    terms = [term for term in terms if term.factor]
    size = len(network.weights)
    decay = np.sqrt(weight_decay * targets.size) * np.eye(size if weight_decay else 0, size)

    def residuals(weights: Array) -> Array:
        answers = sum(factor * network.with_weights(weights)(rows) for factor, rows in terms)
        return np.append((answers - targets) / network.outputs.spread, decay @ weights)

    def jacobian(weights: Array) -> Array:
        slopes = np.sum([factor * network.with_weights(weights).jacobian(rows) for factor, rows in terms], axis=0)
        return np.vstack([slopes, decay], dtype=slopes.dtype)

    return levenberg_marquardt(residuals, jacobian, network.weights, damping)
