"""CasADi functions as compiled code. An ordinary CasADi call costs more than these functions do."""

import ctypes
import threading
from collections.abc import Sequence
from pathlib import Path

import casadi as ca
import numpy as np

from .compiler import compile_for_host
from .units import Array

_EACH_ROW = Path(__file__).with_name("each_row.c")
_PORTABLE_MATH = Path(__file__).with_name("portable_math.h")


def function(name: str, inputs: Sequence[ca.SX], outputs: Sequence[ca.SX]) -> ca.Function:
    """A function whose outputs are dense, and matrices among them in NumPy's row order."""
    return ca.Function(name, list(inputs), [ca.densify(output).T for output in outputs], {"cse": True})


def portable_code(generator: ca.CodeGenerator) -> str:
    """Its C, made to give the same bits on every system."""
    return _PORTABLE_MATH.read_text(encoding="utf-8") + str(generator.dump())


def compile_with(driver: Path, functions: Sequence[ca.Function], sizes: dict[str, int]) -> ctypes.CDLL:
    """Load the hand-written C file `driver` together with the C of `functions`."""
    # On Windows, a library that marks one function for export hides all the others.
    generator = ca.CodeGenerator("equations", {"with_export": False})
    for each in functions:
        generator.add(each)
    work = max(max(each.sz_w(), each.sz_arg(), each.sz_res(), each.sz_iw()) for each in functions)
    defines = "".join(f"#define {name} {size}\n" for name, size in {**sizes, "WORK": work}.items())
    sources = {driver.name: driver.read_text(encoding="utf-8"), "equations.h": defines + portable_code(generator)}
    return ctypes.CDLL(str(compile_for_host(sources)))


class Evaluator:
    """Interprets a function on fixed buffers, far more cheaply than an ordinary call. Each output comes flat."""

    def __init__(self, expression: ca.Function) -> None:
        self._buffer, self._evaluate = expression.buffer()
        self._arguments = [np.zeros(expression.nnz_in(index)) for index in range(expression.n_in())]
        self._results = [np.zeros(expression.nnz_out(index)) for index in range(expression.n_out())]
        for index, argument in enumerate(self._arguments):
            self._buffer.set_arg(index, memoryview(argument))  # type: ignore[arg-type, unused-ignore]
        for index, result in enumerate(self._results):
            self._buffer.set_res(index, memoryview(result))  # type: ignore[arg-type, unused-ignore]
        self._lock = threading.Lock()  # A cluster's worker has several threads.

    def __call__(self, *arguments: Array | Sequence[float]) -> list[Array]:
        with self._lock:
            for own, given in zip(self._arguments, arguments, strict=True):
                own[:] = given
            self._evaluate()
            return [result.copy() for result in self._results]


class Kernel:
    """Evaluates expressions once for each row of its arguments. A one-dimensional argument serves all rows."""

    def __init__(self, inputs: Sequence[ca.SX], outputs: Sequence[ca.SX]) -> None:
        self._widths = [each.numel() for each in inputs]
        self._shapes = [each.shape if each.shape[1] > 1 else each.shape[:1] for each in outputs]
        sizes = {"INPUTS": len(inputs), "OUTPUTS": len(outputs)}
        self._each_row = compile_with(_EACH_ROW, [function("kernel", inputs, outputs)], sizes).each_row

    def __call__(self, *arguments: Array) -> list[Array]:
        inputs = [np.ascontiguousarray(each, dtype=np.float64) for each in arguments]
        rows = max((len(each) for each in inputs if each.ndim == 2), default=1)
        if any(each.shape not in ((n,), (rows, n)) for each, n in zip(inputs, self._widths, strict=True)):
            raise ValueError(f"expected rows of {self._widths} values, got {[each.shape for each in inputs]}")
        outputs = [np.empty((rows, *shape)) for shape in self._shapes]
        arrays = inputs + outputs
        starts = (ctypes.c_void_p * len(arrays))(*(each.ctypes.data for each in arrays))
        strides = (ctypes.c_int64 * len(arrays))(*(each.size // max(rows, 1) * (each.ndim > 1) for each in arrays))
        self._each_row(starts, strides, ctypes.c_int64(rows))
        return outputs
