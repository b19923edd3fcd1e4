"""Software in the loop: the generated C, compiled for this computer."""

import copy
import ctypes
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from swashplate.codegen.controllers.library import Library, c_name
from swashplate.controller.loop.compiled_loop import CompiledStep
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import Command, Displacements, Measurement

from .records import Records, pack_tuning


class LawInputs(NamedTuple):
    screened: Measurement
    reference: float
    ratio: float
    low: list[float]
    high: list[float]


@lru_cache(maxsize=8)
def _load(path: Path) -> ctypes.CDLL:
    return ctypes.CDLL(str(path))


class HostController:
    """Runs alone after `reset`, and with its drive function after `switch_on`."""

    def __init__(self, library: Library, controller: str) -> None:
        code = _load(library.for_host())
        self._start = code[f"{library.prefix}_{c_name(controller)}_start"]
        self._step = code[library.step_function(controller)]
        self._code, self._prefix = code, library.prefix
        size = ctypes.c_uint32.in_dll(code, f"{library.prefix}_any_controller_size").value
        self._state = (ctypes.c_double * (size // 8 + 1))()  # doubles, for the alignment
        self._records = Records(library.interface, library.gear)
        self._command = ctypes.create_string_buffer(self._records.command_size)
        self._outputs = ctypes.create_string_buffer(self._records.drive_output_size)
        self.tuning = library.tuning_in_gear
        self._drive = f"{library.prefix}_{c_name(controller)}_drive"
        self._gear = library.gear if library.interface.gears > 1 else None

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._start(self._state, self._records.pack_measurement(measurement), self._records.pack_command(command))
        if self.tuning:
            self._code[f"{self._prefix}_tune_in_{'gear' if self._gear else 'motion'}"](
                self._state, pack_tuning(self.tuning)
            )

    def step(self, measurement: Measurement) -> Command:
        self._step(self._state, self._records.pack_measurement(measurement), self._command)
        return self._records.unpack_command(self._command.raw)

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        entry = "resume" if kept else "init"
        self._code[f"{self._drive}_{entry}"](self._state, pack_tuning(tuning))
        self._drive_step = self._code[f"{self._drive}_step"]
        if self._gear:
            self.set_gear(self._gear)

    def set_gear(self, gear: int) -> None:
        """Tell a build with a gearbox which gear is engaged. After a start, it is the library's gear."""
        self._code[f"{self._prefix}_set_gear"](self._state, gear)

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]:
        self._drive_step(self._state, self._records.pack_drive_inputs(inputs), self._outputs)
        return self._records.unpack_drive_outputs(self._outputs.raw)

    def compiled_step(self, drive: bool) -> CompiledStep | None:
        """The C step, for the compiled loop to call directly. None for a subclass, which must see each step."""
        if type(self) is not HostController:
            return None
        step, records = self._drive_step if drive else self._step, self._records
        address = ctypes.cast(step, ctypes.c_void_p).value or 0
        return CompiledStep(address, ctypes.addressof(self._state), *records.layouts[drive], records.other_codes)

    def fork(self) -> "HostController":
        """Another controller in the same state."""
        other = copy.copy(self)
        other._state = type(self._state).from_buffer_copy(self._state)
        return other

    def address_at(self, offset: str) -> int:
        """An address within the controller's state. `offset` names a constant of the C."""
        return ctypes.addressof(self._state) + ctypes.c_uint32.in_dll(self._code, offset).value

    def last_point(self) -> tuple[OperatingPoint, float] | None:
        """A vehicle law's inputs in the last step or reset, and the rate that it asked for. None if no law ran."""
        probe = self._code[f"{self._prefix}_last_point"]
        probe.restype = ctypes.c_bool
        point, rate = (ctypes.c_float * len(OperatingPoint._fields))(), ctypes.c_float()
        return (OperatingPoint(*point), rate.value) if probe(self._state, point, ctypes.byref(rate)) else None

    def last_situation(self) -> LawInputs | None:
        """What a law of the rig was given in the last step or reset, or None if none ran."""
        probe = self._code[f"{self._prefix}_last_situation"]
        probe.restype = ctypes.c_bool
        screened = ctypes.create_string_buffer(self._records.measurement_size)
        values = (ctypes.c_float * (2 + 2 * len(Displacements._fields)))()
        if not probe(self._state, screened, values):
            return None
        reference, ratio, *bounds = values
        low, high = bounds[: len(Displacements._fields)], bounds[len(Displacements._fields) :]
        return LawInputs(self._records.unpack_measurement(screened.raw), reference, ratio, low, high)
