"""How often the wear monitor warns, on healthy and on worn ordinary machines. See docs/results.md.

Usage: python -m benchmarks.wear PROJECT... [--runs 40] [--seed 0]

A PROJECT that is a number is that machine of random_machines.py.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from swashplate.codegen.controllers.library import generate
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.pil.host import HostController
from swashplate.plant.model import TEMPERATURE, WEAR
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints
from swashplate.plant.signals import WearState
from swashplate.plant.vehicle.life import ordinary_machine
from swashplate.plant.vehicle.script import Script
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project, load_project

from .random_machines import usual_project

_LOADED_S, _LEG_S, _LOADING_S = 120.0, 15.0, 4.0
_WEARS = (0.0, 0.1, 0.2)
# The least and most speed, as ratios over the one at which the pump is at full stroke.
_WORK = {"steady at 0.3": (0.3, 0.3), "steady at 0.5": (0.5, 0.5), "steady at 0.7": (0.7, 0.7), "varied": (0.2, 1.2)}
_PULLS = (0.3, 1.0)  # of that of ordinary work


def drive(project: Project, speeds: tuple[float, float], wear: float, random: np.random.Generator) -> Scenario:
    """From rest, either way, on an ordinary machine with oil of any temperature."""
    assert isinstance(project.machine, Vehicle)
    families, duty = project.families, project.machine.duty
    oil_c = random.uniform(*families.conditions.life_ranges[TEMPERATURE])
    script = Script(project.plant.named_loads(families.nominal_loads()) | {WEAR: wear, TEMPERATURE: oil_c, "ratio": 0})
    direction = random.choice((-1, 1))
    is_steady = speeds[0] == speeds[1]
    for start_s in [0.0] if is_steady else np.arange(0, _LOADED_S, _LEG_S):
        ratio = min(random.uniform(*speeds) * project.plant.actuators.knee, duty.top_ratio)
        script.move("ratio", direction * ratio, start_s + 1)
        script.move("drawbar_kn", random.uniform(*_PULLS) * duty.spare_kn(ratio / (1 - wear)), start_s + 1, _LOADING_S)
    times, columns = script.table(_LOADED_S)
    scenario = from_breakpoints("work", times, columns["ratio"], project.plant.load_values(columns))
    return replace(
        scenario,
        parameters=ordinary_machine(families.plant, families.conditions, random),
        noise_seed=int(random.integers(2**63)),
    )


def outcomes(project: Project, runs: int, random: np.random.Generator) -> Iterator[tuple[str, float, bool, float]]:
    """The kind of work, the wear, whether the monitor warned, and its last estimate."""
    if project.estimator_plan is None:
        raise SystemExit(f"{project.source}: only a vehicle has a wear monitor.")
    laws = {"pi": VehiclePi()}
    controller = HostController(generate("bench", Designs(project.stack, laws, project.estimator_plan.fit())), "pi")
    for work, speeds in _WORK.items():
        for wear in np.repeat(_WEARS, runs).tolist():
            trace = project.loop.run(controller, drive(project, speeds, wear, random))
            known = trace["wear_state"][-1] != WearState.UNKNOWN
            yield work, wear, trace["wear_state"][-1] == WearState.WORN, trace["wear_pct"][-1] if known else np.nan


def _project(source: str) -> Project:
    if not source.isdigit():
        return load_project(source)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "swashplate.toml").write_text(usual_project(int(source)))
        return load_project(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+")
    parser.add_argument("--runs", type=int, default=40, help="for each project, kind of work and wear")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    found = defaultdict(list)
    for source in options.projects:
        for work, wear, *outcome in outcomes(_project(source), options.runs, random):
            found[work, wear].append(outcome)
    print(
        "| Work | Wear, % | Warned within 2 minutes | `wear_pct`, 5th to 95th percentile |\n| --- | --- | --- | --- |"
    )
    for (work, wear), each in found.items():
        warned, estimates = np.transpose(each)
        low, high = np.nanpercentile(estimates, [5, 95])
        print(f"| {work} | {100 * wear:g} | {warned.sum():g} of {len(warned)} | {low:.0f} to {high:.0f} |")


if __name__ == "__main__":
    main()
