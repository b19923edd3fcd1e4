"""The FMUs, as FMPy sees them."""

import json
import math
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import fmpy
import numpy as np
import pint
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from swashplate import Chain, SwashplateError
from swashplate.codegen.fmu.archive import fmu_archive
from swashplate.codegen.fmu.plant import plant_model
from swashplate.plant.signals import Command, Failed, Measurement, Mode, Status
from tests.workflow.fmu.importer import HOST, ROLES, Exported, Instance, runs_here, unpacked
from tests.workflow.release.test_format_1 import ARCHIVE
from tests.workflow.test_cli import swashplate

pytestmark = runs_here
# Forward in eco mode, onto a hill, a stop on it, and back down. The loads jump.
DRIVE = """time_s,speed_ref_kmh,slope_pct,eco
0,0,0,1
1,0,0,1
3,6,0,1
6,6,0,1
6,6,8,1
9,6,8,0
9,0,8,0
13,0,8,0
13,-3,8,0
17,-3,8,0
"""


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "drive.csv").write_text(DRIVE)
    return tmp_path / "drive.csv"


def assert_same_run(columns, trace, within=0.0):
    """The powers are left out: on the rig they jump with the command, and a trace has them after the jump."""
    for name in (name for name in columns if "power" not in name):
        np.testing.assert_allclose(columns[name], trace[name], rtol=within, atol=within, err_msg=name)


def test_fmpy_validates_them(vehicle, rig):
    assert [Path(file).name for file in vehicle.files] == ["quick_plant.fmu", "quick_pi.fmu"]
    assert [validate_fmu(file) for file in (*vehicle.files, *rig.files)] == [[]] * 4


def test_the_variables_are_the_signals(vehicle):
    plant, controller = Instance(vehicle.plant), Instance(vehicle.controller)
    inputs = [name for name, each in controller.variables.items() if each.causality == "input"]
    assert inputs == [name for name in Measurement._fields if not name.endswith("_count")]
    assert controller.outputs == list(Command._fields)
    assert float(controller.description.defaultExperiment.stepSize) == vehicle.chain.project.loop.sample_time_s
    assert (plant.variables["speed_kmh"].unit, controller.variables["pump_cc"].unit) == ("km/h", "cm³/rev")
    for each in (plant, controller):
        assert float(each.variables["oil_temperature_c"].start) == each["oil_temperature_c"] == 55
    assert controller["pump_rpm"] == pytest.approx(plant["pump_rpm"], abs=0.01)


def test_the_units_convert_as_pint_has_it(vehicle, rig):
    registry = pint.UnitRegistry()
    descriptions = map(fmpy.read_model_description, (*vehicle.files, *rig.files))
    units = {unit.name: unit.baseUnit for each in descriptions for unit in each.unitDefinitions}
    assert len(units) >= 10
    for name, base in units.items():
        si = "*".join(f"{symbol}**{getattr(base, symbol)}" for symbol in ("kg", "m", "s", "K", "rad"))
        expected = registry.Quantity(3.0, name.replace("rev", "revolution")).to(si).magnitude
        assert 3 * base.factor + base.offset == pytest.approx(expected), name


def test_the_loop_around_a_vehicle_is_sil(vehicle, drive):
    columns, trace = vehicle.and_sil(drive)
    assert columns["speed_kmh"].max() > 5 and columns["speed_kmh"].min() < -2 and columns["engine_set_rpm"].any()
    assert_same_run(columns, trace, within=1e-12)
    np.testing.assert_allclose(columns["pump_power_kw"], trace["pump_power_kw"], rtol=1e-9)
    np.testing.assert_array_equal(columns["pump_cc"], trace["pump_cc"])


def test_the_loop_around_the_rig_is_sil_from_a_start_in_motion_and_under_ramped_loads(rig, tmp_path):
    rows = ["time_s,ratio_ref,engine_torque_nm,load_torque_nm", "0,0.4,2000,800", "2,0.4,2000,800", "9,1.2,2300,1000"]
    (tmp_path / "ramps.csv").write_text("\n".join(rows))
    columns, trace = rig.and_sil(tmp_path / "ramps.csv")
    assert columns["ratio"][0] == pytest.approx(0.4) and columns["ratio"][-1] > 0.8
    assert_same_run(columns, trace, within=1e-6)


def test_a_release_gives_its_own_net_and_signals(tmp_path, drive):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    release = tmp_path / "build/tractor"
    chain = Chain(tmp_path / "swashplate.toml", tmp_path / "out", release=release)
    exported = Exported(chain, None, tmp_path)
    assert Path(exported.files[1]).name == "tractor_ann.fmu" and exported.results["build_id"] == "08d76bba548e3b3e"
    assert validate_fmu(exported.files[1]) == [] and "overspeed" not in Instance(exported.controller).variables
    assert_same_run(*exported.and_sil(drive), within=1e-12)
    assert not (tmp_path / "out/controllers").exists()
    with pytest.raises(SwashplateError, match="must stay as it is"):
        chain.fmu(release / "fmus")


