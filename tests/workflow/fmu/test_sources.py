"""The FMUs as source code: with the standard's headers, and several in one program."""

import re
import subprocess
from pathlib import Path

import fmpy
import pytest

from swashplate import Chain
from tests.workflow.fmu.importer import HOST, Instance, runs_here, unpacked

pytestmark = [runs_here, pytest.mark.needs("gcc")]
FMPYS_HEADERS = Path(fmpy.__file__).parent / "c-code"  # the standard's, but they add no prefix
# Takes a step in each FMU, and prints the variable with a given value reference.
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
#include "fmi2FunctionTypes.h"

static void logger(void *environment, fmi2String name, fmi2Status status, fmi2String category, fmi2String text, ...)
{
    exit(1);
}

#define RUN(prefix, guid, input, value, output) { \\
    fmi2InstantiateTYPE prefix##fmi2Instantiate; \\
    fmi2EnterInitializationModeTYPE prefix##fmi2EnterInitializationMode, prefix##fmi2ExitInitializationMode; \\
    fmi2SetRealTYPE prefix##fmi2SetReal; \\
    fmi2DoStepTYPE prefix##fmi2DoStep; \\
    fmi2GetRealTYPE prefix##fmi2GetReal; \\
    fmi2Component fmu = prefix##fmi2Instantiate("one", fmi2CoSimulation, guid, "", &callbacks, 0, 0); \\
    prefix##fmi2EnterInitializationMode(fmu); \\
    prefix##fmi2ExitInitializationMode(fmu); \\
    prefix##fmi2SetReal(fmu, &(unsigned){input}, 1, &(double){value}); \\
    prefix##fmi2DoStep(fmu, 0.0, 1.0, 1); \\
    prefix##fmi2GetReal(fmu, &(unsigned){output}, 1, &result); \\
    printf("%%.17g\\n", result); }

int main(void)
{
    const fmi2CallbackFunctions callbacks = {logger, calloc, free};
    double result;
%s
}
"""


def compiled(folder, *flags):
    units = fmpy.read_model_description(folder).buildConfigurations[0].sourceFileSets[0].sourceFiles
    command = ["gcc", "-std=c99", "-ffp-contract=off", "-Werror", *flags, *units, "-r", "-o", "all.o"]
    subprocess.run(command, cwd=Path(folder, "sources"), check=True)
    return Path(folder, "sources/all.o")


def external_names(file):
    listing = subprocess.run(["nm", "-gP", "--defined-only", file], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^_?(\w+) ", listing, re.M)


def test_any_of_them_link_into_one_program_and_run_there(vehicle, rig, tmp_path):
    drive = vehicle.chain.fmu(tmp_path / "fmus", "pi", [HOST], drive=True)
    # The prefix, the FMU, an input with its value, and an output.
    fmus = [
        ("quick_plant_", vehicle.files[0], "pump_cc", 40, "speed_kmh"),
        ("quick_plant_drive_", drive["plant"], "engine_request_rpm", 1200, "pump_rpm"),
        ("quick_pi_", vehicle.files[1], "ratio_ref", 0.3, "pump_cc"),
        ("quick_pi_drive_", drive["controller"], "drive_pedal_pct", 0, "motor_cc"),
        ("twin_", vehicle.files[0], "pump_cc", -40, "speed_kmh"),
        ("rig_", rig.files[1], "ratio_ref", 0.3, "pump_cc"),  # of another project with the same name
    ]
    objects, calls, expected = [], [], []
    for prefix, file, given, value, wanted in fmus:
        folder = unpacked(file)
        flags = [] if prefix == f"{Path(file).stem}_" else [f"-DFMI2_FUNCTION_PREFIX={prefix}"]
        objects.append(compiled(folder, *flags))
        assert [name for name in external_names(objects[-1]) if not name.startswith(prefix)] == []
        binary = Instance(folder).start()
        expected.append(binary.step(1, **{given: value})[wanted])
        into, out_of = (binary.variables[name].valueReference for name in (given, wanted))
        calls.append(f'RUN({prefix}, "{binary.description.guid}", {into}, {value}, {out_of})')
    (tmp_path / "main.c").write_text(PROGRAM % "\n".join(calls))
    subprocess.run(["gcc", f"-I{FMPYS_HEADERS}", "main.c", *objects, "-lm", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, text=True, check=True).stdout
    assert all(expected) and [float(line) for line in printed.split()] == pytest.approx(expected, rel=1e-4)


def test_osqps_names_take_the_prefix_too_and_its_files_are_unchanged(quick, tmp_path):
    (tmp_path / "osqp.toml").write_text(Path(quick.project.source).read_text() + '[mpc]\nboard_solver = "osqp"\n')
    folder = unpacked(
        Chain(tmp_path / "osqp.toml", tmp_path / "out").fmu(tmp_path / "fmus", "mpc", [HOST])["controller"]
    )
    names = external_names(compiled(folder))
    assert any("osqp_solve" in name for name in names) and all(name.startswith("quick_mpc_") for name in names)
    assert "names.h" not in Path(folder, "sources/c/osqp/osqp_api.c").read_text()


def test_the_importers_header_decides_the_names_and_checks_each_signature(rig):
    """FMPy builds a shared library with no macro but its header's, as here."""
    folder = unpacked(rig.files[0])
    (library,) = Path(folder).glob("binaries/*/*")
    library.unlink()
    command = ["gcc", "-Werror", f"-I{FMPYS_HEADERS}", "-shared", "-fPIC", "fmi2.c", "-lm", "-o", library]
    subprocess.run(command, cwd=Path(folder, "sources"), check=True)
    expected = Instance(rig.plant).start().step(1, pump_cc=40)
    assert Instance(folder).start().step(1, pump_cc=40) == pytest.approx(expected, rel=1e-4)
