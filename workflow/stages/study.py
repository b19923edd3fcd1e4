"""The study: every controller on every scenario in PIL, and the checks that make the figures credible."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from swashplate.codegen.controllers.library import Library
from swashplate.controller.laws.law import Law
from swashplate.controller.loop.closed_loop import Playback
from swashplate.controller.loop.trace import Failure, Trace
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.pil.runs import run_pil
from swashplate.plant.drive_signals import DriveOutputs
from swashplate.plant.signals import Command
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Check, CheckedRow
from swashplate.workflow.store.versions import judge_version

from . import twins
from .stages import Stages

_INTEGRATOR_TOLERANCE = 1e-5


@dataclass(frozen=True)
class StudiedRun:
    row: CheckedRow
    csv: str  # Writing a trace as text takes longer than simulating it, so the workers do that too.
    failure: Failure | None

    @property
    def trace(self) -> Trace:
        """Its columns, without the measurements."""
        header, *lines = self.csv.splitlines()
        names = header.split(",")
        table = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, len(names)))
        return Trace(dict(zip(names, table.T, strict=True)), [], self.failure)


def run_study(stages: Stages) -> list[StudiedRun]:
    """Only the runs that the results folder has not seen are simulated."""
    project, library, designs = stages.project, stages.library, stages.designs
    scenarios, controllers = project.scenario_names, library.controllers
    code = judge_version()
    shared = [code, library.build_id, project.settings.model_dump_json(exclude={"scenarios"})]
    keys = {name: [*shared, project.scenario(name).fingerprint()] for name in scenarios}
    tuned = designs.tuned(library.interface.tuning)
    # The slowest first, so that the workers finish together.
    jobs = [
        ([*keys[scenario], name], (project, library, tuned.controller(name), name, scenario))
        for name in controllers[::-1]
        for scenario in scenarios
    ]
    runs = []
    with stages.progress.job("PIL on the emulated Cortex-A8") as advance:
        library.for_host()  # once, before the workers all want it
        for run in stages.folder.memo("study", StudiedRun).map(_study_one, jobs):
            runs.append(run)
            advance(len(runs) / len(jobs))
    return sorted(runs, key=lambda run: (scenarios.index(run.row.scenario), controllers.index(run.row.controller)))


def _study_one(project: Project, library: Library, law: Law, controller: str, name: str) -> StudiedRun:
    loop, scenario = project.loop, project.scenario(name)
    trace, timing = run_pil(loop, library, controller, scenario)
    compiled = HostController(library, controller)
    in_sil = twins.Twins(compiled, law)
    on_the_host = loop.run(compiled if scenario.controls else in_sil, scenario)  # The drive function has no twin.
    checks = {"sil_vs_pil_samples": Check.of(differing_samples(on_the_host, trace), 0)}
    if in_sil.samples or name == "deterministic":  # Elsewhere, the supervisor may keep the law from ever running.
        limit = twins.tolerance(controller, project.settings.mpc.board_solver)
        checks["c_vs_python_share_of_range"] = Check(in_sil.worst, limit, in_sil.agree_within(limit))
    if name == "deterministic":
        other = replace(loop, integrator="LSODA" if loop.integrator == "compiled" else "compiled")
        # The commands are replayed: in closed loop, a controller that chatters would magnify any rounding.
        ratios = other.run(Playback(trace.commands()), scenario)["ratio"]
        shared = min(len(ratios), len(trace))
        difference = float(np.abs(ratios[:shared] - trace["ratio"][:shared]).max())
        checks["compiled_vs_scipy_ratio"] = Check.of(difference, _INTEGRATOR_TOLERANCE)
    metrics = judge_run(trace, scenario, loop, partial(HostController, library, controller))
    row = CheckedRow(controller=controller, scenario=name, metrics=metrics, timing=timing, checks=checks)
    return StudiedRun(row, trace.to_csv(), trace.failure)


def differing_samples(one: Trace, other: Trace) -> int:
    """How many samples' commands, or outputs of the drive function, differ in any bit."""
    columns = (*Command._fields, *(DriveOutputs._fields if one.operation else ()))
    shared = min(len(one), len(other))
    bits = [trace.table(*columns)[:shared].view(np.uint64) for trace in (one, other)]
    return int((bits[0] != bits[1]).any(axis=1).sum()) + abs(len(one) - len(other))
