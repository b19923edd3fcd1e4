"""A small lookup table that follows a surrogate within a tolerance.

Where a transmission stalls, its map meets a floor in a crease that runs across the axes, and that no grid can follow.
So the table holds the map carried smoothly on below that floor, and its result is then raised to the floor.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RegularGridInterpolator

from swashplate.common.units import Array
from swashplate.plant.surrogates.model import Surrogate

from .probes import climbed, probes, scattered_around

MOST_INPUTS = 4
LAST = 65535  # Knots and values are 16-bit numbers; see firmware/kernels/sp_table.h.
_CODE_BYTES = 1024  # an allowance: the true size is measured after compiling
_LINES, _PROBES, _CLOSER_LOOKS = 96, 30_000, 3
_HEADROOM = 0.92  # for rounding, and for a worst point that no probe hits
_UNMEASURED_FACTOR = 40  # times the tolerance, in corners that were never measured, where a transmission may stall
_EVEN_FLOOR = 1.2  # of the tolerance: a floor that varies by less is one number, and takes no room
_CUTS_PER_KNOT = 1 / 16  # Each round halves about this share of the cells, so large tables take no more rounds.

Positions = NDArray[np.int64]
Allowance = Callable[[Array], Array]  # the error allowed in each target, at each point


@dataclass(frozen=True, eq=False)
class LookupTable:
    low: Array
    high: Array
    knots: list[Positions]
    values: Array  # an axis for each input, then one for the targets
    floors: Array  # likewise, for the cell that starts at each knot
    error_ratio: float  # the worst error found, over the error allowed at that point


@dataclass(frozen=True, eq=False)
class _Goal:
    surrogate: Surrogate
    allowed: Allowance
    most_bytes: int
    even_floor: Array | None  # None if each cell needs its own

    def size(self, knots: list[Positions]) -> int:
        per_value = 3 if self.even_floor is None else 2
        values = len(self.surrogate.targets) * math.prod(map(len, knots))
        return per_value * values + 6 * sum(map(len, knots)) + _CODE_BYTES


def tabulate(surrogate: Surrogate, tolerances: Array, most_bytes: int) -> LookupTable:
    """If the tolerance cannot be met everywhere, an efficiency map's room goes first to where it was measured."""
    goal = partial(_Goal, surrogate, most_bytes=most_bytes, even_floor=_even_floor(surrogate, tolerances))
    table = _refined(goal(lambda points: np.tile(tolerances, (len(points), 1))))
    if table.error_ratio <= 1 or surrogate.quantity != "efficiency":
        return table
    outside = surrogate.outside_test()
    return _refined(goal(lambda points: np.outer(np.where(outside(points), _UNMEASURED_FACTOR, 1), tolerances)))


