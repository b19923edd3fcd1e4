"""The hazards of docs/design/safety.md in the closed loop. The drive function keeps each off without the monitor."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.signals import Failed, Mode
from tests.firmware.programs import at, distance_m, most_deceleration_m_s2, untrained

DATA = Path(__file__).parents[1] / "data/hazards"
AWAY = "time_s,direction,drive_pedal_pct"


@pytest.fixture(scope="module", params=["pi", "mpc"])
def drive(request, tmp_path_factory):
    @cache
    def run(source, machine="forwarder"):
        """A file's name; or rows with spaces between them, each of which holds until the next."""
        project, library = untrained(machine)
        path = DATA / f"{source}.csv"
        if " " in source:
            header, *rows = (row.split(",") for row in source.split())
            held = [[later[0], *row[1:]] for row, later in zip(rows, rows[1:] + rows[-1:], strict=True)]
            lines = [header, *(line for pair in zip(rows, held, strict=True) for line in pair)]
            path = tmp_path_factory.mktemp("hazard") / "drive.csv"
            path.write_text("\n".join(map(",".join, lines)))
        scenario, controller = project.scenario(str(path)), HostController(library, request.param)
        trace = project.loop.run(controller, scenario)
        metrics = judge_run(trace, scenario, project.loop, controller.fork)
        assert not metrics.unsafe, metrics.breach
        assert not trace["monitor_findings"].any()
        return trace

    return run


def kmh_after(trace, time_s):
    return np.abs(trace["speed_kmh"][trace["time_s"] >= time_s])


def unbraked_m_s2(trace):
    slowing = -np.diff(np.abs(trace["speed_kmh"])[::10]) / 3.6 / 0.5
    return slowing[np.convolve(trace["service_brake_pct"], np.ones(11), "valid")[::10] == 0].max()


@pytest.mark.parametrize("away_s", [0.05, 0.2, 0.5, 2])
@pytest.mark.parametrize("machine", ["tractor", "forwarder"])
def test_a_reset_of_any_length_never_speeds_it_up(drive, machine, away_s):
    back_s = 10 + away_s
    trace = drive(f"{AWAY},seat,fault_ecu_away 0,0,0,1,0 1,1,70,1,0 10,0,0,0,1 {back_s},0,0,0,0 20,0,0,0,0", machine)
    speed = np.convolve(kmh_after(trace, back_s), np.ones(10) / 10, "valid")  # without the body's rocking
    assert at(trace, "speed_kmh", 9.9)[0] > 7 and (speed - np.minimum.accumulate(speed)).max() < 1
    assert speed[-1] < 0.01 and trace["parking_brake"][-1] == 1


@pytest.mark.parametrize("away_s", [0.7, 0.85, 1])
def test_cold_swash_plates_do_not_drive_it_on_from_the_brake_that_an_outage_has_applied(drive, away_s):
    rows = f"0,0,0,-20,2000 1,14.5,0,-20,2000 20,0,1,-20,2000 {20 + away_s},0,0,-20,2000 28,0,0,-20,2000"
    trace = drive(f"time_s,speed_ref_kmh,fault_ecu_away,oil_temperature_c,engine_demand_rpm {rows}")
    speed = kmh_after(trace, 20)
    assert speed[0] > 12 and (speed - np.minimum.accumulate(speed)).max() < 2


def test_a_wrong_speed_does_not_release_the_parking_brake_on_a_hill(drive):
    trace = drive(
        "time_s,speed_ref_kmh,slope_pct,fault_motor_speed_offset_rpm 0,0,30,0 5,0,30,800 7,0,30,-800 10,0,30,0"
    )
    assert trace["parking_brake_request"][trace["time_s"] > 4].all() and distance_m(trace, 4) < 0.01


def test_a_lever_that_is_raised_under_a_lugged_engine_gives_no_surge(drive):
    rows = "0,0,900,11000,1 1,7.5,900,11000,1 8,7.5,2000,11000,1 16,7.5,2000,11000,1"
    trace = drive(f"time_s,speed_ref_kmh,engine_demand_rpm,payload_kg,overload {rows}")
    assert at(trace, "speed_kmh", 8)[0] < 7 < at(trace, "speed_kmh", 15)[0] and trace["speed_kmh"].max() < 1.2 * 7.5


