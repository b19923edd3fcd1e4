"""The checks on the operator's controls, as docs/design/drive-function.md states them."""

import itertools
import math

import pytest

from swashplate.controller.parameters.drive import DEAD_TRAVEL_PCT
from swashplate.plant.drive_signals import FailedControl
from tests.safety.binding import close, share

PEDALS = {
    "drive_pedal": (("drive_pedal_pct", "drive_pedal_check_pct"), FailedControl.DRIVE_PEDAL),
    "inch_pedal": (("inch_pedal_pct",), FailedControl.INCH_PEDAL),
    "service_brake": (("service_brake_pct",), FailedControl.SERVICE_BRAKE),
}
SWITCHES = {"parking_switch": FailedControl.PARKING_BRAKE, "seat": FailedControl.SEAT}
SWITCHES |= dict.fromkeys(["automotive", "eco", "creep", "cruise"], FailedControl.SWITCHES)
FAULTS = [
    *(({name: math.nan}, bit) for names, bit in PEDALS.values() for name in names),
    *(({name: 2}, bit) for name, bit in SWITCHES.items()),
    ({"forward": 1, "reverse": 1}, FailedControl.DIRECTION),
    ({"engine_lever_rpm": math.nan}, FailedControl.ENGINE_LEVER),
]


def step(c, controls, samples=1, **inputs):
    for _ in range(samples):
        c.controls_step(controls, c.new("drive_inputs", **inputs))
    return controls.bad, controls.failed


def live(travel_pct):
    return share((travel_pct - DEAD_TRAVEL_PCT) / (100 - 2 * DEAD_TRAVEL_PCT))


@pytest.mark.parametrize("pedal", PEDALS)
def test_a_pedal_reads_from_minus_5_to_105_percent_and_has_dead_travel_at_both_ends(vehicle, pedal):
    (tracks, bit), controls = PEDALS[pedal], vehicle.new("controls")
    for travel_pct in (-5, 2, 105, 98, 40):
        assert step(vehicle, controls, 2, **dict.fromkeys(tracks, travel_pct)) == (0, 0)
        assert close(getattr(controls, pedal), live(travel_pct))
    for travel_pct in (-5.1, 105.1):
        assert step(vehicle, controls, **dict.fromkeys(tracks, travel_pct)) == (bit, 0)
        assert close(getattr(controls, pedal), live(40))


def test_the_drive_pedals_tracks_must_agree_within_10_percent_and_the_lower_counts(vehicle):
    for first, second in itertools.product([-6, -4, 50, 59.9, 60.1, 104, 106], repeat=2):
        controls, good = vehicle.new("controls"), -5 < first < 105 and -5 < second < 105 and abs(first - second) < 10
        bad, _ = step(vehicle, controls, drive_pedal_pct=first, drive_pedal_check_pct=second)
        assert (bad == 0) == good and close(controls.drive_pedal, good * live(min(first, second)))


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_switch_is_where_two_of_its_last_three_samples_were(vehicle, switch):
    for readings in itertools.product([0, 1], repeat=5):
        controls, history = vehicle.new("controls"), [readings[0]] * 2
        for reading in readings:
            history.append(reading)
            assert step(vehicle, controls, **{switch: reading}) == (0, 0)
            assert [name for name in SWITCHES if getattr(controls, name)] == [switch] * (sum(history[-3:]) >= 2)
            assert controls.direction == 0
            assert controls.steady == (switch != "seat" or controls.seat == reading)


@pytest.mark.parametrize("switch", SWITCHES)
@pytest.mark.parametrize("position", [0, 1])
def test_a_switch_that_reads_neither_0_nor_1_stays_as_it_was(vehicle, switch, position):
    controls = vehicle.new("controls")
    step(vehicle, controls, **{switch: position})
    assert step(vehicle, controls, 3, **{switch: 2 + position}) == (SWITCHES[switch], 0)
    assert getattr(controls, switch) == position


def test_the_lever_has_three_positions_and_moves_in_two_samples_or_otherwise_stays_as_it_was(vehicle):
    positions = {(1, 0): 1, (0, 0): 0, (0, 1): -1}
    for before, contacts in itertools.product(positions, itertools.product(range(3), repeat=2)):
        controls, after = vehicle.new("controls"), positions.get(contacts, positions[before])
        step(vehicle, controls, forward=before[0], reverse=before[1], seat=1)
        for expected in (positions[before], after):
            bad, _ = step(vehicle, controls, forward=contacts[0], reverse=contacts[1], seat=1)
            assert bad == FailedControl.DIRECTION * (contacts not in positions) and controls.seat
            assert (controls.direction, controls.steady) == (expected, expected == after)


def test_the_brake_acts_at_once_and_is_released_by_two_samples(vehicle):
    controls = vehicle.new("controls")
    for travel_pct, expected_pct in ((0, 0), (100, 100), (0, 100), (100, 100), (40, 40), (0, 40), (0, 0)):
        step(vehicle, controls, service_brake_pct=travel_pct)
        assert close(controls.service_brake, live(expected_pct))


def test_the_engines_lever_keeps_its_last_good_reading(vehicle):
    controls = vehicle.new("controls")
    for reading_rpm in (1500, -1):
        step(vehicle, controls, engine_lever_rpm=reading_rpm)
        assert controls.engine_lever_rpm == 1500


@pytest.mark.parametrize(("fault", "bit"), FAULTS)
def test_bad_samples_are_counted_as_a_sensors_are(vehicle, fault, bit):
    controls, debounce = vehicle.new("controls"), vehicle.samples(0.25)
    assert step(vehicle, controls, debounce - 1, **fault) == (bit, 0)
    assert step(vehicle, controls, **fault) == (bit, bit)
    assert step(vehicle, controls, 3 * debounce - 1) == (0, bit)
    assert step(vehicle, controls) == (0, 0)


@pytest.mark.parametrize(("fault", "bit"), FAULTS)
def test_a_drive_pedal_that_has_failed_counts_as_released(vehicle, fault, bit):
    controls, pressed = vehicle.new("controls"), {"drive_pedal_pct": 100, "drive_pedal_check_pct": 100}
    step(vehicle, controls, **pressed)
    step(vehicle, controls, vehicle.samples(0.25), **pressed | fault)
    assert controls.drive_pedal == (bit != FailedControl.DRIVE_PEDAL)


@pytest.mark.parametrize(("then_pct", "expected_pct"), [(80, 40), (20, 20)])
def test_the_pedal_does_not_rise_while_the_lever_is_in_doubt(vehicle, then_pct, expected_pct):
    controls = vehicle.new("controls")
    for travel_pct, lever, counted_pct in (
        (40, "forward", 40),
        (then_pct, "reverse", expected_pct),
        (80, "reverse", 80),
    ):
        step(vehicle, controls, drive_pedal_pct=travel_pct, drive_pedal_check_pct=travel_pct, **{lever: 1})
        assert close(controls.drive_pedal, live(counted_pct))


@pytest.mark.parametrize("switch", SWITCHES)
def test_the_lever_and_the_switches_do_not_touch_each_other(vehicle, switch):
    controls = vehicle.new("controls")
    step(vehicle, controls, 2, forward=1)
    assert not getattr(controls, switch) and controls.direction == 1
    step(vehicle, controls, 3, forward=1, **{switch: 255})
    assert not any(getattr(controls, name) for name in SWITCHES) and controls.direction == 1


def test_the_first_sample_counts_three_times_whatever_was_in_memory(vehicle):
    controls = vehicle.new("controls", switches=[0, 255])
    step(vehicle, controls)
    step(vehicle, controls, seat=1)
    assert not controls.seat
