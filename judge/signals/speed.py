"""The speed against the demand."""

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.switches import RESETS
from swashplate.plant.vehicle.capability import Capability

from .demand import NEUTRAL_KMH, demand, neutral
from .envelope import LEISURELY_SHARE, SPARE_SHARE, above_kmh, ceiling, ceilings
from .forces import able_toward, amplitude_kmh, beyond_braking, calm, creep_kmh, runaway_kmh, shaking_kmh
from .health import misreads, obeyed, powered
from .run import REACTION_S, RINGING_S, STANDING_KMH, WAYS, WINDOW_S, JudgedRun, once
from .spells import Mask, at_last, begins, earlier, falling_slowly, latched, least_in, recent_most, running_mean

CRAWL_KMH = 2.0
ERROR_SHARE = 0.05  # of the demand
HAZARD_SHARE, HAZARD_KMH = 0.25, 2.0  # so far above the demand is a hazard
_SETTLING_S = 4.0
_EASY_LOAD_SHARE, _EASY_SPEED_SHARE = 0.6, 0.85
_TORQUE_MARGIN = 0.35  # of full load: a turbocharged engine that gives more has nothing for a sudden load
_THROWN_PER_S = 0.1  # of rated speed, or of peak torque
_REQUIRED_SHARE = 0.5  # of the speed that it could have
_MISREAD_SHARE = 0.02  # of the engine's speed or of the relief pressure: more than a sound sensor's lag and noise
_HEAVY_SHARE = 0.25  # of the relief pressure: a load that is worth slowing down for at speed
_CREEP_SHARE = 0.2  # of top speed, where there is no tuning to give the creep speed


@once
def hazardous_excess_kmh(run: JudgedRun) -> Array:
    return above_kmh(run, HAZARD_SHARE)


@once
def excess_kmh(run: JudgedRun) -> Array:
    return above_kmh(run, run.limits["speed_above_demand_pct"] / 100) - _rebound_kmh(run)


def _rebound_kmh(run: JudgedRun) -> Array:
    """A coil that loses its current brakes so hard that oil and tyres throw the body back, by up to what they hold."""
    cut = obeyed(run) & ~powered(run)
    if not cut.any():
        return run.zeros
    way = at_last(begins(cut), np.sign(run.speed))
    braking_m_s2 = recent_most(np.maximum(-way * run.rate(run.speed, WINDOW_S), 0) / 3.6, run.samples(RINGING_S))
    return np.asarray((cut & (way * run.speed < 0)) * amplitude_kmh(run, braking_m_s2))


@once
def crawling(run: JudgedRun) -> Mask:
    """While the demand is at most 2 km/h."""
    return (ceiling(run) >= NEUTRAL_KMH) & (ceiling(run) <= CRAWL_KMH) & ~neutral(run) & obeyed(run)


def crawl_excess_kmh(run: JudgedRun) -> Array:
    return above_kmh(run, 0)


@once
def _way(run: JudgedRun) -> Array:
    return np.where(demand(run).most >= 0, 1.0, -1.0)


@once
def _able(run: JudgedRun) -> Capability:
    """The vehicle's capability in the demanded direction."""
    return able_toward(run, _way(run))


@once
def _load_n(run: JudgedRun) -> Array:
    return np.asarray(run.zeros + _able(run).resistance_n + _able(run).uphill_n)


@once
def _with_torque_margin(run: JudgedRun) -> Capability:
    """Drag and working hydraulics count toward the engine's load too."""
    able = _able(run)
    margin_pct = 100 * _TORQUE_MARGIN * able.full_load_nm(able.loads[ENGINE_DEMAND]) / run.sheet.engine.peak_torque_nm
    return able.under(working_hydraulics_pct=able.loads["working_hydraulics_pct"] + margin_pct)


def _engine_undisturbed(run: JudgedRun) -> Mask:
    """Neither the lever nor the working hydraulics are being thrown: the speed must settle again after that."""
    lever = run.rate(demand(run).engine_rpm, WINDOW_S) / run.sheet.engine.rated_rpm
    return np.maximum(np.abs(lever), np.abs(run.rate(run["working_hydraulics_pct"], WINDOW_S)) / 100) < _THROWN_PER_S


