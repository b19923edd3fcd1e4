"""What the controls ask for, by the judge's own pedal map. Nothing that a controller says of itself is used.

The map is that of docs/design/drive-function.md. Where that leaves a controller some freedom, as in when a
debounced switch acts, the demand is an interval: the vehicle may drive at `most`, and must drive at `least`.
"""

from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE
from swashplate.plant.scenarios.controls import CALIBRATE, SERVICE_BRAKE
from swashplate.plant.scenarios.switches import RESETS

from .health import UNHARMED, in_health, misreads
from .run import JudgedRun, once
from .spells import Mask, at_last, begins, earlier, latched, least_in, recent_most, without_single_samples

NEUTRAL_KMH = 0.01  # a smaller demand asks for a stop
_DEAD_TRAVEL_PCT = 3.0  # at each end of a pedal
_SLOWEST_KMH = 0.3  # what the first touch of the pedal asks for
_SEAT_S = 1.0  # for so long, a driver may only be bouncing
_UNLOCKING_S = 0.75  # with the controls at rest for so long, the interlock has surely opened
_OIL_BAND_K = 10.0
_IDLE_BAND = 1 / 3  # of the way to rated speed, over which the limit at idle fades
_CRUISE_DOUBT_KMH = 0.3  # in the speed that cruise takes hold of
_LEVER_S = 5.0  # by when a lever that was pulled back has surely slowed the engine
_ROUNDING = 1e-3


class Demand(NamedTuple):
    """Signed, in km/h."""

    most: Array
    least: Array
    meant: Array  # what the driver holds, before the vehicle shakes the foot; a ratio, where that is the demand
    engine_rpm: Array  # the least that the controls ask of the engine


@once
def demand(run: JudgedRun) -> Demand:
    return _by_the_controls(run) if run.operated else _by_a_reference(run)


@once
def neutral(run: JudgedRun) -> Mask:
    return np.asarray(demand(run).most == 0)


@once
def braked(run: JudgedRun) -> Mask:
    """While the driver brakes, through the drive function."""
    return (_travel(run[SERVICE_BRAKE]) > _ROUNDING) | (run["parking_switch"] > 0) if run.operated else run.never


@once
def seat_empty(run: JudgedRun) -> Mask:
    return without_single_samples(run["seat"]) == 0 if run.operated else run.never


def _by_a_reference(run: JudgedRun) -> Demand:
    """A ratio is a speed at the engine's actual speed. After a reset nothing is asked until it has been in neutral."""
    lever_rpm = run[ENGINE_DEMAND]
    if run.scenario.speed_reference:
        meant = by_lever = kmh = run["speed_ref_kmh"]
    else:
        meant = run["ratio_ref"]
        by_lever, kmh = (meant * rpm / run.sheet.vehicle.rpm_per_kmh for rpm in (lever_rpm, run["pump_rpm"]))
    # By the lever, so that a stop begins in the same sample whatever the controller does to the engine.
    asks = np.abs(by_lever) >= NEUTRAL_KMH
    if (reset := run.fault(*RESETS)).any():
        asks &= ~latched(reset, ~asks & ~reset)
    kmh = np.where(asks, kmh, 0.0)
    return Demand(kmh, kmh, meant, lever_rpm)


def _travel(pedal_pct: Array) -> Array:
    return np.minimum(np.maximum((pedal_pct - _DEAD_TRAVEL_PCT) / (100 - 2 * _DEAD_TRAVEL_PCT), 0), 1)


def _along_curve(pedal_pct: Array, half_pedal_pct: Array | float) -> Array:
    """The parabola from 0 to 1 that has this value at half travel."""
    travel = _travel(pedal_pct)
    return travel + (half_pedal_pct - 50) / 25 * travel * (1 - travel)


def _by_the_controls(run: JudgedRun) -> Demand:
    tuning, engine = run.tuning, run.sheet.engine
    direction = without_single_samples(run["direction"])
    automotive, creep = (without_single_samples(run[name]) > 0 for name in ("automotive", "creep"))
    pedals = run["drive_pedal_pct"], run["shaken_pedal_pct"]
    lighter, heavier = np.minimum(*pedals), np.maximum(*pedals)
    by_pedal_rpm = _along_curve(lighter, tuning["engine_half_pedal_pct"]) * (engine.rated_rpm - engine.speed_rpm[0])
    engine_rpm = np.where(automotive, engine.speed_rpm[0] + by_pedal_rpm, run["engine_lever_rpm"])

    full_kmh = np.where(direction < 0, tuning["reverse_speed_kmh"], tuning["forward_speed_kmh"])
    full_kmh = np.where(creep, np.minimum(full_kmh, tuning["creep_speed_kmh"]), full_kmh)
    half_pedal_pct = np.where(automotive, tuning["automotive_half_pedal_pct"], tuning["work_half_pedal_pct"])
    most, least, meant = (full_kmh * _along_curve(each, half_pedal_pct) for each in (heavier, lighter, pedals[0]))
    high_limit, low_limit = (np.minimum(each, full_kmh) for each in _speed_limits(run, engine_rpm))
    most, least = np.minimum(most, high_limit), np.minimum(least, low_limit)
    # A change of mode may keep the slower of the two maps until the pedal is worked again.
    least = least_in(latched(np.roll(automotive != earlier(automotive, 1), -1), least == 0), least)

    may_drive, must_drive = _interlock(run, direction, heavier)
    if run["cruise"].any():
        geared_kmh = _geared_kmh(run, np.where(automotive, engine.rated_rpm, engine_rpm))
        held = _cruise(run, direction, may_drive, (most, least), (np.minimum(high_limit, geared_kmh), low_limit))
        most, least = np.maximum(most, held[0]), np.maximum(least, held[1])
    left = (1 - _along_curve(run["inch_pedal_pct"], tuning["inch_half_pedal_pct"])) * ~braked(run)
    most, least = most * left * may_drive, least * left * (must_drive & (run["direction"] == direction))
    most = np.where(most > (1 - _ROUNDING) * NEUTRAL_KMH, np.maximum(most, _SLOWEST_KMH), 0)
    return Demand(direction * most, direction * least * (least > NEUTRAL_KMH), direction * meant * left, engine_rpm)


