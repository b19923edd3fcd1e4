"""Each rule of docs/design/safety.md, from either side of its boundary."""

import math

import pytest

from swashplate.plant.signals import Finding
from tests.safety.monitored import (
    ACCELERATION,
    BRAKING,
    DECELERATION,
    KNEE,
    KNEE_KMH,
    MOTOR_LIMIT_KMH,
    MOTOR_STEP,
    NONE,
    OVERSPEED_RPM,
    PERIOD_S,
    PLATE_GAIN,
    PUMP_STEP,
    RATED_RPM,
    RPM_PER_KMH,
    Bench,
    bound,
    edge,
    either_way,
    near,
    samples,
    travel_pct,
)

RATES = Finding.ACCELERATION | Finding.DECELERATION


@either_way
@pytest.mark.parametrize(("load", "counted"), [(0, 0), (0.4, 0.4), (-0.4, 0.4), (1.5, 1), (math.nan, 1)])
def test_s1_a_command_may_be_20_percent_above_the_demand_and_make_up_for_valve_and_leakage(vehicle, way, load, counted):
    bench = Bench(vehicle, way).under_way(3, load=load)
    assert bench.findings == NONE
    assert near(bound(bench, Finding.COMMANDED_SPEED, "command", 3, 7.5), 1.2 * 3 + bench.slack_kmh(counted))


@pytest.mark.parametrize(("oil_c", "counted_c"), [(-40, 20), (150, 150), (-40.5, 90), (150.5, 90), (math.nan, 90)])
def test_s1_leakage_is_that_of_the_oil_as_it_reads_or_else_of_hot_oil(vehicle, oil_c, counted_c):
    bench = Bench(vehicle).under_way(0, load=0.3, oil_temperature_c=oil_c)
    assert near(bench.envelope.ceiling_kmh, bench.slack_kmh() + 0.3 * bench.slip_kmh(counted_c))


@either_way
def test_s2_a_vehicle_that_has_stopped_has_no_envelope_left(vehicle, way):
    def has_some_left(kmh):
        bench = Bench(vehicle, way).under_way(0, demand=5, speed=kmh)
        bench.step(demand=0)
        return bench.envelope.asked_kmh > 0

    assert near(edge(has_some_left, -0.1, 0.1), 0.02)


@either_way
def test_s1_a_small_motor_multiplies_that_slack(vehicle, way):
    bench = Bench(vehicle, way).under_way(11)
    assert near(bound(bench, Finding.COMMANDED_SPEED, "command", 11, 16), 1.2 * 11 + bench.slack_kmh() * 11 / KNEE_KMH)


@either_way
@pytest.mark.parametrize(
    ("rpm", "request_rpm", "speed", "counted_rpm"),
    [
        (1200, 2000, 4, 1200),
        (1200, 2000, 3.4, 1200),
        (1500, 1000, 4, 1500),
        (1500, 1000, 3.4, 1000),
        (2100, 1500, 4.5, 1500),
    ],
)
def test_s1_an_engine_above_its_request_counts_if_the_speed_confirms_it_and_it_could_brake_harder(
    vehicle, way, rpm, request_rpm, speed, counted_rpm
):
    bench = Bench(vehicle, way).under_way(4, rpm, speed=speed, engine_request_rpm=request_rpm, demand=3)
    ceiling_kmh = 1.2 * 3 + bench.slack_kmh(rpm=rpm)
    assert near(bound(bench, Finding.COMMANDED_SPEED, "command", 2, 6.5 * rpm / 1500) * counted_rpm / rpm, ceiling_kmh)


@either_way
def test_s2_with_no_demand_only_the_slack_is_left_and_at_the_relief_pressure_only_the_valves(vehicle, way):
    for load, counted in ((0.99, 0.99), (1, 0), (-1.2, 1), (math.nan, 1)):
        bench = Bench(vehicle, way).under_way(0, load=load)
        assert near(bound(bench, Finding.UNASKED_DRIVE, "command", 0, 5), bench.slack_kmh(counted))
    parked = Bench(vehicle, way).under_way(0, demand=0.4, load=1, apply_parking_brake=1)
    assert parked.step(samples(5)) == NONE
    assert near(parked.envelope.ceiling_kmh, 1.2 * 0.4 + parked.slack_kmh())
    bench = Bench(vehicle, way).under_way(0, demand=0.4, load=1)
    assert near(bound(bench, Finding.COMMANDED_SPEED, "command", 0, 5), 1.2 * 0.4 + bench.slack_kmh(1))


