"""The Monte Carlo campaign: the generated C on seeded random scenarios, judged against the project's requirements."""

import csv
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import chain
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.controller.design.margins import Margin
from swashplate.controller.design.operating_points import Point, described_points, uncertain_points
from swashplate.judge.judging import judge_run
from swashplate.judge.margins import measure_margin
from swashplate.judge.metrics import Metrics
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.families import Purpose, stream
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.progress import Progress
from swashplate.workflow.project.project import Project

from .parallel import parallel_map
from .requirements import judge
from .subject import Subject
from .tallies import FamilyTally
from .verdict import Campaign, Verdict

DUTY = "duty"  # the family of the duty cycles and the user's scenarios
_RUNS_PER_JOB, _POINTS_PER_JOB = 6, 8
_MARGIN_STREAM = 1000  # apart from those of the families
_LOGGED = [field.name for field in fields(Metrics) if field.name not in ("judged", "breached")]


def run_campaign(
    subject: Subject,
    controllers: Sequence[str],
    runs: Mapping[str, int],
    log: Path,
    progress: Progress,
    scheduler: str | None = None,
) -> Campaign:
    """Each run's metrics go to the CSV file `log` as they arrive."""
    project = subject.project
    duties = project.duties
    runs = {**runs, DUTY: len(duties)} if duties else dict(runs)
    subject.library.for_host()  # once, before the workers all want it
    tallies = _tally(subject, controllers, runs, duties, log, progress, scheduler)
    margins = _measure_margins(subject, controllers, progress, scheduler)

    verdicts = {}
    pi_mse = tallies["pi"]["unseen"].metrics["mse"].mean if "pi" in tallies else None
    for controller, families in tallies.items():
        findings = judge(project.settings.requirements, project.limits, families, margins[controller], pi_mse)
        notable = [run for family in families.values() for run in family.notable_runs()]
        replays = {run: _replay_command(subject, controller, run) for run in notable}
        passed = all(finding.passed for finding in findings)
        verdicts[controller] = Verdict(passed, findings, families, replays, margins[controller])
    recommended = next((controller for controller, verdict in verdicts.items() if verdict.passed), None)
    return Campaign(project.settings.campaign.seed, runs, verdicts, recommended, margins.get("ann"))


def _tally(
    subject: Subject,
    controllers: Sequence[str],
    runs: Mapping[str, int],
    duties: list[str],
    log: Path,
    progress: Progress,
    scheduler: str | None,
) -> dict[str, dict[str, FamilyTally]]:
    tallies = {controller: {family: FamilyTally.of(family) for family in runs} for controller in controllers}
    total = sum(runs.values())
    shared = subject.project, subject.library, controllers
    jobs = ((*shared, batch) for batch in _batches(runs, duties))
    with progress.job(f"Campaign of {total} runs for each controller") as advance, log.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["controller", "scenario", *_LOGGED])
        results = chain.from_iterable(parallel_map(_run_some, jobs, scheduler))
        for done, (controller, run, metrics) in enumerate(results, 1):
            tallies[controller][DUTY if run in duties else run.partition(":")[0]].add(run, metrics)
            writer.writerow([controller, run, *(getattr(metrics, name) for name in _LOGGED)])
            advance(done / total / len(controllers))
    return tallies


def _batches(runs: Mapping[str, int], duties: list[str]) -> Iterator[list[str]]:
    for family, count in runs.items():
        if family == DUTY:
            yield from ([name] for name in duties)
            continue
        for first in range(0, count, _RUNS_PER_JOB):
            yield [f"{family}:{number}" for number in range(first, min(first + _RUNS_PER_JOB, count))]


def _run_some(
    project: Project, library: Library, controllers: Sequence[str], runs: list[str]
) -> list[tuple[str, str, Metrics]]:
    compiled = {name: HostController(library, name) for name in controllers}
    results = []
    for run in runs:
        scenario = project.scenario(run)
        for name, controller in compiled.items():
            try:
                metrics = judge_run(project.loop.run(controller, scenario), scenario, project.loop, controller.fork)
            except OutOfReach as cause:
                metrics = Metrics(failure=f"it could not start: {cause}")
            results.append((name, run, metrics))
    return results


def _measure_margins(
    subject: Subject, controllers: Sequence[str], progress: Progress, scheduler: str | None
) -> dict[str, list[Margin]]:
    project = subject.project
    margins = {name: list[Margin]() for name in controllers}
    random = stream(Purpose.SCORING, project.settings.campaign.seed, _MARGIN_STREAM)
    uncertain = uncertain_points(project.families, project.settings.campaign.uncertain_points, random)
    points = [*described_points(project.families), *uncertain]
    batches = [points[first : first + _POINTS_PER_JOB] for first in range(0, len(points), _POINTS_PER_JOB)]
    shared = project, subject.library, controllers
    jobs = ((*shared, batch) for batch in batches)
    with progress.job(f"Margins at {len(points)} operating points") as advance:
        results = parallel_map(_measure_some, jobs, scheduler)
        for done, measured in enumerate(results, 1):
            for name, margin in measured:
                margins[name].append(margin)
            advance(done / len(batches))
    return margins


def _measure_some(
    project: Project, library: Library, controllers: Sequence[str], points: list[Point]
) -> list[tuple[str, Margin]]:
    measured = []
    for name in controllers:
        controller = HostController(library, name)
        for point in points:
            with suppress(OutOfReach):
                measured.append((name, measure_margin(project.loop, controller.fork, point)))
    return measured


def _replay_command(subject: Subject, controller: str, run: str) -> str:
    choice = ["--controller", controller, "--scenario", run]
    return shlex.join(["swashplate", "sil", subject.project.source, *choice, *subject.replay_options])
