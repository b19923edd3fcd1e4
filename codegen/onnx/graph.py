"""Reading a dense net from anyone's ONNX file, by following one row of inputs through its graph."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from swashplate.codegen.kernels.dense import DenseNet
from swashplate.common.errors import SwashplateError

from .layout import LAYOUT, Node
from .model_file import STANDARD_DOMAINS, load_model
from .operators import ARITHMETIC, Value
from .runtime import input_shape, input_type, mixes_rows, run_node
from .signals import LARGEST_FLOAT, MOST_STORED_VALUES, MOST_WEIGHTS, InTrainingMode, Signal, Unsupported

# These give no constant, even from constants: they draw random numbers, or hold graphs that may read anything.
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "If", "Loop", "Scan")


@dataclass(frozen=True, eq=False)
class ImportedNet:
    net: DenseNet
    model: onnx.ModelProto  # with one input, one output, and the weights of any side file


def read_onnx(path: Path, output: str | None = None) -> ImportedNet:
    try:
        model = load_model(path, output)
        _check_operators(model.graph)
        net = _net_for_one_row(model)
        _check_weights(net)
    except Unsupported as cause:
        raise SwashplateError(f"{path}: {cause}.") from None
    return ImportedNet(net, model)


def _values_that_count(graph: onnx.GraphProto) -> set[str]:
    """The tensors whose values reach the output. Of the others, such as a policy's spread, only the shape does."""
    names = {graph.output[0].name}
    for node in reversed(graph.node):
        if _computes(node, names):
            names.update(filter(None, node.input))
    return names


def _computes(node: onnx.NodeProto, values_that_count: set[str]) -> bool:
    return node.op_type not in ("Shape", "Size") and not values_that_count.isdisjoint(node.output)


def _check_operators(graph: onnx.GraphProto) -> None:
    """Only those that compute the output from the input are limited: onnxruntime works out shapes and constants."""
    known = ARITHMETIC.keys() | LAYOUT.keys()
    counting = _values_that_count(graph)
    varying, used = {graph.input[0].name}, set()
    for node in graph.node:
        name = node.op_type if node.domain in (*STANDARD_DOMAINS, "ai.onnx.ml") else f"{node.domain}.{node.op_type}"
        if _computes(node, counting) and (name.startswith(_NEVER_CONSTANT) or varying.intersection(node.input)):
            varying.update(filter(None, node.output))
            used.add(name)
    if unknown := sorted(used - known):
        raise Unsupported(
            f"it uses {', '.join(unknown)}, which cannot be exported. These can: {', '.join(sorted(known))}"
        )


def _net_for_one_row(model: onnx.ModelProto) -> DenseNet:
    """The first of several axes counts rows, unless the graph only makes sense otherwise, as for a column vector."""
    shape = input_shape(model)
    if len(shape) < 2:
        return _net(model, shape)
    try:
        net = _net(model, (1, *shape[1:]), rows=shape[0])
        _check_rows(model)
    except InTrainingMode:
        raise
    except Unsupported:
        is_column = shape[0] > 1 and shape[1:] == (1,)
        if is_column:
            return _net(model, shape)
        _check_rows(model)  # the plainer cause, where a node looks for a second row
        raise
    return net


def _check_rows(model: onnx.ModelProto) -> None:
    if mixes_rows(model):
        raise Unsupported(
            "it mixes rows: a row of its output depends on other rows of its input, and the C takes one row at a time. "
            "Export a net that treats each row alone, with the rows along the first axis of its input and its output"
        )


def _net(model: onnx.ModelProto, shape: tuple[int, ...], rows: int = 1) -> DenseNet:
    graph = model.graph
    counting = _values_that_count(model.graph)
    place = "its weights"
    values: dict[str, Value] = {graph.input[0].name: Signal.of_units(shape)}
    try:
        values |= {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        for node in graph.node:
            place = f"{node.op_type} node {node.name or node.output[0]!r}"
            inputs = [values[name] if name else None for name in node.input]
            if not _computes(node, counting):
                inputs = [np.zeros(x.shape, input_type(model)) if isinstance(x, Signal) else x for x in inputs]
            with np.errstate(all="ignore"):  # What is not finite is refused at the end.
                values.update(zip(node.output, _results(model, node, rows, inputs), strict=False))
    except Unsupported as cause:
        raise type(cause)(f"{place}: {cause}") from None
    except (ValueError, TypeError, LookupError, AttributeError, MemoryError) as cause:
        raise Unsupported(f"{place}: {cause}") from None
    if not isinstance(result := values.get(graph.output[0].name), Signal):
        raise Unsupported("its output is not a number that depends on its input")
    return result.as_net()


def _results(model: onnx.ModelProto, node: onnx.NodeProto, rows: int, inputs: list[Any]) -> list[Value]:
    run = partial(run_node, node, model.opset_import)
    if all(each is None or isinstance(each, np.ndarray) for each in inputs):
        constants = run(*inputs)
        if any(each.size > MOST_STORED_VALUES for each in constants):
            raise Unsupported(f"it makes a constant of more than {MOST_STORED_VALUES:,} values")
        return [*constants]
    if node.op_type in LAYOUT:
        return [*LAYOUT[node.op_type](Node(rows, run), *inputs)]
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    in_double = (each.astype(float) if isinstance(each, np.ndarray) else each for each in inputs)
    return [ARITHMETIC[node.op_type](attributes, *in_double)]


def _check_weights(net: DenseNet) -> None:
    if (count := sum(layer.matrix.size + layer.bias.size for layer in net.layers)) > MOST_WEIGHTS:
        raise Unsupported(f"the net has {count:,} weights, and the limit is {MOST_WEIGHTS:,}")
    if not all((np.abs(stage.weights) <= LARGEST_FLOAT).all() for stage in net.stages()):
        raise Unsupported("a weight is not a number, or does not fit a 32-bit float. Is an input scaled by zero?")
