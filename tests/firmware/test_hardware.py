"""The drive function on machines that lack sensors or have simpler units, and the calibration of valves."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate import Chain, SwashplateError
from swashplate.judge.judging import judge_run
from swashplate.judge.scorecard.measuring import measure
from swashplate.pil.host import HostController
from swashplate.plant.drive_signals import CalibrationState
from swashplate.plant.scenarios import switches
from swashplate.plant.signals import Failed, Mode
from swashplate.plant.simulate.trim import trim
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project
from swashplate.workflow.report.weaker_functions import weaker_functions
from tests.firmware.programs import at, scenario_of, untrained

BLIND = {
    "droop_pct = 5": "droop_pct = 0",
    "pump_max_cc = 78": "pump_max_cc = 65\npump_drive_ratio = 1.2\ncutoff_bar = 420",
    "[machine.oil]": '[machine.valves]\nmotor_unpowered = "smallest"\n[machine.oil]',
    "[machine.sensors]": "[machine.sensors]\npressure = false\ndirection = false",
}
ROAD_GEAR = {"gear_ratios = [3.5, 1.35]": "", "final_drive_ratio = 20": "final_drive_ratio = 27"}
EDITS = {
    "blind": BLIND,
    "road": ROAD_GEAR,
    "two-position": ROAD_GEAR
    | {
        "motor_min_cc = 33": 'motor_min_cc = 55\nmotor_control = "two-position"',
        "max_acceleration_m_s2 = 1.5": "max_acceleration_m_s2 = 0.9",
    },
}
LOADER = PRESETS["loader"]
CONTROLS = "time_s,direction,drive_pedal_pct"


def judged(trace, scenario, project, library):
    metrics = judge_run(trace, scenario, project.loop, HostController(library, "mpc").fork)
    assert "too_fast" in metrics.judged
    return metrics


def edited(folder, changes, project=PRESETS["telehandler"]):
    text = project.read_text()
    for old, new in changes.items():
        text = text.replace(old, new, 1)
    (folder / "swashplate.toml").write_text(text)
    return str(folder / "swashplate.toml")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    files = {name: edited(tmp_path_factory.mktemp(name), changes) for name, changes in EDITS.items()}
    return lambda machine: untrained(files.get(machine, machine))


@pytest.fixture(scope="module")
def drive(built, tmp_path_factory):
    """Runs a table of the operator's controls, and holds it to every safety requirement."""
    folder = tmp_path_factory.mktemp("hardware")

    def run(machine, columns, rows, **held):
        project, library = built(machine)
        (folder / "drive.csv").write_text("\n".join([CONTROLS + columns, *rows.split()]))
        scenario = project.scenario(str(folder / "drive.csv"))
        constant = {name: switches.always_on(value) for name, value in held.items()}
        scenario = replace(scenario, switches={**scenario.switches, **constant})
        trace = project.loop.run(HostController(library, "mpc"), scenario)
        metrics = judged(trace, scenario, project, library)
        assert not trace.failure and not metrics.unsafe and not trace["monitor_findings"].any()
        return trace

    return run


@pytest.mark.parametrize("machine", ["loader", "blind"])
@pytest.mark.parametrize("cycle", ["y-cycle", "road"])
def test_missing_hardware_is_no_fault(built, machine, cycle):
    project, library = built(machine)
    trace = project.loop.run(HostController(library, "mpc"), project.scenario(cycle))
    assert not trace.failure and not judged(trace, project.scenario(cycle), project, library).unsafe
    assert not trace["failed_signals"].any() and (trace["mode"][trace["time_s"] > 1] == Mode.RUNNING).all()


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("pedal_pct", [5, 30])
def test_with_neither_pressure_nor_direction_it_drives_off_up_a_hill_and_parks_on_it(drive, way, pedal_pct):
    hill = f"{way * 30},90"
    pedals = {1: 0, 1.2: pedal_pct, 12: pedal_pct, 12.2: 0, 20: 0}
    rows = " ".join([f"0,0,0,{hill}", *(f"{time_s},{way},{pedal},{hill}" for time_s, pedal in pedals.items())])
    trace = drive("blind", ",slope_pct,oil_temperature_c", rows)
    climbed_m = np.cumsum(way * trace["speed_kmh"]) * trace["time_s"][1] / 3.6
    assert climbed_m.min() > -0.1 and climbed_m[-1] > 0.5 and trace["parking_brake"][-1] == 1


