"""A tuning is refused as a whole if the vehicle is not at a standstill, or if any value is outside its range."""

import math
from random import Random

import pytest

from swashplate.plant.signals import Mode
from tests.safety.binding import close
from tests.safety.states import any_tuning

ACCEPTED, OUT_OF_RANGE, NOT_AT_STANDSTILL = range(3)


def switched_on(c):
    supervisor = c.new("supervisor")
    c.supervisor_init(supervisor)
    return supervisor


def has(c, supervisor, tuning):
    handling, gains, sheet = supervisor.machine.handling, supervisor.situation.gains, c.project.machine.sheet
    per_m_s2 = c.model_data.acceleration / sheet.vehicle.max_acceleration_m_s2
    return (
        close(handling.driving_off, per_m_s2 * tuning.acceleration_m_s2)
        and close(handling.slowing, per_m_s2 * tuning.deceleration_m_s2)
        and close(gains.kp, tuning.pi_kp)
        and close(gains.ki / c.sample_time_s, tuning.pi_ki_per_s)
    )


def test_a_controller_has_the_default_tuning_until_it_accepts_another(vehicle):
    supervisor, tuning = switched_on(vehicle), any_tuning(vehicle, Random(0))
    assert has(vehicle, supervisor, vehicle.default_tuning)
    supervisor.machine.observer.speed = 0.98 * vehicle.standstill_data.standing_speed
    assert vehicle.tuning_offer(supervisor, tuning) == ACCEPTED and has(vehicle, supervisor, tuning)


@pytest.mark.parametrize(
    "state",
    [
        {"last": {"mode": Mode.STOPPING}},
        {"machine": {"commanded_rpm": 0.1}},
        {"machine": {"health": {"screened": {"ratio_ref": 0.1}}}},
    ],
)
def test_it_is_refused_while_anything_asks_the_vehicle_to_move(vehicle, state):
    supervisor = vehicle.new("supervisor", **state)
    before = vehicle.copy(supervisor)
    assert vehicle.tuning_offer(supervisor, any_tuning(vehicle, Random(0))) == NOT_AT_STANDSTILL
    assert vehicle.same(supervisor[0], before[0])


@pytest.mark.parametrize("way", [-1, 1])
def test_it_is_refused_while_the_vehicle_rolls_but_to_a_simulation(vehicle, way):
    supervisor, tuning = switched_on(vehicle), any_tuning(vehicle, Random(0))
    supervisor.machine.observer.speed = way * 1.02 * vehicle.standstill_data.standing_speed
    assert vehicle.tuning_offer(supervisor, tuning) == NOT_AT_STANDSTILL
    assert vehicle.tune_in_motion(supervisor, tuning) and has(vehicle, supervisor, tuning)


def test_any_value_outside_its_range_is_refused(vehicle):
    supervisor = switched_on(vehicle)
    for name, _ in vehicle.ffi.typeof("sp_tuning").fields:
        for value in (getattr(vehicle.least_tuning, name) - 0.01, getattr(vehicle.most_tuning, name) + 0.01, math.nan):
            tuning = any_tuning(vehicle, Random(0))
            setattr(tuning, name, value)
            assert vehicle.tuning_offer(supervisor, tuning) == OUT_OF_RANGE
            assert not vehicle.tune_in_motion(supervisor, tuning)
    assert has(vehicle, supervisor, vehicle.default_tuning)
