"""Built-in synthetic data, to try the commands on. No machine was measured for either set."""

from itertools import product

import numpy as np

from swashplate.common.units import Array

from . import cradle
from .samples import Samples, from_arrays

_NOISE_POINTS = 0.2


def transmission_efficiency(points: Array) -> Array:
    """In percent, for rows of speed (rpm), ratio (%) and load (bar) of a variable pump and a fixed motor.

    The powers and the Stribeck friction are on purpose not among the terms that the default model fits.
    """
    speed, ratio, load = (points / [2600, 100, 340]).T

    def friction(speed: Array) -> Array:
        return np.asarray(0.025 * load * (1 + 1.5 * np.exp(-5 * speed)) + 0.014 * speed**1.4 + 0.006)

    slip = 0.018 * load**1.25 * (1 + 0.6 * speed) + 0.002
    pump_torque = ratio * load + friction(speed) + 0.012 + 0.01 * speed**2 * ratio**3
    return np.asarray(100 * (speed * ratio - slip) * (load - friction(speed * ratio)) / (speed * pump_torque))


def efficiency_samples() -> Samples:
    """A map over the efficiency paper's ranges, with sensor noise."""
    points = np.array(list(product(range(1000, 2601, 200), range(10, 101, 10), np.linspace(50, 340, 11))))
    percent = transmission_efficiency(points) + np.random.default_rng(0).normal(0, _NOISE_POINTS, len(points))
    inputs = ["speed_rpm", "ratio_pct", "load_bar"]
    return from_arrays(inputs, ["efficiency_pct"], points, percent, "synthetic transmission")


def leakage_samples(count: int = 300, seed: int = 0) -> Samples:
    return from_arrays(list(cradle.RANGES), cradle.OUTPUTS, *cradle.sample(count, seed), "synthetic cradle bearing")
