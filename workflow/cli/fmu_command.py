"""`fmu`."""

from pathlib import Path
from typing import Annotated

import typer

from swashplate.workflow.project.preset_files import PROJECT_FILE

from .shared import ChosenController, Gear, Json, Out, Project, ReleaseFolder, finish, opened


def fmu(
    to: Annotated[Path, typer.Option(help="The folder for the two FMUs.", show_default=False)],
    project: Project = PROJECT_FILE,
    controller: ChosenController = None,
    platform: Annotated[
        list[str] | None, typer.Option(help="Compile only for linux, windows or macos; may be repeated.")
    ] = None,
    drive: Annotated[
        bool, typer.Option("--drive", help="Include the drive function, from pedals to coil currents.")
    ] = False,
    release: ReleaseFolder = None,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Write the plant and the controller as FMI 2.0 co-simulation FMUs."""
    with opened(project, out, release, gear) as chain:
        results = chain.fmu(to, controller, platform or (), drive)
    finish(as_json, results, last_line=f"Wrote the FMUs: {results['plant']} and {results['controller']}")
