"""A run's name is enough to draw it again: `faults:17`, or with a search's mutations `faults:17+4+90`."""

import re
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.plant.families import Families
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.vehicle.vehicle import Vehicle

from .calibration import EVERY, CalibrationDrive
from .draws import Draws
from .driving import DirectDrive
from .leaks import leak_run
from .operator import OperatorDrive

# A family's index seeds its runs, so the order must not change.
FAMILIES = ("unseen", "worn", "stress", "stochastic", "driving", "faults", "leaks", "operator")
SEARCHED_FAMILIES = ("driving", "faults", "operator")
_NAME = re.compile(rf"({'|'.join(FAMILIES)})(?::(\d{{1,9}})((?:\+\d{{1,9}}){{0,200}}))?")


class RunName(NamedTuple):
    family: str
    number: int
    mutations: tuple[int, ...] = ()

    @classmethod
    def read(cls, text: str) -> Self | None:
        found = _NAME.fullmatch(text)
        return cls(found[1], int(found[2] or 0), tuple(map(int, (found[3] or "").split("+")[1:]))) if found else None

    def __str__(self) -> str:
        return "+".join([f"{self.family}:{self.number}", *map(str, self.mutations)])


def draw(families: Families, name: RunName, seed: int, purpose: Purpose = Purpose.SCORING) -> Scenario:
    """Only a verdict may draw for SCORING: a design that tunes on such runs gives a purpose of its own."""
    family, number, mutations = name
    if mutations and family not in SEARCHED_FAMILIES:
        raise SwashplateError(f"{name}: only the runs of {', '.join(SEARCHED_FAMILIES)} are mutated.")
    random, *mutating = (
        stream(purpose, seed, FAMILIES.index(family), number, *keys) for keys in ((), *((each,) for each in mutations))
    )
    if family == "unseen":
        scenario = families.wandering(random)
    elif family == "stress":
        scenario = families.stressed(families.deterministic, random)
    elif family == "stochastic":
        scenario = families.shaken(families.deterministic, random)
    elif family == "worn":
        conditions = families.conditions
        scenario = (
            families.worn(random) if number else families.holds(np.array(conditions.worn_ratios), conditions.pump_wear)
        )
    else:
        scenario = _of_a_vehicle(families, name, random, mutating)
    return replace(scenario, name=str(name))


def _of_a_vehicle(
    families: Families, name: RunName, random: np.random.Generator, mutating: list[np.random.Generator]
) -> Scenario:
    vehicle = families.machine
    if not isinstance(vehicle, Vehicle):
        raise SwashplateError(f"{name.family}: only a vehicle has that family of runs.")
    if name.family == "leaks":
        return leak_run(vehicle.duty.under(families.conditions), families, name.number, random)
    if name.family == "operator" and (name.number + 1) % EVERY == 0 and (vehicle.sheet.vehicle.gear or 1) == 1:
        return CalibrationDrive(vehicle, families, Draws(random, mutating)).calibrated(name.number // EVERY)
    if name.family == "operator":
        return OperatorDrive(vehicle, families, Draws(random, mutating)).operated(name.number - name.number // EVERY)
    drive = DirectDrive(vehicle, families, Draws(random, mutating))
    return drive.driving(name.number) if name.family == "driving" else drive.faulty(name.number)
