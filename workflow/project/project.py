"""A project: its settings, its machine and its scenarios."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError, naming, suggest
from swashplate.common.files import read_text
from swashplate.common.notes import muted
from swashplate.controller.design.basis import DesignBasis
from swashplate.controller.designs import CONTROLLERS
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.estimators import EstimatorPlan, SurrogateSettings, plan_estimators
from swashplate.controller.parameters.stack import ControlStack, design_stack
from swashplate.judge import scorecard
from swashplate.judge.families.naming import FAMILIES, RunName, draw
from swashplate.judge.requirements import LIMIT_UNITS, default_limits
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.families import Families
from swashplate.plant.machine import Machine
from swashplate.plant.model import Plant
from swashplate.plant.scenario_files import read_scenario
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.simulate.trim import OutOfReach, reach
from swashplate.plant.surrogates.model import Surrogate
from swashplate.plant.vehicle.vehicle import Vehicle

from .checks import check_settings
from .preset_files import PROJECT_FILE, find_project
from .project_file import ProjectFile, machine_of, parse_project


@dataclass(frozen=True, eq=False)
class Project:
    """Plain data, so that it can be sent to worker processes. Each builds the plant once."""

    source: str  # as the user named it
    settings: ProjectFile
    tables: dict[str, Scenario]  # the duty cycles, and the scenarios that come from files
    estimator_plan: EstimatorPlan | None  # on a vehicle
    text: str = ""  # of its file, which is in `folder`
    folder: Path = Path()

    @property
    def gear(self) -> int:
        """The gear that the machine is in, counted from 1."""
        return (self.machine.sheet.vehicle.gear or 1) if isinstance(self.machine, Vehicle) else 1

    @property
    def gears(self) -> int:
        return self.machine.sheet.vehicle.gears if isinstance(self.machine, Vehicle) else 1

    def in_gear(self, gear: int) -> "Project":
        """The project with its machine in that gear, and its defaults and duty cycles derived again."""
        if not 1 <= gear <= self.gears:
            raise SwashplateError(f"{self.source} has no gear {gear}: see machine.vehicle.gear_ratios.")
        if gear == self.gear:
            return self
        with muted(), naming(f"{self.source}, in gear {gear}"):  # Its notes were printed on loading.
            return _parsed(self.source, self.text, self.folder, gear)

    @property
    def machine(self) -> Machine:
        return machine_of(self.settings.machine)

    @property
    def controllers(self) -> tuple[str, ...]:
        """Simplest first. The paper's net belongs to the paper's study."""
        return tuple(name for name in CONTROLLERS if name != "ann-paper" or self.machine.kind == "rig")

    @cached_property
    def limits(self) -> dict[str, float]:
        """A vehicle's limits: the defaults, overridden by `[requirements]`."""
        defaults = default_limits(self.machine)
        return defaults | self.settings.requirements.model_dump(include=set(defaults), exclude_none=True)

    @property
    def plant(self) -> Plant:
        return self.machine.plant

    @property
    def loop(self) -> ClosedLoop:
        return ClosedLoop(self.machine, self.settings.simulation.sample_time_s, self.settings.simulation.integrator)

    @property
    def families(self) -> Families:
        return Families(self.machine, self.settings.conditions, self.tables["deterministic"], self.loop.sample_time_s)

    @property
    def stack(self) -> ControlStack:
        return design_stack(self.machine, self.settings.conditions, self.settings.simulation.sample_time_s)

    @property
    def design_basis(self) -> DesignBasis:
        return DesignBasis(self.families, Envelope.of(self.stack))

    @property
    def scenario_names(self) -> list[str]:
        """The scenarios that `run` reports on."""
        return list(dict.fromkeys(["deterministic", "stochastic", *filter(self._is_for_its_gear, self.tables)]))

    @property
    def duties(self) -> list[str]:
        """The scenarios that a campaign runs unchanged. On the rig, the stress runs cover `deterministic`."""
        return [
            name for name in self.tables if (name != "deterministic" or self.limits) and self._is_for_its_gear(name)
        ]

    def _is_for_its_gear(self, scenario: str) -> bool:
        """A scenario of the user's is for first gear, unless its name begins as gear2_road does."""
        named = re.match(r"gear(\d)_", scenario)
        in_all = self.gears == 1 or scenario not in self.settings.scenarios or scenario == "deterministic"
        return in_all or self.gear == (int(named[1]) if named and 1 <= int(named[1]) <= self.gears else 1)

    @property
    def stated_scenarios(self) -> dict[str, Scenario]:
        """The scenarios from the user's files. All others follow from the settings."""
        return {name: table for name, table in self.tables.items() if name in self.settings.scenarios}

    @property
    def stated_benches(self) -> list[object]:
        """What the user's files give the surrogates, without the files' names. The virtual bench is not among them."""
        plan = self.estimator_plan
        given = [each.given for each in (plan.efficiency, plan.leakage) if not each.virtual] if plan else []
        return [
            each.model_dump_json() if isinstance(each, Surrogate) else (each.points, each.measured, each.units)
            for each in given
        ]

    def tuned(self, library: Library) -> Library:
        """The library with the project's `[tuning]` applied, set for runs in the project's gear."""
        with naming(self.source):
            return library.with_tuning(self.settings.tuning).in_gear(self.gear)

    def scenario(self, name_or_file: str, sheet: str | None = None) -> Scenario:
        """A scenario of the project, a numbered run such as `unseen:17`, or a file."""
        if sheet is not None and (name_or_file in self.tables or not Path(name_or_file).is_file()):
            raise SwashplateError(f"--sheet chooses within a workbook, and the scenario {name_or_file} is not a file.")
        scenario = self._find_scenario(name_or_file, sheet)
        return replace(scenario, limits=self.limits | dict(scenario.limits))

    def is_scorecard_task(self, name: str) -> bool:
        return isinstance(self.machine, Vehicle) and name.startswith(scorecard.PREFIX)

    def scorecard_task(self, name: str, tuning: Tuning) -> Scenario:
        """The task, written for the controller's `tuning`, with the project's limits."""
        assert isinstance(self.machine, Vehicle)
        if not tuning:
            raise SwashplateError(f"{name} is driven by the operator's controls, and this C has no drive function.")
        return replace(scorecard.task(name, self.machine, tuning), limits=self.limits)

    def _find_scenario(self, name_or_file: str, sheet: str | None) -> Scenario:
        if name_or_file in self.tables:
            return self.tables[name_or_file]
        if drawn := RunName.read(name_or_file):
            return draw(self.families, drawn, self.settings.campaign.seed)
        if not Path(name_or_file).exists():
            known = [*self.scenario_names, *FAMILIES]
            raise SwashplateError(f"{name_or_file}: there is no such scenario or file. {suggest(name_or_file, known)}")
        return _read(Path(name_or_file), self.machine, self.settings, sheet=sheet)


