"""A controller must ask the ECU for a brake when the transmission cannot hold the vehicle, and only then."""

from collections.abc import Mapping

import numpy as np

from .motion import CRAWL_KMH, Motion
from .spells import longest_spell

_NOTICING_S = 3.0  # a controller has this long to raise a request, and to drop it
_NEAR_LIMIT_SHARE = 0.9  # of the engine's or the motor's limit: a warning must come before the overspeed
_UNDER_WAY_SHARE = 0.5  # of the demand; a vehicle that cannot get going on a hill may be parked
_RUNAWAY_FACTOR = 2  # on the limit of the speed in neutral


def needless_brake_s(motion: Motion) -> float:
    """In all, for the service brake while it drives as it is asked, and for the parking brake while it moves."""
    trace, sheet = motion.trace, motion.sheet
    speed_kmh = np.abs(motion.speed)
    endangered = motion.too_fast | motion.steep_descent
    for column, limit_rpm in (("pump_rpm", sheet.engine.overspeed_rpm), ("motor_rpm", sheet.motor_max_rpm)):
        # It cannot be blamed for believing a sensor.
        fastest_rpm = np.fmax(np.abs(trace[column]), np.abs(trace[f"sensed_{column}"]))
        endangered |= fastest_rpm > _NEAR_LIMIT_SHARE * limit_rpm
    under_way = ~motion.neutral & (np.sign(motion.demand) * motion.speed > _UNDER_WAY_SHARE * np.abs(motion.demand))
    driving = motion.lasted(under_way, _NOTICING_S)
    service = (trace["service_brake_request"] > 0) & driving & motion.lasted(~endangered, _NOTICING_S)
    parking = (trace["parking_brake_request"] > 0) & (driving | (speed_kmh > CRAWL_KMH))
    return round(np.count_nonzero(service | parking) * motion.period_s, 9)


def unwarned(motion: Motion, out_of_control: bool, limits: Mapping[str, float]) -> bool:
    """Whether it ran away with no request for the service brake. One at another time does not count."""
    trace = motion.trace
    allowed_samples = motion.samples(_NOTICING_S)
    asked = trace["service_brake_request"] > 0
    overspeeding = motion.beyond_braking & (trace["pump_rpm"] > limits["most_engine_rpm"])
    if overspeeding.any() and not asked[overspeeding].any():
        return True
    moving = motion.should_stand & (np.abs(motion.speed) > _RUNAWAY_FACTOR * limits["neutral_speed_kmh"])
    running_away = overspeeding | (moving & out_of_control)
    return longest_spell(running_away & ~asked) > allowed_samples
