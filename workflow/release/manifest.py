"""`release.json`, and opening a release that has one."""

from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from swashplate.codegen.controllers.interface import Interface
from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError
from swashplate.common.ownership import RELEASE_CHECKSUMS, RELEASE_MANIFEST
from swashplate.workflow.qualify.relaxations import Relaxation

from .checksums import damaged, read_checksums, verify
from .frozen import Release, library_files
from .verdicts import BuildVerdict

FORMAT_VERSION = 2  # Format 1 is a results folder of Swashplate 0.1.0.


class _Versioned(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION


class Manifest(_Versioned, frozen=True):
    project: str  # the prefix of the C
    project_file: str
    created: str
    build_id: str
    controller: str
    passed: bool  # false only if it was released with --allow-failing
    verdicts: dict[str, bool]
    controllers: tuple[str, ...]  # in the order of the catalog
    interface: Interface
    tools: dict[str, str]
    validated: bool  # of the model that the controller was qualified on
    comparison: dict[str, JsonValue] | None  # the log that decided it, and whether that was synthetic
    relaxations: tuple[Relaxation, ...]


def open_with_manifest(folder: Path) -> Release:
    checksums = read_checksums(folder)
    verify(folder, checksums)
    manifest = read_manifest(folder)
    firmware = f"firmware/{manifest.project}"
    # An ECU's build takes in every C file, and so also one that was added.
    present = [path.relative_to(folder).as_posix() for path in sorted(folder.glob("c/**/[!.]*.[ch]"))]
    for name in (RELEASE_MANIFEST, firmware, *present):
        if name not in checksums:
            raise damaged(folder / name, f"is not in {RELEASE_CHECKSUMS}")
    files = library_files(folder, checksums)
    library = Library(
        manifest.project,
        manifest.build_id,
        manifest.controllers,
        files,
        manifest.interface,
        released_firmware=(folder / firmware).absolute(),
    )
    verdict = BuildVerdict(manifest.build_id, manifest.verdicts, manifest.relaxations)
    return Release(folder, library, verdict, manifest.controller)


def read_manifest(folder: Path) -> Manifest:
    path = folder / RELEASE_MANIFEST
    try:
        version = _Versioned.model_validate_json(path.read_bytes()).format_version
        if version > FORMAT_VERSION:
            raise SwashplateError(f"{path}: format version {version} needs a newer Swashplate.")
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError:
        raise damaged(path) from None
