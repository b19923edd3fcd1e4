"""Feedforward plus PI: the baseline that users have today. firmware/sp_pi.c is its twin."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..plant.families import Families, Purpose, stream
from ..plant.model import Actuators
from ..plant.settings import NonNegative, Settings
from ..plant.trim import settle
from ..plant.units import Array
from .loop import Advance, ClosedLoop, unwatched
from .metrics import score
from .records import Command, Measurement, ratio_of

_POINTS_PER_STROKE = 8
_ACCEPTED_OFFSET_PCT = 0.5


class PiSettings(Settings):
    """Both gains act on the ratio that the feedforward table is asked for. A gain left out is tuned."""

    kp: NonNegative | None = None
    ki_per_s: NonNegative | None = None


@dataclass(frozen=True, eq=False)
class PiDesign:
    ratios: Array  # rising
    commands: Array  # the displacements that give each of those ratios under the nominal loads
    actuators: Actuators
    sample_time_s: float
    kp: float
    ki_per_s: float


class Pi:
    def __init__(self, design: PiDesign) -> None:
        self.design = design

    def reset(self, measurement: Measurement, command: Command) -> None:
        self.previous = command
        commands = self.design.commands
        asked = np.interp(command.pump_cc / command.motor_cc, commands[:, 0] / commands[:, 1], self.design.ratios)
        self._integral = (
            asked - measurement.ratio_ref - self.design.kp * (measurement.ratio_ref - ratio_of(measurement))
        )

    def step(self, measurement: Measurement) -> Command:
        design, error = self.design, measurement.ratio_ref - ratio_of(measurement)
        asked = measurement.ratio_ref + design.kp * error + self._integral
        saturated = asked >= design.ratios[-1] if error > 0 else asked <= design.ratios[0]
        if not saturated:
            self._integral += design.ki_per_s * design.sample_time_s * error
        pump, motor = (float(np.interp(asked, design.ratios, column)) for column in design.commands.T)
        self.previous = Command(pump, motor, integral=self._integral)
        return self.previous


def feedforward(families: Families) -> tuple[Array, Array]:
    """The ratios along the conventional schedule, as far as they rise, and their commands."""
    plant = families.plant
    low, high = plant.actuators.stroke_range
    ratios, commands = list[float](), []
    for stroke in np.linspace(low, high, round((high - low) * _POINTS_PER_STROKE) + 1):
        point = settle(plant, plant.actuators.at_stroke(stroke), families.nominal_loads())
        if point.running and (not ratios or point.ratio > ratios[-1] + 1e-6):
            ratios.append(point.ratio)
            commands.append(point.command[:2])
    return np.array(ratios), np.array(commands)


def tune_pi(loop: ClosedLoop, families: Families, settings: PiSettings, progress: Advance = unwatched) -> PiDesign:
    """Search for the gains with the least error on random references, among those that remove a worn pump's offset."""
    random, actuators = stream(Purpose.VALIDATION, 0), loop.plant.actuators
    cases = [
        families.wandering(random),
        families.wandering(random),
        families.stressed(families.wandering(random), random),
    ]
    worn = families.holds(random.permutation(families.conditions.worn_ratios), families.conditions.pump_wear)
    table = feedforward(families)

    def cost(design: PiDesign) -> tuple[float, float]:
        *tracking, offset = (score(loop.run(Pi(design), case), case, loop.plant) for case in (*cases, worn))
        errors = [np.inf if metrics.mse is None else metrics.mse for metrics in tracking]
        return max(np.inf if offset.offset_pct is None else offset.offset_pct, _ACCEPTED_OFFSET_PCT), sum(errors)

    kps = (0, 0.05, 0.15, 0.4, 1) if settings.kp is None else (settings.kp,)
    kis = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6) if settings.ki_per_s is None else (settings.ki_per_s,)
    designs = [PiDesign(*table, actuators, loop.sample_time_s, kp, ki) for kp, ki in product(kps, kis)]
    costs = []
    for design in designs:
        costs.append(cost(design))
        progress(len(costs) / len(designs))
    return designs[costs.index(min(costs))]
