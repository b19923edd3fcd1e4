"""The study: every controller on every scenario in PIL, and the checks that make the figures credible."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from swashplate.codegen.controllers.library import Library
from swashplate.controller.laws.law import Law
from swashplate.controller.laws.vehicle.law import VehicleLaw
from swashplate.controller.loop.closed_loop import Playback
from swashplate.controller.loop.trace import Failure, Trace
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.pil.runs import run_pil
from swashplate.plant.drive_signals import DriveOutputs
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Command
from swashplate.workflow.project.project import Project
from swashplate.workflow.qualify.parallel import parallel_map
from swashplate.workflow.results import Check, CheckedRow
from swashplate.workflow.store.entries import Inputs, write_value
from swashplate.workflow.store.keys import fingerprint

from . import twins
from .build import library_id
from .stages import Stages

_INTEGRATOR_TOLERANCE = 1e-5
_RUN = "studied-run"  # a kind of entry in the store


@dataclass(frozen=True)
class StudiedRun:
    row: CheckedRow
    csv: str  # Writing a trace as text takes longer than simulating it, so the workers do that too.
    failure: Failure | None

    @property
    def trace(self) -> Trace:
        """The trace read back from the CSV: its columns, without the measurements."""
        header, *lines = self.csv.splitlines()
        names = header.split(",")
        table = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, len(names)))
        return Trace(dict(zip(names, table.T, strict=True)), [], self.failure)


def run_study(stages: Stages) -> list[StudiedRun]:
    """Only the runs that the store has not seen are simulated."""
    project, library, cache = stages.project, stages.library, stages.folder.cache
    shared = fingerprint(library_id(library), project.settings.model_dump(exclude={"scenarios"}))
    inputs: dict[tuple[str, str], Inputs] = {
        (name, scenario): {"of": shared, "run": fingerprint(name, scenario, *_tables_of(project, scenario))}
        for scenario in project.scenario_names
        for name in library.controllers
    }
    entries = {run: cache.find(_RUN, each) for run, each in inputs.items()}
    runs = {run: entry.value(StudiedRun) for run, entry in entries.items() if entry}
    # The slowest first, so that the workers finish together.
    new = sorted((run for run in inputs if run not in runs), key=lambda run: -library.controllers.index(run[0]))
    tuned = stages.designs.tuned(library.tuning_in_gear)
    jobs = [(project, library, tuned.controller(name), name, scenario) for name, scenario in new]
    with stages.progress.job("PIL on the emulated Cortex-A8") as advance:
        library.for_host()  # once, before the workers all want it
        for run, studied in zip(new, parallel_map(_study_one, jobs) if jobs else (), strict=True):
            runs[run] = studied
            cache.get(_RUN, inputs[run], partial(write_value, studied))
            advance(len(runs) / len(inputs))
    return [runs[run] for run in inputs]


def _tables_of(project: Project, scenario: str) -> list[Scenario | None]:
    """The user's scenarios that this one may depend on: `stochastic` is drawn around `deterministic`."""
    return [project.stated_scenarios.get(name) for name in (scenario, "deterministic")]


def _study_one(project: Project, library: Library, law: Law | VehicleLaw, controller: str, name: str) -> StudiedRun:
    loop, scenario = project.loop, project.scenario(name)
    trace, timing = run_pil(loop, library, controller, scenario)
    compiled = HostController(library, controller)
    in_sil = twins.twins_of(compiled, law)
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
