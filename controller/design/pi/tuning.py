"""The feedforward table and the gains of `pi`, on the paper's rig."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from swashplate.common.settings import Settings
from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis, TuningRuns
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.signals import Controller
from swashplate.plant.simulate.trim import settle

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
_POINTS_PER_STROKE = 8
_ACCEPTED_OFFSET_PCT = 0.5
_TRIAL_S, _HOLDS_S = 200.0, (5, 7)
_FIRST_GUESS = {"kp": 0.0, "ki_per_s": 0.2}
_ROUNDS = 2
CANDIDATES = {
    "ki_per_s": (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2),
    "kp": (0, 0.05, 0.15, 0.4, 1),
}


class PiSettings(Settings):
    """The baseline controller, and the fall-back of the others. What is left out is tuned."""

    kp: Annotated[float, Field(ge=0, le=100)] | None = None
    """The proportional gain."""
    ki_per_s: Annotated[float, Field(ge=0, le=1000)] | None = None
    """The integral gain."""
    ramp_pct: Annotated[float, Field(ge=1, le=100)] | None = None
    """On a vehicle, the share of the tuning's ramps that `pi` uses."""
    tuning_runs: TuningRuns = None
    """On a vehicle, the number of runs on which the design is tuned; by default a few hundred. 0 tunes nothing."""


class Cost(NamedTuple):
    """In the order in which they matter."""

    mishaps: int  # runs that fail, or pass a limit of the machine
    offset_pct: float  # on a worn pump; all that are accepted count alike
    error: float


def feedforward(basis: DesignBasis) -> tuple[Array, Array]:
    """The ratios along the conventional schedule, as far as they rise, and their manipulated variables."""
    plant = basis.families.plant
    low, high = plant.actuators.stroke_range
    ratios, manipulated = list[float](), []
    for stroke in np.linspace(low, high, round((high - low) * _POINTS_PER_STROKE) + 1):
        point = settle(plant, plant.actuators.at_stroke(stroke), basis.families.nominal_loads())
        if point.running and (not ratios or point.ratio > ratios[-1] + 1e-6):
            ratios.append(point.ratio)
            manipulated.append(point.actuation.displacements)
    return np.array(ratios), np.array(manipulated)


class Judged(Protocol):
    """What the tuning reads of a run's figures."""

    @property
    def failure(self) -> str | None: ...
    @property
    def breach(self) -> str | None: ...
    @property
    def mse(self) -> float | None: ...
    @property
    def offset_pct(self) -> float | None: ...


Judge = Callable[[Trace, Scenario, ClosedLoop, Callable[[], Controller]], Judged]


def trials(basis: DesignBasis) -> list[Scenario]:
    """Random references on the machine as designed and on an uncertain one, and then holds on a worn one."""
    families, random = basis.families, stream(Purpose.VALIDATION, 0)
    worn_ratios = families.conditions.worn_ratios
    return [
        families.wandering(random, _TRIAL_S, _HOLDS_S),
        families.stressed(families.wandering(random, _TRIAL_S, _HOLDS_S), random),
        families.holds(np.array([min(worn_ratios), max(worn_ratios)]), families.conditions.pump_wear),
    ]


def cost_of(design: PiDesign, loop: ClosedLoop, basis: DesignBasis, cases: list[Scenario], judge_run: Judge) -> Cost:
    *tracking, worn = runs = [
        judge_run(loop.run(design.controller(), case), case, loop, design.controller) for case in cases
    ]
    return Cost(
        mishaps=sum(bool(run.failure or run.breach) for run in runs),
        offset_pct=max(worn.offset_pct or 0.0, _ACCEPTED_OFFSET_PCT),
        error=sum(run.mse or 0.0 for run in tracking),
    )


def tune_pi(
    loop: ClosedLoop, basis: DesignBasis, settings: PiSettings, judge_run: Judge, progress: Advance = unwatched
) -> PiDesign:
    """One setting at a time, for the least cost."""
    given = settings.model_dump(include=set(CANDIDATES), exclude_none=True)
    best, cases, (ratios, manipulated) = _FIRST_GUESS | given, trials(basis), feedforward(basis)

    def design(**values: float) -> PiDesign:
        return PiDesign(ratios, manipulated, basis.envelope, **values)

    @cache
    def cost(**values: float) -> Cost:
        return cost_of(design(**values), loop, basis, cases, judge_run)

    turns = [name for name in CANDIDATES if name not in given] * _ROUNDS
    for turn, name in enumerate(turns, 1):
        best = min((best | {name: value} for value in CANDIDATES[name]), key=lambda values: cost(**values))
        progress(turn / len(turns))
    return design(**best)
