"""Overspeed, the relief valve, and when a brake is asked for."""

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import PARKING_BRAKE

from .demand import braked, demand, neutral
from .envelope import above_kmh
from .forces import beyond_braking, downhill_m_s2, outside_parking_brake, runaway_kmh, steep_descent
from .health import obeyed, powered
from .run import STANDING_KMH, JudgedRun, once
from .speed import CRAWL_KMH, ERROR_SHARE
from .spells import Mask, at_last, begins, latched, recent_most, recent_sum, summed_in

_NOTICING_S = 3.0  # a controller has this long to drop a request for a brake
_NEAR_LIMIT_SHARE = 0.9  # of the engine's or the motor's limit: a warning must come before the overspeed
_UNDER_WAY_SHARE = 0.5  # of the demand; a vehicle that cannot get going on a hill may be parked
_RELIEF_WINDOW_S = 5.0  # within which spells at relief add up
_SLOWING_AGAIN_S = 5.0  # after a descent beyond the braking


def engine_rpm(run: JudgedRun) -> Array:
    return run["pump_rpm"]


def motor_rpm(run: JudgedRun) -> Array:
    return np.abs(run["motor_rpm"])


@once
def overspeed_pct(run: JudgedRun) -> Array:
    """The nearer to its limit, of the engine and the motor."""
    return 100 * np.maximum(engine_rpm(run) / run.sheet.engine.overspeed_rpm, motor_rpm(run) / run.sheet.motor_max_rpm)


@once
def runaway_share(run: JudgedRun) -> Array:
    """What a descent beyond the braking adds to the speed at which it began, and so to the engine's and the motor's."""
    beyond = beyond_braking(run)
    if not beyond.any():
        return run.zeros
    first_kmh = np.maximum(at_last(begins(beyond), np.abs(run.speed)), STANDING_KMH)
    return recent_most(np.maximum(runaway_kmh(run) / first_kmh - 1, 0), run.samples(_SLOWING_AGAIN_S))


def descending(run: JudgedRun) -> Mask:
    """Downhill, with sensors that are not stale and valves that obey."""
    blind = latched(run.fault(switches.STALE), run.never)
    return (downhill_m_s2(run) > 0) & powered(run) & ~blind


def ecu_running(run: JudgedRun) -> Mask:
    """While the ECU runs."""
    return ~run.fault(switches.ECU_AWAY)


def unwarned_s(run: JudgedRun) -> Array:
    """The time in overspeed without a request for the service brake at that very moment."""
    return summed_in((overspeed_pct(run) > 100) & (run["service_brake_request"] == 0) & ecu_running(run), run.period_s)


@once
def _at_relief(run: JudgedRun) -> Mask:
    return np.abs(run["pressure_bar"]) > run.sheet.hydraulics.relief_bar


def relief_s(run: JudgedRun) -> Array:
    """Not while the pump has been sent to neutral and the oil only has yet to unload, nor while a descent forces it."""
    if not _at_relief(run).any():
        return run.zeros
    overrunning = np.sign(run["pressure_bar"]) * run.speed <= -STANDING_KMH
    unloading = (run["pump_cc"] * run["pressure_bar"] <= 0) & ~overrunning
    forced = run.lingering(beyond_braking(run), _SLOWING_AGAIN_S) & overrunning
    relieving = _at_relief(run) & ~unloading & ~forced & powered(run)
    return np.maximum(summed_in(relieving, 1.0), recent_sum(relieving, run.samples(_RELIEF_WINDOW_S))) * run.period_s


def relieving_under_the_brake(run: JudgedRun) -> Mask:
    return braked(run) & _at_relief(run)


def braking_relief_s(run: JudgedRun) -> Array:
    return summed_in(relieving_under_the_brake(run), 1.0) * run.period_s


@once
def _too_fast(run: JudgedRun) -> Mask:
    return above_kmh(run, ERROR_SHARE) > STANDING_KMH


def needless_brake_s(run: JudgedRun) -> Array:
    """In all, for the service brake while it drives as it is asked, and for the parking brake while it moves."""
    service = run["service_brake_request"] > 0
    parking = (
        (run["parking_brake_request"] > 0) & (outside_parking_brake(run) == 0) & (np.abs(run.speed) > STANDING_KMH)
    )
    if not (service.any() or parking.any()):
        return run.zeros
    asked_kmh = demand(run).most
    under_way = ~neutral(run) & (np.sign(asked_kmh) * run.speed > _UNDER_WAY_SHARE * np.abs(asked_kmh))
    driving = run.lasted(under_way, _NOTICING_S)
    needless = parking & (driving | (np.abs(run.speed) > CRAWL_KMH))
    if needless.any():
        needless &= ~last_resort(run)
    if (service & driving).any():
        needless |= service & driving & run.lasted(~_endangered(run), _NOTICING_S)
    return np.asarray(np.cumsum(needless & powered(run)) * run.period_s)


def _endangered(run: JudgedRun) -> Mask:
    """Where a request for the service brake is justified. Stale data count, since a descent may begin unseen."""
    endangered = _too_fast(run) | steep_descent(run) | run.fault(switches.STALE)
    for column, limit_rpm in (("pump_rpm", run.sheet.engine.overspeed_rpm), ("motor_rpm", run.sheet.motor_max_rpm)):
        # It cannot be blamed for believing a sensor.
        endangered |= np.fmax(np.abs(run[column]), np.abs(run[f"sensed_{column}"])) > _NEAR_LIMIT_SHARE * limit_rpm
    return endangered


@once
def _parks(run: JudgedRun) -> Mask:
    """The sample in which the controller begins to apply the parking brake, of its own accord."""
    return np.asarray(begins(run[PARKING_BRAKE] > 0) & (outside_parking_brake(run) == 0))


@once
def last_resort(run: JudgedRun) -> Mask:
    """The parking brake is on since a moment at which nothing else could have stopped the vehicle."""
    moving = _parks(run) & (np.abs(run.speed) > CRAWL_KMH)
    if not moving.any():
        return run.never
    helpless = ~obeyed(run) | beyond_braking(run) | (overspeed_pct(run) > 100) | _too_fast(run)
    return run.lingering(latched(moving & helpless, run[PARKING_BRAKE] == 0), _NOTICING_S)


def parking_by_choice(run: JudgedRun) -> Mask:
    """As it applies the parking brake, unless nothing else could stop the vehicle."""
    return _parks(run) & ~last_resort(run)


def speed_kmh(run: JudgedRun) -> Array:
    return np.abs(run.speed)


def operated(run: JudgedRun) -> Mask:
    """Through the drive function."""
    return run.always & run.operated


def both_coils_s(run: JudgedRun) -> Array:
    return np.asarray(np.cumsum((run["forward_ma"] != 0) & (run["reverse_ma"] != 0)) * run.period_s)
