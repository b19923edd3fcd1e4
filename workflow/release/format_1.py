"""A results folder of Swashplate 0.1.0, as a release. Its C is the only record of its interface."""

import re
from pathlib import Path

from swashplate.codegen.controllers.interface import Fields, Interface
from swashplate.codegen.controllers.library import Library
from swashplate.workflow.store.stamps import Stamp

from .checksums import damaged, verify
from .frozen import Release, library_files
from .verdicts import verdict_in

_CONTROLLERS = ("pi", "ann-paper", "ann", "mpc")  # every build of that version had these, in this order


def holds_format_1_code(folder: Path) -> bool:
    """No later version generates a file of this name."""
    return any(folder.glob("c/*_ann_paper_data.c"))


def open_format_1(folder: Path) -> Release:
    checksums = _checksums(folder / ".stages/codegen.json")
    verify(folder, checksums)
    files = library_files(folder, checksums)
    prefixes = [found[1] for name in files if (found := re.fullmatch(r"board/(\w+)_catalog\.c", name))]
    if not prefixes:
        raise damaged(folder / ".stages/codegen.json")
    prefix = prefixes[0]
    (build_id,) = re.findall(r'= "(\w+)";', files[f"board/{prefix}_catalog.c"])
    library = Library(prefix, build_id, _CONTROLLERS, files, _interface(prefix, files))
    return Release(folder, library, verdict_in([folder], build_id, least_runs={}))


def _checksums(path: Path) -> dict[str, str]:
    if stamp := Stamp.read(path):
        return stamp.files
    raise damaged(path)


def _interface(prefix: str, files: dict[str, str]) -> Interface:
    header = files[f"{prefix}_signals.h"]
    macros = dict(re.findall(rf"#define {prefix.upper()}_(\w+) ([\d.]+)", header + files[f"{prefix}_sizes.h"]))
    structs = {name: body for body, name in re.findall(rf"typedef struct {{(.*?)}} {prefix}_(\w+);", header, re.DOTALL)}

    def fields(record: str) -> Fields:
        return {name: kind for kind, name in re.findall(r"^ +(float|uint32_t) (\w+);", structs[record], re.MULTILINE)}

    def codes(start: str) -> dict[str, int]:
        return {name.removeprefix(start): int(value) for name, value in macros.items() if name.startswith(start)}

    return Interface(
        machine="vehicle" if macros["VEHICLE"] == "1" else "rig",
        sample_time_s=float(macros["SAMPLE_TIME_S"]),
        measurement=fields("measurement"),
        command=fields("command"),
        codes={"mode": codes("MODE_"), "status": codes("STATUS_")},
    )
