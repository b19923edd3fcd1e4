"""The feedforward table and the gains of `pi`."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from swashplate.common.settings import Settings
from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.design.robustness import uncertain_plants
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.signals import Controller
from swashplate.plant.simulate.trim import settle

from .method import RIG, PiMethod
from .vehicle import has_margins, vehicle_method

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
_POINTS_PER_STROKE = 8
_ACCEPTED_OFFSET_PCT = 0.5
_HOLDS_S = (5, 7)
_FIRST_GUESS = {"kp": 0.0, "ki_per_s": 0.2, "ramp_pct": 100.0}
_ROUNDS = 2
CANDIDATES = {
    "ki_per_s": (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2),
    "kp": (0, 0.05, 0.15, 0.4, 1),
}


class PiSettings(Settings):
    """Both gains act on the ratio that the feedforward table is asked for. What is left out is tuned."""

    kp: Annotated[float, Field(ge=0, le=100)] | None = None
    ki_per_s: Annotated[float, Field(ge=0, le=1000)] | None = None
    ramp_pct: Annotated[float, Field(ge=1, le=100)] | None = None  # of a vehicle's acceleration and deceleration limits


class Cost(NamedTuple):
    """In the order in which they matter."""

    mishaps: int  # runs that fail, or pass a limit of the machine
    offset_pct: float  # on a worn pump; all that are accepted count alike
    error: float  # scaled up by overshoot beyond what is accepted


def _method(basis: DesignBasis) -> PiMethod:
    return vehicle_method(basis.vehicle, basis.envelope) if basis.vehicle else RIG


def feedforward(basis: DesignBasis) -> tuple[Array, Array]:
    """The ratios along the conventional schedule, as far as they rise, and their manipulated variables."""
    plant = basis.families.plant
    low, high = plant.actuators.stroke_range
    ratios, manipulated = list[float](), []
    for stroke in np.linspace(low, high, round((high - low) * _POINTS_PER_STROKE) + 1):
        point = settle(plant, plant.actuators.at_stroke(stroke), basis.families.nominal_loads())
        if point.running and (not ratios or point.ratio > ratios[-1] + 1e-6):
            ratios.append(point.ratio)
            manipulated.append(basis.envelope.allocation.manipulated(point.actuation.displacements))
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
    def max_overshoot_pct(self) -> float | None: ...
    @property
    def offset_pct(self) -> float | None: ...


Judge = Callable[[Trace, Scenario, ClosedLoop, Callable[[], Controller]], Judged]


def trials(basis: DesignBasis) -> list[Scenario]:
    """Random references on the machine as designed and on an uncertain one, and then holds on a worn one."""
    families, duration_s, random = basis.families, _method(basis).trial_s, stream(Purpose.VALIDATION, 0)
    worn_ratios = families.conditions.worn_ratios
    return [
        families.wandering(random, duration_s, _HOLDS_S),
        families.stressed(families.wandering(random, duration_s, _HOLDS_S), random),
        families.holds(np.array([min(worn_ratios), max(worn_ratios)]), families.conditions.pump_wear),
    ]


def cost_of(design: PiDesign, loop: ClosedLoop, basis: DesignBasis, cases: list[Scenario], judge_run: Judge) -> Cost:
    *tracking, worn = runs = [
        judge_run(loop.run(design.controller(), case), case, loop, design.controller) for case in cases
    ]
    overshoot_pct = max(run.max_overshoot_pct or 0.0 for run in tracking)
    return Cost(
        mishaps=sum(bool(run.failure or run.breach) for run in runs),
        offset_pct=max(worn.offset_pct or 0.0, _ACCEPTED_OFFSET_PCT),
        error=max(overshoot_pct / _method(basis).accepted_overshoot_pct, 1) * sum(run.mse or 0.0 for run in tracking),
    )


def tune_pi(
    loop: ClosedLoop, basis: DesignBasis, settings: PiSettings, judge_run: Judge, progress: Advance = unwatched
) -> PiDesign:
    """One setting at a time, for the least cost among those that have their margins."""
    given = settings.model_dump(exclude_none=True)
    best, cases, (ratios, manipulated) = _FIRST_GUESS | given, trials(basis), feedforward(basis)
    method, plants = _method(basis), uncertain_plants(basis)
    schedule = {"lag_s": method.lag_s, "per_knee": method.per_knee, "per_pause": method.per_pause}

    def design(**values: float) -> PiDesign:
        return PiDesign(ratios, manipulated, basis.envelope, **values, **schedule)

    gentlest = _FIRST_GUESS | {name: min(values) for name, values in CANDIDATES.items()} | given
    can_be_robust = has_margins(design(**gentlest), plants)  # A gain that is given may rule it out.

    @cache
    def cost(**values: float) -> Cost:
        if can_be_robust and not has_margins(design(**values), plants):
            return Cost(mishaps=len(cases) + 1, offset_pct=values["ki_per_s"], error=values["kp"])  # the gentlest wins
        return cost_of(design(**values), loop, basis, cases, judge_run)

    turns = [name for name in CANDIDATES if name not in given] * _ROUNDS
    for turn, name in enumerate(turns, 1):
        best = min((best | {name: value} for value in CANDIDATES[name]), key=lambda values: cost(**values))
        progress(turn / len(turns))
    return design(**best)
