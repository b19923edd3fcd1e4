"""The FMUs with the operator's and the valve's ends, and the tuning as their parameters."""

from pathlib import Path

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from swashplate import Chain, SwashplateError
from swashplate.plant.drive_signals import Currents, DriveInputs, DriveOutputs
from swashplate.plant.signals import Command, Readings
from swashplate.workflow.project.preset_files import PRESETS
from tests.workflow.fmu.importer import HOST, Instance, closed_loop, runs_here, unpacked
from tests.workflow.test_tuning import edited

pytestmark = runs_here
TO_THE_PLANT = (*Currents._fields, "engine_request_rpm", "apply_parking_brake")
# Off the parking brake on a hill, a reversal, a brake, and parked again.
DRIVE = """time_s,drive_pedal_pct,direction,slope_pct,service_brake_pct
0,0,0,8,0
1,0,0,8,0
1,70,1,8,0
7,70,-1,8,0
12,70,-1,8,0
12,0,-1,8,60
16,0,0,8,60
"""


@pytest.fixture(scope="module")
def tuned(quick_forwarder, tmp_path_factory):
    return edited(quick_forwarder, tmp_path_factory.mktemp("tuned"), "[tuning]\nacceleration_m_s2 = 0.5\n")


@pytest.fixture(scope="module")
def files(tuned):
    results = tuned.fmu(Path(tuned.project.source).with_name("fmus"), "pi", [HOST], drive=True)
    return results["plant"], results["controller"]


def test_fmpy_validates_them_and_they_have_the_signals(files, tuned):
    assert [Path(file).name for file in files] == ["quick_plant_drive.fmu", "quick_pi_drive.fmu"]
    assert [validate_fmu(file) for file in files] == [[], []]
    ecu = Instance(unpacked(files[1]))
    by_role = {
        role: [name for name, each in ecu.variables.items() if each.causality == role]
        for role in ("input", "parameter")
    }
    assert by_role["input"] == [name for name in DriveInputs._fields if not name.endswith("_count")]
    assert ecu.outputs == [*DriveOutputs._fields, *Command._fields]
    assert by_role["parameter"] == list(tuned.library.interface.tuning)
    assert (ecu["acceleration_m_s2"], ecu["seat"], ecu["apply_parking_brake"]) == (0.5, 1, 1)


def test_their_loop_reproduces_sil(files, tuned, tmp_path):
    check_against_sil(files, tuned, tmp_path)


@pytest.mark.parametrize(("project", "gear"), [("loader", 1), (Path(__file__).parents[2] / "few_sensors.toml", 2)])
def test_it_does_so_with_other_hardware_and_in_second_gear(tmp_path, project, gear):
    text = PRESETS.get(project, project).read_text()
    (tmp_path / "swashplate.toml").write_text(text if "[pi]" in text else f"{text}[pi]\ntuning_runs = 0\n")
    chain = Chain(tmp_path, tmp_path / "results", gear=gear)
    results = chain.fmu(tmp_path / "fmus", "pi", [HOST], drive=True)
    check_against_sil((results["plant"], results["controller"]), chain, tmp_path)


def check_against_sil(files, tuned, tmp_path):
    (tmp_path / "drive.csv").write_text(DRIVE)
    scenario, period_s = tuned.project.scenario(str(tmp_path / "drive.csv")), tuned.project.loop.sample_time_s
    trace = tuned.sil("pi", str(tmp_path / "drive.csv")).trace
    sensors = tuned.project.machine.sensors.model_copy(update={"pressure_offset_bar": 0})
    noises = [
        {f"noise_{name}": value for name, value in zip(Readings._fields, row, strict=True)}
        for row in scenario.sensor_noise(sensors, len(trace) + 1)
    ]
    plant, ecu = Instance(unpacked(files[0]), slope_pct=8, **noises[0]), Instance(unpacked(files[1])).start()
    seen, rows = plant.start().read(), []
    for sample, given in enumerate(trace.operation.inputs):
        controls = {name: value for name, value in given._asdict().items() if name in ecu.variables}
        issued = ecu.step(period_s, **controls | {name: seen[f"sensed_{name}"] for name in Readings._fields})
        rows.append(seen | issued)
        wires = {name: issued[name] for name in TO_THE_PLANT}
        seen = plant.step(period_s, service_brake_pct=given.service_brake_pct, **wires, **noises[sample + 1])
    assert trace["speed_kmh"].max() > 3 and trace["speed_kmh"].min() < -2 and trace["parking_brake"][-1] == 1
    for name in (*DriveOutputs._fields, *Command._fields):
        assert np.array_equal([row[name] for row in rows], trace[name]), name


def test_a_parameter_outside_its_range_is_refused(files):
    with pytest.raises(FMICallException):
        Instance(unpacked(files[1]), acceleration_m_s2=5.0).start()


def test_the_controller_alone_has_the_projects_ramps(tuned, quick_forwarder, tmp_path):
    results = tuned.fmu(tmp_path / "fmus", "pi", [HOST])
    scenario = tuned.project.scenario("shuttle")
    columns = closed_loop(unpacked(results["plant"]), unpacked(results["controller"]), tuned.project, scenario)
    assert np.array_equal(columns["pump_cc"], tuned.sil("pi", "shuttle").trace["pump_cc"])
    assert not np.array_equal(columns["pump_cc"], quick_forwarder.sil("pi", "shuttle").trace["pump_cc"])


def test_the_rig_is_refused_before_anything_is_designed(tmp_path):
    with pytest.raises(SwashplateError, match="no drive function"):
        Chain("paper", tmp_path / "results").fmu(tmp_path, "pi", [HOST], drive=True)
    assert not (tmp_path / "results/controllers").exists()
