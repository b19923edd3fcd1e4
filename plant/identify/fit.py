"""The fit: first the transmission and the vehicle behind the logged engine speed, and then the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np
from threadpoolctl import threadpool_limits

from swashplate.common.settings import numbers_in
from swashplate.common.units import Array
from swashplate.plant.logs.channel import SHORTEST_PERIOD_S, Channel, rms
from swashplate.plant.logs.replay import Replayed, Stretch
from swashplate.plant.logs.verdict import FAST_WINDOW_S
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.vehicle.data_sheet import GRAVITY
from swashplate.plant.vehicle.vehicle import Vehicle

from .loads import PULL, SLOPE, STANDING_RPM, UnknownLoad
from .parameters import (
    BACKLASH,
    COMMAND_DELAY,
    DEADBAND,
    ENGINE,
    ENGINE_INERTIA,
    MASS,
    MODULUS,
    ROLLING,
    SAFETY_LIMITS,
    THRESHOLD_ERROR,
    TRANSMISSION,
    TYRES,
    Estimate,
    Parameter,
    Told,
    command_delay,
    fitted_on,
    valid_range,
)
from .problem import Guess, Problem, trial_of
from .search import Search

_SLOW_STEPS, _TRANSMISSION_STEPS, _ENGINE_STEPS, _LOAD_STEPS = 4, 13, 5, 8
_SMOOTHING_S = 2.0  # longer than a period of the driveline's oscillation
_ROAD_READINGS = ("motor_rpm", "pressure_bar")
# Speeds show a force only over the stiffness or the leakage, so fitting these would follow the model's bias.
_NEED_THE_PRESSURE = (MASS, ROLLING)
_EASIEST_SHARE = 0.25  # of a drive, which is taken to have no pull
_DEVIATIONS = 2.0  # each way, for an interval of 95 %
_WELL_DETERMINED, _UNDETERMINED = 0.5, 0.85  # the posterior's standard deviation over the prior's
_USUAL_SLOPE_PCT, _USUAL_PULL_SHARE, _USUAL_WORKING_PCT, _SET_POINT_SHARE = 5.0, 0.03, 10.0, 0.25
# The oil's resonance makes several minima, so the search starts from the best of these, in spreads.
_STARTS = {MODULUS: (-2.5, -1.5, -0.5, 0.5), TYRES: (-1.0, 0.0, 1.5), BACKLASH: (-1.0, 0.0, 1.0)}

_Stepped = Callable[[], None]
_Solved = tuple[Guess, dict[str, float]]  # with each parameter's standard deviation, in spreads


@dataclass(frozen=True, eq=False)
class Fit:
    estimates: dict[str, Estimate]
    loads: Sequence[Mapping[str, Channel]]  # as estimated, for each stretch
    replays: list[Replayed]  # of each stretch, under those loads


def identify(vehicle: Vehicle, stretches: Sequence[Stretch], progress: Callable[[float], None]) -> Fit:
    """`stretches` are as `compare` would replay them."""
    steps = count(1)

    def stepped() -> None:
        progress(next(steps) / (_SLOW_STEPS + _TRANSMISSION_STEPS + _ENGINE_STEPS))

    prior, parameters = _prior_guess(vehicle, stretches), _transmission_parameters(vehicle, stretches)
    with threadpool_limits(1):  # Threads slow matrices this small, and would make the result depend on the cores.
        guess, deviations = _fit_transmission(vehicle, prior, stretches, parameters, stepped)
        guess, engine_deviations = _fit_engine(vehicle, guess, stretches, stepped)
    deviations |= engine_deviations

    unsure = [key for key in SAFETY_LIMITS if key in prior.values and deviations.get(key, 1.0) >= _WELL_DETERMINED]
    guess = Guess({**guess.values, **{key: prior.values[key] for key in unsure}}, guess.loads)
    deviations |= dict.fromkeys(unsure, 1.0)
    estimates = {
        each.key: _estimate(each, prior.values[each.key], guess.values[each.key], deviations.get(each.key, 1.0))
        for each in (*parameters, *fitted_on(vehicle.sheet, ENGINE))
    }
    return Fit(estimates, guess.loads, _replays(vehicle, stretches, guess))


def _fit_transmission(
    vehicle: Vehicle, prior: Guess, stretches: Sequence[Stretch], parameters: list[Parameter], stepped: _Stepped
) -> _Solved:
    if not any("pump_rpm" in each.measured for each in stretches):  # The engine then shows only through the rest.
        parameters = [*parameters, *fitted_on(vehicle.sheet, ENGINE)]
    problem = _problem(
        vehicle, prior, list(map(_with_logged_engine_speed, stretches)), _ROAD_READINGS, parameters, _road_loads
    )
    held = () if any("pressure_bar" in each.measured for each in stretches) else _NEED_THE_PRESSURE
    problem.hold(held)
    guess, deviations = _solved(problem, _start(problem, stepped), _TRANSMISSION_STEPS, stepped)
    if held:
        return guess, deviations | dict.fromkeys(held, 1.0)
    shifted = _with_pull_from_zero(guess, stretches)
    # Any part of the mean pull may be rolling resistance, so the interval takes all of it in.
    rolling = next(each for each in parameters if each.key == ROLLING)
    shift = rolling.spreads_between(shifted.values[ROLLING], guess.values[ROLLING])
    return shifted, deviations | {ROLLING: deviations[ROLLING] + abs(shift) / _DEVIATIONS}


def _fit_engine(vehicle: Vehicle, guess: Guess, stretches: Sequence[Stretch], stepped: _Stepped) -> _Solved:
    """Fit the engine to the stretches that have both its speed and its set-point."""
    governed = {
        index: each for index, each in enumerate(stretches) if "pump_rpm" in each.measured and each.log.has_set_point
    }
    if not governed:
        return guess, {}
    start = Guess(guess.values, [guess.loads[index] for index in governed])
    parameters = fitted_on(vehicle.sheet, ENGINE)
    problem = _problem(vehicle, start, list(governed.values()), ("pump_rpm",), parameters, _engine_loads)
    fitted, deviations = _solved(problem, np.zeros(problem.size), _ENGINE_STEPS, stepped)
    loads = dict(enumerate(guess.loads)) | dict(zip(governed, fitted.loads, strict=True))
    return Guess(fitted.values, list(loads.values())), deviations


def _with_logged_engine_speed(stretch: Stretch) -> Stretch:
    return replace(stretch, follows_engine="pump_rpm" in stretch.measured)


def under_estimated_loads(vehicle: Vehicle, stretch: Stretch) -> Replayed:
    """Replay the machine as it is described, fitting only the loads that the log lacks."""
    described = Guess(_described(vehicle, stretch), [{}])
    problem = _problem(vehicle, described, [stretch], _ROAD_READINGS, (), _road_loads)
    with threadpool_limits(1):
        guess = _solved(problem, np.zeros(problem.size), _LOAD_STEPS, lambda: None)[0] if problem.size else described
    return _replays(vehicle, [stretch], guess)[0]


def _described(vehicle: Vehicle, stretch: Stretch) -> dict[str, float]:
    sheet = vehicle.sheet
    return numbers_in(sheet) | {ENGINE_INERTIA: sheet.engine.inertia, COMMAND_DELAY: stretch.log.command_delay_s}


def _prior_guess(vehicle: Vehicle, stretches: Sequence[Stretch]) -> Guess:
    """A log shows the valve's whole deadband, of which no part is then an error."""
    sheet = vehicle.sheet
    deadband_pct = float(np.clip(sheet.swash.deadband_pct + sheet.swash.threshold_error_pct, *valid_range(DEADBAND)))
    values = _described(vehicle, stretches[0]) | {DEADBAND: deadband_pct, THRESHOLD_ERROR: 0.0}
    return Guess(values, [{} for _ in stretches])


