"""The stand-ins for a pressure sensor, and for the sign of a speed."""

import math

import pytest

from tests.safety.monitored import RELIEF_BAR, edge, either_way, near


def observer_of(c, engine=0.8, **fields):
    observer = c.new("observer", **{"motor": 1} | fields)
    observer.engine.speed, observer.engine.set_point = engine, 0.8
    return observer


def fitted(c, observer, last_rpm=0, last_cc=0, **given):
    health = c.new("health")
    health.screened.motor_rpm = last_rpm
    return c.fitted_measurement(c.new("measurement", **given), health, observer, c.new("command", pump_cc=last_cc))


def test_sensors_that_are_fitted_are_passed_on(vehicle):
    whole = fitted(vehicle, observer_of(vehicle, pump=1), pressure_bar=70, motor_rpm=-9)
    assert (whole.pressure_bar, whole.motor_rpm) == (70, -9)


def estimated_bar(loader, motor_rpm=0, **fields):
    observer = observer_of(loader, **fields)
    observer.estimator.estimate[0] = 0.6
    return fitted(loader, observer, pressure_bar=math.nan, motor_rpm=motor_rpm).pressure_bar


def test_a_missing_pressure_is_the_estimate_whatever_its_input_reads(loader):
    assert near(estimated_bar(loader), 0.6 * RELIEF_BAR)


def test_wheels_that_read_as_standing_show_no_pressure_once_the_engine_is_driven_beyond_its_governors_band(loader):
    assert near(edge(lambda engine: estimated_bar(loader, engine=engine) == 0, 0.8, 1), 0.8 + 0.05)
    assert estimated_bar(loader, engine=1, motor_rpm=9) > 0 and estimated_bar(loader, engine=1, speed=0.01) == 0


def sign_taken(signless, way, last_rpm, rpm, pump, motor=1, pressure=0, last_cc=0, **fields):
    observer = observer_of(signless, pump=way * pump, motor=motor, pressure=way * pressure, **fields)
    taken = fitted(signless, observer, way * last_rpm, way * last_cc, motor_rpm=-rpm).motor_rpm
    assert near(abs(taken), rpm)
    return way * math.copysign(1, taken)


@either_way
def test_a_speed_without_a_sign_turns_round_with_the_flow_only_at_a_crawl(signless, way):
    crawl_rpm = signless.standstill_data.turning_speed * signless.model_data.unit_speed_rpm
    assert near(edge(lambda rpm: sign_taken(signless, way, -900, rpm, 0.01) < 0, 1, 800), crawl_rpm)
    assert near(edge(lambda rpm: sign_taken(signless, way, -rpm, 900, 0.01) < 0, 1, 800), crawl_rpm)
    assert sign_taken(signless, way, -9, 9, 0) == -1 and sign_taken(signless, way, 9, 9, 0) == 1


@either_way
def test_at_a_crawl_it_rolls_back_if_more_leaks_than_the_pump_gives(signless, way):
    def goes_on(pump):
        return sign_taken(signless, way, 9, 9, pump, pressure=0.5, leakage=0.3, lost_flow=0.1) > 0

    assert near(edge(goes_on, 0, 1) * 0.8, 0.5 * (0.3 - 0.1))


@either_way
@pytest.mark.parametrize("motor", [1, 0.5])
def test_a_flow_that_explains_half_of_a_rising_speed_sets_its_sign_right(signless, way, motor):
    pump = edge(lambda pump: sign_taken(signless, way, -890, 900, pump, motor) > 0, 0, 1)
    assert near(pump * 0.8 * signless.model_data.unit_speed_rpm / motor, 450)
    assert sign_taken(signless, way, -910, 900, 1, motor) == -1


@either_way
def test_before_the_observer_has_started_the_kept_command_gives_that_sign(signless, way):
    assert sign_taken(signless, way, 0, 900, pump=0, motor=0, last_cc=-50) == -1


@either_way
def test_an_estimated_pressure_comes_from_that_sign_and_so_shows_no_roll_back(bare, way):
    assert sign_taken(bare, way, 9, 9, pump=0.01, pressure=0.5, leakage=0.3) == 1
