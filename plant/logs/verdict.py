"""Whether a log validates the model. The rule is the table in docs/guide/logs.md."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.plant.model import Plant

from .channel import Channel, joined, rms
from .log import Log
from .replay import Replayed, reading_error

FAST_PRESSURE = "fast_pressure_bar"
FAST_WINDOW_S = 1.0  # The pressure less its mean over this time shows the stiffness, the lags and the mass.
_MOVING_SHARE, _EACH_WAY_S = 0.05, 10.0  # of top speed; and for how long
_LEAST_FAST_BAR = 3.0
_LEAST_COVER, _LONGEST_SILENCE_S = 0.9, 1.05  # the share of the drive; and between samples that cover it
# The largest RMS errors, as shares of the standard deviation in the log.
ERROR_SHARES = {"motor_rpm": 0.05, "pressure_bar": 0.25, FAST_PRESSURE: 0.6}
_OPPOSITE = -0.35  # a correlation below this is a wrong sign
_NOISE = 10.0  # in bar or rpm, with a sensor's offset

Cause = Literal[
    "wrong_sign",
    "fitted",
    "too_short",
    "standing_still",
    "too_gentle",
    "no_pressure",
    "incomplete",
    "too_large_an_error",
]


@dataclass(frozen=True)
class Reason:
    cause: Cause
    text: str


@dataclass(frozen=True)
class Limit:
    rms: float
    limit: float

    @property
    def passed(self) -> bool:
        return self.rms <= self.limit


class Pair(NamedTuple):
    measured: Channel
    error: Channel  # the model less the log


def paired(log: Log, replayed: Replayed, plant: Plant) -> dict[str, Pair]:
    """Each reading, and the fast pressure, as far as the replay went."""
    pairs, end_s = {}, replayed.model["motor_rpm"].times[-1]
    for name in log.readings:
        measured = joined([log.channels[name].within(Interval(low, min(high, end_s))) for low, high in log.spans])
        if len(measured):
            error = reading_error(name, measured, replayed.model[name], plant)
            pairs[name] = Pair(measured, Channel(measured.times, error))
    if "pressure_bar" in pairs:
        fast = (Channel(each.times, each.fast_part(FAST_WINDOW_S)) for each in pairs["pressure_bar"])
        pairs[FAST_PRESSURE] = Pair(*fast)
    return pairs


def error_limits(pairs: dict[str, Pair]) -> dict[str, Limit]:
    return {
        name: Limit(rms(pairs[name].error.values), share * float(pairs[name].measured.values.std()))
        for name, share in ERROR_SHARES.items()
        if name in pairs
    }


def wrong_signs(pairs: dict[str, Pair]) -> list[Reason]:
    correlations = {name: _correlation(pair) for name, pair in pairs.items()}
    if FAST_PRESSURE in pairs:  # An unlogged descent turns the slow pressure round too, but not the fast.
        correlations["pressure_bar"] = (correlations["pressure_bar"] + correlations[FAST_PRESSURE]) / 2
    opposite = [name for name in ("motor_rpm", "pressure_bar") if correlations.get(name, 0) < _OPPOSITE]
    if len(opposite) == 2:
        text = "motor_rpm and pressure_bar both go against the model. Set scale = -1 on log.pump_cc."
    elif opposite:
        text = f"{opposite[0]} goes against the model. Set scale = -1 on log.{opposite[0]}."
    elif "motor_rpm" in pairs and _lacks_its_sign(pairs["motor_rpm"]):
        text = "motor_rpm stays positive while the model reverses. Log the speed with its direction."
    else:
        return []
    return [Reason("wrong_sign", f"A sign is likely wrong: {text}")]


def _correlation(pair: Pair) -> float:
    """Of the log with the model, without removing their means. It is small for a signal that is only noise."""
    logged, modelled = pair.measured.values, pair.measured.values + pair.error.values
    return float(np.mean(logged * modelled)) / (max(rms(logged), _NOISE) * max(rms(modelled), _NOISE))


def _lacks_its_sign(pair: Pair) -> bool:
    logged, modelled = pair.measured.values, pair.measured.values + pair.error.values
    return logged.min() >= 0 and rms(np.abs(modelled) - logged) < rms(modelled - logged) / 2


def too_little_exercise(log: Log, top_rpm: float, one_way: bool) -> list[Reason]:
    directions = {"forward": 1} if one_way else {"forward": 1, "in reverse": -1}
    needed = f"It needs {_EACH_WAY_S:g} s {' and '.join(directions)}, above {_MOVING_SHARE * top_rpm:.0f} rpm."
    if log.duration_s < len(directions) * _EACH_WAY_S:
        return [Reason("too_short", f"The log is too short, at {log.duration_s:g} s. {needed}")]
    moving_s = {word: _time_above(log, sign, _MOVING_SHARE * top_rpm) for word, sign in directions.items()}
    if not any(moving_s.values()):
        return [Reason("standing_still", f"The machine is standing still. {needed}")]
    reasons = [
        Reason("too_short", f"The drive is too short {word}, at {time_s:.1f} s. {needed}")
        for word, time_s in moving_s.items()
        if time_s < _EACH_WAY_S
    ]
    if "pressure_bar" not in log.channels:
        return [*reasons, Reason("no_pressure", "The log has no pressure_bar, without which a wrong mass would pass.")]
    pressure = joined([log.channels["pressure_bar"].within(span) for span in log.spans])
    if (fast_bar := rms(pressure.fast_part(FAST_WINDOW_S))) < _LEAST_FAST_BAR:
        text = f"The drive is too gentle: {fast_bar:.2g} bar RMS of fast pressure, of the {_LEAST_FAST_BAR:g} needed."
        reasons.append(Reason("too_gentle", f"{text} Move the lever in steps, and log at 10 Hz or more."))
    return reasons


def _time_above(log: Log, sign: int, least_rpm: float) -> float:
    speeds = (log.channels["motor_rpm"].within(span) for span in log.spans)
    return sum(float(np.diff(each.times)[sign * each.values[:-1] > least_rpm].sum()) for each in speeds)


def incomplete(log: Log, top_rpm: float, largest_cc: float) -> list[Reason]:
    """Coverage counts where anything was logged and the machine moved or, with no speed logged, was commanded to."""
    needed = {name: log.channels[name] for name in ("pump_cc", "motor_rpm", "pressure_bar") if name in log.channels}
    ticks: Array = np.unique(np.concatenate([each.times for each in needed.values()]).round(1))
    logged = {name: _is_logged(each, ticks) for name, each in needed.items()}
    is_moving = np.abs(needed["motor_rpm"].at(ticks)) > _MOVING_SHARE * top_rpm
    is_commanded = np.abs(needed["pump_cc"].at(ticks)) > _MOVING_SHARE * largest_cc
    driven = np.where(logged["motor_rpm"], is_moving, is_commanded)
    is_replayed = np.searchsorted(np.ravel(log.spans), ticks) % 2 == 1
    covers = {name: each for name, each in logged.items() if name != "pump_cc"}  # A command may be logged on change.
    covers["the replay, which needs the commands and a running engine,"] = is_replayed
    shares = {name: float(each[driven].mean()) for name, each in covers.items() if driven.any()}
    return [
        Reason(
            "incomplete",
            f"The log is incomplete: {name} covers {share:.0%} of the drive, of the {_LEAST_COVER:.0%} needed.",
        )
        for name, share in shares.items()
        if share < _LEAST_COVER
    ][:1]


def _is_logged(channel: Channel, times: Array) -> NDArray[np.bool_]:
    """Between two samples that are near enough to each other."""
    padded = np.concatenate([[-np.inf], channel.times, [np.inf]])
    is_logged: NDArray[np.bool_] = np.diff(padded)[np.searchsorted(channel.times, times)] <= _LONGEST_SILENCE_S
    return is_logged


def too_large_errors(limits: dict[str, Limit], failure: str | None) -> list[Reason]:
    if failure:
        return [Reason("too_large_an_error", f"The error is too large: {failure}.")]
    return [
        Reason("too_large_an_error", f"The error is too large in {name}: {each.rms:.3g} RMS, over {each.limit:.3g}.")
        for name, each in limits.items()
        if not each.passed
    ]
