"""Between a scenario in the operator's controls and the plant: the drive function, and what it is wired to."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.settings import with_numbers
from swashplate.common.units import Array
from swashplate.controller.parameters.tuning import values_of
from swashplate.plant.drive_signals import SENSOR_INPUTS, DriveFunction, DriveInputs, DriveOutputs, Tuning
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS, PARKING_BRAKE, SERVICE_BRAKE
from swashplate.plant.scenarios.families import often_at_an_end
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Actuation, Command, Measurement
from swashplate.plant.simulate.piecewise import Piecewise
from swashplate.plant.simulate.trim import OperatingPoint, OutOfReach, settle
from swashplate.plant.vehicle.coils import Coils
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .trace import Operation


def no_drive_function(scenario: Scenario) -> SwashplateError:
    return SwashplateError(
        f"{scenario.name} is written in the operator's controls, and this controller has no drive function."
    )


def parked(vehicle: Vehicle, scenario: Scenario) -> OperatingPoint:
    """In neutral, on the parking brake, with the engine running."""
    plant = vehicle.plant.varied(scenario.parameters)
    idle_rpm = vehicle.sheet.engine.speed_rpm[0] * float(scenario.controls["automotive"].values[0, 0])
    point = settle(plant, (*plant.actuators.at_stroke(0.0), idle_rpm), scenario.first_loads)
    if not point.running:
        raise OutOfReach("there is no equilibrium: the engine stalls under these torques, even in neutral.")
    return point


def _tuning_in(scenario: Scenario, tuning: Tuning) -> Tuning:
    """A run with a seed for it draws each value from the whole of its range."""
    if scenario.tuning_seed is None:
        return tuning
    least, most = np.transpose([each.valid for each in tuning.values()])
    drawn = often_at_an_end(least, most, np.random.default_rng(scenario.tuning_seed), beyond=0.25).tolist()
    return {name: replace(each, default=value) for (name, each), value in zip(tuning.items(), drawn, strict=True)}


def _sheet_in(scenario: Scenario, sheet: DataSheet, tuning: Tuning) -> DataSheet:
    """Currents that were drawn are those of that run's valves. Their ordinary errors come on top."""
    drawn = {} if scenario.tuning_seed is None else values_of(tuning)
    valves = {f"valves.{name}": value for name, value in drawn.items()}
    varied: DataSheet = with_numbers(sheet, {**scenario.parameters, **valves})
    return varied


class Cab:
    """Gives the drive function the controls and the readings. Its outputs work the coils, engine and parking brake."""

    def __init__(self, drive: object, vehicle: Vehicle, scenario: Scenario, times: Array, period_s: float) -> None:
        if not (isinstance(drive, DriveFunction) and drive.tuning):
            raise no_drive_function(scenario)
        self._drive = drive
        self._tuning = _tuning_in(scenario, drive.tuning)
        self._sheet = _sheet_in(scenario, vehicle.sheet, self._tuning)
        self._coils = Coils(self._sheet)
        self._brake_step = period_s / self._sheet.valves.parking_brake_s
        self._columns = {name: each.at(times)[:, 0] for name, each in scenario.controls.items()}
        self._columns["parking_switch"] = self._columns.pop(PARKING_BRAKE)
        loads = vehicle.plant.named_loads(scenario.loads.at(times))
        self._columns["engine_lever_rpm"] = loads[ENGINE_DEMAND]
        self._controls = _as_wired(self._columns, loads[SERVICE_BRAKE], scenario.switch(switches.ECO, times))
        # The plant reads this table as it runs, so that writing to the brake's column works the brake.
        self.loads = Piecewise(scenario.loads.starts, scenario.loads.values.copy(), scenario.loads.slopes)
        self._brake_column = vehicle.plant.named_loads(self.loads.values)[PARKING_BRAKE]
        self._inputs, self._outputs, self._brake = list[DriveInputs](), list[DriveOutputs](), list[float]()

    def begin(self, measurement: Measurement, command: Command) -> None:
        self.restart(kept=None)

    def restart(self, kept: Command | None) -> None:
        self._drive.switch_on(self._tuning, kept is not None)

    def step(self, measurement: Measurement, faults: Collection[str]) -> tuple[Command, Actuation]:
        sample = len(self._inputs)
        controls = self._inputs[-1] if switches.LINK in faults and sample else self._controls[sample]
        inputs = controls._replace(**{name: getattr(measurement, name) for name in SENSOR_INPUTS})
        for fault in CONTROL_FAULTS.keys() & faults:
            inputs = inputs._replace(**CONTROL_FAULTS[fault])  # type: ignore[arg-type]
        outputs, command = self._drive.drive(inputs)
        self._inputs.append(inputs)
        self._outputs.append(outputs)
        self._work_the_brake(outputs.apply_parking_brake)
        return command, Actuation(*self._coils.displacements(outputs.currents), outputs.engine_request_rpm)

    def columns(self, count: int) -> dict[str, Array]:
        """They take the place of any others of the same names: the demand is the drive function's."""
        table = np.array(self._outputs[:count], float).reshape(count, len(DriveOutputs._fields))
        outputs = dict(zip(DriveOutputs._fields, table.T, strict=True))
        ratio = outputs["speed_ref_kmh"] * self._sheet.vehicle.rpm_per_kmh / outputs[ENGINE_DEMAND]
        controls = {name: column[:count] for name, column in self._columns.items()}
        return controls | outputs | {"ratio_ref": ratio, PARKING_BRAKE: np.array(self._brake[:count])}

    def operation(self, count: int) -> Operation:
        return Operation(self._tuning, self._inputs[:count], self._outputs[:count])

    def _work_the_brake(self, wanted: int) -> None:
        before = float(self._brake_column[0])
        now = min(max(wanted, before - self._brake_step), before + self._brake_step)
        self._brake.append(now)
        if now != before:
            self._brake_column[:] = now


def _as_wired(columns: dict[str, Array], service_brake_pct: Array, eco: Array) -> list[DriveInputs]:
    """The controls in each sample, with no fault."""
    direction, pedal = columns["direction"], columns["drive_pedal_pct"]
    switched = {name: columns[name] > 0 for name in ("parking_switch", "seat", "automotive", "creep", "cruise")}
    switched |= {"forward": direction > 0, "reverse": direction < 0, "eco": eco > 0}
    fields = {name: each.astype(int) for name, each in switched.items()} | {
        "drive_pedal_pct": pedal,
        "drive_pedal_check_pct": pedal,
        "inch_pedal_pct": columns["inch_pedal_pct"],
        "service_brake_pct": service_brake_pct,
        "engine_lever_rpm": columns["engine_lever_rpm"],
        "control_count": np.arange(1, len(pedal) + 1),
    }
    rows = zip(*(each.tolist() for each in fields.values()), strict=True)
    return [DriveInputs(**dict(zip(fields, row, strict=True))) for row in rows]
