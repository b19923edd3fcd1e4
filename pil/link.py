"""The host's side of the serial protocol. docs/reference/pil-protocol.md describes it."""

import re
import secrets
import struct
import time
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Protocol

from swashplate.common.errors import SwashplateError

from .frames import decode, encode

PROTOCOL_VERSION = 1
TIMEOUT_S = 5.0
HEADER = struct.Struct("<III")  # kind, session, sequence
REPLY = 0x80
_IDENTITY = struct.Struct("<I16s64s64s")
BAUD = 115200
POLL_S, _SHORTEST_WAIT_S, _LONGEST_WAIT_S = 0.005, 0.02, 0.5
_REMEMBERED_BYTES = 4096
# Ctrl-U and Return: a getty shows its prompt again, and a shell forgets what it was sent. The firmware ignores them.
_NUDGE = b"\x15\r"
# The port's lock is advisory, so it does not keep out a program that ignores it or that came first.
_OTHER_READER = (
    "Another program, such as a terminal or ModemManager, may be reading the port: docs/guide/board.md has a udev rule."
)


class Kind(IntEnum):
    HELLO = 1
    START = 2
    STEP = 3
    TIMED_STEP = 4
    TUNE = 5
    REFUSED = 0x7F


class LinkError(SwashplateError):
    def __init__(self, device: str, cause: str) -> None:
        super().__init__(device, cause)

    def __str__(self) -> str:
        return ": ".join(self.args)


class Identity(NamedTuple):
    build_id: str
    model: str
    kernel: str


class Line(Protocol):
    """What carries bytes to a board and back. An `OSError` means that it has gone."""

    name: str

    def send(self, frame: bytes) -> None:
        """Send a frame, which may be lost."""

    def receive(self) -> bytes:
        """The bytes that have arrived; empty if none have within `POLL_S`."""


class Link:
    """Requests in lockstep. One that is not answered is sent again, and the board carries it out only once."""

    def __init__(self, line: Line, timeout_s: float) -> None:
        self._line, self._timeout_s, self._unread, self._heard = line, timeout_s, b"", b""
        self._session, self._sequence, self._round_trip_s = 0, 0, _LONGEST_WAIT_S

    def greet(self) -> Identity:
        # A shell may be listening, so the first bytes are fixed ones that mean nothing to it.
        self.request(Kind.HELLO, preamble=_NUDGE)
        # Ask again in a session of our own, since that answer may have been left over from other firmware.
        self._session = 1 + secrets.randbelow(2**32 - 1)
        reply = self.request(Kind.HELLO)
        version = int.from_bytes(reply[:4], "little")
        if version != PROTOCOL_VERSION or len(reply) != _IDENTITY.size:
            raise self.error(f"the firmware speaks protocol {version}, not {PROTOCOL_VERSION}. Run swashplate flash.")
        return Identity(*(_printable(text) for text in _IDENTITY.unpack(reply)[1:]))

    def error(self, cause: str) -> LinkError:
        return LinkError(self._line.name, cause)

    def request(self, kind: Kind, body: bytes = b"", preamble: bytes = b"") -> bytes:
        self._sequence += 1
        frame = preamble + encode(HEADER.pack(kind, self._session, self._sequence) + body)
        answer, refusal = (HEADER.pack(each | REPLY, self._session, self._sequence) for each in (kind, Kind.REFUSED))
        started = time.perf_counter()
        wait_s = max(3 * self._round_trip_s, _SHORTEST_WAIT_S)
        self._heard = b""
        try:
            while time.perf_counter() < started + self._timeout_s:
                self._line.send(frame)
                for message in self._messages(until=time.perf_counter() + min(wait_s, _LONGEST_WAIT_S)):
                    if message.startswith(answer):
                        # From the first try, since this may be its answer.
                        self._round_trip_s += (time.perf_counter() - started - self._round_trip_s) / 4
                        return message[HEADER.size :]
                    if message == refusal:
                        raise self.error(
                            "the firmware refused to start this controller."
                            if kind in (Kind.START, Kind.TUNE)
                            else "the board restarted, and has forgotten this run."
                        )
                wait_s *= 2
        except OSError:
            raise self.error("the port has gone. The board was unplugged, or it is rebooting.") from None
        raise self.error(self._why_unanswered(kind))

    def _messages(self, until: float) -> Iterator[bytes]:
        while time.perf_counter() < until:
            received = self._line.receive()
            self._heard = (self._heard + received)[-_REMEMBERED_BYTES:]
            *frames, unread = (self._unread + received).split(b"\0")
            self._unread = unread[-_REMEMBERED_BYTES:]
            yield from filter(None, map(decode, filter(None, frames)))

    def _why_unanswered(self, kind: Kind) -> str:
        if re.search(rb"login:|Password:", self._heard):
            return "a login prompt holds the board's port. Run swashplate setup-board, then swashplate flash."
        return f"{self._symptom(kind)} {_OTHER_READER}"

    def _symptom(self, kind: Kind) -> str:
        if noise := b" ".join(part for part in self._heard.split(b"\0") if part and not decode(part)):
            seen = f"'{_printable(noise[-60:])}'"
            if kind == Kind.HELLO:
                return f"what answers is not this firmware at {BAUD} baud. It sent {seen}."
            return f"the board sends {seen} in place of frames. It may be rebooting."
        if kind != Kind.HELLO:
            return f"the board stopped answering for {self._timeout_s:g} s. It hangs, or has lost power or a wire."
        if self._heard:
            return "the port only echoes what it is sent. Is it the board's, and is the firmware running?"
        return f"the port is silent after {self._timeout_s:g} s. Is it the board's, and has it been flashed?"


def _printable(text: bytes) -> str:
    """Whatever is on the line must not be able to drive the user's terminal."""
    return re.sub(rb"[^ -~]+", b" ", text).decode().strip()


def greeted(line: Line, build_id: str, timeout_s: float | None = None) -> tuple[Link, Identity]:
    """Check that the board runs this build."""
    link = Link(line, timeout_s or TIMEOUT_S)
    identity = link.greet()
    if identity.build_id != build_id:
        raise link.error(
            f"the board runs build {identity.build_id}, not this project's {build_id}. Run swashplate flash."
        )
    return link, identity
