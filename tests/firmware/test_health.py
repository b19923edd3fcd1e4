"""Each input has its own health. The vehicle is in the closed loop, and the invariants are checked in every sample."""

import math

import numpy as np
import pytest

from swashplate.plant.signals import Failed, Mode, Status
from tests.firmware.programs import at, between, distance_m, most_deceleration_m_s2

LAWS = ("pi", "ann", "mpc")
CRUISE_AND_STOP = "time_s,speed_ref_kmh 0,8 4,8 4,0 10,0"
SENSOR_FAULTS = [
    ({"pressure_bar": math.nan}, Failed.PRESSURE, Status.OUT_OF_RANGE),
    ({"pressure_bar": 630}, Failed.PRESSURE, Status.OVERPRESSURE),
    ({"pump_rpm": 1e6}, Failed.PUMP_SPEED, Status.OUT_OF_RANGE),
    ({"pump_rpm": 0}, Failed.PUMP_SPEED, Status.IMPLAUSIBLE),
    ({"motor_rpm": math.inf}, Failed.MOTOR_SPEED, Status.OUT_OF_RANGE),
    ({"motor_rpm": 0}, Failed.MOTOR_SPEED, Status.IMPLAUSIBLE),
]
STOPPING_FAULTS = [
    ({"speed_ref_kmh": math.nan}, Failed.DEMAND, Status.OUT_OF_RANGE),
    ({"engine_demand_rpm": -1}, Failed.ENGINE_DEMAND, Status.OUT_OF_RANGE),
    ({"sensor_count": 0}, Failed.SENSOR_COUNT, Status.STALE_SENSORS),
    ({"demand_count": 0}, Failed.DEMAND_COUNT, Status.LINK_LOST),
]
EVERY_FAULT = [fields for fields, *_ in SENSOR_FAULTS + STOPPING_FAULTS] + [{"oil_temperature_c": math.nan}]


def most_kmh(demand_kmh):
    """With any one sensor fault."""
    return 1.12 * demand_kmh + 1


@pytest.fixture(scope="module")
def sound(vehicle):
    return vehicle.run("mpc", CRUISE_AND_STOP)


@pytest.mark.parametrize("fields", EVERY_FAULT, ids=str)
@pytest.mark.parametrize("time_s", [2, 4.5])
def test_one_bad_sample_changes_nothing(vehicle, sound, fields, time_s):
    trace = vehicle.run("mpc", CRUISE_AND_STOP, between(time_s, time_s + 0.01, **fields))
    assert not trace["mode"].any() and not trace["failed_signals"].any()
    assert trace["speed_kmh"] == pytest.approx(sound["speed_kmh"], abs=0.1)


@pytest.mark.parametrize(("fields", "signal", "status"), SENSOR_FAULTS, ids=str)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_failed_sensor_latches_a_limp_home_that_obeys_the_driver(vehicle, fields, signal, status, sign):
    rows = [(0, 6), (4, 6), (4, 3), (8, 3), (8, 0), (12, 0), (12, -4), (17, -4)]
    scenario = " ".join(["time_s,speed_ref_kmh", *(f"{time_s},{sign * kmh}" for time_s, kmh in rows)])
    trace = vehicle.run("mpc", scenario, between(1, 3, **fields))
    since = trace["time_s"] >= 1.5
    assert set(zip(*trace.table("mode", "status", "failed_signals")[since].T, strict=True)) == {
        (Mode.FALLBACK, status, signal)
    }
    creep_kmh = 3.5 if status == Status.IMPLAUSIBLE and signal == Failed.MOTOR_SPEED else np.inf
    expected_kmh = np.clip(np.multiply(sign, [6, 3, -4]), -creep_kmh, creep_kmh)
    assert at(trace, "speed_kmh", 3.9, 7.9, 16.9) == pytest.approx(expected_kmh, rel=0.12)
    assert at(trace, "pump_cc", 11.9) == [0]


@pytest.mark.parametrize("fields", [fields for fields, *_ in SENSOR_FAULTS], ids=str)
def test_a_stop_with_a_failed_sensor_is_not_much_longer_or_harder(vehicle, sound, fields):
    trace = vehicle.run("mpc", CRUISE_AND_STOP, between(3.9, 10, **fields))
    assert distance_m(trace, 4) <= 1.6 * distance_m(sound, 4)
    assert most_deceleration_m_s2(trace) <= 1.25 * 2.0 and abs(trace["speed_kmh"][-1]) < 0.5


def test_a_sensor_that_fails_while_standing_is_forgiven_once_it_is_sound(vehicle):
    trace = vehicle.run("pi", "time_s,speed_ref_kmh 0,0 4,0 4,4 9,4", between(1, 2, motor_rpm=math.nan))
    assert at(trace, "mode", 1.9, 3.9, 8.9) == [Mode.FALLBACK, Mode.RUNNING, Mode.RUNNING]
    assert at(trace, "failed_signals", 1.9, 3.9) == [Failed.MOTOR_SPEED, 0]


def test_a_key_on_clears_the_latch(vehicle):
    scenario = "time_s,speed_ref_kmh,fault_power_loss 0,3,0 3,3,0 3,0,0 7,0,1 7.05,0,0 9,0,0"
    trace = vehicle.run("pi", scenario, between(1, 2, motor_rpm=math.nan))
    assert at(trace, "mode", 6.9, 7.1, 8.9) == [Mode.FALLBACK, Mode.STOPPED, Mode.RUNNING]


def test_two_failed_sensors_are_both_named_and_the_driver_is_still_obeyed(vehicle):
    trace = vehicle.run("ann", CRUISE_AND_STOP, between(1, 10, pump_rpm=math.nan, motor_rpm=math.nan))
    assert trace["failed_signals"][-1] == Failed.PUMP_SPEED | Failed.MOTOR_SPEED
    assert at(trace, "speed_kmh", 3.9) == pytest.approx([8], rel=0.12) and trace["pump_cc"][-1] == 0