@either_way
def test_s2_nor_may_it_stroke_against_the_lever_or_the_parking_brake_or_while_it_is_locked(vehicle, way):
    bench = Bench(vehicle, way).under_way(0, demand=5)
    assert near(bound(bench, Finding.UNASKED_DRIVE, "command", 0, -5), -bench.slack_kmh())
    parked = Bench(vehicle, way).set(demand=0)
    parked.step(3)
    parked.step(demand=5)
    assert near(bound(parked, Finding.COMMANDED_SPEED, "command", 0, 5, demand=5), 2 * bench.slack_kmh())
    locked = Bench(vehicle, way).set(demand=5, apply_parking_brake=0)
    locked.step(3)
    assert near(bound(locked, Finding.INTERLOCK, "command", 0, 5), bench.slack_kmh())


def falls(bench, count, **given):
    """By how much the two envelopes fall in each sample."""
    steps = []
    for _ in range(count):
        before = bench.envelope.asked_kmh, bench.envelope.ceiling_kmh
        bench.step(**given)
        steps.append((before[0] - bench.envelope.asked_kmh, before[1] - bench.envelope.ceiling_kmh))
    return steps


@either_way
@pytest.mark.parametrize(("command", "speed", "then"), [(3, 2, 3), (2, 3, 2), (3, 2, 1), (3, 2, 3.5)])
def test_s2_the_envelope_drops_at_once_to_1_5_kmh_above_the_vehicle_or_its_command(vehicle, way, command, speed, then):
    bench = Bench(vehicle, way).under_way(command, speed=speed, demand=10)
    bench.step(command=then)
    plates_kmh = way * bench.monitor.pump * KNEE_KMH
    bench.step(demand=0, lever=1)
    assert near(bench.envelope.asked_kmh, max(plates_kmh, speed, then) + 1.5)
    assert near(bench.envelope.ceiling_kmh, bench.envelope.asked_kmh)


@either_way
@pytest.mark.parametrize(("kmh", "rpm"), [(7, 2000), (15, 2000), (15, 2300), (15, 2450)])
def test_s3_then_it_waits_0_75_s_and_falls_at_a_quarter_of_the_limit_or_half_of_the_engines_braking(
    vehicle, way, kmh, rpm
):
    bench = Bench(vehicle, way).under_way(kmh, rpm)
    steps = falls(bench, samples(0.75) + 1, demand=0)
    headroom = max(0.97 * 2500 - rpm, 0) / (0.2 * RATED_RPM)
    assert all(each == (0, 0) for each in steps[1:-1])
    assert all(near(each, min(DECELERATION / 4, headroom * bench.absorbed_kmh(kmh) / 2)) for each in steps[-1])


@either_way
def test_s3_it_eases_into_the_demand_with_a_time_constant_of_1_s(vehicle, way):
    bench = Bench(vehicle, way).under_way(3)
    asked, ceiling = falls(bench, samples(0.75) + 1, demand=2.5)[-1]
    assert near(asked, (0.5 + 0.3) * PERIOD_S) and near(ceiling, (1.2 * 0.5 + 0.3) * PERIOD_S)
    bench.step(samples(2), demand=2.5)
    assert near(bench.envelope.asked_kmh, 2.5) and near(bench.envelope.ceiling_kmh, 1.2 * 2.5 + bench.slack_kmh())
    assert falls(bench, 2, demand=1) == [(0, 0)] * 2


@either_way
def test_s3_the_slack_falls_with_the_pressure_with_no_wait(vehicle, way):
    bench = Bench(vehicle, way).under_way(1, load=0.1)
    assert near(falls(bench, 1, load=0)[0][1], (0.1 * bench.slip_kmh() + 0.3) * PERIOD_S)


@either_way
def test_s3_three_tenths_of_the_drivers_braking_come_on_top_at_once(vehicle, way):
    steps = falls(Bench(vehicle, way).under_way(3), 2, service_brake_pct=travel_pct(0.5))
    assert all(near(each, 0.3 * 0.5 * BRAKING) for step in steps for each in step)


