"""The whole jobs, as the command line and users' programs call them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic_core import to_jsonable_python

from swashplate.codegen.controllers.library import Library
from swashplate.common.compiler import preparing_arm_runtime
from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.files import printable
from swashplate.common.notes import note
from swashplate.common.ownership import check_outside_releases
from swashplate.controller.loop.trace import Trace
from swashplate.judge.campaign.settings import MOST_RUNS
from swashplate.judge.judging import judge_run
from swashplate.judge.metrics import Metrics
from swashplate.pil.flashing import SshBoard
from swashplate.pil.host import HostController
from swashplate.pil.runs import PARTIAL, run_pil
from swashplate.pil.timing import Timing
from swashplate.plant.scenarios.scenario import Scenario

from .logs.standing_verdict import last_comparison
from .logs.validation import LogOptions, compare_with_log, fit_losses
from .progress import Progress
from .project.preset_files import PROJECT_FILE, find_project
from .project.project import Project, load_project
from .qualify.subject import Subject
from .release.opening import format_1_releases_in, open_release
from .release.verdicts import BuildVerdict, verdict_in
from .results import Json, Qualification, Row, Study
from .stages.build import library_id
from .stages.identity import identity, is_unchanged
from .stages.reports import JUDGED_BY, JUDGED_C, QUALIFY, VALIDATION, Reports, qualification_in
from .stages.stages import Stages
from .store.keys import fingerprint
from .store.stamps import PROJECT

if TYPE_CHECKING:
    from swashplate.pil.can_runs import BusRecord

    from .ecus import Ecus

LOG_FILE = "swashplate.log"
_USUAL_CONTROLLER = "ann"
_Files = str | Path | Sequence[str | Path]


def _paths(files: _Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))


@dataclass(frozen=True)
class Run:
    controller: str
    scenario: str
    trace: Trace
    metrics: Metrics
    timing: Timing | None  # None in SIL
    limits: Mapping[str, float]  # the vehicle's limits that the run was judged against
    bus: "BusRecord | None" = None  # in HIL

    @property
    def partial(self) -> bool:
        """Whether the link to the board was lost before the scenario's end."""
        return PARTIAL in self.trace.columns

    @property
    def row(self) -> Row:
        return Row(controller=self.controller, scenario=self.scenario, metrics=self.metrics, timing=self.timing)

    def summary(self) -> Json:
        bus = {"bus": self.bus.summary()} if self.bus else {}
        return self.row.model_dump(mode="json") | {"partial": self.partial} | bus


