"""The Monte Carlo campaign: the generated C on seeded random scenarios, judged against the project's requirements."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

from swashplate.codegen.controllers.library import Library
from swashplate.common.shell import command_line
from swashplate.controller.design.margins import Margin
from swashplate.controller.design.operating_points import Point, described_points, uncertain_points
from swashplate.judge import scorecard
from swashplate.judge.campaign.batch import batched, judge_batch
from swashplate.judge.campaign.findings import confidence_of, judge
from swashplate.judge.campaign.search import Search, generations
from swashplate.judge.campaign.tallies import DUTY, SEARCH, FamilyTally
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.judging import judge_run
from swashplate.judge.margins import measure_margin
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS, SAFETY_KEYS, bounds_of
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.simulate import lanes
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.progress import Progress
from swashplate.workflow.project.project import Project

from .parallel import parallel_map
from .subject import Subject

_RUNS_PER_BATCH, _BATCHES_PER_JOB, _POINTS_PER_JOB = 40, 2, 8
_MARGIN_STREAM = 1000  # apart from those of the families
_LOGGED = [field.name for field in fields(Metrics) if field.name not in ("judged", "breached", "requirements")]


class _Job(NamedTuple):
    controllers: Sequence[str]
    family: str
    runs: list[str]
    worst: Mapping[str, float] | None = None  # of a search: the usage of each requirement that is breached already


@dataclass
class _Record:
    """What is kept of one controller's runs."""

    tallies: dict[str, FamilyTally]
    search: Search = field(default_factory=Search)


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
    searched = project.settings.campaign.searched(runs)
    runs = {**runs, DUTY: len(project.duties)} if project.duties else dict(runs)
    subject.library.for_host()  # These are compiled once, before the workers all want them.
    lanes.library(project.plant.dynamics)
    records = _run_all(subject, controllers, runs, searched, log, progress, scheduler)
    margins, points = _measure_margins(subject, controllers, progress, scheduler)
    pi_mse = records["pi"].tallies["unseen"].metrics["mse"].mean if "pi" in records else None
    verdicts = {name: _verdict(subject, name, records[name].tallies, margins[name], points, pi_mse) for name in records}
    recommended = next((controller for controller, verdict in verdicts.items() if verdict.passed), None)
    best: scorecard.Scores = {}
    if isinstance(project.machine, Vehicle) and subject.library.tuning_in_gear:
        best = scorecard.bounds(project.machine, project.limits, subject.library.tuning_in_gear)
    return Campaign(project.settings.campaign.seed, runs, verdicts, recommended, margins.get("ann"), searched, best)


def _verdict(
    subject: Subject,
    controller: str,
    tallies: dict[str, FamilyTally],
    margins: list[Margin],
    points: list[Point],
    pi_mse: float | None,
) -> Verdict:
    project, requirements = subject.project, subject.project.settings.requirements
    bounds = bounds_of(project.machine, project.limits) if isinstance(project.machine, Vehicle) else {}
    scores = scorecard.measure(project.loop, HostController(subject.library, controller).fork)
    findings = judge(requirements, bounds, tallies, margins, pi_mse, scores)
    reached = {(each.condition, each.ratio) for each in margins}
    notable = chain(*(family.notable_runs() for family in tallies.values()), (each.run for each in findings))
    return Verdict(
        passed=all(finding.passed for finding in findings),
        findings=findings,
        families={family: tally for family, tally in tallies.items() if family != SEARCH},
        replays={run: _replay_command(subject, controller, run) for run in notable if run},
        margins=margins,
        confidence=confidence_of(tallies, requirements.most_failing_pct),
        search=tallies.get(SEARCH),
        scorecard=scores,
        out_of_reach=[
            f"{each.condition}, at a ratio of {each.ratio:.3g}" for each in points if each[:2] not in reached
        ],
    )