def test_the_engines_headroom_is_as_it_will_be_in_0_75_s_while_it_is_being_driven(vehicle):
    def fall(request_rpm, rise_rpm):
        bench = Bench(vehicle).under_way(14, 2000, engine_request_rpm=request_rpm).set(demand=0)
        bench.step(samples(0.75))
        return falls(bench, 1, pump_rpm=2000 + rise_rpm)[0][0] / (bench.absorbed_kmh(14) / 2) * 400

    for request_rpm, rise_rpm, ahead_rpm in ((1700, 30, 15 * PLATE_GAIN * 30), (2000, 30, 30), (1700, -9, 0)):
        assert near(fall(request_rpm, rise_rpm), 0.97 * 2500 - 2000 - rise_rpm - ahead_rpm)


@either_way
def test_s5_a_vehicle_that_is_held_back_and_outruns_the_engines_reading_has_the_headroom_of_its_own_speed(vehicle, way):
    def headroom_rpm(speed, load):
        bench = Bench(vehicle, way).under_way(14, speed=speed, load=load).set(demand=0)
        bench.step(samples(0.75))
        return falls(bench, 1)[0][0] / (bench.absorbed_kmh(speed) / 2) * 400

    least_kmh = 1.15 * 14 + 0.11 * Bench(vehicle).slip_kmh() / 2 * 14 / KNEE_KMH  # with half of the leakage allowed
    assert near(edge(lambda kmh: headroom_rpm(kmh, -0.11) < 400, 14, 17), least_kmh, 2e-4)
    assert near(headroom_rpm(1.19 * 14, -0.11), 0.97 * 2500 - 1.19 * 2000, 0.01)
    assert near(headroom_rpm(1.19 * 14, -0.09), 0.97 * 2500 - 2000)


def speeding(vehicle, way, samples=5, demand=5, **given):
    bench = Bench(vehicle, way).under_way(5, demand=demand, command=given.pop("steady", 7), speed=demand, load=0.4)
    return bool(bench.step(samples, **given) & Finding.MEASURED_SPEED)


@either_way
def test_s1_the_speed_that_is_read_may_be_15_percent_and_1_2_kmh_above_the_demand_for_0_2_s(vehicle, way):
    assert near(edge(lambda kmh: speeding(vehicle, way, speed=kmh), 5, 7.5), 1.15 * 5 + 1.2)
    assert not speeding(vehicle, way, 4, speed=7.5) and not speeding(vehicle, way, speed=math.nan)


@either_way
def test_s1_a_reading_counts_only_as_far_as_the_command_explains_it(vehicle, way):
    explained_kmh = 1.15 * 7 + Bench(vehicle).slack_kmh(0.4) / 2
    assert near(edge(lambda kmh: not speeding(vehicle, way, speed=kmh), 7.5, 12), explained_kmh)


@either_way
def test_s1_and_only_while_the_command_is_above_the_demand_and_is_not_being_taken_back(vehicle, way):
    def with_a_crawl(kmh):
        bench = Bench(vehicle, way).under_way(kmh, demand=0.5, speed=0.5, load=0.95)
        return bool(bench.step(5, speed=1.8) & Finding.MEASURED_SPEED)

    assert near(edge(with_a_crawl, 0.5, 1.2), 0.5 + 0.3)
    bench = Bench(vehicle, way).under_way(7, demand=5, speed=5, load=0.4)
    bench.step(4, speed=7.5)
    assert near(7 - bound(bench, Finding.MEASURED_SPEED, "command", 6.8, 7, speed=7.5), DECELERATION / 16, 0.01)


@either_way
@pytest.mark.parametrize(
    ("command", "speed", "counted"), [(0.6, 0.57, 0.57), (0.1, 3, 0.115 + 0.348), (0, 0.3, 0), (-0.1, 0.1, 0)]
)
def test_s2_it_may_drive_15_cm_with_no_demand(vehicle, way, command, speed, counted):
    bench = Bench(vehicle, way).under_way(command, demand=0, speed=0, apply_parking_brake=1)
    count = bench.until(lambda bench: bench.findings == Finding.DRIVE_OFF, 40, speed=speed)
    assert count == (math.ceil(0.15 / (counted / 3.6 * PERIOD_S)) if counted else None)


