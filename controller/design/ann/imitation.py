"""Distillation: clone the teacher, then have it relabel the states that the student reaches (DAgger)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.ann import FEATURES, Ann, AnnLaw, Watched, watched
from swashplate.controller.laws.law import Law
from swashplate.controller.laws.network import Network, Scaling
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Command, Measurement

from .regression import epochs

_CLONED_RUNS, _RELABELLED_RUNS = 12, 6
_FIRST_EPOCHS, _LATER_EPOCHS = 20, 8
_FITTED_SAMPLES = 6000
_FIRST_DAMPING = 1.0


@dataclass(frozen=True, eq=False)
class Imitation:
    network: Network
    teacher_runs: list[Trace]
    met: Array  # a `Watched` for every sample learnt from
    mse_by_epoch: list[float]  # of the net's scaled outputs


class _Dataset:
    """Teacher and student both watch the machine, and one of them drives."""

    def __init__(self, teacher: Law, student: Ann, student_drives: bool) -> None:
        self._teacher, self._student, self._student_drives = teacher, student, student_drives
        self.features: list[Array] = []
        self.labels: list[Array] = []
        self.met: list[Watched] = []

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._teacher.reset(measurement, command)
        self._student.reset(measurement, command)

    def step(self, measurement: Measurement) -> Command:
        student = self._student
        if not self._student_drives:
            student.memory = student.memory._replace(integral=0.0)
        # The teacher is asked for what the student's integral asks, or the net would learn to ignore the integral.
        shift = student.memory.integral
        attempt = student.step(measurement)
        label = self._teacher.step(measurement._replace(ratio_ref=measurement.ratio_ref + shift))
        self.features.append(student.features)
        self.labels.append(np.array(label.displacements))
        self.met.append(watched(student.now))
        issued = attempt if self._student_drives else label
        self._teacher.previous = student.previous = issued
        return issued


def imitate(
    loop: ClosedLoop,
    draw_scenario: Callable[[np.random.Generator], Scenario],
    output_scaling: Scaling,
    teacher: Law,
    law: AnnLaw,
    rounds: int,
    random: np.random.Generator,
    progress: Advance = unwatched,
) -> Imitation:
    unscaled = Scaling(np.zeros(FEATURES), np.ones(FEATURES))
    network = Network.random(law.widths[1:-1], unscaled, output_scaling, random)
    datasets: list[_Dataset] = []
    teacher_runs, history = [], []
    for round_ in range(rounds + 1):
        first_round = round_ == 0
        for _ in range(_CLONED_RUNS if first_round else _RELABELLED_RUNS):
            datasets.append(_Dataset(teacher, Ann(law, network), student_drives=not first_round))
            trace = loop.run(datasets[-1], draw_scenario(random))
            if first_round:
                teacher_runs.append(trace)
        features = np.concatenate([dataset.features for dataset in datasets])
        labels = np.concatenate([dataset.labels for dataset in datasets])
        if first_round:
            network = replace(network, inputs=_wide(Scaling.of(features)))
        chosen = random.permutation(len(features))[:_FITTED_SAMPLES]
        fitting = epochs(network, features[chosen], labels[chosen], _FIRST_DAMPING)
        for epoch in islice(fitting, _FIRST_EPOCHS if first_round else _LATER_EPOCHS):
            network = network.with_weights(epoch.parameters)
            history.append(epoch.mean_square)
        progress((round_ + 1) / (rounds + 1))
    return Imitation(network, teacher_runs, np.concatenate([dataset.met for dataset in datasets]), history)


def _wide(scaling: Scaling) -> Scaling:
    """Triple the spread: errors and changes are mostly near zero, but many deviations away in a transient."""
    return Scaling(scaling.centre, 3 * scaling.spread)
