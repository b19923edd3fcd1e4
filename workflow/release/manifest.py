"""`release.json`, and opening a release that has one."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from swashplate.codegen.controllers.interface import Interface
from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError
from swashplate.workflow.qualify.relaxations import Relaxation
from swashplate.workflow.results import Comparison

from .checksums import CHECKSUMS, damaged, read_checksums, verify
from .frozen import Release, library_files

MANIFEST = "release.json"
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
    validated: bool = False  # of the model that the controller was qualified on
    comparison: Comparison | None = None  # the log that decided it, and whether that was synthetic
    relaxations: tuple[Relaxation, ...] | None = None  # None in a release from before they were recorded

    @property
    def cautions(self) -> list[str]:
        """What its controller's verdict does not say."""
        cautions = [self.comparison.verdict if self.comparison else "The model is not validated against any log."]
        if failing := [name for name, passed in self.verdicts.items() if not passed and name != self.controller]:
            cautions.append(f"Its C also holds {' and '.join(failing)}, which did not pass.")
        return cautions


def is_release(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / CHECKSUMS).is_file()


def open_with_manifest(folder: Path) -> Release:
    checksums = read_checksums(folder)
    verify(folder, checksums)
    manifest = read_manifest(folder)
    firmware = f"firmware/{manifest.project}"
    # An ECU's build takes in every C file, and so also one that was added.
    present = [path.relative_to(folder).as_posix() for path in sorted(folder.glob("c/**/[!.]*.[ch]"))]
    for name in (MANIFEST, firmware, *present):
        if name not in checksums:
            raise damaged(folder / name, f"is not in {CHECKSUMS}")
    files = library_files(folder, checksums)
    library = Library(
        manifest.project,
        manifest.build_id,
        manifest.controllers,
        files,
        manifest.interface,
        released_firmware=(folder / firmware).absolute(),
    )
    return Release(folder, library, manifest.verdicts, manifest.controller)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        version = _Versioned.model_validate_json(path.read_bytes()).format_version
        if version > FORMAT_VERSION:
            raise SwashplateError(f"{path}: format version {version} needs a newer Swashplate.")
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError:
        raise damaged(path) from None
