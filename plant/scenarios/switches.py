"""Scenario columns that hold from one row to the next: eco mode, a pile, and the faults. 0 is off in each."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from swashplate.common.signal import SWITCH, Interval, Signal
from swashplate.plant.simulate.piecewise import Piecewise

ECO = "eco"
STALE, LINK = "fault_stale", "fault_link"
RESTART, POWER_LOSS, SWASH_STUCK = "fault_restart", "fault_power_loss", "fault_swash_stuck"
ECU_AWAY = "fault_ecu_away"
RESETS = (RESTART, POWER_LOSS, ECU_AWAY)
PILE = "pile_n_per_m"
# By column: the coil, and the share of its full current that it then has.
COIL_FAULTS = {
    f"fault_{coil}_coil_{kind}": (coil, share)
    for kind, share in (("open", 0.0), ("shorted", 1.0))
    for coil in ("forward", "reverse", "motor")
}
FaultKind = Literal["stuck", "zero", "sign", "nan", "scale", "offset", "dropout"]


class Sensor(NamedTuple):
    signal: str  # of the measurement
    unit: str
    suffix: str


SENSORS = {
    "motor_speed": Sensor("motor_rpm", "rev/min", "rpm"),
    "pump_speed": Sensor("pump_rpm", "rev/min", "rpm"),
    "pressure": Sensor("pressure_bar", "bar", "bar"),
    "temperature": Sensor("oil_temperature_c", "K", "k"),
}


def always_on(value: float = 1.0) -> Piecewise:
    return Piecewise.constant(np.full(1, value))


def on_from(start_s: float, lasting_s: float | None = None, value: float = 1.0) -> Piecewise:
    """With no `lasting_s`, to the end of the run."""
    if lasting_s is None:
        return Piecewise.held(np.array([0, start_s]), np.array([[0], [value]]))
    return Piecewise.held(np.array([0, start_s, start_s + lasting_s]), np.array([[0], [value], [0]]))


def _flag(name: str, meaning: str) -> Signal:
    return Signal(name, "", meaning, SWITCH, default=0)


def sensor_fault(sensor: str, kind: FaultKind) -> Signal:
    name, (_, unit, suffix) = f"fault_{sensor}_{kind}", SENSORS[sensor]
    return {
        "stuck": _flag(name, "the sensor keeps its last reading"),
        "zero": _flag(name, "the sensor reads zero"),
        "sign": _flag(name, "the sensor reads with the wrong sign"),
        "nan": _flag(name, "the sensor reads NaN"),
        "scale": Signal(f"{name}_pct", "%", "the sensor reads this much too high", Interval(-100, 1e6), default=0),
        "offset": Signal(f"{name}_{suffix}", unit, "this is added to the reading", Interval.either_way(1e7), default=0),
        "dropout": Signal(
            f"{name}_pct", "%", "the sensor reads zero in this share of the samples", Interval(0, 100), default=0
        ),
    }[kind]


SENSOR_FAULTS: dict[str, tuple[str, FaultKind]] = {
    sensor_fault(sensor, kind).name: (sensor, kind) for sensor in SENSORS for kind in get_args(FaultKind)
}
SWITCHES = (
    _flag(ECO, "1 switches eco mode on"),
    _flag("fault_nan", "the pressure reads NaN"),
    _flag("fault_out_of_range", "the pump's speed reads a million"),
    _flag("fault_implausible", "the motor's speed reads zero"),
    _flag("fault_overpressure", "the pressure reads 150 % of relief"),
    _flag(STALE, "the readings and their counter freeze"),
    _flag(LINK, "the demand or the controls, and their counter, freeze"),
    _flag(RESTART, "the ECU restarts, and keeps the controller's state; at time 0, it is switched on"),
    _flag(POWER_LOSS, "the ECU restarts, and loses that state"),
    _flag(SWASH_STUCK, "the swash plates ignore new commands, until this is 0 again"),
    *(sensor_fault(*each) for each in SENSOR_FAULTS.values()),
)
VEHICLE_SWITCHES = (
    Signal(
        PILE,
        "N/m",
        "the stiffness of a pile that begins here; positive ahead, negative behind",
        Interval.either_way(1e8),
        default=0,
    ),
    _flag(ECU_AWAY, "the ECU is off, and so are its coils; afterwards it restarts, and keeps the controller's state"),
    *(
        _flag(name, f"the {coil} coil has {'its full' if share else 'no'} current, whatever the ECU does")
        for name, (coil, share) in COIL_FAULTS.items()
    ),
)
