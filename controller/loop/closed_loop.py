"""The one closed loop. Python designs, compiled C and boards behind a serial port all run in it: see closed_loop.c."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

from swashplate.plant.machine import Machine
from swashplate.plant.model import Plant
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Command, Measurement
from swashplate.plant.simulate import lanes, simulation
from swashplate.plant.simulate.compiled import TOLERANCE, advance_function
from swashplate.plant.simulate.trim import OperatingPoint, trim
from swashplate.plant.vehicle.vehicle import Vehicle

from .cab import parked
from .compiled_loop import LoopStruct, library
from .run import Advance, AnyController, ControllerLost, Run, unwatched
from .trace import Trace

__all__ = ["Advance", "ClosedLoop", "ControllerLost", "Playback", "unwatched"]


@dataclass(frozen=True)
class ClosedLoop:
    machine: Machine
    sample_time_s: float
    integrator: simulation.Integrator = "compiled"

    @property
    def plant(self) -> Plant:
        return self.machine.plant

    def first_point(self, scenario: Scenario) -> OperatingPoint:
        if (scenario.controls or scenario.starts_parked) and isinstance(self.machine, Vehicle):
            return parked(self.machine, scenario)
        return trim(self.plant.varied(scenario.parameters), scenario.first_ratio, scenario.first_loads)

    def prepare(
        self,
        controller: AnyController,
        scenario: Scenario,
        point: OperatingPoint | None = None,
        progress: Advance = unwatched,
    ) -> Run:
        """`point` is the scenario's `first_point`, if that is known already."""
        run = Run(self.machine, self.sample_time_s, scenario, point or self.first_point(scenario))
        run.connect(controller, progress)
        return run

    def run(self, controller: AnyController, scenario: Scenario, progress: Advance = unwatched) -> Trace:
        """Run from equilibrium. A stall or divergence ends the run early, and is recorded in the trace."""
        run = self.prepare(controller, scenario, progress=progress)
        if self.integrator == "compiled":
            advance = advance_function(self.plant.dynamics, False)
            library().run_alone(ctypes.addressof(run.struct), advance, run.plant_run.ctypes.data, TOLERANCE)
        else:
            self._on_a_reference_integrator(run)
        return run.trace()

    def run_together(self, runs: Sequence[Run]) -> list[Trace]:
        """Several times as fast as one by one, in single precision. Each needs a controller of its own."""
        longest_first = sorted(runs, key=lambda run: -run.scenario.duration_s)
        loops = [(run.plant_run.ctypes.data, ctypes.addressof(run.struct)) for run in longest_first]
        sampled = [lanes.SampledRun(plant, loop + LoopStruct.command.offset, loop) for plant, loop in loops]
        lanes.run_in_lanes(self.plant.dynamics, sampled, library().on_sample, self.sample_time_s)
        return [run.trace() for run in runs]

    def _on_a_reference_integrator(self, run: Run) -> None:
        from swashplate.plant.simulate.reference import ReferenceSimulation

        record = run.plant_run
        plant = ReferenceSimulation(self.integrator, run.point.plant, run.point.state, run.loads)
        while library().on_sample(ctypes.byref(run.struct)):
            plant.added_loads = record["added_loads"][0]
            record["diverged"] = not plant.advance(list(run.struct.command), self.sample_time_s)
            record["state"], record["readings"], record["lagged"] = plant.state, plant.readings, plant.lagged
            record["peak_pressure"] = plant.peak_pressure_bar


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
