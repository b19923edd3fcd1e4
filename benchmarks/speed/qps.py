"""Sequences of QPs: recording those that an MPC solves, solving them exactly, and running the board's solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear

from swashplate.codegen.kernels.dense import LANES, groups
from swashplate.codegen.kernels.qp import MOST_ITERATIONS, qp_definition, solver_files
from swashplate.common.units import Array
from swashplate.controller.design.mpc.bank import design_mpc
from swashplate.controller.laws.mpc import Mpc, MpcDesign, MpcModel
from swashplate.workflow.project.project import load_project

from .measurement import render
from .our_code import OurCode

ACCURACY = 1e-4  # of each command's range
SCENARIOS = ("deterministic", "stochastic")
_LIMIT = MOST_ITERATIONS["active-set"]


@dataclass(frozen=True, eq=False)
class Qps:
    hessians: Sequence[Array]
    models: Sequence[int]  # each QP's Hessian
    vectors: Array  # each QP's gradient, lower bounds and upper bounds
    ranges: Array  # of the commands, which are the first variables

    @property
    def variables(self) -> int:
        return len(self.hessians[0])

    @cached_property
    def rows(self) -> Array:
        """What templates/each_qp.c.j2 reads. The first row asks for a cold start."""
        padded = np.pad(self.vectors, ((0, 0), (0, 0), (0, -self.variables % LANES))).reshape(len(self.models), -1)
        return np.column_stack([padded, self.models, np.arange(len(self.models)) == 0])

    @property
    def outputs(self) -> int:
        """The solution, whether there is one, and the iterations."""
        return LANES * groups(self.variables) + 2

    @cached_property
    def exact(self) -> Array:
        """In double precision, by SciPy's bounded least squares, of the vectors as the C gets them."""
        given = self.vectors.astype(np.float32).astype(float)
        return np.array([_exact(self.hessians[model], *each) for model, each in zip(self.models, given, strict=True)])

    def error(self, replies: Array) -> float:
        """The worst in any command, as a share of its range. A QP that was not solved counts as infinite."""
        commands = slice(len(self.ranges))
        errors = np.abs(replies[:, commands] - self.exact[:, commands]) / self.ranges
        return float(errors.max()) if replies[:, -2].all() and np.isfinite(errors).all() else np.inf


def _exact(hessian: Array, gradient: Array, lower: Array, upper: Array) -> Array:
    x, loose = np.where(lower < upper, 0, lower), lower < upper  # SciPy takes no bounds that meet.
    if loose.any():
        root = np.linalg.cholesky(hessian[np.ix_(loose, loose)])
        target = -np.linalg.solve(root, (gradient + hessian @ x)[loose])
        x[loose] = lsq_linear(root.T, target, (lower[loose], upper[loose]), "bvls", tol=1e-15, max_iter=999).x
    return x


class _Recorder(Mpc):
    def __init__(self, design: MpcDesign) -> None:
        super().__init__(design)
        self.models: list[int] = []
        self.vectors: list[tuple[Array, Array, Array]] = []

    def _solver(self, model: MpcModel) -> Any:
        solver = super()._solver(model)
        update = solver.update

        def recorded(**vectors: Array) -> None:
            self.models.append(self.design.models.index(model))
            self.vectors.append((vectors["q"], vectors["l"], vectors["u"]))
            update(**vectors)

        solver.update = recorded
        return solver


@cache
def preset_qps(preset: str) -> Qps:
    """Every QP of the Python MPC, in closed loop on the preset's two standard scenarios."""
    project = load_project(preset)
    design = design_mpc(project.design_basis, project.settings.mpc)
    mpc = _Recorder(design)
    for scenario in SCENARIOS:
        project.loop.run(mpc, project.scenario(scenario))
    ranges = 1 - design.envelope.allocation.low / design.envelope.allocation.high
    return Qps([model.hessian for model in design.models], mpc.models, np.array(mpc.vectors), ranges)


def driver(qps: Qps, definitions: Sequence[str]) -> dict[str, str]:
    """`qp_eval`, for any solver that has the interface of firmware/kernels/sp_qp.h."""
    return {"each_qp.c": render("each_qp.c", definitions=definitions, padded=qps.outputs - 2)}


def our_files(qps: Qps, max_iterations: int = _LIMIT) -> dict[str, str]:
    definitions = [
        qp_definition("active-set", f"qp_{index}", hessian, 0, max_iterations)
        for index, hessian in enumerate(qps.hessians)
    ]
    return solver_files("active-set", qps.variables) | driver(qps, definitions)


def our_solver(qps: Qps) -> OurCode:
    return OurCode(our_files(qps), "qp", "sp_qp_solve", qps.rows, qps.outputs, qps.error)
