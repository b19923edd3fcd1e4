"""What only a vehicle's `mpc` has: physical disturbances, a plan of changes, and margins on uncertain machines."""

from collections.abc import Iterable, Mapping

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.design.robustness import Feedback, StrainedPlant
from swashplate.controller.laws.mpc import MpcModel
from swashplate.plant.model import ENGINE_DEMAND

from .method import MpcMethod

# The defaults of `[mpc]` that differ from the rig's. On a vehicle the ramps do the gentle work.
MPC_DEFAULTS = {
    "models": 8,
    "horizon_s": 1.25,
    "move_weight": 10.0,
    "schedule_weight": 3.0,
    "disturbance_gain": 15.0,
    "approach_pct": 7.0,
    "approach_time_s": 0.8,
}
VEHICLE = MpcMethod(
    lead_s=0.12,  # part of what it lags behind a ramp: all of that would overshoot at the end
    reference_share=1.0,  # The ramp alone drives it well, so that feedback can be gentle.
    clear_of_neutral=0.04,  # Nearer, a vehicle sticks, and its linear model hardly moves.
    physical_disturbances=True,
    plans_changes=True,
)
_DISTURBANCE_PACE = (1, 4, 4)  # how fast each changes: leakage, the ground, the engine's lever


def physical_disturbances(c: Array, steady_gain: Array, by_load: Mapping[str, Array]) -> Array:
    """How leakage, the slope and the engine's lever enter the state, each sized by what it does in the steady state."""
    leakage, *_ = np.linalg.pinv(c).T  # along the pressure
    matrix = np.column_stack([leakage, by_load["slope_pct"], by_load[ENGINE_DEMAND]])
    matrix *= _DISTURBANCE_PACE / np.linalg.norm(c @ steady_gain @ matrix, axis=0)
    return matrix


def cost_of_changes(gradient: Array, hessian: Array) -> tuple[Array, Array]:
    """The plan is the last command, which is the gradient's last column, plus the running sum of the changes."""
    running_sum, shifted = np.tri(len(hessian)), gradient.copy()
    shifted[:, -1] += hessian.sum(axis=1)
    return running_sum.T @ shifted, running_sum.T @ hessian @ running_sum


def has_margins(model: MpcModel, output_scale: Array, plants: Iterable[StrainedPlant]) -> bool:
    return all(each.is_stable_under(_feedback(model, output_scale)) for each in plants)


def _feedback(model: MpcModel, output_scale: Array) -> Feedback:
    """Of an MPC that plans changes. Its state is the estimate, and the command."""
    size = len(model.filter)
    estimate, last, outputs = np.split(np.eye(size + 1 + len(output_scale)), [size, size + 1])
    constant = np.zeros_like(last)
    estimate = model.filter @ np.vstack([estimate, last, outputs / output_scale[:, None], constant])
    aim = np.vstack([estimate, constant, constant])
    steady = model.target[None] @ aim / model.gains
    changes = -np.linalg.solve(model.hessian, model.gradient @ np.vstack([aim, steady, last]))
    return Feedback(*np.hsplit(np.vstack([estimate, last + changes[:1]]), [size + 1]))
