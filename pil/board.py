"""The emulated Cortex-A8, in a process of its own, and the exact instruction counts that it gives."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
from numpy.typing import NDArray

from swashplate.common.compiler import compile_for_host
from swashplate.common.errors import SwashplateError
from swashplate.common.files import private_folder
from swashplate.common.processes import running

from .link import POLL_S
from .processors import own_c

_READ_BYTES = 4096


@dataclass(frozen=True, eq=False)
class Counts:
    """Instruction counts for each call of a function, its callees included."""

    instructions: NDArray[np.uint32]
    scalar_float: NDArray[np.uint32]  # those among them that the A8's slow VFP unit executes
    cycles: NDArray[np.uint32]  # on a Cortex-A8, as counter.c estimates them


class EmulatedBoard:
    """A `Line` to the emulator, over pipes. A thread reads them, since Windows has no pipe read with a timeout."""

    name = "the emulated board"

    def __init__(self, emulator: "subprocess.Popen[bytes]", counts_file: Path) -> None:
        assert emulator.stdin and emulator.stdout and emulator.stderr
        self._input, self._output, self._errors = emulator.stdin, emulator.stdout, emulator.stderr
        self._counts_file, self._arrived, self._last_sent = counts_file, SimpleQueue[bytes](), b""

    def listen(self) -> None:
        while received := self._output.read(_READ_BYTES):
            self._arrived.put(received)
        self._arrived.put(b"")

    def send(self, frame: bytes) -> None:
        if frame != self._last_sent:  # A pipe loses nothing, and repeats would fill it if the firmware hung.
            self._last_sent = frame
            with suppress(OSError):  # It has ended, as `receive` will say.
                self._input.write(frame)

    def receive(self) -> bytes:
        try:
            received = self._arrived.get(timeout=POLL_S)
        except Empty:
            return b""
        if not received:
            raise _failure(self._errors.read())
        return received

    def counts(self) -> Counts:
        return _read_counts(self._counts_file)


def _failure(said: bytes) -> SwashplateError:
    return SwashplateError(f"The emulated program failed: {said.decode(errors='replace')[-2000:]}")


def _read_counts(path: Path) -> Counts:
    return Counts(*np.fromfile(path, np.uint32).reshape(-1, 3).T)


@contextmanager
def _emulator_command(program: Path, function: str) -> Iterator[tuple[list[str | Path], Path]]:
    hook = compile_for_host(own_c("counter.c", "a8_cycles.h"))
    with private_folder() as folder:
        counts = folder / "counts"
        yield [sys.executable, "-P", "-m", f"{__package__}.emulator", program, function, hook, counts], counts


@contextmanager
def emulated_board(firmware: Path, counted_function: str) -> Iterator[EmulatedBoard]:
    """If this process is killed, the pipes close and the firmware exits."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        _emulator_command(firmware, counted_function) as (command, counts),
        ThreadPoolExecutor(1) as reader,
        running(command, bufsize=0, **pipes) as emulator,
    ):
        board = EmulatedBoard(emulator, counts)
        reader.submit(board.listen)
        yield board


def run_on_emulator(program: Path, counted_function: str, given: bytes) -> tuple[bytes, Counts]:
    """Run a program that `read`s its standard input and `write`s its standard output."""
    with _emulator_command(program, counted_function) as (command, counts):
        result = subprocess.run(command, input=given, capture_output=True, check=False)
        if result.returncode != 0:
            raise _failure(result.stderr)
        return result.stdout, _read_counts(counts)
