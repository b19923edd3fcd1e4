"""Hardware that the plant describes, and that no controller is designed or generated for."""

from collections.abc import Callable

from swashplate.common.errors import SwashplateError
from swashplate.plant.vehicle.data_sheet import DataSheet

_NOT_DRIVEN: dict[str, Callable[[DataSheet], bool]] = {
    "an isochronous engine (engine.droop_pct = 0)": lambda sheet: sheet.engine.isochronous,
    "a pressure cut-off (hydraulics.cutoff_bar)": lambda sheet: sheet.hydraulics.cutoff_bar is not None,
    'a motor that is smallest with no current (valves.motor_unpowered = "smallest")': lambda sheet: (
        sheet.valves.motor_unpowered == "smallest"
    ),
    "no pressure sensor (sensors.pressure = false)": lambda sheet: not sheet.sensors.pressure,
    "a speed sensor without a direction (sensors.direction = false)": lambda sheet: not sheet.sensors.direction,
    'a force-controlled pump (swash.control = "force")': lambda sheet: sheet.swash.control == "force",
    'a two-position motor (hydraulics.motor_control = "two-position")': lambda sheet: (
        sheet.hydraulics.motor_control == "two-position"
    ),
    "a gearbox (vehicle.gear_ratios)": lambda sheet: len(sheet.vehicle.gear_ratios or ()) > 1,
}


def check_driven(sheet: DataSheet) -> None:
    if fitted := [hardware for hardware, has in _NOT_DRIVEN.items() if has(sheet)]:
        raise SwashplateError(
            f"The drive controller and its monitor do not handle a machine with {' or '.join(fitted)}, so nothing is "
            "designed or generated for it. `compare` and `identify` do work on it: see docs/plants.md."
        )
