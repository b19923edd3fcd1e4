"""A program for the first release's interface sheet, compiled unchanged against that release's C and today's."""

import re
import struct
import subprocess
import tarfile

import numpy as np
import pytest

from swashplate.common.files import write_atomically
from swashplate.pil.host import HostController
from swashplate.plant.signals import Command, Mode, Status
from tests.firmware.programs import HERE, Tampered, at, untrained

MEASUREMENT, COMMAND = struct.Struct("7f4I"), struct.Struct("3f3I4f2I")
FLAGS = ("-std=c99", "-ffp-contract=off")
DRIVE = "time_s,speed_ref_kmh,fault_restart 0,0,1 0.05,0,0 1,0,0 1,8,0 9,8,0 9,0,0 16,0,0"


class Ecu:
    def __init__(self, process):
        self._process = process

    def reset(self, measurement, command):
        """It has just been switched on."""

    def step(self, measurement):
        self._process.stdin.write(MEASUREMENT.pack(*measurement))
        self._process.stdin.flush()
        return Command(*COMMAND.unpack(self._process.stdout.read(COMMAND.size)))


class WithoutBrakes(HostController):
    """The first sheet had no request for a brake, so its ECU works none."""

    def step(self, measurement):
        return super().step(measurement)._replace(parking_brake_request=0)


def compiled(folder):
    subprocess.run(["cc", *FLAGS, "-c", *folder.glob("*.c")], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(pytestconfig.rootpath / "tests/released/format-1-tractor.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return compiled(folder / "build/tractor/c")


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    folder, (_, library) = tmp_path_factory.mktemp("today"), untrained("tractor")
    for name, text in library.files.items():
        write_atomically(folder / name, text)
    return compiled(folder)


@pytest.fixture(scope="module")
def scenario(tractor, tmp_path_factory):
    path = tmp_path_factory.mktemp("drive") / "drive.csv"
    path.write_text(DRIVE.replace(" ", "\n"))
    return tractor.scenario(str(path))


def drive(folder, law, project, scenario, change=lambda time_s, measurement: {}):
    strict = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-DCONTROLLER=tractor_{law}")
    sources = ["-I", folder, HERE / "released_ecu.c", *folder.glob("*.o")]
    subprocess.run(["cc", *FLAGS, *strict, *sources, "-lm", "-o", folder / "ecu"], check=True)
    with subprocess.Popen([folder / "ecu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        trace = project.loop.run(Tampered(Ecu(process), change, project.loop.sample_time_s), scenario)
    assert process.returncode == 0, "It wrote beyond a struct."
    return trace


@pytest.mark.parametrize("law", ["pi", "mpc"])
def test_it_drives_as_before_and_gets_the_commands_that_were_tested(released, today, tractor, scenario, law):
    before, now = (drive(folder, law, tractor, scenario) for folder in (released, today))
    assert at(now, "speed_kmh", 0.9, 8.9, 15.9) == pytest.approx(at(before, "speed_kmh", 0.9, 8.9, 15.9), abs=0.2)
    assert np.array_equal(now["mode"], before["mode"]) and now["speed_kmh"].max() > 7.9
    in_sil = tractor.loop.run(WithoutBrakes(untrained("tractor")[1], law), scenario)
    assert [each[:12] for each in now.commands()] == [each[:12] for each in in_sil.commands()]


def test_it_gets_the_new_safety(released, today, tractor, scenario):
    def broken_wire_at_a_crawl(time_s, measurement):
        return {"speed_ref_kmh": measurement.speed_ref_kmh / 8, "motor_rpm": measurement.motor_rpm * (time_s < 4)}

    before, now = (drive(folder, "pi", tractor, scenario, broken_wire_at_a_crawl) for folder in (released, today))
    assert now["speed_kmh"].max() <= 1 + 0.5 < before["speed_kmh"].max()
    assert (before["status"][-1], now["status"][-1]) == (Status.OK, Status.IMPLAUSIBLE)
    assert now["mode"][-1] == Mode.FALLBACK and now["pump_cc"][-1] == 0


def test_the_inputs_are_the_same_and_the_outputs_and_codes_only_gained_more_at_their_end(released, today):
    before, now = ((folder / "tractor_signals.h").read_text(encoding="utf-8") for folder in (released, today))

    def fields(header, record):
        return re.findall(r"^ +(\w+ \w+);", re.search(rf"{{([^{{]*)}} tractor_{record};", header)[1], re.M)

    assert fields(now, "measurement") == fields(before, "measurement")
    assert fields(now, "command")[:12] == fields(before, "command")
    macros = [set(re.findall(r"#define (\w+ \S+)", header)) for header in (before, now)]
    assert len(macros[0]) > 15 and macros[0] <= macros[1]
