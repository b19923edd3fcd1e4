"""The C of a machine with a gearbox: a whole copy for each gear, and entry points that choose among them.

The copy of first gear has the project's prefix, and that of second gear has NAME_gear2. Macros keep the project's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from swashplate.codegen.c_text import hand_written, prefixed, render
from swashplate.controller.parameters.standstill import standing_rpm
from swashplate.controller.parameters.tuning import BY_GEAR, in_gear
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.vehicle.data_sheet import DataSheet

from .parameters import parameter_files


@dataclass(frozen=True)
class Gearbox:
    gears: Annotated[int, "", "counted from 1"]
    standing_rpm: Annotated[float, "rev/min", "a faster reading is neither the sensor's blind spot nor its noise"]


def gearbox_files(sheet: DataSheet, names: Sequence[str], gears: int) -> dict[str, str]:
    """They go beside the copy of first gear. `names` are the controllers', as in C."""
    numbers = range(1, gears + 1)
    return {
        **hand_written("gearbox"),
        **parameter_files("sp_gearbox_parameters", {"gearbox": Gearbox(gears, standing_rpm(sheet))}, ["sp_signals.h"]),
        "sp_gears.c": render("sp_gears.c", gears=numbers, keys=BY_GEAR),
        **{f"sp_{name}_gears.c": render("geared_controller.c", name=name, gears=numbers) for name in names},
    }


def prefixed_for_gear(files: Mapping[str, str], prefix: str, gear: int) -> dict[str, str]:
    """All copies call the surrogates of the first, whose tables are most of its flash."""
    own = prefix if gear == 1 else f"{prefix}_gear{gear}"
    renamed = prefixed(files, own, macros=prefix)
    return {name: text.replace(f"{own}_estimate_", f"{prefix}_estimate_") for name, text in renamed.items()}


def tuning_of_copy(tuning: Tuning, gear: int) -> Tuning:
    """Each copy finds its own values under the plain keys, and has the same struct as all others."""
    own = in_gear(tuning, gear)
    return {name: own[name] for name in tuning}
