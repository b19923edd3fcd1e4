"""The project file's `[identified]` table, and the campaign's ranges about a fitted machine."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field, field_validator

from swashplate.common.errors import suggest
from swashplate.common.settings import Range, Settings
from swashplate.common.signal import Interval
from swashplate.plant.logs.fingerprint import FINGERPRINT
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES

from .parameters import DEADBAND, ENGINE, THRESHOLD_ERROR, TRANSMISSION, valid_range

_PARAMETERS = {each.key: each for each in (*TRANSMISSION, *ENGINE)}
_DRIFT_SHARE = 0.5  # of the range of ordinary machines: what one machine still covers, with heat, air and age


class Identified(Settings):
    """`identify` writes this table."""

    logs: tuple[str, ...] = ()
    """The names of the logs that were fitted."""
    synthetic: bool = False
    """Whether any of them came from a simulation."""
    fingerprints: tuple[str, ...] = ()
    """Identify the fitted drives, so that `compare` does not validate the model on one of them."""
    intervals: dict[str, Range] = Field(default_factory=dict)
    """The 95 % interval of each fitted value. The campaign varies that value around the fit by this much, but by
    at least half of its default range, since a machine changes with heat and age, and by at most all of it."""

    @field_validator("fingerprints")
    @classmethod
    def _are_whole(cls, fingerprints: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(FINGERPRINT.fullmatch, fingerprints)):
            raise ValueError("one is not as `identify` wrote it. Restore it, or fit again")
        return fingerprints

    @field_validator("intervals")
    @classmethod
    def _are_of_parameters(cls, intervals: dict[str, Range]) -> dict[str, Range]:
        for key in intervals.keys() - _PARAMETERS.keys():
            raise ValueError(f"{key} is not a parameter of a fit. {suggest(key, _PARAMETERS).rstrip('.')}")
        return intervals


def centred_ranges(identified: Identified, parameters: Mapping[str, float]) -> dict[str, Interval]:
    """Each is as wide as the fit's interval, but from half to all of the ordinary range's width."""
    ranges = {}
    for key in MACHINE_RANGES:
        fitted = DEADBAND if key == THRESHOLD_ERROR else key
        if fitted not in identified.intervals:
            continue
        parameter = _PARAMETERS[fitted]
        ordinary = parameter.spreads_between(*MACHINE_RANGES[key])
        width = np.clip(parameter.spreads_between(*identified.intervals[fitted]), _DRIFT_SHARE * ordinary, ordinary)
        ends = np.clip([parameter.moved(parameters[key], side * width / 2) for side in (-1, 1)], *valid_range(key))
        ranges[key] = Interval(*(round(end, 4) for end in ends.tolist()))
    return ranges
