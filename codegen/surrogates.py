"""A surrogate as C, in the form that suits it."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..plant.errors import SwashplateError
from ..plant.surrogates.committee import fit_committee
from ..plant.surrogates.design import block_folds
from ..plant.surrogates.model import Surrogate
from ..plant.surrogates.predictors import KernelSum, Net
from ..plant.units import Array
from .c_text import prefixed, render
from .surrogate_inference import kernel_source, net_source, nets_as_onnx
from .surrogate_table import MOST_INPUTS, probes, table_files, tabulate

DEFAULT_BYTES = 16_000
EFFICIENCY_TOLERANCE = 0.25  # points
LEAKAGE_TOLERANCE = 0.005  # of the measured flows' standard deviation
_IMITATED_POINTS, _IMITATORS = 6000, 4
_STAND_IN = "sp_0"  # for the name while prefixing, which would otherwise rewrite a name that starts with sp_
_HIDDEN_HEADERS = (
    "features",
    "float",
    "limits",
    "math",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "unistd",
)


@dataclass(frozen=True, eq=False)
class SurrogateCode:
    files: dict[str, str]  # `NAME.h` declares `void NAME_eval(const float *x, float *y)`
    form: str
    tolerances: Array  # that the form was chosen and sized for, in each target's unit
    onnx: bytes | None  # if the model, or its C, is a net


def standalone_code(
    name: str, surrogate: Surrogate, tolerance: float | None = None, most_bytes: int = DEFAULT_BYTES
) -> SurrogateCode:
    """Every file, symbol and macro starts with `name`."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", name):
        raise SwashplateError(
            f"'{name}' cannot name C code. Use a letter, then up to 47 letters, digits or underscores."
        )
    if name.lower() in _HIDDEN_HEADERS:
        raise SwashplateError(f"{name}.h would hide the C library's header. Choose another name.")
    code = surrogate_code(_STAND_IN, surrogate, tolerance, most_bytes)

    def named(text: str) -> str:
        return re.sub(rf"\b((?i:{name}))_0(?=_|\.[ch])", r"\1", text)

    return replace(code, files={named(file): named(text) for file, text in prefixed(code.files, name).items()})


def surrogate_code(
    name: str, surrogate: Surrogate, tolerance: float | None = None, most_bytes: int = DEFAULT_BYTES
) -> SurrogateCode:
    """For a library that is prefixed as a whole: the hand-written files keep their `sp_` names, and can be shared.

    A table is the cheapest to evaluate, so it is taken if it meets the tolerance in `most_bytes`. If not, a leakage
    model is written as it is, and an efficiency map as the best table that fits. A map with too many inputs for a
    table is imitated by a net.
    """
    tolerances = _tolerances(surrogate, tolerance)
    table = tabulate(surrogate, tolerances, most_bytes) if len(surrogate.inputs) <= MOST_INPUTS else None
    nets = [each for each in surrogate.predictors if isinstance(each, Net)]
    sums = [each for each in surrogate.predictors if isinstance(each, KernelSum)]
    if table and table.strain > 1 and (nets or sums):
        table = None
    elif not (table or nets or sums):
        nets = _imitation(surrogate)

    if table:
        form, files = "lookup table of " + " x ".join(str(len(each)) for each in table.knots), table_files(name, table)
    elif nets:
        form, files = f"{nets[0].activation} net", net_source(name, surrogate, nets)
    else:
        form, files = f"sum of {sum(len(each.centres) for each in sums)} kernels", kernel_source(name, surrogate, sums)
    onnx = nets_as_onnx(surrogate.quantity, surrogate, nets) if nets else None
    return SurrogateCode({f"{name}.h": _header(name, surrogate, form), **files}, form, tolerances, onnx)


def _tolerances(surrogate: Surrogate, stated: float | None) -> Array:
    if stated is not None and not 0 < stated < np.inf:
        raise SwashplateError(f"The tolerance must be a positive number, not {stated}.")
    if stated is None and surrogate.quantity == "leakage":
        return np.asarray(LEAKAGE_TOLERANCE * surrogate.measured.std(axis=0))
    return np.full(len(surrogate.targets), stated or EFFICIENCY_TOLERANCE)


def _imitation(surrogate: Surrogate) -> list[Net]:
    lessons = np.random.default_rng(0).permutation(probes(surrogate, _IMITATED_POINTS, seed=2))
    folds = block_folds(len(lessons), _IMITATORS)
    return [fit_committee(lessons, values, folds)[0] for values in surrogate.predict(lessons).T]


def _header(name: str, surrogate: Surrogate, form: str) -> str:
    def harmless(text: str) -> str:
        """Users' words go into comments, which they must not be able to end."""
        return re.sub(r"[^A-Za-z0-9 _%()\[\].,-]", "_", text)

    unit = ", in percent" if surrogate.quantity == "efficiency" else ""
    ranges = zip(surrogate.inputs, *surrogate.limits, strict=True)
    return render(
        "surrogate.h",
        name=name,
        summary=harmless(
            f"{surrogate.quantity.title()} fitted to {surrogate.source} by {surrogate.method}, as a {form}."
        ),
        inputs=[f"{harmless(column)}, from {low:g} to {high:g}" for column, low, high in ranges],
        outputs=[harmless(target) + unit for target in surrogate.targets],
    )
