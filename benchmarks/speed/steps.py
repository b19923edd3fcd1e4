"""Whole control steps, supervisor included, replayed from SIL on each emulated processor."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError
from swashplate.pil.board import Counts
from swashplate.pil.processors import A8, M4F
from swashplate.pil.replay import Recorder
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Mode
from swashplate.workflow.project.project import Project

from .peer_builds import built

# Instructions in a whole step, by law and processor.
MOST_FOR_THE_RIG = {("ann", A8): 1500}
MOST_FOR_A_VEHICLE = {("ann", A8): 5000, ("mpc", M4F): 80_000}
_LEAST_SHARE_IN_CONTROL = 0.8  # A drive from key-on starts stopped, and may end with a fault.


@dataclass(frozen=True)
class Steps:
    library: Library
    recorder: Recorder

    @classmethod
    def of(cls, project: Project, library: Library, controller: str, runs: Sequence[Scenario]) -> "Steps":
        recorder = Recorder(library, controller, drive=bool(runs[0].controls))
        modes = np.concatenate([project.loop.run(recorder, run)["mode"] for run in runs])
        if np.mean(modes == Mode.RUNNING) < _LEAST_SHARE_IN_CONTROL:
            raise SwashplateError(f"{controller} did not stay in control, so the counts are not its own.")
        return cls(library, recorder)

    def by_gcc(self, flags: str) -> Counts:
        """The counts on the Cortex-M4F, when gcc compiles with these flags."""
        build = f"gcc {flags} -ffp-contract=off -fno-single-precision-constant {self.library.simulation_flag}"
        with tempfile.TemporaryDirectory() as folder:
            return self.recorder.replay_on(built(self.recorder.files, M4F, build, Path(folder)))
