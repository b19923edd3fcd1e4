"""A release's EVIDENCE.md: the stored summary of `make evidence`, and how far it is of this release's C."""

import re
from pathlib import Path

from pydantic import BaseModel

from swashplate.codegen.c_text import FIRMWARE
from swashplate.codegen.controllers.library import Library

EVIDENCE = "EVIDENCE.md"
SUMMARY = Path(__file__).with_name("evidence.json")
# The safety code, below firmware/ and by the kind of machine: the monitor, and the input checks.
_SHARED = ("drive/sp_debounce.h", "drive/sp_scalar.h")
_SAFETY_CODE = {"vehicle": ("monitor/*", "drive/inputs/*", *_SHARED), "rig": ("drive/rig/sp_machine.h", *_SHARED)}
_INTRODUCTION = """\
# Evidence about the C

**These checks were not run on this release** (build {build_id}). They were run on the C that Swashplate generates for
its own small test projects, which have other parameters, nets and tables. Under each check are the files of `c/` that
differ from those checked, apart from the project's name. A result says nothing of those files, and Eva's holds only
for the controllers that it names, in the whole build that it analysed. Swashplate's docs/design/evidence.md has the
methods and their limits.

This claims no ISO 13849 or ISO 25119 performance level, and no compliance with MISRA C.
"""


class Check(BaseModel, frozen=True):
    title: str
    tool: str
    projects: list[str]
    result: str
    explanations: list[str] = []
    files: list[str]  # the fingerprints of the C that it saw
    safety_only: bool = False  # it is about the monitor and the input checks, and not about all that goes into an ECU


class Summary(BaseModel, frozen=True):
    checks: list[Check]


def production_files(library: Library) -> dict[str, str]:
    """Swashplate's own files that go into an ECU: neither board/ nor osqp/."""
    return {name: text for name, text in library.files.items() if "/" not in name}


def safety_files(kind: str) -> dict[str, str]:
    """The path below firmware/ of each safety file, by its name among the generated files."""
    paths = sorted(path for pattern in _SAFETY_CODE[kind] for path in FIRMWARE.glob(pattern))
    return {path.name: path.relative_to(FIRMWARE).as_posix() for path in paths}


def unprefixed(text: str, prefix: str) -> str:
    return re.sub(rf"\b{prefix}_(gear\d_)?", "sp_", text)


def _fingerprint(name: str, library: Library) -> str:
    """A generated file's first line has a digest of its text from before it got the project's name."""
    digest = re.findall(r"from inputs (\w+)", library.files[name])[0]
    return f"{unprefixed(name, library.prefix)} {digest}"


def fingerprints(*libraries: Library) -> list[str]:
    return sorted({_fingerprint(name, library) for library in libraries for name in production_files(library)})


def evidence_text(library: Library, summary: Summary) -> str:
    sections = [_section(check, library) for check in summary.checks]
    return "\n".join([_INTRODUCTION.format(build_id=library.build_id), *sections])


def stored_summary() -> Summary:
    return Summary.model_validate_json(SUMMARY.read_bytes())


def _section(check: Check, library: Library) -> str:
    names, scope = sorted(production_files(library)), "files that go into an ECU"
    if check.safety_only:
        safety = safety_files(library.interface.machine)
        names, scope = (
            [name for name in names if unprefixed(name, library.prefix) in safety],
            "files of the monitor and the input checks",
        )
    unseen = [f"`{name}`" for name in names if _fingerprint(name, library) not in check.files]
    lines = [
        f"## {check.title}\n",
        f"{check.tool}, on {' and '.join(check.projects)}: {check.result}.\n",
        f"Of this release's {len(names)} {scope}, {len(names) - len(unseen)} have a text that it saw.",
        f"**Not checked:** {', '.join(unseen)}.\n" if unseen else "",
        *(f"- {each}" for each in check.explanations),
    ]
    return "\n".join(lines).rstrip() + "\n"
