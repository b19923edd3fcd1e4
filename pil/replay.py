"""Counting a controller's instructions on any emulated processor, by replaying the calls that SIL made to it."""

import struct
from enum import IntEnum
from pathlib import Path

from swashplate.codegen.c_text import prefixed, render
from swashplate.codegen.controllers.library import Library
from swashplate.common.compiler import Sources
from swashplate.common.errors import SwashplateError
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import KEY_ON, STATE_KEPT, STATE_LOST, Command, Measurement

from .board import Counts, run_on_emulator
from .host import HostController
from .processors import Processor
from .records import pack_tuning
from .remote import catalog_number


class _Call(IntEnum):
    START = 0
    TUNE = 1
    STEP = 2


class Recorder(HostController):
    """Records the calls of any number of runs: either all to the controller alone, or all to its drive function."""

    def __init__(self, library: Library, controller: str, drive: bool = False) -> None:
        super().__init__(library, controller)
        self._library = library
        self._function = library.step_function(controller, drive)
        self._number = catalog_number(library, controller, drive)
        self._calls, self._replies = bytearray(), bytearray()

    def reset(self, measurement: Measurement, command: Command) -> None:
        super().reset(measurement, command)
        self._note_start(measurement, command, self.tuning)

    def step(self, measurement: Measurement) -> Command:
        command = super().step(measurement)
        self._note(_Call.STEP, self._records.pack_measurement(measurement))
        self._replies += self._command.raw
        return command

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        super().switch_on(tuning, kept)
        self._note_start(KEY_ON, STATE_KEPT if kept else STATE_LOST, tuning)

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]:
        reply = super().drive(inputs)
        self._note(_Call.STEP, self._records.pack_drive_inputs(inputs))
        self._replies += self._outputs.raw
        return reply

    @property
    def files(self) -> Sources:
        """The sources of the program that replays. Compile them with the library's `simulation_flag`."""
        library = self._library
        needed = (name for name in library.files if not name.startswith("board/") or "_catalog." in name)
        main = prefixed({"board/main.c": render("replay.c", calls=_Call)}, library.prefix)
        return {name: library.files[name] for name in needed} | main

    def replay(self, processor: Processor) -> Counts:
        return self.replay_on(processor.program(self.files, self._library.simulation_flag))

    def replay_on(self, program: Path) -> Counts:
        replies, counts = run_on_emulator(program, self._function, bytes(self._calls))
        if replies != self._replies:
            raise SwashplateError(f"{self._function} gives other bits on the emulator than on this computer.")
        return counts

    def _note_start(self, measurement: Measurement, command: Command, tuning: Tuning) -> None:
        self._note(_Call.START, self._records.pack_start(measurement, command))
        if tuning:
            self._note(_Call.TUNE, pack_tuning(tuning))

    def _note(self, call: _Call, body: bytes) -> None:
        self._calls += struct.pack("<II", call, self._number) + body
