"""What a vehicle's drive function receives and returns: the operator's controls, and the valves' currents."""

from enum import IntEnum, IntFlag
from typing import Annotated, NamedTuple, Protocol, runtime_checkable

from swashplate.common.signal import SWITCH, Interval, Signal

from .signals import Command, Measurement, signals_of

PEDAL_RANGE_PCT = Interval(-5, 105)  # a calibrated pedal reads a little beyond its stops
_STOP = "the drive stops and locks"


class DriveState(IntEnum):
    LOCKED = 0
    READY = 1
    CRUISING = 2


class ParkingState(IntEnum):
    APPLIED = 0
    PRELOADING = 1
    RELEASED = 2
    APPLYING = 3


class CalibrationState(IntEnum):
    OFF = 0
    PEDALS = 1
    FORWARD = 2
    REVERSE = 3
    MOTOR = 4
    DONE = 5
    FAILED = 6


class FailedControl(IntFlag):
    """The bits of `failed_controls`."""

    DRIVE_PEDAL = 1
    DIRECTION = 2
    INCH_PEDAL = 4
    SERVICE_BRAKE = 8
    PARKING_BRAKE = 16
    SEAT = 32
    ENGINE_LEVER = 64
    SWITCHES = 128


def _pedal(meaning: str) -> Signal:
    return Signal("", "%", meaning, PEDAL_RANGE_PCT, on_failure=_STOP)


def _switch(meaning: str) -> Signal:
    return Signal("", "", meaning, SWITCH, on_failure=_STOP)


def _as_measured(name: str) -> Signal:
    measured = signals_of(Measurement)[name]
    return Signal("", measured.unit, measured.meaning)


class DriveInputs(NamedTuple):
    drive_pedal_pct: Annotated[float, _pedal("the drive pedal's travel")] = 0.0
    drive_pedal_check_pct: Annotated[
        float, _pedal("the pedal's redundant track; if it has none, pass the first again")
    ] = 0.0
    inch_pedal_pct: Annotated[float, _pedal("the inch pedal's travel; lowers only the ground speed")] = 0.0
    service_brake_pct: Annotated[float, _pedal("share of full service braking; from a switch, 0 or 100")] = 0.0
    engine_lever_rpm: Annotated[float, Signal("", "rev/min", "the engine's speed in work mode", on_failure=_STOP)] = 0.0
    forward: Annotated[
        int, _switch("the direction lever's forward contact; with both contacts open, it is in neutral")
    ] = 0
    reverse: Annotated[int, _switch("the direction lever's reverse contact; both contacts closed is a fault")] = 0
    parking_switch: Annotated[int, _switch("1 while the driver wants the parking brake")] = 0
    seat: Annotated[int, _switch("1 while the seat is occupied")] = 0
    automotive: Annotated[
        int, _switch("1 is automotive mode, where the pedal also sets the engine; 0 is work mode")
    ] = 0
    eco: Annotated[int, _switch("1 lets the controller slow the engine, in either mode")] = 0
    creep: Annotated[int, _switch("1 spreads the creep speed over the pedal's whole travel")] = 0
    cruise: Annotated[int, _switch("a change to 1 holds the present speed, and 0 cancels")] = 0
    control_count: Annotated[
        int, Signal("", "", "must change with each new reading of the controls", on_failure=_STOP)
    ] = 0
    pressure_bar: Annotated[float, _as_measured("pressure_bar")] = 0.0
    pump_rpm: Annotated[float, _as_measured("pump_rpm")] = 0.0
    motor_rpm: Annotated[float, _as_measured("motor_rpm")] = 0.0
    oil_temperature_c: Annotated[float, _as_measured("oil_temperature_c")] = 0.0
    sensor_count: Annotated[int, _as_measured("sensor_count")] = 0
    calibrate: Annotated[int, Signal("", "", "a change to 1 starts the calibration; 0 ends it", SWITCH)] = 0


# The inputs that the drive function hands on to its controller.
SENSOR_INPUTS = ("pressure_bar", "pump_rpm", "motor_rpm", "oil_temperature_c", "sensor_count")
# The inputs of either that must change with each new reading.
COUNTS = ("sensor_count", "demand_count", "control_count")


class Currents(NamedTuple):
    forward_ma: float
    reverse_ma: float
    motor_ma: float


class DriveOutputs(NamedTuple):
    """In C, the controller's command follows these as the member `command`."""

    forward_ma: Annotated[float, Signal("", "mA", "current of the pump's forward coil")]
    reverse_ma: Annotated[float, Signal("", "mA", "current of the pump's reverse coil; one of the two is 0")]
    motor_ma: Annotated[float, Signal("", "mA", "current of the motor's coil")]
    engine_request_rpm: Annotated[float, Signal("", "rev/min", "the set-point to send to the engine")]
    apply_parking_brake: Annotated[int, Signal("", "", "1 applies the parking brake; 0 releases it", SWITCH)]
    start_permitted: Annotated[int, Signal("", "", "1 while the starter may turn the engine")]
    drive_state: Annotated[int, Signal("", "", "0 locked, 1 ready, 2 cruising")]
    parking_state: Annotated[int, Signal("", "", "0 applied, 1 preloading, 2 released, 3 applying")]
    failed_controls: Annotated[int, Signal("", "", "a bit for each control that has failed")]
    speed_ref_kmh: Annotated[float, Signal("", "km/h", "telemetry: the speed that the controls ask for")]
    engine_demand_rpm: Annotated[float, Signal("", "rev/min", "telemetry: engine demand, before eco mode")]
    calibration_state: Annotated[
        int, Signal("", "", "0 off, 1 pedals, 2 forward, 3 reverse, 4 motor, 5 done, 6 failed")
    ] = 0
    threshold_ma: Annotated[float, Signal("", "mA", "telemetry: the threshold that the calibration found last")] = 0.0


Tuning = dict[str, Signal]  # each with its qualified range, and its value as its default


@runtime_checkable
class DriveFunction(Protocol):
    @property
    def tuning(self) -> Tuning: ...

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        """`kept` says that the ECU has restarted with its memory intact."""

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]: ...
