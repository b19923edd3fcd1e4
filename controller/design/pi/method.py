"""The settings of `pi`'s design that are not in the project file."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PiMethod:
    trial_s: float  # the length of a run that gains are tried on
    accepted_overshoot_pct: float
    # The gain schedule: see PiParameters.
    lag_s: float = 0.0
    per_knee: float = 0.0
    per_pause: float = 0.0


RIG = PiMethod(trial_s=200.0, accepted_overshoot_pct=math.inf)  # Without ramps, no gains prevent overshoot.
