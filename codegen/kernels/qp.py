"""The board's QP solver behind firmware/kernels/sp_qp.h: its files, and the constant data of each problem."""

import numpy as np

from swashplate.codegen.c_text import hand_written, initializer, render
from swashplate.common.units import Array
from swashplate.controller.design.mpc.bank import BoardSolver

from . import vfp
from .dense import LANES, groups
from .embedded_osqp import osqp_configuration, osqp_sources, osqp_tables
from .neon import Lines, add_products, load, store

MOST_ITERATIONS = {"active-set": 200, "osqp": 2000}  # by default: several times the worst seen
_ROUNDING = 2.0**-24  # of a float32
_ACTIVE_SET = (
    "sp_active_set.h",
    "sp_active_set.c",
    "sp_active_set_neon.h",
    "sp_vector_neon.h",
    "sp_matrix.h",
    "sp_ftz.h",
)
_STREAM = range(12, 16)  # leaves room for two vectors of 24 variables


def solver_files(solver: BoardSolver, variables: int) -> dict[str, str]:
    """Swashplate's own. `third_party_files` has the rest."""
    sizes = render("sp_qp_sizes.h", solver=solver, variables=variables, padded=LANES * groups(variables))
    files = {"sp_qp_sizes.h": sizes, **hand_written("kernels", "sp_qp.h")}
    if solver == "osqp":
        configuration = {"osqp/osqp_configure.h": osqp_configuration(osqp_sources())}
        return (
            files
            | configuration
            | hand_written("kernels", "sp_osqp.h", "sp_osqp.c")
            | hand_written("drive", "sp_scalar.h")
        )
    files |= {"sp_matrix_neon.h": _neon_kernels(variables), "sp_matrix_vfp.h": _vfp_kernels(variables)}
    return files | hand_written("kernels", *_ACTIVE_SET)


def third_party_files(solver: BoardSolver) -> dict[str, str]:
    return osqp_sources() if solver == "osqp" else {}


def qp_definition(solver: BoardSolver, name: str, hessian: Array, rho: float, max_iterations: int) -> str:
    """An `sp_qp` of this name. Only OSQP uses `rho`."""
    members = osqp_tables(hessian, rho) if solver == "osqp" else _active_set_tables(hessian)
    return f"static const sp_qp {name} = {initializer(members | {'max_iterations': max_iterations})};"


def _active_set_tables(hessian: Array) -> dict[str, object]:
    size = len(hessian)
    padding = ((0, 0), (0, -size % LANES))
    return {
        "minus_hessian": np.pad(-hessian, padding).ravel(),
        "inverse": np.pad(np.linalg.inv(hessian), padding).ravel(),
        # With x about 1, a row's sum bounds its partial sums, whose roundings add up like a random walk.
        "tolerance": _ROUNDING * np.sqrt(size) * np.abs(hessian).sum(axis=1),
    }


def _vfp_kernels(variables: int) -> str:
    vector = vfp.REGISTERS[:variables]

    def add_to_sum(columns: int) -> list[str]:
        return [
            vfp.load("sum", vector, advance=False),
            *vfp.add_columns("matrix", "x", variables, columns),
            vfp.store("sum", vector),
        ]

    outer = [vfp.load("a", vector), *vfp.add_outer("matrix", "b", variables)]
    return render("sp_matrix_vfp.h", transform=add_to_sum(variables), one_column=add_to_sum(1), outer=outer)


def _neon_kernels(variables: int) -> str:
    """The compiler places the vectors, and the matrix passes through the last registers."""
    count = groups(variables)
    places = [(group, column) for column in range(variables) for group in range(count)]
    return render(
        "sp_matrix_neon.h",
        groups=count,
        stream=_STREAM,
        transform=add_products("matrix", _STREAM, [(f"%q[sum{g}]", _element("x", column)) for g, column in places]),
        outer=_add_outer(places),
    )


def _add_outer(places: list[tuple[int, int]]) -> Lines:
    for first in range(0, len(places), len(_STREAM)):
        batch = places[first : first + len(_STREAM)]
        yield load("matrix", _STREAM[: len(batch)], advance=False)
        for q, (group, column) in zip(_STREAM, batch, strict=False):
            yield f"vmla.f32 q{q}, %q[a{group}], {_element('b', column)}"
        yield store("matrix", _STREAM[: len(batch)])


def _element(vector: str, index: int) -> str:
    """One float of an operand, as a factor: %e is a register's lower half, and %f its upper."""
    return f"%{'eeff'[index % LANES]}[{vector}{index // LANES}][{index % 2}]"
