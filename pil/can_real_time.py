"""A real ECU's bus, through python-can. The plant keeps to this computer's clock, and sends midway between the ECU's
steps, so that each step has one new reading."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from swashplate.codegen.ecu.coding import is_intact, value_in
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.codegen.ecu.node import Node
from swashplate.codegen.ecu.signals import NODE_ID
from swashplate.common.errors import SwashplateError, missing_extra, suggest
from swashplate.controller.loop.closed_loop import ControllerLost
from swashplate.plant.drive_signals import Tuning

from .can_drive import Frame

_LISTENING_S, _PATIENCE_S = 1.2, 4.0  # The slowest message comes once a second.
_SETTLING_S = 2.0  # for the failures to clear that the ECU has found on a silent bus
_CLOCK_ERROR = 0.002  # as much of a difference between the two clocks is followed
_MOST_WAITING = 1000


@dataclass
class Lateness:
    """A frame is late if it comes more than half a sample after its period is up."""

    late_frames: int = 0
    worst_lateness_s: float = 0.0
    late_inputs: int = 0  # samples that this computer sent only after the ECU's step was due


@contextmanager
def opened_bus(place: str, bitrate: int) -> Iterator[Any]:
    try:
        import can
    except ImportError:
        raise missing_extra("--can", "python-can", "logs") from None

    interface, _, channel = place.partition(":")
    if not channel:
        raise SwashplateError(f"--can {place!r} is not of the form INTERFACE:CHANNEL, such as socketcan:can0.")
    if interface not in can.VALID_INTERFACES:
        raise SwashplateError(
            f"--can: there is no interface {interface}. {suggest(interface, sorted(can.VALID_INTERFACES))}"
        )
    logging.getLogger("can").setLevel(logging.CRITICAL)
    try:
        bus = can.Bus(int(channel) if channel.isdecimal() else channel, interface, ignore_config=True, bitrate=bitrate)
    except Exception as error:  # Each maker's driver has errors of its own.
        raise SwashplateError(f"--can {place}: it cannot be opened: {error.__cause__ or error}") from None
    try:
        yield bus
    finally:
        with suppress(can.CanError, OSError):  # An adapter that was unplugged cannot be told to close.
            bus.shutdown()


class RealTime:
    def __init__(self, node: Node, bus: Any, now: Callable[[], float] = time.perf_counter) -> None:
        self._node, self._bus, self._now, self._sample_s = node, bus, now, node.bus.sample_ms / 1000
        self.settling_samples = math.ceil(_SETTLING_S / self._sample_s)
        self.lateness = Lateness()
        self._periods_s = {each.id: each.period_ms / 1000 for each in node.bus.sent}
        self._of_a_step = next(each.id for each in node.bus.sent if "mode" in each.signals)
        self._stamps: dict[int, float] = {}  # of each message's last frame, by the adapter's clock
        self._start_s = self._slot_end_s = now()
        self._samples = 0

    def switch_on(self, tuning: Tuning, kept: bool) -> list[Frame]:
        """Only listens. Nothing is sent until the bus is known to hold this very node, and no real driver."""
        try:
            self._listen()
        except ControllerLost as error:
            raise SwashplateError(f"{error}.") from None
        return []

    def exchange(self, frames: Sequence[Frame]) -> list[Frame]:
        import can

        self._slot_end_s += self._sample_s
        step_s = self._slot_end_s - self._sample_s / 2
        if self._samples == self.settling_samples:
            self.lateness = Lateness()
        self._samples += 1
        self.lateness.late_inputs += self._now() > step_s
        carried = [Frame(each.id, each.data, self._now() - self._start_s) for each in frames]
        with _failing_bus():
            for each in frames:
                extended, identifier = bool(each.id & EXTENDED), each.id & ~EXTENDED
                self._bus.send(can.Message(arbitration_id=identifier, is_extended_id=extended, data=each.data))
        for frame in self._frames_until(self._slot_end_s):
            carried.append(frame)
            if frame.id == self._of_a_step:
                most_s = _CLOCK_ERROR * self._periods_s[frame.id]
                self._slot_end_s += min(max(self._start_s + frame.time_s - step_s, -most_s), most_s)
        return carried

    def _listen(self) -> None:
        bus = self._node.bus
        identity, field = next((each, one) for each in bus.sent for one in each.fields if one.signal == NODE_ID)
        found, heard = None, False
        for frame in self._frames_until(self._start_s + _PATIENCE_S):
            heard = True
            for message in bus.received:
                if not (frame.id ^ message.id) & message.id_mask:
                    raise SwashplateError(
                        f"--can: another node is sending {message.name}, so nothing was sent. "
                        "hil works the pedals itself: give the ECU a bus of its own, away from the machine."
                    )
            if frame.id == identity.id and is_intact(identity, frame.data):
                found = value_in(frame.data, field)
            if found is not None and found != self._node.id:
                raise SwashplateError("--can: the ECU runs another build, tuning or [can] table. Flash it again.")
            if found is not None and frame.id == self._of_a_step and frame.time_s > _LISTENING_S:
                self._slot_end_s = self._start_s + frame.time_s + self._sample_s / 2
                list(self._frames_until(self._slot_end_s))
                return
        what = f"no node with the address {self._node.settings.address} runs this ECU" if heard else "the bus is silent"
        raise SwashplateError(f"--can: {what}. Check the wiring, the bit rate, and that the ECU is on.")

    def _frames_until(self, end_s: float) -> Iterator[Frame]:
        """The frames that arrive until `end_s`, and those still queued then."""
        overdue = 0
        while overdue < _MOST_WAITING:
            left_s = end_s - self._now()
            overdue += left_s <= 0
            try:
                with _failing_bus():
                    got = self._bus.recv(max(left_s, 0.0))
            except (ValueError, LookupError):  # A serial adapter's line that was cut in two is no frame.
                continue
            if got is None and left_s <= 0:
                return
            if got is not None and got.is_rx and not (got.is_error_frame or got.is_remote_frame):
                identifier = got.arbitration_id | EXTENDED * got.is_extended_id
                self._note_time(identifier, got.timestamp)
                yield Frame(identifier, bytes(got.data), self._now() - self._start_s)

    def _note_time(self, identifier: int, stamp_s: float) -> None:
        if identifier in self._periods_s:
            late_s = stamp_s - self._stamps.get(identifier, stamp_s) - self._periods_s[identifier]
            self._stamps[identifier] = stamp_s
            self.lateness.late_frames += late_s > self._sample_s / 2
            self.lateness.worst_lateness_s = max(self.lateness.worst_lateness_s, late_s)


@contextmanager
def _failing_bus() -> Iterator[None]:
    import can

    try:
        yield
    except (can.CanError, OSError) as error:
        raise ControllerLost(f"The CAN interface failed: {error}") from None
