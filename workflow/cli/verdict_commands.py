"""`qualify` and `release`."""

from pathlib import Path
from typing import Annotated

import typer

from swashplate.workflow.project.preset_files import PROJECT_FILE
from swashplate.workflow.report.summary import wrapped

from .shared import Json, Out, Project, ReleaseFolder, finish, opened

Scheduler = Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on.")]


def qualify(
    project: Project = PROJECT_FILE,
    controller: Annotated[list[str] | None, typer.Option(help="Run and judge only this one; may be repeated.")] = None,
    runs: Annotated[int | None, typer.Option(help="Runs for each controller, shared among the families.")] = None,
    scheduler: Scheduler = None,
    release: ReleaseFolder = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Run the robustness campaign. The exit status is the verdict."""
    from swashplate.workflow.qualify.relaxations import relaxations_in_words
    from swashplate.workflow.report.terminal import verdict_in_brief

    with opened(project, out, release) as chain:
        results = chain.qualification(controller or (), runs, scheduler)
    opening, tables = verdict_in_brief(results, results.judged)
    relaxed = relaxations_in_words(results.relaxations)
    lines = [*relaxed, f"{opening.splitlines()[0]}. Report: {chain.folder.path / 'qualification' / 'report.html'}"]
    summary = results.model_dump(mode="json")
    finish(as_json, summary, *tables, opening=opening, last_line="\n".join(lines), passed=results.passed)


def release(
    to: Annotated[Path, typer.Option(help="A new or empty folder.", show_default=False)],
    project: Project = PROJECT_FILE,
    allow_failing: Annotated[
        bool, typer.Option("--allow-failing", help="Release it even if it fails. The release records that.")
    ] = False,
    scheduler: Scheduler = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Qualify the project's controller, and freeze it in a folder that no edit or upgrade changes."""
    from swashplate.workflow.qualify.relaxations import relaxations_in_words
    from swashplate.workflow.report.terminal import verdict_in_brief

    with opened(project, out) as chain:
        results, qualification = chain.qualified_release(to, allow_failing, scheduler)
    opening, tables = verdict_in_brief(qualification, qualification.judged)
    verdict = f"{opening.splitlines()[0]}."
    lines = relaxations_in_words(qualification.relaxations)
    if results["release"]:
        lines += [
            *map(wrapped, results["cautions"]),
            f"{verdict} Wrote the release of build {results['build_id']}: {to}",
        ]
    else:
        lines.append(f"{verdict} Nothing was released: see {results['report']}, or give --allow-failing.")
    finish(as_json, results, *tables, opening=opening, last_line="\n".join(lines), passed=bool(results["release"]))
