"""What the laws of a vehicle share. The twin of `approach` is in firmware/drive/limits/sp_goal.c."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from swashplate.controller.parameters.limits import Goal
from swashplate.controller.parameters.model import Model
from swashplate.controller.parameters.observer import Observer
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.controller.parameters.stack import ControlStack


@dataclass(frozen=True)
class Trade:
    """A figure by which a design was tuned: with the law as it comes, and as it was tuned for this machine."""

    title: str
    unit: str
    untuned: float | None
    tuned: float | None
    given_up: bool


class Manner(NamedTuple):
    """A law's factors on the operating point's two ramps and its response time."""

    speeding_up: float = 1.0
    slowing_down: float = 1.0
    response: float = 1.0


class Approach(NamedTuple):
    acceleration: float
    per_speed: float


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class VehicleLaw(ABC):
    """In double precision, without the observers and limits: those are in C only."""

    max_iterations = math.inf  # of its C's solver

    def __init__(self, stack: ControlStack) -> None:
        self.model, self.goal, self.observer = stack.record(Model), stack.record(Goal), stack.record(Observer)
        self.sample_time_s = stack.sample_time_s

    @abstractmethod
    def start(self, point: OperatingPoint) -> None: ...

    @abstractmethod
    def rate(self, point: OperatingPoint) -> float:
        """The rate of the ratio that the law asks for, positive in the direction of travel."""

    def approach(self, point: OperatingPoint, manner: Manner, speed: float) -> Approach:
        error = point.wanted_speed - speed
        way = -1 if error < 0 else 1
        up, down = manner.speeding_up * point.speeding_up, manner.slowing_down * point.slowing_down
        against = clamp(-way * speed / (down * self.goal.reversal_s), 0, 1)
        most = down if point.wanted_speed == 0 else up + against * (down - up)
        per_error = 1 / (manner.response * point.response_s)
        along = min(abs(error) * per_error / (2 * most), 1)
        return Approach(way * most * along * (2 - along), -per_error * (1 - along))