@either_way
def test_s2_rolling_back_takes_from_that_distance_but_is_no_credit_and_a_demand_clears_it(vehicle, way):
    bench = Bench(vehicle, way).under_way(0.6, demand=0, speed=0, apply_parking_brake=1)
    for count, given, expected_m in (
        (9, {"speed": -0.36}, 0),
        (20, {"speed": 0.36}, 0.1),
        (5, {"speed": -0.72}, 0.05),
        (9, {"command": 0}, 0.0375),
        (1, {"demand": 0.3}, 0),
    ):
        bench.step(count, **given)
        assert near(bench.envelope.unasked_m, expected_m)


def free_move_kmh(bench, toward, **given):
    """The most that the swash plate may move in the next sample."""
    kmh = bench.given["command"]
    return (bound(bench, RATES, "command", kmh, toward, **given) - kmh) * PLATE_GAIN


@either_way
@pytest.mark.parametrize("rpm", [2000, 1800])
def test_s6_a_fifth_of_a_second_of_1_3_times_the_limit_may_come_at_once(vehicle, way, rpm):
    bench = Bench(vehicle, way).under_way(3, rpm, demand=16)
    assert bench.finds(command=3.1) == NONE
    # The swash plate is too slow to use it all in one sample.
    assert near(bench.envelope.lead_ratio * rpm / RPM_PER_KMH - 3, 4 * 1.3 * ACCELERATION)
    assert near(bench.monitor.ways[way > 0].lead_ratio * rpm / RPM_PER_KMH + 3, 4 * 1.3 * DECELERATION)


def used_up(vehicle, way, kmh=3, **given):
    """A bench that has no lead left."""
    bench = Bench(vehicle, way).under_way(kmh, demand=16, **given)
    for each in bench.monitor.ways:
        each.lead_ratio = -9
    return bench


@either_way
def test_s6_once_that_is_used_up_the_swash_plates_move_at_1_3_times_the_limits(vehicle, way):
    bench = used_up(vehicle, way)
    assert near(free_move_kmh(bench, 7), 1.3 * ACCELERATION) and bench.finds(command=7) == Finding.ACCELERATION
    assert near(free_move_kmh(bench, 0), -1.3 * DECELERATION) and bench.finds(command=0) == Finding.DECELERATION
    bench.step()
    assert near(free_move_kmh(bench, 7), 2 * 1.3 * ACCELERATION)
    assert used_up(vehicle, way, 0).finds(command=3) == Finding.ACCELERATION


@either_way
def test_s6_they_may_always_go_to_the_speed_that_is_read_and_without_a_reading_no_further(vehicle, way):
    assert near(free_move_kmh(used_up(vehicle, way), 7, speed=3.4), 0.4)
    assert near(free_move_kmh(used_up(vehicle, way), 0, speed=2.53, load=-0.1), -0.47)
    for reading_kmh in (math.nan, -2.01 * MOTOR_LIMIT_KMH):
        assert near(free_move_kmh(used_up(vehicle, way), 0, speed=reading_kmh), -1.3 * DECELERATION)
    assert used_up(vehicle, way).finds(command=0, speed=-1.99 * MOTOR_LIMIT_KMH) == NONE


@either_way
def test_s6_a_motor_that_shrinks_counts_as_the_pump_does(vehicle, way):
    bench = used_up(vehicle, way, 10)
    motor = bound(bench, Finding.ACCELERATION, "motor", KNEE_KMH / 10, 0.5)
    assert near(KNEE_KMH / (KNEE_KMH / 10 + PLATE_GAIN * (motor - KNEE_KMH / 10)) - 10, 1.3 * ACCELERATION)


@either_way
def test_s6_they_may_also_make_up_for_a_change_of_the_engines_speed(vehicle, way):
    for rpm, toward, limit_kmh, extra in (
        (1940, 7, 1.3 * ACCELERATION, 1),
        (2060, 0, -1.3 * DECELERATION, 1),
        (2060, 7, 1.3 * ACCELERATION, 0),
    ):
        bench = used_up(vehicle, way, speed=3 * rpm / 2000)
        bench.step(pump_rpm=rpm)
        move = bench.monitor.ways[(way < 0) == (toward > 0)].lead_ratio * (1 if toward else -1) - 3 * RPM_PER_KMH / 2000
        assert near(move, (limit_kmh * RPM_PER_KMH - extra * 3 * RPM_PER_KMH / 2000 * PLATE_GAIN * (rpm - 2000)) / rpm)


