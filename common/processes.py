"""Child processes that end with the work they were started for."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """If it is still running on the way out, it is killed, with every process that it has started."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    _kill_family(psutil.Process(process.pid))


def _kill_family(parent: psutil.Process) -> None:
    with suppress(psutil.Error):  # It is ending by itself.
        parent.suspend()  # so that it starts no other meanwhile
        for child in parent.children():
            _kill_family(child)
    with suppress(psutil.Error):
        parent.kill()
