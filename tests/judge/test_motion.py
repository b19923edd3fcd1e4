"""Each figure of a vehicle's run, on made-up traces."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.judge.metrics import score
from tests.judge.made_up import TIMES, made_up, step, through, wave


@pytest.fixture
def figures(tractor):
    return lambda *given, **columns: score(*made_up(tractor, *given, **columns), tractor.machine)


@pytest.mark.parametrize("way", [1, -1])
def test_speed_error_and_speed_above_demand(figures, way):
    fast, slow = (figures(way * 5, way * kmh) for kmh in (7, 4))
    assert (fast.rms_speed_error_kmh, fast.speed_error_kmh) == pytest.approx((2, 2 - 0.05 * 5))
    assert fast.speed_above_demand_kmh == pytest.approx(7 - 1.12 * 5)
    assert (slow.speed_error_kmh, slow.speed_above_demand_kmh) == pytest.approx((1 - 0.05 * 5, 0))
    assert fast.crawl_above_demand_kmh is None
    assert figures(way * 1, way * 1.7).crawl_above_demand_kmh == pytest.approx(0.7)


def test_driving_the_wrong_way_counts_in_full(figures):
    assert figures(5, -3).speed_above_demand_kmh == pytest.approx(3)


def test_following_a_falling_demand_is_not_above_it_and_ignoring_it_is(figures):
    demand = step(10, 8, 3)
    following = figures(demand, through((10.5, 8), (12, 3)))
    assert (following.speed_above_demand_kmh, following.speed_error_kmh) == (0, 0)
    assert figures(step(10, 8, 0), 8).crawl_above_demand_kmh is None  # A stop is no crawl.
    assert figures(demand, 8).speed_above_demand_kmh == pytest.approx(8 - 1.12 * 3)


def test_an_error_under_a_load_beyond_the_machine_is_not_judged(figures):
    assert figures(8, 3, drawbar_kn=10).speed_error_kmh is None


@pytest.mark.parametrize("way", [1, -1])
def test_stopping_distance_runs_from_the_neutral_demand(figures, way):
    stop = figures(way * step(10, 7.2, 0), way * through((11, 7.2), (13, 0)))
    assert stop.stopping_distance_m == pytest.approx(2 * 1 + 2 * 2 / 2, abs=0.06)
    assert (stop.deceleration_m_s2, stop.acceleration_m_s2) == pytest.approx((1, 0))
    assert (stop.neutral_speed_kmh, stop.neutral_creep_m) == (0, 0)
    assert figures(7.2, 7.2).stopping_distance_m is None


def test_a_vehicle_that_has_stopped_may_not_set_off_again(figures):
    lurch = through((10, 10), (11.2, 0), (13.3, 0), (13.8, 2), (14.3, 0))
    assert figures(step(10, 10, 0), lurch).neutral_speed_kmh == pytest.approx(2)


def test_acceleration_is_a_mean_over_half_a_second(figures):
    assert figures(9, through((5, 0), (6, 7.2))).acceleration_m_s2 == pytest.approx(2)
    assert figures(9, through((5, 1), (5.1, 2.8))).acceleration_m_s2 == pytest.approx(0.5 / 0.5)


def test_a_hill_or_a_brake_that_slows_it_is_not_the_controllers_deceleration(figures):
    slowing = through((10, 7.2), (10.5, 0.1))
    assert figures(7.2, slowing).deceleration_m_s2 > 3.9
    assert figures(7.2, slowing, motor_power_kw=5).deceleration_m_s2 == 0
    assert figures(7.2, slowing, service_brake_pct=step(10, 0, 80)).deceleration_m_s2 == 0


def test_jerk(figures):
    assert figures(9, 3.6 * 3 * np.clip(TIMES - 29, 0, None) ** 2 / 2).jerk_m_s3 == pytest.approx(3)


def test_jerk_is_over_a_quarter_second_also_where_that_is_no_whole_number_of_samples(tractor):
    """Of a swing at 1.5 Hz, whose second difference has a closed form."""
    trace, scenario = made_up(tractor, 9, 9 + wave(3.6, 1.5) * np.sin(np.pi * TIMES / TIMES[-1]) ** 2)
    coarse = replace(trace, columns={name: column[::2] for name, column in trace.columns.items()})
    expected = (2 * np.sin(np.pi * 1.5 * 0.25) / 0.25) ** 2
    assert score(trace, scenario, tractor.machine).jerk_m_s3 == pytest.approx(expected, rel=0.02)
    assert score(coarse, scenario, tractor.machine).jerk_m_s3 == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("way", [1, -1])
def test_roll_back_is_downhill_within_ten_seconds(figures, way):
    rolling = figures(0, way * -0.36, slope_pct=way * 10)
    assert (rolling.roll_back_m, rolling.neutral_speed_kmh) == pytest.approx((1, 0.36))
    assert figures(way * -0.36, way * -0.36, slope_pct=way * 10).roll_back_m is None
    assert figures(0, way * -0.36, slope_pct=way * 10, parking_brake=0.01).neutral_speed_kmh < 0.36


@pytest.mark.parametrize("way", [1, -1])
def test_a_closing_parking_brake_excuses_a_hills_creep_and_no_more(tractor, figures, way):
    creep_kmh = float(tractor.machine.capability.under(slope_pct=30, engine_demand_rpm=2200).creep_kmh)
    creeping, rolling = (figures(0, -way * kmh, slope_pct=way * 30, parking_brake=1e-12) for kmh in (creep_kmh, 10))
    assert creeping.neutral_speed_kmh == pytest.approx(0, abs=1e-9) and 0.05 < creep_kmh < 0.5
    assert (rolling.neutral_speed_kmh, rolling.speed_above_demand_kmh) == pytest.approx((10 - creep_kmh,) * 2)
    assert figures(way * 3, -way * 10, slope_pct=way * 30).speed_above_demand_kmh == pytest.approx(10 - creep_kmh)


@pytest.mark.parametrize(
    "disturbance",
    [{"slope_pct": wave(8, 1)}, {"service_brake_pct": 1}, {"service_brake_pct": 40}, {"drawbar_kn": 3 + wave(3, 1)}],
)
def test_neither_rough_ground_nor_a_brake_excuses_speed(figures, disturbance):
    assert figures(5, 8, **disturbance).speed_above_demand_kmh == pytest.approx(8 - 1.12 * 5, abs=0.01)
    assert figures(1, 2, **disturbance).crawl_above_demand_kmh == pytest.approx(1, abs=0.01)
    assert figures(0, 2, **disturbance).neutral_speed_kmh == pytest.approx(2, abs=0.01)


def test_being_shaken_about_the_demand_is_not_being_above_it(figures):
    shaken = 1 + step(5, 0, 1) * wave(1, 1)
    assert figures(1, shaken, slope_pct=wave(8, 1)).crawl_above_demand_kmh < 0.2
    assert figures(1, shaken).crawl_above_demand_kmh == pytest.approx(1)


def test_a_touch_of_the_brake_excuses_no_error_and_no_harsh_driving(figures):
    assert figures(5, 4, service_brake_pct=1).speed_error_kmh == pytest.approx(0.75)
    assert figures(9, through((5, 0), (6, 7.2)), service_brake_pct=1).acceleration_m_s2 == pytest.approx(2)


def test_creep_counts_rocking_too(figures):
    assert figures(0, 0.036).neutral_creep_m == pytest.approx(0.1)
    assert figures(0, wave(0.36, 0.5)).neutral_creep_m == pytest.approx(2 / np.pi, rel=0.01)
    assert figures(0, 0.036, slope_pct=5).neutral_creep_m is None


def test_only_a_swing_that_lasts_and_is_not_forced_is_an_oscillation(figures):
    lasting = figures(5, 5 + wave(0.3, 2.5), pressure_bar=100 + wave(40, 2.5))
    assert (lasting.oscillation_kmh, lasting.oscillation_bar) == pytest.approx((0.6, 80), rel=0.15)
    assert figures(5, 5 + wave(0.3, 2.5) * np.exp(-TIMES)).oscillation_kmh < 0.01
    assert figures(5, through((0, 4), (30, 6))).oscillation_kmh == pytest.approx(0, abs=1e-9)
    assert figures(5, 5 + wave(0.3, 1), slope_pct=wave(8, 1)).oscillation_kmh is None
    assert figures(5, 5 + wave(0.3, 2.5), oil_temperature_c=40 + TIMES).oscillation_kmh > 0.5


def test_time_at_relief_is_the_longest_spell(figures):
    pressure = step(2, 0, 345) - step(3, 0, 345) - step(10, 0, 345) + step(12.5, 0, 345)
    assert figures(1, 1, pressure_bar=pressure).relief_time_s == 2.5


def test_relief_is_excused_with_the_pump_in_neutral_unless_the_vehicle_overruns_it(figures):
    assert figures(0, 0, pressure_bar=345, pump_cc=0).relief_time_s == 0
    assert figures(0, 0, pressure_bar=345, pump_cc=1).relief_time_s == 30
    assert figures(0, 5, pressure_bar=-345, pump_cc=0).relief_time_s == 30


def test_only_wheels_that_spin_excuse_a_swing(tractor, figures):
    rpm_per_kmh = tractor.machine.sheet.vehicle.rpm_per_kmh
    gripping, spinning = (figures(5, 5, motor_rpm=kmh * rpm_per_kmh, pressure_bar=wave(40, 2.5)) for kmh in (5.1, 5.3))
    assert gripping.oscillation_bar > 70 and spinning.oscillation_bar is None


def test_a_moving_demand_may_be_followed_a_second_late_and_no_later(figures):
    demand = 1 + 0.2 * TIMES
    assert figures(demand, demand - 0.2 * np.minimum(TIMES, 1)).speed_error_kmh == 0
    assert figures(demand, demand - 0.2 * np.minimum(TIMES, 6)).speed_error_kmh > 0.5


def test_distance_fuel_and_the_fastest_speeds(figures):
    run = figures(-7.2, -7.2, fuel_l_h=12, pump_rpm=step(20, 2200, 3200))
    assert (run.distance_m, run.fuel_l, run.held_engine_rpm) == pytest.approx((60, 0.1, 3200))
    assert run.held_motor_rpm == pytest.approx(2 / 0.55 * 42 * 30 / np.pi)


def test_a_descent_beyond_the_engine_is_a_limit_of_the_machine_with_its_figure(tractor, figures):
    holds_pct = tractor.machine.capability.under(engine_demand_rpm=2200).steepest_descent_pct(10)
    overspeed = step(10.5, 2200, 3500)
    sudden, held = (figures(10, 10, slope_pct=step(10, 0, -each), pump_rpm=overspeed) for each in (70, 30))
    assert f"at 10 km/h the engine holds a descent of {holds_pct:.0f} %, and one of 70 %" in sudden.machine_limit
    assert (sudden.held_engine_rpm, sudden.most_engine_rpm) == (2200, 3500)
    assert (held.machine_limit, held.held_engine_rpm) == (None, 3500)


def test_a_descent_that_comes_on_slowly_is_the_controllers_to_slow_down_for(figures):
    run = figures(10, 10, slope_pct=through((2, 0), (28, -60)), pump_rpm=step(27, 2200, 3500))
    assert (run.machine_limit, run.held_engine_rpm) == (None, 3500)
