"""The part of training's cost that gives the loop its delay margin.

In a run, a net whose loop is barely stable costs little: the ramps and the swash plate's play keep its swinging small.
So the poles of the linearised loop are penalised as well.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eig

from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.design.margins import Poles, closed, late_loop, poles_of
from swashplate.controller.laws.ann import AnnLaw, Watched
from swashplate.controller.laws.network import Network
from swashplate.plant.simulate.trim import linearise

from .linear_law import linear_law
from .method import PolePlacement, Variation

_POINTS, _POINTS_PER_STEP = 384, 64
_SPARE_S = 0.025  # of delay, beyond the margin that is asked for
# The next two, and the cost, are for each `ringing_s`.
_FREE_DECAY = 0.98
_SLOWEST_TURN = 0.1  # radians; slower poles are those of an outer integral and its filters, and belong near 1
_UNSTABLE_RADIUS = 1.001  # An integral with nothing to act on stays at 1.


class _Strains(NamedTuple):
    """Under which the loop should still be damped, at each of some operating points."""

    references: Array
    delay_samples: Array
    gains: Array  # on the plant's
    pressure_gains: Array  # of its sensor
    changes: Array  # a `Watched` for each: in a sample, amid an oscillation


def _strains(variation: Variation | None, ratios: Array, delay_samples: float, random: np.random.Generator) -> _Strains:
    count = len(ratios)
    if variation is None:
        ones = np.ones(count)
        return _Strains(ratios, delay_samples * ones, ones, ones, np.zeros((count, len(Watched._fields))))
    # Play leaves a vehicle off its reference, so the net must be gentle there too.
    references = ratios + variation.off_reference * random.uniform(-1, 1, count)
    # The oil rings so fast that a net which damps it at one delay can excite it at a shorter one.
    lateness = np.clip(random.uniform(-0.75, 1.75, count), 0, 1)
    # No check finds a pressure that reads with the wrong sign, so the net must not depend on it.
    misread = random.random(count) < variation.misread_share
    gains = np.where(misread, 1.0, variation.spare_gain ** (1 - lateness / 2))
    # Or the net would learn small gains at rest, where they are checked, and large ones in an oscillation.
    amplitudes = np.clip(random.uniform(-1, 1, (count, 1)), 0, 1)
    changes = amplitudes * random.uniform(-1, 1, (count, len(Watched._fields))) * variation.largest_changes
    return _Strains(references, delay_samples * lateness, gains, np.where(misread, -1.0, 1.0), changes)


class PoleCost:
    """Random operating points, at each of which the loop should be damped though commands come `delay_s` late."""

    def __init__(
        self, basis: DesignBasis, method: PolePlacement, law: AnnLaw, delay_s: float, random: np.random.Generator
    ) -> None:
        plant, period_s = basis.families.plant, law.envelope.sample_time_s
        points = basis.curriculum.trimmed_points(_POINTS, random, basis.curriculum.net_point)
        self._law, longest = linear_law(plant.dynamics, law), round((delay_s + _SPARE_S) / period_s, 6)
        references, delays, gains, pressure_gains, changes = _strains(
            method.variation, np.array([point.ratio for point in points]), longest, random
        )
        pace = period_s / method.ringing_s
        self._free_radius, self._cost = _FREE_DECAY**pace, method.cost / pace
        # Amid a swing the loop is not at rest, so its slow poles mean nothing.
        swinging = np.any(changes, axis=1, keepdims=True)
        self._slowest_turns: Array = np.where(swinging | (not method.slow_poles), _SLOWEST_TURN * pace, 0.0)
        self._places = np.array(
            [
                self._law.at_rest(point, reference, pressure_gain=misread, changes=swing)
                for point, reference, misread, swing in zip(points, references, pressure_gains, changes, strict=True)
            ]
        )
        self._loops = np.array(
            [
                late_loop(linearise(point), self._law.shape, period_s, delay, int(longest), gain)
                for point, delay, gain in zip(points, delays, gains, strict=True)
            ]
        )

    def residuals(self, network: Network, random: np.random.Generator) -> tuple[Array, Array]:
        """For some of the points: what the least damped pole costs, and its gradient by the net's weights."""
        chosen = random.permutation(_POINTS)[:_POINTS_PER_STEP]
        places, loops = self._places[chosen], self._loops[chosen]
        matrices = closed(loops, self._law.jacobians(places, network))
        poles = _poles(matrices, self._slowest_turns[chosen])
        worst = poles[np.arange(len(poles)), np.abs(poles).argmax(axis=1)]
        excess, rows = np.maximum(np.abs(worst) - self._free_radius, 0), np.zeros((len(chosen), len(network.weights)))
        if len(lively := np.flatnonzero(excess)):
            left, right = map(np.array, zip(*map(_radius_sensitivity, matrices[lively], worst[lively]), strict=True))
            # Of the matrix, the weights move only the law's Jacobian.
            left = np.einsum("ps,psr->pr", left, loops[lively, :, loops.shape[1] :])
            right = right[:, : self._law.shape[1]]
            rows[lively] = self._law.gradients(places[lively], network, left.real, right.real)
            rows[lively] -= self._law.gradients(places[lively], network, left.imag, right.imag)
        return self._cost * excess, self._cost * rows

    def unstable_share(self, network: Network) -> float:
        """Of all the points."""
        poles = _poles(closed(self._loops, self._law.jacobians(self._places, network)), self._slowest_turns)
        return float(np.mean(np.abs(poles).max(axis=1) > _UNSTABLE_RADIUS))


def _poles(matrices: Array, slowest_turns: Array) -> Poles:
    """Those that turn more slowly are put at zero."""
    poles = poles_of(matrices)
    return np.where(np.abs(np.angle(poles)) < slowest_turns, 0, poles)


def _radius_sensitivity(matrix: Array, pole: complex) -> tuple[Poles, Poles]:
    """A small change of the matrix moves the pole's radius by the real part of left · change · right."""
    # `eig` balances the matrix first, as it must: pressures in Pa stand beside strokes of 1.
    poles, lefts, rights = eig(matrix, left=True)
    nearest = np.abs(poles - pole).argmin()
    left, right = lefts[:, nearest].conj(), rights[:, nearest]
    return left * pole.conjugate() / abs(pole) / (left @ right), right
