"""OSQP's embedded C, from the installed package, and the constant data that firmware/kernels/sp_osqp.c gives it."""

import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from scipy import sparse

from swashplate.codegen.c_text import initializer, render
from swashplate.common.units import Array

_SIGMA = 1e-6  # OSQP's default
_TOLERANCE = 2e-5  # on the residuals; float32 gets no further with certainty


def osqp_sources() -> dict[str, str]:
    """Unchanged, and in one folder so that they find each other with no include path."""
    package = distribution("osqp")
    root = Path(str(package.locate_file("osqp/codegen/codegen_src")))
    files = {f"osqp/{path.name}": path.read_text(encoding="utf-8") for path in sorted(root.rglob("*.[ch]"))}
    del files["osqp/kkt.c"]  # empty in this mode, which ISO C forbids
    # The licence asks that OSQP's NOTICE go with the code, and the Python package leaves it out.
    return files | {
        "osqp/LICENSE": package.read_text("licenses/LICENSE") or "",
        "osqp/NOTICE": render("osqp_notice.txt"),
    }


def osqp_configuration(sources: dict[str, str]) -> str:
    code = "\n".join(text for name, text in sources.items() if name.endswith(".c"))
    functions = re.findall(r"^ ?(?!static)(?:\w+[ *]+)+(\w+)\s*\([^;{}()]*\)\s*\{", code, re.MULTILINE)
    return render("osqp_configure.h", symbols=sorted({*functions, "OSQP_STATUS_MESSAGE", "OSQP_ERROR_MESSAGE"}))


def osqp_tables(hessian: Array, rho: float) -> dict[str, object]:
    """The members of firmware/kernels/sp_osqp.h's `sp_qp`, but for its limit on iterations."""
    identity = np.eye(len(hessian))
    factor, pivots = _ldl(np.block([[-identity / rho, identity], [identity, hessian + _SIGMA * identity]]))
    return {
        "hessian": _sparse(np.triu(hessian)),
        "constraints": _sparse(identity),
        "factor": _sparse(factor),
        "inverse_pivots": _array("float", 1 / pivots),
        "rho": rho,
        "sigma": _SIGMA,
        "tolerance": _TOLERANCE,
    }


def _ldl(matrix: Array) -> tuple[Array, Array]:
    """The strict lower triangle of L, and D. A quasi-definite matrix needs no pivoting."""
    work = matrix.copy()
    for k in range(len(work)):
        column = work[k + 1 :, k]
        work[k + 1 :, k + 1 :] -= np.outer(column, column) / work[k, k]
        column /= work[k, k]
    return np.tril(work, -1), np.diag(work)


def _sparse(dense: Array) -> dict[str, str]:
    matrix = sparse.csc_matrix(dense)
    return {
        "column_starts": _array("int", matrix.indptr),
        "rows": _array("int", matrix.indices),
        "values": _array("float", matrix.data),
    }


def _array(kind: str, values: Array) -> str:
    return f"(const {kind}[]){initializer(values)}"