class Chain(Stages):
    """A project and its results. `designs`, `library` and `firmware` are the train, codegen and build stages.

    With a `release`, its frozen C runs on the project's machine, and nothing is designed.
    `gear` is the one that single runs, logs and the plant's FMU are in. Builds and campaigns cover all gears.
    """

    def __init__(
        self,
        project: str | Path = PROJECT_FILE,
        out: str | Path | None = None,
        quiet: bool = True,
        release: str | Path | None = None,
        gear: int | None = None,
    ) -> None:
        loaded = load_project(project)
        self._project_file, self._opened_as = find_project(project).absolute(), identity(loaded)
        self.out = Path(out) if out else None
        self.frozen = open_release(Path(release)) if release else None
        name = f"{loaded.settings.name}-with-{self.frozen.library.build_id}" if self.frozen else loaded.settings.name
        folder = self.out or Path("build") / name
        self._check_outside_releases(folder, "--out")
        self._settings_id, self._own_gear = identity(self._fitted(loaded)), loaded.gear
        fitted = self._fitted(loaded if gear is None else loaded.in_gear(gear))
        self._frozen_library = fitted.tuned(self.frozen.library) if self.frozen else None  # with `[tuning]`
        super().__init__(fitted, folder, Progress(quiet, folder / LOG_FILE))
        own_s, released_s = loaded.loop.sample_time_s, fitted.loop.sample_time_s
        if own_s != released_s:
            note(release, f"it runs at its own sample time of {released_s:g} s, and not the project's {own_s:g} s.")
        self.folder.outdate_reports({PROJECT: self._settings_id})

    def _fitted(self, project: Project) -> Project:
        return self.frozen.fitted_to(project) if self.frozen else project

    @property
    def controllers(self) -> tuple[str, ...]:
        """A release of a vehicle may also hold the paper's net. That runs only when it is asked for by name."""
        if not self.frozen:
            return self.project.controllers
        return tuple(name for name in self._available if name in self.project.controllers)

    @property
    def _available(self) -> tuple[str, ...]:
        return self.frozen.library.controllers if self.frozen else self.project.controllers

    @property
    def tested(self) -> Library:
        """The C that is judged and flashed."""
        return self._frozen_library or self.library

    @property
    def verdict(self) -> BuildVerdict:
        """The verdict on the firmware that `flash` installs."""
        return self.frozen.verdict if self.frozen else self.verdict_of(self.library)

    def verdict_of(self, library: Library) -> BuildVerdict:
        """The verdict on this C and tuning: a release's own, or that of full campaigns with the current settings."""
        if self.frozen and library == self.frozen.library:
            return self.frozen.verdict
        own = {JUDGED_C: library_id(library), JUDGED_BY: self._settings_id}
        folders = [each.folder for each in self.folder.cache.entries(QUALIFY) if own.items() <= each.inputs.items()]
        return verdict_in(folders, library.build_id, self.project.settings.campaign.runs())

    def sil(self, controller: str | None = None, scenario: str = "deterministic", sheet: str | None = None) -> Run:
        """One run of the generated C on this computer."""
        controller = self._chosen(controller, _USUAL_CONTROLLER)
        case = self._scenario(scenario, sheet, controller)
        new_controller = partial(HostController, self._tested_with([controller]), controller)
        compiled = new_controller()
        with self.progress.job("SIL") as advance:
            trace = self.project.loop.run(compiled, case, advance)
        metrics = judge_run(trace, case, self.project.loop, new_controller)
        return Run(controller, printable(scenario), trace, metrics, None, case.limits)

    def pil(
        self,
        controller: str | None = None,
        scenario: str = "deterministic",
        port: str | None = None,
        realtime: bool = False,
        sheet: str | None = None,
    ) -> Run:
        """One run of the ARM firmware: on the emulated board, or on the one behind a serial port."""
        controller = self._chosen(controller, _USUAL_CONTROLLER)
        case = self._scenario(scenario, sheet, controller)
        if port is None:
            with preparing_arm_runtime():
                library = self._tested_with([controller])
        else:
            library = self.tested  # A board has the whole build.
        with self.progress.job("PIL") as advance:
            trace, timing = run_pil(self.project.loop, library, controller, case, port, advance, realtime)
        metrics = judge_run(trace, case, self.project.loop, partial(HostController, library, controller))
        return Run(controller, printable(scenario), trace, metrics, timing, case.limits)

    def hil(
        self,
        controller: str | None = None,
        scenario: str = "y-cycle",
        can: str | None = None,
        sheet: str | None = None,
    ) -> Run:
        """One run over CAN: of the node in lock step, or of the ECU behind `can`, INTERFACE:CHANNEL, in real time."""
        from swashplate.pil.can_runs import check_runs_on_a_bus, run_hil

        ecus, controller = self._ecus(), self._chosen(controller)
        case = self._scenario(scenario, sheet, controller)
        check_runs_on_a_bus(case, can)
        library = self._judged_build(controller) if can else self._tested_with([controller])
        with self.progress.job("HIL") as advance:
            trace, bus = run_hil(self.project.loop, ecus.node(library, controller), case, can, advance)
        metrics = judge_run(trace, case, self.project.loop, partial(HostController, library, controller))
        return Run(controller, printable(scenario), trace, metrics, None, case.limits, bus)

    def ecu(self, to: str | Path, controller: str | None = None, allow_failing: bool = False) -> Json:
        """Write the J1939 node into the folder `to`: its C, DBC, A2L and sheet, and the BeagleBone's program."""
        ecus, controller = self._ecus(), self._chosen(controller)
        self._check_destination(Path(to))
        library = self._judged_build(controller)
        return ecus.write(ecus.node(library, controller), self.verdict_of(library), allow_failing, Path(to))

    def flash_ecu(
        self, host: str, ssh_port: int | None = None, controller: str | None = None, allow_failing: bool = False
    ) -> Json:
        """Put the node on a board that has been set up as an ECU."""
        board, ecus, controller = SshBoard(host, ssh_port), self._ecus(), self._chosen(controller)
        library = self._judged_build(controller)
        return ecus.flash(ecus.node(library, controller), self.verdict_of(library), allow_failing, board)

    def _scenario(self, name: str, sheet: str | None, controller: str) -> Scenario:
        if self.project.is_scorecard_task(name):
            return self.project.scorecard_task(name, self._tested_with([controller]).tuning_in_gear)
        return self.project.scenario(name, sheet)

    def _ecus(self) -> "Ecus":
        from .ecus import Ecus

        return Ecus(self.project, self._project_file.parent, self.progress)

    def _judged_build(self, controller: str) -> Library:
        """The build of this controller alone, unless only the whole build has a verdict on it."""
        alone = self._tested_with([controller])
        judged = any(each.inputs.get(JUDGED_BY) == self._settings_id for each in self.folder.cache.entries(QUALIFY))
        if controller in self.verdict_of(alone).passed or not judged:
            return alone
        return self.tested if controller in self.verdict_of(self.tested).passed else alone

    def compare(
        self,
        log: str | Path,
        sheet: str | None = None,
        dbc: _Files = (),
        synthetic: bool = False,
        estimate_loads: bool = False,
    ) -> Json:
        """Replay a machine's log through the plant. Writes `comparison/`. `validated` is the verdict."""
        options = LogOptions(sheet, _paths(dbc), synthetic)
        results = compare_with_log(self, Path(log), options, estimate_loads)
        self.folder.outdate_reports({VALIDATION: fingerprint(last_comparison(self))})
        return results.model_dump(mode="json")

    def identify(
        self,
        logs: _Files,
        to: str | Path,
        sheet: str | None = None,
        dbc: _Files = (),
        synthetic: bool = False,
    ) -> Json:
        """Fit the machine to one log or several. Writes the new project file `to`, and `identification/`."""
        from .logs.identification import REPORT, identify_from_logs

        self._check_outside_releases(Path(to), "--to")
        results = identify_from_logs(self, _paths(logs), Path(to), LogOptions(sheet, _paths(dbc), synthetic))
        return results.model_dump(mode="json") | {"project_file": str(to), "report": str(self.folder.path / REPORT)}

    def calibrate(self, bench: str | Path, sheet: str | None = None) -> Json:
        """Loss coefficients that fit a bench table, for `[machine.losses]`. Writes nothing."""
        return dict(to_jsonable_python(fit_losses(self.project, Path(bench), sheet)))

    def build(self) -> Path:
        if self.frozen:
            raise SwashplateError(
                f"{self.frozen.folder} is frozen: it serves sil, pil, hil, qualify, fmu, ecu and flash."
            )
        with preparing_arm_runtime():
            return self.firmware

    def flash(self, host: str, ssh_port: int | None = None) -> str:
        """Put the firmware on a board that has been set up. Returns the firmware's "serving build" line."""
        board = SshBoard(host, ssh_port)
        firmware = (self.frozen.library.for_board() if self.frozen else self.build()).read_bytes()
        self.progress.say(self.verdict.in_words())
        self.progress.say(f"Flashing {host}")  # a progress bar would draw over ssh's prompts
        return board.flash(firmware)

    def run(self) -> Json:
        """The whole chain. Writes `report.html`, `results.json`, `runs.csv` and `traces/`."""
        return self.study().model_dump(mode="json")

    def qualify(self, controllers: Sequence[str] = (), runs: int | None = None, scheduler: str | None = None) -> Json:
        """The full campaign. Writes `qualification/`.

        `passed` is the verdict on the named controllers. With none named, all run, and the project's is judged.
        """
        return self.qualification(controllers, runs, scheduler).model_dump(mode="json")

    def release(self, to: str | Path, allow_failing: bool = False, scheduler: str | None = None) -> Json:
        """Qualify the project's controller, and freeze it in the folder `to`. `release` is None if it failed."""
        return self.qualified_release(to, allow_failing, scheduler)[0]

    def qualified_release(
        self, to: str | Path, allow_failing: bool, scheduler: str | None
    ) -> tuple[Json, Qualification]:
        """`release`, with the qualification that decided it."""
        from .release.project_copy import ProjectCopy
        from .release.qualifying import qualify_and_release
        from .release.writing import check_unused

        folder = Path(to)
        check_unused(folder)
        self._check_outside_releases(folder, "--to")
        if self.folder.path.resolve().is_relative_to(folder.resolve()):
            raise SwashplateError(f"{folder} would hold the results, {self.folder.path}. Name another with --to.")
        project = ProjectCopy.of(self.project)  # now, since the user may edit it while the campaign runs
        self.build()
        return qualify_and_release(self._reports(), project, folder, allow_failing, scheduler)

    def fmu(
        self, to: str | Path, controller: str | None = None, platforms: Sequence[str] = (), drive: bool = False
    ) -> Json:
        """Write the plant and the project's controller into the folder `to`, as FMI 2.0 co-simulation FMUs.

        With `drive`, the controller has the operator's and the valve's ends, and currents move the plant.
        """
        from .fmus import write_fmus

        name = self._chosen(controller)
        self._check_destination(Path(to))
        library = partial(self._tested_with, [name])
        written = write_fmus(self.project, name, library, Path(to), platforms, self.progress, drive)
        verdict = self.verdict_of(library())
        self.progress.say(verdict.in_words())
        return written | verdict.as_json()

    def study(self) -> Study:
        self.build()
        return self._reports().study(self.controllers, self._chosen(None))

    def qualification(self, controllers: Sequence[str], runs: int | None, scheduler: str | None) -> Qualification:
        if runs is not None and not 3 <= runs <= MOST_RUNS:
            raise SwashplateError(f"--runs must be from 3 to {MOST_RUNS:,}. Each family gets at least one.")
        settings = self.project.settings.campaign
        judged = [self._known(name) for name in controllers] or [self._chosen(None)]
        baseline = ["pi"] if self.project.settings.requirements.unseen_mse_over_pi else []
        wanted = {*judged, *baseline, *(() if controllers else self.controllers)}
        names = [name for name in self._available if name in wanted]
        counts, library = settings.runs(runs), self._tested_with(names)
        reports = self._reports()
        entry = reports.qualified(library, names, judged, counts, scheduler)
        reports.show(QUALIFY, entry, library)
        return qualification_in(entry)

    def _reports(self) -> Reports:
        is_current = partial(is_unchanged, self._project_file, self._opened_as)
        return Reports(self, self._settings_id, last_comparison(self), self._subject_of, is_current, bool(self.frozen))

    @property
    def subject(self) -> Subject:
        return self._subject_of(self.tested)

    def _subject_of(self, library: Library, gear: int | None = None) -> Subject:
        project = self._fitted(self.gears[gear - 1]) if gear else self.project
        return Subject(project, library.in_gear(project.gear), self._replay_options(project.gear))

    def _tested_with(self, controllers: Sequence[str]) -> Library:
        return self._frozen_library or self.library_with(controllers)

    def _chosen(self, named: str | None, usual: str | None = None) -> str:
        """The controller that is named, or else the release's, the command's usual one, or the project's."""
        released = self.frozen.controller if self.frozen else None
        return self._known(named or released or usual or self.project.settings.campaign.controller)

    def _known(self, controller: str) -> str:
        if controller not in self._available:
            place = self.frozen.folder if self.frozen else self.project.source
            way_out = suggest(controller, self._available)
            if controller == "ann-paper" and not self.frozen and (kept := format_1_releases_in(self.folder.path)):
                way_out = f"Swashplate 0.1.0 made one. To run that, add --release {kept[0]}."
            raise SwashplateError(f"{place} has no controller named {controller}. {way_out}")
        return controller

    def _check_destination(self, folder: Path) -> None:
        self._check_outside_releases(folder, "--to")
        if folder.exists() and not folder.is_dir():
            raise SwashplateError(f"{folder} is a file, where a folder is needed. Name another with --to.")

    def _check_outside_releases(self, folder: Path, option: str) -> None:
        check_outside_releases(folder, f"Name another with {option}.", also=self.frozen.folder if self.frozen else None)

    def _replay_options(self, gear: int) -> list[str]:
        options = ["--gear", str(gear)] if gear != self._own_gear else []
        if self.frozen:
            return [*options, "--release", self.frozen.folder.as_posix()]
        return [*options, "--out", self.out.as_posix()] if self.out else options
