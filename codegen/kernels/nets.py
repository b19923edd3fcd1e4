"""Nets as C and as ONNX. Both take and give signals in their own units."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from swashplate.codegen.c_text import hand_written, render
from swashplate.controller.laws.network import Network

from .dense import DenseNet, Layer, Stage, groups
from .neon_net import net_assembly, scratch_floats
from .vfp import layer_assembly

if TYPE_CHECKING:
    from onnx import ModelProto

ONNX_FORMAT_VERSION = 1
_IN_SP_ACTIVATIONS = ("softplus", "leaky_relu", "elu", "clip")


def net_files(name: str, network: Network, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, str]:
    return dense_files(name, as_dense(network), inputs, outputs)


def as_dense(network: Network) -> DenseNet:
    *hidden, last = network.folded_layers()
    return DenseNet([*(Layer(*each, "tanh") for each in hidden), Layer(*last, "linear")])


def dense_files(name: str, net: DenseNet, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, str]:
    """`NAME.h` with `NAME_eval`, `NAME.c`, and the kernels that they need."""
    stages = net.stages()
    needs_extra_kernels = any(stage.kind in _IN_SP_ACTIVATIONS for stage in stages)
    extra_kernels = hand_written("kernels", "sp_activations.h", "sp_activations.c") if needs_extra_kernels else {}
    source = render(
        "net.c",
        name=name,
        stages=stages,
        weights=np.concatenate([stage.weights for stage in stages]),
        starts=np.cumsum([0, *(len(stage.weights) for stage in stages)]),
        groups=groups,
        extra_kernels=needs_extra_kernels,
        assembly=net_assembly(stages),
        scratch=scratch_floats(stages),
        layer_assembly=layer_assembly,
    )
    return {
        f"{name}.h": render("net.h", name=name, widths=net.widths, inputs=inputs, outputs=outputs),
        f"{name}.c": source,
        **hand_written("kernels", "sp_dense.h", "sp_dense.c", "sp_ftz.h"),
        **extra_kernels,
    }


def layer_header(name: str, functions: Mapping[str, Sequence[Stage]]) -> str:
    """`NAME.h`, with functions that each take the weights of any of their linear stages, which are of one size."""
    stages = {function: max(each, key=lambda stage: stage.plain_input) for function, each in functions.items()}
    return render(
        "layers.h", name=name, stages=stages, groups=groups, assembly=net_assembly, layer_assembly=layer_assembly
    )


def net_onnx(name: str, network: Network, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    return bytes(dense_onnx(name, as_dense(network), inputs, outputs).SerializeToString())


def dense_onnx(name: str, net: DenseNet, inputs: Sequence[str], outputs: Sequence[str]) -> "ModelProto":
    """A graph from `x` to `y`."""
    from onnx import TensorProto, checker, helper, numpy_helper

    nodes, constants, value = [], {}, "x"
    if net.centre is not None:
        constants["centre"], value = net.centre, "centred"
        nodes.append(helper.make_node("Sub", ["x", "centre"], [value]))
    for number, layer in enumerate(net.layers, 1):
        own = {f"weights_{number}": layer.matrix, f"biases_{number}": layer.bias}
        constants |= own
        nodes.append(helper.make_node("Gemm", [value, *own], [f"sums_{number}"], transB=1))
        if layer.activation != "linear":
            nodes.append(helper.make_node(layer.activation.title(), [f"sums_{number}"], [f"layer_{number}"]))
        value = nodes[-1].output[0]
    nodes[-1].output[0] = "y"
    tensors = [numpy_helper.from_array(values.astype(np.float32), label) for label, values in constants.items()]
    x, y = (
        helper.make_tensor_value_info(port, TensorProto.FLOAT, ["rows", len(columns)], ", ".join(columns))
        for port, columns in (("x", inputs), ("y", outputs))
    )
    model = helper.make_model(
        helper.make_graph(nodes, name, [x], [y], tensors),
        producer_name="swashplate",
        model_version=ONNX_FORMAT_VERSION,
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    checker.check_model(model, full_check=True)
    return model