def test_a_failed_temperature_sensor_only_costs_eco_mode(vehicle):
    trace = vehicle.run("mpc", "time_s,speed_ref_kmh,eco 0,4,1 15,4,1", between(8, 15, oil_temperature_c=math.nan))
    assert not trace["mode"].any() and trace["speed_kmh"][-1] == pytest.approx(4, abs=0.05)
    assert at(trace, "failed_signals", 7.9, 8.5) == [0, Failed.OIL_TEMPERATURE]
    assert at(trace, "engine_set_rpm", 7.9) != [0] and trace["engine_set_rpm"][-1] == 0


@pytest.mark.parametrize(("fields", "signal", "status"), STOPPING_FAULTS, ids=str)
@pytest.mark.parametrize("kmh", [6, -6])
def test_without_a_demand_or_readings_it_stops_until_the_demand_is_neutral(vehicle, fields, signal, status, kmh):
    trace = vehicle.run(
        "mpc", f"time_s,speed_ref_kmh 0,{kmh} 7,{kmh} 7,0 8,0 8,{kmh} 14,{kmh}", between(1, 2, **fields)
    )
    assert at(trace, "mode", 0.9, 1.4, 6.9, 7.9) == [Mode.RUNNING, Mode.STOPPING, Mode.STOPPED, Mode.RUNNING]
    assert at(trace, "status", 1.4, 6.9, 7.9) == [status, status, Status.OK]
    assert at(trace, "failed_signals", 1.4, 6.9) == [signal, 0]
    assert at(trace, "speed_kmh", 6.9, 13.9) == pytest.approx([0, kmh], abs=0.15)
    assert most_deceleration_m_s2(trace) <= 1.1 * 2.0


def test_the_demand_that_is_not_followed_may_hold_anything(vehicle, sound):
    trace = vehicle.run("mpc", CRUISE_AND_STOP, between(0, 10, ratio_ref=math.nan))
    assert np.array_equal(trace["pump_cc"], sound["pump_cc"])


@pytest.mark.parametrize("law", LAWS)
def test_a_broken_speed_wire_is_caught_under_a_heavy_pull(vehicle, law):
    trace = vehicle.run(law, "time_s,speed_ref_kmh,drawbar_kn 0,2.2,55 10,2.2,55", between(2, 10, motor_rpm=0))
    assert trace["pressure_bar"][0] > 0.7 * 420
    assert trace["speed_kmh"].max() <= most_kmh(2.2)
    assert trace["failed_signals"][-1] == Failed.MOTOR_SPEED


@pytest.mark.parametrize(("bad", "good"), [(1, 1), (2, 1), (1, 2), (2, 5), (1, 12)])
@pytest.mark.parametrize(("fields", "signal"), [({"motor_rpm": 0}, "MOTOR_SPEED"), ({"pressure_bar": 630}, "PRESSURE")])
@pytest.mark.parametrize("law", LAWS)
def test_a_reading_that_drops_out_at_any_rate_neither_speeds_up_nor_prevents_a_stop(
    vehicle, law, fields, signal, bad, good
):
    def flickering(time_s, measurement):
        return fields if time_s >= 2 and measurement.sensor_count % (bad + good) < bad else {}

    trace = vehicle.run(law, "time_s,speed_ref_kmh 0,5.8 8,5.8 8,0 14,0", flickering)
    assert trace["speed_kmh"].max() < 6.1 and abs(trace["speed_kmh"][-1]) < 0.2
    assert at(trace, "failed_signals", 7.9) == [Failed[signal] if 3 * bad > good else 0]


def test_an_engine_speed_that_freezes_is_found_when_the_load_changes(vehicle):
    scenario = "time_s,speed_ref_kmh,drawbar_kn,fault_pump_speed_stuck 0,5,0,0 1,5,0,1 3,5,0,1 4,5,40,1 8,5,40,1"
    trace = vehicle.run("mpc", scenario)
    assert at(trace, "failed_signals", 2.9, 7.9) == [0, Failed.PUMP_SPEED] and not trace.failure


def test_a_stalled_engine_is_a_stop_but_a_pile_is_no_fault(vehicle):
    def stalling(time_s, measurement):
        share = np.interp(time_s, [1, 2], [1, 0.2])
        return {"pump_rpm": share * measurement.pump_rpm, "motor_rpm": share * measurement.motor_rpm}

    assert vehicle.run("pi", "time_s,ratio_ref 0,0.3 2.5,0.3", stalling)["status"][-1] == Status.ENGINE_STALLED
    assert not vehicle.run("mpc", vehicle.project.scenario("pile"))["mode"].any()


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"pressure_bar": math.nan}, Status.OUT_OF_RANGE),
        ({"pressure_bar": 6000}, Status.OVERPRESSURE),
        ({"pump_rpm": 0}, Status.ENGINE_STALLED),
        ({"sensor_count": 0}, Status.STALE_SENSORS),
        ({"demand_count": 0}, Status.LINK_LOST),
    ],
    ids=str,
)
def test_on_the_papers_rig_every_fault_is_a_ramp_to_neutral(rig, fields, status):
    scenario = "time_s,ratio_ref,engine_torque_nm,load_torque_nm 0,0.5,2000,800 6,0.5,2000,800"
    trace = rig.run("pi", scenario, between(1, 2, **fields))
    assert trace.commands()[-1][:5] == (0, 160, 0, Mode.STOPPED, status)
    assert np.diff(trace["pump_cc"]).min() >= -147 / 30 - 1e-4
