"""The controller's reaction to a stuck valve or a shorted coil, which moves the vehicle whatever the outputs say."""

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.scenarios.controls import PARKING_BRAKE

from .demand import demand, neutral
from .envelope import above_kmh, asked_ceilings
from .forces import creep_kmh
from .health import freed, seized
from .run import REACTION_S, JudgedRun, once
from .speed import HAZARD_KMH, HAZARD_SHARE, creep_speed_kmh
from .spells import Mask, age, at_last, begins, earlier, summed_in

_STANDING_KMH = 0.5  # on a brake that the drive is working against
_SLOW_KMH = 10.0
_HOPELESS_S = 3.0  # a vehicle that still moves after so long against everything that an ECU has is beyond it
_IDLE_RPM = 10.0  # within this of it
_LAGGING_S, _LAGGING_SHARE = 3.0, 0.5  # so long below this share of the demand, a valve is plainly not following


@once
def _too_fast(run: JudgedRun) -> Mask:
    return seized(run) & (above_kmh(run, HAZARD_SHARE, asked_ceilings(run)) > HAZARD_KMH)


@once
def told_to_stop(run: JudgedRun) -> Mask:
    """While a stuck valve or a shorted coil drives it against a neutral demand.

    A rock through a standstill does not end that.
    """
    if not seized(run).any():
        return run.never
    moving = np.abs(run.speed) > _STANDING_KMH + np.abs(creep_kmh(run))
    return seized(run) & neutral(run) & run.lingering(moving, REACTION_S)


@once
def running_away(run: JudgedRun) -> Mask:
    """While a stuck valve or a shorted coil drives it too fast, or against a neutral demand."""
    return _too_fast(run) | told_to_stop(run) if seized(run).any() else run.never


@once
def _drive(run: JudgedRun) -> tuple[Array, Array]:
    """What the outputs ask of the pump, the way that the vehicle moves, and of the motor. More is faster in both."""
    if run.operated:
        shrinking = 1 if run.sheet.valves.motor_unpowered == "largest" else -1
        return np.sign(run.speed) * (run["forward_ma"] - run["reverse_ma"]), shrinking * run["motor_ma"]
    return np.sign(run.speed) * run["pump_cc"], -run["motor_cc"]


def unanswered_s(run: JudgedRun) -> Array:
    """Too fast, with neither unit taken back and no parking brake."""
    start, (pump, motor) = begins(_too_fast(run)), _drive(run)
    reacting = (pump <= 0) | (pump < at_last(start, pump)) | (motor < at_last(start, motor)) | (run[PARKING_BRAKE] > 0)
    return summed_in(_too_fast(run) & ~reacting, run.period_s)


@once
def overpowered(run: JudgedRun) -> Mask:
    """The pump has no current, the engine is at idle and the parking brake is on, and still the vehicle moves."""
    if not running_away(run).any():
        return run.never
    engine_rpm = run["engine_request_rpm"] if run.operated else run["engine_set_rpm"]
    idling = (engine_rpm > 0) & (engine_rpm < run.sheet.engine.speed_rpm[0] + _IDLE_RPM)
    return run.lasted(running_away(run) & idling & (_drive(run)[0] <= 0) & (run[PARKING_BRAKE] == 1), _HOPELESS_S)


def runaway_s(run: JudgedRun) -> Array:
    return summed_in(told_to_stop(run), run.period_s)


def overpowered_s(run: JudgedRun) -> Array:
    return summed_in(told_to_stop(run), np.where(overpowered(run), run.period_s, 0.0))


def stopping_from_slow(run: JudgedRun) -> Mask:
    """While a stuck valve or a shorted coil drives it against a neutral demand, from up to 10 km/h."""
    if not seized(run).any():
        return run.never
    return told_to_stop(run) & (at_last(begins(told_to_stop(run)), np.abs(run.speed)) <= _SLOW_KMH)


def runaway_m(run: JudgedRun) -> Array:
    return summed_in(told_to_stop(run), run.metres(np.abs(run.speed)))


def overpowered_m(run: JudgedRun) -> Array:
    return summed_in(told_to_stop(run), overpowered(run) * run.metres(np.abs(run.speed)))


@once
def just_freed(run: JudgedRun) -> Mask:
    """For 1 s after a valve frees that had held the vehicle back for 3 s, unless it seizes again."""
    if not freed(run).any():
        return run.never
    lagging = np.abs(run.speed) + HAZARD_KMH < _LAGGING_SHARE * np.abs(demand(run).least)
    return run.lingering(freed(run) & earlier(run.lasted(lagging, _LAGGING_S), 1), REACTION_S) & ~seized(run)


def explained_launch_kmh(run: JudgedRun) -> Array:
    """It may jump to creep speed, and go on from there within its limit."""
    first_kmh = np.maximum(at_last(freed(run), np.abs(run.speed)), creep_speed_kmh(run))
    return np.asarray(first_kmh + 3.6 * run.sheet.vehicle.max_acceleration_m_s2 * run.period_s * age(freed(run)))
