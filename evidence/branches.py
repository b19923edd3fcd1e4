"""Whether the unit tests take each condition of the safety code both ways, as llvm-cov counts them."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from swashplate.workflow.release.evidence import Check, safety_files
from tests.safety.binding import BUILDS, PROJECTS, Firmware, kind_of

from .findings import Outcome, source_line
from .programs import folder_of, output_of, version_of
from .unit_tests import must_pass, safety_fingerprints, unit_tests

_COMPILER = ("clang", "-fprofile-instr-generate=/dev/null", "-fcoverage-mapping")
_WRITER = """
void __llvm_profile_set_filename(const char *name);
int __llvm_profile_write_file(void);
void write_profile(const char *name)
{
    __llvm_profile_set_filename(name);
    __llvm_profile_write_file();
    __llvm_profile_set_filename("/dev/null"); /* It is written again at exit. */
}
"""

# A file, a line, a column and an outcome.
Branch = tuple[str, int, int, bool]


def _counts(build: Firmware, kind: str, folder: Path) -> Iterator[tuple[Branch, int]]:
    build.ffi.cdef("void write_profile(const char *name);")
    build.library.write_profile(bytes(folder / "profile"))
    output_of("llvm-profdata", "merge", "profile", "--output=merged", folder=folder)
    report = output_of("llvm-cov", "export", build.path, "--instr-profile=merged", folder=folder)
    sources = safety_files(kind)
    for file in json.loads(report)["data"][0]["files"]:
        if source := sources.get(Path(file["filename"]).name):
            for line, column, _, _, when_true, when_false, *_ in file["branches"]:
                yield (source, source_line(line), column, True), when_true
                yield (source, source_line(line), column, False), when_false


def branch_counts() -> Counter[Branch]:
    """Sums over a new build and tests that share no state, so that neither their order nor an earlier run counts."""
    counts: Counter[Branch] = Counter()
    with ExitStack() as stack:
        folders = {name: stack.enter_context(folder_of({})) for name in BUILDS}
        builds = {name: Firmware(name, folders[name], _COMPILER, {"writer.c": _WRITER}) for name in BUILDS}
        for test in unit_tests(builds):
            must_pass(test)
        for name in BUILDS:
            for branch, count in _counts(builds[name], kind_of(name), folders[name]):
                counts[branch] += count
    return counts


def check_branches() -> Outcome:
    counts = branch_counts()
    missed = [branch for branch, count in sorted(counts.items()) if count == 0]
    check = Check(
        title="Every branch of the monitor and the input checks is taken by a unit test",
        tool=f"llvm-cov {version_of('llvm-cov')}",
        projects=list(PROJECTS.values()),
        result=f"{len(counts) - len(missed)} of {len(counts)} branches",
        files=safety_fingerprints(),
        safety_only=True,
    )
    return Outcome(check, [f"{file}:{line}:{column}: never {str(way).lower()}" for file, line, column, way in missed])
