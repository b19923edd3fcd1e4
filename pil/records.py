"""Measurements and commands as the bytes of one build's C structs. Signals and codes are matched by name."""

import struct
from operator import attrgetter

from swashplate.codegen.controllers.interface import Fields, Interface
from swashplate.controller.parameters.tuning import values_of
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import Command, Measurement


class Records:
    """A signal that the build lacks is dropped on the way in, and takes its default on the way out."""

    def __init__(self, interface: Interface, gear: int = 1) -> None:
        self._started_in = {"model_index": gear - 1} if interface.gears > 1 else {}
        ours = Interface.of_this_version(interface.machine, interface.sample_time_s, interface.tuning)
        self._measurement, self._command = _struct(interface.measurement), _struct(interface.command)
        self.measurement_size, self.command_size = self._measurement.size, self._command.size
        self._measured = attrgetter(*interface.measurement)
        self._measurement_names, self._command_names = list(interface.measurement), list(interface.command)
        self._our_codes = {
            signal: {code: ours.codes[signal][name] for name, code in codes.items()}
            for signal, codes in interface.codes.items()
        }
        self._same_command = self._command_names == list(ours.command) and interface.codes == ours.codes
        self._drive_inputs, self._drive_outputs = _struct(interface.drive_inputs), _struct(interface.drive_outputs)
        self._input_names, self._output_names = list(interface.drive_inputs), list(interface.drive_outputs)
        self.drive_output_size = self._drive_outputs.size + self.command_size
        self.other_codes = {
            name: codes for name, codes in self._our_codes.items() if list(codes) != list(codes.values())
        }
        # Of the inputs and the outputs, without and with the drive function.
        self.layouts = {
            False: (_layout(interface.measurement), _layout(interface.command)),
            True: (_layout(interface.drive_inputs), _layout(interface.drive_outputs) + _layout(interface.command)),
        }

    def pack_drive_inputs(self, inputs: DriveInputs) -> bytes:
        return self._drive_inputs.pack(*attrgetter(*self._input_names)(inputs))

    def unpack_drive_outputs(self, packed: bytes) -> tuple[DriveOutputs, Command]:
        values = dict(zip(self._output_names, self._drive_outputs.unpack_from(packed), strict=True))
        return DriveOutputs(**values), self.unpack_command(packed[self._drive_outputs.size :])

    def pack_measurement(self, measurement: Measurement) -> bytes:
        return self._measurement.pack(*self._measured(measurement))

    def unpack_measurement(self, packed: bytes) -> Measurement:
        return Measurement(**dict(zip(self._measurement_names, self._measurement.unpack(packed), strict=True)))

    def pack_command(self, command: Command) -> bytes:
        """The command that a controller starts from. It also carries the gear."""
        values = command._asdict() | self._started_in
        for signal, our_codes in self._our_codes.items():
            its_codes = {ours: its for its, ours in our_codes.items()}
            values[signal] = its_codes[values[signal]]
        return self._command.pack(*(values[name] for name in self._command_names))

    def pack_start(self, measurement: Measurement, command: Command) -> bytes:
        return self.pack_measurement(measurement) + self.pack_command(command)

    def unpack_command(self, packed: bytes) -> Command:
        unpacked = self._command.unpack(packed)
        if self._same_command:
            return Command._make(unpacked)
        values = dict(zip(self._command_names, unpacked, strict=True))
        for signal, our_codes in self._our_codes.items():
            values[signal] = our_codes[values[signal]]
        return Command(**values)


def pack_tuning(tuning: Tuning) -> bytes:
    return struct.pack(f"<{len(tuning)}f", *values_of(tuning).values())


def _layout(fields: Fields) -> tuple[tuple[str, bool], ...]:
    return tuple((name, kind != "float") for name, kind in fields.items())


def _struct(fields: Fields) -> struct.Struct:
    return struct.Struct("<" + "".join("f" if kind == "float" else "I" for kind in fields.values()))
