"""Runs the checks of docs/design/evidence.md. The exit status says whether all passed."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from swashplate import Chain, SwashplateError
from swashplate.codegen.controllers.library import Library, generate
from swashplate.codegen.ecu.files import node_c
from swashplate.codegen.ecu.node import describe_node
from swashplate.codegen.ecu.settings import CanSettings
from swashplate.common.files import write_atomically
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import load_project
from swashplate.workflow.release.evidence import SUMMARY, Summary
from tests.safety.binding import PROJECTS

from .branches import check_branches
from .eva import check_eva
from .findings import Outcome
from .misra import check_misra
from .mutation import check_mutants

CHECKS = ("eva", "misra", "branches", "mutants")


def library(project: str) -> Library:
    """`make lint` designs the same projects in the same folders."""
    return Chain(project, Path("build/lint") / Path(project).stem, quiet=False).library


def variants() -> dict[str, Library]:
    """With `pi` alone, as it comes. Between them they have all lines that only other hardware compiles."""
    built = {}
    for source in ("loader", "tests/few_sensors.toml"):
        project = load_project(source)
        assert project.estimator_plan
        estimators, gears = project.estimator_plan.fit(), range(1, project.gears + 1)
        first, *higher = (Designs(project.in_gear(gear).stack, {"pi": VehiclePi()}, estimators) for gear in gears)
        built[source] = generate(project.settings.name, first, higher_gears=higher)
    return built


def node_files(project: str) -> dict[str, str]:
    machine, built = load_project(project).machine, library(project)
    assert isinstance(machine, Vehicle)
    files = node_c(describe_node(built, "ann", machine, CanSettings()))
    return {name: text for name, text in files.items() if name not in built.files}


def main() -> bool:
    parser = argparse.ArgumentParser("python -m evidence", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CHECKS, help="run these, and leave the stored summary as it is")
    parser.add_argument("--files", nargs="+", default=(), help="try only the mutants of these files below firmware/")
    arguments = parser.parse_args()
    checks: dict[str, Callable[[], Outcome]] = {
        "eva": lambda: check_eva({PROJECTS["vehicle"]: library(PROJECTS["vehicle"])} | variants()),
        "misra": lambda: check_misra(
            {project: library(project) for project in PROJECTS.values()} | variants(),
            {PROJECTS["vehicle"]: node_files(PROJECTS["vehicle"])},
        ),
        "branches": check_branches,
        "mutants": lambda: check_mutants(arguments.files),
    }
    chosen = ["mutants"] if arguments.files else arguments.only
    outcomes = []
    for name in chosen or CHECKS:
        outcomes.append(outcome := checks[name]())
        verdict = "FAIL" if outcome.problems else "PASS"
        print(*outcome.problems, f"{name}: {verdict}, {outcome.check.result}", sep="\n", flush=True)
    passed = not any(outcome.problems for outcome in outcomes)
    if passed and not chosen:
        summary = Summary(checks=[outcome.check for outcome in outcomes])
        write_atomically(SUMMARY, summary.model_dump_json(indent=1) + "\n")
        print(f"Wrote the summary that releases carry: {SUMMARY}")
    return passed


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except SwashplateError as error:
        sys.exit(str(error))