@either_way
@pytest.mark.parametrize(
    ("given", "share"), [({"service_brake_pct": travel_pct(0.2)}, 0.2), ({"parking_switch": 1}, 1)]
)
def test_s6_under_a_brake_they_may_go_back_three_times_as_fast_as_it_slows_and_0_2_s_ahead(vehicle, way, given, share):
    def back_kmh(speed):
        bench = used_up(vehicle, way)
        bench.step(speed=speed, **given)
        assert near(bench.envelope.lead_ratio * RATED_RPM / RPM_PER_KMH, max(3 + 1.3 * ACCELERATION, speed))
        return 3 + bench.monitor.ways[way > 0].lead_ratio * RATED_RPM / RPM_PER_KMH

    assert near(back_kmh(3), 4 * 3 * share * BRAKING) and near(back_kmh(20), 1.3 * DECELERATION + 3 * share * BRAKING)


@either_way
def test_s6_and_at_any_rate_while_the_pump_drives_hard_or_something_else_slows_the_vehicle(vehicle, way):
    bench = used_up(vehicle, way)

    def is_free(**given):
        return not bench.finds(command=0, **given) & Finding.DECELERATION

    assert near(edge(lambda load: is_free(load=load), -0.9, 0.9), 0.5) and not is_free(load=math.inf)
    assert near(edge(lambda load: is_free(load=load, speed=2.85), -0.9, 0.9), -0.05)
    assert not is_free(load=math.nan, speed=2.85)
    assert near(3 - edge(lambda kmh: is_free(load=0.2, speed=kmh), 3, 2.8), DECELERATION / 4)
    assert bench.finds(command=7, load=0.9) == Finding.ACCELERATION
    assert used_up(vehicle, way, 0.01).finds(command=-2, load=0.9) & Finding.DECELERATION
    assert not used_up(vehicle, way, 0.01).finds(command=-1, load=0.9) & Finding.DECELERATION


@either_way
def test_s6_any_destroke_is_allowed_if_the_engine_will_fall_below_85_percent_of_its_request_in_0_75_s(vehicle, way):
    def is_free(change_rpm, request_rpm=RATED_RPM):
        bench = used_up(vehicle, way)
        bench.monitor.kept.last.engine_rpm = request_rpm
        return not bench.finds(command=0, load=0.2, pump_rpm=RATED_RPM + change_rpm) & Finding.DECELERATION

    assert near(edge(is_free, 0, -100) * (1 + samples(0.75) * PLATE_GAIN), -0.15 * RATED_RPM)
    assert is_free(-1, 3000) and not is_free(0, 3000)


@either_way
def test_the_swash_plates_follow_with_the_data_sheets_lag_and_stroke_times(vehicle, way):
    for kmh, name, change, expected in (
        (3, "pump", 0.03, 0.01),
        (3, "pump", -0.3, -PUMP_STEP),
        (0.1, "pump", 0.25, PUMP_STEP),
        (12, "motor", 0.03, 0.01),
        (12, "motor", 0.3, MOTOR_STEP),
        (12, "motor", -0.1, -MOTOR_STEP),
    ):
        bench = Bench(vehicle, way).under_way(kmh, demand=16)
        before = abs(getattr(bench.monitor, name))
        assert bench.step(**{name: before + change}) == NONE
        assert near(abs(getattr(bench.monitor, name)) - before, expected)


@either_way
def test_s6_the_parking_brake_waits_for_3_kmh_or_for_a_second_of_a_command_that_slow(vehicle, way):
    bench = Bench(vehicle, way).under_way(2)
    assert near(bound(bench, Finding.PARKING_AT_SPEED, "speed", 0, 6, apply_parking_brake=1), 3)
    bench.set(speed=6).step(samples(1) - 6)
    assert bench.finds(apply_parking_brake=1) == Finding.PARKING_AT_SPEED
    bench.step()
    assert bench.finds(apply_parking_brake=1) == NONE

    def is_refused(kmh):
        bench = Bench(vehicle, way).under_way(kmh, speed=6)
        bench.step(samples(1))
        return bench.finds(apply_parking_brake=1) == Finding.PARKING_AT_SPEED

    assert near(edge(is_refused, 1, 5), 3)


