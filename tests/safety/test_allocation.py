"""Both sp_allocation.c, against their Python twins."""

import pytest

from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.situation import Situation
from swashplate.plant.signals import Displacements
from tests.safety.binding import KINDS, cases, close


def drawn(random, ranges):
    """Often near zero, where the deadband is crossed."""
    return [random.uniform(low, high) * (random.choice([1, 0.03]) if low < 0 else 1) for low, high in ranges]


@pytest.mark.parametrize("kind", KINDS)
def test_the_manipulated_variables_of_a_command(vehicle, rig, kind):
    c = {"vehicle": vehicle, "rig": rig}[kind]
    twin = c.project.stack.envelope.allocation
    for random in cases(50):
        given, found = Displacements(*drawn(random, [twin.pump_cc, twin.motor_cc])), c.floats(*[0] * twin.size)
        c.allocation_manipulated(c.new("command", **given._asdict()), found)
        assert all(map(close, found, twin.manipulated(given)))
        assert close(c.allocation_displacement_ratio(found), twin.displacement_ratio(list(found)))


def test_the_rig_gets_the_displacements_that_a_law_wants(rig):
    command = rig.new("command")
    rig.allocation_displacements(rig.floats(30, 90), command)
    assert (command.pump_cc, command.motor_cc) == (30, 90)


def test_a_vehicles_pump_makes_up_for_a_motor_that_is_behind_its_schedule(vehicle):
    twin = vehicle.project.stack.envelope.allocation
    for random in cases(200):
        ratio = drawn(random, twin.ranges)
        command = vehicle.new("command", motor_cc=random.choice([twin.motor_cc.high, random.uniform(*twin.motor_cc)]))
        last_motor_cc = command.motor_cc
        vehicle.allocation_displacements(vehicle.floats(*ratio), command)
        # The twin also limits the pump's rate, which the C leaves to the supervisor.
        expected = twin.rate_limited(ratio, Displacements(command.pump_cc, last_motor_cc), NUMBERS)
        assert close(command.pump_cc, expected.pump_cc) and close(command.motor_cc, expected.motor_cc)


@pytest.mark.parametrize("kind", KINDS)
def test_integral_action_fades_toward_the_bound_that_the_error_pushes_at(vehicle, rig, kind):
    c = {"vehicle": vehicle, "rig": rig}[kind]
    twin = c.project.stack.envelope.allocation
    for random in cases(200):
        now = c.new("situation", low=drawn(random, twin.ranges))
        fades = [1 / each for each in twin.per_fade]
        now.high = [low + random.uniform(0, 2) * fade for low, fade in zip(now.low, fades, strict=True)]
        wanted = c.floats(*(low + random.uniform(-1, 3) * fade for low, fade in zip(now.low, fades, strict=True)))
        error = random.choice([-0.1, 0, 0.1])
        expected = twin.anti_windup(list(wanted), Situation(0, None, None, list(now.low), list(now.high)), error)
        assert close(c.allocation_anti_windup(wanted, now, error), expected)
