"""The integrator for many runs at once: the same Rosenbrock step, in single precision, in the lanes of a vector."""

import ctypes
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import casadi as ca
import numpy as np

from swashplate.common.compiler import compile_for_host
from swashplate.plant.dynamics import Dynamics

from .compiled import DRIVER, driver_sizes, rosenbrock_step

LANES = 8
TOLERANCE = 1e-5  # of each step; single precision allows little less
_IN_C = {
    ca.OP_ADD: "{} + {}",
    ca.OP_SUB: "{} - {}",
    ca.OP_MUL: "{} * {}",
    ca.OP_DIV: "{} / {}",
    ca.OP_NEG: "-{}",
    ca.OP_INV: "1.0f / {}",
    ca.OP_TWICE: "{0} + {0}",
    ca.OP_SQ: "{0} * {0}",
    ca.OP_SQRT: "__builtin_elementwise_sqrt({})",
    ca.OP_FABS: "__builtin_elementwise_abs({})",
    ca.OP_EXP: "lane_exp({})",
    ca.OP_LOG: "lane_log({})",
    ca.OP_TANH: "lane_tanh({})",
    ca.OP_FMIN: "lane_min({}, {})",
    ca.OP_FMAX: "lane_max({}, {})",
    ca.OP_SIGN: "truth({0} > 0.0f) - truth({0} < 0.0f)",
    ca.OP_LT: "truth({} < {})",
    ca.OP_LE: "truth({} <= {})",
    ca.OP_EQ: "truth({} == {})",
    ca.OP_NE: "truth({} != {})",
    ca.OP_NOT: "truth({} == 0.0f)",
    ca.OP_AND: "truth(({} != 0.0f) & ({} != 0.0f))",
    ca.OP_OR: "truth(({} != 0.0f) | ({} != 0.0f))",
    ca.OP_IF_ELSE_ZERO: "where({} != 0.0f, {}, 0.0f)",
}


class SampledRun(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_void_p) for name in ("plant", "command", "loop"))


def run_in_lanes(
    dynamics: Dynamics, runs: Sequence[SampledRun], on_sample: Any, period_s: float, tolerance: float = TOLERANCE
) -> None:
    """Calls the C function `on_sample` with a run's `loop` at each of its samples, until that returns false."""
    table = (SampledRun * len(runs))(*runs)
    period, allowed = ctypes.c_double(period_s), ctypes.c_double(tolerance)
    library(dynamics).run_in_lanes(table, ctypes.c_int64(len(runs)), on_sample, period, allowed)


@lru_cache(maxsize=8)
def library(dynamics: Dynamics) -> ctypes.CDLL:
    step = rosenbrock_step(dynamics, as_change=True)
    sizes = driver_sizes(dynamics, sensitivities=False) | {"LANES": LANES, "COEFFICIENTS": step.nnz_in(4)}
    defines = "".join(f"#define {name} {size}\n" for name, size in sizes.items())
    sources = {
        **{name: DRIVER.with_name(name).read_text(encoding="utf-8") for name in ("lanes.c", "lane_math.h")},
        "integrator.h": DRIVER.read_text(encoding="utf-8"),
        "equations.h": f'{defines}#include "lane_math.h"\n{_in_lanes(step, "rosenbrock_change")}',
    }
    # Wider registers give the same bits, sooner.
    wide = {"AVX2", "X86_V3"} & set(np.show_config(mode="dicts")["SIMD Extensions"].get("found", ()))
    return ctypes.CDLL(str(compile_for_host(sources, "-Wno-psabi", *(["-mcpu=x86_64_v3"] if wide else []))))


def _in_lanes(function: ca.Function, name: str) -> str:
    """CasADi's own C compares and branches, which vectors cannot."""
    arguments = [f"const real *restrict in{index}" for index in range(function.n_in())]
    arguments += [f"real *restrict out{index}" for index in range(function.n_out())]
    registers = ", ".join(f"r{index}" for index in range(function.sz_w()))
    body = "".join(f"    {statement};\n" for statement in (f"real {registers}", *_statements(function)))
    return f"static void {name}({', '.join(arguments)})\n{{\n{body}}}\n"


def _statements(function: ca.Function) -> Iterator[str]:
    for index in range(function.n_instructions()):
        operation = function.instruction_id(index)
        given, result = function.instruction_input(index), function.instruction_output(index)
        if operation == ca.OP_OUTPUT:
            yield f"out{result[0]}[{result[1]}] = r{given[0]}"
        elif operation == ca.OP_INPUT:
            yield f"r{result[0]} = in{given[0]}[{given[1]}]"
        elif operation == ca.OP_CONST:
            yield f"r{result[0]} = (float){function.instruction_constant(index)!r}"
        else:
            yield f"r{result[0]} = {_IN_C[operation].format(*(f'r{each}' for each in given))}"