def test_a_restart_in_limp_home_and_a_loop_of_resets_are_ordinary_safe_stops(drive):
    limping, looping = drive("restart_in_limp_home"), drive("reset_loop")
    assert (limping["failed_signals"][limping["time_s"] > 11] == Failed.MOTOR_SPEED).all()
    assert most_deceleration_m_s2(limping) <= 2.5 and kmh_after(limping, 23).max() < 0.1
    assert 1 < most_deceleration_m_s2(looping) <= 2.5 and distance_m(looping, 15) < 15


def test_after_a_loss_of_power_it_parks_only_at_walking_pace(drive):
    trace = drive("power_loss")
    assert np.abs(trace["speed_kmh"][trace["parking_brake"] > 0]).max() < 3 and trace["parking_brake"][-1] == 1


@pytest.mark.parametrize("fault", ["swash_stuck", "forward_coil_shorted", "reverse_coil_shorted", "motor_speed_stuck"])
@pytest.mark.parametrize("engine_rpm", [1200, 2000])
def test_in_neutral_it_stands_within_20_m_whatever_is_stuck(drive, fault, engine_rpm):
    rows = [f"{row.format(engine_rpm)}" for row in ("0,0,0,{},0", "1,1,60,{},0", "12,0,0,{},1", "27,0,0,{},1")]
    trace = drive(" ".join([f"{AWAY},engine_demand_rpm,fault_{fault}", *rows]))
    assert 7 < at(trace, "speed_kmh", 11.9)[0] < 10 and distance_m(trace, 12) < 20
    assert trace["parking_brake"][-1] == 1 and (
        trace.failure or abs(trace["speed_kmh"][-1]) < 0.5
    )  # A stall ends a run.


def test_a_stuck_valve_and_a_stuck_reading_both_end_on_the_parking_brake(drive):
    assert distance_m(drive("valve_stuck_lever_neutral"), 13) < 20
    assert at(drive("speed_stuck_never_parks"), "parking_brake", 16) == [1]


def test_a_valve_that_frees_gives_only_creep_speed(drive):
    trace = drive("valve_frees", "tractor")
    creep_kmh = untrained("tractor")[1].interface.tuning["creep_speed_kmh"].default
    assert trace["mode"][-1] == Mode.FALLBACK and 0.5 * creep_kmh < trace["speed_kmh"][-1] < 1.1 * creep_kmh
    assert trace["speed_kmh"].max() < creep_kmh + 1.5  # The tyres overshoot.


@pytest.mark.parametrize("name", ["descent_from_rest", "descent_empty_seat"])
def test_it_drives_itself_downhill_no_faster_than_the_engine_holds(drive, name):
    trace = drive(name)
    assert trace["speed_kmh"].max() > 5 and trace["pump_rpm"].max() <= 2500


def test_it_asks_for_the_brake_when_it_is_blind(drive):
    trace = drive("stale_on_descent")
    assert trace["service_brake_request"][(trace["time_s"] > 15.3) & (trace["speed_kmh"] > 5)].all()


def test_the_brake_destrokes_the_pump_whatever_the_pressure_reads(drive):
    sound = drive(f"{AWAY},service_brake_pct 0,0,0,0 1.65,1,100,0 15.1,1,0,40 24,1,0,40")
    assert distance_m(drive("brake_pressure_sign"), 15) <= 1.6 * distance_m(sound, 15)


@pytest.mark.parametrize("name", ["cruise_one_sample", "seat_chatter"])
def test_no_single_sample_of_a_switch_prolongs_a_drive(drive, name):
    assert kmh_after(drive(name), 23).max() < 0.1


@pytest.mark.parametrize("switch", ["forward", "reverse", "parking_switch"])
def test_nor_starts_one(drive, switch):
    held = switch == "parking_switch"
    rows = [f"{time_s},{int(held)},50,{int(held)},{int(time_s == 3)}" for time_s in (1, 3, 3.05, 6)]
    trace = drive(" ".join([f"{AWAY},parking_brake,fault_{switch}_flipped 0,0,0,0,0", *rows]))
    assert not trace.table("forward_ma", "reverse_ma").any() and trace["parking_brake"].all()


