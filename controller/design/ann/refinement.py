"""Training through the closed loop: Levenberg–Marquardt steps on fresh windows of random episodes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from swashplate.controller.laws.network import Network
from swashplate.controller.parameters.records import samples_in

from .episodes import Episodes
from .least_squares import damped_step
from .method import Refinement
from .pole_cost import PoleCost

_SHARDS = 2  # fixed, so that the result does not depend on the number of cores
_CURVATURE_UPDATE, _GRADIENT_UPDATE = 0.05, 0.5  # the share of each running mean that a new batch replaces
_DAMPING = 1e-3  # relative to the mean curvature
_STEP_SHARE = 0.2  # of the Gauss-Newton step: one batch says only so much about all the others
_TRUST_REGION = 0.1  # the most that a step may change the residuals by, relative to their size
_GRADIENT_CLIP = 30  # times the median episode; a lower cap suppresses the rare ones that overshoot


def refine(
    network: Network,
    episodes: Episodes,
    poles: PoleCost,
    steps: int,
    method: Refinement,
    period_s: float,
    random: np.random.Generator,
) -> Iterator[tuple[Network, float]]:
    """Yield the net after each step, with the cost of the windows that the step was taken on."""
    size = len(network.weights)
    window_samples = samples_in(method.window_s, period_s)
    curvature, gradient = np.zeros((size, size)), np.zeros(size)
    with ThreadPoolExecutor(_SHARDS) as pool:
        for step in range(steps):
            shards = random.permutation(len(episodes))[: method.windows].reshape(_SHARDS, -1)
            jobs = [
                pool.submit(episodes.gradients, network, shard, window_samples, own)
                for shard, own in zip(shards, random.spawn(_SHARDS), strict=True)
            ]
            excess, slopes = poles.residuals(network, random)
            costs, rows = map(np.concatenate, zip(*(job.result() for job in jobs), strict=True))
            if len(costs) == 0:
                return
            # An episode on the edge of instability has a huge gradient that holds for no useful distance.
            sizes = np.linalg.norm(rows[:, 1], axis=1)
            rows *= np.minimum(1, _GRADIENT_CLIP * np.median(sizes) / np.maximum(sizes, 1e-30))[:, None, None]
            fresh_curvature = rows[:, 1].T @ rows[:, 1] / len(rows) + slopes.T @ slopes / len(slopes)
            fresh_gradient = rows[:, 0].mean(axis=0) + excess @ slopes / len(slopes)
            curvature += max(_CURVATURE_UPDATE, 1 / (step + 1)) * (fresh_curvature - curvature)
            gradient += _GRADIENT_UPDATE * (fresh_gradient - gradient)

            remaining = 1 - step / steps
            damping = _DAMPING * np.trace(curvature) / size * (1 + 1000 / (step + 1) ** 2)
            change = _STEP_SHARE * damped_step(curvature, gradient, damping)
            predicted = np.sqrt((change @ curvature @ change + damping * change @ change) / costs.mean())
            network = network.with_weights(network.weights + remaining * change * min(1, _TRUST_REGION / predicted))
            yield network, float(costs.mean())
