"""How the rig's `ann` is made: imitate the teacher, go on through the closed loop, and keep what validates best."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator
from threadpoolctl import threadpool_limits

from swashplate.common.settings import Settings
from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.design.operating_points import described_points
from swashplate.controller.laws.ann import FEATURES, Ann, AnnLaw, TrainingRange, Watched
from swashplate.controller.laws.law import Law
from swashplate.controller.laws.network import Network, weight_count
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.simulate.piecewise import TIME_DECIMALS

from .episodes import Episodes
from .imitation import imitate
from .linear_law import net_margins
from .method import rig_method
from .objective import Objective, Priorities
from .pole_cost import PoleCost
from .refinement import refine
from .selection import Validation, choose

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
MOST_WEIGHTS = 1000
_RANGE_MARGIN = 0.15  # of each signal's range in training
_EPISODES_PER_STEP, _FEWEST_EPISODES, _MOST_EPISODES = 3, 128, 1200
_CHECKPOINTS, _LEAST_SPACING = 12, 25
_IMITATION_SHARE = 0.15  # of the progress bar


class TrainingSettings(Settings):
    hidden_units: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=3)] = (16, 12)
    """The size of each hidden layer. A net may have at most 1,000 weights."""
    dagger_rounds: Annotated[int, Field(ge=0, le=20)] = 3
    """The rounds in which the net drives and `mpc` gives the targets."""
    closed_loop_steps: Annotated[int, Field(ge=0, le=100_000)] = 1400
    """The steps of training in the closed loop. 0 gives the plain imitation."""
    priorities: Priorities = Priorities()

    @field_validator("hidden_units")
    @classmethod
    def _stays_small(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = weight_count((FEATURES, *hidden, 2))
        if weights > MOST_WEIGHTS:
            raise ValueError(f"that is a net of {weights} weights, and the limit is {MOST_WEIGHTS}")
        return hidden


@dataclass(frozen=True, eq=False)
class TrainedAnn:
    law: AnnLaw
    network: Network
    training_range: TrainingRange
    imitation_mse_by_epoch: list[float]
    cost_by_step: list[float]
    validations: list[Validation]
    chosen_step: int

    def controller(self) -> Ann:
        return Ann(self.law, self.network)


def train_ann(
    loop: ClosedLoop,
    basis: DesignBasis,
    teacher: Law,
    settings: TrainingSettings,
    seed: int,
    delay_margin_s: float = 0.0,
    progress: Advance = unwatched,
) -> tuple[TrainedAnn, list[Trace]]:
    """Returns the net, and the teacher's runs that it first learnt from.

    The loop is to have a delay margin of `delay_margin_s`, or of the delay of the conditions if that is longer.
    """
    method, families, envelope, period_s = rig_method(basis), basis.families, basis.envelope, loop.sample_time_s
    law = AnnLaw((FEATURES, *settings.hidden_units, envelope.allocation.size), envelope, method.parameters)
    objective = Objective(loop, law, settings.priorities, method.balance, families.conditions)
    delay_s = round(max(delay_margin_s, families.conditions.delay_samples * period_s), TIME_DECIMALS)
    teaching, training, validating = (
        stream(purpose, seed) for purpose in (Purpose.TEACHING, Purpose.TRAINING, Purpose.VALIDATION)
    )

    def scenario(random: np.random.Generator) -> Scenario:
        return basis.curriculum.scenario(random, method.episode_s)

    def episodes(count: int, random: np.random.Generator) -> Episodes:
        return Episodes(objective, [scenario(random) for _ in range(count)])

    def imitating(done: float) -> None:
        progress(done * _IMITATION_SHARE)

    # Threads in the linear algebra would make the sums, and so the net, depend on the number of cores.
    with threadpool_limits(1):
        imitation = imitate(
            loop, scenario, method.output_scaling, teacher, law, settings.dagger_rounds, teaching, imitating
        )
        candidates, costs, steps = {0: imitation.network}, list[float](), settings.closed_loop_steps
        trained_on = episodes(min(max(_EPISODES_PER_STEP * steps, _FEWEST_EPISODES), _MOST_EPISODES), training)
        poles = PoleCost(basis, method.poles, law, delay_s, training)
        for network, cost in refine(imitation.network, trained_on, poles, steps, method.refinement, period_s, training):
            costs.append(cost)
            if len(costs) % max(steps // _CHECKPOINTS, _LEAST_SPACING) == 0 or len(costs) == steps:
                candidates[len(costs)] = network
            progress(_IMITATION_SHARE + (0.95 - _IMITATION_SHARE) * len(costs) / steps)
        unseen = episodes(len(trained_on) // 4, validating)
        validations = [Validation(step, *unseen.judge(network)) for step, network in candidates.items()]

    points = list(described_points(families))
    chosen = choose(validations, lambda step: net_margins(loop, points, Ann(law, candidates[step])), delay_s)
    met = _training_range(np.vstack([imitation.met, *trained_on.extremes]))
    trained = TrainedAnn(law, candidates[chosen], met, imitation.mse_by_epoch, costs, validations, chosen)
    return trained, imitation.teacher_runs


def _training_range(met: Array) -> TrainingRange:
    least, most = np.nanmin(met, axis=0), np.nanmax(met, axis=0)
    margin = _RANGE_MARGIN * (most - least)
    ranges = Watched(*map(Interval, (least - margin).tolist(), (most + margin).tolist()))
    return TrainingRange(**ranges._asdict())
