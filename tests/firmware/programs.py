"""The supervisor's real C, under ASan and UBSan, as a controller that checks the invariants in every sample."""

import struct
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from swashplate.codegen.controllers.library import generate
from swashplate.controller.design.vehicle.tuning import untuned_mpc
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.plant.scenario_files import read_scenario
from swashplate.plant.signals import KEY_ON, STATE_LOST, Command, Measurement, layout
from swashplate.workflow.project.project import load_project

HERE = Path(__file__).parent
# In the order of laws.h.
LAWS = ("pi", "ann", "mpc", "stuck", "nan", "failing", "lost")
LAWS += ("unwatched stuck", "unwatched nan", "flat out", "contrary", "any bits")
_REQUEST, _REPLY = struct.Struct(f"II{layout(Measurement)}{layout(Command)}"), struct.Struct(layout(Command))
_START, _STEP, _FLIP_BIT = range(3)


class Piped:
    def __init__(self, process):
        self._process = process

    def reset(self, measurement, command):
        return self._ask(_START, 0, measurement, command)

    def step(self, measurement):
        return self._ask(_STEP, 0, measurement, STATE_LOST)

    def flip(self, bit):
        self._ask(_FLIP_BIT, bit, KEY_ON, STATE_LOST)

    def _ask(self, kind, bit, measurement, command):
        self._process.stdin.write(_REQUEST.pack(kind, bit, *measurement, *command))
        self._process.stdin.flush()
        reply = self._process.stdout.read(_REPLY.size)
        assert reply, "The program ended, and said why on stderr."
        return Command._make(_REPLY.unpack(reply))


class Tampered:
    """Gives a controller other readings: `change` has the time and the measurement, and returns fields."""

    def __init__(self, controller, change, sample_time_s):
        self._controller, self._change, self._sample_time_s = controller, change, sample_time_s
        self._samples = 0
        self.reset = controller.reset

    def step(self, measurement):
        time_s = round(self._samples * self._sample_time_s, 6)
        self._samples += 1
        return self._controller.step(measurement._replace(**self._change(time_s, measurement)))


def scenario_of(text, project, folder):
    """A scenario file, with spaces between its rows."""
    (folder / "scenario.csv").write_text(text.replace(" ", "\n"))
    return read_scenario(folder / "scenario.csv", project.machine)


class Supervised:
    def __init__(self, chain, sanitized, folder):
        self.project, self._folder = chain.project, folder
        self._program = sanitized(HERE / "supervised.c", chain=chain)

    @contextmanager
    def controller(self, law):
        command = [self._program, str(LAWS.index(law))]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield Piped(process)

    def scenario(self, text):
        return scenario_of(text, self.project, self._folder)

    def run(self, law, scenario, change=lambda time_s, measurement: {}):
        loop = self.project.loop
        with self.controller(law) as controller:
            tampered = Tampered(controller, change, loop.sample_time_s)
            trace = loop.run(tampered, self.scenario(scenario) if isinstance(scenario, str) else scenario)
        return trace


@cache
def untrained(source):
    """A vehicle's project, and the C of `pi` and `mpc` as they come."""
    project = load_project(source)
    laws = {"pi": VehiclePi(), "mpc": untuned_mpc(project.settings.mpc, project.loop.sample_time_s)}
    return project, generate(project.settings.name, Designs(project.stack, laws, project.estimator_plan.fit()))


def between(start_s, end_s, **fields):
    """A change for `Supervised.run`."""
    return lambda time_s, measurement: fields if start_s <= time_s < end_s else {}


def at(trace, column, *times_s):
    return trace[column][np.searchsorted(trace["time_s"], np.subtract(times_s, 1e-9))].tolist()


def most_deceleration_m_s2(trace):
    """Over half a second."""
    speed, samples = np.abs(trace["speed_kmh"]) / 3.6, np.searchsorted(trace["time_s"], 0.5 - 1e-9)
    return (speed[:-samples] - speed[samples:]).max() / 0.5


def distance_m(trace, from_s=0):
    return np.abs(trace["speed_kmh"][trace["time_s"] >= from_s]).sum() / 3.6 * trace["time_s"][1]
