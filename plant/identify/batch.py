"""Many replays of one stretch, side by side in single precision, with no Python between their samples."""

import ctypes
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from swashplate.common.compiler import compile_for_host
from swashplate.plant.logs.replay import Replayed, Stretch, Trial
from swashplate.plant.logs.signals import READINGS
from swashplate.plant.signals import Actuation
from swashplate.plant.simulate.lanes import TOLERANCE, SampledRun, run_in_lanes

_SOURCE = Path(__file__).with_name("batch.c")
_COMMANDS = len(Actuation._fields)
_ADDRESSES = ("commands", "readings", "kept", "diverged")
_RECORD = np.dtype([("command", "f8", (_COMMANDS,)), *((name, "i8") for name in (*_ADDRESSES, "sample", "intervals"))])


def replay_together(stretch: Stretch, trials: Sequence[Trial], tolerance: float) -> list[Replayed]:
    started = stretch.start(trials)
    replays = np.zeros(len(trials), _RECORD)
    arrays = started.commands, started.outputs, started.readings, started.runs["diverged"]
    for name, array in zip(_ADDRESSES, arrays, strict=True):
        replays[name] = _addresses(array)
    replays["intervals"] = started.commands.shape[1]
    pairs = zip(_addresses(started.runs), _addresses(replays), strict=True)
    runs = [SampledRun(run, replay, replay) for run, replay in pairs]  # A replay begins with its command.
    run_in_lanes(started.plants[0].dynamics, runs, _on_sample(), stretch.step_s, max(tolerance, TOLERANCE))
    return stretch.results(started)


def _addresses(rows: Any) -> list[int]:
    return [rows.ctypes.data + row * rows.strides[0] for row in range(len(rows))]


@cache
def _on_sample() -> Any:
    sizes = f"#define COMMANDS {_COMMANDS}\n#define READINGS {len(READINGS)}\n"
    sources = {_SOURCE.name: _SOURCE.read_text(encoding="utf-8"), "sizes.h": sizes}
    return ctypes.CDLL(str(compile_for_host(sources))).on_sample
