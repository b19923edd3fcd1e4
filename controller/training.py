"""How `ann` is made: imitate the teacher, go on through the closed loop, and keep the net that validates best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator
from threadpoolctl import threadpool_limits

from ..plant.families import Families, Purpose, stream
from ..plant.settings import Settings
from ..plant.units import Array
from .ann import FEATURES, Ann, AnnLaw
from .drive import Drive, Law
from .episodes import Episodes, Objective, Priorities
from .imitation import imitate
from .loop import Advance, ClosedLoop, unwatched
from .network import Network
from .refinement import refine
from .stability import margins
from .trace import Trace

MOST_WEIGHTS = 1000
STEPS_ON_A_VEHICLE = 400  # each costs more, and the envelope leaves less to learn
_FAMILIAR_MARGIN = 0.15  # of each signal's range in training
_FEWEST_EPISODES, _MOST_EPISODES, _EPISODE_SAMPLES = 128, 768, 600  # a longer training gets more
_CHECKPOINTS, _LEAST_SPACING, _LINEARISED_CANDIDATES = 12, 25, 6
_IMITATION_SHARE = 0.15  # of the progress bar


class TrainingSettings(Settings):
    hidden_units: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=3)] = (16, 12)
    dagger_rounds: Annotated[int, Field(ge=0, le=20)] = 3
    closed_loop_steps: Annotated[int, Field(ge=0, le=100_000)] = 1400
    priorities: Priorities = Priorities()

    @field_validator("hidden_units")
    @classmethod
    def _stays_small(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = sum((fan_in + 1) * units for fan_in, units in pairwise((FEATURES, *hidden, 2)))
        if weights > MOST_WEIGHTS:
            raise ValueError(f"that is a net of {weights} weights, and the limit is {MOST_WEIGHTS}")
        return hidden


@dataclass(frozen=True)
class Validation:
    step: int  # of closed-loop training; 0 is the plain imitation
    failures: int
    cost: float


@dataclass(frozen=True, eq=False)
class TrainedAnn:
    law: AnnLaw
    network: Network
    familiar: Array  # the range of the ratio, the pressure and the pump's speed in which the net is trusted
    imitation_mse_by_epoch: list[float]
    cost_by_step: list[float]
    validations: list[Validation]
    chosen_step: int


def train_ann(
    loop: ClosedLoop,
    families: Families,
    teacher: Law,
    settings: TrainingSettings,
    seed: int,
    progress: Advance = unwatched,
) -> tuple[TrainedAnn, list[Trace]]:
    """Returns the net, and the teacher's runs that it first learnt from."""
    law = _law(loop, families, settings)
    objective = Objective(
        loop, law, settings.priorities, families.conditions.top_ratio, families.conditions.delay_samples + 1
    )
    teaching, training, validating = (
        stream(purpose, seed) for purpose in (Purpose.TEACHING, Purpose.TRAINING, Purpose.VALIDATION)
    )

    def episodes(count: int, random: np.random.Generator) -> Episodes:
        return Episodes(
            objective, [families.practice(random, _EPISODE_SAMPLES * loop.sample_time_s) for _ in range(count)]
        )

    # Threads in the linear algebra would make the sums, and so the net, depend on the number of cores.
    with threadpool_limits(1):
        imitation = imitate(
            loop,
            families,
            teacher,
            law,
            settings.dagger_rounds,
            teaching,
            lambda done: progress(done * _IMITATION_SHARE),
        )
        practice = episodes(min(max(settings.closed_loop_steps, _FEWEST_EPISODES), _MOST_EPISODES), training)
        candidates, costs, steps = {0: imitation.network}, list[float](), settings.closed_loop_steps
        for network, cost in refine(imitation.network, practice, steps, training):
            costs.append(cost)
            if len(costs) % max(steps // _CHECKPOINTS, _LEAST_SPACING) == 0 or len(costs) == steps:
                candidates[len(costs)] = network
            progress(_IMITATION_SHARE + (0.95 - _IMITATION_SHARE) * len(costs) / steps)
        unseen = episodes(len(practice) // 3, validating)
        validations = [Validation(step, *unseen.judge(network)) for step, network in candidates.items()]

    def shortcoming(step: int) -> int:
        """0 if its linearised loop bears the project's delay, 1 if it is only stable, 2 if not even that."""
        needed_s, worst = families.conditions.delay_samples * loop.sample_time_s - 1e-9, 0
        for each in margins(loop, families, Ann(law, candidates[step])):
            if not each.stable:
                return 2
            worst = max(worst, each.delay_margin_s < needed_s)
        return worst

    met = np.vstack([imitation.sensed, *practice.extremes])
    least, most = np.nanmin(met, axis=0), np.nanmax(met, axis=0)
    familiar = np.column_stack([least, most]) + np.outer(most - least, [-_FAMILIAR_MARGIN, _FAMILIAR_MARGIN])
    shortcomings = {}
    for step in rank(validations)[:_LINEARISED_CANDIDATES]:
        shortcomings[step] = shortcoming(step)
        if shortcomings[step] == 0:
            break
    chosen = min(shortcomings, key=shortcomings.__getitem__)
    return TrainedAnn(
        law, candidates[chosen], familiar, imitation.mse_by_epoch, costs, validations, chosen
    ), imitation.teacher_runs


def rank(validations: Sequence[Validation]) -> list[int]:
    """The steps, best first, down to the plain imitation: nothing that validates worse is ever chosen."""
    steps = [each.step for each in sorted(validations, key=lambda each: each.cost)]
    return steps[: steps.index(0) + 1]


def _law(loop: ClosedLoop, families: Families, settings: TrainingSettings) -> AnnLaw:
    top, drive = families.conditions.top_ratio, Drive.of(loop.plant, loop.sample_time_s)
    return AnnLaw(
        widths=(FEATURES, *settings.hidden_units, drive.size),
        drive=drive,
        error_limit=(0.3 if drive.envelope else 0.45) * top,
        integral_gain=0.25 * loop.sample_time_s,
        integral_band=0.008 * top,
        integral_limit=0.2 * top,
        integral_pause=(0.03 * top) ** -2,
        caution=0.0
        if drive.envelope
        else 1.6,  # A vehicle's mass smooths the loads' noise, and its ramps would pass for it.
        caution_span=0.04 * top,
        noise_gain=loop.sample_time_s / 3,
        noise_floor=0.002 * top,
        recent_decay=math.exp(-loop.sample_time_s / 4),
    )