def test_the_loader_shifts_once_each_way_without_a_jolt(drive):
    trace = drive("loader", "", "0,0,0 1,1,0 1.2,1,100 12,1,100 12.2,1,0 20,1,0")
    assert set(trace["motor_ma"]) == {0, 1200} and np.count_nonzero(np.diff(trace["motor_ma"])) == 2
    gains_kmh = np.diff(trace["speed_kmh"][trace["time_s"] < 12][::5])
    assert gains_kmh.min() > -0.2 and at(trace, "speed_kmh", 12)[0] > 12


@pytest.mark.parametrize("pedal_pct", [44, 48, 52, 56])
def test_the_loader_does_not_hunt_between_its_two_positions(drive, pedal_pct):
    rows = f"0,0,0,6 1,1,0,6 1.2,1,{pedal_pct},6 40,1,{pedal_pct},6"
    assert np.count_nonzero(np.diff(drive("loader", ",foot_shake_pct", rows)["motor_ma"])) <= 1


CALIBRATION = """0,0,0,0,0 1.5,0,0,0,1 2,0,0,100,1 2.5,0,0,100,1 3,0,0,0,1 4,0,100,0,1 4.5,0,100,0,1 5,0,0,0,1 7,1,0,0,1
    7.2,1,100,0,1 32,1,100,0,1 32.2,1,0,0,1 33,-1,0,0,1 33.2,-1,100,0,1 80,-1,100,0,1 80.2,0,0,0,1 81,0,0,0,0 83,1,0,0,0
    83.2,1,8,0,0 90,1,8,0,0"""


@pytest.mark.parametrize("machine", ["forwarder", "loader", "blind"])
@pytest.mark.parametrize("shift_pct", [-23, 23])
def test_the_calibration_finds_each_threshold_and_the_end_stops(drive, machine, shift_pct):
    shifts = {"forward": shift_pct, "reverse": -shift_pct, "motor": shift_pct}
    held = {f"{coil}_threshold_shift_pct": shift for coil, shift in shifts.items()}
    trace = drive(
        machine,
        ",inch_pedal_pct,calibrate",
        CALIBRATION,
        **held,
        drive_released_shift_pct=12,
        drive_pressed_shift_pct=-12,
    )
    state = trace["calibration_state"]
    found_ma = trace["threshold_ma"][1:][(np.diff(state) > 0) & (state[1:] > CalibrationState.FORWARD)]
    # The data sheet's pump valve is 1 % late already.
    true_ma = [400 + 8 * (shift + (coil != "motor")) for coil, shift in shifts.items()][
        : 2 if machine == "loader" else 3
    ]
    assert found_ma == pytest.approx(true_ma, abs=0.015 * 800) and at(trace, "calibration_state", 80) == [
        CalibrationState.DONE
    ]
    position_m = np.cumsum(trace["speed_kmh"][trace["time_s"] < 81]) * trace["time_s"][1] / 3.6
    assert np.abs(position_m).max() < 2
    assert (
        trace["speed_kmh"][-1] == pytest.approx(trace["speed_ref_kmh"][-1], abs=0.2)
        and 0.25 < trace["speed_ref_kmh"][-1] < 1
    )


def test_the_calibration_creeps_only_while_the_pedal_is_held_and_not_on_a_slope(drive):
    start = CALIBRATION.partition(" 32,")[0]
    released = drive("forwarder", ",inch_pedal_pct,calibrate", f"{start} 19,1,100,0,1 19.05,1,0,0,1 25,1,0,0,1")
    after = released["time_s"] > 19.1
    assert at(released, "speed_kmh", 19)[0] > 0.05 and not released["forward_ma"][after].any()
    assert released["apply_parking_brake"][after].all()
    rows = " ".join(f"{row},-25" for row in f"{start} 25,1,100,0,1".split())
    sloping = drive("forwarder", ",inch_pedal_pct,calibrate,slope_pct", rows)
    assert sloping["calibration_state"][-1] == CalibrationState.FAILED and sloping["apply_parking_brake"][-1]


