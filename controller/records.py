"""What a controller receives and returns. These lists give the C structs, the serial frames and the trace columns."""

from enum import IntEnum
from typing import Annotated, NamedTuple, Protocol, get_args, get_type_hints


class Status(IntEnum):
    OK = 0
    BAD_INPUT = 1
    SOLVE_FAILED = 2


class Measurement(NamedTuple):
    ratio_ref: Annotated[float, "wanted motor speed over pump speed"]
    pressure_bar: Annotated[float, "across the motor; positive when it drives forward"]
    pump_rpm: Annotated[float, "speed of the pump, and so of the engine"]
    motor_rpm: Annotated[float, "positive forward"]


class Command(NamedTuple):
    pump_cc: Annotated[float, "displacement per revolution; positive forward"]
    motor_cc: Annotated[float, "displacement per revolution"]
    engine_set_rpm: Annotated[float, "0 leaves the engine's set-point to the operator"] = 0.0
    status: Annotated[int, "0 when all is well"] = Status.OK
    integral: Annotated[float, "telemetry: what integral action adds to the reference"] = 0.0
    model_index: Annotated[int, "telemetry: the MPC's active model"] = 0
    solver_iterations: Annotated[int, "telemetry: the MPC's work in this step"] = 0


class Controller(Protocol):
    def reset(self, measurement: Measurement, command: Command) -> None:
        """Take over a machine that has been running steadily under this command."""

    def step(self, measurement: Measurement) -> Command: ...


class Design(Controller, Protocol):
    """A controller in Python. Set `previous` between steps if another command was issued in place of its own."""

    previous: Command


class Field(NamedTuple):
    name: str
    is_integer: bool  # uint32 if so, float32 if not
    meaning: str


def fields(record: type[Measurement] | type[Command]) -> list[Field]:
    hints = {name: get_args(hint) for name, hint in get_type_hints(record, include_extras=True).items()}
    return [Field(name, kind is int, meaning) for name, (kind, meaning) in hints.items()]


def layout(record: type[Measurement] | type[Command]) -> str:
    """The record in the notation of the `struct` module."""
    return "".join("I" if field.is_integer else "f" for field in fields(record))


LEAST_PUMP_RPM = 10.0  # keeps the ratio finite as the engine stops


def ratio_of(measurement: Measurement) -> float:
    return measurement.motor_rpm / max(measurement.pump_rpm, LEAST_PUMP_RPM)