def test_the_sources_alone_build_both_with_another_compiler(vehicle, drive):
    folders = [unpacked(file) for file in vehicle.files]
    for folder in folders:
        (library,) = Path(folder).glob("binaries/*/*")
        library.unlink()
        units = fmpy.read_model_description(folder).buildConfigurations[0].sourceFileSets[0].sourceFiles
        command = ["cc", "-std=c99", "-ffp-contract=off", "-DFMI2_OVERRIDE_FUNCTION_PREFIX", "-shared", "-fPIC"]
        subprocess.run([*command, *units, "-lm", "-o", library], cwd=Path(folder, "sources"), check=True)
    assert_same_run(*vehicle.and_sil(drive, folders), within=1e-4)


@pytest.mark.parametrize("inputs", [{}, {"pump_cc": 60, "slope_pct": 10, "engine_demand_rpm": 1200}])
def test_a_vehicle_starts_at_rest_whatever_its_inputs(vehicle, inputs):
    run = fmpy.simulate_fmu(vehicle.files[0], stop_time=5, start_values=inputs)
    assert abs(run["speed_kmh"][0]) < 1e-6
    assert run["pump_rpm"][0] == pytest.approx(inputs.get("engine_demand_rpm", 1700), rel=0.06)
    assert (run["speed_kmh"][-1] > 1) if inputs else (abs(run["speed_kmh"]).max() < 1e-6)


def test_the_rig_starts_at_rest(rig):
    run = fmpy.simulate_fmu(rig.files[0], stop_time=2)
    assert abs(run["motor_rpm"]).max() < 1e-3 and run["pump_rpm"].min() > 1000


def test_the_first_outputs_follow_what_is_set_during_initialization(vehicle):
    plant = Instance(vehicle.plant)
    nominal_rpm = plant["pump_rpm"]
    plant.set(engine_demand_rpm=1000)
    assert plant["pump_rpm"] < nominal_rpm - 500


@pytest.mark.parametrize(
    ("role", "ours", "others"),
    [("plant", {"pump_cc": 40}, {"pump_cc": -90}), ("controller", {"ratio_ref": 0.1}, {"pump_rpm": math.nan})],
)
def test_instances_share_nothing_and_a_reset_forgets_all(vehicle, role, ours, others):
    alone, first, second = (Instance(getattr(vehicle, role)).start() for _ in range(3))
    expected = [alone.step(0.05, **ours) for _ in range(20)]
    pairs = [(first.step(0.05, **ours), second.step(0.05, **others)) for _ in range(20)]
    assert [pair[0] for pair in pairs] == expected != [pair[1] for pair in pairs]
    second.fmu.reset()
    second.fmu.enterInitializationMode()
    second.start().time = 0.0
    assert [second.step(0.05, **ours) for _ in range(20)] == expected


@pytest.mark.parametrize(("samples", "steps"), [(1, 7), (3, 1), (2, 3)])
def test_the_controller_keeps_its_sample_time_at_any_step(vehicle, samples, steps):
    period_s = vehicle.chain.project.loop.sample_time_s
    usual, other = (Instance(vehicle.controller, start, ratio_ref=0.3).start() for start in (0.0, 1000.3))
    for _ in range(5):
        expected = [usual.step(period_s) for _ in range(samples)][-1]
        assert [other.step(period_s * samples / steps) for _ in range(steps)][-1] == expected
    assert expected["pump_cc"] > 0 and not expected["failed_signals"] & (Failed.SENSOR_COUNT | Failed.DEMAND_COUNT)


