"""A random ordinary machine, somewhere in its life."""

from typing import NamedTuple

import numpy as np

from swashplate.common.settings import Range, with_numbers
from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, WEAR, Plant
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.streams import Random, often_at_an_end

from .capability import Capability
from .data_sheet import WARM_C, DataSheet

CRAWL_KMH = Interval(0.3, 2.0)
_BY_SPEED_CHANCE, _ECO_CHANCE = 0.6, 0.4  # that a ground speed is demanded, and then that eco mode is on
_SLIPPERY_CHANCE = 0.2
_BEYOND = 0.25  # of a load's range: so a third of the draws are at an end


class Life(NamedTuple):
    parameters: dict[str, float]  # of the plant
    loads: dict[str, float]
    by_speed: bool
    eco: bool


def ordinary_machine(plant: Plant, conditions: Conditions, random: Random) -> dict[str, float]:
    """Parameters of the plant. The swash plates are at their slowest in the coldest oil that the machine meets."""
    least, most = np.array(list(conditions.machine_ranges.values())).T
    drawn = often_at_an_end(least, most, random, beyond=0.15)
    coldest_c = min(conditions.life_ranges[TEMPERATURE][0], WARM_C - 10)
    cold_c = max(coldest_c, plant.parameters["swash.cold_c"])
    return dict(zip(conditions.machine_ranges, drawn.tolist(), strict=True)) | {"swash.cold_c": cold_c}


def held_to(value: float, ends: Range) -> float:
    return float(min(max(value, ends[0]), ends[1]))


def drawn_from(ends: Range, random: Random) -> float:
    """A random value in the range; a third of the draws are at one of its ends."""
    low, high = ends
    return low + (high - low) * held_to(random.uniform(-_BEYOND, 1 + _BEYOND), (0, 1))


def draw_life(plant: Plant, conditions: Conditions, random: Random) -> Life:
    ranges, parameters = conditions.life_ranges, ordinary_machine(plant, conditions, random)
    by_speed = random.random() < _BY_SPEED_CHANCE
    eco = by_speed and random.random() < _ECO_CHANCE
    loads = {name: conditions.nominal_loads.get(name, load.default or 0.0) for name, load in plant.loads.items()}
    loads |= {name: drawn_from(ranges[name], random) for name in (ENGINE_DEMAND, TEMPERATURE, "payload_kg")}
    loads[WEAR] = drawn_from((0, conditions.pump_wear), random)
    if random.random() < _SLIPPERY_CHANCE:
        loads["grip"] = drawn_from(ranges["grip"], random)
    within = {name: held_to(value, ranges.get(name, (value, value))) for name, value in loads.items()}
    return Life(parameters, within, by_speed, eco)


def steady_work(
    sheet: DataSheet, plant: Plant, conditions: Conditions, random: np.random.Generator
) -> tuple[float, Array, dict[str, float]]:
    """A ratio that such a machine holds with ease on the level, the loads, and the plant's parameters."""
    parameters, loads, _, _ = draw_life(plant, conditions, random)
    top_kmh = Capability(with_numbers(sheet, parameters), loads, parameters).top_speed_kmh
    kmh = top_kmh * random.uniform(0.1, 0.75) * random.choice((-1, 1))
    ratio = held_to(kmh / (loads[ENGINE_DEMAND] / sheet.vehicle.rpm_per_kmh), conditions.life_ranges["ratio"])
    return ratio, plant.load_values(loads), parameters