def test_s6_the_driver_may_apply_it_at_any_speed_and_one_that_is_on_may_stay_on(vehicle):
    bench = Bench(vehicle).under_way(6)
    assert bench.step(apply_parking_brake=1, parking_switch=1) == NONE
    assert not bench.step(3, apply_parking_brake=1) & Finding.PARKING_AT_SPEED


@either_way
def test_s4_it_must_be_parked_3_5_s_after_the_envelopes_end_and_when_the_driver_says_so(vehicle, way):
    bench = Bench(vehicle, way).set(apply_parking_brake=0)
    assert bench.until(lambda bench: bench.findings == Finding.NOT_PARKED) == samples(3.5) + 1
    rolling = Bench(vehicle, way).set(apply_parking_brake=0, speed=20.5 * DECELERATION)  # as after a loss of power
    assert rolling.until(lambda bench: bench.findings == Finding.NOT_PARKED) == samples(3.5) + 21
    crawling = Bench(vehicle, way).under_way(0.3)
    assert crawling.step(samples(4)) == NONE
    assert crawling.until(lambda bench: bench.findings == Finding.NOT_PARKED, parking_switch=1) == 3


@pytest.mark.parametrize(
    ("given", "last_rpm", "most_rpm"), [({}, 1000, 1600), ({}, 1700, 1700), ({"engine_lever_rpm": 0}, 1000, 1400)]
)
def test_the_engines_request_may_rise_to_a_quarter_of_rated_speed_above_its_lever(vehicle, given, last_rpm, most_rpm):
    bench = Bench(vehicle).under_way(2, last_rpm, **{"engine_lever_rpm": 1100} | given)
    assert near(bound(bench, Finding.ENGINE_REQUEST, "engine_request_rpm", 900, 2000), most_rpm)
    for free in ({"automotive": 1}, {"engine_lever_rpm": math.nan}):
        assert bench.finds(engine_request_rpm=2000, **free) == NONE


@either_way
def test_s5_at_99_percent_of_a_limit_the_brake_must_be_asked_for_if_both_speeds_say_so(vehicle, way):
    bench = Bench(vehicle, way).under_way(8, 2400)
    assert near(bound(bench, Finding.OVERSPEED, "pump_rpm", 2400, 2600), 0.99 * 2500)
    assert near(bound(bench, Finding.OVERSPEED, "speed", 1, 9, pump_rpm=2600), 8 * 2600 / 2400 / 1.15)
    assert not bench.finds(pump_rpm=2600, service_brake_request=1) & Finding.OVERSPEED
    crawling = Bench(vehicle, way).under_way(1, 2400)
    assert near(bound(crawling, Finding.OVERSPEED, "speed", 1, 9, pump_rpm=2600), KNEE / 2 * 2600 / RPM_PER_KMH / 1.15)
    assert near(bound(bench, Finding.OVERSPEED, "pump_rpm", 5100, 2600, speed=30), 2 * 2500)
    fast = Bench(vehicle, way).under_way(21, 2400, demand=16)
    assert near(bound(fast, Finding.OVERSPEED, "speed", 21, 25), 0.99 * MOTOR_LIMIT_KMH)
    assert near(
        bound(fast, Finding.OVERSPEED, "pump_rpm", 2000, 2400, speed=30), 0.99 * MOTOR_LIMIT_KMH / 1.15 / 21 * 2400
    )


@either_way
def test_a_motor_that_is_smaller_than_its_schedule_must_be_on_its_way_back(vehicle, way):
    def is_too_small(kmh, motor, then, **given):
        bench = Bench(vehicle, way).under_way(kmh, demand=16)
        bench.monitor.pump, bench.monitor.motor = way * kmh / KNEE_KMH * motor, motor
        return bool(bench.finds(pump=kmh / KNEE_KMH * then, motor=then, **given) & Finding.SMALL_MOTOR)

    assert near(edge(lambda motor: is_too_small(1, motor, motor), 1, 0.5), 1 / 1.15)
    assert near(edge(lambda then: is_too_small(1, 0.6, then), 0.7, 0.6) - 0.6, MOTOR_STEP / 2)
    assert near(edge(lambda motor: is_too_small(10, motor, motor), KNEE_KMH / 10, 0.5), KNEE_KMH / 10 / 1.15)
    assert not is_too_small(1, 0.6, 0.6, calibrate=1)
    bench = Bench(vehicle, way).under_way(1, demand=16)
    bench.monitor.kept.last.motor = 0.6  # A command that has turned round is still behind its swash plate.
    assert not bench.finds(motor=0.6 + MOTOR_STEP) & Finding.SMALL_MOTOR