def test_after_key_on_the_controller_waits_for_a_neutral_demand(vehicle):
    controller = Instance(vehicle.controller, key_on=1, ratio_ref=0.3).start()
    waiting = controller.step(3)
    assert (waiting["pump_cc"], waiting["mode"], waiting["status"]) == (0, Mode.STOPPED, Status.POWERED_UP)
    assert controller.step(3, ratio_ref=0)["mode"] == Mode.RUNNING


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda plant: plant.step(0.1, grip=0), "grip: 0 is outside its range of 0.05 to 3."),
        (lambda plant: plant.step(0.1, pump_cc=math.nan), "pump_cc: it must be a finite number."),
        (lambda plant: plant.set(speed_kmh=1), "speed_kmh: an output cannot be set."),
        (lambda plant: plant.set(initial_pump_cc=1), "initial_pump_cc: a parameter cannot be set after"),
        (lambda plant: plant.step(-0.1), "the step must be a finite time, and forward."),
        (lambda plant: plant.fmu.doStep(5, 0.1), "a step must begin where the last one ended."),
        (lambda plant: plant.fmu.getReal([10_000]), "no variable of this type has that value reference."),
        (lambda plant: plant.start(), "fmi2ExitInitializationMode: FMI does not allow this call"),
        (lambda plant: plant.ramp(grip=math.inf), "grip: a derivative must be a finite number"),
        (lambda plant: plant.ramp(speed_kmh=1), "speed_kmh: only an input takes a derivative."),
        (lambda plant: plant.fmu.cancelStep(), "fmi2CancelStep: this FMU does not offer that."),
    ],
)
def test_a_misuse_is_an_error_that_names_its_cause(vehicle, capfd, misuse, message):
    with pytest.raises(FMICallException):
        misuse(Instance(vehicle.plant).start())
    assert message in capfd.readouterr().out


def test_a_binary_refuses_another_description(vehicle, rig, capfd):
    stale = fmpy.read_model_description(rig.plant).guid
    with pytest.raises(Exception, match="instantiate"):
        fmpy.fmi2.FMU2Slave(guid=stale, unzipDirectory=vehicle.plant, modelIdentifier="quick_plant").instantiate()
    assert "GUID" in capfd.readouterr().out


@pytest.mark.needs("llvm-readobj")
def test_each_platforms_binary_exports_the_standards_functions_and_names_no_folder(paper, tmp_path):
    model = plant_model("small", paper.machine, paper.families.nominal_loads(), 0.1)
    (tmp_path / "small.fmu").write_bytes(fmu_archive(model, ["linux", "windows", "macos"]))
    assert fmpy.supported_platforms(str(tmp_path / "small.fmu")) == ["c-code", "darwin64", "linux64", "win64"]
    shutil.unpack_archive(tmp_path / "small.fmu", tmp_path, "zip")
    header = (Path(fmpy.__file__).parent / "c-code/fmi2FunctionTypes.h").read_text()
    without_model_exchange = re.sub(r"Functions for FMI2 for Model Exchange.*for Co-Simulation", "", header, flags=re.S)
    functions = set(re.findall(r"(fmi2\w+)TYPE", without_model_exchange))
    for file, option, processors in (
        ("linux64/small_plant.so", "--dyn-symbols", ["x86_64"]),
        ("win64/small_plant.dll", "--coff-exports", ["x86_64"]),
        ("darwin64/small_plant.dylib", "--symbols", ["x86_64", "aarch64"]),
        ("aarch64-darwin/small_plant.dylib", "--symbols", ["aarch64"]),
    ):
        library = tmp_path / "binaries" / file
        listing = subprocess.run(["llvm-readobj", option, library], capture_output=True, text=True, check=True).stdout
        assert re.findall(r"^Arch: (\w+)", listing, re.M) == processors
        assert sorted(re.findall(r"Name: _?(fmi2\w+)", listing)) == sorted([*functions] * len(processors))
        assert not re.search(rb"swashplate-|ziglang|site-packages", library.read_bytes())


def test_the_command_replaces_only_its_own_files(rig, tmp_path):
    chain = rig.chain
    options = ["--out", chain.out, "--controller", "pi", "--platform", HOST, "--to", tmp_path]
    results = json.loads(swashplate("fmu", chain.project.source, *options, "--json").stdout)
    plant, controller = (Path(results[role]) for role in ROLES)
    assert plant.read_bytes() == Path(rig.files[0]).read_bytes()
    assert chain.fmu(tmp_path, "pi", [HOST])["plant"] == str(plant)

    plant.unlink()
    with zipfile.ZipFile(controller, "a") as archive:
        archive.writestr("binaries/win32/quick_pi.dll", "the user's own build")
    for content in (controller.read_bytes(), b"not a zip file"):
        controller.write_bytes(content)
        with pytest.raises(SwashplateError, match=r"quick_pi\.fmu exists .* left as it is"):
            chain.fmu(tmp_path, "pi", [HOST])
        assert controller.read_bytes() == content and not plant.exists()


def test_bad_options_are_refused_before_anything_is_designed(quick, tmp_path):
    chain = Chain(quick.project.source, tmp_path / "out")
    (tmp_path / "file").touch()
    for arguments, message in (
        ((tmp_path, "pid"), "Did you mean pi?"),
        ((tmp_path, "pi", ["window"]), "Did you mean windows?"),
        ((tmp_path / "file", "pi"), "is a file, where a folder is needed"),
    ):
        with pytest.raises(SwashplateError, match=re.escape(message)):
            chain.fmu(*arguments)
    assert not (tmp_path / "out/controllers").exists()
