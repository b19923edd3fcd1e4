"""Nets as C and as ONNX. Both take and give signals in their own units."""

from collections.abc import Sequence

import numpy as np

from ..controller.network import Network
from ..plant.units import Array
from .c_text import hand_written, render

ONNX_FORMAT_VERSION = 1
_LANES = 4


def net_files(name: str, network: Network, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, str]:
    """`NAME.h` with `NAME_eval`, `NAME.c`, and the kernels that they need."""
    layers = [_in_groups(matrix, bias) for matrix, bias in network.folded_layers()]
    return {
        f"{name}.h": render("net.h", name=name, widths=network.widths, inputs=inputs, outputs=outputs),
        f"{name}.c": render("net.c", name=name, widths=network.widths, layers=layers),
        **hand_written("sp_dense.h", "sp_dense.c", "sp_lanes.h"),
    }


def _in_groups(matrix: Array, bias: Array) -> Array:
    """The layout of firmware/sp_dense.h."""
    units = np.pad(np.column_stack([bias, matrix]), ((0, -len(bias) % _LANES), (0, 0)))
    return units.reshape(-1, _LANES, units.shape[1]).transpose(0, 2, 1)


def net_onnx(name: str, network: Network, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    from onnx import TensorProto, checker, helper, numpy_helper

    layers, nodes, tensors, value = network.folded_layers(), [], [], "x"
    for number, (matrix, bias) in enumerate(layers, 1):
        names = [f"weights_{number}", f"biases_{number}"]
        tensors += [
            numpy_helper.from_array(each.astype(np.float32), n) for each, n in zip((matrix, bias), names, strict=True)
        ]
        total = "y" if number == len(layers) else f"sums_{number}"
        nodes.append(helper.make_node("Gemm", [value, *names], [total], transB=1))
        if total != "y":
            value = f"layer_{number}"
            nodes.append(helper.make_node("Tanh", [total], [value]))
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
    return bytes(model.SerializeToString())
