"""FMPy as the importer: an instance by its variables' names, and the loop of `sil` around two of them."""

import tempfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.fmi2 import FMU2Slave

from swashplate.plant.signals import Actuation, Readings
from swashplate.plant.simulate.piecewise import sample_times
from tests.first_sample import first_sample

ROLES = ("plant", "controller")
HOST = {"linux64": "linux", "darwin64": "macos"}.get(fmpy.platform)
runs_here = pytest.mark.skipif(
    fmpy.platform_tuple not in ("x86_64-linux", "x86_64-darwin", "aarch64-darwin"),
    reason="the FMUs have no binary for this computer",
)


def unpacked(path):
    return fmpy.extract(str(path), tempfile.mkdtemp(dir=Path(path).parent.parent))


class Instance:
    """In initialization mode, until `start`. Instances of one folder share one loaded library."""

    def __init__(self, folder, start_time=0.0, stop_time=None, **values):
        self.description = fmpy.read_model_description(folder)
        self.variables = {each.name: each for each in self.description.modelVariables}
        self.outputs = [name for name, each in self.variables.items() if each.causality == "output"]
        identifier = self.description.coSimulation.modelIdentifier
        self.fmu = FMU2Slave(guid=self.description.guid, unzipDirectory=folder, modelIdentifier=identifier)
        self.fmu.instantiate()
        self.fmu.setupExperiment(startTime=start_time, stopTime=stop_time)
        self.fmu.enterInitializationMode()
        self.time = start_time
        self.set(**values)

    def start(self):
        self.fmu.exitInitializationMode()
        return self

    def set(self, **values):
        for name, value in values.items():
            variable = self.variables[name]
            getattr(self.fmu, f"set{variable.type}")([variable.valueReference], [value])

    def ramp(self, **slopes):
        references = [self.variables[name].valueReference for name in slopes]
        self.fmu.setRealInputDerivatives(references, [1] * len(slopes), list(slopes.values()))

    def __getitem__(self, name):
        variable = self.variables[name]
        return getattr(self.fmu, f"get{variable.type}")([variable.valueReference])[0]

    def read(self):
        return {name: self[name] for name in self.outputs}

    def step(self, duration_s, **values):
        self.set(**values)
        self.fmu.doStep(self.time, duration_s)
        self.time += duration_s
        return self.read()


class Exported:
    def __init__(self, chain, controller, folder):
        self.chain, self.results = chain, chain.fmu(folder / "fmus", controller, [HOST])
        self.name = controller
        self.files = [self.results[role] for role in ROLES]
        self.plant, self.controller = map(unpacked, self.files)

    def and_sil(self, scenario, folders=None):
        project = self.chain.project
        columns = closed_loop(*folders or (self.plant, self.controller), project, project.scenario(str(scenario)))
        return columns, self.chain.sil(self.name, str(scenario)).trace


def closed_loop(plant_folder, controller_folder, project, scenario):
    """The columns of a trace. Only the scenario's signals, noise and first displacements come from Swashplate."""
    plant, controller = Instance(plant_folder), Instance(controller_folder)
    period_s = float(controller.description.defaultExperiment.stepSize)
    times, loads = sample_times(scenario.duration_s, period_s), project.plant.loads
    sensors = project.machine.sensors.model_copy(update={"pressure_offset_bar": 0})  # the FMU adds that itself
    noise = scenario.sensor_noise(sensors, len(times) + 1)
    measurement, command = first_sample(project.loop, scenario)

    def noises(sample):
        return {f"noise_{name}": value for name, value in zip(Readings._fields, noise[sample], strict=True)}

    displacements = {"initial_pump_cc": command.pump_cc, "initial_motor_cc": command.motor_cc}
    plant.set(**displacements, **noises(0), **dict(zip(loads, scenario.first_loads, strict=True)))
    inputs = {name: value for name, value in measurement._asdict().items() if name in controller.variables}
    controller.set(**displacements, **inputs)
    seen, rows, brake = plant.start().read(), [], 0.0
    controller.start()
    for sample, time in enumerate(times[:, None]):
        now = dict(zip(loads, scenario.loads.at(time)[0], strict=True))
        demand = {"ratio_ref": scenario.reference.at(time)[0, 0], "eco": int(scenario.switch("eco", time)[0])}
        if scenario.speed_reference:
            demand["speed_ref_kmh"] = scenario.speed_reference.at(time)[0, 0]
        shared = {name: value for name, value in now.items() if name in controller.variables}
        sensed = {name: seen[f"sensed_{name}"] for name in Readings._fields}
        issued = controller.step(period_s, **demand, **shared, **sensed)
        rows.append(seen | issued)
        if "parking_brake" in now:
            step = period_s / project.machine.sheet.valves.parking_brake_s
            brake = float(np.clip(issued.get("parking_brake_request", 0), brake - step, brake + step))
            now["parking_brake"] = max(now["parking_brake"], brake)
        slopes = scenario.loads.slopes[np.searchsorted(scenario.loads.starts, time[0], side="right") - 1]
        plant.ramp(**dict(zip(loads, slopes, strict=True)))
        seen = plant.step(period_s, **now, **noises(sample + 1), **{name: issued[name] for name in Actuation._fields})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
