"""What a build of the C expects of its caller. A release keeps its own, whatever later versions add."""

from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Literal, NamedTuple, Self

from swashplate.plant.drive_signals import (
    CalibrationState,
    DriveInputs,
    DriveOutputs,
    DriveState,
    FailedControl,
    ParkingState,
    Tuning,
)
from swashplate.plant.machine import Kind
from swashplate.plant.signals import Command, Failed, Finding, Limit, Measurement, Mode, Status, WearState, signals_of

Fields = dict[str, Literal["float", "uint32_t"]]  # in the order of the C struct
# The outputs whose values have names. Each bit of a flag is a fault, which an ECU reports as a trouble code.
CODES: dict[str, type[IntEnum | IntFlag]] = {
    "mode": Mode,
    "status": Status,
    "active_limit": Limit,
    "wear_state": WearState,
    "failed_signals": Failed,
    "monitor_findings": Finding,
    "drive_state": DriveState,
    "parking_state": ParkingState,
    "calibration_state": CalibrationState,
    "failed_controls": FailedControl,
}


@dataclass(frozen=True)
class Interface:
    machine: Kind
    sample_time_s: float
    measurement: Fields
    command: Fields
    codes: dict[str, dict[str, int]]  # the named values of the command's `mode` and `status`
    # Empty in a build that has no drive function.
    tuning: Tuning = field(default_factory=dict)
    drive_inputs: Fields = field(default_factory=dict)
    drive_outputs: Fields = field(default_factory=dict)  # without the command, which follows them
    gears: int = 1

    @classmethod
    def of_this_version(cls, machine: Kind, sample_time_s: float, tuning: Tuning, gears: int = 1) -> Self:
        codes = {"mode": {each.name: each.value for each in Mode}, "status": {each.name: each.value for each in Status}}
        inputs, outputs = (_fields(DriveInputs), _fields(DriveOutputs)) if tuning else ({}, {})
        return cls(
            machine, sample_time_s, _fields(Measurement), _fields(Command), codes, tuning, inputs, outputs, gears
        )

    def unknown_names(self) -> list[str]:
        """Its signals and codes that this version does not have."""
        known = self.of_this_version(self.machine, self.sample_time_s, self.tuning)._names()
        return [name for name in self._names() if name not in known]

    def _names(self) -> list[str]:
        codes = [f"{signal} {name}" for signal, names in self.codes.items() for name in names]
        return [*self.measurement, *self.command, *codes, *self.drive_inputs, *self.drive_outputs]


def _fields(record: type[NamedTuple]) -> Fields:
    return {name: "uint32_t" if signal.is_integer else "float" for name, signal in signals_of(record).items()}
