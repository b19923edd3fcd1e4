"""The likeliest unknowns, by Levenberg–Marquardt, and how sure they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel

from .loads import PULL, SLOPE, Ground
from .posterior import Posterior
from .problem import Errors, Problem

# A model's error is mostly bias, which more samples do not average out. So a log counts as one independent sample
# in each of these times: the first weighs it against the data sheet, and the second gives the intervals.
_FITTING_S, _INDEPENDENT_S = 1.0, 20.0
_LEAST_NOISE = 0.3  # in bar or rpm
# Seconds that the model cannot follow, as when the gears rattle or a brake is touched, count for less.
_LOCAL_S, _FREEDOM, _SCALE_ROUNDS = 2.0, 2.0, 10
_DAMPINGS = (0.1, 1.0, 10.0, 100.0)  # tried side by side, as multiples of the last
_LEARNING_ROUNDS = 20
# Subtracted from each hypothesis's log evidence. Hills can mimic a pull, and are more common.
_EVIDENCE_PENALTIES: dict[Ground, float] = {"smooth hills": 0.0, "abrupt hills": 3.0, "hills and a pull": 4.0}
_SETTLED_COST = 1.0  # A gain below this is far inside the intervals.
_HARMLESS_COST = 0.5


@dataclass(frozen=True, eq=False)
class Solution:
    point: Array
    deviations: Array  # of the parameters, in their prior's spreads


def _robust_weights(squares: Array) -> Array:
    """The weight that Student's t gives to errors of these squares, in units of its scale."""
    return (_FREEDOM + 1) / (_FREEDOM + squares)