def test_s5_the_brake_must_be_asked_for_until_the_engine_is_back_below_its_limit(vehicle):
    bench = Bench(vehicle).under_way(12, 2490, demand=16, service_brake_request=1)
    bench.step(speed=0)
    assert near(bound(bench, Finding.OVERSPEED, "pump_rpm", 2000, 2490, speed=0, service_brake_request=0), 2475)
    bench.step(speed=0, pump_rpm=2400)
    assert not bench.finds(speed=0, service_brake_request=0) & Finding.OVERSPEED


@either_way
def test_s6_the_parking_brake_is_the_last_resort_at_an_overspeed_and_when_the_relief_valve_lets_it_run(vehicle, way):
    def may_park(rpm=RATED_RPM, **given):
        bench = Bench(vehicle, way).under_way(8, rpm)
        return not bench.finds(apply_parking_brake=1, **given) & Finding.PARKING_AT_SPEED

    assert near(edge(may_park, 2000, 2500), 0.99 * OVERSPEED_RPM)
    assert near(edge(lambda load: may_park(speed=10, load=load), 0, -1), -0.9)
    assert near(edge(lambda kmh: may_park(speed=kmh, load=-1), 8, 10), 8 + 1.5)


@either_way
@pytest.mark.parametrize("kmh", [5, 8])
def test_a_quarter_of_the_pumps_torque_bears_out_an_overspeed_that_the_motor_does_not(vehicle, way, kmh):
    def may_park(load):
        bench = Bench(vehicle, way).under_way(kmh, OVERSPEED_RPM, speed=3.5)
        return not bench.finds(apply_parking_brake=1, load=load) & Finding.PARKING_AT_SPEED

    stroke = kmh / KNEE_KMH * RATED_RPM / OVERSPEED_RPM
    assert near(edge(may_park, 0, -0.8), -0.25 / stroke)


@either_way
def test_s3_a_speed_that_reads_low_does_not_make_the_envelope_fall_faster_than_the_engine_can_brake(vehicle, way):
    bench = Bench(vehicle, way).under_way(16, speed=0)
    headroom = (0.97 * OVERSPEED_RPM - RATED_RPM) / (0.2 * RATED_RPM)
    assert near(falls(bench, samples(0.75) + 1, demand=0)[-1][0], headroom * bench.absorbed_kmh(16 / 1.15) / 2)


def test_s6_on_the_parking_brake_the_swash_plates_may_go_back_as_under_the_drivers(vehicle):
    free, parked, switched = benches = [Bench(vehicle).under_way(8) for _ in range(3)]
    parked.monitor.kept.last.parking_brake = 1
    for bench in benches:
        bench.step(parking_switch=int(bench is switched))
    assert parked.monitor.ways[1].lead_ratio == switched.monitor.ways[1].lead_ratio > free.monitor.ways[1].lead_ratio


def test_with_stale_data_the_pressure_is_unread_and_the_envelope_does_not_drop_to_the_command(vehicle):
    bench = Bench(vehicle).under_way(4, demand=6, load=0.2)
    bench.step(6, sensor_count=0)
    assert near(bench.envelope.ceiling_kmh, 1.2 * 6 + bench.slack_kmh(1))
    bench.step(sensor_count=0, demand=0)
    assert near(bench.envelope.asked_kmh, 6)


def test_an_engine_that_cannot_be_read_goes_to_its_request_unless_it_has_stalled(vehicle):
    def next_rpm(last_rpm, reading_rpm):
        bench = Bench(vehicle).under_way(0, last_rpm, engine_request_rpm=1500)
        bench.step(pump_rpm=reading_rpm)
        return bench.monitor.engine_rpm

    assert near(next_rpm(900, math.nan), 900 + 600 * PERIOD_S / 0.75, 1e-4) and next_rpm(900, 226) == 226
    assert next_rpm(900, 224) > 900 and next_rpm(449, 0) == 450 == next_rpm(450, 0) and next_rpm(451, 0) > 500


