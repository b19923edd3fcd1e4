"""cppcheck's addon for MISRA C:2012, on all the C that goes into an ECU."""

import re
from collections.abc import Mapping

from swashplate.codegen.controllers.library import Library
from swashplate.common.compiler import Sources
from swashplate.workflow.release.evidence import Check, fingerprints, production_files, unprefixed

from .findings import Finding, Outcome, mismatches, read_explanations, reasons, source_line
from .programs import folder_of, output_of, units, version_of

_OPTIONS = (
    "--quiet",
    "--addon=misra.json",
    "--std=c99",
    "--platform=arm32-wchar_t4",
    "-DPRODUCTION",  # With any definition, cppcheck checks that one configuration: the portable C, without `_start`.
    "--template={file}:{line}:{id}",
    "--output-file=found.txt",
)
# Of findings with the same text, cppcheck reports one a line, and a deviation would hide the rest. MISRA's own texts
# are not free, so each rule gets its number as its text.
_NUMBERS = [f"{section}.{rule}" for section in range(1, 23) for rule in range(1, 23)]
_ADDON = {
    "misra.json": '{"script": "misra.py", "args": ["--rule-texts=rules.txt"]}',
    "rules.txt": "Appendix A Summary of guidelines\n" + "".join(f"Rule {each}\nNumber {each}\n" for each in _NUMBERS),
}


def violations(files: Sources, prefix: str) -> set[Finding]:
    """The key is the rule's number, or the name of whatever kept cppcheck from reading a file."""
    with folder_of({**files, **_ADDON}) as folder:
        output_of("cppcheck", *_OPTIONS, *units(files), folder=folder)
        found = re.findall(r"^(.*):(\d+):(?:misra-c2012-)?(.*)$", (folder / "found.txt").read_text("utf-8"), re.M)
    return {Finding(unprefixed(file, prefix), source_line(int(line)), rule) for file, line, rule in found}


def check_misra(libraries: Mapping[str, Library], more: Mapping[str, Sources]) -> Outcome:
    """`more` has other files that go with some of the libraries: a vehicle's J1939 node."""
    found = set[Finding]()
    for project, library in libraries.items():
        found |= violations({**production_files(library), **more.get(project, {})}, library.prefix)
    explanations = read_explanations("misra")
    check = Check(
        title="MISRA C:2012, as far as cppcheck checks it",
        tool=f"cppcheck {version_of('cppcheck')}",
        projects=list(libraries),
        result=f"{len(found)} findings, under deviations from {len({each.key for each in found})} rules",
        explanations=reasons(found, explanations),
        files=fingerprints(*libraries.values()),
    )
    return Outcome(check, mismatches(found, explanations))
