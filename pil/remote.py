"""A controller on the board at the other end of a link."""

import struct
import time

from swashplate.codegen.controllers.library import Library
from swashplate.controller.loop.closed_loop import ControllerLost
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import KEY_ON, STATE_KEPT, STATE_LOST, Command, Measurement

from .link import Kind, Link, LinkError
from .records import Records, pack_tuning
from .timing import TimedStep

_CATALOG_NUMBER, _TIMES = struct.Struct("<I"), struct.Struct("<fIII")


def catalog_number(library: Library, controller: str, drive: bool) -> int:
    """The catalog lists the controllers, and then each again with its drive function."""
    number = library.controllers.index(controller)
    return len(library.controllers) + number if drive else number


class BoardController:
    """The board runs `library`. If `timed`, it also times each step, by repeating it."""

    def __init__(self, link: Link, library: Library, controller: str, timed: bool = False) -> None:
        self._link = link
        self._timed = timed
        self._records = Records(library.interface, library.gear)
        self._number = catalog_number(library, controller, drive=False)
        self._drive_number = catalog_number(library, controller, drive=True)
        self.tuning = library.tuning_in_gear
        self._started = False
        self.steps: list[TimedStep] = []
        self.lost: LinkError | None = None

    def reset(self, measurement: Measurement, command: Command) -> None:
        """A scenario may do this in mid-run, to restart the controller."""
        self._start(self._number, measurement, command, self.tuning)

    def step(self, measurement: Measurement) -> Command:
        records = self._records
        return records.unpack_command(self._step(records.pack_measurement(measurement), records.command_size))

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        self._start(self._drive_number, KEY_ON, STATE_KEPT if kept else STATE_LOST, tuning)

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]:
        records = self._records
        return records.unpack_drive_outputs(self._step(records.pack_drive_inputs(inputs), records.drive_output_size))

    def _start(self, number: int, measurement: Measurement, command: Command, tuning: Tuning) -> None:
        records = self._records.pack_start(measurement, command)
        self._ask(Kind.START, _CATALOG_NUMBER.pack(number) + records, answer_size=0)
        if tuning:
            self._ask(Kind.TUNE, pack_tuning(tuning), answer_size=0)
        self._started = True

    def _step(self, body: bytes, size: int) -> bytes:
        if not self._timed:
            return self._ask(Kind.STEP, body, size)
        sent = time.perf_counter()
        reply = self._ask(Kind.TIMED_STEP, body, size + _TIMES.size)
        step_ns, first_ns, busy_ns, cpu_khz = _TIMES.unpack(reply[size:])
        link_s = max(time.perf_counter() - sent - busy_ns * 1e-9, 0.0)
        self.steps.append(TimedStep(step_ns * 1e-9, first_ns * 1e-9, link_s, cpu_khz / 1000))
        return reply[:size]

    def _ask(self, kind: Kind, body: bytes, answer_size: int) -> bytes:
        try:
            reply = self._link.request(kind, body)
            if len(reply) != answer_size:
                raise self._link.error(f"the firmware answered {kind.name} with {len(reply)} bytes, not {answer_size}.")
        except LinkError as error:
            if not self._started:
                raise
            self.lost = error
            raise ControllerLost(f"{error} The run was cut short") from None
        return reply