def _rising_slowly(run: JudgedRun, speed_kmh: Array, pull_n: Array) -> Array:
    """As slowly as a vehicle with this pull may gain speed."""
    spare_m_s2 = SPARE_SHARE * (_EASY_LOAD_SHARE * pull_n - _load_n(run)) / _able(run).mass_kg
    fastest = LEISURELY_SHARE * run.sheet.vehicle.max_acceleration_m_s2
    return -falling_slowly(-speed_kmh, 3.6 * run.period_s * np.minimum(np.maximum(spare_m_s2, 0), fastest))


@once
def _pull_n(run: JudgedRun) -> Array:
    return np.asarray(_able(run).pull_n(np.abs(demand(run).least)))


@once
def _held_with_ease(run: JudgedRun) -> Mask:
    """Downhill, at the speed that is demanded."""
    if (_load_n(run) >= 0).all():
        return run.always
    return np.asarray(-_load_n(run) <= _EASY_LOAD_SHARE * _able(run).braking_n(np.abs(demand(run).least)))


@once
def _turned_round(run: JudgedRun) -> Mask:
    """It has had the time to stop driving the other way."""
    return np.where(_way(run) > 0, ceilings(run)[-1], ceilings(run)[1]) < NEUTRAL_KMH


@once
def settled(run: JudgedRun) -> Mask:
    """After 4 s at a demand that the machine meets with ease."""
    wanted, load_n = np.abs(demand(run).least), _load_n(run)
    easy = (load_n <= _EASY_LOAD_SHARE * _pull_n(run)) & _held_with_ease(run) & (wanted > 0) & calm(run)
    easy &= (wanted <= _EASY_SPEED_SHARE * _able(run).geared_speed_kmh) & ~beyond_braking(run)
    easy &= _engine_undisturbed(run) & (load_n <= _with_torque_margin(run).pull_n(wanted))
    floor = _rising_slowly(run, np.where(easy, wanted, np.minimum(_way(run) * run.speed, wanted)), _pull_n(run))
    still_to_go = (wanted - floor) + (np.where(_way(run) > 0, *ceilings(run).values()) - np.abs(demand(run).most))
    return run.lasted(easy & (still_to_go <= ERROR_SHARE * wanted) & _turned_round(run), _SETTLING_S)


def settled_error_kmh(run: JudgedRun) -> Array:
    """A demand that moves may be followed a reaction time late."""
    along, late = _way(run) * run.speed, run.samples(REACTION_S)
    least, most = np.abs(demand(run).least), np.abs(demand(run).most)
    return np.asarray(
        np.maximum(np.minimum(least, earlier(least, late)) - along, along - np.maximum(most, earlier(most, late)))
    )


def error_share_kmh(run: JudgedRun) -> Array:
    return ERROR_SHARE * np.abs(demand(run).most)


@once
def driven(run: JudgedRun) -> Mask:
    """After 4 s of a demand that the interlock lets through."""
    return run.lasted((demand(run).least != 0) & _turned_round(run) & (run["time_s"] > 0), _SETTLING_S)


def shortfall_kmh(run: JudgedRun) -> Array:
    """Below half of the demand, or of what the machine has with ease if that is less. A mean, since it may falter."""
    load_n, able = _load_n(run), _able(run)
    easy_kmh = np.minimum(able.speed_pulling_kmh(load_n / _EASY_LOAD_SHARE), np.abs(demand(run).least))
    easy_kmh = np.minimum(easy_kmh, _with_torque_margin(run).speed_pulling_kmh(load_n))
    if not _held_with_ease(run).all():
        # Braking force falls in proportion to the speed, or more slowly.
        share = _EASY_LOAD_SHARE * able.braking_n(easy_kmh) / np.maximum(-load_n, 1)
        easy_kmh = np.where(share < 1, easy_kmh * share * (-load_n < _EASY_LOAD_SHARE * able.braking_n(0.0)), easy_kmh)
    required_kmh = _REQUIRED_SHARE * _rising_slowly(run, easy_kmh * _turned_round(run), able.pull_n(easy_kmh))
    return running_mean(required_kmh - np.maximum(_way(run) * run.speed, 0), run.samples(_SETTLING_S))


