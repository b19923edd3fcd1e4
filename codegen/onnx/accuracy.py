"""How closely two right computations of a net can be expected to agree, in single precision."""

import numpy as np

from swashplate.codegen.kernels.dense import DenseNet, Layer
from swashplate.common.units import Array

_EPSILON = float(np.finfo(np.float32).eps)
_APPROXIMATED = ("tanh", "elu", "softplus")
_ACTIVATION_ERROR = 2e-6  # absolute: ours are within 1e-6, and onnxruntime's are approximations too
_MARGIN = 10  # since real errors are less independent than drawn ones


def resolution(net: DenseNet) -> Array:
    """The absolute error of each output that is one unit's activation, perhaps scaled, as a sigmoid is. Else zero."""
    errors = np.zeros(net.widths[0])
    for layer in net.layers:
        reads_one_unit = np.count_nonzero(layer.matrix, axis=1) == 1
        errors = np.where(reads_one_unit, np.abs(layer.matrix) @ errors, 0) + _activation_error(layer)
    return errors


def rounding_limit(net: DenseNet, points: Array) -> Array:
    """The most that rounding explains in each output, found by disturbing every unit as rounding does."""
    random = np.random.default_rng(0)
    values = points if net.centre is None else points - net.centre
    sizes = np.abs(points)  # The file may scale its inputs before it centres them.
    for layer in net.layers:
        sums = values @ layer.matrix.T + layer.bias
        terms = sizes @ np.abs(layer.matrix).T + np.abs(layer.bias)
        values = layer.activate(sums + _EPSILON * terms * random.uniform(-1, 1, sums.shape))
        values = values + _activation_error(layer) * random.uniform(-1, 1, sums.shape)
        sizes = np.abs(values)
    return np.asarray(_MARGIN * np.abs(values - net(points)).max(axis=0))


def _activation_error(layer: Layer) -> float:
    return _ACTIVATION_ERROR if layer.activation in _APPROXIMATED else 0.0
