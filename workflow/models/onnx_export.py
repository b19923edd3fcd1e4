"""Exporting anyone's dense net: write its C, and compare that with onnxruntime on the original file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swashplate.codegen.kernels.dense import DenseNet
from swashplate.codegen.kernels.nets import dense_files
from swashplate.codegen.onnx.accuracy import resolution, rounding_limit
from swashplate.codegen.onnx.graph import ImportedNet, read_onnx
from swashplate.codegen.onnx.runtime import run_points
from swashplate.codegen.onnx.signals import Unsupported
from swashplate.codegen.standalone import STAND_IN, check_name, check_tolerance, standalone
from swashplate.common.errors import SwashplateError
from swashplate.common.units import Array
from swashplate.pil.rows import ArmCost, arm_cost, run_on_host
from swashplate.workflow.report.board_tables import cost_note
from swashplate.workflow.report.summary import Cell, Table

from .export_folder import write_exported

_PROBES, _EMULATED_ROWS = 1000, 50
_TOLERANCE = 1e-4  # of each output's largest size
_MOST_ROUNDING = 0.01  # of that size: C that loses more to rounding is no longer the file's net


@dataclass(frozen=True)
class Agreement:
    output: str
    worst_difference: float
    tolerance: float


@dataclass(frozen=True)
class NetExport:
    form: str
    files: list[str]
    points_compared: int
    outputs: list[Agreement]
    arm: ArmCost
    warnings: list[str]


def export_onnx(
    path: Path, name: str, folder: Path, tolerance: float | None = None, output: str | None = None
) -> NetExport:
    """If the C and onnxruntime differ by more than the tolerance, or than rounding explains, no file is written."""
    check_name(name)
    check_tolerance(tolerance)
    imported = read_onnx(path, output)
    net, graph = imported.net, imported.model.graph
    inputs = [f"{graph.input[0].name}[{i}]" for i in range(net.widths[0])]
    outputs = [f"{graph.output[0].name}[{i}]" for i in range(net.widths[-1])]
    files = standalone(dense_files(STAND_IN, net, inputs, outputs), name)

    points = _probes(net)
    by_c = run_on_host(files, name, points, len(outputs))
    try:
        agreements, warnings = _compared(imported, points, by_c, outputs, tolerance)
    except Unsupported as cause:
        raise SwashplateError(f"{path}: {cause}.") from None
    cost = arm_cost(files, name, points[:_EMULATED_ROWS], len(outputs))
    if not cost.same_bits_as_host:
        warnings.append("The ARM build's results differ from the host's.")
    write_exported(folder, name, files)
    form = f"{'-'.join(map(str, net.widths))} net ({', '.join(layer.activation for layer in net.layers)})"
    return NetExport(form, sorted(files), len(points), agreements, cost, warnings)


def _probes(net: DenseNet) -> Array:
    """A file does not say what range its inputs have. These move the first layer's sums by about 0.1 to 10."""
    random, inputs = np.random.default_rng(0), net.widths[0]
    gains = np.abs(net.layers[0].matrix).max(axis=0) * np.sqrt(inputs)
    sums = random.normal(size=(_PROBES, inputs)) * 10 ** random.uniform(-1, 1, (_PROBES, 1))
    points = sums / np.where(gains > 1e-30, gains, 1) + (0 if net.centre is None else net.centre)
    return np.asarray(points.astype(np.float32).astype(float))


def _compared(
    imported: ImportedNet, points: Array, by_c: Array, outputs: list[str], tolerance: float | None
) -> tuple[list[Agreement], list[str]]:
    expected = run_points(imported.model, points, len(outputs))
    if not np.isfinite(expected).all():
        raise Unsupported("in onnxruntime its output overflows or is not a number, so the C cannot be checked")
    differences = np.abs(by_c - expected).max(axis=0)
    sizes = np.abs(expected).max(axis=0)
    defaults = np.maximum(_TOLERANCE * sizes, resolution(imported.net))
    rounding = np.minimum(rounding_limit(imported.net, points), _MOST_ROUNDING * sizes)
    ceilings = np.maximum(defaults, rounding)
    agreements, warnings = [], []
    for output, difference, size, default, ceiling in zip(outputs, differences, sizes, defaults, ceilings, strict=True):
        limit = tolerance or default
        differs = f"in {output} the C differs from onnxruntime by up to {difference:.3g}"
        if not difference <= ceiling:
            raise Unsupported(
                f"{differs}, which is beyond ordinary rounding. It would be wrong, so nothing was written"
            )
        if difference > limit:
            raise Unsupported(
                f"{differs}, more than {limit:.3g}, so nothing was written. The cause is rounding in single "
                "precision. If that is close enough, state a --tolerance"
            )
        if difference > _TOLERANCE * size:
            warnings.append(f"{differs}, and the largest value tried was {size:.3g}. Few of its digits are right.")
        agreements.append(Agreement(output, float(difference), float(limit)))
    return agreements, warnings


def net_table(export: NetExport) -> Table:
    rows = [
        [Cell(each.output), Cell(f"{each.worst_difference:.2g}"), Cell(f"{each.tolerance:.2g}")]
        for each in export.outputs
    ]
    notes = [f"A {export.form}, compared at {export.points_compared:,} points.", cost_note(export.arm)]
    return Table("The compiled C against onnxruntime", ["output", "worst difference", "tolerance"], rows, notes)
