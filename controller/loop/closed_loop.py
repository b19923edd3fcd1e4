"""The one closed loop. Python designs, compiled C and boards behind a serial port all run in it."""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.drive_signals import DriveFunction
from swashplate.plant.machine import Machine
from swashplate.plant.model import Plant
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import KEY_ON, STATE_LOST, Actuation, Command, Controller, Measurement, Readings
from swashplate.plant.simulate import simulation
from swashplate.plant.simulate.piecewise import sample_times
from swashplate.plant.simulate.trim import OperatingPoint, trim
from swashplate.plant.vehicle.vehicle import Vehicle

from .cab import Cab, parked
from .instruments import Instruments
from .trace import SENSED, STALLED, Failure, Operation, Trace

Advance = Callable[[float], None]  # told what share of a long job is done


class ControllerLost(Exception):
    """Raised by a controller's `step` to end the run, and keep its trace so far."""


def unwatched(_share: float) -> None:
    """For callers that show no progress."""


class _Sample(NamedTuple):
    true: Readings
    measurement: Measurement
    command: Command
    peak_pressure_bar: float  # until the next sample


class _Direct:
    """A controller that is given the scenario's demand, and moves the swash plates itself. `Cab` is the other way."""

    def __init__(self, controller: Controller, scenario: Scenario) -> None:
        self._controller, self.loads = controller, scenario.loads

    def begin(self, measurement: Measurement, command: Command) -> None:
        self._controller.reset(measurement, command)

    def restart(self, kept: Command | None) -> None:
        self._controller.reset(KEY_ON, kept or STATE_LOST)

    def step(self, measurement: Measurement, faults: Collection[str]) -> tuple[Command, Actuation]:
        command = self._controller.step(measurement)
        return command, command.actuation

    def columns(self, count: int) -> dict[str, Array]:
        return {}

    def operation(self, count: int) -> Operation | None:
        return None


@dataclass(frozen=True)
class ClosedLoop:
    machine: Machine
    sample_time_s: float
    integrator: simulation.Integrator = "compiled"

    @property
    def plant(self) -> Plant:
        return self.machine.plant

    def first_point(self, scenario: Scenario) -> OperatingPoint:
        if scenario.controls and isinstance(self.machine, Vehicle):
            return parked(self.machine, scenario)
        return trim(self.plant.varied(scenario.parameters), scenario.first_ratio, scenario.first_loads)

    def first_sample(self, scenario: Scenario) -> tuple[Measurement, Command]:
        """What a controller is reset with."""
        point = self.first_point(scenario)
        return Instruments(self.machine, scenario, np.zeros(1)).at_rest(point.readings), Command(*point.actuation)

    def run(self, controller: Controller | DriveFunction, scenario: Scenario, progress: Advance = unwatched) -> Trace:
        """Run from equilibrium. A stall or divergence ends the run early, and is recorded in the trace."""
        times = sample_times(scenario.duration_s, self.sample_time_s)
        point = self.first_point(scenario)
        instruments = Instruments(self.machine, scenario, times)
        ecu = self._wired(controller, scenario, times)
        plant = simulation.start(self.integrator, point.plant, point.state, ecu.loads)
        on_their_way = deque([point.actuation] * scenario.delay_samples)
        states = np.empty((len(times), len(point.state)))
        samples = list[_Sample]()
        true, applied, cause = plant.readings, point.actuation, None

        ecu.begin(instruments.at_rest(point.readings), Command(*point.actuation))
        for index in range(len(times)):
            states[index] = plant.state
            measurement = instruments.read(index, plant.lagged)
            faults = instruments.faults(index)
            try:
                if switches.RESTART in faults or switches.POWER_LOSS in faults:
                    kept = samples and switches.POWER_LOSS not in faults
                    ecu.restart(samples[-1].command if kept else None)
                command, actuation = ecu.step(measurement, faults)
            except ControllerLost as error:
                cause = str(error)
                break
            if not math.isfinite(sum(command)):
                cause = "the controller's command was not a number"
                break
            on_their_way.append(actuation)
            arrived = on_their_way.popleft()
            applied = arrived._replace(**applied.displacements._asdict()) if switches.SWASH_STUCK in faults else arrived
            solved = plant.advance(applied, self.sample_time_s)
            samples.append(_Sample(true, measurement, command, plant.peak_pressure_bar))
            true = plant.readings
            if not solved or true.pump_rpm <= point.plant.stall_rpm:
                cause = STALLED if solved else "the plant diverged"
                break
            if index % 64 == 0:
                progress(index / len(times))

        count = len(samples)
        columns = _columns(point.plant, scenario, times[:count], states[:count], samples, ecu.columns(count))
        failure = Failure(cause, round(count * self.sample_time_s, 9)) if cause else None
        return Trace(columns, [sample.measurement for sample in samples], failure, ecu.operation(count))

    def _wired(self, controller: Controller | DriveFunction, scenario: Scenario, times: Array) -> _Direct | Cab:
        if scenario.controls and isinstance(self.machine, Vehicle):
            return Cab(controller, self.machine, scenario, times, self.sample_time_s)
        return _Direct(cast(Controller, controller), scenario)


def _columns(
    plant: Plant,
    scenario: Scenario,
    times: Array,
    states: Array,
    samples: list[_Sample],
    from_the_cab: dict[str, Array],
) -> dict[str, Array]:
    true = Readings(**_named(Readings._fields, [sample.true for sample in samples]))
    issued = _named(Command._fields, [sample.command for sample in samples])
    actuations = np.column_stack([issued[name] for name in Actuation._fields])
    loads = plant.load_values(plant.named_loads(scenario.loads.at(times)) | from_the_cab)
    return {
        "time_s": times,
        "ratio_ref": scenario.reference.at(times)[:, 0],
        "ratio": true.ratio,
        **true._asdict(),
        **issued,
        **({"speed_ref_kmh": scenario.speed_reference.at(times)[:, 0]} if scenario.speed_reference else {}),
        **plant.named_loads(loads),
        **plant.outputs(states, actuations, loads),
        **_named(SENSED, [sample.measurement.readings for sample in samples]),
        "peak_pressure_bar": np.array([sample.peak_pressure_bar for sample in samples]),
    } | from_the_cab


def _named(names: Sequence[str], rows: Sequence[Sequence[float]]) -> dict[str, Array]:
    table = np.fromiter(chain.from_iterable(rows), float, len(rows) * len(names)).reshape(-1, len(names))
    return dict(zip(names, table.T, strict=True))


class Playback:
    """Issues recorded commands, whatever it measures."""

    def __init__(self, commands: list[Command]) -> None:
        self._remaining = iter(commands)

    def reset(self, measurement: Measurement, command: Command) -> None:
        """A restart in the middle of a run does not rewind it."""
        self._last = command

    def step(self, measurement: Measurement) -> Command:
        self._last = next(self._remaining, self._last)
        return self._last
