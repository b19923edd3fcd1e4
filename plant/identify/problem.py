"""The errors of a replay, and their derivatives by the unknowns: the parameters first, and then the loads' knots."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel
from swashplate.plant.logs.replay import Replayed, Stretch, Trial, reading_error
from swashplate.plant.model import Plant
from swashplate.plant.vehicle.data_sheet import GRAVITY

from .batch import replay_together
from .loads import PULL, SLOPE, STANDING_RPM, Knots, UnknownLoad
from .parameters import COMMAND_DELAY, ENGINE_INERTIA, MASS, ROLLING, Parameter, valid_range

_TOLERANCE = 2e-5  # of the integrator, for each bar or rpm of noise: its own errors stay far below that
_LOOSEST_TOLERANCE = 2e-4
_PERTURBATION = 0.04  # of the finite differences, in spreads or load sizes: above those errors, yet linear
_SETTLING_S = 3.0  # A stretch starts from equilibrium, which a moving machine was not in.
_EASIEST_GROUND = 0.9  # the largest share of the rolling resistance that a negative pull may cancel
_LOST_ERROR = 1e3  # in bar or rpm, after the model has stalled or diverged

Errors = dict[str, Array]  # by reading


@dataclass(frozen=True, eq=False)
class Guess:
    """A machine, and the loads that the logs do not hold."""

    values: Mapping[str, float]  # by the parameters' keys
    loads: Sequence[Mapping[str, Channel]]  # for each stretch


class Jacobian(NamedTuple):
    """The derivatives of one stretch's errors."""

    columns: NDArray[np.intp]  # the unknowns that act on it
    by_reading: dict[str, Array]


def trial_of(plant: Plant, inertia_kg_m2: float, values: Mapping[str, float], loads: Mapping[str, Channel]) -> Trial:
    """`inertia_kg_m2` is the engine's in `plant`. It may be no parameter there, and so goes by its factor."""
    own = {key: value for key, value in values.items() if key not in (COMMAND_DELAY, ENGINE_INERTIA)}
    if PULL in loads:  # It may be below zero, but must not push a standing vehicle away.
        rolling_kn = values[ROLLING] * values[MASS] * GRAVITY / 1000
        pull_kn = np.maximum(loads[PULL].values, -_EASIEST_GROUND * rolling_kn)
        loads = {**loads, PULL: Channel(loads[PULL].times, pull_kn)}
    own["engine_inertia"] = values[ENGINE_INERTIA] / inertia_kg_m2
    return Trial(plant.varied(own), values[COMMAND_DELAY], loads)


