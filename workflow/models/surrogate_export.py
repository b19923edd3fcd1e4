"""Exporting a surrogate: write its C, compile it, run it on the host and on the emulated board, and compare."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swashplate.codegen.surrogates.code import SurrogateCode, standalone_code
from swashplate.codegen.surrogates.probes import climbed, probes
from swashplate.common.errors import SwashplateError
from swashplate.common.units import Array
from swashplate.pil.rows import ArmCost, arm_cost, run_on_host
from swashplate.plant.surrogates.model import Surrogate, score
from swashplate.workflow.report.board_tables import cost_note
from swashplate.workflow.report.summary import Cell, Table, number

from .export_folder import write_exported

_PROBES, _EMULATED_ROWS = 30_000, 300
_AIMS = (1.0, 0.5, 0.25)  # of the tolerance


@dataclass(frozen=True)
class Agreement:
    target: str
    worst_difference: float
    worst_inside_data: float
    tolerance: float
    r2_python: float  # on the rows that the model was fitted to
    r2_c: float


@dataclass(frozen=True)
class Export:
    form: str
    files: list[str]
    points_compared: int
    targets: list[Agreement]
    arm: ArmCost
    warnings: list[str]


def export_surrogate(surrogate: Surrogate, name: str, folder: Path, tolerance: float | None, most_bytes: int) -> Export:
    """A missed tolerance gives a warning; if it was stated, and is missed inside the data, an error and no files."""
    if failure := surrogate.failure():
        raise SwashplateError(f"{surrogate.source}: {failure} Nothing was written.")
    code, points, targets = _checked_code(surrogate, name, tolerance, most_bytes)
    way_out = "Raise --max-kb or --tolerance." if code.is_table else "More room would not help this form."
    warnings = [
        f"{each.target}: the C was found to differ by {each.worst_difference:.3g} ({each.worst_inside_data:.3g} inside "
        f"the data), more than the tolerance of {each.tolerance:.3g}. {way_out}"
        for each in targets
        if each.worst_difference > each.tolerance
    ]
    if tolerance is not None and any(each.worst_inside_data > tolerance for each in targets):
        raise SwashplateError("\n".join([*warnings, "Nothing was written."]))
    cost = arm_cost(code.files, name, points[:: len(points) // _EMULATED_ROWS], len(targets))
    if cost.bytes > most_bytes:
        warnings.append(f"The C takes {cost.bytes:,} bytes, more than the {most_bytes:,} allowed for it.")
    if not cost.same_bits_as_host:
        warnings.append("The ARM build's results differ from the host's.")
    contents: dict[str, str | bytes] = {**code.files, **({f"{name}.onnx": code.onnx} if code.onnx else {})}
    write_exported(folder, name, contents)
    return Export(code.form, sorted(contents), len(points), targets, cost, warnings)


def _checked_code(
    surrogate: Surrogate, name: str, tolerance: float | None, most_bytes: int
) -> tuple[SurrogateCode, Array, list[Agreement]]:
    """If the comparison finds a narrow crease that the table's own search missed, spare room goes to a finer table."""
    best = None
    for aim in _AIMS:
        code = standalone_code(name, surrogate, tolerance, most_bytes, aim)
        points, targets = compare(surrogate, name, code)
        strain = max(each.worst_difference / each.tolerance for each in targets)
        if best is None or strain < best[0]:
            best = strain, (code, points, targets)
        if strain <= 1 or not code.had_room:
            break
    assert best is not None
    return best[1]


def agreements_in_firmware(surrogate: Surrogate) -> list[Agreement]:
    """Compare the surrogate with its C, in the form that the firmware has."""
    return compare(surrogate, "estimate", standalone_code("estimate", surrogate))[1]


def compare(surrogate: Surrogate, name: str, code: SurrogateCode) -> tuple[Array, list[Agreement]]:
    """The compiled C against Python: on the data, on scattered points, and then ever closer to the worst of them."""
    outside = surrogate.outside_test()
    measured = surrogate.measured

    def in_c(points: Array) -> Array:
        return run_on_host(code.files, name, points, len(surrogate.targets))

    def strain(points: Array) -> Array:
        return np.asarray(np.abs((in_c(points) - surrogate.predict(points)) / code.tolerances).max(axis=1))

    points = np.vstack([surrogate.points, probes(surrogate, _PROBES, seed=4)])
    strains = strain(points)
    anywhere = climbed(surrogate, points, strains, strain, seed=4)
    within = climbed(surrogate, points, strains * ~outside(points), lambda more: strain(more) * ~outside(more), seed=4)
    points = np.vstack([points, anywhere, within])
    by_c = in_c(points)
    by_python = surrogate.predict(points)
    inside = ~outside(points)
    differences = np.abs(by_c - by_python)
    return points, [
        Agreement(
            target=target,
            worst_difference=float(differences[:, column].max()),
            worst_inside_data=float(differences[inside, column].max()),
            tolerance=float(code.tolerances[column]),
            r2_python=score(measured[:, column], by_python[: len(measured), column]).r2,
            r2_c=score(measured[:, column], by_c[: len(measured), column]).r2,
        )
        for column, target in enumerate(surrogate.targets)
    ]


def export_table(export: Export) -> Table:
    rows = [
        [
            Cell(each.target),
            Cell(number(each.worst_difference)),
            Cell(number(each.worst_inside_data)),
            Cell(f"{each.r2_python:.5f}"),
            Cell(f"{each.r2_c:.5f}"),
        ]
        for each in export.targets
    ]
    notes = [
        f"A {export.form}, compared at {export.points_compared:,} points. R² is on the rows that were fitted.",
        cost_note(export.arm),
    ]
    return Table(
        "The compiled C against Python",
        ["target", "worst difference", "inside the data", "R², Python", "R², C"],
        rows,
        notes,
    )
