"""The command line. Everything heavy is imported where it is used, so that --help is instant."""

import atexit
import gc
import io
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from swashplate.common.errors import SwashplateError
from swashplate.workflow.garbage import collect_rarely
from swashplate.workflow.project.preset_files import PRESETS, PROJECT_FILE, init_project
from swashplate.workflow.report.board_tables import footprint_tables

from . import (
    board_commands,
    export_command,
    fmu_command,
    log_commands,
    run_commands,
    surrogate_commands,
    verdict_commands,
)
from .shared import BAD_INPUT, Json, Out, Project, Sheet, finish, opened, wrote

app = typer.Typer(
    help="From a hydrostatic transmission's plant model to tested controller firmware.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"swashplate {version('swashplate')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The project's folder, which also gives its name.")] = Path(),
    preset: Annotated[str, typer.Option("--from", help=f"The preset to start from: {', '.join(PRESETS)}.")] = "paper",
    as_json: Json = False,
) -> None:
    """Write a commented project file."""
    wrote(as_json, "project", init_project(folder, preset))


@app.command()
def run(project: Project = PROJECT_FILE, out: Out = None, as_json: Json = False) -> None:
    """Run the whole chain, and write the report."""
    from swashplate.workflow.qualify.relaxations import relaxations_in_words
    from swashplate.workflow.report.result_tables import checks_in_brief
    from swashplate.workflow.report.terminal import verdict_in_brief

    with opened(project, out) as chain:
        study = chain.study()
    relaxed = relaxations_in_words(study.relaxations)
    lines = [*relaxed, checks_in_brief(study.rows), f"Report: {chain.folder.path / 'report.html'}"]
    opening, tables = verdict_in_brief(study, [chain.project.settings.campaign.controller])
    summary = study.model_dump(mode="json")
    finish(as_json, summary, *tables, opening=opening, last_line="\n".join(lines), passed=study.checks_passed)


@app.command()
def train(project: Project = PROJECT_FILE, out: Out = None, as_json: Json = False) -> None:
    """Design and train the controllers."""
    with opened(project, out) as chain:
        _ = chain.designs
    wrote(as_json, "controllers", chain.folder.path / "controllers")


@app.command()
def codegen(project: Project = PROJECT_FILE, out: Out = None, as_json: Json = False) -> None:
    """Generate the controllers' C."""
    with opened(project, out) as chain:
        _ = chain.library
    wrote(as_json, "code", chain.folder.path / "c")


@app.command()
def build(project: Project = PROJECT_FILE, out: Out = None, as_json: Json = False) -> None:
    """Cross-compile the firmware for the Cortex-A8. Report its memory and instructions there and on a Cortex-M4F."""
    with opened(project, out) as chain:
        results = {"firmware": str(chain.build()), **asdict(chain.footprint)}
    finish(as_json, results, *footprint_tables(chain.footprint), last_line=f"Wrote the firmware: {results['firmware']}")


for command in (
    run_commands.sil,
    run_commands.pil,
    run_commands.hil,
    board_commands.setup_board,
    board_commands.flash,
    verdict_commands.qualify,
    verdict_commands.release,
    board_commands.ecu,
    fmu_command.fmu,
    surrogate_commands.plan,
    surrogate_commands.fit,
    surrogate_commands.predict,
    export_command.export,
    log_commands.compare,
):
    app.command()(command)
app.command(cls=log_commands.ManyLogs)(log_commands.identify)


@app.command()
def calibrate(
    bench: Annotated[
        Path, typer.Option(help="A table of speed_rpm, ratio_pct, load_bar and efficiency_pct.", show_default=False)
    ],
    project: Project = PROJECT_FILE,
    sheet: Sheet = None,
    as_json: Json = False,
) -> None:
    """Fit the loss coefficients to a bench table, and print them for the project file."""
    from swashplate.workflow.api import Chain

    fit = Chain(project).calibrate(bench, sheet)
    lines = [
        f"# On {fit['rows']} rows, the RMS error goes from {fit['rmse_before_pct']:.2f} "
        f"to {fit['rmse_after_pct']:.2f} points of efficiency. The worst is {fit['worst_after_pct']:.2f}.",
        "[machine.losses]",
        *(f"{name} = {value}" for name, value in fit["losses"].items()),
    ]
    finish(as_json, fit, last_line="\n".join(lines))


def main() -> None:
    collect_rarely()
    atexit.register(gc.freeze)  # so that the libraries' objects are not searched for garbage on the way out
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets the same bytes on every system. A terminal's own encoding may lack a name's letters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace", newline="\n")
    try:
        app()
    except (SwashplateError, OSError) as error:
        message = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else error
        print(message, file=sys.stderr)
        sys.exit(BAD_INPUT)
