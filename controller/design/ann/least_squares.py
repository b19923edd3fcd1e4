"""Levenberg–Marquardt, in the form of the control paper: step = −(JᵀJ + μI)⁻¹ Jᵀe."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from swashplate.common.units import Array


@dataclass(frozen=True, eq=False)
class Iterate:
    parameters: Array
    mean_square: float


def damped_step(curvature: Array, gradient: Array, damping: float) -> Array:
    factor = cho_factor(curvature + damping * np.eye(len(gradient)), check_finite=False)
    return -np.asarray(cho_solve(factor, gradient, check_finite=False))


def levenberg_marquardt(
    residuals: Callable[[Array], Array],
    jacobian: Callable[[Array], Array],
    parameters: Array,
    damping: float = 1e-3,
    most_damping: float = 1e10,
) -> Iterator[Iterate]:
    """Yield each improvement, until no damping finds another. The caller decides when it has seen enough."""
    errors = residuals(parameters)
    while True:
        slopes = jacobian(parameters)
        curvature, gradient = slopes.T @ slopes, slopes.T @ errors.astype(slopes.dtype)
        while True:
            if damping > most_damping:
                return
            try:
                trial = parameters + damped_step(curvature.astype(np.float64), gradient, damping)
            except LinAlgError:
                trial = parameters
            with np.errstate(all="ignore"):  # A wild trial is simply rejected.
                trial_errors = residuals(trial)
                if trial_errors @ trial_errors < errors @ errors:
                    break
            damping *= 10
        parameters, errors, damping = trial, trial_errors, max(damping / 10, 1e-30)
        yield Iterate(parameters, float(np.mean(errors**2)))