@pytest.mark.parametrize(
    ("key", "column", "spoil"),
    [
        ("calibration_error_pct", "threshold_ma", lambda found_ma: found_ma + 0.03 * 800),
        ("calibration_creep_m", "speed_kmh", lambda speed_kmh: speed_kmh + 0.15),
        ("calibration_s", "calibration_state", lambda state: np.minimum(state, CalibrationState.MOTOR)),
    ],
)
def test_the_campaign_calibrates_and_each_limit_on_that_can_fail(built, key, column, spoil):
    project, library = built("forwarder")
    scenario = project.scenario("operator:49")
    trace = project.loop.run(HostController(library, "mpc"), scenario)
    sound = judged(trace, scenario, project, library)
    spoilt = replace(trace, columns={**trace.columns, column: spoil(trace[column])})
    assert key in sound.judged and not sound.breached and key in judged(spoilt, scenario, project, library).breached


def test_a_late_valve_is_named_and_a_dead_speed_sensor_still_is(drive):
    crawl = "0,0,0,0 1,1,0,0 1.2,1,{0},0 8,1,{0},{1} 15,1,{0},{1}"
    late = drive("forwarder", ",fault_motor_speed_zero", crawl.format(15, 0), forward_threshold_shift_pct=20)
    dead = drive("forwarder", ",fault_motor_speed_zero", crawl.format(20, 1))
    assert set(late["failed_signals"]) == {0, Failed.VALVE_CALIBRATION}
    assert set(dead["failed_signals"]) == {0, Failed.MOTOR_SPEED}


def test_nothing_is_designed_for_what_cannot_be_driven(tmp_path):
    with pytest.raises(SwashplateError, match="cannot be made safe"):
        Chain(
            edited(tmp_path, {"pressure = false": "pressure = false\ndirection = false"}, LOADER), tmp_path / "results"
        ).sil("pi", "y-cycle")


def test_the_report_names_what_is_weaker_and_only_that():
    assert weaker_functions(load_project("forwarder").machine) == []
    said = " ".join(weaker_functions(load_project(LOADER).machine))
    assert "no pressure sensor" in said and "69 bar" in said and "neither" not in said


def test_a_run_starts_with_a_two_position_motor_at_one_of_its_ends():
    project = load_project(LOADER)
    points = [trim(project.plant, ratio, project.families.nominal_loads()) for ratio in (0.3, 0.6, 1.0)]
    assert [each.actuation.motor_cc for each in points] == [107, 42, 42]
    assert [each.ratio for each in points] == pytest.approx([0.3, 0.6, 1.0])


@pytest.mark.parametrize("machine", ["loader", "blind"])
def test_with_an_isochronous_engine_and_no_pressure_sensor_a_long_descent_is_steady(drive, machine):
    trace = drive(machine, ",slope_pct", "0,0,0,-45 1,1,0,-45 1.2,1,100,-45 60,1,100,-45")
    late_kmh = trace["speed_kmh"][trace["time_s"] > 30]
    assert late_kmh.min() > 1 and np.ptp(late_kmh) < 0.3


def test_without_a_pressure_sensor_a_dead_speed_sensor_is_not_pushed_against_as_a_load(drive):
    rows = [f"{row},1,-20,2300,0" for row in ("0,0,0", "1,1,0", "1.2,1,6", "25,1,6")]
    trace = drive("loader", ",fault_motor_speed_zero,slope_pct,engine_demand_rpm,automotive", " ".join(rows))
    assert 0.1 < trace["speed_kmh"].max() < 1.25 * trace["speed_ref_kmh"].max() + 2


def test_with_neither_speed_nor_pressure_read_the_motor_stays_large(drive):
    trace = drive("blind", ",fault_motor_speed_nan", "0,0,0,1 1,1,0,1 1.2,1,100,1 12,1,100,1")
    assert trace["speed_kmh"][-1] > 1 and trace["motor_cc"].min() > 0.9 * 110


@pytest.mark.parametrize("slope_pct", [25, 35, 50])
def test_the_loader_does_not_keep_trying_a_shift_up_that_a_climb_undoes(drive, slope_pct):
    rows = [f"{row},{slope_pct},2600" for row in ("0,0,0", "1,1,0", "1.2,1,100", "24,1,100")]
    trace = drive("loader", ",slope_pct,payload_kg", " ".join(rows))
    assert trace["speed_kmh"].max() > 2 and np.count_nonzero(np.diff(trace["motor_ma"])) <= 2