def _transmission_parameters(vehicle: Vehicle, stretches: Sequence[Stretch]) -> list[Parameter]:
    period_s = max(min(each.log.channels[name].period_s for name in ("pump_cc", "motor_rpm")) for each in stretches)
    return [*fitted_on(vehicle.sheet, TRANSMISSION), command_delay(max(period_s, SHORTEST_PERIOD_S))]


def _road_loads(vehicle: Vehicle, stretch: Stretch) -> list[UnknownLoad]:
    log, weight_kn = stretch.log, vehicle.sheet.vehicle.weight_n / 1000
    loads = [
        UnknownLoad(SLOPE, _USUAL_SLOPE_PCT, "terrain"),
        UnknownLoad(PULL, _USUAL_PULL_SHARE * weight_kn, "pull"),
    ]
    if not (stretch.follows_engine or log.has_set_point):
        loads.append(UnknownLoad(ENGINE_DEMAND, _SET_POINT_SHARE * vehicle.sheet.engine.rated_rpm, "steady"))
    return [load for load in loads if load.name not in log.channels]


def _with_pull_from_zero(guess: Guess, stretches: Sequence[Stretch]) -> Guess:
    """The same forces, with the rolling resistance as what is left in the easiest part of the drives."""
    pulls = [
        loads[PULL].at(speed.times[np.abs(speed.values) >= STANDING_RPM])
        for loads, speed in zip(guess.loads, (each.measured["motor_rpm"] for each in stretches), strict=True)
        if PULL in loads
    ]
    if len(pulls) < len(stretches) or not sum(map(len, pulls)):
        return guess
    weight_kn = guess.values[MASS] * GRAVITY / 1000
    rolling = guess.values[ROLLING] + float(np.quantile(np.concatenate(pulls), _EASIEST_SHARE)) / weight_kn
    rolling = float(np.clip(rolling, *valid_range(ROLLING)))
    shift_kn = (guess.values[ROLLING] - rolling) * weight_kn
    loads = [{**each, PULL: Channel(each[PULL].times, each[PULL].values + shift_kn)} for each in guess.loads]
    return Guess({**guess.values, ROLLING: rolling}, loads)


