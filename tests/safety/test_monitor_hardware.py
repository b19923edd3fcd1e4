"""The monitor on other hardware: a two-position motor, no pressure sensor, and a speed that reads without a sign."""

import math

import pytest

from swashplate.plant.signals import Finding
from tests.safety.monitored import (
    ACCELERATION,
    DECELERATION,
    KNEE,
    KNEE_KMH,
    LEAST_MOTOR,
    MOTOR_STEP,
    NONE,
    Bench,
    bound,
    edge,
    either_way,
    near,
)

SMALL_KMH = KNEE_KMH / LEAST_MOTOR  # that the full pump gives on the small motor


def on_the_small_motor(loader, way, kmh, **given):
    return Bench(loader, way).under_way(kmh, pump=kmh / SMALL_KMH, motor=LEAST_MOTOR, **given)


@either_way
@pytest.mark.parametrize("load", [0, 0.4, math.nan])
def test_s1_with_no_pressure_sensor_the_command_may_make_up_for_the_leakage_at_relief(loader, way, load):
    bench = Bench(loader, way).under_way(3, load=load)
    assert near(bound(bench, Finding.COMMANDED_SPEED, "command", 3, 7.5), 1.2 * 3 + bench.slack_kmh(1))


@either_way
def test_s6_with_no_pressure_sensor_no_reading_allows_a_sudden_destroke(loader, way):
    assert on_the_small_motor(loader, way, 12, load=0.9).step(3, pump=0) & Finding.DECELERATION


@either_way
def test_s1_a_command_counts_with_the_motor_where_it_is_and_not_where_it_is_told_to_go(loader, way):
    assert Bench(loader, way).under_way(7).finds(motor=LEAST_MOTOR) == NONE
    bench = on_the_small_motor(loader, way, 5)
    most_kmh = 1.2 * 5 + bench.slack_kmh(1) / LEAST_MOTOR
    assert near(bound(bench, Finding.COMMANDED_SPEED, "pump", 0.3, 1) * SMALL_KMH, most_kmh)


@either_way
def test_s1_the_envelope_of_the_command_leaves_35_percent_for_a_shift(loader, way):
    bench = Bench(loader, way).under_way(4, demand=16)
    bench.step(demand=0)
    assert near(bench.envelope.ceiling_kmh, 1.35 * (4 + 1.5))


@either_way
def test_s5_the_motor_must_be_told_its_large_end_below_15_percent_of_the_knee(loader, way):
    def may_stay_small(kmh):
        return not on_the_small_motor(loader, way, kmh).findings & Finding.SMALL_MOTOR

    assert near(edge(may_stay_small, 0.5, 3), 0.15 * KNEE_KMH)
    crawling = Bench(loader, way).under_way(0.5)
    assert near(bound(crawling, Finding.SMALL_MOTOR, "motor", 1, 0.5), 1 / 1.15)


def allowed_step_kmh(bench, way):
    """By which the swash plates may move in the next sample: speeding up for a way of 1, and slowing down for -1."""
    bench = bench.fork()
    ratio = way * KNEE * abs(bench.monitor.pump) / bench.monitor.motor
    own = bench.monitor.ways[way * bench.way < 0]
    own.lead_ratio = -9
    bench.step(speed=math.nan)
    return (own.lead_ratio - ratio) * KNEE_KMH / KNEE


@either_way
@pytest.mark.parametrize("oil_c", [19, 21])
def test_s6_in_a_cold_shift_the_pump_may_make_up_for_two_thirds_of_the_motors_travel(loader, way, oil_c):
    lacking = 0.67 * MOTOR_STEP * (oil_c < 20)
    up = Bench(loader, way).under_way(7, oil_temperature_c=oil_c)
    up.monitor.kept.last.motor = LEAST_MOTOR
    assert near(allowed_step_kmh(up, 1), 1.3 * ACCELERATION + 7 * lacking)
    assert near(allowed_step_kmh(up, -1), 1.3 * DECELERATION)
    down = on_the_small_motor(loader, way, 7, oil_temperature_c=oil_c)
    down.monitor.kept.last.motor = 1
    assert near(allowed_step_kmh(down, 1), 1.3 * ACCELERATION)
    assert near(allowed_step_kmh(down, -1), 1.3 * DECELERATION + 7 * lacking / LEAST_MOTOR)


