"""How often the monitor stops a sound controller, and a hostile one gets past it. See docs/design/safety.md.

Usage: python -m benchmarks.monitor PROJECT... [--sound 400] [--hostile 20] [--seed 0]

A PROJECT that is a number is that machine of random_machines.py. The counts are of each family, and each law or kind.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from swashplate.codegen.controllers.library import Library
from swashplate.judge.campaign.batch import batched
from swashplate.judge.families.naming import RunName, draw
from swashplate.judge.metrics import judged_run
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Finding, Status
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project
from tests.firmware.hostile import KINDS, hostile_library, saboteurs
from tests.firmware.programs import untrained

from .random_machines import random_project

_BATCH = 40


class Run(NamedTuple):
    name: str
    findings: Finding
    taken_over: bool
    unsafe: list[str]  # the safety requirements that it broke, if it was judged


def _runs(
    project: Project, new: Callable[[], HostController], drawn: Iterable[Scenario], judged: bool
) -> Iterator[Run]:
    vehicle, loop = project.machine, project.loop
    assert isinstance(vehicle, Vehicle)
    rows = [row for row in REQUIREMENTS.values() if row.safety and judged]
    for batch in batched(drawn, _BATCH):
        prepared = []
        for scenario in batch:
            with suppress(OutOfReach):
                prepared.append(loop.prepare(new(), scenario))
        for each, trace in zip(prepared, loop.run_together(prepared), strict=True):
            run = judged_run(trace, each.scenario, vehicle, loop.sample_time_s)
            outcomes = {row.key: row.outcome(row.measure(run), row.default_bound(vehicle)) for row in rows}
            yield Run(
                each.scenario.name,
                Finding(int(np.bitwise_or.reduce(trace["monitor_findings"].astype(int)))),
                bool((trace["status"] == Status.MONITOR).any()),
                [key for key, outcome in outcomes.items() if outcome.status == "fail"],
            )


def _drawn(project: Project, families: Iterable[str], numbers: range, seed: int) -> Iterator[Scenario]:
    return (draw(project.families, RunName(family, number), seed) for family in families for number in numbers)


def sound_runs(project: Project, library: Library, law: str, numbers: range, seed: int = 0) -> Iterator[Run]:
    """Runs of an unmodified controller, with every fault of the campaign."""
    scenarios = _drawn(project, ("driving", "faults", "operator"), numbers, seed)
    return _runs(project, HostController(library, law).fork, scenarios, judged=False)


def hostile_runs(project: Project, hostile: Library, kind: str, numbers: range, seed: int = 0) -> Iterator[Run]:
    """Runs of a sabotaged controller, with no other fault."""
    scenarios = (each for each in _drawn(project, ("driving", "operator"), numbers, seed) if not each.faults)
    return _runs(project, saboteurs(hostile, kind, seed), scenarios, judged=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+")
    parser.add_argument("--sound", type=int, default=400)
    parser.add_argument("--hostile", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    totals = Counter[str]()
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "swashplate.toml"
            if name.isdigit():
                path.write_text(random_project(int(name)), encoding="utf-8")
            project, library = untrained(str(path) if name.isdigit() else name)
        for place, law in enumerate(("pi", "mpc")):
            numbers = range(place * arguments.sound, (place + 1) * arguments.sound)
            for run in sound_runs(project, library, law, numbers, arguments.seed):
                totals.update({"sound": 1, "with a finding": bool(run.findings), "taken over": run.taken_over})
                if run.findings:
                    print(name, law, run.name, run.findings.name, "(taken over)" * run.taken_over, flush=True)
        hostile = hostile_library(library)
        for place, kind in enumerate(KINDS if arguments.hostile else ()):
            numbers = range(place * arguments.hostile, (place + 1) * arguments.hostile)
            for run in hostile_runs(project, hostile, kind, numbers, arguments.seed):
                totals.update({"hostile": 1, "unsafe": bool(run.unsafe)})
                if run.unsafe:
                    print(name, kind, run.name, *run.unsafe, flush=True)
    print(", ".join(f"{what}: {count:,}" for what, count in totals.items()))


if __name__ == "__main__":
    main()
