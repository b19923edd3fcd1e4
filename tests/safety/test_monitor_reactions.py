"""From a finding to a reaction, and through a reset, as docs/design/safety.md has it."""

import itertools
import math
import re

import pytest

from swashplate.codegen.c_text import FIRMWARE
from swashplate.plant.drive_signals import DriveState, ParkingState
from swashplate.plant.signals import Failed, Finding, Mode, Status
from tests.safety.binding import library_of
from tests.safety.monitored import (
    ACCELERATION,
    BRAKING,
    DEADBAND,
    DECELERATION,
    IDLE_RPM,
    KNEE_KMH,
    LEAST_MOTOR,
    MOTOR_CC,
    MOTOR_STEP,
    NONE,
    PUMP_CC,
    RATED_RPM,
    RPM_PER_KMH,
    Bench,
    edge,
    either_way,
    near,
    samples,
    travel_pct,
)

ROLLING = 0.05 * 9.81 * 3.6 * 0.05  # km/h in a sample
BOTH_COILS = {"forward_ma": 500, "reverse_ma": 500}


def has_taken_over(bench):
    command = bench.out.command
    return command.status == Status.MONITOR and command.failed_signals == Failed.CONTROLLER


def stopping(bench):
    """The next sample is the first of the monitor's own stop."""
    bench.monitor.limited_s = 9
    return bench


def test_it_includes_nothing_of_the_controller():
    files, seen = library_of("vehicle").files, set()
    waiting = {path.name for path in (FIRMWARE / "monitor").iterdir()}
    while waiting:
        seen |= waiting
        waiting = {name for each in waiting for name in re.findall(r'#include "(.*)"', files[each])} - seen
    assert {name for name in seen if "monitor" not in name} == {
        "sp_signals.h",
        "sp_drive_signals.h",
        "sp_tuning_values.h",
    }


@either_way
def test_sound_outputs_pass_as_they_are_with_an_enable_and_a_count(vehicle, way):
    bench = Bench(vehicle, way).under_way(10)
    assert bench.step(drive_state=DriveState.READY, mode=Mode.FALLBACK, pump_cc=7) == NONE
    command = bench.out.command
    assert (bench.out.drive_state, command.mode, command.pump_cc, command.enable) == (DriveState.READY, 1, 7, 1)
    assert command.alive_count == 5 and near(bench.issued_kmh, 10)


@either_way
def test_a_command_is_limited_to_the_bound_that_it_breaks_and_the_rest_stays(vehicle, way):
    bench = Bench(vehicle, way).under_way(1, 1800)
    given = {"engine_request_rpm": 1700, "service_brake_request": 1, "mode": Mode.FALLBACK, "overspeed": 1}
    assert bench.step(command=1.9, **given) == Finding.COMMANDED_SPEED and not has_taken_over(bench)
    out, command, (pump, _) = bench.out, bench.out.command, bench.issued
    assert near(bench.issued_kmh, 1.2 + bench.slack_kmh(rpm=1800))
    assert near(way * command.pump_cc, PUMP_CC * (DEADBAND + (1 - DEADBAND) * pump)) and command.motor_cc == MOTOR_CC
    assert (out.engine_request_rpm, out.engine_demand_rpm, out.apply_parking_brake) == (1700, 1700, 0)
    assert (out.drive_state, out.parking_state) == (DriveState.LOCKED, ParkingState.RELEASED)
    assert (command.mode, command.service_brake_request, command.overspeed, command.enable) == (1, 1, 0, 1)


@either_way
@pytest.mark.parametrize(("command", "expected"), [(7, 3 + 1.3 * ACCELERATION), (0, 3 - 1.3 * DECELERATION)])
def test_a_rate_is_limited_too(vehicle, way, command, expected):
    bench = Bench(vehicle, way).under_way(3, demand=16)
    bench.monitor.ways[0].lead_ratio = bench.monitor.ways[1].lead_ratio = -9
    bench.step(command=command)
    assert near(bench.issued_kmh, expected)


@either_way
def test_a_limit_on_the_speed_never_cuts_the_stroke_at_once(vehicle, way):
    bench = Bench(vehicle, way).under_way(6)
    bench.envelope.ceiling_kmh = bench.envelope.asked_kmh = 0
    assert bench.step(demand=0) == Finding.UNASKED_DRIVE and near(bench.issued_kmh, 6 - 4 * 1.3 * DECELERATION)


