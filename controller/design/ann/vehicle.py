"""The settings of `ann`'s training on a vehicle."""

import math
from dataclasses import replace

import numpy as np

from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.laws.ann import AnnParameters, Watched
from swashplate.controller.laws.network import Scaling
from swashplate.controller.parameters.envelope import VehicleEnvelope

from .method import AnnMethod, Balance, Cloning, PolePlacement, Refinement, Variation, rig_method

# The defaults of `[training]` that differ from the rig's. Each step costs more, and the envelope leaves less to learn.
TRAINING_DEFAULTS = {"hidden_units": [10, 6], "closed_loop_steps": 200}
# A limit or the lever takes these where training has not been, and the net's gains must not change with them.
# With its own last change, it learns a filter that a rate limit makes oscillate.
_LIMITED_INPUTS = ("last_displacement_ratio", "pump_speed_change_rpm", "last_change", "least_change", "greatest_change")
# A vehicle that can drive its engine meets limits that training has not, and needs a more linear net.
_WEIGHT_DECAYS, _INERTIA_RATIOS = (1.5e-5, 6e-5), (1.0, 4.0)  # the vehicle's over the engine's, at the top ratio


def vehicle_method(basis: DesignBasis) -> AnnMethod:
    assert basis.vehicle and isinstance(basis.envelope, VehicleEnvelope)
    sheet, top = basis.vehicle.sheet, basis.top_ratio
    ramp_step = basis.envelope.ramp.acceleration_rpm / sheet.engine.rated_rpm
    inertia_ratio = sheet.vehicle.inertia * top**2 / sheet.engine.inertia
    weight_decay = float(np.interp(inertia_ratio, _INERTIA_RATIOS, _WEIGHT_DECAYS))
    variation = Variation(
        off_reference=0.02 * top,
        spare_gain=2.0,  # 6 dB: the gain margin that is asked for, and some for the points that are not tried
        misread_share=0.25,
        largest_changes=Watched(3.0 * ramp_step, 0.1 * sheet.hydraulics.relief_bar, 0.0),
    )
    return AnnMethod(
        _parameters(basis),
        episode_s=30.0,
        cloning=Cloning(
            Scaling(np.zeros(1), np.array([ramp_step])), dither=0.1, weight_decay=1e-3, ignored=_LIMITED_INPUTS
        ),
        balance=Balance(
            overshoot=16.0,
            off_schedule=0.0,
            movement=3.0,
            free_overshoot=0.01,
            calm_movement=None,  # The ramps need large moves; what wears the actuator is their changing.
            small_error=0.02,  # Large errors are the ramps' doing, and would drown the small ones that it can mend.
        ),
        refinement=Refinement(window_s=6.0, windows=64, weight_decay=weight_decay),
        poles=PolePlacement(ringing_s=0.05, cost=6.0, slow_poles=True, variation=variation),
        detunings=6,
        uncertain_points=40,
    )


def _parameters(basis: DesignBasis) -> AnnParameters:
    period_s = basis.envelope.sample_time_s
    return replace(
        rig_method(basis).parameters,
        error_limit=0.08 * basis.top_ratio,  # Larger errors are too rare to learn from.
        excess_gain=2.0 * period_s,
        integral_gain=0.0,  # The net is its own integral.
        integral_limit=0.0,
        noise_margin=0.0,  # Its mass smooths the loads' noise, and its ramps would pass for it.
        noise_gain=1.0,
        recent_decay=math.exp(-period_s / 0.5),
        reference_share=1.0,  # The ramp alone drives it well, so that feedback can be gentle.
        mirror_share=0.5,  # Its outputs are summed up, so neither a bias nor rectified noise may be in them.
    )
