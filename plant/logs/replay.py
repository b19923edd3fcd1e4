"""Replaying a log's commands and loads through the plant, with no controller."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import RPM, Array
from swashplate.plant.model import ENGINE_DEMAND, Plant
from swashplate.plant.signals import Displacements
from swashplate.plant.simulate.compiled import Runs, advance, start_runs
from swashplate.plant.simulate.piecewise import TIME_DECIMALS, Piecewise
from swashplate.plant.simulate.trim import settle

from .channel import Channel, joined
from .log import Log
from .signals import ENGINE_SET, READINGS

_STEP_S = 0.02  # about which the model is sampled
_STEPS_BETWEEN_REPORTS = 1000
# An engine that follows the logged speed under any load has this factor on its torque, and this lag.
_TORQUE_FACTOR, _FOLLOWING_LAG_S = 1e4, 1e-3
_SLOWEST_RESET_S = 10.0  # of an isochronous governor


@dataclass(frozen=True, eq=False)
class Trial:
    """A machine to replay a log through."""

    plant: Plant
    command_delay_s: float = 0.0
    extra_loads: Mapping[str, Channel] = field(default_factory=dict)  # on top of the log's


class Replayed(NamedTuple):
    model: dict[str, Channel]  # what its sensors would read; it ends early after a failure
    failure: str | None


class Started(NamedTuple):
    """Replays at their first sample. Each field has a row for each."""

    plants: list[Plant]
    loads: list[Piecewise]
    commands: Array  # held from each sample to the next
    runs: Runs
    outputs: Array  # the part of `runs` that is like the log's readings
    readings: Array  # to fill with those, at each sample


def must_follow_engine(log: Log, plant: Plant) -> bool:
    return "pump_rpm" in log.channels and ENGINE_DEMAND in plant.loads and not log.has_set_point


@dataclass(frozen=True, eq=False)
class Stretch:
    """A span of a log, replayed from equilibrium at its start."""

    log: Log
    span: Interval
    follows_engine: bool  # The model's engine turns as the log's did, and its own equations play no part.

    @cached_property
    def times(self) -> Array:
        """In step with the commands, so that each is held as it was."""
        commands = self.log.channels["pump_cc"]
        period_s, intervals = commands.period_s or _STEP_S, np.diff(commands.within(self.span).times)
        if ticks := np.round(intervals / period_s).sum():  # Under jitter, the median would drift out of step.
            period_s = intervals.sum() / ticks
        steps, periods = max(round(period_s / _STEP_S), 1), max(round(_STEP_S / period_s), 1)
        step_s = round(period_s * periods / steps, TIME_DECIMALS)
        count = math.ceil(round((self.span.high - self.span.low) / step_s, 6))
        return self.span.low + step_s * np.arange(max(count, 1) + 1)

    @cached_property
    def measured(self) -> dict[str, Channel]:
        return {name: self.log.channels[name].within(self.span) for name in self.log.readings}

    @property
    def step_s(self) -> float:
        return round(float(self.times[1] - self.times[0]), TIME_DECIMALS)

    def run(self, trial: Trial, progress: Callable[[float], None] = lambda time_s: None) -> Replayed:
        started, step_s = self.start([trial]), self.step_s
        for index, held in enumerate(started.commands[0], start=1):
            advance(started.plants[0], started.runs, held, step_s)
            started.readings[0, index] = started.outputs[0]
            if index % _STEPS_BETWEEN_REPORTS == 0:
                progress(float(self.times[index]))
        return self.results(started)[0]

    def start(self, trials: Sequence[Trial]) -> Started:
        times = self.times
        plants = [_following(trial.plant) if self.follows_engine else trial.plant for trial in trials]
        by_delay = {delay_s: self._commands(delay_s) for delay_s in {trial.command_delay_s for trial in trials}}
        commands = np.stack([by_delay[trial.command_delay_s] for trial in trials])
        loads = [Piecewise.through(times - times[0], self._loads(trial)) for trial in trials]
        points = [
            settle(plant, own[0], each.values[0]) for plant, own, each in zip(plants, commands, loads, strict=True)
        ]
        runs = start_runs(plants, np.array([point.state for point in points]), loads)
        readings = np.repeat(np.array([point.readings for point in points])[:, None], len(times), axis=1)
        return Started(plants, loads, commands, runs, runs["lagged" if self.log.has_sensors else "readings"], readings)

    def results(self, started: Started) -> list[Replayed]:
        diverged_s = np.where(started.runs["diverged"], self.times[0] + started.runs["time"], np.inf)
        return list(map(self._replayed, started.plants, started.readings, diverged_s))

    def _commands(self, delay_s: float) -> Array:
        def held(name: str, edges: Array) -> Array:
            if name not in self.log.channels:
                return np.full(len(edges) - 1, self.log.assumed[name])
            return self.log.channels[name].around(Interval(edges[0], edges[-1])).held_means(edges)

        displacements = [held(name, self.times + delay_s) for name in Displacements._fields]
        if self.follows_engine or ENGINE_SET not in self.log.channels:
            return np.column_stack([*displacements, np.zeros(len(self.times) - 1)])
        # 0 leaves the set-point to the operator, so it must not be averaged with a speed.
        set_point, middles = self.log.channels[ENGINE_SET], (self.times[:-1] + self.times[1:]) / 2
        latest = np.maximum(np.searchsorted(set_point.times, middles) - 1, 0)
        return np.column_stack([*displacements, set_point.values[latest]])

    @cached_property
    def _logged_loads(self) -> dict[str, Array]:
        logged = {name: channel.at(self.times) for name, channel in self.log.channels.items()}
        return {name: np.full(len(self.times), value) for name, value in self.log.assumed.items()} | logged

    def _loads(self, trial: Trial) -> Array:
        loads = {name: self._logged_loads[name] for name in trial.plant.loads}
        loads |= {name: loads[name] + extra.at(self.times) for name, extra in trial.extra_loads.items()}
        if self.follows_engine:
            late_s = trial.plant.parameters["sensors.engine_speed_delay_s"] if self.log.has_sensors else 0.0
            loads[ENGINE_DEMAND] = self.log.channels["pump_rpm"].around(self.span).at(self.times + late_s)
            loads["working_hydraulics_pct"] = np.zeros(len(self.times))
        return trial.plant.load_values(loads)

    def _replayed(self, plant: Plant, readings: Array, diverged_s: float) -> Replayed:
        model = dict(zip(READINGS, readings.T, strict=True))
        if self.log.has_sensors:
            model["pressure_bar"] = model["pressure_bar"] + plant.parameters.get("sensors.pressure_offset_bar", 0.0)
            if not plant.parameters.get("sensors.direction", True):
                model["motor_rpm"] = np.abs(model["motor_rpm"])
        stalled = ~(model["pump_rpm"] > plant.stall_rpm)
        ended = np.flatnonzero(stalled | (self.times > diverged_s))
        failure, count = None, len(self.times)
        if len(ended):
            cause = "engine stalled" if stalled[ended[0]] else "solution diverged"
            failure, count = f"the model's {cause} at {self.times[ended[0]]:g} s", max(ended[0], 1)
        return Replayed({name: Channel(self.times[:count], values[:count]) for name, values in model.items()}, failure)


def _following(plant: Plant) -> Plant:
    own = plant.parameters
    torques = {name: _TORQUE_FACTOR * value for name, value in own.items() if name.startswith("engine.torque_nm.")}
    rated_rpm = max(value for name, value in own.items() if name.startswith("engine.speed_rpm."))
    # With a droop of 100 %, this inertia would give the governor a lag of one second.
    one_second = max(torques.values()) / (rated_rpm * RPM)
    governor = {"engine.droop_pct": 100.0, "engine.lag_s": _FOLLOWING_LAG_S / 10, "engine.unboosted_pct": 100.0}
    if "engine.governor_band_pct" in own:
        governor |= {"engine.governor_band_pct": 100.0, "engine.governor_reset_s": _SLOWEST_RESET_S}
    inertia = _FOLLOWING_LAG_S * one_second / own.get("engine.inertia_kg_m2", one_second)
    return plant.varied(torques | governor | {"engine_inertia": inertia})


def replay(log: Log, plant: Plant, progress: Callable[[float], None] = lambda share: None) -> Replayed:
    """The whole log, up to any failure."""
    trial, parts = Trial(plant, log.command_delay_s), []
    for span in log.spans:
        stretch = Stretch(log, span, must_follow_engine(log, plant))
        parts.append(stretch.run(trial, lambda time_s: progress(time_s / log.spans[-1].high)))
        if parts[-1].failure:
            break
    return together(parts)


def together(parts: Sequence[Replayed]) -> Replayed:
    model = {name: joined([part.model[name] for part in parts]) for name in READINGS}
    return Replayed(model, next((part.failure for part in parts if part.failure), None))


def reading_error(name: str, measured: Channel, model: Channel, plant: Plant) -> Array:
    """The model less the log, at the log's times. A motor that reads as standing may be turning slowly."""
    modelled = model.at(measured.times)
    if name != "motor_rpm":
        return modelled - measured.values
    unseen_rpm = plant.parameters.get("sensors.lowest_speed_rpm", 0.0)
    return np.where(measured.values == 0, modelled - modelled.clip(-unseen_rpm, unseen_rpm), modelled - measured.values)
