"""The serial port of a real board."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from .link import BAUD, POLL_S, Identity, Link, LinkError, greeted

_WRITE_S = 0.5
_BUSY = "the port is busy. Close the terminal or the run that is using it."
_OPEN_ERRORS: dict[int | None, str] = {
    errno.ENOENT: "there is no such port. Is the board plugged in, and has it finished booting?",
    errno.EACCES: "you may not open this port. Join the group that owns it, often dialout, and log in again.",
    **dict.fromkeys(
        (errno.EAGAIN, errno.EBUSY),
        f"{_BUSY} ModemManager also holds a board's port "
        "for a while after it is plugged in: docs/guide/board.md has a udev rule.",
    ),
    None: "this is not a serial port.",
}
# By Windows's own numbers
_WINDOWS_OPEN_ERRORS = {2: _OPEN_ERRORS[errno.ENOENT], 5: _BUSY, 32: _BUSY}


class _Port:
    def __init__(self, port: serial.Serial) -> None:
        self._port, self.name = port, port.port

    def send(self, frame: bytes) -> None:
        with suppress(serial.SerialTimeoutException):  # The line may clear before the next try.
            self._port.write(frame)

    def receive(self) -> bytes:
        waiting = self._port.in_waiting  # This raises if the port has gone.
        try:
            return bytes(self._port.read(waiting or 1))
        except serial.SerialException:  # Another reader took the bytes first.
            return b""


def _why_not_opened(error: OSError) -> str:
    """On Windows, pyserial gives the cause only inside its message."""
    if windows := re.search(r"^could not open port .*, None, (\d+)\)$", str(error)):
        return _WINDOWS_OPEN_ERRORS.get(int(windows[1]), f"{error}.")
    return _OPEN_ERRORS.get(error.errno, f"{error.strerror}.")


@contextmanager
def connect(device: str, build_id: str, timeout_s: float | None = None) -> Iterator[tuple[Link, Identity]]:
    """Open the port for this process alone, and check that the board runs this build."""
    try:
        port = serial.Serial(device, BAUD, timeout=POLL_S, write_timeout=_WRITE_S, exclusive=True)
    except OSError as error:
        raise LinkError(device, _why_not_opened(error)) from None
    try:
        yield greeted(_Port(port), build_id, timeout_s)
    finally:
        # Linux's close() waits 30 s for unsent bytes, which a silent USB board never takes.
        with suppress(Exception):  # The port has gone, and its bytes with it. Each system has its own error for that.
            port.reset_output_buffer()
        port.close()
