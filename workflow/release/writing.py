"""Writing a release. It appears whole or not at all."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.workflow.results import Qualification
from swashplate.workflow.stages.stages import Stages
from swashplate.workflow.store.stamps import stamps_of

from .checksums import write_checksums
from .evidence import EVIDENCE, evidence_text, stored_summary
from .manifest import MANIFEST, Manifest
from .notices import third_party_notices, tool_versions
from .project_copy import ProjectCopy

_RELEASED_FOLDERS = ("controllers/", "c/", "firmware/", "qualification/")
_RELEASED_STAGES = ("codegen", "build", "footprint", "qualify")


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SwashplateError(f"{folder} is in use, and was left as it is. A release needs a new or empty folder.")
    if folder.resolve() == Path.cwd():
        raise SwashplateError(f"{folder} is the current folder. A release needs a folder of its own.")


def write_release(stages: Stages, project: ProjectCopy, results: Qualification, folder: Path) -> Manifest:
    library = stages.library
    manifest = Manifest(
        project=library.prefix,
        project_file=f"project/{project.project_file}",
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        build_id=library.build_id,
        controller=stages.project.settings.campaign.controller,
        passed=results.passed,
        verdicts={name: verdict.passed for name, verdict in results.campaign.verdicts.items()},
        controllers=library.controllers,
        interface=library.interface,
        tools=tool_versions(),
        validated=results.validated,
        comparison=results.comparison,
        relaxations=tuple(results.relaxations),
    )
    files: dict[str, str | bytes] = {
        MANIFEST: manifest.model_dump_json(indent=1),
        "settings.json": stages.project.settings.model_dump_json(indent=1),
        EVIDENCE: evidence_text(library, stored_summary()),
        "THIRD-PARTY-NOTICES.txt": third_party_notices(library),
        **{f"project/{name}": content for name, content in project.files.items()},
    }
    place = folder.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".swashplate-") as scratch:
        fresh = Path(scratch) / place.name
        for name, content in files.items():
            write_atomically(fresh / name, content)
        _copy_results(stages, fresh)
        write_checksums(fresh)
        check_unused(folder)
        fresh.rename(place)
    return manifest


def _copy_results(stages: Stages, release: Path) -> None:
    """By the stamps, so that nothing of the user's comes along, and nothing of another build."""
    origin, results = stages.origin(stages.library), stages.folder.path
    stamps = stamps_of(results)
    for stage in (*stages.design_names(stages.library.controllers), *_RELEASED_STAGES):
        stamp = stamps[stage]
        wanted = {name: checksum for name, checksum in stamp.files.items() if name.startswith(_RELEASED_FOLDERS)}
        stamp = stamp.model_copy(update={"files": wanted})
        stamp.copy_files(results, release)
        if not stamp.holds_in(release) or (stage in _RELEASED_STAGES and stamp.origin != origin):
            raise SwashplateError(f"{results} was changed while it was being released. Run the command again.")