def test_the_first_reading_of_the_engine_is_no_rise_and_a_rise_is_filtered(vehicle):
    bench = Bench(vehicle)
    bench.step(rpm=1500)
    assert bench.monitor.engine_rise_rpm == 0
    bench.step(rpm=1590)
    bench.step(rpm=1590)
    assert near(bench.monitor.engine_rise_rpm, 90 * PLATE_GAIN * (1 - PLATE_GAIN))


@either_way
def test_s6_a_swash_plate_that_is_too_slow_to_pass_its_bound_breaks_no_rule(vehicle, way):
    def is_too_fast(kmh, room_kmh, **given):
        return bool(used_up(vehicle, way, kmh).finds(speed=kmh + room_kmh, **given) & Finding.ACCELERATION)

    assert near(edge(lambda kmh: is_too_fast(3, kmh, pump=1), 1, 0), PUMP_STEP * KNEE_KMH)
    by_motor_kmh = KNEE_KMH / (KNEE_KMH / 12 - MOTOR_STEP) - 12
    assert near(edge(lambda kmh: is_too_fast(12, kmh, motor=0.43), 1, 0), by_motor_kmh)


def test_an_engine_counts_as_driven_from_just_above_its_request_and_could_brake_harder_up_to_2025_rpm(vehicle):
    def counts(rpm):
        bench = Bench(vehicle).under_way(6, rpm, engine_request_rpm=1500, demand=5.2)
        return bool(bench.finds(command=8) & Finding.COMMANDED_SPEED)

    assert near(edge(counts, 2200, 1900), 0.97 * 2500 - 0.2 * RATED_RPM, 2e-4)
    for rpm, headroom in ((2000, 1.0625), (2450, 0)):
        bench = Bench(vehicle).under_way(15, rpm)
        assert falls(bench, samples(0.75) + 1, demand=0)[-1][0] == pytest.approx(
            headroom * bench.absorbed_kmh(15) / 2, rel=1e-3
        )


def test_an_engine_below_its_request_has_the_headroom_that_it_reads(vehicle):
    bench = Bench(vehicle).under_way(16, 1950, engine_request_rpm=2000)
    assert near(
        falls(bench, samples(0.75) + 1, demand=0)[-1][0], (0.97 * 2500 - 1950) / 400 * bench.absorbed_kmh(16) / 2
    )


def test_each_finding_is_a_bit_of_its_own(vehicle):
    locked = Bench(vehicle).set(demand=1)
    assert locked.step(4) == NONE and locked.step(command=0.75) == Finding.INTERLOCK
    bench = Bench(vehicle).under_way(7, demand=5, speed=5, load=0.4)
    assert bench.step(5, speed=7.5) == Finding.MEASURED_SPEED


def test_s6_a_controller_that_has_just_been_limited_has_no_lead(vehicle):
    bench = Bench(vehicle).under_way(3, demand=16)
    bench.step(start_permitted=1)
    bench.step()
    assert near(bench.envelope.lead_ratio * RATED_RPM / RPM_PER_KMH - 3, 1.3 * ACCELERATION)


def test_a_speed_that_has_not_been_renewed_for_0_2_s_is_taken_to_be_the_commanded_one(vehicle):
    bench = Bench(vehicle).under_way(3, speed=2)
    assert bench.until(lambda bench: near(bench.monitor.speed_kmh, 3), sensor_count=bench.count) == samples(0.2) + 1


def test_that_bound_follows_a_lever_that_is_pulled_back_at_15_percent_of_rated_speed_a_second(vehicle):
    bench = Bench(vehicle).under_way(2, 1000, engine_lever_rpm=1400)
    bench.step(samples(0.5), engine_lever_rpm=900)
    assert near(bench.monitor.demand.engine_rpm, 1900 - 0.5 * 0.15 * RATED_RPM)


@either_way
def test_s2_rolling_with_the_pump_in_neutral_is_not_driving_off(vehicle, way):
    bench = Bench(vehicle, way).under_way(0, demand=0, apply_parking_brake=1)
    assert bench.step(samples(1), speed=0.3) == NONE and bench.envelope.unasked_m == 0
