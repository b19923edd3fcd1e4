"""The part of training's cost that gives the loop its delay margin.

In a run, a net whose loop is barely stable costs little, so the poles of the linearised loop are penalised as well.
"""

import numpy as np
from scipy.linalg import eig

from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.design.margins import Poles, closed, late_loop, poles_of
from swashplate.controller.laws.ann import AnnLaw
from swashplate.controller.laws.network import Network
from swashplate.plant.simulate.trim import linearise

from .linear_law import linear_law
from .method import PolePlacement

_POINTS, _POINTS_PER_STEP = 384, 64
_SPARE_S = 0.025  # of delay, beyond the margin that is asked for
# The next two, and the cost, are for each `ringing_s`.
_FREE_DECAY = 0.98
_LEAST_POLE_ANGLE = 0.1  # radians; slower poles are those of an outer integral and its filters, and belong near 1


class PoleCost:
    """Random operating points, at each of which the loop should be damped though commands come `delay_s` late."""

    def __init__(
        self, basis: DesignBasis, method: PolePlacement, law: AnnLaw, delay_s: float, random: np.random.Generator
    ) -> None:
        plant, period_s = basis.families.plant, law.envelope.sample_time_s
        points = basis.curriculum.trimmed_points(_POINTS, random)
        self._law, longest = linear_law(plant.dynamics, law), round((delay_s + _SPARE_S) / period_s, 6)
        pace = period_s / method.ringing_s
        self._free_radius, self._cost = _FREE_DECAY**pace, method.cost / pace
        self._least_angle = _LEAST_POLE_ANGLE * pace
        self._places = np.array([self._law.at_rest(point, point.ratio) for point in points])
        self._loops = np.array(
            [late_loop(linearise(point), self._law.shape, period_s, longest, int(longest)) for point in points]
        )

    def residuals(self, network: Network, random: np.random.Generator) -> tuple[Array, Array]:
        """For some of the points: what the least damped pole costs, and its gradient by the net's weights."""
        chosen = random.permutation(_POINTS)[:_POINTS_PER_STEP]
        places, loops = self._places[chosen], self._loops[chosen]
        matrices = closed(loops, self._law.jacobians(places, network))
        poles = _poles(matrices, self._least_angle)
        worst = poles[np.arange(len(poles)), np.abs(poles).argmax(axis=1)]
        excess, rows = np.maximum(np.abs(worst) - self._free_radius, 0), np.zeros((len(chosen), len(network.weights)))
        if len(underdamped := np.flatnonzero(excess)):
            left, right = map(
                np.array, zip(*map(_radius_sensitivity, matrices[underdamped], worst[underdamped]), strict=True)
            )
            # Of the matrix, the weights move only the law's Jacobian.
            left = np.einsum("ps,psr->pr", left, loops[underdamped, :, loops.shape[1] :])
            right = right[:, : self._law.shape[1]]
            rows[underdamped] = self._law.gradients(places[underdamped], network, left.real, right.real)
            rows[underdamped] -= self._law.gradients(places[underdamped], network, left.imag, right.imag)
        return self._cost * excess, self._cost * rows


def _poles(matrices: Array, least_angle: float) -> Poles:
    """The poles, with those of a smaller angle set to zero."""
    poles = poles_of(matrices)
    return np.where(np.abs(np.angle(poles)) < least_angle, 0, poles)


def _radius_sensitivity(matrix: Array, pole: complex) -> tuple[Poles, Poles]:
    """A small change of the matrix moves the pole's radius by the real part of left · change · right."""
    # `eig` balances the matrix first, as it must: pressures in Pa stand beside strokes of 1.
    poles, lefts, rights = eig(matrix, left=True)
    nearest = np.abs(poles - pole).argmin()
    left, right = lefts[:, nearest].conj(), rights[:, nearest]
    return left * pole.conjugate() / abs(pole) / (left @ right), right
