"""The file of `--plot`. It bears a mark, so that a later plot may replace it, and never a picture of the user's."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.common.ownership import Mark, check_replaceable

if TYPE_CHECKING:
    from swashplate.plant.machine import Machine
    from swashplate.workflow.api import Run

_MAKER = "Swashplate run plot"
_MARK = Mark(_MAKER.encode(), within_bytes=100 * 2**20)  # A PDF names its maker at its end.
_MARK_KEYS = {".png": "Software", ".svg": "Creator", ".pdf": "Creator"}  # where each format names its maker
_DOTS_PER_INCH = 150


def check_plot_file(path: Path) -> None:
    if path.suffix.lower() not in _MARK_KEYS:
        raise SwashplateError(f"--plot {path}: end the name with one of {', '.join(_MARK_KEYS)}.")
    check_replaceable(path, "a plot of a run", _MARK.is_on, "Name another file.")


def write_plot(path: Path, run: "Run", machine: "Machine") -> None:
    from swashplate.workflow.report.run_plot import run_figure

    figure = run_figure({run.controller: run.trace}, machine)
    suffix, picture = path.suffix.lower(), io.BytesIO()
    figure.suptitle(f"{run.controller} on {run.scenario}", parse_math=False)
    figure.savefig(picture, format=suffix[1:], dpi=_DOTS_PER_INCH, metadata={_MARK_KEYS[suffix]: _MAKER})
    write_atomically(path, picture.getvalue())
