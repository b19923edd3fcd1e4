"""What a controller receives and returns.

These two lists give the C structs, the range checks, the serial frames, the trace's columns and the interface sheet.
"""

import math
from dataclasses import replace
from enum import IntEnum, IntFlag
from typing import Annotated, NamedTuple, Protocol, get_args, get_type_hints

from swashplate.common.signal import Signal
from swashplate.common.units import Value

LEAST_PUMP_RPM = 10.0  # keeps the ratio finite as the engine stops


class Status(IntEnum):
    """Why the supervisor left normal running."""

    OK = 0
    POWERED_UP = 1
    OUT_OF_RANGE = 2  # or not a number
    IMPLAUSIBLE = 3
    STALE_SENSORS = 4
    LINK_LOST = 5
    ENGINE_STALLED = 6
    OVERPRESSURE = 7
    SOLVE_FAILED = 8  # or the law's command is not a number
    UNFAMILIAR_INPUTS = 9  # outside the net's training range
    DIVERGING = 10
    MONITOR = 11  # it has taken over; `monitor_findings` says why


class Failed(IntFlag):
    """The bits of `failed_signals`."""

    DEMAND = 1
    PRESSURE = 2
    PUMP_SPEED = 4
    MOTOR_SPEED = 8
    ENGINE_DEMAND = 16
    OIL_TEMPERATURE = 32
    SENSOR_COUNT = 64
    DEMAND_COUNT = 128
    CONTROLLER = 256  # no input: the monitor has taken over
    VALVE_CALIBRATION = 512  # in place of MOTOR_SPEED, if a threshold that is off explains that speed


class Finding(IntFlag):
    """The bits of `monitor_findings`. docs/design/safety.md has the rule behind each."""

    OUTPUT = 1  # not finite, out of range, or both pump coils on
    ACCELERATION = 2
    DECELERATION = 4
    COMMANDED_SPEED = 8
    MEASURED_SPEED = 16
    UNASKED_DRIVE = 32  # a stroke in a direction that has no demand
    DRIVE_OFF = 64
    INTERLOCK = 128
    PARKING_AT_SPEED = 256
    NOT_PARKED = 512
    ENGINE_REQUEST = 1024
    OVERSPEED = 2048  # with no request for the brake
    MEMORY = 4096  # the monitor's copy of the tuning is damaged
    SMALL_MOTOR = 8192  # where the largest is needed to hold a hill


class Limit(IntEnum):
    """The values of `active_limit`. docs/design/drive-controller.md has each."""

    NONE = 0
    AUTHORITY = 1
    DESCENT = 2
    OVERSPEED = 3
    PRESSURE = 4
    ENGINE_FLOOR = 5
    ACCELERATION = 6
    SWASH_RATE = 7
    OSCILLATION = 8


class Mode(IntEnum):
    RUNNING = 0
    FALLBACK = 1  # to pi if the law has failed; to open loop, the limp-home, if a sensor has
    STOPPING = 2
    STOPPED = 3


class WearState(IntEnum):
    UNKNOWN = 0  # too little loaded driving since key-on
    MEASURED = 1
    WORN = 2


def _input(unit: str, meaning: str, on_failure: str = "") -> Signal:
    return Signal("", unit, meaning, on_failure=on_failure)


def _output(unit: str, meaning: str) -> Signal:
    return Signal("", unit, meaning)


# On a vehicle. The paper's rig has no limp-home, and stops on every failure.
_STOP, _LIMP = "a safe stop", "limp-home"
_DEGRADE = "the data sheet's temperature is used, and eco mode is off"


class Measurement(NamedTuple):
    ratio_ref: Annotated[float, _input("", "wanted motor speed over pump speed; positive forward", _STOP)]
    pressure_bar: Annotated[
        float, _input("bar", "pressure difference across the motor; positive when it drives forward", _LIMP)
    ]
    pump_rpm: Annotated[float, _input("rev/min", "speed of the pump, and so of the engine", _LIMP)]
    motor_rpm: Annotated[float, _input("rev/min", "speed of the motor; positive forward", _LIMP)]
    engine_demand_rpm: Annotated[
        float, _input("rev/min", "the operator's engine set-point; unused on the paper's plant", _STOP)
    ] = 0.0
    oil_temperature_c: Annotated[
        float, _input("°C", "temperature of the oil; unused on the paper's plant", _DEGRADE)
    ] = 0.0
    speed_ref_kmh: Annotated[float, _input("km/h", "wanted ground speed; positive forward", _STOP)] = 0.0
    by_speed: Annotated[int, _input("", "1 to follow speed_ref_kmh, 0 to follow ratio_ref")] = 0
    eco: Annotated[int, _input("", "1 lets the controller slow the engine while it follows a ground speed")] = 0
    sensor_count: Annotated[int, _input("", "must change with each new reading of the sensors", _STOP)] = 0
    demand_count: Annotated[int, _input("", "must change with each new message that carries the demand", _STOP)] = 0

    @property
    def readings(self) -> "Readings":
        return Readings(self.pressure_bar, self.pump_rpm, self.motor_rpm)