class Search:
    def __init__(self, problem: Problem, point: Array) -> None:
        self._problem, self.point, self._damping = problem, point, 1.0
        (self._errors,) = problem.errors([point])
        self._weigh()

    def run(self, most_steps: int, stepped: Callable[[], None]) -> None:
        idle = 0
        for _ in range(most_steps):
            idle = idle + 1 if self._step() < _SETTLED_COST else 0
            stepped()
            if idle == 2:
                return

    def solution(self, undetermined_above: float) -> Solution:
        """A parameter that the logs say nothing of goes back to its prior, unless that harms the fit."""
        count = len(self._problem.parameters)
        information = self._information * (_FITTING_S / _INDEPENDENT_S) + self._precision
        deviations = np.sqrt(np.diag(np.linalg.inv(information))[:count])
        point, cost = self.point, self._misfit(self._errors)
        for index in np.flatnonzero(deviations > undetermined_above):
            reset = np.where(np.arange(len(point)) == index, 0.0, point)
            if self._misfit(self._problem.errors([reset], self._least_noise)[0]) < cost + _HARMLESS_COST:
                point = reset
        return Solution(point, deviations)

    def _local_squares(self, stretch: int, name: str, error: Array) -> Array:
        """The mean square error about each sample."""
        squares = Channel(self._problem.measured[stretch][name].times, error**2)
        return np.maximum(squares.running_mean(_LOCAL_S), 0)

    def _weigh(self) -> None:
        """Each reading's noise is the scale of Student's t that suits what is left of its error."""
        self._noise = {}
        for name in {name for own in self._errors for name in own}:
            squares = np.concatenate(
                [self._local_squares(index, name, own[name]) for index, own in enumerate(self._errors) if name in own]
            )
            variance = squares.mean() + _LEAST_NOISE**2
            for _ in range(_SCALE_ROUNDS):
                variance = max(np.mean(squares * _robust_weights(squares / variance)), _LEAST_NOISE**2)
            self._noise[name] = float(np.sqrt(variance))

    @property
    def _least_noise(self) -> float:
        return min(self._noise.values(), default=_LEAST_NOISE)

    def _sample_weight(self, stretch: int, name: str) -> float:
        return min(self._problem.measured[stretch][name].period_s / _FITTING_S, 1.0)

    def _misfit(self, errors: Sequence[Errors]) -> float:
        total = 0.0
        for stretch, own in enumerate(errors):
            for name, error in own.items():
                squares = self._local_squares(stretch, name, error) / self._noise[name] ** 2
                total += self._sample_weight(stretch, name) * float(np.log1p(squares / _FREEDOM).sum())
        return total * (_FREEDOM + 1) / 2

    def _prior(self) -> Array:
        precision = np.eye(self._problem.size)
        for knots, place in self._problem.all_knots:
            precision[place, place] = knots.precision
        return precision

    def _linearise(self) -> None:
        size = self._problem.size
        self._information, self._gradient = np.zeros((size, size)), np.zeros(size)
        for stretch, (columns, by_reading) in enumerate(self._problem.jacobians(self.point, self._least_noise)):
            for name, derivatives in by_reading.items():
                error, noise = self._errors[stretch][name], self._noise[name]
                weights = _robust_weights(self._local_squares(stretch, name, error) / noise**2)
                weights = Channel(self._problem.measured[stretch][name].times, weights).running_mean(_LOCAL_S)
                roots = np.sqrt(self._sample_weight(stretch, name) * weights) / noise
                weighted = derivatives * roots[:, None]
                self._information[np.ix_(columns, columns)] += weighted.T @ weighted
                self._gradient[columns] += weighted.T @ (error * roots)

    def _learn_loads(self) -> Array:
        """The precision of the prior with the most evidence."""
        has_ground = any(knots.load.name in (SLOPE, PULL) for knots, _ in self._problem.all_knots)
        grounds = list(_EVIDENCE_PENALTIES) if has_ground else list(_EVIDENCE_PENALTIES)[:1]
        learnt = {ground: self._learnt(ground) for ground in grounds}
        return learnt[max(grounds, key=lambda ground: learnt[ground][1] - _EVIDENCE_PENALTIES[ground])][0]

    def _learnt(self, ground: Ground) -> tuple[Array, float]:
        """A prior, and the logarithm of its evidence. Both are of the linear model, where they cost no replay."""
        every = self._problem.all_knots
        for knots, _ in every:  # afresh, or what stood in for an early error would stay
            knots.suppose(ground)
        weighted = self._information @ self.point - self._gradient
        count, places = len(self._problem.parameters), self._problem.stretch_places
        for _ in range(_LEARNING_ROUNDS):
            posterior = Posterior(self._information, count, places, self._knots_precisions())
            point = posterior.solve(weighted)
            for own, whole, covariance in zip(self._problem.knots, places, posterior.covariances(), strict=True):
                for knots, place in own:
                    within = slice(place.start - whole.start, place.stop - whole.start)
                    knots.learn(point[place], covariance[within, within])
        priors = self._knots_precisions()
        posterior = Posterior(self._information, count, places, priors)
        volume = sum(np.linalg.slogdet(each).logabsdet for each in priors) - posterior.log_determinant
        surprise = sum(knots.surprise for knots, _ in every)
        return self._prior(), float(weighted @ posterior.solve(weighted) + volume) / 2 - surprise

    def _knots_precisions(self) -> list[Array]:
        """The prior precision of each stretch's knots."""
        prior = self._prior()
        return [prior[place, place] for place in self._problem.stretch_places]

    def _step(self) -> float:
        """Returns the fall in the cost."""
        self._weigh()
        self._linearise()
        self._precision = prior = self._learn_loads()

        def cost(point: Array, errors: Sequence[Errors]) -> float:
            return self._misfit(errors) + float(point @ prior @ point) / 2

        dampings = [self._damping * each for each in _DAMPINGS]
        points = [self._moved(prior, damping) for damping in dampings]
        # Weights that change with the errors make each step too short.
        points.append(np.clip(2 * points[0] - self.point, self._problem.low, self._problem.high))
        dampings.append(dampings[0])
        errors = self._problem.errors(points, self._least_noise)
        costs = list(map(cost, points, errors))
        best, before = int(np.argmin(costs)), cost(self.point, self._errors)
        if costs[best] >= before:
            self._damping = max(dampings)
            return 0.0
        self.point, self._errors, self._damping = points[best], errors[best], max(dampings[best], 1.0)
        return before - costs[best]

    def _moved(self, prior: Array, damping: float) -> Array:
        """An unknown that would pass a limit stops there, and the others make up for it."""
        problem, point = self._problem, self.point
        curvature = self._information + prior + damping * np.eye(len(point))
        gradient = self._gradient + prior @ point
        step, free = np.zeros(len(point)), np.ones(len(point), dtype=bool)
        while True:
            remaining = gradient[free] + curvature[np.ix_(free, ~free)] @ step[~free]
            step[free] = -cho_solve(cho_factor(curvature[np.ix_(free, free)]), remaining)
            limited = np.clip(step, problem.low - point, problem.high - point)
            if (limited == step).all():
                moved: Array = point + step
                return moved
            step, free = limited, free & (limited == step)
