"""Frama-C's Eva: no run-time error in a controller's calls, whatever the bits of its inputs."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2

from swashplate import SwashplateError
from swashplate.codegen.c_text import prefixed
from swashplate.codegen.controllers.library import Library
from swashplate.common.compiler import Sources
from swashplate.workflow.release.evidence import Check, fingerprints, production_files, unprefixed

from .findings import Finding, Outcome, mismatches, read_explanations, reasons, source_line
from .programs import folder_of, output_of, units, version_of

CONTROLLERS = ("ann", "pi")
_CALLER = Path(__file__).with_name("eva_caller.c.j2")
_OPTIONS = (
    "-machdep=x86_32",  # the sizes of a Cortex-M's types
    "-kernel-warn-key=annot:missing-spec=abort",  # or a function whose file is missing would be trusted
    "-warn-special-float=none",  # NaN and infinity are values like any other, until one is converted to an integer
    "-eva",
    "-eva-no-print",
    "-eva-min-loop-unroll=64",  # more than the units of a layer
)
# How many paths Eva keeps apart in each. With fewer it forgets, say, that a law runs only once it has its inputs.
_PATHS = {"supervisor_step": 8}
_SOUND = ("Valid", "Considered valid", "Dead")
_RETURNED = "Frama_C_show_each_returned"


class Analysis(NamedTuple):
    alarms: set[Finding]
    statements: int  # of the functions that it entered
    reached: int


def analyse(files: Sources, prefix: str, *options: str) -> Analysis:
    """One of the files has `main`, whose last call is to `Frama_C_show_each_returned`."""
    with folder_of(files) as folder:
        log = output_of("frama-c", *units(files), *_OPTIONS, *options, "-then", "-report-csv=eva.csv", folder=folder)
        with (folder / "eva.csv").open(encoding="utf-8") as file:
            properties = list(csv.DictReader(file, delimiter="\t"))
    if f"{_RETURNED}:" not in log:
        raise SwashplateError(f"Eva found no way to the end of main, and so has shown nothing:\n{log[-2000:]}")
    alarms = {_alarm(row, prefix) for row in properties if row["status"] not in _SOUND and row["function"] != _RETURNED}
    ((reached, statements),) = re.findall(r"(\d+) statements reached \(out of (\d+)\)", log)
    return Analysis(alarms, int(statements), int(reached))


def _alarm(row: dict[str, str], prefix: str) -> Finding:
    # Frama-C numbers the functions and variables that share a name.
    key = unprefixed(re.sub(r"_\d+\b", "", f"{row['function']}: {row['property']}"), prefix)
    return Finding(unprefixed(row["file"], prefix), source_line(int(row["line"])), key)


def analyse_controllers(library: Library) -> Analysis:
    files, prefix, gears = production_files(library), library.prefix, library.interface.gears
    controllers = [name for name in CONTROLLERS if name in library.controllers]
    caller = jinja2.Template(_CALLER.read_text(encoding="utf-8")).render(controllers=controllers, gears=gears)
    copies = [prefix, *(f"{prefix}_gear{gear}" for gear in range(2, gears + 1))]
    paths = ",".join(f"{copy}_{function}:{count}" for copy in copies for function, count in _PATHS.items())
    return analyse(files | prefixed({"main.c": caller}, prefix), prefix, f"-eva-slevel-function={paths}")


def check_eva(libraries: Mapping[str, Library]) -> Outcome:
    """`libraries` are keyed by their projects."""
    alarms, statements, reached = zip(*map(analyse_controllers, libraries.values()), strict=True)
    found = Analysis(set().union(*alarms), sum(statements), sum(reached))
    explanations = read_explanations("eva")
    names = " and ".join(f"`{name}`" for name in CONTROLLERS)
    check = Check(
        title=f"No run-time error in {names}, alone and from pedal to valve, for any input bits",
        tool=f"Frama-C {version_of('frama-c')} (Eva)",
        projects=list(libraries),
        result=f"{found.reached:,} of {found.statements:,} statements reached; alarms: {len(found.alarms)}",
        explanations=reasons(found.alarms, explanations),
        files=fingerprints(*libraries.values()),
    )
    return Outcome(check, mismatches(found.alarms, explanations))
