"""Loads that a log does not hold, as lines through knots. Their prior learns how much they vary, and where."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel

SLOPE, PULL = "slope_pct", "drawbar_kn"
KNOT_S = 1.5
STANDING_RPM = 20.0
_MEMORY_S = 12.0  # after which a change of load no longer affects the machine's response
_SCALES = Interval(0.003, 3.0)  # of a load's usual size
_FASTEST_GROWTH = 1.5  # of a scale in one update; more overshoots
_LEAST_EVIDENCE = 1e-6
# Degrees of freedom of Student's t: few let a term be nothing mostly, and now and then large.
_SPARSE, _NEARLY_NORMAL = 1.0, 8.0
_USUAL_MEAN, _USUAL_CHANGE = 0.5, 0.2  # of a load's usual size: over a drive, and from knot to knot

Ground = Literal["smooth hills", "abrupt hills", "hills and a pull"]


@dataclass(frozen=True)
class UnknownLoad:
    name: str
    size: float  # a usual value, in the load's unit; the knots' values are multiples of it
    course: Literal["terrain", "steps", "pull", "steady"]


class _Terms:
    """Sums of knots that are expected to be small, on one scale."""

    def __init__(self, rows: Array, scale: float, freedom: float = math.inf) -> None:
        """With finite degrees of freedom, the scale is only where learning starts."""
        self._rows, self._freedom, self._scale = rows, freedom, scale
        self._variances = np.full(len(rows), scale**2)

    @property
    def surprise(self) -> float:
        """How unlikely it is that the variances differ so from the scale, as a negative logarithm."""
        if math.isinf(self._freedom):
            return 0.0
        ratios = self._scale**2 / self._variances
        return float(self._freedom / 2 * np.sum(ratios - np.log(ratios) - 1))

    @property
    def precision(self) -> Array:
        precision: Array = (self._rows.T / self._variances) @ self._rows
        return precision

    def learn(self, values: Array, explained: Array) -> None:
        """One of MacKay's updates, toward the variances under which the log is likeliest."""
        if math.isinf(self._freedom) or not len(self._rows):
            return
        evidence = np.maximum(np.sum(self._rows @ explained * self._rows, axis=1) / self._variances, _LEAST_EVIDENCE)
        squares = (self._rows @ values) ** 2
        growth = np.sqrt(np.sum(squares / self._variances) / evidence.sum())
        self._scale = float(np.clip(self._scale * np.clip(growth, 1 / _FASTEST_GROWTH, _FASTEST_GROWTH), *_SCALES))
        self._variances = (squares + self._freedom * self._scale**2) / (evidence + self._freedom)


class Knots:
    """One load over one stretch."""

    def __init__(self, load: UnknownLoad, span: Interval, speed: Channel) -> None:
        count = 1 if load.course == "steady" else math.ceil((span.high - span.low) / KNOT_S) + 1
        self.load, self.times = load, span.low + KNOT_S * np.arange(count)
        # Jacobian colouring: knots this many apart are perturbed in one run, as their effects do not overlap.
        self.colours = min(count, round(_MEMORY_S / KNOT_S))
        self._is_moving = np.abs(speed.at(self.times)) >= STANDING_RPM
        self.headings = np.zeros(count)  # 1 forward and -1 in reverse; through a stop, that of the nearest motion
        if len(moving := speed[np.abs(speed.values) >= STANDING_RPM]):
            self.headings = np.sign(Channel(moving.times, np.sign(moving.values)).at(self.times))
        self.suppose("smooth hills")

    def suppose(self, ground: Ground) -> None:
        """Reset the prior to that of this kind of ground."""
        self._terms = self._prior_terms(ground)
        self._add_up()

    def _add_up(self) -> None:
        self.precision: Array = np.sum([each.precision for each in self._terms], axis=0)

    def _prior_terms(self, ground: Ground) -> list[_Terms]:
        count, course = len(self), self.load.course
        values, changes = np.eye(count), np.diff(np.eye(count), axis=0)
        if course == "steady":
            return [_Terms(values, 1.0)]
        level = _Terms(values, _USUAL_MEAN * math.sqrt(count))
        if course == "steps":
            return [level, _Terms(changes, _USUAL_CHANGE, _SPARSE)]
        if course == "pull" and ground != "hills and a pull":
            return [_Terms(values, _SCALES.low)]
        if course == "pull":  # Nothing tells its mean from the rolling resistance, so that is held at zero.
            return [_Terms(np.full((1, count), 1 / count), _SCALES.low), _Terms(changes, _USUAL_CHANGE, _SPARSE)]
        # Only the slope's staying the same through a reversal tells it from a resistance.
        driven = self._is_moving[:-1] & self._is_moving[1:] & (np.diff(self.headings) == 0)
        freedom = _SPARSE if ground == "abrupt hills" else _NEARLY_NORMAL
        return [
            level,
            _Terms(changes[driven], _USUAL_CHANGE, freedom),
            _Terms(changes[~driven], _USUAL_CHANGE / 4, freedom),
            _Terms(np.diff(changes, axis=0), _USUAL_CHANGE, freedom),
        ]

    def __len__(self) -> int:
        return len(self.times)

    def shared_out(self, changes: Iterator[Array], times: Array) -> Array:
        """A column for each knot, from the change that each colour made. It goes to the last knot that began to act."""
        columns = np.zeros((len(times), len(self)))
        for colour, change in zip(range(self.colours), changes, strict=False):
            own = np.arange(colour, len(self), self.colours)
            begun = np.searchsorted(self.times[own] - KNOT_S, times, side="right") - 1
            rows = np.flatnonzero(begun >= 0)
            columns[rows, own[begun[rows]]] = change[rows]
        return columns

    def learn(self, values: Array, covariance: Array) -> None:
        explained = np.linalg.inv(self.precision) - covariance
        for each in self._terms:
            each.learn(values, explained)
        self._add_up()

    @property
    def surprise(self) -> float:
        return sum(each.surprise for each in self._terms)
