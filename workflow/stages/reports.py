"""The study and the qualification. Each is stored under all that it was made from, and shown in the results folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.common.files import write_atomically
from swashplate.judge.campaign.verdict import Campaign
from swashplate.workflow.qualify.relaxations import relaxations
from swashplate.workflow.qualify.subject import Subject
from swashplate.workflow.results import Comparison, Json, Qualification, Study
from swashplate.workflow.store.entries import Entry, Inputs
from swashplate.workflow.store.keys import fingerprint
from swashplate.workflow.store.stamps import PROJECT, Origin

from .build import gear_folder, library_id, library_origin
from .stages import Stages

QUALIFY, RESULTS = "qualify", "qualification/results.json"  # the kind of entry, and its file
JUDGED_C, JUDGED_BY, VALIDATION = "the C", "the project", "the model's validation"  # among a report's inputs


def qualification_in(entry: Entry) -> Qualification:
    """The entry's results. The store serves only what this version wrote, so every key is there."""
    return Qualification.model_validate_json((entry.folder / RESULTS).read_bytes())


@dataclass(frozen=True)
class Reports:
    stages: Stages
    settings_id: str
    comparison: Comparison | None  # the model's standing validation
    subject_of: Callable[[Library, int | None], Subject]  # in that gear, or else in the project's
    is_current: Callable[[], bool]  # whether the project's file still has these settings
    of_a_release: bool

    def study(self, controllers: Sequence[str], judged: str) -> Study:
        """The study of the build with all of the project's controllers."""
        stages, library = self.stages, self.stages.library

        def make(folder: Path) -> None:
            from swashplate.workflow.models.surrogate_export import agreements_in_firmware
            from swashplate.workflow.report.pages import study_report

            from .study import run_study

            runs, counts = run_study(stages), stages.project.settings.campaign.short_runs()
            results = Study(
                **self._heading(library, counts),
                checks_passed=all(check.passed for run in runs for check in run.row.checks.values()),
                rows=[run.row for run in runs],
                campaign=self._campaign(library, controllers, [judged], counts, folder),
            )
            for run in runs:
                write_atomically(folder / "traces" / f"{run.row.scenario}.{run.row.controller}.csv", run.csv)
            write_atomically(folder / "results.json", results.model_dump_json(indent=1))
            with stages.progress.job("Writing the report"):
                subject = self.subject_of(library, None)
                traces = {(run.row.scenario, run.row.controller): run.trace for run in runs}
                page = study_report(subject, stages.designs, results, traces, agreements_in_firmware)
                write_atomically(folder / "report.html", page)

        entry = stages.folder.cache.get("run", self._inputs(library) | stages.whole.origin, make)
        self.show("run", entry, library)
        return Study.model_validate_json((entry.folder / "results.json").read_bytes())

    def qualified(
        self, library: Library, names: list[str], judged: list[str], counts: Mapping[str, int], scheduler: str | None
    ) -> Entry:
        """A whole qualification of this C. `names` are run, and `judged` decide whether it has passed."""

        def make(folder: Path) -> None:
            folder /= "qualification"
            campaign = self._campaign(library, names, judged, counts, folder, scheduler)
            self._write_qualification(self.subject_of(library, None), campaign, judged, counts, folder)

        inputs = self._inputs(library) | {"runs": fingerprint(names, judged, counts)}
        return self.stages.folder.cache.get(QUALIFY, inputs, make)

    def show(self, stage: str, entry: Entry, library: Library) -> None:
        """Copy a report to the results folder, marked as out of date if the project was edited meanwhile."""
        designs = {} if self.of_a_release else self.stages.build_of(library.controllers).origin
        judged_by = {VALIDATION: str(entry.inputs[VALIDATION]), PROJECT: self.settings_id}
        origin: Origin = designs | library_origin(library) | judged_by
        self.stages.folder.show(stage, entry, origin, out_of_date=not self.is_current())

    def _campaign(
        self,
        library: Library,
        names: Sequence[str],
        judged: list[str],
        counts: Mapping[str, int],
        folder: Path,
        scheduler: str | None = None,
    ) -> Campaign:
        """Run the campaign in every gear. Each gear but the project's gets a report of its own, below `folder`."""
        from swashplate.workflow.qualify.campaign import run_campaign

        def run(subject: Subject, place: Path) -> Campaign:
            place.mkdir(parents=True, exist_ok=True)
            return run_campaign(subject, names, counts, place / "runs.csv", self.stages.progress, scheduler)

        campaign = run(self.subject_of(library, None), folder)
        for gear in sorted(set(range(1, library.interface.gears + 1)) - {library.gear}):
            subject, place = self.subject_of(library, gear), folder / gear_folder(gear)
            campaign = campaign.with_gear(gear, other := run(subject, place))
            self._write_qualification(subject, other, judged, counts, place)
        return campaign

    def _write_qualification(
        self, subject: Subject, campaign: Campaign, judged: list[str], counts: Mapping[str, int], folder: Path
    ) -> None:
        from swashplate.workflow.report.pages import qualification_report

        passed = all(campaign.verdicts[name].passed for name in judged)
        heading = self._heading(subject.library, counts)
        results = Qualification(**heading, passed=passed, judged=judged, campaign=campaign)
        write_atomically(folder / "results.json", results.model_dump_json(indent=1))
        with self.stages.progress.job("Writing the report"):
            write_atomically(folder / "report.html", qualification_report(subject, results))

    def _inputs(self, library: Library) -> Inputs:
        """A report also holds commands that name the project and the folders."""
        subject = self.subject_of(library, None)
        return {
            JUDGED_C: library_id(library),
            JUDGED_BY: self.settings_id,
            VALIDATION: fingerprint(self.comparison),
            "replays": fingerprint(Path(subject.project.source).as_posix(), subject.replay_options),
        }

    def _heading(self, library: Library, runs: Mapping[str, int]) -> Json:
        return {
            "project": self.stages.project.settings.name,
            "build_id": library.build_id,
            "comparison": self.comparison,
            "settings_id": self.settings_id,
            "relaxations": relaxations(self.stages.project, runs),
        }
