"""The ONNX operators that compute on a net's signals. Each takes its attributes, and then its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from swashplate.codegen.kernels.dense import Activation
from swashplate.common.units import Array

from .signals import LARGEST_FLOAT, InTrainingMode, Signal, Unsupported, as_constant, as_signal

Value = Signal | Array
Attributes = dict[str, Any]
_SELU_ALPHA, _SELU_GAMMA = 1.6732632, 1.050701  # ONNX's defaults
_SOFTPLUS_IS_STRAIGHT = 15  # from here on, softplus(x) is x to within a float's rounding


def _mapped(x: Value, linear: Callable[[Array], Array]) -> Value:
    return x.mapped(linear) if isinstance(x, Signal) else np.asarray(linear(x))


def _product(a: Value, b: Value, times: Callable[[Array, Array], Array] = np.multiply) -> Value:
    if isinstance(b, Signal):
        return b.mapped(lambda values: times(as_constant(a), values))
    return _mapped(a, lambda values: times(values, b))


def _sum(a: Value, b: Value) -> Value:
    if isinstance(b, Signal):
        return b.plus(as_constant(a))
    return a.plus(b) if isinstance(a, Signal) else np.asarray(a + b)


def _gemm(given: Attributes, a: Value, b: Value, c: Value | None = None) -> Value:
    a, b = (_mapped(each, np.transpose) if given.get(key) else each for each, key in ((a, "transA"), (b, "transB")))
    product = _product(_product(a, b, np.matmul), np.array(given.get("alpha", 1.0)))
    return product if c is None else _sum(product, _product(c, np.array(given.get("beta", 1.0))))


def _sigmoid(_: Attributes, x: Value) -> Value:
    """(1 + tanh(x/2)) / 2, whose halves end up in the weights."""
    half = np.array(0.5)
    return _sum(_product(as_signal(_product(x, half)).activated("tanh"), half), half)


def _scaler(given: Attributes, x: Value) -> Value:
    return _product(_sum(x, -np.array(given.get("offset", 0.0))), np.array(given.get("scale", 1.0)))


def _batch_normalization(given: Attributes, x: Value, *statistics: Value) -> Value:
    _check_not_training(given.get("training_mode"))
    scale, bias, mean, variance = (as_constant(each).reshape(-1, *[1] * (len(x.shape) - 2)) for each in statistics)
    return _sum(_product(_sum(x, -mean), scale / np.sqrt(variance + given.get("epsilon", 1e-5))), bias)


def _dropout(_: Attributes, x: Value, _ratio: Value | None = None, training: Value | None = None) -> Value:
    _check_not_training(training is not None and as_constant(training).any())
    return x


def _check_not_training(training: object) -> None:
    if training:
        raise InTrainingMode("it is in training mode. Call model.eval() before exporting")


def _cast(given: Attributes, x: Value) -> Value:
    if given["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise Unsupported(f"it converts to {TensorProto.DataType.Name(given['to'])}")
    return x


def _activated(x: Value, activation: Activation, *parameters: Value | float) -> Signal:
    return as_signal(x).activated(activation, *map(as_constant, parameters))


def _selu(given: Attributes, x: Value) -> Value:
    return _product(_activated(x, "elu", given.get("alpha", _SELU_ALPHA)), np.array(given.get("gamma", _SELU_GAMMA)))


def _clip(given: Attributes, x: Value, low: Value | None = None, high: Value | None = None) -> Value:
    """The bounds are attributes up to opset 10, and inputs after it."""
    lower = given.get("min", -np.inf) if low is None else as_constant(low)
    upper = given.get("max", np.inf) if high is None else as_constant(high)
    return as_signal(x).activated("clip", *(np.clip(each, -LARGEST_FLOAT, LARGEST_FLOAT) for each in (lower, upper)))


def _signal_first(a: Value, b: Value) -> tuple[Value, Value]:
    return (a, b) if isinstance(a, Signal) else (b, a)


def _max(_: Attributes, a: Value, b: Value) -> Value:
    x, bound = _signal_first(a, b)
    return _clip({}, x, low=bound)


def _min(_: Attributes, a: Value, b: Value) -> Value:
    x, bound = _signal_first(a, b)
    return _clip({}, x, high=bound)


@dataclass(frozen=True)
class _Exceeds:
    signal: Signal
    threshold: Array


def _where(_: Attributes, condition: object, above: Value, below: Value) -> Value:
    """PyTorch writes softplus as `x if beta x > 20 else softplus(beta x) / beta`, which is just its second branch."""
    if isinstance(condition, _Exceeds) and (condition.threshold >= _SOFTPLUS_IS_STRAIGHT).all():
        beta_x, x = condition.signal, as_signal(above)
        one_over_beta = np.array(np.linalg.norm(x.matrix) / np.linalg.norm(beta_x.matrix))
        softplus = beta_x.activated("softplus")
        if _same(x, _product(beta_x, one_over_beta)) and _same(below, _product(softplus, one_over_beta)):
            return below
    raise Unsupported("it chooses between two values, which a dense net cannot do")


def _same(a: Value, b: Value) -> bool:
    """Whether two signals are the same function of the inputs, to within the rounding of a file's constants."""
    one, other = as_signal(a).as_net().stages(), as_signal(b).as_net().stages()
    return len(one) == len(other) and all(
        (p.kind, p.weights.shape) == (q.kind, q.weights.shape) and np.allclose(p.weights, q.weights, rtol=1e-6, atol=0)
        for p, q in zip(one, other, strict=True)
    )


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Gemm": _gemm,
    "MatMul": lambda _, a, b: _product(a, b, np.matmul),
    "Tanh": lambda _, x: _activated(x, "tanh"),
    "Sigmoid": _sigmoid,
    "Relu": lambda _, x: _activated(x, "relu"),
    "LeakyRelu": lambda given, x: _activated(x, "leaky_relu", given.get("alpha", 0.01)),
    "PRelu": lambda _, x, alpha: _activated(x, "leaky_relu", alpha),
    "Elu": lambda given, x: _activated(x, "elu", given.get("alpha", 1.0)),
    "Selu": _selu,
    "Softplus": lambda _, x: _activated(x, "softplus"),
    "Greater": lambda _, x, threshold: _Exceeds(as_signal(x), as_constant(threshold)),
    "Where": _where,
    "Clip": _clip,
    "Max": _max,
    "Min": _min,
    "Add": lambda _, a, b: _sum(a, b),
    "Sum": lambda _, *terms: reduce(_sum, terms),
    "Sub": lambda _, a, b: _sum(a, _mapped(b, np.negative)),
    "Mul": lambda _, a, b: _product(a, b),
    "Div": lambda _, a, b: _product(a, 1 / as_constant(b)),
    "Neg": lambda _, x: _mapped(x, np.negative),
    "Scaler": _scaler,
    "BatchNormalization": _batch_normalization,
    "Dropout": _dropout,
    "Identity": lambda _, x: x,
    "Cast": _cast,
}
