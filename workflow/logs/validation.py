"""`compare` and `calibrate`: validating the plant against a log, and fitting its losses to a bench table."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.files import digest, sha256, write_atomically
from swashplate.plant.logs.channel import rms
from swashplate.plant.logs.fingerprint import fingerprint, holds, knows_only_samples
from swashplate.plant.logs.log import Log, read_log
from swashplate.plant.logs.replay import Replayed, must_follow_engine, replay, together
from swashplate.plant.logs.verdict import (
    Pair,
    Reason,
    error_limits,
    incomplete,
    paired,
    too_large_errors,
    too_little_exercise,
    wrong_signs,
)
from swashplate.plant.vehicle.calibration import Calibration, calibrate, read_bench
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Comparison, Errors
from swashplate.workflow.stages.stages import Stages

from .standing_verdict import RESULTS, keep_verdict, machine_id, rests_on

_FITTED_DRIVE = Reason("fitted", "The model was fitted to this drive. Compare it with another.")
_FITTED_LOADS = Reason("fitted", "The loads were fitted to this log. Drive on the level, or log the slope.")
_FOLLOWED = "The log has no engine set-point, so the model's engine followed pump_rpm, and was not put to the test."


@dataclass(frozen=True)
class LogOptions:
    """A command's options for its logs, on top of the project's `[log]`."""

    sheet: str | None = None
    dbcs: Sequence[str | Path] = ()
    synthetic: bool = False


def open_log(project: Project, path: Path, options: LogOptions) -> Log:
    settings, folder = project.settings.log, project.folder
    dbcs = tuple(map(str, options.dbcs or [folder / name for name in settings.dbc]))
    settings = settings.model_copy(update={"dbc": dbcs, "synthetic": settings.synthetic or options.synthetic})
    return read_log(path, project.machine, project.settings.conditions.nominal_loads, settings, options.sheet)


def the_vehicle(project: Project, has: str) -> Vehicle:
    if not isinstance(project.machine, Vehicle):
        raise SwashplateError(f'{project.source}: only a machine with model = "physical" has {has}.')
    return project.machine


def compare_with_log(stages: Stages, path: Path, options: LogOptions, estimate_loads: bool = False) -> Comparison:
    project = stages.project
    log = open_log(project, path, options)
    fingerprints, doubts = _fitted_drives(project, path, options)
    log = replace(log, notes=[*log.notes, *doubts])
    identity = {
        "rests_on": rests_on(project),
        "log_ids": [digest(sha256(path), options.sheet or ""), digest(fingerprint(log))],
    }

    def make(folder: Path) -> None:
        from swashplate.workflow.report.html import render_page
        from swashplate.workflow.report.log_figures import overlay
        from swashplate.workflow.report.log_tables import comparison_table

        with stages.progress.job("Replaying the log") as advance:
            if estimate_loads:
                used, replayed = _under_estimated_loads(project, log, advance)
            else:
                used, replayed = log, replay(log, project.plant, advance)
        pairs = paired(used, replayed, project.plant)
        fitted = [_FITTED_DRIVE] * any(holds(log, each) for each in fingerprints) + [_FITTED_LOADS] * estimate_loads
        results = _judged(project, used, replayed, pairs, fitted).model_copy(update=identity)
        write_atomically(folder / RESULTS, results.model_dump_json(indent=1))
        write_atomically(folder / "comparison/trace.csv", _trace(used, replayed))
        figure = overlay(used, {"model": replayed.model})
        page = render_page("comparison", results=results, errors=comparison_table(results), overlay=figure)
        write_atomically(folder / "comparison/report.html", page)

    inputs = [project.settings.name, project.gear, identity, fingerprints, log.digest(), estimate_loads]
    results = Comparison.model_validate_json((stages.folder.ensure("compare", inputs, make) / RESULTS).read_bytes())
    keep_verdict(stages, results)
    return results


def _fitted_drives(project: Project, path: Path, options: LogOptions) -> tuple[list[str], list[str]]:
    """The fingerprints of the drives that the model was fitted to, and notes for the user.

    A fingerprint of format 2 is computed again from its log, if that lies beside the project or beside `path`.
    """
    identified = project.settings.identified
    kept, old = list(identified.fingerprints), set(filter(knows_only_samples, identified.fingerprints))
    folders = project.folder, path.parent
    for candidate in dict.fromkeys(folder / Path(name).name for folder in folders for name in identified.logs):
        if old and candidate.is_file():
            with suppress(SwashplateError):
                log = open_log(project, candidate, options)
                if found := {each for each in old if holds(log, each)}:
                    kept, old = [*kept, fingerprint(log)], old - found
    doubt = (
        "Swashplate 0.2.0 fitted the model, and keeps too little to know a rounded or resampled copy of "
        f"{', '.join(identified.logs)}. Put those logs beside the project file, or fit again."
    )
    return kept, [doubt] * bool(old)


def _under_estimated_loads(project: Project, log: Log, progress: Callable[[float], None]) -> tuple[Log, Replayed]:
    from swashplate.plant.identify.fit import under_estimated_loads
    from swashplate.plant.identify.stretches import stretches_of

    vehicle, parts = the_vehicle(project, "loads to estimate"), []
    stretches = stretches_of(log, project.plant)
    for stretch in stretches:
        parts.append(under_estimated_loads(vehicle, stretch))
        progress(len(parts) / len(stretches))
    return replace(log, spans=[each.span for each in stretches]), together(parts)


def errors_of(pairs: dict[str, Pair]) -> dict[str, Errors]:
    errors = {name: pair.error.values for name, pair in pairs.items()}
    return {name: Errors(float(each.mean()), rms(each), float(np.abs(each).max())) for name, each in errors.items()}


def _judged(project: Project, log: Log, replayed: Replayed, pairs: dict[str, Pair], fitted: list[Reason]) -> Comparison:
    actuators, limits = project.plant.actuators, error_limits(pairs)
    top_rpm = float(np.median(replayed.model["pump_rpm"].values)) * actuators.top_ratio
    reasons = [
        *wrong_signs(pairs),
        *incomplete(log, top_rpm, actuators.pump_cc.high),
        *too_little_exercise(log, top_rpm, actuators.one_way),
        *fitted,
    ]
    counts = not reasons
    if counts or replayed.failure:
        reasons += too_large_errors(limits, replayed.failure)
    return Comparison(
        project=project.settings.name,
        machine_id=machine_id(project),
        log=log.name,
        duration_s=log.duration_s,
        failure=replayed.failure,
        errors=errors_of(pairs),
        notes=[*log.notes, *[_FOLLOWED] * must_follow_engine(log, project.plant)],
        validated=not reasons,
        reasons=reasons,
        counts=counts,
        limits={name: each.limit for name, each in limits.items()},
        synthetic=log.synthetic,
    )


def _trace(log: Log, replayed: Replayed) -> str:
    times = replayed.model["motor_rpm"].times
    columns = {"time_s": times} | {f"model_{name}": channel.values for name, channel in replayed.model.items()}
    columns |= {f"log_{name}": channel.at(times) for name, channel in log.channels.items()}
    text = io.StringIO()
    np.savetxt(text, np.column_stack(list(columns.values())), "%.8g", ",", header=",".join(columns), comments="")
    return text.getvalue()


def fit_losses(project: Project, bench: Path, sheet: str | None = None) -> Calibration:
    data_sheet = the_vehicle(project, "loss coefficients").sheet
    return calibrate(data_sheet, read_bench(bench, data_sheet, sheet))
