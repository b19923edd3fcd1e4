"""Fitting a net to a table of inputs and targets."""

from collections.abc import Iterator

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.network import Network

from .least_squares import Iterate, levenberg_marquardt


def epochs(
    network: Network, rows: Array, targets: Array, damping: float, weight_decay: float = 0.0
) -> Iterator[Iterate]:
    """Of Levenberg–Marquardt, on the scaled outputs. The decay is on the squared weights, beside the mean square."""
    size = len(network.weights)
    decay = np.sqrt(weight_decay * targets.size) * np.eye(size if weight_decay else 0, size)

    def residuals(weights: Array) -> Array:
        return np.append((network.with_weights(weights)(rows) - targets) / network.outputs.spread, decay @ weights)

    def jacobian(weights: Array) -> Array:
        slopes = network.with_weights(weights).jacobian(rows)
        return np.vstack([slopes, decay], dtype=slopes.dtype)

    return levenberg_marquardt(residuals, jacobian, network.weights, damping)
