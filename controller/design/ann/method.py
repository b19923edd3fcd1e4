"""The settings of `ann`'s training that are not in the project file, stage by stage, on the paper's rig."""

import math
from dataclasses import dataclass

from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.laws.ann import AnnParameters
from swashplate.controller.laws.network import Scaling


@dataclass(frozen=True)
class Balance:
    """The cost of a sample. The first three: the error, in top ratios, that a residual is worth at a priority of 1."""

    overshoot: float
    off_schedule: float
    movement: float
    free_overshoot: float  # the share of a step that costs nothing
    calm_movement: float  # how much more a move costs in the steady state


@dataclass(frozen=True)
class Refinement:
    """A step of training through the closed loop."""

    window_s: float  # of an episode, that one gradient is taken through
    windows: int  # an even number


@dataclass(frozen=True)
class PolePlacement:
    ringing_s: float  # an oscillating pole costs nothing if it loses 2 % of its amplitude in this time
    cost: float  # the error, in top ratios, that a pole's excess radius is worth


@dataclass(frozen=True, eq=False)
class AnnMethod:
    parameters: AnnParameters  # of the law around the net
    episode_s: float  # of a training scenario
    output_scaling: Scaling  # of the net
    balance: Balance
    refinement: Refinement
    poles: PolePlacement


def rig_method(basis: DesignBasis) -> AnnMethod:
    top, period_s, allocation = basis.top_ratio, basis.envelope.sample_time_s, basis.envelope.allocation
    return AnnMethod(
        AnnParameters(
            error_limit=0.45 * top,
            integral_gain=0.25 * period_s,
            integral_band=0.008 * top,
            integral_limit=0.2 * top,
            integral_pause=(0.03 * top) ** -2,
            noise_margin=1.6,
            noise_margin_span=0.04 * top,
            noise_gain=period_s / 3,
            noise_floor=0.002 * top,
            recent_decay=math.exp(-period_s / 4.0),
        ),
        episode_s=60.0,
        output_scaling=Scaling((allocation.low + allocation.high) / 2, allocation.high / 2),
        # The displacements can oscillate together at a constant ratio, so a move costs more in the steady state.
        balance=Balance(overshoot=5.0, off_schedule=0.155, movement=0.22, free_overshoot=0.03, calm_movement=12),
        refinement=Refinement(window_s=6.0, windows=128),
        poles=PolePlacement(ringing_s=0.1, cost=3.0),
    )
