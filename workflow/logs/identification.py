"""`identify`: fit the machine to its logs, report on the fit, and write a new project file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.common.notes import note
from swashplate.common.ownership import check_new
from swashplate.plant.identify.fit import Fit, identify
from swashplate.plant.identify.parameters import valid_range
from swashplate.plant.identify.stretches import MOST_FITTED_S, liveliest, stretches_of
from swashplate.plant.logs.channel import joined
from swashplate.plant.logs.fingerprint import fingerprint
from swashplate.plant.logs.log import Log
from swashplate.plant.logs.replay import Stretch, replay, together
from swashplate.plant.logs.verdict import error_limits, paired, too_large_errors, wrong_signs
from swashplate.plant.model import TEMPERATURE, Plant
from swashplate.workflow.project.project import load_project
from swashplate.workflow.report.html import render_page
from swashplate.workflow.report.log_figures import estimated_loads, overlay
from swashplate.workflow.report.log_tables import fit_errors_table, parameters_table, untold_table
from swashplate.workflow.results import FittedLog, Identification
from swashplate.workflow.stages.stages import Stages

from .fitted_project import fitted_project
from .validation import LogOptions, errors_of, open_log, the_vehicle

REPORT, _RESULTS = "identification/report.html", "identification/results.json"
_MOST_LOGS = 20
_LEAST_CHANGE_RPM = 50.0  # of the motor's speed, in a log that is worth fitting
_HOPELESS = 5  # times the error in speed that would validate


def identify_from_logs(stages: Stages, paths: Sequence[Path], to: Path, options: LogOptions) -> Identification:
    project = stages.project
    vehicle = the_vehicle(project, "parameters to fit")
    check_new(to, "Name a new file with --to.")
    if not 0 < len(paths) <= _MOST_LOGS:
        raise SwashplateError(f"--log: give from 1 to {_MOST_LOGS} logs.")
    logs = _each_once([_usable(stages, path, options) for path in paths])
    every = [stretch for log in logs for stretch in stretches_of(log, project.plant)]
    stretches = liveliest(every)

    def make(folder: Path) -> None:
        with stages.progress.job("Fitting") as advance:
            fit = identify(vehicle, stretches, advance)
        shown = [
            _shown(log, stretches, fit, project.plant) for log in logs if any(log is each.log for each in stretches)
        ]
        results = Identification(
            project=project.settings.name,
            logs=[each[0] for each in shown],
            parameters=fit.estimates,
            notes=_notes(logs, fit, all_fitted=len(stretches) == len(every)),
        )
        write_atomically(folder / _RESULTS, results.model_dump_json(indent=1))
        tables = {"parameters": parameters_table, "errors": fit_errors_table, "untold": untold_table}
        drawn = {name: table(results) for name, table in tables.items()}
        write_atomically(folder / REPORT, render_page("identification", results=results, logs=shown, **drawn))

    settings = project.settings.model_dump_json(include={"name", "machine"})
    made = stages.folder.ensure("identify", [settings, *map(Log.digest, logs)], make)
    results = Identification.model_validate_json((made / _RESULTS).read_bytes())
    _refuse_a_hopeless_fit(results, stages.folder.path / REPORT)
    check_new(to, "Name a new file with --to.")
    write_atomically(to, fitted_project(project, results, to.parent))
    try:
        load_project(to)
    except SwashplateError as error:  # such as a range that the user stated, and the fitted machine cannot reach
        note("The new project needs an edit", str(error))
    return results


def _each_once(logs: Sequence[Log]) -> list[Log]:
    kept: dict[str, Log] = {}
    for log in logs:
        if (first := kept.setdefault(fingerprint(log), log)) is not log:
            note(log.name, f"it is the same drive as {first.name}, and was left out.")
    return list(kept.values())


def _usable(stages: Stages, path: Path, options: LogOptions) -> Log:
    plant, log = stages.project.plant, open_log(stages.project, path, options)
    if reasons := wrong_signs(paired(log, replay(log, plant), plant)):
        raise SwashplateError(f"{path}: {reasons[0].text}")
    speeds = joined([each.measured["motor_rpm"] for each in stretches_of(log, plant)]).values
    if speeds.max() - speeds.min() < _LEAST_CHANGE_RPM:
        raise SwashplateError(
            f"{path}: the speed never changes, so there is nothing to fit. docs/guide/logs.md gives a drive."
        )
    return log


def _shown(log: Log, stretches: Sequence[Stretch], fit: Fit, plant: Plant) -> tuple[FittedLog, Figure, Figure | None]:
    """For the fitted parts of one log: the errors, the overlay, and the figure of the estimated loads."""
    own = [index for index, each in enumerate(stretches) if each.log is log]
    fitted = replace(log, spans=[stretches[index].span for index in own])
    before, after = replay(fitted, plant), together([fit.replays[index] for index in own])
    pairs = paired(fitted, after, plant)
    limits = error_limits(pairs)
    summary = FittedLog(
        log=log.name,
        fingerprint=fingerprint(log, fitted.spans),
        synthetic=log.synthetic,
        failure=after.failure,
        fitted_s=fitted.duration_s,
        before=errors_of(paired(fitted, before, plant)),
        after=errors_of(pairs),
        limits={name: each.limit for name, each in limits.items()},
        notes=[
            *log.notes,
            *([f"Before the fit, {before.failure}: its errors end there."] if before.failure else []),
            *(f"After the fit: {reason.text}" for reason in too_large_errors(limits, after.failure)),
        ],
    )
    loads = [fit.loads[index] for index in own]
    return summary, overlay(fitted, {"before": before.model, "after": after.model}), estimated_loads(loads)


def _notes(logs: Sequence[Log], fit: Fit, all_fitted: bool) -> list[str]:
    notes = (
        []
        if all_fitted
        else [f"Only the parts of the logs with the most changes of speed were fitted, up to {MOST_FITTED_S:g} s."]
    )
    if any(TEMPERATURE not in log.channels for log in logs):
        notes.append(
            f"Without {TEMPERATURE}, the leakage and the lags hold only if the oil was as warm as was assumed."
        )
    if not any("pressure_bar" in log.channels for log in logs):
        notes.append(
            "Without pressure_bar the mass was kept, and any error in it carries into the modulus and leakage."
        )
    if any("pump_rpm" not in log.channels and not log.has_set_point for log in logs):
        notes.append(
            "Without pump_rpm or a set-point, a steady engine speed was estimated. `compare` estimates none, so give "
            "it one as log.engine_demand_rpm."
        )
    return notes + [
        f"{key} ended at a limit of what a project file accepts. Check the data sheet's other values."
        for key, each in fit.estimates.items()
        if each.value > 0 and each.value != each.before and np.isclose(each.value, valid_range(key)).any()
    ]


def _refuse_a_hopeless_fit(results: Identification, report: Path) -> None:
    for each in results.logs:
        errors = each.after.get("motor_rpm")
        if errors is None or errors.rms > _HOPELESS * each.limits["motor_rpm"]:
            cause = f"the model is {errors.rms:.0f} rpm RMS off" if errors else each.failure
            raise SwashplateError(
                f"{each.log}: even after the fit {cause}, so no project was written. "
                f"Check the data sheet and the channels' units against {report}."
            )