@either_way
def test_s1_the_count_of_speeding_waits_until_a_motor_that_shifts_down_is_within_15_percent_of_its_end(loader, way):
    def counts(motor):
        bench = Bench(loader, way).under_way(5, pump=7 * motor / KNEE_KMH, motor=motor)
        bench.monitor.kept.last.motor = 1
        bench.step(speed=7.5, motor=1)
        return bench.monitor.speeding_s > 0

    assert near(edge(counts, 0.6, 1), 1 / 1.15)


@either_way
def test_its_own_stop_sends_the_motor_to_its_large_end_below_half_of_the_knee(loader, way):
    def stopping(kmh):
        bench = on_the_small_motor(loader, way, kmh)
        bench.monitor.limited_s = 9
        bench.step()
        return bench

    from_kmh = edge(lambda kmh: near(stopping(kmh).issued[1], LEAST_MOTOR), 3, 6)
    assert near(abs(stopping(from_kmh).monitor.ramp_ratio), 0.5 * KNEE)
    bench = stopping(3)
    pump, motor = bench.issued
    assert motor == bench.monitor.kept.last.motor == 1 and near(
        pump, abs(bench.monitor.ramp_ratio) * LEAST_MOTOR / KNEE
    )


@either_way
def test_its_own_outputs_keep_the_end_that_the_motor_was_told_and_stay_within_the_pumps_stroke(loader, way):
    bench = Bench(loader, way).under_way(14, pump=14 * 0.5 / KNEE_KMH, motor=0.5)
    bench.step(motor=LEAST_MOTOR)
    bench.monitor.limited_s = 9
    bench.step()
    assert near(bench.issued[1], LEAST_MOTOR)
    bench.monitor.motor = 1
    bench.step()
    assert bench.monitor.kept.last.pump == way


@either_way
def test_after_a_reset_the_motor_is_at_the_end_that_it_was_told(loader, way):
    bench = on_the_small_motor(loader, way, 5)
    loader.monitor_resume(bench.monitor)
    loader.monitor_tune(bench.monitor, bench.tuning)
    bench.step()
    assert near(bench.monitor.motor, LEAST_MOTOR)


def sign_taken(signless, way, last_kmh, kmh, command):
    """Of a reading that follows `last_kmh`, with the swash plates at this command. Both are signed."""
    bench = Bench(signless, way).under_way(command)
    bench.monitor.speed_kmh = way * last_kmh
    bench.step(speed=-kmh)
    assert near(abs(bench.monitor.speed_kmh), kmh)
    return way * math.copysign(1, bench.monitor.speed_kmh)


@either_way
def test_a_speed_without_a_sign_turns_round_with_the_swash_plates_below_half_a_kmh(signless, way):
    assert near(edge(lambda kmh: sign_taken(signless, way, -1, kmh, 0.1) < 0, 0.1, 0.9), 0.5)
    assert near(edge(lambda kmh: sign_taken(signless, way, -kmh, 1, 0.1) < 0, 0.1, 0.9), 0.5)
    assert sign_taken(signless, way, -0.2, 0.2, 0) == -1 and sign_taken(signless, way, 0.2, 0.2, 0) == 1


@either_way
def test_swash_plates_that_explain_half_of_a_rising_speed_set_its_sign_right(signless, way):
    assert near(edge(lambda command: sign_taken(signless, way, -3.9, 4, command) > 0, 1, 4), 2)
    assert sign_taken(signless, way, -4.1, 4, 4) == -1


@either_way
def test_after_a_reset_the_kept_command_gives_that_sign(signless, way):
    bench = Bench(signless, way).under_way(5)
    signless.monitor_resume(bench.monitor)
    signless.monitor_tune(bench.monitor, bench.tuning)
    bench.step(speed=-5)
    assert near(way * bench.monitor.speed_kmh, 5)


@either_way
def test_otherwise_it_is_the_swash_plates_and_not_their_command_which_is_ahead(signless, way):
    bench = Bench(signless, way).under_way(0.3)
    bench.monitor.kept.last.pump = -way * 0.1
    bench.step()
    assert near(way * bench.monitor.speed_kmh, 0.3)