def _engine_loads(_: Vehicle, stretch: Stretch) -> list[UnknownLoad]:
    working = UnknownLoad("working_hydraulics_pct", _USUAL_WORKING_PCT, "steps")
    return [] if working.name in stretch.log.channels else [working]


def _problem(
    vehicle: Vehicle,
    start: Guess,
    stretches: Sequence[Stretch],
    readings: Sequence[str],
    parameters: Sequence[Parameter],
    loads_of: Callable[[Vehicle, Stretch], list[UnknownLoad]],
) -> Problem:
    loads = [loads_of(vehicle, each) for each in stretches]
    return Problem(vehicle.plant, vehicle.sheet.engine.inertia, start, stretches, readings, parameters, loads)


def _start(problem: Problem, stepped: _Stepped) -> Array:
    """Fit the smoothed errors, which have one minimum. Then take the start whose fast errors are least."""
    slow = Search(problem.smoothed(_SMOOTHING_S), np.zeros(problem.size))
    slow.run(_SLOW_STEPS, stepped)
    keys, starts = [each.key for each in problem.parameters], list(product(*_STARTS.values()))
    points = np.tile(slow.point, (len(starts), 1))
    points[:, [keys.index(key) for key in _STARTS]] = starts
    points = points.clip(problem.low, problem.high)

    def misfit(errors: Sequence[Mapping[str, Array]]) -> float:
        fast = [
            rms(Channel(measured[name].times, error).fast_part(2 * FAST_WINDOW_S))
            for own, measured in zip(errors, problem.measured, strict=True)
            for name, error in own.items()
        ]
        return float(np.sum(np.log1p(fast)))

    best: Array = points[np.argmin(list(map(misfit, problem.errors(list(points)))))]
    return best


def _solved(problem: Problem, first: Array, most_steps: int, stepped: _Stepped) -> _Solved:
    search = Search(problem, first)
    search.run(most_steps, stepped)
    solution = search.solution(_UNDETERMINED)
    keys = [each.key for each in problem.parameters]
    return problem.guess(solution.point), dict(zip(keys, solution.deviations.tolist(), strict=True))


def _estimate(parameter: Parameter, before: float, value: float, deviation: float) -> Estimate:
    valid = valid_range(parameter.key)
    low, high = np.clip([parameter.moved(value, side * _DEVIATIONS * deviation) for side in (-1, 1)], *valid).tolist()
    told: Told = "yes" if deviation < _WELL_DETERMINED else "partly"
    if deviation > _UNDETERMINED and value == before:
        told = "no"
    return Estimate(before, float(np.clip(value, *valid)), low, high, told, parameter.manoeuvre)


def _replays(vehicle: Vehicle, stretches: Sequence[Stretch], guess: Guess) -> list[Replayed]:
    """If the model's engine stalls, report that, and replay with the logged engine speed to show the rest."""
    replays = []
    for stretch, loads in zip(stretches, guess.loads, strict=True):
        trial = trial_of(vehicle.plant, vehicle.sheet.engine.inertia, guess.values, loads)
        replayed = stretch.run(trial)
        if replayed.failure:
            replayed = Replayed(_with_logged_engine_speed(stretch).run(trial).model, replayed.failure)
        replays.append(replayed)
    return replays
