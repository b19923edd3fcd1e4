"""Scenarios in the operator's controls. They start at key-on, parked, and drive the plant by its coils' currents."""

import math
from collections.abc import Mapping

import numpy as np

from swashplate.common.signal import SWITCH, Interval, Signal
from swashplate.common.units import Array
from swashplate.plant.model import Plant
from swashplate.plant.simulate.piecewise import Piecewise

from .scenario import Scenario

PARKING_BRAKE, SERVICE_BRAKE = "parking_brake", "service_brake_pct"
_TRAVEL = Interval(0, 100)
DRIVE_PEDAL = Signal("drive_pedal_pct", "%", "the drive pedal's travel", _TRAVEL)
DIRECTION = Signal("direction", "", "the lever: 1 forward, 0 neutral, -1 reverse", Interval(-1, 1))
# The service brake and the engine's lever are loads of the plant, and eco mode is a switch of any scenario.
PEDALS = (DRIVE_PEDAL, Signal("inch_pedal_pct", "%", "the inch pedal's travel", _TRAVEL, default=0))
POSITIONS = (
    DIRECTION,
    Signal(PARKING_BRAKE, "", "the driver's switch; the drive function works the brake", SWITCH, default=0),
    Signal("seat", "", "1 while the seat is occupied", SWITCH, default=1),
    Signal("automotive", "", "1 selects automotive mode, and 0 work mode", SWITCH, default=0),
    Signal("creep", "", "1 limits the speed to creep speed", SWITCH, default=0),
    Signal("cruise", "", "a change to 1 holds the present speed", SWITCH, default=0),
)
# What each does to the drive function's inputs.
CONTROL_FAULTS: dict[str, dict[str, float]] = {
    "fault_drive_pedal_full": {"drive_pedal_pct": 100.0},  # one of its two tracks
    "fault_drive_pedal_nan": {"drive_pedal_pct": math.nan, "drive_pedal_check_pct": math.nan},
    "fault_direction_both": {"forward": 1, "reverse": 1},
    "fault_inch_pedal_nan": {"inch_pedal_pct": math.nan},
    "fault_service_brake_nan": {"service_brake_pct": math.nan},
    "fault_parking_switch": {"parking_switch": 2},
    "fault_seat_switch": {"seat": 2},
    "fault_engine_lever_nan": {"engine_lever_rpm": math.nan},
}
# By column: the input of the drive function that reads the wrong way round.
FLIPPED_SWITCHES = {
    f"fault_{name}_flipped": name
    for name in ("forward", "reverse", "parking_switch", "seat", "automotive", "eco", "creep", "cruise")
}
FOOT_SHAKE = "foot_shake_pct"
CALIBRATE = "calibrate"
# By column: the value of the tuning that the machine's own differs from. They hold for the whole run.
VALVE_SHIFTS = {
    f"{coil}_{end}_shift_pct": f"{coil}_{end}_ma"
    for coil in ("forward", "reverse", "motor")
    for end in ("threshold", "end")
}
PEDAL_SHIFTS = {
    f"{pedal}_{end}_shift_pct": f"{pedal}_{end}_pct" for pedal in ("drive", "inch") for end in ("released", "pressed")
}


def _readings(inputs: Mapping[str, float]) -> str:
    return " and ".join(f"`{name}` reads {value:g}" for name, value in inputs.items())


_VALVE_SHIFT = "that current's offset from the data sheet, of the coil's span; the first row counts"
_PEDAL_SHIFT = "the offset of the pedal's reading at that stop; the first row counts"
# The columns that only a scenario in the operator's controls has, and that hold from one row to the next.
CAB_SWITCHES = (
    Signal(FOOT_SHAKE, "%", "pedal travel by which each m/s² shakes the driver's foot", Interval(0, 50), default=0),
    Signal(CALIBRATE, "", "a change to 1 starts the calibration routine, and 0 ends it", SWITCH, default=0),
    *(Signal(name, "%", _VALVE_SHIFT, Interval.either_way(40), default=0) for name in VALVE_SHIFTS),
    *(Signal(name, "%", _PEDAL_SHIFT, Interval.either_way(30), default=0) for name in PEDAL_SHIFTS),
    *(Signal(name, "", _readings(inputs), SWITCH, default=0) for name, inputs in CONTROL_FAULTS.items()),
    *(Signal(name, "", "that switch reads inverted", SWITCH, default=0) for name in FLIPPED_SWITCHES),
)


def from_controls(name: str, plant: Plant, times: Array, columns: Mapping[str, Array]) -> Scenario:
    """`columns` are controls and loads, or else each has its default. A position holds until the next row."""

    def column(control: Signal) -> Array:
        return np.full(len(times), columns.get(control.name, control.default or 0.0), float)[:, None]

    lasting = np.diff(times, append=np.inf) > 0
    controls = {each.name: Piecewise.through(times, column(each)) for each in PEDALS}
    controls |= {each.name: Piecewise.held(times[lasting], column(each)[lasting]) for each in POSITIONS}
    loads = Piecewise.through(times, plant.load_values({**columns, PARKING_BRAKE: np.ones(len(times))}))
    return Scenario(name, float(times[-1]), Piecewise.constant(np.zeros(1)), loads, loads.values[0], controls=controls)
