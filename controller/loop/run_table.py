"""The table that closed_loop.c works on: a row for each signal, and a column for each sample."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import FOOT_SHAKE, PARKING_BRAKE
from swashplate.plant.signals import Actuation, Command, Measurement, Readings

# By group, which is also the prefix of a row's name in C. The inputs come first.
GROUPS: Mapping[str, Sequence[str]] = {
    "IN": tuple(dict.fromkeys((*Measurement._fields, *DriveInputs._fields))),  # what the controller is given
    "OUT": tuple(dict.fromkeys((*Command._fields, *DriveOutputs._fields))),  # and what it gives
    "TRUE": Readings._fields,
    "NOISE": Readings._fields,
    "VALVE": Actuation._fields,  # what the valves and the engine are told
    "PLANT": ("peak_pressure_bar", PARKING_BRAKE, "pile_kn"),
    "CAB": ("direction", "drive_pedal_pct", "shaken_pedal_pct"),  # as the driver moves them, whatever is read
    "SWITCH": (
        switches.RESTART,
        switches.POWER_LOSS,
        switches.ECU_AWAY,
        switches.SWASH_STUCK,
        *switches.COIL_FAULTS,
        switches.PILE,
        FOOT_SHAKE,
    ),
}
_PLACES = {pair: row for row, pair in enumerate((group, name) for group, names in GROUPS.items() for name in names)}
ROWS = {group: {name: _PLACES[group, name] for name in names} for group, names in GROUPS.items()}


def row_macros() -> dict[str, int]:
    sizes = {"INPUT_ROWS": len(GROUPS["IN"]), "OUTPUT_ROWS": len(GROUPS["OUT"])}
    return sizes | {f"{group}_{name}": row for (group, name), row in _PLACES.items()}


class RunTable:
    def __init__(self, samples: int) -> None:
        self.values = np.zeros((len(_PLACES), samples))

    def write(
        self, group: str, columns: Mapping[str, Array | float], samples: slice | NDArray[np.bool_] = slice(None)
    ) -> None:
        for name, column in columns.items():
            self.values[ROWS[group][name], samples] = column

    def read(self, group: str, names: Sequence[str], count: int) -> dict[str, Array]:
        """Of the first `count` samples, and not copied."""
        return {name: self.values[ROWS[group][name], :count] for name in names}


def rows_of(group: str, record: type[NamedTuple]) -> list[int]:
    return [ROWS[group][name] for name in record._fields]
