import pytest

from swashplate.controller.parameters.situation import NEUTRAL_KMH, NEUTRAL_RATIO
from tests.safety.binding import cases, clamp, close
from tests.safety.states import chance, either_way


@pytest.mark.parametrize("way", [-1, 1])
def test_a_tiny_demand_of_the_chosen_kind_is_neutral_and_asks_for_nothing(vehicle, way):
    for size, neutral in ((0.98, True), (1.02, False)):
        by_ratio = vehicle.new("measurement", ratio_ref=way * size * NEUTRAL_RATIO, speed_ref_kmh=5)
        by_speed = vehicle.new("measurement", speed_ref_kmh=way * size * NEUTRAL_KMH, ratio_ref=1, by_speed=1)
        for screened in (by_ratio, by_speed):
            assert vehicle.demand_in_neutral(screened) == (vehicle.demand_motor_rpm(screened, 1500) == 0) == neutral


def test_a_demand_is_held_to_what_the_ratio_and_the_motor_can_do(vehicle):
    per_kmh, top_ratio = vehicle.project.machine.sheet.vehicle.rpm_per_kmh, vehicle.allocation_data.ranges[0].max
    for random in cases(100):
        demand = {"ratio_ref": either_way(random, 4), "speed_ref_kmh": either_way(random, 30)}
        screened, engine_rpm = vehicle.new("measurement", by_speed=chance(random), **demand), random.uniform(900, 2600)
        wanted_rpm = screened.speed_ref_kmh * per_kmh if screened.by_speed else screened.ratio_ref * engine_rpm
        most_rpm = min(top_ratio * engine_rpm, vehicle.demand_data.most_motor_rpm)
        assert close(vehicle.demand_motor_rpm(screened, engine_rpm), clamp(wanted_rpm, -most_rpm, most_rpm))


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
