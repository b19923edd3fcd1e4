"""The generated part of a vehicle's drive function: its signals, its tuning, and each controller's entry points."""

from collections.abc import Sequence
from dataclasses import replace

from swashplate.codegen.c_text import render
from swashplate.common.signal import Interval
from swashplate.controller.parameters.drive import DEAD_TRAVEL_PCT, SEAT_S
from swashplate.controller.parameters.tuning import changes_on_the_move
from swashplate.plant.drive_signals import (
    SENSOR_INPUTS,
    DriveInputs,
    DriveOutputs,
    Tuning,
)
from swashplate.plant.machine import Machine
from swashplate.plant.signals import signals_of
from swashplate.plant.vehicle.valves import COILS

from .interface import codes_of

_CODES = codes_of("drive_state", "parking_state", "calibration_state", "failed_controls")


def drive_files(names: Sequence[str], tuning: Tuning, infix: str = "") -> dict[str, str]:
    """`names` are the controllers', as in C. Their entry points have the `infix` before that."""
    records = {"drive_inputs": signals_of(DriveInputs).values(), "drive_outputs": signals_of(DriveOutputs).values()}
    return {
        "sp_drive_signals.h": render("sp_drive_signals.h", codes=dict(_CODES.values()), records=records),
        **{
            file: render(file, tuning=tuning.values(), on_the_move=changes_on_the_move)
            for file in ("sp_tuning_values.h", "sp_tuning_values.c")
        },
        **default_tuning_file(tuning),
        **{f"sp_{name}_drive.c": render("drive_controller.c", name=name, stem=infix + name) for name in names},
    }


def default_tuning_file(tuning: Tuning) -> dict[str, str]:
    return {"sp_default_tuning.c": render("sp_default_tuning.c", tuning=tuning.values())}


def current_ranges(tuning: Tuning) -> dict[str, Interval]:
    """The currents that the drive function can ask of each coil, under any accepted tuning."""
    return {f"{coil}_ma": Interval(0, tuning[f"{coil}_end_ma"].valid.high) for coil in COILS}


def drive_sheet(machine: Machine, tuning: Tuning) -> dict[str, object]:
    """What the interface sheet says of the drive function, with this machine's ranges."""
    ranges = {name: machine.signals[name].valid for name in SENSOR_INPUTS}
    ranges["engine_lever_rpm"] = machine.signals["engine_demand_rpm"].valid
    ranges |= current_ranges(tuning)
    records = {
        name: [replace(each, valid=ranges.get(each.name, each.valid)) for each in signals_of(record).values()]
        for name, record in (("drive_inputs", DriveInputs), ("drive_outputs", DriveOutputs))
    }
    return {
        "tuning": tuning.values(),
        "drive_records": records,
        "drive_codes": _CODES,
        "seat_s": SEAT_S,
        "dead_travel_pct": DEAD_TRAVEL_PCT,
    }
