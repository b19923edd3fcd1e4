"""A surrogate as C, in the form that suits it."""

from dataclasses import dataclass, replace

import numpy as np

from swashplate.codegen.c_text import harmless, render
from swashplate.codegen.standalone import STAND_IN, check_name, check_tolerance, standalone
from swashplate.common.tables.conversion import in_words
from swashplate.common.units import Array
from swashplate.plant.surrogates.committee import fit_committee
from swashplate.plant.surrogates.design import block_folds
from swashplate.plant.surrogates.model import Surrogate
from swashplate.plant.surrogates.predictors import KernelSum, Net

from .inference import kernel_source, net_source, nets_as_onnx
from .probes import probes
from .table import MOST_INPUTS, tabulate
from .table_source import table_files

# A table takes only the room that it needs. Leakage gets less, since its own net is then the smaller form.
FIRMWARE_BYTES = {"efficiency": 32_000, "leakage": 16_000}
EFFICIENCY_TOLERANCE = 0.25  # points
LEAKAGE_TOLERANCE = 0.005  # of the measured flows' standard deviation
_IMITATED_POINTS, _IMITATORS = 6000, 4


@dataclass(frozen=True, eq=False)
class SurrogateCode:
    files: dict[str, str]  # `NAME.h` declares `void NAME_eval(const float *x, float *y)`
    form: str
    is_table: bool  # the one form that is sized to the tolerance
    had_room: bool  # for a table whose own search found it within its aim
    tolerances: Array  # that the form was chosen and sized for, in each target's unit
    onnx: bytes | None  # if the model, or its C, is a net


def standalone_code(
    name: str, surrogate: Surrogate, tolerance: float | None = None, most_bytes: int | None = None, aim: float = 1.0
) -> SurrogateCode:
    """Every file, symbol and macro starts with `name`."""
    check_name(name)
    check_tolerance(tolerance)
    code = surrogate_code(STAND_IN, surrogate, tolerance, most_bytes, aim)
    return replace(code, files=standalone(code.files, name))


def surrogate_code(
    name: str, surrogate: Surrogate, tolerance: float | None = None, most_bytes: int | None = None, aim: float = 1.0
) -> SurrogateCode:
    """For a library that is prefixed as a whole: the hand-written files keep their `sp_` names, and can be shared.

    A table is the cheapest to evaluate, so it is taken if it meets the tolerance in `most_bytes`. If not, a leakage
    model is written as it is, and an efficiency map as the best table that fits. A map with too many inputs for a
    table is imitated by a net. A table is built for the share `aim` of the tolerance.
    """
    tolerances = _tolerances(surrogate, tolerance)
    room = most_bytes or FIRMWARE_BYTES[surrogate.quantity]
    table = tabulate(surrogate, aim * tolerances, room) if len(surrogate.inputs) <= MOST_INPUTS else None
    nets = [each for each in surrogate.predictors if isinstance(each, Net)]
    sums = [each for each in surrogate.predictors if isinstance(each, KernelSum)]
    if table and table.error_ratio > 1 and (nets or sums):
        table = None
    elif not (table or nets or sums):
        nets = _imitation(surrogate)

    if table:
        form = "lookup table of " + " x ".join(str(len(each)) for each in table.knots)
        files = table_files(name, table)
    elif nets:
        form = f"{nets[0].activation} net"
        files = net_source(name, surrogate, nets)
    else:
        form = f"sum of {sum(len(each.centres) for each in sums)} kernels"
        files = kernel_source(name, surrogate, sums)
    onnx = nets_as_onnx(surrogate.quantity, surrogate, nets) if nets else None
    files = {f"{name}.h": _header(name, surrogate, form), **files}
    return SurrogateCode(files, form, table is not None, table is not None and table.error_ratio <= 1, tolerances, onnx)


def _tolerances(surrogate: Surrogate, stated: float | None) -> Array:
    if stated is None and surrogate.quantity == "leakage":
        return np.asarray(LEAKAGE_TOLERANCE * surrogate.measured.std(axis=0))
    return np.full(len(surrogate.targets), stated or EFFICIENCY_TOLERANCE)


def _imitation(surrogate: Surrogate) -> list[Net]:
    points = np.random.default_rng(0).permutation(probes(surrogate, _IMITATED_POINTS, seed=2))
    folds = block_folds(len(points), _IMITATORS)
    return [fit_committee(points, values, folds)[0] for values in surrogate.predict(points).T]


def _described(surrogate: Surrogate, column: str) -> str:
    unit = in_words(surrogate.units.get(column, "")).replace("%", "percent").replace("/", " per ").replace("^", "")
    return harmless(f"{column}, in {unit}" if unit else f"{column}, with no stated unit")


def _header(name: str, surrogate: Surrogate, form: str) -> str:
    ranges = zip(surrogate.inputs, *surrogate.limits, strict=True)
    return render(
        "surrogate.h",
        name=name,
        summary=harmless(
            f"{surrogate.quantity.title()} fitted to {surrogate.source} by {surrogate.method}, as a {form}."
        ),
        inputs=[f"{_described(surrogate, column)}, from {low:g} to {high:g}" for column, low, high in ranges],
        outputs=[_described(surrogate, target) for target in surrogate.targets],
    )