def test_what_a_limit_took_from_cruise_stays_away(drive):
    speed = kmh_after(drive("cruise_resumes"), 59)
    assert speed[-1] < speed[0] + 0.5 and speed.max() < speed[0] + 2.5  # The motor swivels behind a revving engine.


def test_the_engines_lever_does_not_stall_it_on_a_climb(drive):
    assert drive("lever_to_idle_on_climb").failure is None


def test_a_change_of_mode_asks_for_no_more_until_the_pedal_is_pressed_further(drive):
    trace = drive(f"{AWAY},automotive 0,0,0,1 1,1,15,1 8,1,15,0 16,1,30,0 22,1,30,0")
    before = at(trace, "speed_kmh", 7.9)[0]
    assert trace["speed_kmh"][trace["time_s"] < 16].max() < before + 0.5 < trace["speed_kmh"][-1] - 1


def test_in_a_safe_stop_the_pedal_does_not_raise_the_engine(drive):
    trace = drive(f"{AWAY},automotive,fault_stale 0,0,0,1,0 1,1,50,1,0 10,1,50,1,1 10.5,1,100,1,1 16,1,100,1,1")
    assert (np.diff(trace["engine_request_rpm"][trace["time_s"] > 10.4]) <= 0).all()


@pytest.mark.parametrize("name", ["inch_and_reverse", "brake_stab"])
def test_unbraked_it_slows_within_its_limit(drive, name):
    assert 0.5 < unbraked_m_s2(drive(name)) <= 2.2


def test_it_starts_downhill_at_a_crawl(drive):
    assert 0.2 < drive("crawl_start_downhill")["speed_kmh"].max() <= 0.8


@pytest.mark.parametrize("coil", ["forward", "reverse"])
def test_a_shorted_coil_stops_it_though_the_pedal_is_held(drive, coil):
    trace = drive(f"{AWAY},fault_{coil}_coil_shorted 0,0,0,0 1,1,15,0 6,1,15,1 16,1,15,1")
    assert at(trace, "parking_brake", 5.9) == [0] and trace["parking_brake"][-1] == 1 and distance_m(trace, 6) < 15


def test_a_speed_that_jumps_high_is_a_sensors_fault_and_it_limps_on(drive):
    trace = drive(f"{AWAY},fault_motor_speed_offset_rpm 0,0,0,0 1,1,15,0 6,1,15,1500 16,1,15,1500")
    assert trace["mode"][-1] == Mode.FALLBACK and not trace["service_brake_request"].any()
    assert trace["speed_kmh"][-1] > 0.8 * at(trace, "speed_kmh", 5.9)[0] > 1


@pytest.mark.parametrize("fault", ["motor_speed_stuck", "motor_speed_zero", "pressure_nan", "pressure_zero"])
@pytest.mark.parametrize("oil_c", [-10, 90])
def test_no_one_sensor_hides_a_descent_that_it_sets_off_down(drive, fault, oil_c):
    rows = [f"{row},-26,{oil_c}" for row in ("0,0,0,0", "1,1,100,0", "1.6,1,100,1", "20,1,100,1")]
    trace = drive(" ".join([f"{AWAY},fault_{fault},slope_pct,oil_temperature_c", *rows]))
    assert trace["speed_kmh"][-1] > 1.5 and trace["pump_rpm"].max() <= 2500


@pytest.mark.parametrize("stuck_s", [3, 3.5, 4])
def test_an_engine_speed_that_sticks_as_a_descent_drives_it_up_from_idle_is_found(drive, stuck_s):
    header = "time_s,ratio_ref,fault_pump_speed_stuck,engine_demand_rpm,slope_pct,oil_temperature_c"
    rows = [f"{row},900,-33,70" for row in ("0,0,0", "1,1.5,0", f"{stuck_s},1.5,1", "25,1.5,1")]
    trace = drive(" ".join([header, *rows]))
    assert trace["failed_signals"][-1] == Failed.PUMP_SPEED and trace["pump_rpm"].max() <= 2500