def test_the_engine_and_the_brakes_are_put_right_one_by_one(vehicle):
    fast, slow = Bench(vehicle).under_way(6, 1700, engine_lever_rpm=1300), Bench(vehicle).under_way(0)
    assert (
        fast.step(engine_request_rpm=2000, apply_parking_brake=1) == Finding.ENGINE_REQUEST | Finding.PARKING_AT_SPEED
    )
    assert (fast.out.engine_request_rpm, fast.out.apply_parking_brake, fast.out.command.service_brake_request) == (
        1800,
        0,
        0,
    )
    assert near(fast.issued_kmh, 6)
    assert slow.step(3, parking_switch=1) == Finding.NOT_PARKED and slow.out.command.pump_cc == 0
    assert (slow.out.apply_parking_brake, slow.out.command.parking_brake_request) == (1, 1)
    assert slow.out.parking_state == ParkingState.APPLIED
    overrun = Bench(vehicle).under_way(8, 2400)
    assert overrun.step(pump_rpm=2500) == Finding.OVERSPEED
    assert (overrun.out.command.service_brake_request, overrun.out.command.overspeed) == (1, 1)


@pytest.mark.parametrize(("pattern", "expected"), [([1], 5), ([1, 0], 11), ([1, 0, 0], 22), ([1, 0, 0, 0, 0], None)])
def test_limits_that_add_up_to_0_2_s_become_a_stop(vehicle, pattern, expected):
    bench, stopped_in = Bench(vehicle).under_way(3), None
    for count, bad in enumerate(itertools.islice(itertools.cycle(pattern), 40), 1):
        bench.step(start_permitted=bad)
        stopped_in = stopped_in or (count if has_taken_over(bench) else None)
    assert stopped_in == expected


def test_a_finding_is_shown_until_it_is_forgiven_and_for_good_after_a_stop(vehicle):
    bench = Bench(vehicle).under_way(3)
    assert bench.step(start_permitted=1) == Finding.INTERLOCK and not bench.out.start_permitted
    assert bench.step(3) == Finding.INTERLOCK and bench.step(2) == NONE
    bench.step(3, start_permitted=1)
    assert bench.step(3, **BOTH_COILS) == Finding.INTERLOCK | Finding.OUTPUT == bench.step(samples(5), demand=0)


@either_way
def test_outputs_that_are_not_well_formed_give_way_to_the_last(vehicle, way):
    bench = Bench(vehicle, way).under_way(10, 1800)
    assert bench.step(engine_request_rpm=0, command=0, wear_pct=5) == Finding.OUTPUT and has_taken_over(bench)
    assert near(bench.issued_kmh, 10) and bench.out.engine_request_rpm == 1800 and bench.out.command.wear_pct == 0
    assert near(bench.out.command.motor_cc, MOTOR_CC * bench.issued[1])
    assert bench.out.apply_parking_brake == 0
    assert bench.step(5) == NONE and not has_taken_over(bench)


def test_driving_off_and_speeding_are_stopped_at_once(vehicle):
    creeping = Bench(vehicle).under_way(0.6, demand=0, speed=0, apply_parking_brake=1)
    speeding = Bench(vehicle).under_way(7, demand=5, speed=5, load=0.4)
    for bench, speed in ((creeping, 0.6), (speeding, 7.5)):
        assert bench.until(lambda bench: bench.findings, speed=speed) and has_taken_over(bench)


@either_way
@pytest.mark.parametrize(
    ("kmh", "rpm", "speed", "headroom"),
    [
        (5, 2000, 5, 1.0625),
        (15, 2000, 15, 1.0625),
        (15, 2300, 15, 0.3125),
        (15, 2450, 15, 0.1),
        (16.5, 2450, 14, 1),
        (5, 2450, 5, 0.1),
    ],
)
def test_its_ramp_takes_0_7_of_the_limit_or_what_the_engine_absorbs(vehicle, way, kmh, rpm, speed, headroom):
    bench = stopping(Bench(vehicle, way).under_way(kmh, rpm, speed=speed))
    step_kmh = min(0.7 * DECELERATION, headroom * (bench.absorbed_kmh(max(speed, kmh / 1.15)) + ROLLING))
    for count in (1, 2):
        bench.step(command=0, engine_request_rpm=IDLE_RPM, apply_parking_brake=1, service_brake_request=1)
        assert near(kmh - bench.issued_kmh, count * step_kmh, 0.01) and has_taken_over(bench)
    command = bench.out.command
    assert (command.mode, command.enable, command.service_brake_request) == (Mode.STOPPING, 1, 0)
    assert (bench.out.engine_request_rpm, bench.out.apply_parking_brake) == (RATED_RPM, 0)


