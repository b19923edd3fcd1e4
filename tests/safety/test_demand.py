import pytest

from swashplate.controller.parameters.situation import NEUTRAL_KMH
from tests.safety.binding import cases, clamp, close
from tests.safety.states import either_way


@pytest.mark.parametrize("way", [-1, 1])
def test_a_tiny_demand_of_the_chosen_kind_is_neutral_and_asks_for_nothing(vehicle, way):
    """A ratio is, if it asks for a neutral speed at any speed of the engine."""
    sheet = vehicle.project.machine.sheet
    ratio = NEUTRAL_KMH * sheet.vehicle.rpm_per_kmh / sheet.engine.stall_rpm
    for size, neutral in ((0.98, True), (1.02, False)):
        by_ratio = vehicle.new("measurement", ratio_ref=way * size * ratio, speed_ref_kmh=5)
        by_speed = vehicle.new("measurement", speed_ref_kmh=way * size * NEUTRAL_KMH, ratio_ref=1, by_speed=1)
        for screened in (by_ratio, by_speed):
            assert vehicle.demand_in_neutral(screened) == (vehicle.demand_motor_rpm(screened, 1500) == 0) == neutral


def test_a_demand_is_held_to_what_the_motor_can_do(vehicle):
    sheet = vehicle.project.machine.sheet
    assert close(vehicle.demand_motor_rpm(vehicle.new("measurement", ratio_ref=-0.5), 1500), -750)
    by_speed = vehicle.new("measurement", speed_ref_kmh=10, by_speed=1)
    assert close(vehicle.demand_motor_rpm(by_speed, 1500), 10 * sheet.vehicle.rpm_per_kmh)
    assert 0.8 < vehicle.demand_motor_rpm(vehicle.new("measurement", ratio_ref=9), 1500) / sheet.motor_max_rpm < 1


def test_the_engines_set_point_moves_at_its_rates_below_the_lever_and_is_0_from_there_up(vehicle):
    p, lever_rpm = vehicle.demand_data, 1500
    screened = vehicle.new("measurement", engine_demand_rpm=lever_rpm)
    assert vehicle.demand_engine_set_rpm(screened, lever_rpm, 0) == 0
    for random in cases(200):
        last_rpm, wanted_rpm = (
            random.choice([0, lever_rpm + either_way(random, 60)]),
            lever_rpm + either_way(random, 90),
        )
        from_rpm = last_rpm or lever_rpm
        next_rpm = clamp(wanted_rpm, from_rpm - p.falling_rpm, from_rpm + p.rising_rpm)
        assert close(vehicle.demand_engine_set_rpm(screened, wanted_rpm, last_rpm), next_rpm * (next_rpm < lever_rpm))
