"""A fitted surrogate, and its file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_limited, write_atomically
from swashplate.common.ownership import Mark, check_replaceable
from swashplate.common.units import Array

from .design import MARGIN, Envelope
from .loss_map import LossMap, Posterior
from .predictors import DeepKernel, KernelSum, Net
from .samples import units_of
from .stored import Numbers, Stored

SIZE_LIMIT_MB = 200
_BLOCK_ROWS = 4096
_STALL_MARGIN = 3.0  # efficiency points
_MARK = Mark(rb'^\{"format":"swashplate-surrogate"')

Quantity = Literal["efficiency", "leakage"]
Predictor = Annotated[LossMap | Net | KernelSum | DeepKernel, Field(discriminator="kind")]


@dataclass(frozen=True)
class Score:
    r2: float
    rmse: float
    mape_pct: float  # over the rows that are not zero
    worst: float


def score(measured: Array, predicted: Array) -> Score:
    errors, nonzero = predicted - measured, measured != 0
    return Score(
        r2=float(1 - np.mean(errors**2) / measured.var()) if np.ptp(measured) > 0 else 0.0,
        rmse=float(np.sqrt(np.mean(errors**2))),
        mape_pct=float(100 * np.abs(errors[nonzero] / measured[nonzero]).sum() / max(nonzero.sum(), 1)),
        worst=float(np.abs(errors).max()),
    )


class Validation(Stored):
    """Predictions for rows that the predicting model was not fitted to."""

    how: str
    points: Numbers
    measured: Numbers
    predicted: Numbers
    coverage: list[float] | None = None  # the share of each target's rows inside the band

    def scores(self) -> list[Score]:
        return [score(*pair) for pair in zip(self.measured.T, self.predicted.T, strict=True)]


def input_limits(quantity: Quantity, points: Array) -> tuple[Array, Array]:
    margin = MARGIN * np.ptp(points, axis=0) if quantity == "leakage" else 0
    return points.min(axis=0) - margin, points.max(axis=0) + margin


def output_ceilings(quantity: Quantity, measured: Array) -> Array:
    """No flow is estimated at more than twice the largest one measured."""
    return np.full(measured.shape[1], 100.0) if quantity == "efficiency" else 2 * measured.max(axis=0)


def held_out_flows(predictors: Sequence[Net | KernelSum], points: Array, flows: Array, others: Array) -> Array:
    """What predictors that were fitted to these points and flows give for the others, with a saved model's clamps."""
    clamped = np.clip(others, *input_limits("leakage", points))
    estimates = np.column_stack([each.predict(clamped) for each in predictors])
    return np.clip(estimates, 0, np.maximum(output_ceilings("leakage", flows), 0))


