"""Distils a vehicle's MPC into a net by Levenberg–Marquardt: first on the MPC's own runs, and then on those that the
net drives, with the MPC's answer for each state that it reaches (DAgger)."""

from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.controller.design.ann.regression import epochs
from swashplate.controller.design.ann.training import TrainingSettings
from swashplate.controller.laws.network import Network, Scaling
from swashplate.controller.laws.vehicle.ann import FEATURE_NAMES, AnnParameters, VehicleAnn, answer_for
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.loop.closed_loop import Advance, unwatched
from swashplate.plant.scenarios.streams import Purpose, stream

from .trials import Trials

REVISION = 12  # Raise it when the same project gives another design: stored ones are then made again.
_RUNS_PER_WEIGHT = 0.6  # in each round
_SAMPLES_PER_WEIGHT = 40
_FIRST_EPOCHS, _LATER_EPOCHS = 30, 15
_FIRST_DAMPING, _WEIGHT_DECAY = 1.0, 2e-7
_MOST_ADDED = 5.0  # of the limit on acceleration: no swash plate is faster
_TYPICAL_ANSWER = 0.3
_STEADY_BAND = 0.015


def distil(
    trials: Trials,
    teacher: VehicleMpc,
    settings: TrainingSettings,
    seed: int,
    progress: Advance = unwatched,
) -> VehicleAnn:
    random, size = stream(Purpose.TEACHING, seed), len(FEATURE_NAMES)
    outputs = Scaling(np.zeros(1), np.array([_TYPICAL_ANSWER]))
    weights = len(
        Network.random(settings.hidden_units, Scaling(np.zeros(size), np.ones(size)), outputs, random).weights
    )
    runs, network = round(_RUNS_PER_WEIGHT * weights), None
    features, answers, odds = np.empty((0, size)), np.empty((0, 1)), np.empty(0)
    history, unseen = list[float](), list[float]()
    # Threads in the linear algebra would make the sums, and so the net, depend on the number of cores.
    with threadpool_limits(1):
        for round_ in range(settings.dagger_rounds + 1):
            lessons = trials.lessons(teacher, network, range(round_ * runs, (round_ + 1) * runs), seed)
            met, asked = lessons[:, :size], _answers(lessons)
            novelty = _novelty(met)
            if network is None:
                spread = Scaling.of(met)
                network = Network.random(
                    settings.hidden_units, Scaling(spread.centre, 3 * spread.spread), outputs, random
                )
            else:
                errors = (network(met) - asked)[:, 0] / _TYPICAL_ANSWER
                unseen.append(float(np.mean(errors**2)))
                novelty = (novelty + np.abs(errors) / np.abs(errors).mean()) / 2
            features, answers, odds = np.vstack([features, met]), np.vstack([answers, asked]), np.append(odds, novelty)
            chosen = np.argsort(random.exponential(size=len(odds)) / odds)[: _SAMPLES_PER_WEIGHT * weights]
            fitting = epochs(network, features[chosen], answers[chosen], _FIRST_DAMPING, _WEIGHT_DECAY)
            for epoch in islice(fitting, _LATER_EPOCHS if round_ else _FIRST_EPOCHS):
                network = network.with_weights(epoch.parameters)
                history.append(epoch.mean_square)
            progress((round_ + 1) / (settings.dagger_rounds + 1))
    assert network
    met_range = tuple(map(Interval, features.min(axis=0).tolist(), features.max(axis=0).tolist()))
    return VehicleAnn(network, AnnParameters(_STEADY_BAND, met_range), history, unseen)


def _answers(lessons: Array) -> Array:
    return answer_for(np.clip(lessons[:, -1:] - lessons[:, :1], -_MOST_ADDED, _MOST_ADDED))


def _novelty(features: Array) -> Array:
    """By how much each sample differs from the last, with a mean of 1. Most of a run is steady, and teaches little."""
    moved = np.sqrt(np.abs(np.diff(features, axis=0, prepend=features[:1])).sum(axis=1)) + 0.1
    return np.asarray(moved / moved.mean())
