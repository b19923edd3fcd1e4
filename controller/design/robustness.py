"""Whether a linear law has its margins on machines that differ from their data sheet, by the loop's exact poles."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.mpc import MpcModel, Outputs
from swashplate.controller.laws.pi import PiDesign
from swashplate.plant.scenarios.families import Purpose, stream

from .recipes import Recipe
from .scaled_plant import ScaledPlant, scaled_plant

# A factor on the plant's gain, and the share of the command that comes a sample late.
_STRAINS = ((1.6, 0.0), (1.25, 1.0))
_LARGEST_RADIUS = 1 + 1e-6  # Where a swash plate is at its stop, an integral has nothing to act on, and stays at 1.
_OUTPUTS = len(Outputs._fields)


class _Feedback(NamedTuple):
    """A law with one manipulated variable, while no bound acts. The last of its states is its scaled command."""

    by_state: Array  # the next state, by the last
    by_output: Array  # and by the measured outputs, in their own units


@dataclass(frozen=True, eq=False)
class Robustness:
    plants: list[tuple[float, ScaledPlant]]  # each with its ratio

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        """A machine that swings by itself is left out."""
        points = recipe.curriculum.trimmed_points(
            recipe.linear_points, stream(Purpose.VALIDATION, 0), recipe.curriculum.operating_point
        )
        plants = [(point.ratio, scaled_plant(recipe.envelope, point, np.ones(_OUTPUTS))) for point in points]
        return cls([(ratio, plant) for ratio, plant in plants if _radius(plant.a) < 1])

    def between(self, low: float, high: float) -> Self:
        return replace(self, plants=[(ratio, plant) for ratio, plant in self.plants if low <= ratio <= high])

    def holds_for_pi(self, design: PiDesign) -> bool:
        return all(_has_margins(plant, _pi_feedback(design, ratio)) for ratio, plant in self.plants)

    def holds_for_mpc(self, model: MpcModel, output_scale: Array) -> bool:
        return all(_has_margins(plant, _mpc_feedback(model, output_scale)) for _, plant in self.plants)


def _has_margins(plant: ScaledPlant, law: _Feedback) -> bool:
    state, memory = np.split(np.eye(len(plant.a) + len(law.by_state)), [len(plant.a)])
    next_memory = law.by_state @ memory + law.by_output @ plant.c @ state
    for gain, late in _STRAINS:
        applied = (1 - late) * next_memory[-1:] + late * memory[-1:]
        if _radius(np.vstack([plant.a @ state + gain * plant.b @ applied, next_memory])) > _LARGEST_RADIUS:
            return False
    return True


def _radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def _mpc_feedback(model: MpcModel, output_scale: Array) -> _Feedback:
    """Of an MPC that plans changes. Its state is the estimate, and the command."""
    size = len(model.filter)
    estimate, last, outputs = np.split(np.eye(size + 1 + _OUTPUTS), [size, size + 1])
    constant = np.zeros_like(last)
    estimate = model.filter @ np.vstack([estimate, last, outputs / output_scale[:, None], constant])
    aim = np.vstack([estimate, constant, constant])
    steady = model.target[None] @ aim / model.gains
    changes = -np.linalg.solve(model.hessian, model.gradient @ np.vstack([aim, steady, last]))
    return _Feedback(*np.hsplit(np.vstack([estimate, last + changes[:1]]), [size + 1]))


def _pi_feedback(design: PiDesign, ratio: float) -> _Feedback:
    """Its state is the integral, and the command."""
    pi, error = design.parameters, -np.array(Outputs(0, 0, ratio=1))
    ki = pi.ki / max(pi.per_knee * abs(ratio), 1)
    (high,), (manipulated,) = design.envelope.allocation.high, pi.manipulated
    slope = np.interp(ratio, pi.ratio, np.gradient(manipulated, pi.ratio)) / high
    integral_kept = 1.0 if ki else 0.0  # Without integral action it is a constant, and no pole.
    return _Feedback(np.array([[integral_kept, 0], [slope, 0]]), np.array([ki * error, slope * pi.kp * error]))
