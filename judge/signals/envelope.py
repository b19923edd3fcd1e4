"""How fast the vehicle may be, either way: the demand, falling as slowly as a vehicle may follow it."""

import numpy as np

from swashplate.common.units import Array

from .demand import NEUTRAL_KMH, demand, neutral
from .forces import beyond_braking, creep_kmh, runaway_kmh, spare_braking_m_s2, unshaken
from .health import obeyed
from .run import REACTION_S, STANDING_KMH, WAYS, JudgedRun, once
from .spells import Mask, earlier, falling_slowly, latched

LEISURELY_SHARE, SPARE_SHARE = 0.25, 0.4  # of its limit, and of its spare force: how slowly it may follow a demand
Ceilings = dict[int, Array]  # by way; each is at least 0


def _ceilings(run: JudgedRun, explained_kmh: Array) -> Ceilings:
    """A vehicle that has stopped may not set off again under what is left of one."""
    stood = run.lasted(neutral(run) & (np.abs(run.speed) < STANDING_KMH), REACTION_S)
    moving = ~latched(stood, ~neutral(run) | (explained_kmh > STANDING_KMH))
    fastest = LEISURELY_SHARE * run.sheet.vehicle.max_deceleration_m_s2
    falls = 3.6 * run.period_s * np.minimum(np.maximum(SPARE_SHARE * spare_braking_m_s2(run), 0), fastest)

    def ceiling(way: int) -> Array:
        allowed = np.maximum(way * demand(run).most, explained_kmh * (way * run.speed > 0))
        if not allowed.any():
            return allowed
        return np.maximum(allowed, earlier(falling_slowly(allowed, falls), run.samples(REACTION_S)) * moving)

    return {way: ceiling(way) for way in WAYS}


@once
def asked_ceilings(run: JudgedRun) -> Ceilings:
    """The ceilings that follow from the controls, and from a descent that nothing can hold."""
    return _ceilings(run, runaway_kmh(run))


@once
def ceilings(run: JudgedRun) -> Ceilings:
    """They also fall from wherever a valve that did not obey has left the vehicle."""
    if obeyed(run).all():
        return asked_ceilings(run)
    return _ceilings(run, np.maximum(runaway_kmh(run), np.abs(run.speed) * ~obeyed(run)))


@once
def ceiling(run: JudgedRun) -> Array:
    """The ceiling in the direction of travel."""
    return np.where(run.speed >= 0, *ceilings(run).values())


def _stands_under(run: JudgedRun, own: Ceilings) -> Mask:
    return run.lasted(np.maximum(*own.values()) < NEUTRAL_KMH, REACTION_S) & ~beyond_braking(run)


@once
def should_stand(run: JudgedRun) -> Mask:
    return _stands_under(run, ceilings(run))


def asked_to_stand(run: JudgedRun) -> Mask:
    """As `should_stand`, but by the controls alone, whatever the valves do."""
    return should_stand(run) if obeyed(run).all() else _stands_under(run, asked_ceilings(run))


def above_kmh(run: JudgedRun, share: float, own: Ceilings | None = None) -> Array:
    """Either way, beyond this share of the ceiling. Leakage explains a creep downhill that nothing asks for."""
    excesses = []
    for way, most_kmh in (own or ceilings(run)).items():
        excess_kmh = way * run.speed - (1 + share) * most_kmh
        if creep_kmh(run).any():
            excess_kmh -= np.maximum(way * creep_kmh(run), 0) * (most_kmh < NEUTRAL_KMH)
        excesses.append(unshaken(run, excess_kmh))
    return np.maximum(*excesses)
