"""A Windows in a folder: a Wine prefix, and Windows's own Python, libraries and zig.exe."""

import os
import subprocess
from pathlib import Path

FOLDER = Path(os.environ.get("WINDOWS") or "build/windows").absolute()
PYTHON = FOLDER / "python/python.exe"
_TIMEOUT_S = 1800  # A process under Wine may hang.


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def start(*command, **options):
    """As a user's shell would, with none of this system's settings for Python."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "ZIG_"))} | {
        "WINEPREFIX": str(FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b",  # Microsoft's C runtime, which comes with Python, and not Wine's
        "LC_ALL": "C.UTF-8",
        "SWASHPLATE_CACHE": windows_path(FOLDER / "cache"),
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(["wine", *command], env=environment, **pipes | options)


def run(*command, status=0, **options):
    """Returns its standard output and its standard error."""
    with start(*command, **options) as process:
        try:
            output, errors = (each.decode(errors="replace") for each in process.communicate(timeout=_TIMEOUT_S))
        finally:
            process.kill()
    assert process.returncode == status, output + errors
    return output, errors
