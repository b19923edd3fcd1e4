"""The commands `fit`, `predict` and `plan`. As in app.py, everything heavy is imported where it is used."""

import json
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swashplate.common.errors import SwashplateError
from swashplate.common.notes import note
from swashplate.common.ownership import check_new

from .shared import Json, Sheet, finish

if TYPE_CHECKING:
    from swashplate.common.tables.reader import Form
    from swashplate.plant.surrogates.samples import Samples

BUILT_IN = "synthetic"


class Quantity(StrEnum):
    EFFICIENCY = "efficiency"
    LEAKAGE = "leakage"


Model = Annotated[Path, typer.Argument(help="A model from `fit`.")]
Words = list[str] | None
Names = Annotated[str | None, typer.Option(help="A,B,C: the names of all columns, for a file with no header.")]


def fit(
    quantity: Annotated[Quantity, typer.Argument(help="What to fit: efficiency or leakage.")],
    data: Annotated[str, typer.Argument(help=f"A CSV, TSV or xlsx file, or `{BUILT_IN}` for built-in data.")],
    out: Annotated[Path, typer.Option(help="The model's file. Its report goes beside it, as .html.")],
    inputs: Annotated[Words, typer.Option("--input", help="A column to predict from; repeat it for each.")] = None,
    targets: Annotated[Words, typer.Option("--target", help="A column to predict; repeat it for each.")] = None,
    method: Annotated[
        str | None,
        typer.Option(help="Efficiency: losses (default) or dkl-rbf. Leakage: committee (default), nn, svr or gp."),
    ] = None,
    role: Annotated[Words, typer.Option(help="Efficiency: COLUMN=speed, displacement, load, temperature...")] = None,
    factorial: Annotated[
        bool, typer.Option("--factorial", help="Efficiency: fit the min/mean/max rows, and score on the rest.")
    ] = False,
    labels: Annotated[Words, typer.Option(help="nn, svr, gp: the targets' transform: none, sqrt or log.")] = None,
    full_grid: Annotated[bool, typer.Option("--full-grid", help="nn, svr, gp: search the paper's whole grid.")] = False,
    sheet: Sheet = None,
    columns: Names = None,
    matrix: Annotated[
        bool, typer.Option("--matrix", help="The table is a map: one --input in rows, and one in columns.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Fit an efficiency map or a leakage sensor to bench data."""
    from swashplate.plant.surrogates.efficiency import fit_efficiency
    from swashplate.plant.surrogates.leakage import fit_leakage
    from swashplate.plant.surrogates.model import check_model_file, save
    from swashplate.workflow.models.surrogate_report import fit_results, report_path, score_table, write_report

    is_efficiency = quantity is Quantity.EFFICIENCY
    foreign = (
        {"--labels": labels, "--full-grid": full_grid} if is_efficiency else {"--role": role, "--factorial": factorial}
    )
    for option, given in foreign.items():
        if given:
            raise SwashplateError(f"{option} does not apply to {quantity}.")
    check_model_file(out)
    report = report_path(out)
    samples = _samples(is_efficiency, data, inputs or [], targets or [], _form(sheet, columns, matrix))
    if is_efficiency:
        surrogate = fit_efficiency(samples, method or "losses", _pairs("--role", "COLUMN=ROLE", role or []), factorial)
    else:
        surrogate = fit_leakage(samples, method or "committee", labels or [], full_grid)
    save(surrogate, out)
    write_report(surrogate, report)
    results, scores = {"model": str(out), "report": str(report), **fit_results(surrogate)}, score_table(surrogate)
    table = replace(scores, notes=[text for text in scores.notes if text not in samples.said])
    finish(as_json, results, table, last_line=f"Model: {out}\nReport: {report}", passed=not surrogate.failure())


def _form(sheet: str | None, columns: str | None, matrix: bool = False) -> "Form":
    from swashplate.common.tables.reader import Form

    if columns and matrix:
        raise SwashplateError("Give --columns or --matrix: a matrix takes its names from --input and --target.")
    return Form(sheet, [name.strip() for name in columns.split(",")] if columns else (), matrix)


def _samples(is_efficiency: bool, data: str, inputs: list[str], targets: list[str], form: "Form") -> "Samples":
    from swashplate.plant.surrogates.samples import read_samples

    if data == BUILT_IN and not (inputs or targets):
        from swashplate.plant.surrogates import synthetic

        return synthetic.efficiency_samples() if is_efficiency else synthetic.leakage_samples()
    if not (inputs and targets):
        raise SwashplateError(f"{data}: name its columns, with --input for each input and --target for each target.")
    return read_samples(Path(data), inputs, targets, in_percent=is_efficiency, form=form)


def _pairs(option: str, form: str, words: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        name, _, value = (part.strip() for part in word.rpartition("="))
        if not (name and value) or name in pairs:
            raise SwashplateError(f"{option} {word}: write it as {form}, once for each column.")
        pairs[name] = value
    return pairs


def predict(
    model: Model,
    points: Annotated[Path, typer.Argument(help="A CSV, TSV or xlsx file of up to 20 MB, with the model's inputs.")],
    sheet: Sheet = None,
    columns: Names = None,
    as_json: Json = False,
) -> None:
    """Print the points as CSV, with their predictions."""
    from swashplate.plant.surrogates.model import load
    from swashplate.workflow.models.surrogate_points import predictions, write_csv, write_json

    surrogate = load(model)
    if failure := surrogate.failure():
        note(model, failure)
    write = write_json if as_json else write_csv
    write(predictions(surrogate, points, _form(sheet, columns)), sys.stdout)


def plan(
    ranges: Annotated[Words, typer.Option("--range", help="COLUMN=LOW:HIGH; repeat it for each input.")] = None,
    after: Annotated[Path | None, typer.Option(help="Suggest the next points for this efficiency model.")] = None,
    count: Annotated[int, typer.Option(help="How many points to suggest.")] = 5,
    out: Annotated[Path | None, typer.Option(help="Write the CSV to this new file, instead of printing it.")] = None,
    as_json: Json = False,
) -> None:
    """List the points to measure for an efficiency map."""
    from swashplate.common.files import write_atomically
    from swashplate.plant.surrogates.model import load
    from swashplate.workflow.models.surrogate_points import as_csv, first_plan, next_plan

    if bool(ranges) == bool(after):
        raise SwashplateError("Give either --range for each input, or --after MODEL.")
    if out:
        check_new(out, "Name another file.")
    columns = next_plan(load(after), count) if after else first_plan(_pairs("--range", "COLUMN=LOW:HIGH", ranges or []))
    if out:
        write_atomically(out, as_csv(columns))
    text = f"Wrote the plan: {out}\n" if out else as_csv(columns)
    print(json.dumps(columns) + "\n" if as_json else text, end="")
