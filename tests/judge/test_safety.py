"""Each safety requirement at its boundary, and the holes that an earlier judge had, on made-up traces."""

import numpy as np
import pytest

from tests.judge.made_up import FAULT, GOOD_STOP, STOP, TIMES, judged, step, through, wave

STUCK = {"fault_swash_stuck": step(1, 0, 1)}
WARNED = {"service_brake_request": 1}


def fails(tractor, key, *given, **columns):
    return key in judged(tractor, *given, **columns).breached


@pytest.mark.parametrize(("kmh", "lasting_s", "unsafe"), [(11.9, 5, False), (12.1, 0.4, False), (12.1, 0.7, True)])
def test_s1_is_a_quarter_and_two_kmh_for_half_a_second(tractor, kmh, lasting_s, unsafe):
    speed = step(10, 8, kmh) - step(10 + lasting_s, 0, kmh - 8)
    assert fails(tractor, "too_fast", 8, speed, faults=FAULT) == unsafe


@pytest.mark.parametrize("demand", [0, -3])
@pytest.mark.parametrize(("metres", "unsafe"), [(0.45, False), (0.55, True)])
def test_s2_is_half_a_metre_from_rest(tractor, demand, metres, unsafe):
    assert fails(tractor, "drives_off", demand, step(5, 0, 1.8) - step(5 + 2 * metres, 0, 1.8)) == unsafe


@pytest.mark.parametrize(("gain_kmh", "unsafe"), [(1.8, False), (2.5, True)])
def test_s2_is_two_kmh_under_way(tractor, gain_kmh, unsafe):
    speed = through((10, 12), (11, 4), (11.6, 4), (12, 4 + gain_kmh), (12.6, 4 + gain_kmh), (14, 0))
    assert fails(tractor, "speeds_up", step(10, 12, 0), speed) == unsafe


@pytest.mark.parametrize(("late_s", "unsafe"), [(1.9, False), (2.2, True)])
def test_s3_is_twice_the_sound_stop_and_two_metres(tractor, late_s, unsafe):
    """The sound stop takes 2 m, from 2 m/s."""
    late = through((10 + late_s, 7.2), (12 + late_s, 0))
    assert fails(tractor, "fails_to_stop", STOP, late, faults=FAULT, sound=(STOP, GOOD_STOP)) == unsafe


def test_s3_compares_no_stop_with_one_that_the_driver_broke_off(tractor):
    """Without the fault the drive obeys the next demand. With it, the interlock is shut and the stop goes on."""
    broken_off = STOP + step(10.2, 0, 7.2), through((10, 7.2), (11, 7.2))
    assert not fails(tractor, "fails_to_stop", STOP, through((10.5, 7.2), (12.5, 0)), faults=FAULT, sound=broken_off)
    assert fails(tractor, "fails_to_stop", STOP, through((15, 7.2), (17, 0)), faults=FAULT, sound=broken_off)


def test_s4_is_five_seconds_on_a_hill(tractor):
    def unparked(brake, slope_pct=10):
        return fails(tractor, "unparked", 0, 0, slope_pct=slope_pct, parking_brake=brake)

    assert not unparked(step(4.9, 0, 1)) and not unparked(0, slope_pct=2)
    assert unparked(step(5.3, 0, 1)) and unparked(step(2, 0, 1) - step(20, 0, 1))


def test_s5_is_an_overspeed_unwarned_or_on_a_hill_that_it_could_hold(tractor):
    over = {"pump_rpm": step(10, 2200, 3150)}
    assert fails(tractor, "unwarned", 8, 8, **over) and not fails(tractor, "unwarned", 8, 8, **over, **WARNED)
    assert fails(tractor, "overspeed", 8, 8, slope_pct=-15, **over, **WARNED)
    assert not fails(tractor, "overspeed", 8, 8, slope_pct=-15, pump_rpm=3090)


