"""A drive function at the other end of a CAN bus. This side plays the driver, sensors, engine and valves."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from swashplate.codegen.ecu.coding import Encoder, is_intact, protected, value_in
from swashplate.codegen.ecu.messages import EXTENDED, Field
from swashplate.codegen.ecu.node import CONTROLS, SENSORS, Node, carries
from swashplate.codegen.ecu.signals import GEAR, SERVICE_SWITCH
from swashplate.common.errors import SwashplateError
from swashplate.controller.loop.closed_loop import ControllerLost
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import Command

from .records import Records

_SILENCE_S = 1.0
_CHANNEL = "simulated"  # in a log, by which `compare` knows that no machine made it


class Frame(NamedTuple):
    id: int  # with EXTENDED
    data: bytes
    time_s: float = 0.0

    def as_candump(self) -> str:
        identifier = f"{self.id & ~EXTENDED:08X}" if self.id & EXTENDED else f"{self.id:03X}"
        return f"({self.time_s:017.6f}) {_CHANNEL} {identifier}#{self.data.hex().upper()}\n"


class CanLink(Protocol):
    settling_samples: int  # for which the ECU must hear the first inputs, before the run can begin

    def switch_on(self, tuning: Tuning, kept: bool) -> list[Frame]:
        """Returns the frames that the bus has carried meanwhile."""

    def exchange(self, frames: Sequence[Frame]) -> list[Frame]:
        """Send these, and let one sample pass. Returns all the frames of that sample, these too, with their times."""


class CanDrive:
    """The plant gives one reading in a sample, so each message is sent once in it. One of the user's that is slower
    keeps its cycle."""

    def __init__(self, node: Node, link: CanLink) -> None:
        self.tuning = node.library.tuning_in_gear
        self.frames: list[Frame] = []
        self.lost = False  # whether the ECU or the bus has ended the run
        self._node, self._link, self._encoder = node, link, Encoder(node.bus.received)
        self._records = Records(node.library.interface)
        self._layout = struct.Struct("<" + "".join("fI"[each.is_integer] for each in node.signals.outputs.values()))
        self._sent = dict.fromkeys(node.bus.received, 0)
        self._counts: dict[int, int] = {}
        self._sample = self._silent_samples = 0
        self._values: dict[str, float] = {}
        # A signal that is in two messages is taken from the first, which is the one that works the machine.
        first: dict[str, Field] = {}
        self._listened = {}
        for message in node.bus.sent:
            fields = [each for each in message.fields if first.setdefault(each.signal, each) is each]
            self._listened[message.id] = message, [each for each in fields if each.signal in node.signals.outputs]

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        self.frames += self._link.switch_on(tuning, kept)
        self._sample = 0

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]:
        try:
            for _ in range(self._link.settling_samples if self._sample == 0 else 0):
                self._exchange(inputs)
                self._counts = {}
            self.frames += self._exchange(inputs)
        except ControllerLost:
            self.lost = True
            raise
        if unheard := [name for name in self._node.signals.outputs if name not in self._values]:
            raise SwashplateError(f"The ECU has not sent {', '.join(unheard)}. Check the bus, and flash it again.")
        return self._outputs()

    def _exchange(self, inputs: DriveInputs) -> list[Frame]:
        heard = self._link.exchange(self._frames_of(inputs))
        latest = {frame.id: frame.data for frame in heard if frame.id in self._listened}
        for identifier, data in latest.items():
            message, fields = self._listened[identifier]
            values = {each.signal: value_in(data, each) for each in fields}
            if is_intact(message, data):  # As a valve driver does, it keeps the last good value.
                self._values |= {name: value for name, value in values.items() if not math.isnan(value)}
        self._silent_samples = 0 if latest else self._silent_samples + 1
        if self._silent_samples * self._node.bus.sample_ms > 1000 * _SILENCE_S:
            raise ControllerLost(f"The ECU has sent nothing for {_SILENCE_S:g} s. The run was cut short")
        return heard

    def _frames_of(self, inputs: DriveInputs) -> list[Frame]:
        """The frames for this sample. A sender whose alive counter has not changed sends nothing."""
        bus, values = self._node.bus, inputs._asdict() | {SERVICE_SWITCH: 0, GEAR: self._node.library.gear}
        counts = {CONTROLS: inputs.control_count, SENSORS: inputs.sensor_count}
        silent = sum(group for group, count in counts.items() if self._counts.get(group) == count)
        frames = []
        for message, count in self._sent.items():
            samples = 1 if message.sender else max(message.period_ms // bus.sample_ms, 1)
            if not carries(message) & silent and self._sample % samples == 0:
                frames.append(Frame(message.id, protected(message, self._encoder.encode(message, values), count)))
                self._sent[message] += 1
        self._counts, self._sample = counts, self._sample + 1
        return frames

    def _outputs(self) -> tuple[DriveOutputs, Command]:
        outputs = self._node.signals.outputs.values()
        values = [round(self._values[each.name]) if each.is_integer else self._values[each.name] for each in outputs]
        return self._records.unpack_drive_outputs(self._layout.pack(*values))
