"""Scenario files: tables of breakpoints."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.files import printable
from swashplate.common.notes import note
from swashplate.common.signal import SWITCH, Interval, Signal
from swashplate.common.tables.columns import read_column
from swashplate.common.tables.reader import Form, read_table
from swashplate.common.tables.table import Table
from swashplate.common.units import Array

from .machine import RATIO_REF, SPEED_REF, Machine
from .model import WEAR, Plant
from .scenarios.controls import CAB_SWITCHES, DIRECTION, DRIVE_PEDAL, PEDALS, POSITIONS, from_controls
from .scenarios.scenario import LONGEST_S, Scenario
from .scenarios.switches import ECO, SWITCHES, VEHICLE_SWITCHES
from .simulate.piecewise import Piecewise
from .simulate.trim import OutOfReach, reach, trim

TIME = Signal("time_s", "s", "the time, from 0", Interval(0, LONGEST_S))
_KEY_ON_S = 0.8  # by when the interlock has opened, at any sample time
OVERLOAD = Signal("overload", "", "1 allows a row that the unworn machine cannot reach", SWITCH, default=0)


def read_scenario(
    path: Path,
    machine: Machine,
    name: str | None = None,
    nominal: Mapping[str, float] | None = None,
    sheet: str | None = None,
    limit_units: Mapping[str, str] | None = None,
) -> Scenario:
    """Read a table of breakpoints, and refuse one that this machine cannot run. It may state the limits so named."""
    plant, name = machine.plant, name or printable(path.stem)
    limits = {key: Signal(f"limit_{key}", unit, valid=Interval(0, np.inf)) for key, unit in (limit_units or {}).items()}
    by_the_driver = (*PEDALS, *POSITIONS, *CAB_SWITCHES) if machine.has_controls else ()
    held = (*SWITCHES, *VEHICLE_SWITCHES) if machine.has_controls else SWITCHES
    signals = TIME, *machine.references, *plant.loads.values(), OVERLOAD, *held, *limits.values(), *by_the_driver
    known = list(dict.fromkeys(each.name for each in signals))
    required = [TIME.name, *(column for column, load in plant.loads.items() if load.default is None)]
    table = read_table(path, required, known, Form(sheet))
    reference = _the_reference(table, machine)
    for column in table.names:
        if column and column not in known:
            raise SwashplateError(f"{path}: this machine has no use for a column {column}. {suggest(column, known)}")

    times = read_column(table, TIME)
    _check_times(table, times)
    loads = read_loads(table, plant, nominal)
    switches = {switch.name: read_column(table, switch) for switch in (*held, *CAB_SWITCHES)}
    if reference == DRIVE_PEDAL:
        scenario = from_controls(name, plant, times, plant.named_loads(loads) | _read_controls(table))
        if any(scenario.controls[each.name].at(np.array([_KEY_ON_S])).any() for each in (DIRECTION, DRIVE_PEDAL)):
            note(
                path, f"it begins at key-on. Keep lever and pedal at 0 for {_KEY_ON_S:g} s, or the drive stays locked."
            )
    else:
        _check_unused(table, [each.name for each in by_the_driver if each.name not in plant.loads])
        if switches[ECO].any() and reference != SPEED_REF:
            raise SwashplateError(
                f"{path}: eco mode holds a ground speed, so it needs {SPEED_REF.name} in place of {RATIO_REF.name}."
            )
        demands, overload = read_column(table, reference), read_column(table, OVERLOAD)
        scenario = machine.scenario(name, reference, times, demands, loads)
        _check_reach(table, plant, scenario, machine.in_ratios(reference, demands, loads), loads, overload)
    lasting = np.diff(times, append=np.inf) > 0
    stated = {key: float(read_column(table, limit).min()) for key, limit in limits.items() if limit.name in table.names}
    return replace(
        scenario,
        switches={name: Piecewise.held(times[lasting], on[lasting, None]) for name, on in switches.items() if on.any()},
        limits=stated,
        own_limits=tuple(stated),
    )


def _read_controls(table: Table) -> dict[str, Array]:
    if DIRECTION.name not in table.names:
        raise SwashplateError(f"{table.path}: {DRIVE_PEDAL.name} needs a column {DIRECTION.name}, {DIRECTION.meaning}.")
    columns = {control.name: read_column(table, control) for control in (*PEDALS, *POSITIONS)}
    for control in POSITIONS:
        for row in np.flatnonzero(columns[control.name] % 1)[:1]:
            raise SwashplateError(
                f"{table.path}, line {table.rows[row][0]}: {control.name} is a position, "
                f"so it takes a whole number, and not {columns[control.name][row]:g}."
            )
    return columns


def _check_unused(table: Table, columns: list[str]) -> None:
    for column in sorted(set(columns) & set(table.names))[:1]:
        raise SwashplateError(
            f"{table.path}: {column} is one of the operator's controls, "
            f"so the scenario needs {DRIVE_PEDAL.name} and {DIRECTION.name} in place of its reference."
        )


def read_loads(table: Table, plant: Plant, nominal: Mapping[str, float] | None = None) -> Array:
    """A load that the table leaves out has its nominal value."""
    loads = [replace(load, default=(nominal or {}).get(name, load.default)) for name, load in plant.loads.items()]
    return np.column_stack([read_column(table, load) for load in loads])


def _the_reference(table: Table, machine: Machine) -> Signal:
    references = (*machine.references, *([DRIVE_PEDAL] if machine.has_controls else []))
    given = [each for each in references if each.name in table.names]
    if len(given) == 1:
        return given[0]
    names = [each.name for each in given or references]
    found = ", ".join(filter(None, table.names))[:400]
    wanted = f"both {' and '.join(names)}" if given else f"no column named {' or '.join(names)}"
    raise SwashplateError(f"{table.path}: {wanted}; a scenario has one reference. The columns found are: {found}.")


def _check_times(table: Table, times: Array) -> None:
    for row in np.flatnonzero(np.diff(times) < 0)[:1] + 1:
        raise SwashplateError(f"{table.path}, line {table.rows[row][0]}: time_s goes back, to {times[row]:g}.")
    if times[0] != 0 or times[-1] < 0.001:
        raise SwashplateError(
            f"{table.path}: time_s must start at 0 and end later; it runs from {times[0]:g} to {times[-1]:g}."
        )


def _check_reach(table: Table, plant: Plant, scenario: Scenario, ratios: Array, loads: Array, overload: Array) -> None:
    try:
        trim(plant, scenario.first_ratio, scenario.first_loads)
    except OutOfReach as cause:
        raise SwashplateError(
            f"{table.path}, line {table.rows[0][0]}: a run starts in equilibrium at its first row, but {cause}"
        ) from None
    unworn = plant.load_values(plant.named_loads(loads) | {WEAR: 0})
    demands = np.column_stack([ratios, unworn])
    checked = np.flatnonzero(overload == 0)
    for row in checked[np.sort(np.unique(demands[checked], axis=0, return_index=True)[1])]:
        try:
            reach(plant, ratios[row], unworn[row])
        except OutOfReach as cause:
            raise SwashplateError(
                f"{table.path}, line {table.rows[row][0]}: {cause}\n"
                "Change the reference, the loads or final_drive_ratio, or mark the row with 1 in an overload column."
            ) from None
