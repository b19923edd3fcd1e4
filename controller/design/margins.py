"""The exact poles of a sampled loop whose commands come late or too strong, and the margins that follow from them.

A law enters as its Jacobian: of [displacements, memory] by [plant state, last displacements, memory]. Every designer
uses this calculation. judge/margins.py measures the same margins on the running controller, and shares none of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array
from swashplate.plant.simulate.trim import LinearModel

LONGEST_DELAY_SAMPLES = 10
DELAY_STEPS_PER_SAMPLE = 4
_DEADBEAT_RADIUS = 0.01  # a pole within this radius decays in one sample, so its angle is ignored
Poles = NDArray[np.complex128]


@dataclass(frozen=True)
class Margin:
    condition: str
    ratio: float
    damping_ratio: float | None  # of the least damped pole; above 0 is stable. None if the run failed first
    delay_margin_s: float  # these two are at most the largest that is tried
    gain_margin_db: float | None = None
    growth_per_s: float | None = None  # of an unstable oscillation, which grows by exp(this · t)
    frequency_hz: float | None = None  # of that oscillation

    @property
    def stable(self) -> bool:
        return self.damping_ratio is not None and self.damping_ratio > 0


def late_loop(plant: LinearModel, law_shape: Sequence[int], period_s: float, delay_samples: float, kept: int) -> Array:
    """The next state of the loop, by its state and then by what the law gives. `closed` joins the two.

    The state is the law's arguments, and then `kept` commands before the last: one for each whole sample of delay,
    or more. This is exact for any delay: within a sample, the plant gets an older command and then a newer one.
    """
    whole, part = divmod(delay_samples, 1)
    (a, b), (_, newer) = plant.sampled(period_s), plant.sampled((1 - part) * period_s)
    (results, arguments), size, lag = law_shape, len(a), 2 * int(whole)
    whole_size = arguments + 2 * kept
    ends = [size, size + 2, arguments, whole_size, whole_size + 2]
    state, last, _, earlier, command, memory = np.split(np.eye(whole_size + results), ends)
    issued = np.vstack([command, last, earlier])
    moved = a @ state + newer[:, :2] @ issued[lag : lag + 2] + (b - newer)[:, :2] @ issued[lag + 2 : lag + 4]
    return np.vstack([moved, command, memory, issued[2:-2]])


def closed(loops: Array, jacobians: Array) -> Array:
    """The state matrix of one `late_loop` under the law's Jacobian, or of a stack of them."""
    size, arguments = loops.shape[-2], jacobians.shape[-1]
    matrices = loops[..., :size].copy()
    matrices[..., :arguments] += loops[..., size:] @ jacobians
    return matrices


def poles_of(matrices: Array) -> Poles:
    return np.linalg.eigvals(matrices).astype(complex)


@dataclass(frozen=True, eq=False)
class LinearLoop:
    """One law on one plant."""

    plant: LinearModel
    jacobian: Array
    period_s: float

    def least_damping(self, delay_samples: float = 0.0) -> float:
        """The damping ratio of the least damped pole. Above 0, the loop is stable."""
        loop = late_loop(self.plant, self.jacobian.shape, self.period_s, delay_samples, int(delay_samples))
        poles = poles_of(closed(loop, self.jacobian))
        rates = np.log(poles[np.abs(poles) > _DEADBEAT_RADIUS])
        return float(np.min(-np.cos(np.angle(rates)), initial=1))

    def delay_margin_s(self) -> float:
        margin_s = 0.0
        for steps in range(LONGEST_DELAY_SAMPLES * DELAY_STEPS_PER_SAMPLE + 1):
            delay_samples = steps / DELAY_STEPS_PER_SAMPLE
            if self.least_damping(delay_samples) <= 0:
                break
            margin_s = round(delay_samples * self.period_s, 9)
        return margin_s
