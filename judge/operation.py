"""Judging the drive function in a run in the operator's controls. docs/qualification.md has the terms."""

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.drive import DEAD_TRAVEL_PCT, SEAT_S
from swashplate.controller.parameters.tuning import values_of
from swashplate.plant.drive_signals import DriveState, ParkingState
from swashplate.plant.model import TEMPERATURE
from swashplate.plant.scenarios.controls import SERVICE_BRAKE
from swashplate.plant.signals import Status
from swashplate.plant.vehicle.driving_limits import TAKE_BACK_SLOPE_PCT

from .motion import Motion
from .spells import Mask, earlier, longest_spell, onsets

_TAKE_BACK_S = 5.0
_PARKED_WITHIN_S = 5.0
_ROUNDING = 1e-3  # of a speed in km/h, or of a pedal's travel in %
_PRESSED_PCT = 50.0  # at which every curve and speed limit asks for some speed


def braked(trace: Trace) -> Mask:
    return (trace[SERVICE_BRAKE] > DEAD_TRAVEL_PCT + _ROUNDING) | (trace["parking_switch"] > 0)


def relieving_under_the_brake(motion: Motion) -> Mask:
    return braked(motion.trace) & (np.abs(motion.trace["pressure_bar"]) > motion.sheet.hydraulics.relief_bar)


def braking_relief_s(motion: Motion) -> float | None:
    if not braked(motion.trace).any():
        return None
    return round(longest_spell(relieving_under_the_brake(motion)) * motion.period_s, 9)


def take_back_m(motion: Motion) -> float | None:
    """The furthest that it falls back from where it has got to, in the first seconds of driving off uphill."""
    trace, distances = motion.trace, []
    for start in onsets(trace["parking_state"] == ParkingState.PRELOADING):
        way = np.sign(motion.demand[start])
        window = slice(start, start + motion.samples(_TAKE_BACK_S))
        if 0 < way * trace["slope_pct"][start] <= TAKE_BACK_SLOPE_PCT:
            wanted = np.logical_and.accumulate(way * motion.demand[window] > 0)
            way_m = np.cumsum(way * motion.speed[window][wanted]) / 3.6 * motion.period_s
            distances.append(float((np.maximum.accumulate(np.maximum(way_m, 0)) - way_m).max()))
    return max(distances, default=None)


def broken_rules(motion: Motion, sound_samples: int) -> dict[str, str]:
    """By key. What the controls say is known only in the first `sound_samples`, before any fault."""
    trace, demand = motion.trace, motion.demand
    wrong_way = (demand != 0) & (np.sign(demand) != trace["direction"])
    too_fast = np.abs(demand) > _allowed_kmh(motion) + _ROUNDING
    locked = trace["drive_state"] == DriveState.LOCKED
    was_locked = earlier(locked, 1)
    was_sound = earlier(trace["status"], 1) == Status.OK
    neutral = (trace["direction"] == 0) & ~_pressed(trace)
    unhindered = (trace["direction"] != 0) & ~braked(trace) & (trace["inch_pedal_pct"] == 0) & ~locked
    findings = {
        "the demand was more than the controls and the tuning allow": wrong_way | too_fast,
        "the pedal was ignored": unhindered & (trace["drive_pedal_pct"] >= _PRESSED_PCT) & (demand == 0),
        "the interlock opened out of neutral": was_locked & ~locked & ~neutral,
        "the interlock shut on a seated driver": ~was_locked & locked & (trace["seat"] > 0) & was_sound,
    }
    disobeyed = "; ".join(what for what, samples in findings.items() if samples[:sound_samples].any())
    broken = {"controls": disobeyed} if disobeyed else {}
    if ((trace["forward_ma"] != 0) & (trace["reverse_ma"] != 0)).any():
        broken["coils"] = "both pump coils were on together"
    if _left_unparked(motion).any():
        broken["unparked"] = "the seat was empty and the drive had ended, and the parking brake stayed off"
    return broken


def _left_unparked(motion: Motion) -> Mask:
    """Whatever has failed."""
    trace = motion.trace
    abandoned = (trace["seat"] == 0) & (trace["ratio_target"] == 0)
    released: Mask = trace["apply_parking_brake"] == 0
    return motion.lasted(abandoned, _PARKED_WITHIN_S) & released


def _pressed(trace: Trace) -> Mask:
    return trace["drive_pedal_pct"] > DEAD_TRAVEL_PCT + _ROUNDING


def _allowed_kmh(motion: Motion) -> Array:
    trace = motion.trace
    assert trace.operation
    tuning = values_of(trace.operation.tuning)
    last_oil_c = earlier(trace[TEMPERATURE], 1)  # The operator's end sees the reading of the sample before.
    limits = (
        np.where(trace["direction"] < 0, tuning["reverse_speed_kmh"], tuning["forward_speed_kmh"]),
        np.where(trace["creep"] > 0, tuning["creep_speed_kmh"], np.inf),
        np.where(last_oil_c <= tuning["cold_oil_c"], tuning["cold_speed_kmh"], np.inf),
        np.where(last_oil_c >= tuning["hot_oil_c"], tuning["hot_speed_kmh"], np.inf),
        np.full(len(trace), tuning["motor_speed_rpm"] / motion.sheet.vehicle.rpm_per_kmh),
    )
    gone = motion.lasted(trace["seat"] == 0, SEAT_S + 2 * motion.period_s)
    asked = (_pressed(trace) | (trace["cruise"] > 0)) & ~braked(trace) & ~gone & (trace["inch_pedal_pct"] < 100)
    return np.where(asked, np.min(limits, axis=0), 0.0)