def _run_all(
    subject: Subject,
    controllers: Sequence[str],
    runs: Mapping[str, int],
    searched: int,
    log: Path,
    progress: Progress,
    scheduler: str | None,
) -> dict[str, _Record]:
    """The campaign, and then the search, one generation after another."""
    families = [*runs, *([SEARCH] if searched else [])]
    records = {name: _Record({family: FamilyTally.of(family) for family in families}) for name in controllers}
    total, done = sum(runs.values()) + searched, 0
    with (
        progress.job(f"Campaign of {total} runs for each controller") as advance,
        log.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["controller", "scenario", *_LOGGED])

        def work_through(jobs: Iterable[_Job]) -> None:
            nonlocal done
            arguments = ((subject.project, subject.library, job) for job in jobs)
            for controller, family, run, metrics in chain.from_iterable(parallel_map(_run_some, arguments, scheduler)):
                records[controller].tallies[family].add(run, metrics)
                records[controller].search.add(run, metrics)
                writer.writerow([controller, run, *(getattr(metrics, name) for name in _LOGGED)])
                done += 1
                advance(done / total / len(controllers))

        work_through(_campaign_jobs(controllers, runs, subject.project.duties))
        for count in generations(searched):
            # All are bred before any result arrives, so that the order of the workers changes nothing.
            work_through([job for name, record in records.items() for job in _search_jobs(name, record.search, count)])
    return records


def _campaign_jobs(controllers: Sequence[str], runs: Mapping[str, int], duties: list[str]) -> Iterator[_Job]:
    for family, count in runs.items():
        names = duties if family == DUTY else (f"{family}:{number}" for number in range(count))
        yield from (_Job(controllers, family, some) for some in batched(names, _RUNS_PER_BATCH * _BATCHES_PER_JOB))


def _search_jobs(controller: str, search: Search, runs: int) -> Iterator[_Job]:
    worst = search.worst_breaches
    return (_Job([controller], SEARCH, some, worst) for some in batched(search.children(runs), _RUNS_PER_BATCH))


def _run_some(project: Project, library: Library, job: _Job) -> list[tuple[str, str, str, Metrics]]:
    controllers, family, runs, worst = job
    loop, results = project.loop, list[tuple[str, str, str, Metrics]]()
    forks: dict[str, Callable[[], Any]] = {name: HostController(library, name).fork for name in controllers}
    if family == DUTY:  # They must pass outright, so they are run just as `sil` runs them.
        for run, (name, fork) in product(runs, forks.items()):
            results.append((name, family, run, _judge_alone(project, fork, run)))
        return results
    for some in batched(runs, _RUNS_PER_BATCH):
        scenarios = [project.scenario(run) for run in some]
        judged = judge_batch(loop, forks, scenarios, SAFETY_KEYS if family == SEARCH else REQUIREMENTS, worst)
        results += [(name, family, scenario.name, metrics) for name, scenario, metrics in judged]
    return results


def _judge_alone(project: Project, new_controller: Callable[[], Any], run: str) -> Metrics:
    scenario, loop = project.scenario(run), project.loop
    try:
        return judge_run(loop.run(new_controller(), scenario), scenario, loop, new_controller)
    except OutOfReach as cause:
        return Metrics(failure=f"it could not start: {cause}")


def _measure_margins(
    subject: Subject, controllers: Sequence[str], progress: Progress, scheduler: str | None
) -> tuple[dict[str, list[Margin]], list[Point]]:
    """Each controller's margins, and the operating points that were tried."""
    project = subject.project
    margins = {name: list[Margin]() for name in controllers}
    random = stream(Purpose.SCORING, project.settings.campaign.seed, _MARGIN_STREAM)
    uncertain = uncertain_points(project.families, project.settings.campaign.uncertain_points, random)
    points = [*described_points(project.families), *uncertain]
    batches = list(batched(points, _POINTS_PER_JOB))
    jobs = ((project, subject.library, controllers, batch) for batch in batches)
    with progress.job(f"Margins at {len(points)} operating points") as advance:
        for done, measured in enumerate(parallel_map(_measure_some, jobs, scheduler), 1):
            for name, margin in measured:
                margins[name].append(margin)
            advance(done / len(batches))
    return margins, points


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
    return command_line("swashplate", "sil", Path(subject.project.source), *choice, *subject.replay_options)
