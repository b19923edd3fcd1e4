import math

from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.ramp import Ramped
from tests.safety.binding import ROUNDING_RPM, cases, clamp, close
from tests.safety.states import either_way

NO_LIMITS, WHOLE = (math.inf, math.inf), (1, 1)


def any_case(c, random):
    """The ramp, what is wanted and the gearing."""
    speed_rpm = either_way(random, 3000, 100, 5, 0)
    step_rpm = (speed_rpm != 0) * math.copysign(1, speed_rpm) * random.uniform(-c.ramp_data.deceleration_rpm, 35)
    wanted_rpm = random.choice([0, speed_rpm]) + either_way(random, 3000, 300, 2, 0)
    return c.new("ramp", speed_rpm=speed_rpm, step_rpm=step_rpm), wanted_rpm, random.uniform(1, 2.4)


def test_while_no_limit_acts_it_is_its_twin(vehicle):
    twin = vehicle.project.stack.envelope.ramp
    for random in cases(1000):
        ramp, wanted_rpm, gearing = any_case(vehicle, random)
        ramp.step_rpm *= random.choice([1, 1, 0.02, 0])
        expected = twin.step(Ramped(ramp.speed_rpm, ramp.step_rpm), wanted_rpm, gearing, NUMBERS)
        vehicle.ramp_step(ramp, wanted_rpm, 0, NO_LIMITS, WHOLE, gearing)
        assert close(ramp.speed_rpm, expected.speed_rpm, 1e-3) and close(ramp.step_rpm, expected.step_rpm, 1e-3)


def test_a_launch_begins_with_a_part_of_the_ramp_either_way(vehicle):
    for speed_rpm in (-3000, -100, 0, 100, 3000):
        assert close(
            vehicle.ramp_launch_share(speed_rpm), vehicle.project.stack.envelope.ramp.share_at(speed_rpm, NUMBERS)
        )


def test_in_a_hurry_it_stops_at_neutral_and_not_before(vehicle):
    for speed_rpm, left_rpm in ((100.5, 0.5), (99, 0)):
        ramp = vehicle.new("ramp", speed_rpm=speed_rpm)
        vehicle.ramp_step(ramp, -1000, 0, (50, -100), WHOLE, 1)
        assert ramp.speed_rpm == left_rpm


def test_the_limits_the_shares_and_the_engines_part_bound_its_step(vehicle):
    p, twin = vehicle.ramp_data, vehicle.project.stack.envelope.ramp
    for random in cases(3000):
        ramp, wanted_rpm, gearing = any_case(vehicle, random)
        down_limit, up_limit = random.uniform(5, 80), random.choice([random.uniform(0, 50), either_way(random, 150, 2)])
        shares, carried_rpm = (random.uniform(0.4, 1), random.uniform(0.4, 1)), either_way(random, 70, 2, 0)
        ramp.step_rpm *= random.choice([1, 1.5])  # as a gentler tuning, or another launch, would leave it
        way = vehicle.ramp_direction(ramp, wanted_rpm)
        speed, last_step, goal = way * ramp.speed_rpm, way * ramp.step_rpm, way * wanted_rpm
        vehicle.ramp_step(ramp, wanted_rpm, way * carried_rpm, (down_limit, up_limit), shares, gearing)

        down = min(shares[0] * p.deceleration_rpm, down_limit)
        up = shares[1] * p.acceleration_rpm * twin.share_at(speed, NUMBERS)
        carried = clamp(carried_rpm, -down, clamp(up_limit, 0, up))
        speed = max(speed + carried, 0)
        step = twin._jerk_limited(
            clamp(twin._easing_in(goal - speed, gearing, NUMBERS), -down, up), last_step, gearing, NUMBERS
        )
        step = min(clamp(step, -p.deceleration_rpm - min(carried, 0), up - max(carried, 0)), up_limit)
        # Only toward a demand on the other side, and not in a hurry, does it pass neutral.
        speed = max(speed + step, 0 if step < -p.deceleration_rpm else min(goal, 0))
        assert close(way * ramp.speed_rpm, speed, ROUNDING_RPM)
        assert close(way * ramp.step_rpm, (speed != 0) * max(step, -down), ROUNDING_RPM)