# Resetting the firmware with this is switching it on: it then knows nothing of the machine.
KEY_ON = Measurement(math.nan, math.nan, math.nan, math.nan)


class Command(NamedTuple):
    pump_cc: Annotated[float, _output("cm³/rev", "pump displacement; positive forward")]
    motor_cc: Annotated[float, _output("cm³/rev", "motor displacement")]
    engine_set_rpm: Annotated[float, _output("rev/min", "the engine's set-point; 0 leaves it to the operator")] = 0.0
    mode: Annotated[int, _output("", "0 running, 1 pi or limp-home, 2 ramping to neutral, 3 held in neutral")] = (
        Mode.RUNNING
    )
    status: Annotated[int, _output("", "why the mode is not 0")] = Status.OK
    leakage_warning: Annotated[
        int, _output("", "1 once wear_state is 2, or while leakage_l_min is above its limit")
    ] = 0
    leakage_l_min: Annotated[float, _output("l/min", "telemetry: the leakage surrogate's estimate")] = 0.0
    estimated_efficiency_pct: Annotated[float, _output("%", "telemetry: the efficiency surrogate's estimate")] = 0.0
    ratio_target: Annotated[float, _output("", "telemetry: the target ratio")] = 0.0
    integral: Annotated[float, _output("", "telemetry: what integral action adds to the reference")] = 0.0
    model_index: Annotated[int, _output("", "telemetry: the MPC's active model; with a gearbox, the gear less 1")] = 0
    solver_iterations: Annotated[int, _output("", "telemetry: the MPC's iterations in this step")] = 0
    failed_signals: Annotated[int, _output("", "a bit for each input that has failed")] = 0
    overspeed: Annotated[int, _output("", "1 while the engine or the motor is near or above its speed limit")] = 0
    service_brake_request: Annotated[int, _output("", "1 while the transmission cannot slow the vehicle")] = 0
    parking_brake_request: Annotated[int, _output("", "1 while the parking brake must hold the vehicle")] = 0
    wear_pct: Annotated[float, _output("%", "share of the pump's flow lost beyond the expected leakage")] = 0.0
    wear_state: Annotated[int, _output("", "0 not yet known, 1 wear_pct is valid, 2 worn")] = WearState.UNKNOWN
    monitor_findings: Annotated[int, _output("", "a bit for each rule on which the monitor has intervened")] = 0
    enable: Annotated[int, _output("", "0 once the monitor has shut the drive down: cut the coils' supply")] = 0
    alive_count: Annotated[int, _output("", "rises by 1 in each step, for a watchdog")] = 0
    active_limit: Annotated[int, _output("", "telemetry: the limit that has cut the law's output, or 0")] = Limit.NONE

    @property
    def displacements(self) -> "Displacements":
        return Displacements(self.pump_cc, self.motor_cc)

    @property
    def actuation(self) -> "Actuation":
        return Actuation(self.pump_cc, self.motor_cc, self.engine_set_rpm)


# With KEY_ON: the ECU has not kept the controller's state. Any other command says that it has.
STATE_LOST = Command(0.0, 0.0)
STATE_KEPT = Command(0.0, 1.0)


class Readings(NamedTuple):
    """The part of a measurement that sensors on the plant give."""

    pressure_bar: Value
    pump_rpm: Value
    motor_rpm: Value

    @property
    def ratio(self) -> Value:
        return self.motor_rpm / self.pump_rpm


class Displacements(NamedTuple):
    pump_cc: Value
    motor_cc: Value


class Actuation(NamedTuple):
    """The part of a command that acts on the plant."""

    pump_cc: Value
    motor_cc: Value
    engine_set_rpm: Value = 0.0

    @property
    def displacements(self) -> Displacements:
        return Displacements(self.pump_cc, self.motor_cc)


class Controller(Protocol):
    def reset(self, measurement: Measurement, command: Command) -> None:
        """Take over a machine that has been running steadily under this command."""

    def step(self, measurement: Measurement) -> Command: ...


def signals_of(record: type[NamedTuple]) -> dict[str, Signal]:
    """In the order of the C struct, where an integer is a uint32 and the others are float32."""
    signals = {}
    for name, hint in get_type_hints(record, include_extras=True).items():
        kind, signal = get_args(hint)
        signals[name] = replace(signal, name=name, is_integer=kind is int)
    return signals


def layout(record: type[NamedTuple]) -> str:
    """The record in the notation of the `struct` module."""
    return "".join("I" if signal.is_integer else "f" for signal in signals_of(record).values())
