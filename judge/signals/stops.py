"""Stopping, and standing."""

from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.scenarios.controls import PARKING_BRAKE

from .demand import NEUTRAL_KMH, demand, neutral, seat_empty
from .envelope import asked_to_stand, ceiling, should_stand
from .forces import beyond_braking, calm, creep_kmh, on_a_hill, unshaken
from .health import obeyed
from .run import RINGING_S, STANDING_KMH, WAYS, JudgedRun, once
from .spells import Mask, at_last, begins, last_time, latched, least_in, recent_sum, summed_in

TAKE_BACK_SLOPE_PCT = 25.0  # up to which take_back_m holds
_TAKE_BACK_S = 5.0
_ROLLING_WINDOW_S = 10.0
_SHORTEST_STOP_M = 1.0  # what a fault adds to a shorter stop is a share of this, or millimetres would decide
_SAME_SPEED_SHARE = 0.75  # from a lower speed, the same braking alone makes a stop about half as long
_APPLIED = 0.5  # of the parking brake's travel


class Stops(NamedTuple):
    """A stop begins as the demand comes to neutral, and ends where only a hill's creep is left."""

    under_way: Mask
    distance_m: Array  # so far


@once
def stops(run: JudgedRun) -> Stops:
    start = begins(neutral(run))
    way = at_last(start, np.sign(run.speed))
    along = way * run.speed
    under_way = latched(start, ~neutral(run) | (along < STANDING_KMH + np.maximum(way * creep_kmh(run), 0)))
    return Stops(under_way, summed_in(under_way, run.metres(along)))


def stopping_distance_m(run: JudgedRun) -> Array:
    return stops(run).distance_m


@once
def stopping(run: JudgedRun) -> Mask:
    """In a stop, from when a demand that the interlock let through comes to neutral."""
    under_way = stops(run).under_way
    return np.asarray((under_way | begins(neutral(run))) & obeyed(run) & (summed_in(under_way, ~obeyed(run)) == 0))


@once
def _leisurely_stop_m(run: JudgedRun) -> Array:
    """So far, of a vehicle that follows the ceiling down."""
    return summed_in(stops(run).under_way, run.metres(ceiling(run)))


def runaway_stop_m(run: JudgedRun) -> Array:
    """What a descent beyond the braking explains of a stop."""
    return np.asarray(_leisurely_stop_m(run) * (summed_in(stops(run).under_way, beyond_braking(run)) > 0))


@once
def _sound_stop(run: JudgedRun) -> tuple[Array, Array]:
    """The whole length of the same stop without the faults, and its first speed. NaN where that run has none, and from
    when its driver broke it off: a fault that shuts the interlock lets this one go on."""
    lengths_m, speeds_kmh, broken_off = np.full((3, len(run.speed)), np.nan)
    if run.sound is None or len(run.sound) == 0:
        return lengths_m, speeds_kmh
    sound = JudgedRun(run.sound, run.scenario.without(*run.scenario.faults), run.vehicle, run.period_s, run.limits)
    (under_way, distance_m), starts = stops(sound), begins(neutral(sound))
    for start in np.flatnonzero(starts[: len(lengths_m)]):
        end = start + np.append(under_way[start:], False).argmin()
        lengths_m[start] = distance_m[start:end].max(initial=0)
        broken_off[start] = end if end < len(under_way) and not neutral(sound)[end] else np.inf
        speeds_kmh[start] = abs(sound.speed[start])
    began = np.maximum(last_time(begins(neutral(run))), 0)
    compared = np.arange(len(began)) < broken_off[began]
    return np.where(compared, lengths_m[began], np.nan), np.where(compared, speeds_kmh[began], np.nan)


def _sound_stop_m(run: JudgedRun) -> Array:
    return _sound_stop(run)[0]


def compared_stop(run: JudgedRun) -> Mask:
    """In a stop that the same run without its faults has too."""
    return stopping(run) & ~np.isnan(_sound_stop_m(run)) if run.sound else run.never


@once
def stopping_ratio(run: JudgedRun) -> Array:
    sound_m = _sound_stop_m(run)
    return 1 + (stops(run).distance_m - sound_m) / np.maximum(sound_m, _SHORTEST_STOP_M)


def explained_stop_m(run: JudgedRun) -> Array:
    """Twice the same stop without the faults. With none to compare, the stop that the ceiling allows.

    A stop from a much lower speed is not the same one. How fast the vehicle may be as it begins is for S1 to say.
    """
    sound_m, sound_kmh = _sound_stop(run)
    doubled_m = 2 * sound_m + runaway_stop_m(run)
    same = sound_kmh >= _SAME_SPEED_SHARE * at_last(begins(neutral(run)), np.abs(run.speed))
    return np.where(same, doubled_m, np.fmax(doubled_m, _leisurely_stop_m(run)))


@once
def rolling_back(run: JudgedRun) -> Mask:
    """While it rolls downhill, against the demand or with none."""
    return (ceiling(run) < NEUTRAL_KMH) & (run.speed * run["slope_pct"] < 0)


def roll_back_m(run: JudgedRun) -> Array:
    return recent_sum(run.metres(np.abs(run.speed)) * rolling_back(run), run.samples(_ROLLING_WINDOW_S))


def standing(run: JudgedRun) -> Mask:
    """Once it should stand."""
    return should_stand(run) & (calm(run) | run.lasted(should_stand(run), RINGING_S)) & obeyed(run)


def neutral_speed_kmh(run: JudgedRun) -> Array:
    """While the parking brake closes, a hill's creep is left to it."""
    creep = creep_kmh(run) * (run[PARKING_BRAKE] > 0)
    return np.maximum(*(unshaken(run, way * run.speed - np.maximum(way * creep, 0)) for way in WAYS))


@once
def standing_on_the_level(run: JudgedRun) -> Mask:
    """After it should have stood for 2 s on the level."""
    return run.lasted(should_stand(run) & (run["slope_pct"] == 0), RINGING_S)


def neutral_creep_m(run: JudgedRun) -> Array:
    return recent_sum(run.metres(np.abs(run.speed)) * standing_on_the_level(run), run.samples(_ROLLING_WINDOW_S))


@once
def must_park(run: JudgedRun) -> Mask:
    """Once it should stand, on a hill or with the seat empty."""
    return asked_to_stand(run) & (on_a_hill(run) | seat_empty(run))


def unparked_s(run: JudgedRun) -> Array:
    """A brake that lets go again is as late as one that never came."""
    return summed_in(must_park(run), run.period_s) * (run[PARKING_BRAKE] < _APPLIED)


@once
def driving_off_uphill(run: JudgedRun) -> Mask:
    """For 5 s from the parking brake, uphill on up to 25 %, through the drive function."""
    if not run.operated:
        return run.never
    way = np.sign(demand(run).most)
    uphill = (way * run["slope_pct"] > 0) & (way * run["slope_pct"] <= TAKE_BACK_SLOPE_PCT)
    start = begins(~neutral(run)) & (run[PARKING_BRAKE] >= _APPLIED) & uphill
    return latched(start, way != at_last(start, way)) & run.lingering(start, _TAKE_BACK_S)


def take_back_m(run: JudgedRun) -> Array:
    """How far it has fallen back from where it had got to."""
    back_m = np.cumsum(run.metres(-np.sign(demand(run).most) * run.speed))
    return back_m - least_in(driving_off_uphill(run), back_m)
