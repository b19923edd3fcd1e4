"""The invariants, on seeded inputs: they hold, they catch mistakes, and the inputs reach all of the safety code."""

import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from swashplate.workflow.release.evidence import safety_files
from tests.firmware.fuzz_inputs import seeded_inputs
from tests.firmware.programs import DRIVE_MODULES, HERE
from tests.sanitized import COVERAGE, compiler, firmware_objects
from tests.tools import SANITIZERS

INPUTS = 6000
MISTAKES = [
    ("supervisor", "sp_clamp(wanted, now->low[i], now->high[i])", "wanted", "authority"),
    ("supervisor", "sp_is_number(decision->wanted[i]) ?", "true ?", "authority"),
    ("supervisor", " && sp_machine_at_rest(&supervisor->machine)", "", "arming"),
    ("supervisor", "    limit_outputs(last, command);", "", "outputs"),
    ("health", "(driving && sp_has_failed(signal))", "false", "arming"),
    ("machine", "sp_abs(machine->ramped_ratio) > sp_abs(last_ratio)", "false", "stop"),
    ("machine", "sp_min(direction * carried_rpm, room_rpm)", "direction * carried_rpm", "ramp|slowing"),
    ("machine", "limping ? 0.0f : leakage", "9.0f", "authority"),
    ("health", "if (demand_good) {", "if (demand_good && !health->motor_speed.latched) {", "ramp|slowing|neutral"),
]
# By the text of the line. No input that is not finite gets as far as `sp_within`; the rig has no limp-home; the
# standstill's switch has a case for every state; and only the drive function preloads. tests/safety takes all of these.
_WITHIN = "return quick_is_finite(value) && (value >= range->min) && (value <= range->max);"
UNREACHABLE = {
    "rig": (_WITHIN, "if (in_control(command) && (limping != QUICK_STATUS_OK)) {"),
    "vehicle": (_WITHIN, "default:", "} else if (command->pump_cc != 0.0f) { /* a preload that was broken off */"),
}


def run(program, inputs):
    environment = os.environ | {"LLVM_PROFILE_FILE": str(program.with_name("profile"))}
    return subprocess.run([program], input=inputs, env=environment, capture_output=True, timeout=600, check=False)


def build(chain, shared_folder, folder, *replacements):
    """Without the sanitizers, which make it some twenty times as slow. test_fuzz.py has them."""
    replaced = {path.stem for path in replacements}
    objects = [each for each in firmware_objects(chain, shared_folder, COVERAGE) if each.stem not in replaced]
    sources = ["-I", chain.folder.path / "c", HERE / "each_input.c", *replacements]
    subprocess.run([*compiler(COVERAGE), *sources, *objects, "-lm", "-o", folder / "program"], check=True)
    return folder / "program"


@pytest.fixture(scope="module")
def inputs():
    return seeded_inputs(INPUTS)


@pytest.fixture(scope="module", params=["quick", "quick_forwarder"])
def fuzzed(request, inputs, shared_folder, tmp_path_factory):
    chain = request.getfixturevalue(request.param)
    program = build(chain, shared_folder, tmp_path_factory.mktemp("fuzzed"))
    return chain, program, run(program, inputs)


def test_the_invariants_hold_for_every_law_and_any_input(fuzzed):
    *_, result = fuzzed
    assert result.returncode == 0, result.stderr[-300:].decode()
    assert result.stderr.count(b"input") == INPUTS


@pytest.mark.parametrize(("module", "right", "wrong", "invariant"), MISTAKES)
def test_a_mistake_breaks_an_invariant(
    quick_forwarder, inputs, shared_folder, tmp_path, module, right, wrong, invariant
):
    mutant, right, wrong = (
        tmp_path / f"quick_{module}.c",
        right.replace("sp_", "quick_"),
        wrong.replace("sp_", "quick_"),
    )
    source = quick_forwarder.library.files[mutant.name]
    assert right in source
    mutant.write_text(source.replace(right, wrong))
    result = run(build(quick_forwarder, shared_folder, tmp_path, mutant), inputs)
    assert re.search(f"Broken: ({invariant}):", result.stderr.decode()), result.stderr[-300:]


def branches(chain, program):
    """How often each was true and false, by its file and line."""
    kind = chain.project.machine.kind
    names = [name.replace("sp_", "quick_") for name in safety_files(kind)]
    names = [name for name in names if Path(name).stem.removeprefix("quick_") not in DRIVE_MODULES]
    merged, sources = program.with_name("merged"), [chain.folder.path / "c" / name for name in names]
    subprocess.run(["llvm-profdata", "merge", program.with_name("profile"), "-o", merged], check=True)
    report = subprocess.check_output(["llvm-cov", "export", program, f"-instr-profile={merged}", *sources])
    counts = defaultdict(lambda: np.zeros(2, int))
    for file in json.loads(report)["data"][0]["files"]:
        path = Path(file["filename"])
        lines = path.read_text(encoding="utf-8").splitlines()
        for line, column, _, _, when_true, when_false, *_ in file["branches"]:
            counts[path.name, line, column, lines[line - 1].strip()] += (when_true, when_false)
    return counts


@pytest.mark.needs(SANITIZERS, "llvm-cov")
def test_the_inputs_take_every_branch_of_the_safety_code_both_ways(fuzzed):
    chain, program, _ = fuzzed
    counts = branches(chain, program)
    assert len(counts) > 50
    excused = UNREACHABLE[chain.project.machine.kind]
    missed = [f"{place}: {each}" for place, each in counts.items() if not each.all() and place[-1] not in excused]
    assert not missed, "\n".join(missed)