class Problem:
    """Each unknown counts in its prior's spreads from `start`, which also has the values that are not fitted here."""

    def __init__(
        self,
        plant: Plant,
        inertia_kg_m2: float,
        start: Guess,
        stretches: Sequence[Stretch],
        readings: Sequence[str],
        parameters: Sequence[Parameter],
        loads: Sequence[Sequence[UnknownLoad]],
    ) -> None:
        self._plant, self._inertia_kg_m2, self._start = plant, inertia_kg_m2, start
        self.stretches, self.parameters, self._window_s = stretches, parameters, 0.0
        self.measured = [_counted(stretch, readings) for stretch in stretches]
        self.knots: list[list[tuple[Knots, slice]]] = []
        self.stretch_places: list[slice] = []  # of all the knots of each
        self.size = len(parameters)
        for stretch, unknown in zip(stretches, loads, strict=True):
            self.knots.append([])
            first = self.size
            for knots in (Knots(load, stretch.span, stretch.measured["motor_rpm"]) for load in unknown):
                self.knots[-1].append((knots, slice(self.size, self.size + len(knots))))
                self.size += len(knots)
            self.stretch_places.append(slice(first, self.size))
        self.all_knots = [each for own in self.knots for each in own]
        self.low, self.high = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        for index, each in enumerate(parameters):
            ends = (each.spreads_between(start.values[each.key], end) for end in valid_range(each.key))
            self.low[index], self.high[index] = ends

    def hold(self, keys: Sequence[str]) -> None:
        """Fix these parameters at their starting values. Their priors still widen the others' intervals."""
        for index, each in enumerate(self.parameters):
            if each.key in keys:
                self.low[index] = self.high[index] = 0.0

    def smoothed(self, window_s: float) -> "Problem":
        """The same, with each error as its running mean."""
        problem = copy(self)
        problem._window_s = window_s
        return problem

    def guess(self, point: Array) -> Guess:
        start = self._start
        values = {
            each.key: each.moved(start.values[each.key], spreads) if spreads else start.values[each.key]
            for each, spreads in zip(self.parameters, point, strict=False)
        }
        loads = [
            {**known, **{knots.load.name: Channel(knots.times, point[place] * knots.load.size) for knots, place in own}}
            for known, own in zip(start.loads, self.knots, strict=True)
        ]
        return Guess({**start.values, **values}, loads)

    def errors(self, points: Sequence[Array], noise: float = math.inf) -> list[list[Errors]]:
        """For each point, and within that for each stretch. The larger the `noise`, the coarser and faster."""
        by_stretch = [self._errors_on(index, points, noise) for index in range(len(self.stretches))]
        return [list(each) for each in zip(*by_stretch, strict=True)]

    def jacobians(self, point: Array, noise: float) -> list[Jacobian]:
        return [self._jacobian_on(index, point, noise) for index in range(len(self.stretches))]

    def _errors_on(self, index: int, points: Sequence[Array], noise: float) -> list[Errors]:
        guesses = map(self.guess, points)
        trials = [trial_of(self._plant, self._inertia_kg_m2, each.values, each.loads[index]) for each in guesses]
        return [
            _errors(self.measured[index], each, self._plant, self._window_s)
            for each in replay_together(self.stretches[index], trials, min(_TOLERANCE * noise, _LOOSEST_TOLERANCE))
        ]

    def _jacobian_on(self, index: int, point: Array, noise: float) -> Jacobian:
        count, own = len(self.parameters), {knots.load.name: (knots, place) for knots, place in self.knots[index]}
        columns = np.concatenate([np.arange(count), *(np.arange(place.start, place.stop) for _, place in own.values())])
        # A pull acts as a slope against the motion. Two differences that were not quite equal would tell them apart.
        nudged_loads = [own[name] for name in own if name != PULL or SLOPE not in own]
        counter_moves = self._counter_moves(index)
        directions = list(np.eye(count, self.size) + counter_moves)
        for knots, place in nudged_loads:
            for colour in range(knots.colours):
                directions.append(np.zeros(self.size))
                directions[-1][place][colour :: knots.colours] = 1
        nudges = [
            -_PERTURBATION if (point + _PERTURBATION * each > self.high).any() else _PERTURBATION for each in directions
        ]
        points = [point + nudge * each for nudge, each in zip(nudges, directions, strict=True)]
        errors, *nudged = self._errors_on(index, [point, *points], noise)

        by_reading = {}
        for name, error in errors.items():
            changes = ((each[name] - error) / nudge for each, nudge in zip(nudged, nudges, strict=True))
            by_parameter = np.reshape(list(islice(changes, count)), (count, len(error))).T
            times = self.measured[index][name].times
            by_load = {knots.load.name: knots.shared_out(changes, times) for knots, _ in nudged_loads}
            if PULL in own and SLOPE in own:
                by_load[PULL] = by_load[SLOPE] * self._slope_for_pull(own[SLOPE][0], own[PULL][0], point)
            derivatives = np.hstack([by_parameter, *(by_load[load] for load in own)])
            derivatives[:, :count] -= derivatives @ counter_moves[:, columns].T
            by_reading[name] = derivatives
        return Jacobian(columns, by_reading)

    def _slope_for_pull(self, slope: Knots, pull: Knots, point: Array) -> Array:
        weight_kn = self.guess(point).values[MASS] * GRAVITY / 1000
        ratios: Array = 100 * pull.load.size / weight_kn / slope.load.size * slope.headings
        return ratios

    def _counter_moves(self, index: int) -> Array:
        """A row for each parameter. A slope that turns with the vehicle all but undoes more rolling resistance.

        They are nudged together, or the errors of two large differences would pass for the small one that is left.
        """
        moves = np.zeros((len(self.parameters), self.size))
        for (row, parameter), (knots, place) in product(enumerate(self.parameters), self.knots[index]):
            if parameter.key == ROLLING and knots.load.name == SLOPE:
                moves[row, place] = -100 * parameter.spread / knots.load.size * knots.headings
        return moves


def _counted(stretch: Stretch, readings: Sequence[str]) -> dict[str, Channel]:
    speed = stretch.measured["motor_rpm"]
    settled_s = stretch.span.low + _SETTLING_S
    is_standing = np.abs(speed.values[speed.times < stretch.span.low + _SETTLING_S / 3]).max(initial=0) < STANDING_RPM
    first_s = stretch.span.low if is_standing else settled_s
    kept = {name: each[each.times >= first_s] for name, each in stretch.measured.items() if name in readings}
    return {name: each for name, each in kept.items() if len(each) > 1}


def _errors(measured: Mapping[str, Channel], replayed: Replayed, plant: Plant, window_s: float) -> Errors:
    errors = {}
    for name, channel in measured.items():
        model = replayed.model[name]
        errors[name] = reading_error(name, channel, model, plant)
        if replayed.failure:
            errors[name][channel.times >= model.times[-1]] = _LOST_ERROR
        if window_s:
            errors[name] = Channel(channel.times, errors[name]).running_mean(window_s)
    return errors
