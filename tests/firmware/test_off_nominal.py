"""Drives on machines that are at the edge of their tolerances."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.pil.host import HostController
from tests.firmware.programs import at, distance_m, untrained

SLOW_WHEN_COLD = {"swash.cold_slowdown": 3, "swash.cold_c": -10, "hydraulics.effective_modulus_pct": 100}
STRONG_VALVE = {"swash.forward_gain_error_pct": 4, "swash.threshold_error_pct": 1, "swash.load_droop_pct": 21}


@pytest.fixture
def drive(tmp_path):
    def run(machine, parameters, text):
        project, library = untrained(machine)
        header, *rows = text.split()
        if "speed_ref_kmh" in header:  # A demand may be beyond the machine.
            header, rows = f"{header},overload", [f"{row},1" for row in rows]
        (tmp_path / "drive.csv").write_text("\n".join([header, *rows]))
        scenario = replace(project.scenario(str(tmp_path / "drive.csv")), parameters=parameters)
        return project.loop.run(HostController(library, "mpc"), scenario)

    return run


@pytest.mark.parametrize("kmh", [3.7, 4.5])
def test_the_parking_brake_does_not_stall_the_engine_against_cold_swash_plates(drive, kmh):
    header = "time_s,speed_ref_kmh,engine_demand_rpm,oil_temperature_c,payload_kg,working_hydraulics_pct"
    rows = [f"{row},940,-30,11000,29" for row in ("0,0", f"1,{kmh}", f"14,{kmh}", "14,0", "20,0")]
    trace = drive("forwarder", SLOW_WHEN_COLD, " ".join([header, *rows]))
    assert not trace.failure and trace["parking_brake"][-1] == 1


@pytest.mark.parametrize("slope_pct", [22, 26])
def test_a_strong_valve_that_hides_a_climb_does_not_make_the_loader_hunt(drive, slope_pct):
    rows = [f"{row},{slope_pct},1600,15,2300" for row in ("0,0", "1,14", "22,14")]
    header = "time_s,speed_ref_kmh,slope_pct,payload_kg,oil_temperature_c,engine_demand_rpm"
    trace = drive("loader", STRONG_VALVE, " ".join([header, *rows]))
    assert at(trace, "speed_kmh", 20)[0] > 4 and np.count_nonzero(np.diff(trace["motor_cc"])) <= 2


def test_a_worn_pump_and_weak_valves_are_no_fault_on_the_smallest_motor(drive):
    weak = {
        "swash.reverse_gain_error_pct": -5,
        "swash.hysteresis_pct": 4,
        "swash.centre_error_pct": -2,
        "swash.pushback_pct": 2,
    }
    rows = [f"{row},900,0.1,70" for row in ("0,0", "1,-8", "20,-8")]
    trace = drive(
        "telehandler", weak, " ".join(["time_s,speed_ref_kmh,engine_demand_rpm,pump_wear,oil_temperature_c", *rows])
    )
    assert trace["motor_cc"].min() < 35 and not trace["failed_signals"].any()


def test_slowing_down_on_a_sudden_descent_does_not_push_the_engine_past_its_limit(drive):
    rows = [f"{row},900,-30,11000" for row in ("0,0,0", "1,8,0", "17,8,0", "18.5,8,-19", "30,8,-19")]
    trace = drive(
        "forwarder",
        SLOW_WHEN_COLD,
        " ".join(["time_s,speed_ref_kmh,slope_pct,engine_demand_rpm,oil_temperature_c,payload_kg", *rows]),
    )
    assert 2300 < trace["pump_rpm"].max() <= 2500


@pytest.mark.parametrize("pedal_pct", [35, 42])
def test_once_the_brake_has_stopped_it_cold_swash_plates_do_not_drive_it_off_again(drive, pedal_pct):
    driving = ("0,0,0,0", "1,1,0,0", f"1.2,1,{pedal_pct},0", f"13,1,{pedal_pct},0")
    braking = ("13.1,1,0,100", "13.9,1,0,100", "14.1,1,0,0", "18,1,0,0")
    header = "time_s,direction,drive_pedal_pct,service_brake_pct,engine_demand_rpm,oil_temperature_c,payload_kg"
    rows = [f"{row},1600,-30,9000" for row in (*driving, *braking)]
    trace = drive("forwarder", SLOW_WHEN_COLD | {"mass": 1.3}, " ".join([header, *rows]))
    assert at(trace, "speed_kmh", 13)[0] > 4 and not trace.failure and distance_m(trace, 13.9) < 0.1
