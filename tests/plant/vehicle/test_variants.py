"""Each kind of hardware against a closed form."""

import math
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from swashplate.common.errors import SwashplateError
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.run import Recording
from swashplate.controller.parameters.tuning import tunables
from swashplate.plant.scenarios.scenario import from_breakpoints
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project
from swashplate.workflow.project.project_file import parse_project
from tests.plant.vehicle.open_loop import IDEAL_VALVE, LOSSLESS, OpenLoop, outputs_at, settled, state_of

TEXT = PRESETS["telehandler"].read_text()  # 78 and 110 to 33 cm³/rev, 450 bar, 410 N·m, 2200 rev/min
IDEAL = IDEAL_VALVE | LOSSLESS
KMH_PER_RPM = 0.59 / 70 * math.pi / 30 * 3.6


def machine(**tables):
    described = tomllib.loads(TEXT)["machine"]
    return Vehicle(DataSheet(**described | {name: described.get(name, {}) | keys for name, keys in tables.items()}))


@pytest.fixture(scope="module")
def loader():
    """With every variant that has equations of its own, so that one plant is compiled."""
    hydraulics = {"cutoff_bar": 400, "motor_control": "two-position", "pump_drive_ratio": 1}
    sensors, valves = {"pressure": False, "direction": False}, {"motor_unpowered": "smallest"}
    engine, swash = {"droop_pct": 0}, {"control": "force"}
    return machine(hydraulics=hydraulics, engine=engine, swash=swash, sensors=sensors, valves=valves)


def test_an_isochronous_engine_loses_no_speed_and_its_sag_has_the_area_of_a_pi_governor(loader):
    start = settled(loader.plant.varied(IDEAL), (0, 110), engine_demand_rpm=1600)
    run = OpenLoop(start, working_hydraulics_pct=30).hold((0, 110), 8, 0.02)
    sag_rpm = 1600 - run["pump_speed"] * 30 / math.pi
    assert sag_rpm[[0, -1]] == pytest.approx(0, abs=0.01)
    assert np.trapezoid(sag_rpm, run["time_s"]) == pytest.approx(0.3 * 0.05 * 2200 * 0.6, rel=0.01)


@pytest.mark.parametrize(("way", "engine_rpm", "pull_kn"), [(1, 2200, 0), (1, 2200, 30), (-1, 1650, 30)])
def test_a_force_controlled_pump_loses_stroke_with_pressure_and_with_speed(loader, way, engine_rpm, pull_kn):
    point = settled(loader.plant.varied(IDEAL), (way * 39, 110), engine_demand_rpm=engine_rpm, drawbar_kn=pull_kn)
    bar = (1000 * pull_kn + 0.02 * 7000 * 9.81) * 0.59 / 70 / (110e-6 / math.tau) / 1e5
    stroke = 0.5 * (1 - 0.1 * (1 - engine_rpm / 2200)) - 0.25 * bar / 450
    assert state_of(point)["pump_stroke"] == pytest.approx(way * stroke, rel=1e-4)


def test_the_cut_off_holds_its_pressure_against_blocked_wheels(loader):
    blocked = {"engine_demand_rpm": 2200, "drawbar_kn": 500, "grip": 3}
    run = OpenLoop(settled(loader.plant, (0, 110), **blocked)).hold((-78, 110), 5, 0.02)
    bar = (run["pressure_b"] - run["pressure_a"]) / 1e5
    assert bar[-50:] == pytest.approx(400, abs=0.5)
    assert 0.02 * np.sum(bar > 450) < 0.8 / 4  # It is no faster than the swash plate, so a full step overshoots.


def test_a_two_position_motor_rests_only_at_its_ends_and_takes_its_stroke_time(loader):
    plant = loader.plant.varied(IDEAL)
    assert [110 * state_of(settled(plant, (20, cc)))["motor_stroke"] for cc in (60, 85)] == pytest.approx([33, 110])
    run = OpenLoop(settled(plant, (20, 110))).hold((20, 60), 0.52)
    assert 110 * run["motor_stroke"][-1] == pytest.approx((110 + 33) / 2, abs=1)


