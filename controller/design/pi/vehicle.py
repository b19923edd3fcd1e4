"""What only a vehicle's `pi` has: a gain schedule, and margins on uncertain machines."""

from collections.abc import Iterable

import numpy as np

from swashplate.controller.design.robustness import Feedback, StrainedPlant
from swashplate.controller.laws.mpc import Outputs
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.parameters.envelope import Envelope, VehicleEnvelope
from swashplate.controller.parameters.observer import reaction_s
from swashplate.plant.vehicle.vehicle import Vehicle

from .method import PiMethod

_PAUSING_SHARE = 0.25  # of the acceleration, at which the integral action is halved


def vehicle_method(vehicle: Vehicle, envelope: Envelope) -> PiMethod:
    assert isinstance(envelope, VehicleEnvelope)
    lag_s = reaction_s(vehicle.sheet, envelope.sample_time_s)
    lag_rpm = envelope.ramp.acceleration_rpm * lag_s / envelope.sample_time_s
    pause = _PAUSING_SHARE * lag_rpm / vehicle.sheet.engine.rated_rpm
    return PiMethod(
        trial_s=100.0,
        accepted_overshoot_pct=10.0,
        lag_s=lag_s,
        per_knee=1 / vehicle.plant.actuators.knee,
        per_pause=1 / pause,
    )


def has_margins(design: PiDesign, plants: Iterable[StrainedPlant]) -> bool:
    return all(each.is_stable_under(_feedback(design, each.plant.ratio)) for each in plants)


def _feedback(design: PiDesign, ratio: float) -> Feedback:
    """Its state is the integral, and the command."""
    pi, error = design.parameters, -np.array(Outputs(0, 0, ratio=1))
    ki = pi.ki / max(pi.per_knee * abs(ratio), 1)
    (high,), (manipulated,) = design.envelope.allocation.high, pi.manipulated
    slope = np.interp(ratio, pi.ratio, np.gradient(manipulated, pi.ratio)) / high
    integral_kept = 1.0 if ki else 0.0  # Without integral action it is a constant, and no pole.
    return Feedback(np.array([[integral_kept, 0], [slope, 0]]), np.array([ki * error, slope * pi.kp * error]))