def in_blocks(function: Callable[[Array], Array], points: Array) -> Array:
    return np.concatenate([function(block) for block in np.array_split(points, len(points) // _BLOCK_ROWS + 1)])


class Surrogate(Stored):
    """Efficiency is in percent; leakage is in the unit of its data."""

    format: Literal["swashplate-surrogate"] = "swashplate-surrogate"
    format_version: Literal[2] = 2
    quantity: Quantity
    method: str
    source: str
    notes: list[str]
    inputs: list[str]
    targets: list[str]
    units: dict[str, str]  # of the inputs and targets; empty where none was stated
    predictors: list[Predictor]  # one for each target
    points: Numbers  # that it was fitted to
    measured: Numbers
    validation: Validation

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Format 1 kept no units, so they are those of the names. Its loss maps have no `band`, and keep their own."""
        if not isinstance(stored, dict) or stored.get("format_version") != 1:
            return stored
        inputs, targets = (TypeAdapter(list[str]).validate_python(stored.get(key)) for key in ("inputs", "targets"))
        units = units_of([*inputs, *targets])
        if stored.get("quantity") == "efficiency":
            units |= dict.fromkeys(targets, "%")
        return {**stored, "format_version": 2, "units": units}

    def failure(self) -> str | None:
        """Why the model is of no use, if it is not."""
        scores = zip(self.targets, self.validation.scores(), self.validation.measured.T, strict=True)
        for target, held_out, measured in scores:
            if held_out.r2 <= 0 and np.ptp(measured) > 0:
                return (
                    f"The fit of {target} is no better than its mean: R² is {held_out.r2:.2f} on held-out rows. "
                    "Check the data and the choice of inputs, or measure more points."
                )
        return None

    @property
    def limits(self) -> tuple[Array, Array]:
        """Where the exported C clamps each input."""
        return input_limits(self.quantity, self.points)

    @property
    def ceilings(self) -> Array:
        return output_ceilings(self.quantity, self.measured)

    def predict(self, points: ArrayLike) -> Array:
        """A row of targets for each row of inputs. Beyond the data, efficiency extrapolates and leakage is clamped."""
        rows = self.checked(points)
        if self.quantity == "leakage":
            rows = np.clip(rows, *self.limits)
        return np.clip(np.column_stack([in_blocks(each.predict, rows) for each in self.predictors]), 0, self.ceilings)

    def surfaces(self, points: Array) -> tuple[Array, Array]:
        """The map carried smoothly on past a stall, and the floor that it meets there. `predict` is the larger."""
        maps = [each for each in self.predictors if isinstance(each, LossMap)]
        if len(maps) < len(self.predictors):
            return self.predict(points), np.zeros((len(points), len(self.targets)))
        both = np.stack([in_blocks(each.surfaces, points) for each in maps], axis=-1)
        return both[:, 0], both[:, 1]

    def band(self, points: ArrayLike) -> tuple[Array, Array]:
        """Where 95 % of new measurements should fall. Only the default efficiency model's varies with the point."""
        return self.band_finder()(self.checked(points))

    def band_finder(self) -> Callable[[Array], tuple[Array, Array]]:
        """`band`, for many calls."""
        even = np.quantile(abs(self.validation.predicted - self.validation.measured), 0.95, axis=0)
        posteriors = {
            target: Posterior(each, self.points, self.measured[:, target])
            for target, each in enumerate(self.predictors)
            if isinstance(each, LossMap)
        }

        def band(rows: Array) -> tuple[Array, Array]:
            predicted = self.predict(rows)
            half = np.tile(even, (len(rows), 1))
            for target, posterior in posteriors.items():
                half[:, target] = in_blocks(posterior.half_band, rows)
            return np.maximum(predicted - half, 0), np.minimum(predicted + half, self.ceilings)

        return band

    def outside(self, points: ArrayLike) -> NDArray[np.bool_]:
        return self.outside_test()(self.checked(points))

    def outside_test(self) -> Callable[[Array], NDArray[np.bool_]]:
        """`outside`, for many calls. An efficiency far below all measured counts, as a stall can lie in the hull."""
        envelope = Envelope(self.points)
        if self.quantity == "leakage":
            return envelope.excludes
        lowest = np.minimum(self.measured, self.predict(self.points)).min(axis=0) - _STALL_MARGIN
        return lambda points: envelope.excludes(points) | (self.predict(points) < lowest).any(axis=1)

    def checked(self, points: ArrayLike) -> Array:
        rows = np.atleast_2d(np.asarray(points, dtype=np.float64))
        if rows.shape[1:] != (len(self.inputs),) or not np.isfinite(rows).all():
            raise SwashplateError(f"Each point needs a finite number for each of {', '.join(self.inputs)}.")
        far = 1e6 * np.abs(self.points).max(axis=0)  # Any farther, and powers of an input could overflow.
        return np.clip(rows, -far, far)


def save(surrogate: Surrogate, path: Path) -> None:
    check_model_file(path)
    write_atomically(path, surrogate.model_dump_json() + "\n")


def check_model_file(path: Path) -> None:
    check_replaceable(path, "a surrogate", _MARK.is_on, "Choose another name.")


def load(path: Path) -> Surrogate:
    try:
        surrogate = Surrogate.model_validate_json(read_limited(path, SIZE_LIMIT_MB))
        with np.errstate(all="ignore"):
            _check_fits_together(surrogate)
    except OSError as error:
        raise SwashplateError(f"{path}: {error.strerror}.") from None
    except ValidationError as error:
        faults = {".".join(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
        if "format_version" in faults:
            raise SwashplateError(f"{path}: this Swashplate reads format_version 1 and 2. Fit it again.") from None
        place, cause = next(iter(faults.items()))
        raise SwashplateError(
            f"{path}: this is not a model from `swashplate fit` ({place or 'file'}: {cause})."
        ) from None
    except (ValueError, IndexError, TypeError):
        raise SwashplateError(f"{path}: the model's arrays do not fit together. Fit it again.") from None
    return surrogate


def _check_fits_together(surrogate: Surrogate) -> None:
    inputs = len(surrogate.inputs)
    targets = len(surrogate.targets)
    held_out = surrogate.validation
    maps = [each for each in surrogate.predictors if isinstance(each, LossMap)]
    if (
        len(surrogate.predictors) != targets
        or surrogate.units.keys() != {*surrogate.inputs, *surrogate.targets}
        or surrogate.points.shape != (len(surrogate.measured), inputs)
        or surrogate.measured.shape[1:] != (targets,)
        or not held_out.measured.shape == held_out.predicted.shape == (len(held_out.points), targets)
        or any(each.band and (each.band.load_column or 0) >= inputs for each in maps)
        or not np.isfinite(surrogate.predict(surrogate.points[:3])).all()
    ):
        raise ValueError
