"""The limits of engine and circuit, and the hill hold, at the edges of what the presets can do."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.pil.host import HostController
from swashplate.plant.signals import Limit
from tests.firmware.programs import at, untrained
from tests.firmware.test_driving_cases import DATA


@pytest.fixture
def drive(tmp_path):
    def drive(machine, columns, rows, swash=(), **steady):
        """Asserts that it does not stall. `steady` are columns that keep one value."""
        project, library = untrained(machine)
        header = ",".join(["time_s,speed_ref_kmh", columns, "overload", *steady])
        lines = [",".join([row, "1", *map(str, steady.values())]) for row in rows.split()]
        (tmp_path / "drive.csv").write_text("\n".join([header, *lines]))
        parameters = {f"swash.{name}": value for name, value in dict(swash).items()}
        scenario = replace(project.scenario(str(tmp_path / "drive.csv")), parameters=parameters)
        trace = project.loop.run(HostController(library, "mpc"), scenario)
        assert trace.failure is None
        return trace

    return drive


@pytest.mark.parametrize("oil_c", [50, 90])
def test_it_gets_under_way_on_a_hill_that_takes_nearly_all_of_its_pressure(drive, oil_c):
    trace = drive("forwarder", "slope_pct", "0,0,0 2,0,25 5,0,25 5,3,25 18,3,25", oil_temperature_c=oil_c)
    assert trace["pressure_bar"][-1] > 280 and at(trace, "speed_kmh", 17)[0] > 2.8


def test_a_cold_circuit_behind_a_valve_that_opens_early_does_not_hunt_against_a_pile(drive):
    early = {"threshold_error_pct": -1, "centre_error_pct": -0.5, "cold_slowdown": 2, "dead_time_s": 0.04}
    rows = "0,0,0 1,3,0 5,3,0 6,3,16 30,3,16"
    trace = drive("tractor", "drawbar_kn", rows, early, oil_temperature_c=-30, engine_demand_rpm=2600)
    pushing_bar = trace["pressure_bar"][trace["time_s"] > 20]
    assert pushing_bar.min() > 250 and np.ptp(pushing_bar) < 30


def test_only_a_push_is_dithered(drive):
    trace = drive("tractor", "drawbar_kn", "0,0,0 1,3,0 8,3,0 9,3,20 20,3,20")
    stroke_pct = 100 * trace["pump_cc"] / untrained("tractor")[0].machine.sheet.hydraulics.pump_max_cc
    driving, pushing = (np.abs(np.diff(stroke_pct[(trace["time_s"] > s) & (trace["time_s"] < s + 2)])) for s in (6, 18))
    assert driving.max() < 0.1 and pushing == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("machine, pull_kn", [("tractor", 20), ("forwarder", 110)])
@pytest.mark.parametrize("hysteresis_pct, cold_slowdown", [(4, 3), (4, 1), (1, 2)])
def test_a_push_in_cold_oil_settles_whatever_the_valve(drive, machine, pull_kn, hysteresis_pct, cold_slowdown):
    valve = {"hysteresis_pct": hysteresis_pct, "cold_slowdown": cold_slowdown, "dead_time_s": 0.05}
    rows = f"0,0,0 1,3,0 5,3,0 7,3,{pull_kn} 35,3,{pull_kn}"
    trace = drive(machine, "drawbar_kn", rows, valve, oil_temperature_c=-25)
    pushing_bar = trace["pressure_bar"][trace["time_s"] > 27]
    assert pushing_bar.min() > 0.6 * untrained(machine)[0].machine.sheet.hydraulics.relief_bar
    assert np.ptp(pushing_bar) < 30


def test_it_drives_on_once_the_pile_that_it_oscillated_against_gives_way(drive):
    valve = {"hysteresis_pct": 4, "cold_slowdown": 3, "dead_time_s": 0.05}
    trace = drive(
        "tractor", "drawbar_kn", "0,0,0 1,3,0 5,3,0 7,3,20 20,3,20 21,3,0 30,3,0", valve, oil_temperature_c=-25
    )
    assert Limit.OSCILLATION in trace["active_limit"] and at(trace, "speed_kmh", 27)[0] > 2.8


@pytest.mark.parametrize("fault", ["fault_pump_speed_nan", "fault_motor_speed_nan"])
def test_a_hill_neither_stalls_nor_shakes_an_idling_engine_when_a_speed_is_unread(drive, fault):
    trace = drive("forwarder", "slope_pct", "0,0,0 1,3,0 4,3,0 8,3,18 30,3,18", engine_demand_rpm=900, **{fault: 1})
    climbing_kmh = trace["speed_kmh"][trace["time_s"] > 20]
    assert climbing_kmh.min() > 0.5 and np.ptp(climbing_kmh) < 0.3


def test_a_pull_that_comes_on_over_2_s_does_not_stall_an_idling_engine_in_cold_oil(drive):
    rows = "0,0,0 1,6,0 14,6,0 16,6,70 25,6,70"
    trace = drive("forwarder", "drawbar_kn", rows, engine_demand_rpm=900, oil_temperature_c=-15)
    assert at(trace, "speed_kmh", 14)[0] > 4


def test_the_hill_hold_catches_a_soft_vehicle_whose_pressure_falls_as_it_rolls_back(drive):
    rows = "0,0,0 1,2,0 3,2,0 8,2,25 15,2,25 15,0,25 30,0,25"
    trace = drive(str(DATA / "telehandler_road.toml"), "slope_pct", rows, oil_temperature_c=90, pump_wear=0.1)
    assert trace["speed_kmh"].min() > -0.5
