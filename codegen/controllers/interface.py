"""What a build of the C expects of its caller. A release keeps its own, whatever later versions add."""

from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Literal, NamedTuple, Self

from swashplate.common.signal import Interval, Signal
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


class Codes(NamedTuple):
    """The named values of an output. Each bit of a flag is a fault, which an ECU reports as a trouble code."""

    macro: str  # each is SP_MACRO_NAME in C
    members: type[IntEnum | IntFlag]

    @property
    def are_bits(self) -> bool:
        return issubclass(self.members, IntFlag)


CODES = {
    "mode": Codes("MODE", Mode),
    "status": Codes("STATUS", Status),
    "active_limit": Codes("LIMIT", Limit),
    "wear_state": Codes("WEAR", WearState),
    "failed_signals": Codes("FAILED", Failed),
    "monitor_findings": Codes("FINDING", Finding),
    "drive_state": Codes("DRIVE", DriveState),
    "parking_state": Codes("PARKING", ParkingState),
    "calibration_state": Codes("CALIBRATION", CalibrationState),
    "failed_controls": Codes("FAILED_CONTROL", FailedControl),
}


def codes_of(*outputs: str) -> dict[str, Codes]:
    return {name: CODES[name] for name in outputs}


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

    @property
    def gear_input(self) -> Signal:
        return Signal("gear", "", "the one that is engaged, or 0", Interval(0, self.gears), is_integer=True)

    def unknown_names(self) -> list[str]:
        """Its signals and codes that this version does not have."""
        known = self.of_this_version(self.machine, self.sample_time_s, self.tuning)._names()
        return [name for name in self._names() if name not in known]

    def _names(self) -> list[str]:
        codes = [f"{signal} {name}" for signal, names in self.codes.items() for name in names]
        return [*self.measurement, *self.command, *codes, *self.drive_inputs, *self.drive_outputs]


def _fields(record: type[NamedTuple]) -> Fields:
    return {name: "uint32_t" if signal.is_integer else "float" for name, signal in signals_of(record).items()}