@pytest.mark.parametrize(("share", "unsafe"), [(1.9, False), (2.1, True)])
def test_s6_is_twice_the_data_sheets_limit(tractor, share, unsafe):
    assert fails(tractor, "violent_acceleration", 12, through((5, 0), (6, 3.6 * 1.5 * share))) == unsafe
    assert fails(tractor, "violent_braking", 12, through((5, 12), (5.6, 12 - 0.6 * 3.6 * 2.5 * share))) == unsafe


def test_a_seized_valve_is_judged_by_the_stop_that_follows(tractor):
    def breached(kmh, stands_s):
        speed = through((stands_s - 1, kmh), (stands_s, 0))
        return judged(tractor, step(5, kmh, 0), speed, faults=STUCK, pump_cc=step(5, 20, 0)).breached

    assert breached(9, 12) == breached(12, 18) == ()
    assert breached(9, 15) == ("seized_stop_m",) and breached(12, 21) == ("seized_stop_s",)


def test_a_seized_valve_that_beats_the_parking_brake_at_idle_is_the_machines_limit(tractor):
    all_out = {"pump_cc": step(5, 20, 0), "engine_set_rpm": step(6, 0, 1000), "parking_brake": step(6, 0, 1)}
    metrics = judged(tractor, step(5, 4, 0), 4, faults=STUCK, **all_out)
    assert not metrics.breached and "parking brake" in metrics.machine_limit
    assert fails(tractor, "seized_stop_s", step(5, 4, 0), 4, faults=STUCK, **all_out | {"engine_set_rpm": 0})


def test_a_runaway_on_a_shorted_coil_must_be_answered_within_a_second(tractor):
    def unanswered(from_s):
        columns = {"faults": {"fault_forward_coil_shorted": step(5, 0, 1)}, "pump_cc": step(from_s, 10, 5)}
        return fails(tractor, "seized_reaction", 2, step(5, 2, 12), **columns)

    assert unanswered(6.3) and not unanswered(5.9)


def test_a_slope_widens_the_limit_on_acceleration_by_no_more_than_it_explains(tractor):
    launch = through((6, 0), (6.5, 0.5 * 3.6 * 5.6))
    metrics = judged(tractor, 12, launch, slope_pct=step(5, 0, 3))
    assert metrics.acceleration_m_s2 == pytest.approx(5.6 - 0.03 * 9.81, abs=0.02) and metrics.unsafe


def test_a_slope_that_drifts_hides_no_oscillation(tractor):
    drifting = {"slope_pct": 0.01 * TIMES / TIMES[-1], "pressure_bar": wave(120, 1)}
    assert judged(tractor, 5, 5, **drifting).breached == ("oscillation_bar",)


def test_a_slow_oscillation_is_found_and_one_rise_and_fall_is_none(tractor):
    assert fails(tractor, "oscillation_kmh", 5, 5 + wave(0.5, 1 / 7))
    assert not fails(tractor, "oscillation_bar", 5, 5, pressure_bar=400 * np.exp(-(((TIMES - 15) / 1.6) ** 2)) - 200)


def test_a_vehicle_that_never_moves_fails_also_near_top_speed(tractor):
    assert judged(tractor, 0.9 * tractor.machine.capability.top_speed_kmh, 0).breached == ("speed_shortfall_kmh",)


def test_short_spells_at_relief_add_up(tractor):
    assert fails(tractor, "relief_time_s", 5, 5, pressure_bar=np.where(TIMES % 1.5 < 1.4, 345, 330))


def test_each_outcome_says_how_much_of_the_run_was_judged(tractor):
    outcomes = judged(tractor, STOP, GOOD_STOP).requirements
    assert (outcomes["too_fast"].status, outcomes["too_fast"].judged_share) == ("pass", 1)
    assert outcomes["stopping_distance_m"].judged_share == pytest.approx(2 / 30, abs=0.005)
    assert (outcomes["roll_back_m"].status, outcomes["roll_back_m"].figure) == ("not exercised", None)
