"""Fitting an efficiency map."""

from collections.abc import Mapping

import numpy as np
from threadpoolctl import threadpool_limits

from swashplate.common.errors import SwashplateError, missing_extra, suggest
from swashplate.common.units import Array

from .band import fit_band
from .design import Fold, factorial_rows, point_folds
from .loss_map import LossMap, Posterior, fit_loss_map, refit
from .model import Predictor, Surrogate, Validation, in_blocks
from .roles import assign_roles
from .samples import Samples

METHODS = ("losses", "dkl-rbf")
MOST_FACTORIAL_INPUTS = 4
_LEAVE_ONE_OUT_ROWS, _FOLDS = 100, 5
_NAMED_ZEROS = 20


def fit_efficiency(
    samples: Samples, method: str = "losses", roles: Mapping[str, str] | None = None, factorial: bool = False
) -> Surrogate:
    """With `factorial`, as always for `dkl-rbf`, fit the min/mean/max rows alone and score on the rest."""
    if method not in METHODS:
        raise SwashplateError(f"There is no efficiency method '{method}'. {suggest(method, METHODS)}")
    samples.require_points(len(samples.inputs) + 2)
    percent, notes = samples.in_percent()
    every = rows = np.arange(len(percent))
    if factorial or method == "dkl-rbf":
        if len(samples.inputs) > MOST_FACTORIAL_INPUTS:
            raise SwashplateError(f"The min/mean/max factorial takes at most {MOST_FACTORIAL_INPUTS} inputs.")
        rows = factorial_rows(samples.points)
    points = samples.points[rows]
    measured = percent[rows]
    rest = np.setdiff1d(every, rows)

    fit = _with_losses if method == "losses" else _with_deep_kernel
    with threadpool_limits(1):  # Threads slow matrices this small, and would make the last digits depend on the cores.
        predictors, validation, remarks = fit(samples, points, measured, roles or {})
    surrogate = Surrogate(
        quantity="efficiency",
        method=method,
        source=samples.source,
        notes=samples.notes + notes + _zeros_named(samples) + remarks,
        inputs=samples.inputs,
        targets=samples.targets,
        units=samples.units | dict.fromkeys(samples.targets, "%"),
        predictors=predictors,
        points=points,
        measured=measured,
        validation=validation,
    )
    return _scored_on(surrogate, samples.points[rest], percent[rest]) if len(rest) else surrogate


def _zeros_named(samples: Samples) -> list[str]:
    """An efficiency is truly 0 at no speed or no load. Elsewhere, makers write 0 for a point that they left out."""
    running = (samples.points != 0).all(axis=1)
    notes = []
    for name, values in zip(samples.targets, samples.measured.T, strict=True):
        if len(rows := np.flatnonzero(running & (values == 0))):
            numbers = [str(samples.lines[row] if samples.lines else row + 1) for row in rows[:_NAMED_ZEROS]]
            listed = ", ".join(dict.fromkeys(numbers)) + (" and more" if len(rows) > _NAMED_ZEROS else "")
            notes.append(
                f"{name} is 0 at {len(rows)} points ({'lines' if samples.lines else 'rows'} {listed}). The zeros were "
                "fitted as measurements: if they mean 'not measured', leave those cells empty."
            )
    return notes


def _with_losses(
    samples: Samples, points: Array, measured: Array, stated: Mapping[str, str]
) -> tuple[list[Predictor], Validation, list[str]]:
    roles = assign_roles(samples.inputs, [samples.units[name] for name in samples.inputs], points, stated)
    models = [fit_loss_map(points, percent, roles) for percent in measured.T]
    notes = ["Roles: " + ", ".join(f"{name} = {role}" for name, role in zip(samples.inputs, roles, strict=True)) + "."]
    if "none" in roles:
        notes.append(
            "Inputs with no role get no loss terms. If one is a speed, a displacement or a load, state its role."
        )
    return *_cross_validate(models, points, measured), notes


def _cross_validate(models: list[LossMap], points: Array, measured: Array) -> tuple[list[Predictor], Validation]:
    one_by_one = len(points) <= _LEAVE_ONE_OUT_ROWS
    folds = point_folds(points, len(points) if one_by_one else _FOLDS)
    results = [_with_band(model, points, percent, folds) for model, percent in zip(models, measured.T, strict=True)]
    banded, predicted, coverage = zip(*results, strict=True)
    return list(banded), Validation(
        how="leaving out one point at a time" if one_by_one else f"{_FOLDS}-fold cross-validation",
        points=points,
        measured=measured,
        predicted=np.column_stack(predicted),
        coverage=list(coverage),
    )


def _with_band(model: LossMap, points: Array, percent: Array, folds: list[Fold]) -> tuple[LossMap, Array, float]:
    """The model with its band, its held-out predictions, and the share of them that the band holds."""
    predicted, variance, own_half = np.empty((3, len(points)))
    for kept, held in folds:
        fold = refit(model, points[kept], percent[kept])
        posterior = Posterior(fold, points[kept], percent[kept])
        predicted[held] = in_blocks(fold.predict, points[held])
        variance[held] = in_blocks(posterior.variance, points[held])
        own_half[held] = posterior.own_half_band(variance[held])
    errors = np.abs(predicted - percent)
    band, half = fit_band(points, model.losses.roles, errors, variance, 100 * model.noise)
    return model.model_copy(update={"band": band}), predicted, float(np.mean(errors <= np.maximum(half, own_half)))


def _with_deep_kernel(
    samples: Samples, points: Array, measured: Array, stated: Mapping[str, str]
) -> tuple[list[Predictor], Validation, list[str]]:
    if stated:
        raise SwashplateError("Roles belong to the default method; dkl-rbf has no use for them.")
    try:
        from .deep_kernel import train, tune
    except ModuleNotFoundError as error:
        raise missing_extra("dkl-rbf", str(error.name), "dkl") from None

    with threadpool_limits(1):  # again, now that PyTorch is loaded
        settings, left_out = zip(*(tune(points, percent) for percent in measured.T), strict=True)
        models = [train(points, percent, chosen)[0] for percent, chosen in zip(measured.T, settings, strict=True)]
    validation = Validation(
        how="leaving out one point at a time, which also chose the settings",
        points=points,
        measured=measured,
        predicted=np.clip(np.column_stack(left_out), 0, 100),
    )
    return (
        list(models),
        validation,
        [f"{name}: {chosen}." for name, chosen in zip(samples.targets, settings, strict=True)],
    )


def _scored_on(surrogate: Surrogate, points: Array, measured: Array) -> Surrogate:
    low, high = surrogate.band(points)
    validation = Validation(
        how=f"predicting the {len(points)} rows outside the factorial",
        points=points,
        measured=measured,
        predicted=surrogate.predict(points),
        coverage=np.mean((low <= measured) & (measured <= high), axis=0).tolist()
        if surrogate.method == "losses"
        else None,
    )
    return surrogate.model_copy(update={"validation": validation})
