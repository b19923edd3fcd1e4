"""Whether the unit tests notice mistakes in the monitor and the input checks.

All mutants are compiled at once, each behind a switch. Each is then tried in a process of its own, on those of its
module's own tests that reach it, until one fails.
"""

import os
import signal
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swashplate import SwashplateError
from swashplate.workflow.release.evidence import Check, safety_files
from tests.safety.binding import BUILDS, FLAGS, KINDS, PROJECTS, Firmware, kind_of, library_of

from .findings import Finding, Outcome, mismatches, read_explanations, reasons, source_line
from .mutants import Mutant, mutants_of, with_switches
from .programs import folder_of, version_of
from .unit_tests import UnitTest, must_pass, safety_fingerprints, unit_tests

LEAST_KILLED = 0.98
# A mutant that leaves a variable unset, or an array, then does the same in every run.
_COMPILER = ("clang", "-w", "-ftrivial-auto-var-init=pattern", "-fsanitize=array-bounds", "-fsanitize-trap=all")
_DECLARATIONS = "extern int mutant; extern char reached[];"
_SWITCH = f"#include <stdbool.h>\n{_DECLARATIONS}\n#define MUTATED(number) (reached[number] = 1, mutant == number)\n"
_NO_MUTANT = -1
_ENDLESS_AFTER_S, _ENDLESS_FACTOR = 0.5, 10  # of processor time: this, and so many times what the test takes


class _Placed(NamedTuple):
    source: str  # below firmware/
    mutant: Mutant


class _Traced(NamedTuple):
    test: UnitTest
    reached: frozenset[int]
    duration_s: float


def _mutants(sources: Collection[str]) -> list[_Placed]:
    """Of every line that any build compiles."""
    found: set[_Placed] = set()
    for build in BUILDS:
        with folder_of(library_of(build).files) as folder:
            for name, source in safety_files(kind_of(build)).items():
                if source in sources:
                    found |= {_Placed(source, mutant) for mutant in mutants_of(folder / name, *FLAGS)}
    return sorted(found)


def _switchable(build: str, mutants: Sequence[_Placed], folder: Path) -> Firmware:
    files = {"switch.c": f"int mutant = {_NO_MUTANT}; char reached[{len(mutants)}];"}
    for name, source in safety_files(kind_of(build)).items():
        own = [(number, each.mutant) for number, each in enumerate(mutants) if each.source == source]
        files[name] = _SWITCH + with_switches(library_of(build).files[name], own)
    firmware = Firmware(build, folder, _COMPILER, files)
    firmware.ffi.cdef(_DECLARATIONS.replace("[]", f"[{len(mutants)}]"))
    return firmware


def _traced(test: UnitTest, builds: Mapping[str, Firmware]) -> _Traced:
    flags = [np.frombuffer(build.ffi.buffer(build.library.reached), np.uint8) for build in builds.values()]
    for each in flags:
        each[:] = 0
    start_s = time.process_time()
    must_pass(test)
    return _Traced(test, frozenset(np.flatnonzero(sum(flags)).tolist()), time.process_time() - start_s)


def _survives(number: int, traces: Iterable[_Traced], builds: Mapping[str, Firmware]) -> bool:
    """A mutant that crashes or never returns is killed too."""
    child = os.fork()
    if child == 0:
        try:
            for build in builds.values():
                build.library.mutant = number
            for trace in traces:
                signal.setitimer(signal.ITIMER_VIRTUAL, _ENDLESS_AFTER_S + _ENDLESS_FACTOR * trace.duration_s)
                trace.test.run()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _own_tests(number: int, source: str, traces: Iterable[_Traced]) -> list[_Traced]:
    """Those of test_monitor*.py for sp_monitor*.c that reach the mutant, the quickest first."""
    module = Path(source).stem.split("_")[1]
    own = [trace for trace in traces if trace.test.module.startswith(module) and number in trace.reached]
    return sorted(own, key=lambda trace: trace.duration_s)


def _survivors(mutants: Sequence[_Placed]) -> list[Finding]:
    with ExitStack() as stack:
        builds = {name: _switchable(name, mutants, stack.enter_context(folder_of({}))) for name in BUILDS}
        traces = [_traced(test, builds) for test in unit_tests(builds)]
        return [
            Finding(source, source_line(mutant.line), mutant.key)
            for number, (source, mutant) in enumerate(mutants)
            if _survives(number, _own_tests(number, source, traces), builds)
        ]


def check_mutants(only: Collection[str] = ()) -> Outcome:
    """`only` are files below firmware/. The least share is asked only of all files together."""
    mutants = _mutants(only or {source for kind in KINDS for source in safety_files(kind).values()})
    if without := set(only) - {each.source for each in mutants}:
        raise SwashplateError(f"firmware/{min(without)} is no file with functions. Name one as monitor/sp_monitor.c.")
    survivors = _survivors(mutants)
    explanations = [each for each in read_explanations("mutants") if not only or each.files in only]
    killed = len(mutants) - len(survivors)
    check = Check(
        title="The unit tests notice mistakes that are planted in the monitor and the input checks",
        tool=f"clang {version_of('clang')}",
        projects=list(PROJECTS.values()),
        result=f"{killed:,} of {len(mutants):,} mutants killed ({100 * killed / len(mutants):.1f} %)",
        explanations=reasons(survivors, explanations),
        files=safety_fingerprints(),
        safety_only=True,
    )
    too_few = not only and killed < LEAST_KILLED * len(mutants)
    shortfall = [f"Fewer than {100 * LEAST_KILLED:g} % of the mutants were killed"] if too_few else []
    return Outcome(check, mismatches(survivors, explanations) + shortfall)