@either_way
def test_it_goes_down_with_the_drivers_brakes_and_asks_for_them_at_the_engines_limit(vehicle, way):
    bench = stopping(Bench(vehicle, way).under_way(6))
    bench.step(service_brake_pct=travel_pct(0.5))
    assert near(6 - bench.issued_kmh, 0.7 * DECELERATION + 0.5 * BRAKING)
    assert bench.until(lambda bench: bench.out.apply_parking_brake, parking_switch=1) == 3
    bench.step(pump_rpm=2500)
    assert (bench.out.apply_parking_brake, bench.out.command.service_brake_request) == (1, 1)


@either_way
@pytest.mark.parametrize(("load", "speed", "from_kmh"), [(0.6, 4, 4), (0.4, 4, 6), (0.6, 7, 6), (0.6, -4, 0)])
def test_a_pump_that_drives_hard_starts_its_ramp_from_the_vehicles_speed(vehicle, way, load, speed, from_kmh):
    bench = stopping(Bench(vehicle, way).under_way(6, speed=speed, load=load))
    bench.step()
    assert max(from_kmh - 0.7 * DECELERATION, 0) - 1e-3 <= bench.issued_kmh <= from_kmh


@either_way
@pytest.mark.parametrize(
    ("kmh", "motor", "moved"), [(6, 0.6, 0.6 + MOTOR_STEP), (12, 1, 1 - MOTOR_STEP), (40, LEAST_MOTOR, LEAST_MOTOR)]
)
def test_its_motor_goes_to_its_schedule_at_its_own_rate_and_the_pump_makes_up_for_it(vehicle, way, kmh, motor, moved):
    bench = stopping(Bench(vehicle, way).under_way(6))
    bench.step()
    bench.monitor.ramp_ratio, bench.monitor.kept.last.motor = way * kmh * RPM_PER_KMH / RATED_RPM, motor
    bench.step()
    assert near(bench.out.command.motor_cc, MOTOR_CC * moved)
    ramp_kmh = way * bench.monitor.ramp_ratio * RATED_RPM / RPM_PER_KMH
    assert near(bench.issued[1], moved) and near(bench.issued[0], min(ramp_kmh * moved / KNEE_KMH, 1))
    assert near(abs(bench.out.command.pump_cc), PUMP_CC * (DEADBAND + (1 - DEADBAND) * bench.issued[0]))


@either_way
def test_from_2_kmh_it_goes_to_neutral_idles_the_engine_parks_and_drops_the_enable(vehicle, way):
    def is_over(kmh):
        bench = stopping(Bench(vehicle, way).under_way(kmh, speed=1))
        bench.step()
        out, command = bench.out, bench.out.command
        ended = (bench.issued, out.engine_request_rpm, out.apply_parking_brake, command.mode, command.enable)
        assert command.motor_cc == MOTOR_CC
        return ended == ((0, 1), IDLE_RPM, 1, Mode.STOPPED, 0) and not command.service_brake_request

    assert near(edge(is_over, 3, 1), 2 + 0.7 * DECELERATION)


@either_way
def test_a_vehicle_that_still_drives_gets_the_service_brake_and_a_second_later_the_parking_brake(vehicle, way):
    bench = stopping(Bench(vehicle, way).under_way(2.1, speed=8))
    assert bench.fork().until(lambda bench: bench.out.apply_parking_brake, parking_switch=1) == 3
    assert bench.until(lambda bench: bench.out.apply_parking_brake) == samples(1) - 4

    def asks(kmh):
        bench.step(speed=kmh)
        return bench.out.command.service_brake_request == 1

    assert near(edge(asks, 0, 8), 2)


def test_a_damaged_tuning_is_a_stop_with_the_default_one(vehicle):
    size = vehicle.ffi.sizeof("sp_tuning")
    for byte in range(size):
        bench = Bench(vehicle).under_way(6)
        vehicle.ffi.cast("uint8_t *", vehicle.at(bench.monitor.tuning))[byte] ^= 1 << byte % 8
        assert bench.step(command=0) == Finding.MEMORY | Finding.OUTPUT and has_taken_over(bench)
        assert vehicle.same(bench.monitor.tuning, vehicle.default_tuning) and 950 < bench.out.forward_ma < 1050


def test_it_takes_no_tuning_that_is_out_of_range(vehicle):
    bench = Bench(vehicle)
    vehicle.monitor_tune(bench.monitor, vehicle.new("tuning"))
    assert vehicle.same(bench.monitor.tuning, bench.tuning[0]) and bench.step() == NONE
    vehicle.monitor_init(bench.monitor)
    assert vehicle.same(bench.monitor.tuning, vehicle.default_tuning) and bench.step(**BOTH_COILS) == Finding.OUTPUT
    assert (bench.issued, bench.out.engine_request_rpm, bench.out.command.alive_count) == ((0, 1), IDLE_RPM, 1)


