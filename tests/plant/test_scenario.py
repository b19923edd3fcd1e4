from itertools import pairwise

import numpy as np
import pytest

from swashplate import SwashplateError
from swashplate.controller.loop.holds import holds
from swashplate.judge.requirements import LIMIT_UNITS
from swashplate.plant.scenario_files import read_scenario
from swashplate.plant.simulate.piecewise import sample_times

HEADER = "time_s,ratio_ref,engine_torque_nm,load_torque_nm"
CLEAN = f"{HEADER}\n0,0.25,2000,800\n1.5,0.25,2000,800\n1.5,0.5,2000,900\n3.5,1.5,2100,900\n"


def read(paper, tmp_path, content):
    path = tmp_path / "mine.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_scenario(path, paper.machine, limit_units=LIMIT_UNITS if paper.limits else {})


def test_rows_are_joined_by_lines_and_a_step_takes_the_later_row(paper, tmp_path):
    scenario = read(paper, tmp_path, CLEAN)
    times = sample_times(scenario.duration_s, 0.1)
    assert len(times) == 35
    assert scenario.reference.at(times)[[14, 15, 25], 0] == pytest.approx([0.25, 0.5, 1.0])
    assert scenario.loads.at(times)[25] == pytest.approx([2050, 900, 0])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeffField test 3\n\n" + CLEAN.upper().replace("\n", "\r\n\r\n"),
        ("Fält å\n" + CLEAN.replace(HEADER, "Time (s), Ratio ref, Engine torque [Nm], Load torque [Nm]")).encode(
            "cp1252"
        ),
        CLEAN.replace(HEADER, f"{HEADER}\ns,-,N·m,Nm") + ",,,\n",
    ],
)
def test_files_as_people_save_them(paper, tmp_path, content):
    assert read(paper, tmp_path, content).fingerprint() == read(paper, tmp_path, CLEAN).fingerprint()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("ratio_ref", "ratio"), "no column named ratio_ref"),
        (CLEAN.replace("3.5,1.5", "3.5,2.5"), r"line 5: ratio 2\.50 is out of reach; this machine tops out at 1\.9"),
        (CLEAN.replace("3.5", "1"), "line 5: time_s goes back"),
        (CLEAN.replace("\n0,", "\n1,"), "must start at 0"),
        (CLEAN.replace("3.5", "1e6"), "line 5: time_s is 1e.06, outside 0 to 7200"),
        (CLEAN.replace("2100", "nan"), "line 5.*engine_torque_nm"),
        (CLEAN.replace("0,0.25,2000", "0,0.25,0"), "line 2.*no equilibrium"),
        (CLEAN.replace(HEADER, f"{HEADER}\nkW,-,Nm,Nm"), "time_s is in kW, which measures something else"),
        (f"{HEADER},pump_waer\n0,1,2000,800,0.1\n9,1,2000,800,0.1\n", "Did you mean pump_wear"),
        (f"{HEADER},pump_wear\n0,1,2000,800,10\n9,1,2000,800,10\n", "pump_wear is 10, outside"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_cause(paper, tmp_path, content, message):
    with pytest.raises(SwashplateError, match=message):
        read(paper, tmp_path, content)


@pytest.mark.parametrize("column", ["overload", "pump_wear"])
def test_an_overload_or_wear_may_put_a_ratio_out_of_reach(paper, tmp_path, column):
    last = "2.5,2000,800,1" if column == "overload" else "1.88,2000,800,0.2"
    assert read(paper, tmp_path, f"{HEADER},{column}\n0,1,2000,800,0\n9,{last}\n").duration_s == 9


def test_unseen_runs_follow_their_definition(paper):
    runs = [paper.scenario(f"unseen:{number}") for number in range(30)]
    found = [list(holds(run)) for run in runs]
    changes = [abs(b.reference - a.reference) for each in found for a, b in pairwise(each)]
    assert min(changes) >= 0.2 and max(changes) <= 0.6
    assert all(0.2 <= hold.reference <= 1.88 for each in found for hold in each)
    assert all(8.99 <= hold.end_s - hold.start_s <= 13.01 for each in found for hold in each[:-1])
    assert np.mean([hold.step != 0 for each in found for hold in each[1:]]) == pytest.approx(2 / 3, abs=0.08)
    assert len({run.reference.values.tobytes() for run in runs}) == 30
    assert runs[3].fingerprint() == paper.scenario("unseen:3").fingerprint()


def test_stochastic_loads_are_uniform_at_1_khz(paper):
    loads = paper.scenario("stochastic").loads
    assert np.diff(loads.starts) == pytest.approx(0.001)
    assert np.percentile(loads.values[:, :2], [0, 50, 100], axis=0) == pytest.approx(
        np.array([[2000, 800], [2150, 900], [2300, 1000]]), abs=2
    )


def test_a_vehicles_columns_for_brakes_payload_work_and_grip(tractor, tmp_path):
    given = {
        "service_brake_pct": 10,
        "parking_brake": 0.1,
        "payload_kg": 500,
        "working_hydraulics_pct": 20,
        "grip": 0.5,
    }
    last = ",".join(map(str, given.values()))
    scenario = read(tractor, tmp_path, f"time_s,speed_ref_kmh,{','.join(given)}\n0,2,0,0,0,0,0.8\n4,2,{last}\n")
    halfway = tractor.plant.named_loads(scenario.loads.at(np.array([2.0]))[0])
    assert [halfway[name] for name in given] == pytest.approx([5, 0.05, 250, 10, 0.65])


def test_faults_hold_from_row_to_row_and_unused_ones_are_dropped(tractor, tmp_path):
    rows = "time_s,ratio_ref,fault_pressure_scale_pct,fault_nan\n0,0.2,0,0\n1,0.2,-20,0\n3,0.2,0,0\n4,0.2,0,0\n"
    scenario = read(tractor, tmp_path, rows)
    assert scenario.faults == ["fault_pressure_scale_pct"]
    assert scenario.switch(scenario.faults[0], np.array([0.9, 1, 2.9, 3])).tolist() == [0, -20, -20, 0]


def test_a_scenarios_own_limits_replace_the_projects(tractor, tmp_path):
    read(tractor, tmp_path, "time_s,ratio_ref,limit_roll_back_m,limit_jerk_m_s3\n0,0.2,0.3,20\n4,0.2,0.1,20\n")
    limits = tractor.scenario(str(tmp_path / "mine.csv")).limits
    assert limits == tractor.limits | {"roll_back_m": 0.1, "jerk_m_s3": 20} != tractor.limits


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("limit_rollback_m", 1, "Did you mean limit_roll_back_m"),
        ("limit_roll_back_m", -1, "line 2: limit_roll_back_m is -1, outside"),
        ("service_brake_pct", 120, "line 2: service_brake_pct is 120, outside 0 to 100"),
        ("oil_temperature_c", -31, "oil_temperature_c is -31, outside -30 to 120"),
        ("fault_pressure_dropout_pct", 101, "outside 0 to 100"),
    ],
)
def test_a_vehicles_bad_columns_are_refused(tractor, tmp_path, column, value, message):
    with pytest.raises(SwashplateError, match=message):
        read(tractor, tmp_path, f"time_s,ratio_ref,{column}\n0,0.2,{value}\n4,0.2,{value}\n")


def test_the_papers_rig_has_no_limits_of_a_vehicle(paper, tmp_path):
    with pytest.raises(SwashplateError, match="no use for a column limit_roll_back_m"):
        read(paper, tmp_path, f"{HEADER},limit_roll_back_m\n0,1,2000,800,1\n9,1,2000,800,1\n")
