"""Dense nets as the C sees them: a list of stages, each a function of the C kernels and its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from swashplate.common.units import Array

LANES = 4
TILE = 16  # the units whose sums, or the inputs whose values, NEON holds in registers at once
_LEAST_NORMAL = 2.0**-126  # of a float32
_PLAIN_PRODUCT = 2.0**-100  # twice SP_FTZ_PLAIN_PRODUCT, for the rounding of the weights

Activation = Literal["linear", "tanh", "relu", "softplus", "leaky_relu", "elu", "clip"]
_EXACT: dict[Activation, Callable[..., Array]] = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "softplus": lambda x: np.logaddexp(x, 0),
    "leaky_relu": lambda x, alpha: np.where(x > 0, x, alpha * x),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0))),
    "clip": np.clip,
}


@dataclass(frozen=True, eq=False)
class Layer:
    matrix: Array  # a row for each unit
    bias: Array
    activation: Activation
    parameters: tuple[Array, ...] = ()  # the activation's, for each unit: alpha, or the lower and the upper bound

    def activate(self, sums: Array) -> Array:
        return _EXACT[self.activation](sums, *self.parameters)


@dataclass(frozen=True, eq=False)
class Stage:
    kind: Literal["centre", "pair"] | Activation
    inputs: int
    units: int
    weights: Array
    parameters: int = 0  # of the activation, for each unit
    plain_input: float = 0.0  # see sp_layer


@dataclass(frozen=True, eq=False)
class DenseNet:
    layers: list[Layer]
    centre: Array | None = None  # taken from the inputs first

    @property
    def widths(self) -> tuple[int, ...]:
        return self.layers[0].matrix.shape[1], *(len(layer.bias) for layer in self.layers)

    def __call__(self, rows: Array) -> Array:
        """In double precision, with exact activations."""
        values = rows if self.centre is None else rows - self.centre
        for layer in self.layers:
            values = layer.activate(values @ layer.matrix.T + layer.bias)
        return values

    def stages(self) -> list[Stage]:
        *hidden, last = self.layers
        stages = [tiled(layer) for layer in hidden]
        stages.append(_pair(last) if hidden and last.activation == "linear" and len(last.bias) <= 2 else tiled(last))
        if self.centre is None:
            return stages
        inputs = len(self.centre)
        return [Stage("centre", inputs, inputs, np.pad(self.centre, (0, -inputs % LANES))), *stages]


def groups(count: int) -> int:
    return -(-count // LANES)


def tiled(layer: Layer) -> Stage:
    columns = np.column_stack([layer.bias, layer.matrix, *layer.parameters])
    # Spare lanes repeat the last unit. Weights of zero would turn an infinite input into a NaN that `pair` reads.
    units = np.pad(columns, ((0, -len(layer.bias) % LANES), (0, 0)), mode="edge")
    tiles = [units[first : first + TILE].T.ravel() for first in range(0, len(units), TILE)]
    return Stage(
        layer.activation,
        layer.matrix.shape[1],
        len(layer.bias),
        np.concatenate(tiles),
        len(layer.parameters),
        _plain_input(layer.matrix),
    )


def _plain_input(matrix: Array) -> float:
    least_weight = np.abs(matrix).min(initial=np.inf, where=np.abs(matrix) >= _LEAST_NORMAL / 2)
    return float(max(_PLAIN_PRODUCT / least_weight, _LEAST_NORMAL))


def _pair(layer: Layer) -> Stage:
    units, inputs = layer.matrix.shape
    rows = np.zeros((2, LANES * (1 + groups(inputs))))
    rows[:units, 0], rows[:units, LANES : LANES + inputs] = layer.bias, layer.matrix
    return Stage("pair", inputs, units, rows.reshape(2, -1, LANES).transpose(1, 0, 2).ravel())