def load_project(source: str | Path = PROJECT_FILE) -> Project:
    """Read a project file, or a preset by its name."""
    path = find_project(source)
    text = read_text(path, limit_mb=1)
    with naming(str(source)):
        return _parsed(str(source), text, path.parent)


def _parsed(source: str, text: str, folder: Path, gear: int | None = None) -> Project:
    settings = parse_project(text, gear)
    machine = machine_of(settings.machine)
    check_settings(machine, settings)
    tables = _tables(machine, settings, folder)
    project = Project(source, settings, tables, _estimator_plan(machine, settings.surrogates, folder), text, folder)
    _check_reach(project)
    return project


def _estimator_plan(machine: Machine, settings: SurrogateSettings, folder: Path) -> EstimatorPlan | None:
    if isinstance(machine, Vehicle):
        return plan_estimators(machine.sheet, settings, folder)
    if settings != SurrogateSettings():
        raise SwashplateError('surrogates need a vehicle to work in, and so machine.model = "physical".')
    return None


def _read(
    file: Path, machine: Machine, settings: ProjectFile, name: str | None = None, sheet: str | None = None
) -> Scenario:
    limit_units = LIMIT_UNITS if isinstance(machine, Vehicle) else {}
    return read_scenario(file, machine, name, settings.conditions.nominal_loads, sheet, limit_units)


def _tables(machine: Machine, settings: ProjectFile, folder: Path) -> dict[str, Scenario]:
    files = {**machine.cycle_files, **{name: folder / file for name, file in settings.scenarios.items()}}
    tables = machine.cycles(settings.conditions)
    for name, file in files.items():
        if name in FAMILIES:
            raise SwashplateError(f"scenarios.{name}: that name belongs to a generated scenario. Choose another.")
        with naming(f"scenario {name}"):
            tables[name] = _read(file, machine, settings, name)
    if tables["deterministic"].controls:
        raise SwashplateError(
            "scenarios.deterministic needs a ratio or a speed, since the stress runs repeat it. "
            "Give this scenario in the operator's controls another name."
        )
    if tables["deterministic"].faults:
        raise SwashplateError(
            "scenarios.deterministic injects faults, but the stress runs repeat it. Give that scenario another name."
        )
    return tables


def _check_reach(project: Project) -> None:
    conditions = project.settings.conditions
    for key, wear in (("ratio", 0.0), ("worn_ratios", conditions.pump_wear)):
        for ratio in getattr(conditions, key):
            try:
                reach(project.plant, ratio, project.families.nominal_loads(wear))
            except OutOfReach as cause:
                raise SwashplateError(
                    f"conditions.{key}: {cause}\nChange the ratio, the nominal loads or the machine."
                ) from None
