"""What an ONNX tensor is, for one row of inputs: a constant, or an affine function of the last layer found so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swashplate.codegen.kernels.dense import Activation, DenseNet, Layer
from swashplate.common.units import Array

MOST_UNITS, MOST_WEIGHTS = 1024, 250_000
MOST_STORED_VALUES = 2**22  # in a file or a tensor, before it is known how many of them are the net's weights
LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Unsupported(Exception):
    """Why a node cannot be part of a dense net."""


class InTrainingMode(Unsupported):
    """The usual cause of rows that mix, and a more useful one to name."""


@dataclass(frozen=True, eq=False)
class Signal:
    layers: tuple[Layer, ...]
    bias: Array  # in the tensor's shape
    slopes: Array  # such a tensor for each unit of the last layer
    centre: Array | None = None  # the inputs that the graph's own scaling takes to zero

    @classmethod
    def of_units(cls, shape: tuple[int, ...], layers: tuple[Layer, ...] = (), centre: Array | None = None) -> Self:
        return cls(
            layers, np.zeros(checked_shape(shape)), np.eye(np.prod(shape, dtype=int)).reshape(-1, *shape), centre
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bias.shape

    @property
    def matrix(self) -> Array:
        return self.slopes.reshape(len(self.slopes), -1).T

    def mapped(self, linear: Callable[[Array], Array]) -> Self:
        bias = np.asarray(linear(self.bias))
        checked_shape(bias.shape)
        return replace(self, bias=bias, slopes=np.array([linear(slope) for slope in self.slopes]))

    def plus(self, constant: Array) -> Self:
        spread = self.mapped(lambda values: values + np.zeros_like(constant))
        bias = spread.bias + constant
        matrix = spread.matrix
        gains = np.diag(spread.matrix)
        only_scaled = not self.layers and gains.all() and np.array_equal(matrix, np.diag(gains))
        centre = (-bias.ravel() / gains).astype(np.float32).astype(float) if only_scaled else self.centre
        return replace(spread, bias=bias, centre=centre)

    def activated(self, activation: Activation, *parameters: Array) -> Self:
        if activation == "clip" and (bounds := self._bounds()):  # ReLU and then Min, say, need no second layer
            narrowed = tuple(np.clip(bound, *self._for_each_unit(parameters)) for bound in bounds)
            last = replace(self.layers[-1], activation="clip", parameters=narrowed)
            return replace(self, layers=(*self.layers[:-1], last))
        bias = self.bias.ravel() + (0 if self.layers or self.centre is None else self.matrix @ self.centre)
        layer = Layer(self.matrix, bias, activation, self._for_each_unit(parameters))
        return self.of_units(self.shape, (*self.layers, layer), self.centre)

    def as_net(self) -> DenseNet:
        return DenseNet(list((self if self._is_last_layer() else self.activated("linear")).layers), self.centre)

    def _for_each_unit(self, parameters: Sequence[Array]) -> tuple[Array, ...]:
        return tuple((np.zeros(self.shape) + each).reshape(self.bias.size) for each in parameters)

    def _is_last_layer(self) -> bool:
        return bool(self.layers) and not self.bias.any() and np.array_equal(self.matrix, np.eye(len(self.slopes)))

    def _bounds(self) -> tuple[Array, ...]:
        """Those of the last layer, if this is its result and all that it does is to clip."""
        if not self._is_last_layer():
            return ()
        last = self.layers[-1]
        if last.activation == "relu":
            return np.zeros(len(last.bias)), np.full(len(last.bias), LARGEST_FLOAT)
        return last.parameters if last.activation == "clip" else ()


def as_constant(value: object) -> Array:
    if not isinstance(value, np.ndarray | np.generic | float):
        raise Unsupported("it needs a constant where it has a value that depends on the inputs, as in a skip or a gate")
    return np.asarray(value)


def as_signal(value: object) -> Signal:
    if not isinstance(value, Signal):
        raise Unsupported("its first input must be a number that depends on the net's inputs")
    return value


def joined(parts: Sequence[Signal | Array]) -> Signal:
    """The values of all these parts, along one axis."""
    first = as_signal(next((part for part in parts if isinstance(part, Signal)), None))
    biases, matrices = [], []
    for part in parts:
        if isinstance(part, Signal) and part.layers == first.layers:
            biases.append(part.bias.ravel())
            matrices.append(part.matrix)
        else:
            biases.append(as_constant(part).ravel())
            matrices.append(np.zeros((biases[-1].size, len(first.slopes))))
    return replace(first, bias=np.concatenate(biases), slopes=np.vstack(matrices).T)


def checked_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if not 1 <= (size := np.prod(shape, dtype=float)) <= MOST_UNITS:
        raise Unsupported(f"it has {size:,.0f} values for each row, and a layer may have from 1 to {MOST_UNITS:,}")
    return shape
