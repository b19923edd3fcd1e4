"""Writing a release. It appears whole or not at all."""

from datetime import UTC, datetime
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.files import move, patiently, scratch_folder, write_atomically
from swashplate.common.ownership import RELEASE_MANIFEST
from swashplate.workflow.project.project_file import ProjectFile
from swashplate.workflow.results import Qualification
from swashplate.workflow.stages.build import Build, gear_folder, library_id
from swashplate.workflow.stages.reports import JUDGED_C, qualification_in
from swashplate.workflow.store.entries import Entry

from .checksums import write_checksums
from .evidence import EVIDENCE, evidence_text, stored_summary
from .manifest import Manifest
from .notices import third_party_notices, tool_versions
from .project_copy import ProjectCopy

_KEEP_LINE_ENDS = "# SHA256SUMS counts every byte, so git must not convert line ends.\n* -text\n"


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SwashplateError(f"{folder} is in use, and was left as it is. A release needs a new or empty folder.")
    if folder.resolve() == Path.cwd():
        raise SwashplateError(f"{folder} is the current folder. A release needs a folder of its own.")


def cautions(results: Qualification) -> list[str]:
    """What the verdict on a release's controller does not say."""
    said = [results.comparison.verdict if results.comparison else "The model is not validated against any log."]
    verdicts = results.campaign.verdicts
    if failing := [name for name, each in verdicts.items() if not each.passed and name not in results.judged]:
        said.append(f"Its C also holds {', '.join(failing)}, which did not pass.")
    return said


def write_release(build: Build, qualified: Entry, settings: ProjectFile, project: ProjectCopy, folder: Path) -> None:
    """Assemble it from the store's entries, and not from the results folder, which other commands may change."""
    library, results = build.library, qualification_in(qualified)
    assert qualified.inputs[JUDGED_C] == library_id(library)
    manifest = Manifest(
        project=library.prefix,
        project_file=f"project/{project.project_file}",
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        build_id=library.build_id,
        controller=settings.campaign.controller,
        passed=results.passed,
        verdicts={name: verdict.passed for name, verdict in results.campaign.verdicts.items()},
        controllers=library.controllers,
        interface=library.interface,
        tools=tool_versions(),
        validated=results.validated,
        comparison=results.comparison.model_dump(mode="json") if results.comparison else None,
        relaxations=tuple(results.relaxations),
    )
    files: dict[str, str | bytes] = {
        RELEASE_MANIFEST: manifest.model_dump_json(indent=1),
        "settings.json": settings.model_dump_json(indent=1),
        EVIDENCE: evidence_text(library, stored_summary()),
        "THIRD-PARTY-NOTICES.txt": third_party_notices(library),
        **{f"project/{name}": content for name, content in project.files.items()},
    }
    entries = [build.code(), build.firmware(), build.footprint(), qualified]
    place = folder.resolve()
    with scratch_folder(place.parent, ".swashplate") as scratch:
        fresh = scratch / place.name
        for name, content in files.items():
            write_atomically(fresh / name, content)
        for entry in entries:
            entry.copy_to(fresh, "c", "firmware", "qualification")
        for (gear, _), entry in build.design_entries.items():
            entry.copy_to(fresh / gear_folder(gear) if gear > 1 else fresh, "controllers")
        write_checksums(fresh)
        write_atomically(fresh / ".gitattributes", _KEEP_LINE_ENDS)  # not listed, since a copy may lack hidden files
        check_unused(folder)
        if place.exists():
            patiently(place.rmdir)  # Windows moves nothing onto a folder, even an empty one.
        move(fresh, place)
