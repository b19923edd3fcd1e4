"""The operating points at which a loop must have its margins, and the run that settles it at one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.plant.families import Families
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints

SETTLING_S = 40.0
_RATIOS = 12  # even, so that none is neutral, where a vehicle sticks and its speed sensor is blind
_IDEAL_SENSORS = ("pressure_noise_bar", "speed_noise_rpm", "pressure_step_bar", "speed_step_rpm", "pressure_offset_bar")


class Point(NamedTuple):
    condition: str
    ratio: float
    loads: Array
    parameters: Mapping[str, float]


def described_points(families: Families) -> Iterator[Point]:
    """On the machine as it is described: over the range of ratios, under each condition."""
    low, high = families.load_ranges()
    conditions = {
        "nominal": families.nominal_loads(),
        "highest loads": high,
        "worn": families.nominal_loads(families.conditions.pump_wear),
    }
    if not np.array_equal(low, conditions["nominal"]):
        conditions["lowest loads"] = low
    for condition, loads in conditions.items():
        for ratio in np.linspace(*families.conditions.ratio, _RATIOS).tolist():
            yield Point(condition, ratio, loads, {})


def uncertain_points(families: Families, count: int, random: np.random.Generator) -> Iterator[Point]:
    for number in range(count):
        yield Point(f"ordinary machine {number}", *families.machine.uncertain_point(families.conditions, random))


def holding(loop: ClosedLoop, point: Point) -> Scenario:
    """Without noise or hysteresis, which would hide what a linear loop does."""
    times, plant = np.array([0, SETTLING_S]), loop.plant
    ideal = dict.fromkeys(plant.parameters.keys() & {*plant.play, *(f"sensors.{key}" for key in _IDEAL_SENSORS)}, 0.0)
    scenario = from_breakpoints("hold", times, np.full(2, point.ratio), np.tile(point.loads, (2, 1)))
    return replace(scenario, parameters={**point.parameters, **ideal})