def test_capability_has_the_pull_that_the_cut_off_and_the_soft_pump_leave(loader):
    able = loader.capability.under(grip=3)
    newtons_per_bar = 1e5 * 110e-6 / math.tau * 70 / 0.59
    assert able.pull_n(0.0) == pytest.approx(0.85 * 400 * newtons_per_bar, rel=0.02)
    # At 90 % of the stroke that the large motor takes, the pump can spare 10 %, which is worth 180 bar.
    assert able.pull_n(0.9 * 2200 * 78 / 110 * KMH_PER_RPM) == pytest.approx(0.85 * 180 * newtons_per_bar, rel=0.07)


def test_motors_a_pump_drive_and_a_gear_multiply_as_their_flows_and_torques_do():
    hydraulics = {"motors": 2, "pump_drive_ratio": 1.25}
    geared = machine(hydraulics=hydraulics, vehicle={"gear_ratios": [3.5, 1.4], "gear": 2})
    plant = geared.plant.varied(IDEAL)
    point = settled(plant, plant.actuators.at_stroke(1.0), drawbar_kn=5)
    motor_rpm = 1.25 * point.readings.pump_rpm * 78 / (2 * 110)
    assert outputs_at(point)["speed_kmh"] == pytest.approx(motor_rpm * KMH_PER_RPM / 0.4, rel=1e-3)
    each_nm = (5000 + 0.02 * 7000 * 9.81) * 0.59 / (0.4 * 70) / 2
    assert point.readings.pressure_bar == pytest.approx(each_nm / (110e-6 / math.tau) / 1e5, rel=1e-3)
    # In neutral the pump takes the power of one that is driven directly at its speed.
    direct = settled(machine(engine={"droop_pct": 0}).plant, (0, 110), engine_demand_rpm=1500)
    stiff = machine(hydraulics=hydraulics, engine={"droop_pct": 0})
    idling = settled(stiff.plant, (0, 220), engine_demand_rpm=1200)
    assert outputs_at(idling)["pump_power_kw"] == pytest.approx(outputs_at(direct)["pump_power_kw"])
    assert stiff.capability.drag_nm(1200) * 1200 * math.pi / 30e3 == pytest.approx(outputs_at(direct)["pump_power_kw"])


def test_the_loop_gives_no_pressure_no_sign_and_a_small_motor_with_no_current(loader):
    loads = loader.plant.load_values({})
    scenario = from_breakpoints("coils", np.array([0, 6.0]), np.zeros(2), np.array([loads, loads]))
    operated = load_project("telehandler").tables["y-cycle"]
    scenario = replace(scenario, controls=operated.controls, parameters=IDEAL)
    currents = {"reverse_ma": 700.0, "motor_ma": 0.0, "engine_request_rpm": 2200.0}
    trace = ClosedLoop(loader, 0.05).run(Recording(currents, tunables(machine(), 0.05, 0, 0)), scenario)
    assert not trace["sensed_pressure_bar"].any()
    assert trace["sensed_motor_rpm"][-1] == pytest.approx(-trace["motor_rpm"][-1], rel=0.01)
    assert trace["ratio"][-1] == pytest.approx(
        -(300 / 800 - 0.25 * -trace["pressure_bar"][-1] / 450) * 78 / 33, rel=0.01
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("motor_min_cc = 33", "motor_min_cc = 0", "swivels to zero is not covered"),
        ("relief_bar", "pumps = 2\nrelief_bar", "dual-path drive"),
        ("relief_bar", "dual_path = true\nrelief_bar", "dual-path drive"),
        ("[machine.engine]", "[machine.electric_motor]", "electric prime mover"),
        ("braking_pct", 'kind = "Electric"\nbraking_pct', "electric prime mover"),
        ("droop_pct = 5", "droop_pct = 0.5", "0 for an isochronous"),
        ("droop_pct = 5", "governor_reset_s = 1", "needs droop_pct = 0"),
        ("relief_bar", "cutoff_bar = 460\nrelief_bar", "of relief_bar"),
        ("motor_min_cc = 33", 'motor_control = "two-position"', "needs a motor_min_cc"),
        ("mass_kg", "gear = 3\nmass_kg", "no gear 3"),
    ],
)
def test_hardware_that_is_not_covered_is_refused_by_name(old, new, said):
    with pytest.raises(SwashplateError, match=said):
        parse_project(TEXT.replace(old, new, 1))