def test_a_climb_that_is_beyond_the_small_motor_is_refused_with_what_the_large_one_gives(built, tmp_path):
    text = "time_s,speed_ref_kmh,slope_pct,payload_kg 0,0,33,1600 1,14,33,1600 9,14,33,1600"
    with pytest.raises(SwashplateError, match=r"tops out at 0\.[34]"):
        scenario_of(text, built("loader")[0], tmp_path)


@pytest.mark.parametrize(("fault", "size"), [("stuck", 1), ("nan", 1), ("scale_pct", -14)])
def test_in_a_road_gear_a_stop_downhill_with_a_wrong_engine_speed_does_not_burst_the_engine(drive, fault, size):
    rows = "0,0,0,0 1,0,0,0 1.1,1,100,0 28,1,100,0 28.05,1,0,0 28.3,1,0,0 " + f"28.35,1,0,{size} 65,1,0,{size}"
    columns = f",fault_pump_speed_{fault},slope_pct,payload_kg,engine_demand_rpm"
    trace = drive("road", columns, " ".join(f"{row},-4.5,3500,2200" for row in rows.split()))
    assert at(trace, "speed_kmh", 28)[0] > 25 and trace["pump_rpm"].max() < 2800 and trace["parking_brake"][-1] == 1


def test_a_shift_up_in_cold_oil_is_no_matter_for_the_monitor(built, tmp_path):
    project, library = built("two-position")
    text = "time_s,speed_ref_kmh,oil_temperature_c,engine_demand_rpm 0,0,-25,2200 1,18,-25,2200 15,18,-25,2200"
    trace = project.loop.run(HostController(library, "mpc"), scenario_of(text, project, tmp_path))
    assert trace["motor_cc"][-1] == 55 and not trace["monitor_findings"].any()


def test_with_neither_the_pressure_nor_the_engines_speed_it_takes_a_steep_descent_for_granted(drive):
    rows = " ".join(f"{row},-58,2600,2300" for row in ("0,0,0,0", "1,0,0,0", "1.1,1,100,0", "2,1,100,1", "25,1,100,1"))
    trace = drive("loader", ",fault_pump_speed_nan,slope_pct,payload_kg,engine_demand_rpm", rows)
    assert 2 < at(trace, "speed_kmh", 24)[0] < 4.5 and trace["pump_rpm"].max() < 3000


def test_without_a_pressure_sensor_a_speed_of_the_wrong_sign_gives_limp_home_and_no_bucking(drive):
    trace = drive("loader", ",fault_motor_speed_sign", "0,0,0,1 1,1,0,1 1.2,1,40,1 12,1,40,1")
    late_kmh = trace["speed_kmh"][trace["time_s"] > 8]
    assert trace["failed_signals"][-1] == Failed.MOTOR_SPEED and late_kmh.min() > 1 and np.ptp(late_kmh) < 0.1


def test_a_climb_does_not_keep_the_small_motor_once_the_speed_has_failed(drive):
    rows = (
        "0,0,0,0,0",
        "1,1,0,0,0",
        "1.2,1,100,0,0",
        "8,1,100,0,0",
        "10.1,1,100,1,32",
        "11,1,100,1,45",
        "25,1,100,1,45",
    )
    columns = ",fault_motor_speed_nan,slope_pct,payload_kg,oil_temperature_c,engine_demand_rpm"
    trace = drive("loader", columns, " ".join(f"{row},2400,90,2300" for row in rows))
    assert at(trace, "motor_cc", 8, 14) == [42, 107] and trace["speed_kmh"].min() > -1


def test_an_engine_speed_that_is_stuck_from_the_start_does_not_hide_a_steep_descent(drive):
    rows = " ".join(f"{row},1,-60,2000,2300" for row in ("0,0,0", "1,1,0", "1.1,1,100", "12,1,100"))
    trace = drive("loader", ",fault_pump_speed_stuck,slope_pct,payload_kg,engine_demand_rpm", rows)
    assert at(trace, "failed_signals", 3) == [Failed.PUMP_SPEED] and trace["pump_rpm"].max() < 3000


def test_under_a_heavy_pull_the_stroke_that_a_force_controlled_pump_loses_leaves_no_torque_unused(built):
    project, library = built("loader")
    scores = measure(project.loop, HostController(library, "mpc").fork, ["idle_overload_kmh"])
    assert scores["idle_overload_kmh"] > 5
