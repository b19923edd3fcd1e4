"""The invariants, on seeded inputs: they hold, and they catch mistakes."""

import os
import re
import subprocess

import pytest

from tests.firmware.fuzz_inputs import seeded_inputs
from tests.firmware.programs import HERE
from tests.sanitized import COVERAGE, compiler, firmware_objects

INPUTS = 6000
MISTAKES = [
    (
        "limits",
        "    impose(limits, QUICK_LIMIT_AUTHORITY",
        "    if (0) impose(limits, QUICK_LIMIT_AUTHORITY",
        "authority",
    ),
    (
        "machine",
        "within = sp_clamp(rate, machine->limits.rate.min, machine->limits.rate.max)",
        "within = rate",
        "acceleration|authority",
    ),
    ("supervisor", " && sp_machine_at_rest(&supervisor->machine)", "", "arming"),
    ("supervisor", "sp_clamp(wanted, last - step, last + step)", "wanted", "outputs"),
    ("health", "(driving && sp_has_failed(signal))", "false", "arming"),
    ("machine", "sp_min(rate, -least_rate)", "(rate + least_rate + 1.0f)", "stop"),
    ("health", "if (demand_good) {", "if (demand_good && !health->motor_speed.latched) {", "authority|neutral"),
]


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
