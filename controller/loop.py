"""The one closed loop. Python designs, compiled C and boards behind a serial port all run in it."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..plant import simulation
from ..plant.model import COMMANDS, SIGNALS, Plant
from ..plant.piecewise import sample_times
from ..plant.scenario import Scenario
from ..plant.trim import OperatingPoint, trim
from ..plant.units import Array
from .records import Command, Controller, Measurement
from .trace import SENSED, Failure, Trace

Advance = Callable[[float], None]  # told what share of a long job is done


class ControllerLost(Exception):
    """Raised by a controller's `step` to end the run, and keep its trace so far."""


def unwatched(_share: float) -> None:
    """For callers that show no progress."""


@dataclass(frozen=True)
class ClosedLoop:
    plant: Plant
    sample_time_s: float
    integrator: simulation.Integrator = "compiled"

    def first_point(self, scenario: Scenario) -> OperatingPoint:
        return trim(self.plant, scenario.reference.values[0, 0], scenario.first_loads, scenario.factors)

    def first_sample(self, scenario: Scenario) -> tuple[Measurement, Command]:
        """What a controller is reset with."""
        point = self.first_point(scenario)
        return Measurement(scenario.reference.values[0, 0], *point.signals), Command(*point.command)

    def run(self, controller: Controller, scenario: Scenario, progress: Advance = unwatched) -> Trace:
        """Run from equilibrium. A stall or divergence ends the run early, and is recorded in the trace."""
        times = sample_times(scenario.duration_s, self.sample_time_s)
        references, noise = scenario.reference.at(times)[:, 0], scenario.sensor_noise(len(times))
        point = self.first_point(scenario)
        machine = simulation.start(self.integrator, self.plant, point.state, scenario.loads, scenario.factors)
        on_their_way = deque([tuple(point.command)] * scenario.delay_samples)
        states, peaks = np.empty((len(times), len(point.state))), np.empty(len(times))
        signals, commands = np.empty((len(times), len(SIGNALS))), list[Command]()
        sensed, cause = list[Measurement](), None

        controller.reset(Measurement(references[0], *point.signals), Command(*point.command))
        for sample, (reference, errors) in enumerate(zip(references.tolist(), noise.tolist(), strict=True)):
            states[sample], signals[sample] = machine.state, machine.signals
            pressure, pump_rpm, motor_rpm = machine.signals.tolist()
            measurement = Measurement(reference, pressure + errors[0], pump_rpm + errors[1], motor_rpm + errors[2])
            try:
                command = controller.step(measurement)
            except ControllerLost as error:
                cause = str(error)
                break
            if not math.isfinite(sum(command)):
                cause = "the controller's command was not a number"
                break
            sensed.append(measurement)
            commands.append(command)
            on_their_way.append(command[: len(COMMANDS)])
            if not machine.advance(on_their_way.popleft(), self.sample_time_s):
                cause = "the plant diverged"
            elif machine.signals[1] <= self.plant.stall_rpm:
                cause = "the engine stalled"
            peaks[sample] = machine.peak_pressure_bar[0]
            if cause:
                break
            if sample % 64 == 0:
                progress(sample / len(times))

        count = len(commands)
        columns = self._columns(scenario, times[:count], states[:count], signals[:count], sensed, commands)
        failure = Failure(cause, round(count * self.sample_time_s, 9)) if cause else None
        return Trace(columns | {"peak_pressure_bar": peaks[:count]}, failure)

    def _columns(
        self,
        scenario: Scenario,
        times: Array,
        states: Array,
        signals: Array,
        measurements: list[Measurement],
        commands: list[Command],
    ) -> dict[str, Array]:
        sensed = np.array(measurements, dtype=float).reshape(-1, len(Measurement._fields))
        issued = np.array(commands, dtype=float).reshape(-1, len(Command._fields))
        loads = scenario.loads.at(times)
        (powers,) = self.plant.power_kernel(states, issued[:, : len(COMMANDS)], loads, scenario.factors)
        return {
            "time_s": times,
            "ratio_ref": sensed[:, 0],
            "ratio": signals[:, 2] / signals[:, 1],
            **_named(SIGNALS, signals),
            **_named(Command._fields, issued),
            **_named(self.plant.loads, loads),
            **_named(("pump_power_kw", "motor_power_kw"), powers / 1000),
            **_named(SENSED, sensed[:, 1:]),
        }


def _named(names: Iterable[str], table: Array) -> dict[str, Array]:
    return dict(zip(names, table.T, strict=True))


class Playback:
    """Issues recorded commands, whatever it measures."""

    def __init__(self, commands: list[Command]) -> None:
        self._commands = commands

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._remaining, self._last = iter(self._commands), command

    def step(self, measurement: Measurement) -> Command:
        self._last = next(self._remaining, self._last)
        return self._last
