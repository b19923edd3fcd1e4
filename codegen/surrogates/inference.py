"""A surrogate's own nets or kernel sums as C, and its nets as ONNX."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from swashplate.codegen.c_text import hand_written, literal, render
from swashplate.codegen.kernels.dense import DenseNet, Layer
from swashplate.codegen.kernels.nets import dense_files, dense_onnx
from swashplate.plant.surrogates.model import Surrogate
from swashplate.plant.surrogates.predictors import KernelSum, Net

_RESTORED_IN_C = {"none": "{}", "sqrt": "sp_squared_if_positive({})", "log": "sp_exp({})"}


def net_source(name: str, surrogate: Surrogate, nets: Sequence[Net]) -> dict[str, str]:
    outputs = _outputs(surrogate, nets, [f"raw[{target}]" for target in range(len(nets))])
    return {
        f"{name}.c": render("surrogate_inference.c", name=name, inputs=_inputs(surrogate), sums=[], outputs=outputs),
        **dense_files(f"{name}_net", _joined(nets), [], []),
        **hand_written("kernels", "sp_surrogate.h", "sp_surrogate.c"),
    }


def kernel_source(name: str, surrogate: Surrogate, sums: Sequence[KernelSum]) -> dict[str, str]:
    scaling = sums[0].scaling
    inputs = [
        f"({bounded} - {literal(offset)}) * {literal(1 / spread)}"
        for bounded, offset, spread in zip(_inputs(surrogate), scaling.offset, scaling.spread, strict=True)
    ]
    tables = [
        {
            "rows": np.column_stack([each.weights, each.centres]).ravel(),
            "fields": {
                "kernel": f"SP_KERNEL_{each.kernel.upper()}",
                **{field: getattr(each, field) for field in ("degree", "gamma", "bias")},
                "inputs": len(inputs),
                "centres": len(each.centres),
                "rows": f"rows_{target}",
            },
        }
        for target, each in enumerate(sums)
    ]
    outputs = _outputs(surrogate, sums, [f"sp_kernel_sum_at(&sum_{target}, inputs)" for target in range(len(sums))])
    source = render("surrogate_inference.c", name=name, inputs=inputs, sums=tables, outputs=outputs)
    return {f"{name}.c": source, **hand_written("kernels", "sp_surrogate.h", "sp_surrogate.c")}


def _inputs(surrogate: Surrogate) -> list[str]:
    ends = zip(*surrogate.limits, strict=True)
    return [f"sp_bounded(x[{column}], {literal(low)}, {literal(high)})" for column, (low, high) in enumerate(ends)]


def _outputs(surrogate: Surrogate, predictors: Sequence[Net | KernelSum], values: list[str]) -> list[str]:
    return [
        f"sp_bounded({_RESTORED_IN_C[each.transform].format(value)}, 0.0f, {literal(ceiling)})"
        for each, value, ceiling in zip(predictors, values, surrogate.ceilings, strict=True)
    ]


def _joined(nets: Sequence[Net]) -> DenseNet:
    """The targets' nets side by side. Hidden layers that they have in common are computed once."""
    first, layers, shared = nets[0], [], True
    for depth, alike in enumerate(zip(*(net.layers for net in nets), strict=True), start=1):
        is_hidden = depth < len(first.layers)
        has_one_source = shared
        shared = shared and is_hidden and all(np.array_equal(each.weights, alike[0].weights) for each in alike)
        distinct = alike[:1] if shared else alike
        matrices = [each.weights.T / (first.scaling.spread if depth == 1 else 1) for each in distinct]
        matrix = np.vstack(matrices) if has_one_source else block_diag(*matrices)
        bias = np.concatenate([each.biases for each in distinct])
        layers.append(Layer(matrix, bias, first.activation if is_hidden else "linear"))
    return DenseNet(layers, centre=first.scaling.offset)


def nets_as_onnx(name: str, surrogate: Surrogate, nets: Sequence[Net]) -> bytes:
    """The plain net's graph, between the same clamps and label transforms as in the C."""
    from onnx import checker, helper, numpy_helper

    model = dense_onnx(name, _joined(nets), surrogate.inputs, surrogate.targets)
    graph, node = model.graph, helper.make_node
    graph.node[0].input[0], graph.node[-1].output[0] = "clamped", "none"
    graph.node.insert(0, node("Max", ["x", "lowest_x"], ["raised"]))
    graph.node.insert(1, node("Min", ["raised", "highest_x"], ["clamped"]))

    # Each transform is undone on every column, in a tensor of its name, and `Where` picks each target's own.
    undo = {
        "none": [],
        "sqrt": [node("Relu", ["none"], ["root"]), node("Mul", ["root", "root"], ["sqrt"])],
        "log": [node("Exp", ["none"], ["log"])],
    }
    first, *others = sorted({net.transform for net in nets})
    graph.node.extend(undo[first])
    restored: str = first
    for other in others:
        graph.initializer.append(
            numpy_helper.from_array(np.array([net.transform == other for net in nets]), f"is_{other}")
        )
        graph.node.extend([*undo[other], node("Where", [f"is_{other}", other, restored], [f"with_{other}"])])
        restored = f"with_{other}"
    graph.node.extend([node("Relu", [restored], ["positive"]), node("Min", ["positive", "highest_y"], ["y"])])
    limits = zip(("lowest_x", "highest_x", "highest_y"), (*surrogate.limits, surrogate.ceilings), strict=True)
    graph.initializer.extend(numpy_helper.from_array(values.astype(np.float32), label) for label, values in limits)
    checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())