@pytest.mark.parametrize("kmh", [2.3, 2.6])
def test_leakage_does_not_excuse_a_shorted_motor_coil_while_the_pump_drives(drive, kmh):
    rows = [f"{row},950,90" for row in ("0,0,0", f"1,{kmh},0", f"6,{kmh},1", f"25,{kmh},1")]
    header = "time_s,speed_ref_kmh,fault_motor_coil_shorted,engine_demand_rpm,oil_temperature_c"
    trace = drive(" ".join([header, *rows]))
    assert trace["service_brake_request"].any() or kmh_after(trace, 10).max() < 1.25 * kmh


def test_a_dead_pump_does_not_shrink_the_motor_on_a_hill(drive):
    trace = drive(f"{AWAY},slope_pct,fault_forward_coil_open 0,0,0,18,1 1,1,100,18,1 15,1,100,18,1")
    assert trace["forward_ma"].any() and np.ptp(trace["motor_cc"]) < 1


def test_the_parking_brake_is_the_last_resort_on_a_hill_that_the_engine_cannot_hold(drive):
    trace = drive(f"{AWAY},slope_pct 0,0,0,0 1,1,100,0 12,1,100,-45 22,1,100,-45")
    parked = np.argmax((trace["parking_brake"] > 0) & (trace["time_s"] > 12))
    assert trace["pump_rpm"][parked] > 1.1 * 2500 and trace["service_brake_request"][parked - 2]
    assert trace["pump_rpm"][-1] < 2500 and trace["parking_brake"][-1] == 0 < trace["speed_kmh"][-1]


def test_cruise_that_is_set_while_it_speeds_up_holds_that_speed(drive):
    trace = drive(f"{AWAY},cruise,oil_temperature_c 0,0,0,0,90 1,1,100,0,90 4,1,100,1,90 4.2,1,0,1,90 14,1,0,1,90")
    assert trace["speed_kmh"][-1] == pytest.approx(at(trace, "speed_kmh", 4)[0], abs=0.3)


def test_a_pressure_of_the_wrong_sign_from_key_on_hides_no_descent(drive):
    rows = [f"{row},1,-60,3500,1850,45" for row in ("0,0", "1,8", "14,8")]
    header = "time_s,speed_ref_kmh,fault_pressure_sign,slope_pct,payload_kg,engine_demand_rpm,oil_temperature_c"
    trace = drive(" ".join([header, *rows]), "telehandler")
    assert trace["speed_kmh"].max() > 2 and trace["pump_rpm"].max() <= 2800


def test_a_valve_that_sticks_on_a_descent_is_found_and_it_stops(drive):
    rows = [f"{row},-15,90" for row in ("0,0,0,0", "1,1,30,0", "8,1,30,1", "9,0,0,1", "25,0,0,1")]
    trace = drive(" ".join([f"{AWAY},fault_swash_stuck,slope_pct,oil_temperature_c", *rows]))
    assert at(trace, "speed_kmh", 9)[0] > 2 and trace["parking_brake"][-1] == 1 and distance_m(trace, 9) < 20


@pytest.mark.parametrize("slope_pct", [41, 50])
def test_without_a_pressure_sensor_a_climb_does_not_hide_the_descent_that_it_reverses_into(drive, slope_pct):
    rows = [f"{row},{slope_pct},2600,2300,30" for row in ("0,0", "1,3", "25,-12", "40,-12")]
    header = "time_s,speed_ref_kmh,slope_pct,payload_kg,engine_demand_rpm,oil_temperature_c"
    trace = drive(" ".join([header, *rows]), "loader")
    assert trace["speed_kmh"].min() < -2 and trace["pump_rpm"].max() < 2600


@pytest.mark.parametrize("open_s", [0.5, 0.7, 1, 1.5])
def test_a_coil_that_loses_its_current_for_a_moment_does_not_launch_it_violently(drive, open_s):
    trace = drive(
        f"{AWAY},fault_forward_coil_open 0,0,0,0 1,1,100,0 8,1,100,1 {8 + open_s},1,100,0 14,1,100,0", "tractor"
    )
    speed = trace["speed_kmh"][trace["time_s"] >= 8]
    assert speed[0] > 9 and speed.min() < 3 and (speed[10:] - speed[:-10]).max() / 3.6 / 0.5 < 2 * 1.5
