"""Writing a project's two FMUs into a folder that may hold the user's files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.codegen.fmu.archive import fmu_archive, is_as_we_wrote_it
from swashplate.codegen.fmu.binaries import PLATFORMS
from swashplate.codegen.fmu.controller import controller_model
from swashplate.codegen.fmu.plant import plant_model
from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.files import write_atomically
from swashplate.common.ownership import check_replaceable

from .progress import Progress
from .project.project import Project
from .results import Json


def write_fmus(
    project: Project,
    controller: str,
    make_library: Callable[[], Library],
    folder: Path,
    platforms: Sequence[str],
    progress: Progress,
    drive: bool,
) -> Json:
    """With no `platforms`, for all. The options are checked before `make_library`, which may have to train."""
    chosen = _known(platforms)
    machine = project.machine
    if drive and not machine.has_controls:
        raise SwashplateError("--drive: the paper's rig has no drive function. Leave the option out.")
    library = make_library()
    if drive and not library.interface.tuning:
        raise SwashplateError("--drive: this release has no drive function. Leave the option out, or make a new one.")
    loads = project.families.nominal_loads()
    models = {
        "plant": plant_model(project.settings.name, machine, loads, project.loop.sample_time_s, drive),
        "controller": controller_model(library, controller, machine, loads, drive),
    }
    paths = {role: folder / f"{model.identifier}.fmu" for role, model in models.items()}
    for path in paths.values():
        check_replaceable(path, "an FMU as Swashplate wrote it", is_as_we_wrote_it, "Name another folder with --to.")
    with progress.job(f"Compiling the FMUs for {', '.join(chosen)}"):
        archives = {paths[role]: fmu_archive(model, chosen) for role, model in models.items()}
    for path, archive in archives.items():
        write_atomically(path, archive)
    return {role: str(path) for role, path in paths.items()} | {"build_id": library.build_id, "platforms": chosen}


def _known(platforms: Sequence[str]) -> list[str]:
    for name in platforms:
        if name not in PLATFORMS:
            raise SwashplateError(f"--platform: there is none named {name}. {suggest(name, PLATFORMS)}")
    return [name for name in PLATFORMS if name in platforms or not platforms]
