"""Random states of a vehicle, spread over all that the safety code tells apart."""


def chance(random, probability=0.5):
    return random.random() < probability


def either_way(random, *sizes):
    """Within one of these sizes, so that small values and exact zeros can be made common."""
    return random.choice(sizes) * random.uniform(-1, 1)


def any_tuning(c, random):
    names = [name for name, _ in c.ffi.typeof("sp_tuning").fields]
    ends = {name: (getattr(c.least_tuning, name), getattr(c.most_tuning, name)) for name in names}
    return c.new("tuning", **{name: random.uniform(*each) for name, each in ends.items()})


def command_for(c, ratio, **fields):
    """With the motor on its schedule."""
    allocation = c.allocation_data
    motor_cc = max(
        min(allocation.pump_cc.max / max(abs(ratio), 1e-9), allocation.motor_cc.max), allocation.motor_cc.min
    )
    command = c.new("command", motor_cc=motor_cc, **fields)
    c.allocation_displacements(c.new("shift"), ratio, command)
    return command


def ratio_of(c, command):
    return c.allocation_ratio(command)
