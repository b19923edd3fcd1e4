"""Qualifying the build that a release will hold."""

from pathlib import Path

from swashplate.workflow.results import Json, Qualification
from swashplate.workflow.stages.reports import QUALIFY, Reports, qualification_in
from swashplate.workflow.stages.stages import FALLBACK

from .project_copy import ProjectCopy
from .verdicts import verdict_in
from .writing import cautions, write_release


def qualify_and_release(
    reports: Reports, project: ProjectCopy, folder: Path, allow_failing: bool, scheduler: str | None
) -> tuple[Json, Qualification]:
    """Unless `allow_failing`, other controllers that fail are left out. That is other C, so it is qualified too."""
    stages, settings = reports.stages, reports.stages.project.settings
    chosen, counts, build = settings.campaign.controller, settings.campaign.runs(), stages.whole
    qualified = reports.qualified(build.library, list(build.library.controllers), [chosen], counts, scheduler)
    reports.show(QUALIFY, qualified, build.library)
    results = qualification_in(qualified)
    while results.passed and not allow_failing and (held := _passing(results)) != list(build.library.controllers):
        stages.progress.say(f"Qualifying a build of only {' and '.join(held)}, since the others did not pass.")
        build = stages.build_of(held)
        qualified = reports.qualified(build.library, held, [chosen], counts, scheduler)
        results = qualification_in(qualified)
    released = results.passed or allow_failing
    if released:
        write_release(build, qualified, settings, project, folder)
    summary = verdict_in([qualified.folder], results.build_id, counts).as_json() | {
        "release": str(folder) if released else None,
        "controller": chosen,
        "passed": results.passed,
        "validated": results.validated,
        "cautions": cautions(results),
        "report": str((folder if released else stages.folder.path) / "qualification/report.html"),
    }
    return summary, results


def _passing(results: Qualification) -> list[str]:
    """The controllers that passed, and the fall-back."""
    return [name for name, verdict in results.campaign.verdicts.items() if verdict.passed or name == FALLBACK]
