"""Key-on, a restart, the stop, and a law that fails. The invariants are checked in every sample."""

import struct

import numpy as np
import pytest

from swashplate.plant.signals import KEY_ON, Command, Mode, Status
from tests.firmware.programs import at, between, most_deceleration_m_s2
from tests.first_sample import first_sample

MOST_DECELERATION_M_S2, OVERSPEED_RPM = 1.1 * 2.0, 2500


@pytest.mark.parametrize("law", ["pi", "ann", "mpc", "flat out"])
def test_nothing_moves_at_key_on_until_the_demand_has_been_neutral(vehicle, law):
    trace = vehicle.run(law, "time_s,speed_ref_kmh,fault_restart 0,0,1 0.05,0,0 0.05,4,0 3,4,0 3,0,0 4,0,0 4,4,0 8,4,0")
    before = trace["time_s"] < 3.4
    assert not trace["pump_cc"][before].any() and np.abs(trace["speed_kmh"][before]).max() < 1e-6
    assert set(trace["status"][before]) == {Status.POWERED_UP}
    assert trace["speed_kmh"][-1] > 3.5


def test_an_engine_that_is_cranked_after_key_on_is_no_failed_sensor(vehicle):
    def cranking(time_s, measurement):
        return {"pump_rpm": np.interp(time_s, [2, 3], [0, measurement.pump_rpm])}

    trace = vehicle.run("pi", "time_s,speed_ref_kmh,fault_restart 0,0,1 0.05,0,0 5,0,0", cranking)
    assert at(trace, "mode", 1.9, 4.9) == [Mode.STOPPED, Mode.RUNNING] and not trace["failed_signals"].any()


@pytest.mark.parametrize("kmh", [12, -5])
def test_a_restart_that_keeps_the_state_ramps_to_neutral_and_waits_there(vehicle, kmh):
    trace = vehicle.run("ann", f"time_s,speed_ref_kmh,fault_restart 0,{kmh},0 1,{kmh},1 1.05,{kmh},0 9,{kmh},0")
    assert at(trace, "mode", 0.95, 1, 8.9) == [Mode.RUNNING, Mode.STOPPING, Mode.STOPPED]
    assert trace["status"][-1] == Status.POWERED_UP and abs(trace["speed_kmh"][-1]) < 0.2
    assert most_deceleration_m_s2(trace) <= MOST_DECELERATION_M_S2


def test_a_restart_that_loses_the_state_stays_in_neutral(vehicle):
    trace = vehicle.run("ann", "time_s,ratio_ref,fault_power_loss 0,0.3,0 1,0.3,1 1.05,0.3,0 5,0.3,0")
    assert trace["pump_cc"][:20].all() and not trace["pump_cc"][20:].any()


def test_a_restart_launches_no_parked_vehicle_whose_speed_reads_high(vehicle):
    scenario = "time_s,speed_ref_kmh,fault_restart 0,0,0 2,0,1 2.05,0,0 5,0,0"
    assert not vehicle.run("pi", scenario, between(1, 5, motor_rpm=2000))["pump_cc"][30:].any()


@pytest.mark.parametrize("machine", ["vehicle", "rig"])
def test_a_state_with_any_bit_of_its_actuation_flipped_is_not_resumed(request, machine):
    supervised = request.getfixturevalue(machine)
    steady, first = first_sample(supervised.project.loop, supervised.project.scenario("unseen:0"))

    def resumed(controller, *bits):
        controller.reset(steady, first)
        last = controller.step(steady)
        for bit in bits:
            controller.flip(bit)
        return last, controller.reset(KEY_ON, last)

    with supervised.controller("pi") as controller:
        last, intact = resumed(controller)
        assert intact.actuation == last.actuation and last.pump_cc != 0 and intact.mode == Mode.STOPPING
        key_on = controller.reset(KEY_ON, Command(0, 0))
        assert (key_on.pump_cc, key_on.mode) == (0, Mode.STOPPED)
        for bit in range(8 * struct.calcsize("fff")):
            assert resumed(controller, bit)[1] == key_on, bit


@pytest.mark.parametrize("slope_pct", [0, -8, -14])
def test_a_stop_from_top_speed_downhill_keeps_within_the_limits(vehicle, slope_pct):
    rows = f"0,2,2000,0 15,2,2000,{slope_pct} 50,2,2000,{slope_pct}"
    trace = vehicle.run("mpc", f"time_s,ratio_ref,engine_demand_rpm,slope_pct {rows}", between(25, 50, demand_count=0))
    assert trace["pump_rpm"].max() < OVERSPEED_RPM and most_deceleration_m_s2(trace) <= MOST_DECELERATION_M_S2
    assert trace["mode"][-1] == Mode.STOPPED and abs(trace["speed_kmh"][-1]) < 0.5


@pytest.mark.parametrize(
    "change", [between(2, 9, demand_count=0), between(2, 9, ratio_ref=0)], ids=["fault", "neutral"]
)
def test_revving_the_engine_does_not_speed_up_a_vehicle_that_is_stopping(vehicle, change):
    scenario = "time_s,ratio_ref,engine_demand_rpm 0,1.4,1000 2.3,1.4,1000 2.3,1.4,2000 9,1.4,2000"
    trace = vehicle.run("pi", scenario, change)
    assert trace["speed_kmh"].max() <= trace["speed_kmh"][:40].max() + 0.2 and abs(trace["speed_kmh"][-1]) < 0.2


