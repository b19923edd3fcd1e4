"""The command `export`. As in app.py, everything heavy is imported where it is used."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from swashplate.common.errors import SwashplateError

from .shared import Json, finish


def export(
    model: Annotated[Path, typer.Argument(help="A model from `fit`, or any dense net as a .onnx file.")],
    name: Annotated[str, typer.Option(help="The prefix of every file and symbol.")],
    out: Annotated[Path, typer.Option(help="The folder for the C.")],
    tolerance: Annotated[
        float | None,
        typer.Option(help="The worst error allowed, in the target's unit.  [default: suits the model]"),
    ] = None,
    max_kb: Annotated[
        int, typer.Option(min=2, max=4000, help="The flash for a surrogate's code and tables, in kB.")
    ] = 16,
    output: Annotated[str | None, typer.Option(help="Which of an ONNX net's outputs, if it has several.")] = None,
    as_json: Json = False,
) -> None:
    """Write a model as standalone C, compile it, and report its error and its cost."""
    from swashplate.plant.surrogates.model import load
    from swashplate.workflow.models.onnx_export import NetExport, export_onnx, net_table
    from swashplate.workflow.models.surrogate_export import export_surrogate, export_table

    is_net = model.suffix.lower() == ".onnx"
    if output is not None and not is_net:
        raise SwashplateError(f"{model}: --output chooses among the outputs of a .onnx file. --out names the folder.")
    result = (
        export_onnx(model, name, out, tolerance, output)
        if is_net
        else export_surrogate(load(model), name, out, tolerance, 1000 * max_kb)
    )
    for warning in result.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    table = net_table(result) if isinstance(result, NetExport) else export_table(result)
    finish(as_json, asdict(result), table, last_line=f"Wrote {', '.join(result.files)} to {out}")
