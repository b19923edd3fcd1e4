"""`compare` and `identify`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from swashplate.workflow.project.preset_files import PRESETS, PROJECT_FILE
from swashplate.workflow.report.summary import wrapped

from .shared import Gear, Json, Out, Project, Sheet, finish, opened

Dbc = Annotated[list[Path] | None, typer.Option(help="For raw CAN, in place of log.dbc; may be repeated.")]
Synthetic = Annotated[
    bool, typer.Option("--synthetic", help="The log comes from a simulation, and reports must say so.")
]


def compare(
    log: Annotated[Path, typer.Option(help="A machine's log: a table, MDF or raw CAN.", show_default=False)],
    project: Project = PROJECT_FILE,
    dbc: Dbc = None,
    sheet: Sheet = None,
    synthetic: Synthetic = False,
    estimate_loads: Annotated[
        bool,
        typer.Option("--estimate-loads", help="Fit the slope and pull that the log lacks. It then cannot validate."),
    ] = False,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Replay a machine's log through the plant, and say whether it validates the model. Exits with 1 if not."""
    from swashplate.workflow.logs.standing_verdict import last_comparison
    from swashplate.workflow.report.log_tables import comparison_table
    from swashplate.workflow.results import Comparison

    with opened(project, out, gear=gear) as chain:
        results = Comparison.model_validate(chain.compare(log, sheet, dbc or (), synthetic, estimate_loads))
    lines = [results.verdict, *(reason.text for reason in results.reasons)]
    if (standing := last_comparison(chain)) and standing != results:
        lines.append(f"Reports keep an earlier verdict. {standing.verdict}")
    last_line = "\n".join([*map(wrapped, lines), f"Report: {chain.folder.path / 'comparison' / 'report.html'}"])
    table = comparison_table(results)
    finish(as_json, results.model_dump(mode="json"), table, last_line=last_line, passed=results.validated)


class ManyLogs(TyperCommand):
    """Takes `--log A B` as `--log A --log B`, so that a shell's wildcard works."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for word in args:
            is_project = word in PRESETS or word.endswith(".toml") or Path(word).is_dir()
            if spelt_out[-2:-1] == ["--log"] and not word.startswith("-") and not is_project:
                spelt_out.append("--log")
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


def identify(
    log: Annotated[list[Path], typer.Option(help="One or more logs: tables, MDF or raw CAN.", show_default=False)],
    to: Annotated[Path, typer.Option(help="The new project file.", show_default=False)],
    project: Project = PROJECT_FILE,
    dbc: Dbc = None,
    sheet: Sheet = None,
    synthetic: Synthetic = False,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Fit the machine to its logs, and write a new project file."""
    from swashplate.workflow.report.log_tables import fit_errors_table, parameters_table
    from swashplate.workflow.results import Identification

    with opened(project, out, gear=gear) as chain:
        results = chain.identify(log, to, sheet, dbc or (), synthetic)
    found = Identification.model_validate(results)
    lines = [
        f"Report, with the manoeuvres that would identify the rest: {results['report']}",
        f"Wrote the project: {to}",
        "To validate it, give `compare` a drive that was not fitted.",
    ]
    finish(as_json, results, parameters_table(found), fit_errors_table(found), last_line="\n".join(lines))