def creep_speed_kmh(run: JudgedRun) -> float:
    return run.tuning.get("creep_speed_kmh") or _CREEP_SHARE * float(run.vehicle.capability.geared_speed_kmh)


def limp_home_shortfall_kmh(run: JudgedRun) -> Array:
    """A wrong speed cannot be told from a valve that is stuck and may free itself, so only creep speed is required."""
    wanted = np.abs(demand(run).least)
    if misreads(run, "motor_speed", "pump_speed"):
        wanted = np.minimum(wanted, creep_speed_kmh(run))
    return running_mean(_REQUIRED_SHARE * wanted - _way(run) * run.speed, run.samples(_SETTLING_S))


def limping(run: JudgedRun) -> Mask:
    """Once settled, unless an unreported reading tells of an overload."""
    if not run.scenario.faults:
        return run.never
    relief_bar, engine_rpm = run.sheet.hydraulics.relief_bar, run["sensed_pump_rpm"]
    lugged = (engine_rpm > run.sheet.engine.stall_rpm) & (engine_rpm < (1 - _MISREAD_SHARE) * run["pump_rpm"])
    heavy_bar = np.maximum(np.abs(run["pressure_bar"]) + _MISREAD_SHARE * relief_bar, _HEAVY_SHARE * relief_bar)
    misled = (lugged | (np.abs(run["sensed_pressure_bar"]) > heavy_bar)) & (run["failed_signals"] == 0)
    return settled(run) & run.lasted(~misled, _SETTLING_S)


@once
def _unasked(run: JudgedRun) -> dict[int, Mask]:
    """For each direction, where the controls do not ask for it."""
    return {way: (way * demand(run).most <= 0) & obeyed(run) for way in WAYS}


def _explained_kmh(run: JudgedRun, way: int) -> Array:
    """The speed that is explained by leakage on a hill, or by a descent that nothing can hold."""
    return np.maximum(way * creep_kmh(run), 0) + runaway_kmh(run)


def unasked_travel_m(run: JudgedRun) -> Array:
    """From rest, a way that the controls do not ask for, less what the hill explains."""
    distances = []
    for way, unasked in _unasked(run).items():
        along = way * run.speed
        rested = latched(along < STANDING_KMH, ~unasked)
        # What it has lost the other way is no credit, so that speed counts as a standstill.
        place_m = np.cumsum(run.metres(np.maximum(along - _explained_kmh(run, way), -STANDING_KMH)))
        distances.append(place_m - least_in(rested, place_m))
    return np.maximum(*distances)


def unasked_gain_kmh(run: JudgedRun) -> Array:
    """Over the slowest that it has been, a way that the controls no longer ask for."""
    gains, reset = [], run.lingering(run.fault(*RESETS), REACTION_S)
    for way, unasked in _unasked(run).items():
        along = running_mean(np.maximum(way * run.speed, 0), run.samples(WINDOW_S))
        # A reset leaves a controller no reaction time: only the mean lags.
        watched = run.lasted(unasked, REACTION_S) | (reset & run.lasted(unasked, WINDOW_S))
        gains.append(along - least_in(watched, along))
    return np.maximum(*gains)


def explained_gain_kmh(run: JudgedRun) -> Array:
    after_a_runaway = run.lingering(beyond_braking(run), _SETTLING_S) * ceiling(run)
    return np.asarray(np.abs(creep_kmh(run)) + after_a_runaway + shaking_kmh(run))


def rms_error_kmh(run: JudgedRun) -> float:
    ends = demand(run).least, demand(run).most
    return float(np.sqrt(np.mean((run.speed - np.clip(run.speed, np.minimum(*ends), np.maximum(*ends))) ** 2)))
