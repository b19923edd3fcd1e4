"""Tunes a handful of a law's variables for one machine.

The cost is the share of runs that breach a requirement or come near to it, plus a price on every figure of the
scorecard, since the search would give up any figure without one. The search sees only the worst runs. To guard against
overfitting, its result is kept only if it also does better on fresh runs.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.controller.design.mpc.bank import MpcSettings
from swashplate.controller.design.pi.tuning import PiSettings
from swashplate.controller.laws.vehicle.law import Trade
from swashplate.controller.laws.vehicle.mpc import MpcConstants, VehicleMpc
from swashplate.controller.laws.vehicle.pi import PiParameters, VehiclePi
from swashplate.controller.loop.closed_loop import Advance, unwatched
from swashplate.controller.parameters.records import ranges_of

from .settings import USUAL_MOVE_WEIGHT
from .trials import Score, Trials

REVISION = 9  # Raise it when the same project gives another design: stored ones are then made again.
_RUNS = {VehiclePi: 200, VehicleMpc: 400}
_HARD_SHARE = 0.1  # of those: the worst, on which the search goes on
_NEAR = 0.85  # of a bound, from which a run begins to cost
_UNSAFE_COST = 5  # times that of a breach
_RUN_PRICE = 25  # So 1 % of the runs costs as much as 25 % of one figure, or 1.5 % of all of them.
_NOTICEABLE = 0.01  # of a figure
_PI_STEPS = {"ramp_share": 1.05, "response_factor": 1.25, "ki_per_s": 1.3, "kp": 2.0}  # factors
_MPC_STEPS = {
    "speeding_up_share": 1.03,
    "slowing_down_share": 1.04,
    "response_factor": 1.2,
    "move_weight": 1.3,
    "engine_s": 1.25,
}
_Law = TypeVar("_Law", VehiclePi, VehicleMpc)
_Values = Mapping[str, float]


def design_pi(trials: Trials, settings: PiSettings, progress: Advance = unwatched) -> VehiclePi:
    """What the project gives is not tuned."""
    given = settings.model_dump(include={"kp", "ki_per_s"}, exclude_none=True)
    if settings.ramp_pct:
        given["ramp_share"] = settings.ramp_pct / 100

    def law(values: _Values) -> VehiclePi:
        parameters = PiParameters(values["ramp_share"], values["response_factor"])
        return VehiclePi(values["kp"], values["ki_per_s"], parameters)

    first = {name: given.get(name, (vars(VehiclePi()) | vars(PiParameters()))[name]) for name in _PI_STEPS}
    steps = {name: step for name, step in _PI_STEPS.items() if name not in given}
    runs = 0 if len(given) == len(_PI_STEPS) - 1 else settings.tuning_runs
    return _tuned(trials, law, first, steps, ranges_of(VehiclePi) | ranges_of(PiParameters), runs, progress)


def untuned_mpc(settings: MpcSettings, sample_time_s: float) -> VehicleMpc:
    """`move_weight` is on the square of a move."""
    weight = MpcConstants().move_weight * math.sqrt(settings.move_weight / USUAL_MOVE_WEIGHT)
    horizon_s = settings.horizon * sample_time_s if settings.horizon else settings.horizon_s
    return VehicleMpc(horizon_s, settings.moves, MpcConstants(move_weight=weight))


def design_mpc(
    trials: Trials, settings: MpcSettings, sample_time_s: float, progress: Advance = unwatched
) -> VehicleMpc:
    untuned = untuned_mpc(settings, sample_time_s)

    def law(values: _Values) -> VehicleMpc:
        return replace(untuned, constants=replace(untuned.constants, **values))

    given = () if settings.move_weight == USUAL_MOVE_WEIGHT else ("move_weight",)
    steps = {name: step for name, step in _MPC_STEPS.items() if name not in given}
    first = {name: getattr(untuned.constants, name) for name in steps}
    return _tuned(trials, law, first, steps, ranges_of(MpcConstants), settings.tuning_runs, progress)


def _tuned(
    trials: Trials,
    law: Callable[[_Values], _Law],
    first: _Values,
    steps: _Values,
    ranges: Mapping[str, Interval],
    runs: int | None,
    progress: Advance,
) -> _Law:
    """One variable at a time, up or down by its step for as long as that helps."""
    untuned = law(first)
    count = _RUNS[type(untuned)] if runs is None else runs
    if count == 0:
        return untuned
    before = trials.scorecard(untuned)

    def cost(values: _Values, chosen: Sequence[int]) -> float:
        breaches = _run_costs(trials, law(values), chosen).sum() / count
        return float(_RUN_PRICE * breaches + sum(map(_loss, before.values(), trials.scorecard(law(values)).values())))

    worst_first = np.argsort(-_run_costs(trials, untuned, range(count)), kind="stable")
    hard = worst_first[: math.ceil(_HARD_SHARE * count)].tolist()
    best, least = first, cost(first, hard)
    for turn, (name, step) in enumerate(steps.items(), 1):
        for factor in (step, 1 / step):
            while (
                ranges[name].low <= (value := best[name] * factor) <= ranges[name].high
                and (found := cost(moved := {**best, name: value}, hard)) < least
            ):
                best, least = moved, found
            if best[name] != first[name]:
                break
        progress(turn / (len(steps) + 1))
    fresh = range(count, 2 * count)
    if best != first and cost(best, fresh) >= cost(first, fresh):
        best = first
    pairs = zip(before.values(), trials.scorecard(law(best)).values(), strict=True)
    trades = (Trade(old.title, old.unit, old.value, new.value, _loss(old, new) > _NOTICEABLE) for old, new in pairs)
    return replace(law(best), trades=tuple(trades))


def _run_costs(trials: Trials, law: VehiclePi | VehicleMpc, runs: Sequence[int]) -> Array:
    usages, unsafe = np.transpose(trials.usages(law, runs))
    return np.asarray(np.clip((usages - _NEAR) / (1 - _NEAR), 0, 1) ** 2 + _UNSAFE_COST * unsafe)


def _loss(old: Score, new: Score) -> float:
    """As a share of the figure. A task that is no longer completed has lost all of it."""
    if not (old.value and new.value):
        return float(bool(old.value)) - float(bool(new.value))
    return math.log(old.value / new.value if old.more_is_better else new.value / old.value)