def reset(bench):
    bench.c.monitor_resume(bench.monitor)
    bench.c.monitor_tune(bench.monitor, bench.tuning)
    return bench


@either_way
@pytest.mark.parametrize(
    ("speed", "expected"), [(14, 12), (10, 10), (5, 5), (0.2, 0.2), (0, 0), (-5, 0), (math.nan, 0)]
)
def test_after_a_reset_it_is_locked_and_goes_on_from_the_vehicles_speed_if_that_is_lower(vehicle, way, speed, expected):
    bench = reset(reset(Bench(vehicle, way).under_way(12)))
    other = bench.fork()
    assert bench.step(speed=speed, command=expected) == NONE and bench.out.command.alive_count == 5
    assert near(bench.envelope.asked_kmh, min(1.2 * expected, max(speed, expected) + 1.5) if expected else 0)
    assert near(bench.envelope.ceiling_kmh, max(bench.envelope.asked_kmh, bench.slack_kmh()))
    assert near(way * KNEE_KMH * bench.monitor.pump / bench.monitor.motor, expected) and not bench.monitor.unlocked
    other.step(speed=speed, **BOTH_COILS)
    assert near(other.issued_kmh, expected) and near(other.issued[1], min(KNEE_KMH / max(expected, 1), 1))
    bench.step(speed=0, command=expected)
    assert near(way * KNEE_KMH * bench.monitor.pump / bench.monitor.motor, expected)


@either_way
def test_after_a_reset_the_parking_brake_may_stay_on_if_it_has_slowed_a_pump_that_still_drives(vehicle, way):
    def may_park(speed, load):
        bench = reset(Bench(vehicle, way).under_way(12))
        return not bench.finds(speed=speed, command=speed, load=load, apply_parking_brake=1) & Finding.PARKING_AT_SPEED

    assert near(edge(lambda kmh: may_park(kmh, 0.8), 11, 4), 0.6 * 12)
    assert near(edge(lambda load: may_park(5, load), 0, 0.8), 0.6)
    taken_over = stopping(Bench(vehicle, way).under_way(12))
    taken_over.step()
    reset(taken_over).step(speed=5, load=0.8)
    assert taken_over.out.command.parking_brake_request == 1


def test_a_stop_outlasts_a_reset_but_not_key_on(vehicle):
    bench = stopping(Bench(vehicle).under_way(6))
    bench.step(**BOTH_COILS)
    assert reset(bench).step(speed=4) == Finding.OUTPUT and has_taken_over(bench) and 3.7 < bench.issued_kmh < 4
    vehicle.monitor_init(bench.monitor)
    assert bench.step(command=0) == NONE


def test_nothing_that_is_damaged_or_blank_is_kept(vehicle):
    size = vehicle.ffi.sizeof("sp_monitor_kept")
    for byte in range(size + 2):
        bench = Bench(vehicle).under_way(6)
        memory = vehicle.ffi.cast("uint8_t *", bench.monitor)
        if byte < size:
            memory[byte] ^= 1 << byte % 8
        else:
            memory[0 : size + 4] = [255 * (byte - size)] * (size + 4)
        assert reset(bench).step(command=0) == NONE and bench.out.command.alive_count == 1


@either_way
def test_its_own_outputs_go_on_from_where_the_motors_swash_plate_is_and_not_from_its_command(vehicle, way):
    bench = Bench(vehicle, way).under_way(12)
    assert bench.step(motor=1) == NONE
    plate = bench.monitor.motor
    bench.step(**BOTH_COILS)
    assert near(bench.issued[1], plate + MOTOR_STEP)


def test_the_other_rules_still_see_the_outputs_of_a_sample_with_a_finding_about_the_starter(vehicle):
    bench = Bench(vehicle).under_way(3)
    assert bench.step(start_permitted=1, command=3.2) == Finding.INTERLOCK and near(bench.issued_kmh, 3.2)


def test_the_same_damage_in_two_words_does_not_cancel(vehicle):
    bench = Bench(vehicle).under_way(6)
    words = vehicle.ffi.cast("uint32_t *", vehicle.at(bench.monitor.tuning))
    words[0] ^= 1
    words[1] ^= 1
    assert bench.step() & Finding.MEMORY


def test_an_engine_that_its_ramp_cannot_keep_within_105_percent_of_the_limit_gets_the_parking_brake(vehicle):
    def parks(rpm, speed=12):
        bench = stopping(Bench(vehicle).under_way(8, 2400))
        bench.step(pump_rpm=rpm, speed=speed)
        return bench.out.apply_parking_brake == 1

    assert near(edge(parks, 2400, 2900), 1.05 * 2500) and not parks(2900, speed=4)
