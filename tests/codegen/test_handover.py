"""The folder that `codegen` leaves, used as an ECU team would: copied away, and with their own compilers."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from swashplate.controller.designs import CONTROLLERS
from swashplate.pil.host import HostController
from swashplate.plant.signals import Command, Measurement, Mode, Status
from swashplate.workflow.stages.key_on_drive import key_on_drive
from tests.tools import needing

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror"
ALL_BUT_MAIN = "-std=c99 -O2 -ffp-contract=off -c *.c selftest/quick_*.c"


@pytest.fixture
def folder(quick_c, tmp_path):
    return shutil.copytree(quick_c, tmp_path / "our ecu", ignore=shutil.ignore_patterns("board"))


def shell(folder, command):
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=False)


def succeeds(folder, command):
    result = shell(folder, command)
    assert result.returncode == 0 and not result.stderr, result.stdout + result.stderr
    return result.stdout


def from_sheet(folder, pattern):
    return re.search(pattern, (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]


def self_test(folder, compiler, flags="", runner=""):
    """The sheet's own command, with another compiler. Later flags override the sheet's."""
    command = from_sheet(folder, r"```sh\ncc (.*?)\n```")
    return f"{compiler} " + command.replace(" && ", f" {flags} && {runner} ")


@pytest.mark.parametrize("compiler", [needing("gcc"), needing("clang")])
def test_the_self_test_builds_without_a_warning_and_passes(folder, compiler):
    assert succeeds(folder, self_test(folder, compiler, STRICT)).count("PASS") == len(CONTROLLERS)
    assert not re.search(r" quick_(pi|ann|mpc|supervisor)_start\n", succeeds(folder, "nm selftest/run"))


@pytest.mark.needs("arm-none-eabi-gcc", "arm-linux-gnueabihf-gcc", "qemu-arm")
def test_objects_for_a_cortex_m4f_build_and_pass(folder):
    flags = from_sheet(folder, r"Cortex-M4F: `(.*?)`")
    succeeds(folder, f"arm-none-eabi-gcc {STRICT} {flags} {ALL_BUT_MAIN}")
    # The same Thumb-2 and VFPv4 objects, under a Linux program that can print.
    run = "-static selftest/main.c *.o -Wl,--no-warn-mismatch,-z,noexecstack -lm && qemu-arm -cpu cortex-a15 a.out"
    assert succeeds(folder, f"arm-linux-gnueabihf-gcc {run}").count("PASS") == len(CONTROLLERS)


@pytest.mark.needs("arm-linux-gnueabihf-gcc", "qemu-arm")
def test_it_fails_where_multiply_and_add_are_fused(folder):
    flags = "-static -mfpu=vfpv4 -ffp-contract=fast"
    result = shell(folder, self_test(folder, "arm-linux-gnueabihf-gcc", flags, "qemu-arm -cpu cortex-a15"))
    assert result.returncode != 0 and re.search(r"ann: FAIL, \d+ of \d+ commands differ", result.stdout)


@pytest.mark.parametrize("flag", ["-ffast-math", "-ffinite-math-only"])
def test_flags_that_remove_the_checks_for_nan_do_not_compile(folder, flag):
    assert "checks for NaN" in shell(folder, f"cc -fsyntax-only {flag} *.c").stderr


@pytest.mark.parametrize("compiler", [needing("g++"), needing("clang++")])
def test_the_sheets_example_builds_as_cpp(folder, compiler):
    main = "int main() { quick_measurement m = {}; quick_command c; at_key_on(); every_period(&m, &c); return CHECK; }"
    main = main.replace("CHECK", "c.mode != QUICK_MODE_STOPPED || quick_ann_selftest().differing != 0")
    example = from_sheet(folder, r"```c\n(.*?)```")
    (folder / "ecu.cpp").write_text(f'{example}\n#include "selftest/quick_selftest.h"\n{main}\n')
    succeeds(folder, f"cc {ALL_BUT_MAIN} -O0")
    succeeds(folder, f"{compiler} -std=c++11 {STRICT} ecu.cpp *.o && ./a.out")


def test_the_sheet_lists_every_signal_with_the_machines_figures(folder):
    sheet = (folder / "README.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `(\w+)` \| `(?:float|uint32_t)`", sheet, re.M) == [*Measurement._fields, *Command._fields]
    assert "| `motor_cc` | `float` | cm³/rev | 68 to 160 |" in sheet and "**100 ms**" in sheet
    assert "Deadband" not in sheet and "limp-home |" not in sheet


def test_a_vehicles_sheet_has_what_its_ecu_must_look_after(quick_forwarder):
    _ = quick_forwarder.library
    machine = quick_forwarder.project.machine.sheet
    sheet = (quick_forwarder.folder.path / "c/README.md").read_text(encoding="utf-8")
    assert "Pass NaN" in sheet and f"deadband of {machine.swash.deadband_pct:g} %" in sheet
    assert re.findall(r"^\| `(\w+)` .* If it fails: limp-home", sheet, re.M) == [
        "pressure_bar",
        "pump_rpm",
        "motor_rpm",
    ]
    macros = set(re.findall(r"`(QUICK_(?:MODE|STATUS|LIMIT|WEAR|FINDING|FAILED(?!_CONTROL_))_\w+)`", sheet))
    assert macros == set(re.findall(r"#define (QUICK_\w+) \d+u", quick_forwarder.library.files["quick_signals.h"]))


@pytest.mark.parametrize("controller", ["pi", "ann", "mpc"])
def test_a_vehicles_vectors_go_through_key_on_the_law_the_limp_home_and_a_stop(quick_forwarder, controller):
    project = quick_forwarder.project
    drive = key_on_drive(project.families, project.loop.sample_time_s)
    modes = project.loop.run(HostController(quick_forwarder.library, controller), drive)["mode"]
    in_turn = modes[np.flatnonzero(np.diff(modes, prepend=-1))].tolist()
    assert in_turn[:4] == [Mode.STOPPED, Mode.RUNNING, Mode.FALLBACK, Mode.STOPPING]


def test_a_vehicles_self_test_passes(quick_forwarder, tmp_path):
    _ = quick_forwarder.library
    folder = shutil.copytree(quick_forwarder.folder.path / "c", tmp_path / "our ecu")
    assert succeeds(folder, self_test(folder, "cc", STRICT)).count("PASS") == 2 * len(
        quick_forwarder.library.controllers
    )


def test_resume_says_whether_the_state_was_kept(folder):
    (folder / "ecu.c").write_text(
        '#include <string.h>\n#include "quick_controllers.h"\n'
        "int main(void) { quick_pi pi; quick_measurement m = {0}; quick_command c; int resumed = 0;\n"
        "for (int byte = 0; byte < 256; byte++) { memset(&pi, byte, sizeof pi); resumed += quick_pi_resume(&pi); }\n"
        "quick_pi_step(&pi, &m, &c); return resumed != 0 || c.pump_cc != 0.0f || !quick_pi_resume(&pi); }\n"
    )
    succeeds(folder, "cc -std=c99 *.c -lm && ./a.out")


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_the_vectors_go_through_key_on_the_law_and_a_fault(quick, controller):
    project = quick.project
    trace = project.loop.run(HostController(quick.library, controller), key_on_drive(project.families, 0.1))
    assert not trace.failure and (trace["status"][0], trace["status"][-1]) == (Status.POWERED_UP, Status.OUT_OF_RANGE)
    assert len(set(trace["pump_cc"][trace["mode"] == Mode.RUNNING])) > 50
