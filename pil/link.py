"""The host's side of the serial protocol. docs/protocol.md describes it."""

import secrets
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import serial
from cobs import cobs

from ..controller.designs import CONTROLLERS
from ..controller.records import Command, Measurement, layout
from ..plant.errors import SwashplateError

PROTOCOL_VERSION = 1
_BAUD = 115200
_RETRY_S = 0.25
_PATIENCE_S = 8.0
_REPLY = 0x80
_HEADER, _CRC = struct.Struct("<III"), struct.Struct("<I")
_START = struct.Struct(f"<I{layout(Measurement)}{layout(Command)}")
_STEP, _STEP_REPLY = struct.Struct(f"<{layout(Measurement)}"), struct.Struct(f"<{layout(Command)}I")


class Kind(IntEnum):
    HELLO = 1
    START = 2
    STEP = 3
    REFUSED = 0x7F


def encode(message: bytes) -> bytes:
    return b"\0" + bytes(cobs.encode(message + _CRC.pack(zlib.crc32(message)))) + b"\0"


def decode(frame: bytes) -> bytes | None:
    """The message in a frame that has lost its zero bytes, or None if it is damaged."""
    try:
        content = bytes(cobs.decode(frame))
    except cobs.DecodeError:
        return None
    message = content[: -_CRC.size]
    return message if content[-_CRC.size :] == _CRC.pack(zlib.crc32(message)) else None


class Link:
    """Requests in lockstep. One that is not answered is sent again, and the board carries it out only once."""

    def __init__(self, port: serial.Serial) -> None:
        self._port, self._unread = port, b""
        self._session, self._sequence = secrets.randbits(32), 0

    def request(self, kind: Kind, body: bytes = b"") -> bytes:
        self._sequence += 1
        frame = encode(_HEADER.pack(kind, self._session, self._sequence) + body)
        answer, refusal = (_HEADER.pack(each | _REPLY, self._session, self._sequence) for each in (kind, Kind.REFUSED))
        deadline = time.monotonic() + _PATIENCE_S
        try:
            while time.monotonic() < deadline:
                self._port.write(frame)
                for message in self._messages(until=time.monotonic() + _RETRY_S):
                    if message.startswith(answer):
                        return message[_HEADER.size :]
                    if message == refusal:
                        raise SwashplateError(f"{self._port.port}: the board has lost this run. Did it restart?")
        except OSError as error:
            raise SwashplateError(f"{self._port.port}: the link broke: {error}") from None
        raise SwashplateError(
            f"{self._port.port}: no answer in {_PATIENCE_S:g} s. Is the firmware running on this port?"
        )

    def _messages(self, until: float) -> Iterator[bytes]:
        while time.monotonic() < until:
            *frames, self._unread = (self._unread + self._port.read(self._port.in_waiting or 1)).split(b"\0")
            yield from filter(None, map(decode, filter(None, frames)))


@contextmanager
def connect(device: str, build_id: str) -> Iterator[Link]:
    """Open the port for this process alone, and check that the board runs this build."""
    try:
        port = serial.Serial(device, _BAUD, timeout=_RETRY_S, write_timeout=_PATIENCE_S, exclusive=True)
    except OSError as error:
        raise SwashplateError(f"{device}: {error.strerror or error}") from None
    with port:
        link = Link(port)
        identity = link.request(Kind.HELLO)
        if identity != struct.pack("<I", PROTOCOL_VERSION) + build_id.encode():
            theirs = identity[4:].hex() if not identity[4:].isalnum() else identity[4:].decode()
            raise SwashplateError(
                f"{device}: the board runs build {theirs}, not this project's {build_id}. Put this build on it."
            )
        yield link


class BoardController:
    """A controller on the board at the other end of a link."""

    def __init__(self, link: Link, controller: str) -> None:
        self._link, self._number = link, CONTROLLERS.index(controller)
        self.step_times_s: list[float] = []  # by the board's clock

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._link.request(Kind.START, _START.pack(self._number, *measurement, *command))
        self.step_times_s = []

    def step(self, measurement: Measurement) -> Command:
        *command, elapsed_ns = _STEP_REPLY.unpack(self._link.request(Kind.STEP, _STEP.pack(*measurement)))
        self.step_times_s.append(elapsed_ns * 1e-9)
        return Command._make(command)
