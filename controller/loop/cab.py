"""A scenario in the operator's controls: where it starts, the drive function's tuning, and the controls as wired."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.settings import numbers_in, with_numbers
from swashplate.common.units import Array
from swashplate.controller.parameters.tuning import values_of
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.controls import PARKING_BRAKE, PEDAL_SHIFTS, SERVICE_BRAKE, VALVE_SHIFTS
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import often_at_an_end
from swashplate.plant.simulate.trim import STALLS_IN_NEUTRAL, OperatingPoint, OutOfReach, settle
from swashplate.plant.vehicle.valves import Valves
from swashplate.plant.vehicle.vehicle import Vehicle

_SWITCHES = ("parking_switch", "seat", "automotive", "creep", "cruise")


def no_drive_function(scenario: Scenario) -> SwashplateError:
    return SwashplateError(
        f"{scenario.name} is written in the operator's controls, and this controller has no drive function."
    )


def parked(vehicle: Vehicle, scenario: Scenario) -> OperatingPoint:
    """In neutral, on the parking brake, with the engine running."""
    plant = vehicle.plant.varied(scenario.parameters)
    automotive = bool(scenario.controls and scenario.controls["automotive"].values[0, 0])
    loads = plant.load_values(plant.named_loads(scenario.first_loads) | {PARKING_BRAKE: 1})
    point = settle(plant, (*plant.actuators.at_stroke(0.0), vehicle.sheet.engine.speed_rpm[0] * automotive), loads)
    if not point.running:
        raise OutOfReach(STALLS_IN_NEUTRAL)
    return point


def tuning_in(scenario: Scenario, tuning: Tuning) -> Tuning:
    """The run's tuning. With a `tuning_seed`, each value is drawn from its whole range."""
    if scenario.tuning_seed is None:
        return tuning
    least, most = np.transpose([each.valid for each in tuning.values()])
    drawn = often_at_an_end(least, most, np.random.default_rng(scenario.tuning_seed), beyond=0.25).tolist()
    return {name: replace(each, default=value) for (name, each), value in zip(tuning.items(), drawn, strict=True)}


def valves_in(scenario: Scenario, valves: Valves, tuning: Tuning) -> Valves:
    """The run's valves: the data sheet's currents, or those of a drawn tuning, plus the scenario's shifts."""
    currents = numbers_in(valves) | ({} if scenario.tuning_seed is None else values_of(tuning))
    for column in scenario.switches.keys() & VALVE_SHIFTS.keys():
        threshold_ma, end_ma = valves.of(column.partition("_")[0])
        currents[VALVE_SHIFTS[column]] += _at_key_on(scenario, column) / 100 * (end_ma - threshold_ma)
    varied: Valves = with_numbers(valves, currents)
    return varied


def end_stops_in(scenario: Scenario, tuning: Tuning) -> dict[str, float]:
    """What the pedals read at their stops, by the tuning's keys: nominal or drawn, plus the scenario's shifts."""
    drawn = {} if scenario.tuning_seed is None else values_of(tuning)
    return {
        key: drawn.get(key, 100.0 * ("pressed" in key)) + _at_key_on(scenario, column)
        for column, key in PEDAL_SHIFTS.items()
    }


def _at_key_on(scenario: Scenario, column: str) -> float:
    return float(scenario.switches[column].values[0, 0]) if column in scenario.switches else 0.0


def control_columns(scenario: Scenario, times: Array, loads: Mapping[str, Array]) -> dict[str, Array]:
    """The controls at each sample, as the driver moves them."""
    columns = {name: each.at(times)[:, 0] for name, each in scenario.controls.items()}
    columns["parking_switch"] = columns.pop(PARKING_BRAKE)
    return columns | {"engine_lever_rpm": loads[ENGINE_DEMAND]}


def as_wired(controls: Mapping[str, Array], loads: Mapping[str, Array]) -> dict[str, Array]:
    """The inputs without faults. The loop fills in the drive pedal and the lever, which may depend on the motion."""
    return {name: (controls[name] > 0).astype(float) for name in _SWITCHES} | {
        "inch_pedal_pct": controls["inch_pedal_pct"],
        "engine_lever_rpm": controls["engine_lever_rpm"],
        SERVICE_BRAKE: loads[SERVICE_BRAKE],
    }
