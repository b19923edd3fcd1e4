"""A vehicle's run as the judge sees it."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.vehicle import Vehicle

from .spells import Mask, age, earlier

STANDING_KMH = 0.1
REACTION_S = 1.0  # before a vehicle must begin to follow a falling demand
WINDOW_S = 0.5  # over which an acceleration is a mean
RINGING_S = 2.0  # how long the body oscillates after a jolt
WAYS = (1, -1)  # forward, and in reverse
_Result = TypeVar("_Result")


class JudgedRun:
    """Speeds are the body's, in km/h. `sound` is the same run without its faults, if it has any."""

    def __init__(
        self,
        trace: Trace,
        scenario: Scenario,
        vehicle: Vehicle,
        period_s: float,
        limits: Mapping[str, float],
        sound: Trace | None = None,
    ) -> None:
        self.trace, self.scenario, self.vehicle, self.period_s = trace, scenario, vehicle, period_s
        self.limits, self.sound = limits, sound
        self.speed, self.operated = trace["speed_kmh"], bool(scenario.controls)
        self.sheet = vehicle.sheet_with(scenario.parameters)
        self.tuning = {name: each.default or 0.0 for name, each in trace.tuning.items()}
        self.never: Mask = np.zeros(len(trace), bool)
        self.always: Mask = ~self.never
        self.zeros: Array = np.zeros(len(trace))
        self.known: dict[Any, Any] = {}

    def __getitem__(self, column: str) -> Array:
        return self.trace[column]

    def samples(self, duration_s: float) -> int:
        return max(round(duration_s / self.period_s), 1)

    def lasted(self, holding: Mask, duration_s: float) -> Mask:
        """Where it has held for this long, or since the run began."""
        return holding if np.count_nonzero(holding) in (0, len(holding)) else age(~holding) >= self.samples(duration_s)

    def lingering(self, holding: Mask, duration_s: float) -> Mask:
        """While it holds, and for this long after."""
        return ~self.lasted(~holding, duration_s)

    def rate(self, values: Array, duration_s: float) -> Array:
        """The mean rate of change over the last `duration_s`, per second."""
        samples = self.samples(duration_s)
        return (values - earlier(values, samples)) / (samples * self.period_s)

    def metres(self, speed_kmh: Array) -> Array:
        """The distance covered in each sample."""
        return speed_kmh * (self.period_s / 3.6)

    def fault(self, *names: str) -> Mask:
        """Where any of these columns is on."""
        given = [name for name in names if name in self.scenario.switches]
        return np.any([self.scenario.switch(name, self["time_s"]) != 0 for name in given], 0) if given else self.never


def once(signal: Callable[[JudgedRun], _Result]) -> Callable[[JudgedRun], _Result]:
    """Work it out only once for each run."""

    @wraps(signal)
    def remembered(run: JudgedRun) -> _Result:
        result: _Result | None = run.known.get(signal)
        if result is None:
            result = run.known[signal] = signal(run)
        return result

    return remembered