def _speed_limits(run: JudgedRun, engine_rpm: Array) -> tuple[Array, Array]:
    """Those that surely hold, and those that may. Each rises to the top speed across its band."""
    tuning, engine = run.tuning, run.sheet.engine
    top_kmh = run.trace.tuning["forward_speed_kmh"].valid.high
    motor_kmh = np.full(len(engine_rpm), tuning["motor_speed_rpm"] / run.sheet.vehicle.rpm_per_kmh)

    def fading(name: str, across: Array) -> Array:
        return np.asarray(tuning[name] + (top_kmh - tuning[name]) * np.maximum(across, 0))

    if misreads(run, "temperature"):
        high, low = motor_kmh, np.minimum(motor_kmh, min(tuning["cold_speed_kmh"], tuning["hot_speed_kmh"]))
    else:
        cold_kmh = fading("cold_speed_kmh", (run[TEMPERATURE] - tuning["cold_oil_c"]) / _OIL_BAND_K)
        hot_kmh = fading("hot_speed_kmh", (tuning["hot_oil_c"] - run[TEMPERATURE]) / _OIL_BAND_K)
        high = low = np.minimum(motor_kmh, np.minimum(cold_kmh, hot_kmh))
    if "idle_speed_kmh" in tuning:
        band_rpm = _IDLE_BAND * (engine.rated_rpm - engine.speed_rpm[0])
        low = np.minimum(low, fading("idle_speed_kmh", (engine_rpm - engine.speed_rpm[0]) / band_rpm))
    return high, low


def _geared_kmh(run: JudgedRun, engine_rpm: Array) -> Array:
    """The most that the transmission gives. A descent may drive the engine above its set-point."""
    fastest_rpm = recent_most(np.maximum(engine_rpm, run["pump_rpm"]), run.samples(_LEVER_S))
    return run.vehicle.plant.actuators.top_ratio * fastest_rpm / run.sheet.vehicle.rpm_per_kmh


def _interlock(run: JudgedRun, direction: Array, pedal_pct: Array) -> tuple[Mask, Mask]:
    """Where it may be open, and where it must be. Key-on, a reset and an empty seat shut it; a calibration may."""
    reset = run.fault(*RESETS)
    at_rest = (direction == 0) & (_travel(pedal_pct) <= _ROUNDING) & ~seat_empty(run)
    may = latched(at_rest, reset | run.lasted(seat_empty(run), _SEAT_S + 2 * run.period_s))
    rested = run.lasted(at_rest & ~reset & (run["time_s"] > 0), _UNLOCKING_S)
    return may, latched(rested & ~run.fault(CALIBRATE), reset | (run["seat"] == 0) | run.fault(CALIBRATE))


def _cruise(
    run: JudgedRun, direction: Array, may_drive: Mask, asked: tuple[Array, Array], limits: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The most and the least that it holds. What a limit has taken away stays away."""
    switch = without_single_samples(run["cruise"]) > 0
    ends = ~switch | braked(run) | (_travel(run["inch_pedal_pct"]) > _ROUNDING) | ~may_drive
    ends |= (direction == 0) | (direction != earlier(direction, 1))
    engaged, along = begins(switch), direction * run.speed
    cruising = latched(engaged, ends)
    # It holds the speed that the vehicle has, if the pedal still asks for that much.
    trusted = not misreads(run, "motor_speed")
    most = np.minimum(asked[0], along + _CRUISE_DOUBT_KMH) if trusted else asked[0]
    least = np.minimum(asked[1], along - _CRUISE_DOUBT_KMH) * (along > 1) * (run["cruise"] == switch).all()
    held = (np.minimum(at_last(engaged, each), limit) for each, limit in zip((most, least), limits, strict=True))
    high, low = (np.maximum(least_in(cruising, each), 0) * cruising for each in held)
    return high, low * in_health(run, UNHARMED)  # A failed sensor may end it.
