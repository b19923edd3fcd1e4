"""The options and the endings that the project's commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from swashplate.workflow.report import summary

if TYPE_CHECKING:
    from swashplate.workflow.api import Chain

FAILED, BAD_INPUT = 1, 2
Project = Annotated[str, typer.Argument(help="A project file, its folder, or a preset's name.")]
Out = Annotated[Path | None, typer.Option(help="The folder for results.  [default: ./build/NAME]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ChosenController = Annotated[
    str | None, typer.Option(help="pi, mpc or ann.  [default: the project's, or the release's]")
]
Gear = Annotated[int | None, typer.Option(help="The gear that the vehicle is in.  [default: vehicle.gear, or 1]")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.  [default: the first that has the columns]")]
ReleaseFolder = Annotated[Path | None, typer.Option(help="Use the frozen C of this release, and design nothing.")]


@contextmanager
def opened(project: str, out: Path | None, release: Path | None = None, gear: int | None = None) -> Iterator["Chain"]:
    """Once the work is done, says so if its results lie beside those of another build."""
    from swashplate.workflow.api import Chain
    from swashplate.workflow.store.stamps import mixed_builds

    chain = Chain(project, out, quiet=False, release=release, gear=gear)
    yield chain
    if mixed := mixed_builds(chain.folder.path):
        print(mixed, file=sys.stderr)


def finish(
    as_json: bool,
    results: dict[str, Any],
    *tables: summary.Table,
    opening: str = "",
    last_line: str = "",
    passed: bool = True,
) -> NoReturn:
    if as_json:
        print(json.dumps(results, allow_nan=False))
    else:
        if opening:
            print(opening)
        summary.print_tables(*tables)
        if tables:
            print()
        if last_line:
            print(last_line)
    raise typer.Exit(0 if passed else FAILED)


def wrote(as_json: bool, what: str, path: Path) -> None:
    finish(as_json, {what: str(path)}, last_line=f"Wrote the {what}: {path}")
