"""What each fault of a scenario does to the controller's inputs."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from swashplate.plant.drive_signals import SENSOR_INPUTS, DriveInputs
from swashplate.plant.machine import Machine
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS, FLIPPED_SWITCHES

Effect = Literal["constant", "stuck", "sign", "scale", "offset", "dropout", "flipped"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
_STALE = ("pressure_bar", "pump_rpm", "motor_rpm", "sensor_count")
_DEMANDS = ("ratio_ref", "speed_ref_kmh", "engine_demand_rpm", "demand_count")
_CONTROLS = tuple(name for name in DriveInputs._fields if name not in SENSOR_INPUTS)


class InputFault(NamedTuple):
    signal: str
    effect: Effect
    constant: float = 0.0


def input_faults(column: str, machine: Machine, operated: bool) -> Iterator[InputFault]:
    """None for a fault of the valves or of the ECU."""
    constants = CONTROL_FAULTS | {
        "fault_nan": {"pressure_bar": math.nan},
        "fault_out_of_range": {"pump_rpm": 1e6},
        "fault_implausible": {"motor_rpm": 0.0},
        "fault_overpressure": {"pressure_bar": 1.5 * machine.ratings.relief_bar},
    }
    frozen = {switches.STALE: _STALE, switches.LINK: _CONTROLS if operated else _DEMANDS}
    yield from (InputFault(signal, "constant", value) for signal, value in constants.get(column, {}).items())
    yield from (InputFault(signal, "stuck") for signal in frozen.get(column, ()))
    if column in FLIPPED_SWITCHES:
        yield InputFault(FLIPPED_SWITCHES[column], "flipped")
    if column in switches.SENSOR_FAULTS:
        sensor, kind = switches.SENSOR_FAULTS[column]
        signal = switches.SENSORS[sensor].signal
        if kind == "zero" or kind == "nan":
            yield InputFault(signal, "constant", 0.0 if kind == "zero" else math.nan)
        else:
            yield InputFault(signal, kind)
