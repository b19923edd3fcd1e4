"""What the ECU is told, and asked to do, when the transmission cannot do it alone."""

import numpy as np
import pytest

from swashplate.plant.signals import Mode
from tests.firmware.programs import at, between, distance_m

REQUESTS = ("overspeed", "service_brake_request", "parking_brake_request")


@pytest.mark.parametrize("cycle", ["shuttle", "hill", "draught", "pile"])
def test_ordinary_work_needs_no_service_brake(vehicle, cycle):
    trace = vehicle.run("mpc", vehicle.project.scenario(cycle))
    assert not trace["overspeed"].any() and not trace["service_brake_request"].any()


def test_a_descent_that_the_engine_cannot_hold_is_reported_before_it_overspeeds_and_until_it_is_over(vehicle):
    rows = "0,16.7,0,2000,1 2,16.7,0,2000,1 4,16.7,-22,2000,1 10,16.7,-22,2000,1 11,16.7,0,2000,1 25,16.7,0,2000,1"
    trace = vehicle.run("mpc", f"time_s,speed_ref_kmh,slope_pct,engine_demand_rpm,overload {rows}")
    too_fast = trace["pump_rpm"] > 2500
    assert too_fast.any() and trace["overspeed"][too_fast].all()
    assert np.array_equal(trace["service_brake_request"], trace["overspeed"])
    assert np.count_nonzero(np.diff(trace["overspeed"])) == 2 and not trace["mode"].any()


def test_that_is_reported_without_the_engines_sensor_too(vehicle):
    rows = "0,14,0,2000,0 1,14,0,2000,1 2,14,0,2000,1 4,14,-24,2000,1 10,14,-24,2000,1"
    trace = vehicle.run("pi", f"time_s,speed_ref_kmh,slope_pct,engine_demand_rpm,fault_pump_speed_nan {rows}")
    too_fast = trace["pump_rpm"] > 2500
    assert too_fast.any() and trace["overspeed"][too_fast].all() and not trace["overspeed"][: round(2 / 0.05)].any()


def test_an_engine_speed_that_alone_reads_high_asks_for_no_brake(vehicle):
    def drifting(time_s, measurement):
        return {"pump_rpm": measurement.pump_rpm + np.interp(time_s, [1, 3], [0, 1200])}

    trace = vehicle.run("pi", "time_s,ratio_ref 0,0.8 6,0.8", drifting)
    assert trace["mode"][-1] == Mode.FALLBACK and not trace["service_brake_request"].any()


@pytest.mark.parametrize("slope_pct", [0, 12])
def test_the_parking_brake_is_asked_for_at_a_standstill_and_let_go_with_the_demand(vehicle, slope_pct):
    rows = [f"{time_s},{kmh},{slope_pct}" for time_s, kmh in ((0, 4), (2, 4), (2, 0), (8, 0), (8, 4), (11, 4))]
    trace = vehicle.run("mpc", " ".join(["time_s,speed_ref_kmh,slope_pct", *rows]))
    asked = trace["parking_brake_request"] == 1
    assert at(trace, "parking_brake_request", 2.2, 6, 7.95, 8) == [0, 1, 1, 0]
    assert np.abs(trace["speed_kmh"][asked]).max() <= 1.05 and np.count_nonzero(np.diff(asked)) == 2


def test_the_parking_brake_is_asked_for_at_key_on_and_after_a_safe_stop(vehicle):
    scenario = "time_s,speed_ref_kmh,fault_restart 0,0,1 0.05,0,0 1,0,0 1,4,0 10,4,0"
    trace = vehicle.run("pi", scenario, between(5, 10, demand_count=0))
    assert at(trace, "parking_brake_request", 0, 4.9, 5.4, 9.9) == [1, 0, 0, 1]


def test_a_stuck_swash_plate_idles_the_engine_and_then_asks_for_the_parking_brake(vehicle):
    trace = vehicle.run("pi", "time_s,speed_ref_kmh,fault_swash_stuck 0,6,0 1,6,1 2,6,1 2,0,1 9,0,1")
    idling, parking = (np.argmax(each) for each in (trace["engine_set_rpm"] > 0, trace["parking_brake_request"] > 0))
    assert 0 < idling <= parking + 4 and trace["service_brake_request"][idling] and distance_m(trace, 2) < 10