def _even_floor(surrogate: Surrogate, tolerances: Array) -> Array | None:
    running, floors = surrogate.surfaces(probes(surrogate, _PROBES // 4, seed=3))
    levels = []
    for values, floor, tolerance in zip(running.T, floors.T, tolerances, strict=True):
        stalled = floor[values < floor]
        if len(stalled) and np.ptp(stalled) > _EVEN_FLOOR * tolerance:
            return None
        middle = (stalled.min() + stalled.max()) / 2 if len(stalled) else 0.0
        if middle - np.maximum(values, floor).min() > _EVEN_FLOOR / 2 * tolerance:
            return None
        levels.append(middle)
    return np.array(levels)


def _refined(goal: _Goal) -> LookupTable:
    """Give each axis a share of the error, then halve the worst cells until none is too far off, or no room is left."""
    surrogate, knots, random = goal.surrogate, _first_knots(goal), np.random.default_rng(0)
    points = probes(surrogate, _PROBES, seed=1)
    expected, limits, best = surrogate.predict(points), goal.allowed(points), None
    while True:
        values, floors = _balanced_values(surrogate, knots), _floors(goal, knots)
        lookup = _lookup(surrogate, knots, values, floors)
        errors = np.abs((lookup(points) - expected) / limits).max(axis=1)
        for _ in range(_CLOSER_LOOKS):
            worst = np.argsort(-errors, kind="stable")[:40]
            more = scattered_around(surrogate, np.repeat(points[worst], 25, axis=0), random)
            points, errors = np.vstack([points, more]), np.append(errors, _error_ratios(goal, lookup, more))
        if errors.max() <= _HEADROOM:
            more = _hardest_points(goal, knots, lookup, points[np.argsort(-errors)[: _PROBES // 10]], random)
            points, errors = np.vstack([points, more]), np.append(errors, _error_ratios(goal, lookup, more))
        table = LookupTable(*surrogate.limits, knots, values, floors, float(errors.max()))
        best = table if best is None or table.error_ratio < best.error_ratio else best
        if table.error_ratio <= _HEADROOM:
            return table
        order = np.argsort(-errors, kind="stable")
        finer = _halved(goal, knots, points[order[errors[order] > max(_HEADROOM, table.error_ratio / 2)]])
        if goal.size(finer) == goal.size(knots):
            return best
        found = points[order[order >= _PROBES][: _PROBES // 10]]
        knots, points = finer, np.vstack([points[:_PROBES], found])
        expected = np.vstack([expected[:_PROBES], surrogate.predict(found)])
        limits = np.vstack([limits[:_PROBES], goal.allowed(found)])


def _hardest_points(
    goal: _Goal, knots: list[Positions], lookup: Callable[[Array], Array], suspects: Array, random: np.random.Generator
) -> Array:
    """The last search before a table is accepted. Every cell gets an equal share of it, however small the cell is."""
    axes = _coordinates(goal.surrogate, knots)
    in_cells = [np.interp(random.uniform(0, len(axis) - 1, _PROBES), np.arange(len(axis)), axis) for axis in axes]
    points = np.vstack([suspects, np.column_stack(in_cells), goal.surrogate.points[:_PROBES]])
    error_ratios = partial(_error_ratios, goal, lookup)
    return climbed(goal.surrogate, points, error_ratios(points), error_ratios, seed=0)


def _error_ratios(goal: _Goal, lookup: Callable[[Array], Array], points: Array) -> Array:
    return np.asarray(np.abs((lookup(points) - goal.surrogate.predict(points)) / goal.allowed(points)).max(axis=1))


def _lookup(surrogate: Surrogate, knots: list[Positions], values: Array, floors: Array) -> Callable[[Array], Array]:
    """What the C computes."""
    axes = _coordinates(surrogate, knots)
    blend = RegularGridInterpolator(axes, values, bounds_error=False, fill_value=None)

    def lookup(points: Array) -> Array:
        cells = tuple(np.searchsorted(axis[1:-1], each, "right") for axis, each in zip(axes, points.T, strict=True))
        return np.asarray(np.maximum(blend(points), floors[cells]))

    return lookup


def _first_knots(goal: _Goal) -> list[Positions]:
    surrogate, profiles = goal.surrogate, []
    for axis, ends in enumerate(zip(*surrogate.limits, strict=True)):
        positions = _candidate_knots(*ends)
        points = _lines(surrogate, axis, positions)
        running, floors = surrogate.surfaces(points)
        profiles.append((positions, running, goal.allowed(points), np.maximum(floors - running, 0)))
    share = 1.7 * _HEADROOM / len(profiles)  # The axes' errors add up, and balancing nearly halves them.
    while True:
        knots = [
            _fewest_knots(positions, values, share * (limits + hidden / 2))
            for positions, values, limits, hidden in profiles
        ]
        excess = goal.size(knots) / goal.most_bytes
        if excess <= 1 or max(map(len, knots)) == 2:
            return knots
        share *= max(1.2, excess ** (1 / len(knots)))


def _coordinates(surrogate: Surrogate, knots: Sequence[Array | Positions]) -> list[Array]:
    return [low + (high - low) * each / LAST for low, high, each in zip(*surrogate.limits, knots, strict=True)]


def _surfaces(surrogate: Surrogate, knots: Sequence[Array | Positions]) -> tuple[Array, Array]:
    axes = np.meshgrid(*_coordinates(surrogate, knots), indexing="ij")
    running, floors = surrogate.surfaces(np.stack(axes, axis=-1).reshape(-1, len(knots)))
    return running.reshape(*map(len, knots), -1), floors.reshape(*map(len, knots), -1)


def _floors(goal: _Goal, knots: list[Positions]) -> Array:
    if goal.even_floor is not None:
        return np.broadcast_to(goal.even_floor, (*map(len, knots), len(goal.even_floor)))
    return _surfaces(goal.surrogate, [np.append((each[1:] + each[:-1]) / 2, LAST) for each in knots])[1]


def _balanced_values(surrogate: Surrogate, knots: list[Positions]) -> Array:
    """Chords of a curve all err to one side. Moving their ends by half of that sag halves the worst error."""
    exact = _surfaces(surrogate, knots)[0]
    balanced = exact.copy()
    for axis, each in enumerate(knots):
        between = _surfaces(surrogate, [*knots[:axis], (each[1:] + each[:-1]) / 2, *knots[axis + 1 :]])
        middles, floors = (surface.swapaxes(0, axis) for surface in between)
        ends = exact.swapaxes(0, axis)
        sags = np.maximum(middles, floors) - np.maximum((ends[1:] + ends[:-1]) / 2, floors)
        sags = np.concatenate([sags[:1], sags, sags[-1:]])
        balanced += ((sags[1:] + sags[:-1]) / 4).swapaxes(0, axis)
    return np.clip(balanced, np.minimum(exact, 0), surrogate.ceilings)


def _halved(goal: _Goal, knots: list[Positions], points: Array) -> list[Positions]:
    """Halve the cells of these points, the worst first, as far as the room goes."""
    low, high = goal.surrogate.limits
    finer, positions = list(knots), (points - low) / (high - low) * LAST
    for _ in range(math.ceil(_CUTS_PER_KNOT * sum(map(len, knots)))):
        if not len(positions):
            break
        axis, start, end = _best_cut(goal, knots, positions[0])
        tried = [np.union1d(each, [(start + end) // 2]) if i == axis else each for i, each in enumerate(finer)]
        if goal.size(tried) > goal.most_bytes:
            break
        finer, others = tried, positions[1:]
        positions = others[(others[:, axis] < start) | (others[:, axis] > end)]
    return finer


def _best_cut(goal: _Goal, knots: list[Positions], position: Array) -> tuple[int, int, int]:
    """The axis along which the point's cell errs most for the room that a knot takes, and the cell's ends on it."""
    point = np.column_stack(_coordinates(goal.surrogate, list(position[:, None])))
    tolerances, cuts = goal.allowed(point)[0], []
    for axis, each in enumerate(knots):
        cell = np.searchsorted(each[1:-1], position[axis], "right")
        start, end = each[cell : cell + 2].tolist()
        across = [np.linspace(start, end, 9) if i == axis else position[[i]] for i in range(len(knots))]
        running, floors = (surface.reshape(9, -1) for surface in _surfaces(goal.surrogate, across))
        bend = np.abs(running - np.linspace(running[0], running[-1], 9)) * (running > floors).any(axis=0)
        tilt = np.abs(floors - floors[4]) * (running < floors) * (goal.even_floor is None)
        gain = float(((bend + tilt) / tolerances).max()) * len(each)
        cuts.append((end - start > 1, gain, end - start, (axis, start, end)))
    return max(cuts)[-1]


def _candidate_knots(low: float, high: float) -> Positions:
    """Evenly spaced, and finer where the input is nearest zero, since losses divide by it."""
    origin, steps = np.clip(-low / (high - low), 0, 1) * LAST, np.geomspace(4, LAST / 8, 80)
    positions = np.concatenate([np.linspace(0, LAST, 257), [origin], origin + steps, origin - steps])
    return np.unique(np.clip(positions, 0, LAST).round().astype(np.int64))


def _lines(surrogate: Surrogate, axis: int, positions: Positions) -> Array:
    """Points on many lines parallel to one axis, position by position."""
    low, high = (ends[axis] for ends in surrogate.limits)
    points = np.tile(probes(surrogate, _LINES, seed=0), (len(positions), 1, 1))
    points[:, :, axis] = low + (high - low) * positions[:, None] / LAST
    return points.reshape(-1, points.shape[2])


def _fewest_knots(positions: Positions, values: Array, errors: Array) -> Positions:
    """From each knot, go as far as a chord stays within the errors on every line."""
    values, errors, knots = values.reshape(len(positions), -1), errors.reshape(len(positions), -1), [0]
    while (start := knots[-1]) < len(positions) - 1:
        run = (positions[start + 1 :] - positions[start])[:, None]
        slopes, slack = (values[start + 1 :] - values[start]) / run, errors[start + 1 :] / run
        least, most = np.maximum.accumulate(slopes - slack), np.minimum.accumulate(slopes + slack)
        reachable = ((least <= slopes) & (slopes <= most)).all(axis=1)
        knots.append(start + 1 + int(np.flatnonzero(reachable)[-1]))
    return positions[knots]
