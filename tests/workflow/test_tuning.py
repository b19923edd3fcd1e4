"""`[tuning]`, from the project file to SIL, PIL, the handed-over C and a release."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from swashplate import Chain, SwashplateError
from swashplate.common.files import write_atomically
from swashplate.plant.drive_signals import Currents, DriveInputs, DriveOutputs
from swashplate.plant.signals import Command, layout
from swashplate.workflow.project.project import load_project
from swashplate.workflow.release.checksums import write_checksums
from swashplate.workflow.release.manifest import Manifest
from swashplate.workflow.stages.study import differing_samples
from swashplate.workflow.store.stamps import stamps_of
from tests.codegen.test_handover import STRICT, from_sheet, self_test, succeeds
from tests.firmware.programs import HERE
from tests.tools import needing

TUNING = "[tuning]\nacceleration_m_s2 = 0.5\nreverse_speed_kmh = 5\npi_ki_per_s = 0.35\nforward_end_ma = 1230\n"
RESTART = (
    "time_s,direction,drive_pedal_pct,fault_restart\n0,0,0,0\n1,0,0,0\n1,-1,90,0\n5,-1,90,1\n5.05,-1,90,0\n7,-1,90,0\n"
)


def project_with(chain, folder, text):
    write_atomically(folder / "swashplate.toml", Path(chain.project.source).read_text() + text)
    return folder / "swashplate.toml"


def edited(chain, folder, text):
    """With a copy of the results, as after an edit."""
    _ = chain.library
    shutil.copytree(chain.folder.path, folder / "results")
    return Chain(project_with(chain, folder, text), folder / "results")


@pytest.fixture(scope="module")
def tuned(quick_forwarder, tmp_path_factory):
    return edited(quick_forwarder, tmp_path_factory.mktemp("tuned"), TUNING)


@pytest.fixture(scope="module")
def handed_over(tuned, tmp_path_factory):
    _ = tuned.library
    folder = shutil.copytree(tuned.folder.path / "c", tmp_path_factory.mktemp("ecu") / "c")
    succeeds(folder, "cc -std=c99 -ffp-contract=off -c *.c")
    (folder / "sheet").mkdir()
    (folder / "sheet/task.c").write_text(from_sheet(folder, r"```c\n(.*?)```"))
    return folder


def test_an_edit_designs_and_compiles_nothing_but_changes_every_run(quick_forwarder, tuned):
    assert tuned.library.files == quick_forwarder.library.files
    for name in ("pi", "ann", "mpc", "surrogates"):
        assert stamps_of(tuned.folder.path)[name].inputs == stamps_of(quick_forwarder.folder.path)[name].inputs
    before, after = (each.sil("ann", "shuttle").metrics for each in (quick_forwarder, tuned))
    assert after.acceleration_m_s2 < 0.9 * before.acceleration_m_s2
    assert tuned.sil("pi", "y-cycle").trace["speed_ref_kmh"].min() > -5


def test_other_valves_design_nothing_and_move_the_ranges(quick_forwarder, tuned, tmp_path):
    path = project_with(
        quick_forwarder, tmp_path, "[machine.valves]\nforward_threshold_ma = 200\nforward_end_ma = 600\n"
    )
    chain = Chain(path, tuned.folder.path)
    assert all(chain.store.has(name) for name in ("pi", "ann", "mpc"))
    assert chain.designs.tuning["forward_threshold_ma"].valid == (100, 300)


@pytest.mark.parametrize("controller", ["pi", "ann"])
def test_pil_gives_the_bits_of_sil_from_pedal_to_currents(tuned, tmp_path, controller):
    (tmp_path / "restart.csv").write_text(RESTART)
    in_sil, in_pil = (run(controller, str(tmp_path / "restart.csv")) for run in (tuned.sil, tuned.pil))
    assert in_sil.trace["reverse_ma"].max() > 600 and in_sil.trace["speed_ref_kmh"].min() > -5
    assert differing_samples(in_sil.trace, in_pil.trace) == 0 and in_pil.timing.instructions.worst > 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tuning]\nreverse_sped_kmh = 3", "tuning.reverse_sped_kmh is not a known key.*reverse_speed_kmh"),
        ("[tuning]\npi_kp = nan", "tuning.pi_kp = nan"),
        ('[tuning]\npi_kp = "low"', "tuning.pi_kp = low"),
        ("[machine.valves]\nmotor_end_ma = 410", "motor_end_ma must be well above"),
    ],
)
def test_a_wrong_key_or_value_is_refused_on_loading(quick_forwarder, tmp_path, text, message):
    with pytest.raises(SwashplateError, match=message):
        load_project(project_with(quick_forwarder, tmp_path, text))


def test_a_value_outside_its_range_and_a_rigs_tuning_are_refused(quick_forwarder, quick, tuned, tmp_path):
    chain = Chain(project_with(quick_forwarder, tmp_path, "[tuning]\nhot_oil_c = 111"), tuned.folder.path)
    with pytest.raises(SwashplateError, match=r"swashplate.toml: tuning.hot_oil_c = 111 .* 80 to 110 °C"):
        chain.sil("pi")
    with pytest.raises(SwashplateError, match="is for a vehicle"):
        load_project(project_with(quick, tmp_path, TUNING))


def test_the_handed_over_c_has_the_values_and_passes_its_self_test(tuned, handed_over):
    sheet = (handed_over / "README.md").read_text(encoding="utf-8")
    assert "| `reverse_speed_kmh` | km/h | 5 |" in sheet
    assert re.findall(r"^\| `(\w+)` \| [^`|]+ \| [-\d.]+ \| \S+ to", sheet, re.M) == list(
        tuned.library.interface.tuning
    )
    assert ".reverse_speed_kmh = 5.0f" in (handed_over / "quick_default_tuning.c").read_text(encoding="utf-8")
    assert succeeds(handed_over, self_test(handed_over, "cc", "-O0")).count("_drive: PASS") == 3


class SheetEcu:
    def __init__(self, process, tuning):
        self._process, self.tuning, self.lamps = process, tuning, []

    def switch_on(self, tuning, kept):
        """It has just been switched on."""

    def drive(self, inputs):
        self._process.stdin.write(struct.pack(layout(DriveInputs), *inputs))
        self._process.stdin.flush()
        *outputs, _buzzer, lamp = struct.unpack("8f", self._process.stdout.read(32))
        self.lamps.append(lamp)
        return DriveOutputs(*outputs, 0, 0, 0, 0.0, 1.0), Command(0.0, 0.0)


@pytest.mark.parametrize("compiler", [needing("gcc"), needing("g++")])
def test_the_sheets_ecu_task_drives_as_sil_does(tuned, handed_over, compiler):
    succeeds(handed_over, f"{compiler} {STRICT} -I. -Isheet {HERE / 'sheet_ecu.c'} *.o -lm -o ecu")
    with subprocess.Popen([handed_over / "ecu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ecu = SheetEcu(process, tuned.library.interface.tuning)
        trace = tuned.project.loop.run(ecu, tuned.project.scenario("y-cycle"))
    columns = (*Currents._fields, "engine_request_rpm", "apply_parking_brake", "start_permitted", "speed_kmh")
    assert process.returncode == 0 and not any(ecu.lamps) and np.ptp(trace["speed_kmh"]) > 6
    assert np.array_equal(trace.table(*columns), tuned.sil("ann", "y-cycle").trace.table(*columns))


@pytest.mark.parametrize(("mode", "leakage_warning", "lamp"), [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_the_sheets_fault_lamp_shows_a_fall_back_and_wear(handed_over, mode, leakage_warning, lamp):
    (handed_over / "sheet/stand_in.c").write_text(
        '#include "quick_controllers.h"\n'
        "void stand_in(quick_ann_drive *drive, const quick_drive_inputs *in, quick_drive_outputs *out)\n"
        "{ *out = (quick_drive_outputs){.command = {.enable = 1, .alive_count = 1,"
        f" .mode = {mode}, .leakage_warning = {leakage_warning}}}}}; }}\n"
    )
    sources = f"{HERE / 'sheet_ecu.c'} sheet/stand_in.c"
    succeeds(handed_over, f"cc -Dquick_ann_drive_step=stand_in -I. -Isheet {sources} *.o -lm -o lamp")
    inputs = bytes(struct.calcsize(layout(DriveInputs)))
    outputs = subprocess.run([handed_over / "lamp"], input=inputs, capture_output=True, check=True).stdout
    assert struct.unpack("8f", outputs)[-1] == lamp


@pytest.fixture(scope="module")
def release(tuned, handed_over, tmp_path_factory):
    """Without the campaign and the ARM program, which test_release.py has."""
    folder, library = tmp_path_factory.mktemp("release"), tuned.library
    shutil.copytree(tuned.folder.path / "c", folder / "c")
    described = {"build_id": library.build_id, "controllers": library.controllers, "interface": library.interface}
    described |= {"validated": False, "comparison": None, "relaxations": ()}
    manifest = Manifest(
        project="quick",
        project_file="",
        created="",
        controller="pi",
        passed=True,
        verdicts={"pi": True},
        tools={},
        **described,
    )
    write_atomically(folder / "release.json", manifest.model_dump_json())
    write_atomically(folder / "firmware/quick", "")
    write_checksums(folder)
    return folder


def test_a_release_keeps_its_values_and_takes_others_within_its_ranges(quick_forwarder, release, tmp_path):
    def chain(text):
        return Chain(project_with(quick_forwarder, tmp_path, text), tmp_path / "out", release=release)

    assert chain("").tested.interface.tuning["reverse_speed_kmh"].default == 5
    other = chain("[tuning]\nreverse_speed_kmh = 10")
    assert other.tested.interface.tuning["acceleration_m_s2"].default == 0.5
    assert other.sil(scenario="y-cycle").trace["speed_ref_kmh"].min() < -6
    assert other.verdict_of(other.tested).passed == {} and chain("").verdict_of(chain("").tested).passed == {"pi": True}
    with pytest.raises(SwashplateError, match="outside the range"):
        chain("[tuning]\nreverse_speed_kmh = 30")
