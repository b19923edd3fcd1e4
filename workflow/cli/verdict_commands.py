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
    from swashplate.workflow.report.verdict_tables import brief_verdict, relaxations_in_brief

    with opened(project, out, release) as chain:
        results = chain.qualification(controller or (), runs, scheduler)
    verdict = f"{', '.join(results.judged)}: {'PASS' if results.passed else 'FAIL'}"
    relaxed = relaxations_in_brief(results.relaxations)
    lines = [*relaxed, f"{verdict}. Report: {chain.folder.path / 'qualification' / 'report.html'}"]
    table = brief_verdict(results.campaign)
    finish(as_json, results.model_dump(mode="json"), table, last_line="\n".join(lines), passed=results.passed)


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
    from swashplate.workflow.release.manifest import read_manifest
    from swashplate.workflow.report.verdict_tables import relaxations_table

    with opened(project, out) as chain:
        results = chain.release(to, allow_failing, scheduler)
    verdict = f"{results['controller']}: {'PASS' if results['passed'] else 'FAIL'}."
    if not results["release"]:
        refusal = f"{verdict} Nothing was released: see {results['report']}, or give --allow-failing."
        finish(as_json, results, last_line=refusal, passed=False)
    manifest = read_manifest(to)
    tables = [relaxations_table(manifest.relaxations)] if manifest.relaxations else []
    lines = [*map(wrapped, manifest.cautions), f"{verdict} Wrote the release of build {results['build_id']}: {to}"]
    finish(as_json, results, *tables, last_line="\n".join(lines))