def test_a_stop_in_eco_mode_holds_the_engine_until_neutral(vehicle):
    trace = vehicle.run("mpc", "time_s,speed_ref_kmh,eco,fault_link 0,5,1,0 15,5,1,1 22,5,1,1")
    (held_rpm,) = set(trace["engine_set_rpm"][trace["mode"] == Mode.STOPPING])
    assert 0 < held_rpm < 1600
    assert trace["speed_kmh"][300:].max() < 5.1 and trace["engine_set_rpm"][-1] == 0


@pytest.mark.parametrize(
    ("law", "status"),
    [("failing", Status.SOLVE_FAILED), ("nan", Status.SOLVE_FAILED), ("lost", Status.UNFAMILIAR_INPUTS)],
)
def test_a_law_without_an_answer_falls_back_without_a_bump(vehicle, law, status):
    scenario = vehicle.scenario("time_s,ratio_ref,drawbar_kn 0,0.6,20 3,0.6,20 3,0.8,20 9,0.8,20")
    trace, first = vehicle.run(law, scenario), vehicle.project.loop.first_point(scenario).actuation.pump_cc
    assert set(trace["mode"]) == {Mode.FALLBACK} and set(trace["status"]) == {status}
    assert trace["pump_cc"][:40] == pytest.approx(first, abs=0.5)
    assert trace["ratio"][-1] == pytest.approx(0.8, abs=0.01)


def test_a_law_that_keeps_failing_is_not_tried_again_until_the_driver_moves_off(vehicle):
    trace = vehicle.run("failing", "time_s,ratio_ref 0,0.8 3,0.8 3,0 20,0 20,0.3 22,0.3")
    modes = trace["mode"][np.flatnonzero(np.diff(trace["mode"], prepend=-1))]
    assert modes.tolist() == [Mode.FALLBACK, Mode.RUNNING, Mode.FALLBACK]
    assert not trace["pump_cc"][200:400].any()


@pytest.mark.parametrize("law", ["unwatched stuck", "unwatched nan", "flat out", "contrary", "any bits"])
def test_a_hostile_law_cannot_drive_far_beyond_the_demand_or_against_it_and_stops(vehicle, law):
    trace = vehicle.run(law, "time_s,speed_ref_kmh 0,0 1,0 1,6 9,6 9,0 16,0")
    assert not trace["mode"].any() and trace["speed_kmh"].max() <= 1.12 * 6 + 1
    assert trace["speed_kmh"].min() > -0.5 and trace["pump_cc"][-1] == 0
    # The limits take nothing that the demand needs from a law that asks for it.
    assert law != "flat out" or at(trace, "speed_kmh", 8.9)[0] >= 6


def rig_scenario(*rows):
    return " ".join(["time_s,ratio_ref,engine_torque_nm,load_torque_nm,overload", *rows])


def test_nan_in_the_motors_command_alone_falls_back_at_once(rig):
    trace = rig.run("nan", rig_scenario("0,0.5,2000,800,0", "1,0.5,2000,800,0"))
    assert set(trace["mode"]) == {Mode.FALLBACK} and set(trace["status"]) == {Status.SOLVE_FAILED}


def test_diverging_tracking_falls_back_and_neutral_brings_the_law_back(rig):
    rows = ((0, 0.2), (1, 0.2), (1, 0.6), (30, 0.6), (30, 0), (31, 0))
    trace = rig.run("stuck", rig_scenario(*(f"{time_s},{ratio},2000,800,0" for time_s, ratio in rows)))
    assert at(trace, "status", 5.9, 6.2, 29, 30.9) == [Status.OK, Status.DIVERGING, Status.DIVERGING, Status.OK]
    assert at(trace, "ratio", 29) == pytest.approx([0.6], abs=0.03)
    assert abs(np.diff(trace["pump_cc"])[np.flatnonzero(trace["mode"])[0] - 1]) < 4


def test_a_net_outside_its_training_falls_back_but_the_papers_does_not(rig, quick, tmp_path):
    strong_engine = rig_scenario("0,0.5,2000,800,0", "5,0.5,4500,800,0", "30,0.5,4500,800,0")
    trace = rig.run("ann", strong_engine)
    assert (trace["mode"][-1], trace["status"][-1]) == (Mode.FALLBACK, Status.UNFAMILIAR_INPUTS)
    assert trace["ratio"][-1] == pytest.approx(0.5, abs=0.01)
    (tmp_path / "strong.csv").write_text(strong_engine.replace(" ", "\n"))
    assert not quick.sil("ann-paper", str(tmp_path / "strong.csv")).trace["mode"].any()


def test_error_while_saturated_is_not_divergence(rig):
    trace = rig.run("mpc", rig_scenario("0,1.5,2000,800,0", "1,3,2000,800,1", "30,3,2000,800,1"))
    assert trace["ratio"][-1] < 2 and not trace["mode"].any()
