import json
import shutil
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.synthetic_logs import hills, lever_drive, other_log, own_log, random_machine, write_csv
from swashplate import Chain, SwashplateError
from swashplate.plant.identify.stretches import liveliest, stretches_of
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES
from swashplate.workflow.logs.validation import LogOptions, open_log
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project

MASS, MODULUS = "vehicle.mass_kg", "hydraulics.effective_modulus_pct"
ROLLING = "vehicle.rolling_resistance"
ODD_NAME = 'b "1" <i>\\.csv'


@pytest.fixture(scope="module")
def fitted(forwarder, tmp_path_factory):
    """By the command, to two logs of a machine that is not our plant, and into another folder."""
    folder = tmp_path_factory.mktemp("fitted")
    text = PRESETS["forwarder"].read_text().replace("# field", "field").replace("22000", "22000  # as weighed")
    (folder / "swashplate.toml").write_text(f'{text}\n[log]\nmotor_rpm = "Shaft"\n')
    (folder / "field.csv").write_text("time_s,speed_ref_kmh\n0,0\n9,3\n")

    def logged(seed):
        columns = other_log(forwarder, *lever_drive(forwarder, seed, 58), mass_kg=27_000, seed=seed)
        return {name.replace("motor_rpm", "Shaft"): values for name, values in columns.items()}

    drive = logged(1)
    write_csv(folder / "a.csv", {name: values[:1350] for name, values in drive.items()})
    write_csv(folder / ODD_NAME, {name: values[1350:] for name, values in drive.items()})
    write_csv(folder / "check.csv", logged(2))
    words = ["identify", "--log", "a.csv", ODD_NAME, "swashplate.toml", "--to", "new/fit.toml", "--synthetic", "--json"]
    command = [sys.executable, "-c", "from swashplate.workflow.cli.app import main; main()", *words]
    results = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    return SimpleNamespace(folder=folder, drive=drive, results=results, project=folder / "new/fit.toml")


def test_the_fit_validates_on_another_drive_and_the_data_sheet_does_not(fitted, tmp_path):
    before, after = (
        Chain(each, tmp_path).compare(fitted.folder / "check.csv") for each in (fitted.folder, fitted.project)
    )
    assert not before["validated"] and after["validated"]
    assert after["errors"]["motor_rpm"]["rms"] < 12 and after["errors"]["pressure_bar"]["rms"] < 9


def test_the_intervals_hold_the_other_machines_values(fitted):
    parameters = fitted.results["parameters"]
    assert parameters[MASS]["value"] == pytest.approx(27_000, rel=0.15)
    truth = {MASS: 27_000, ROLLING: 0.035, "swash.deadband_pct": 3.5, "engine.droop_pct": 6}
    for key, value in truth.items():
        assert parameters[key]["low"] < value < parameters[key]["high"]
        assert parameters[key]["told"] == "yes"


def test_what_the_drive_did_not_reach_is_kept_and_named(fitted):
    relief = fitted.results["parameters"]["hydraulics.relief_bar"]
    assert (relief["told"], relief["value"]) == ("no", 420)
    report = (fitted.folder / fitted.results["report"]).read_text()
    assert relief["manoeuvre"] in report and "(synthetic)" in report
    assert report.count("data:image/png") == 4 and "<i>" not in report


def test_the_new_project_keeps_the_users_words_and_files(fitted):
    old, new = ((fitted.folder / name).read_text() for name in ("swashplate.toml", "new/fit.toml"))
    assert all(line[line.index("#") :] in new for line in old.splitlines() if "#" in line)
    assert tomllib.loads(new)["identified"]["logs"] == ["a.csv", ODD_NAME]
    project = load_project(fitted.project)
    assert project.tables["field"].duration_s == 9
    for key, estimate in fitted.results["parameters"].items():
        assert project.plant.parameters.get(key, estimate["value"]) == pytest.approx(estimate["value"], 1e-3, 1e-6)


def test_the_campaigns_ranges_centre_on_the_fit_unless_the_user_gives_them(fitted):
    project = load_project(fitted.project)
    ranges, own = project.settings.conditions.machine_ranges, project.plant.parameters
    assert np.sqrt(np.prod(ranges[MODULUS])) == pytest.approx(own[MODULUS], rel=1e-3)
    assert np.mean(ranges["swash.forward_gain_error_pct"]) == pytest.approx(
        own["swash.forward_gain_error_pct"], abs=1e-3
    )
    assert ranges["swash.threshold_error_pct"] == (-1, 1)
    assert ranges["swash.cold_slowdown"] == MACHINE_RANGES["swash.cold_slowdown"]

    own_range = f'\n[conditions.machine_ranges]\n"{MODULUS}" = [20, 90]\n'
    (edited := fitted.project.with_name("edited.toml")).write_text(fitted.project.read_text() + own_range)
    assert load_project(edited).settings.conditions.machine_ranges[MODULUS] == (20, 90)


def test_a_fitted_drive_does_not_validate_even_as_another_file(fitted, tmp_path):
    copy = {name: values[100:] for name, values in fitted.drive.items()} | {"time_s": fitted.drive["time_s"][:-100]}
    results = Chain(fitted.project, tmp_path).compare(write_csv(tmp_path / "copy.csv", copy))
    assert [reason["cause"] for reason in results["reasons"]] == ["fitted"]


def test_unlogged_hills_do_not_spoil_the_fit(tractor, tmp_path):
    truth, (times, commands) = random_machine(tractor, seed=3), lever_drive(tractor, 3, 90)
    hilly = write_csv(tmp_path / "hilly.csv", own_log(tractor, truth, times, commands, slope_pct=hills(times, 3)))
    found = Chain("tractor", tmp_path).identify(hilly, tmp_path / "fit.toml")["parameters"]
    assert found[MASS]["value"] == pytest.approx(truth[MASS], rel=0.05)
    assert np.mean([found[key]["low"] <= truth[key] <= found[key]["high"] for key in truth.keys() & found]) >= 0.9

    level = write_csv(tmp_path / "level.csv", own_log(tractor, truth, *lever_drive(tractor, 4, 60), seed=1))
    assert Chain(tmp_path / "fit.toml", tmp_path).compare(level)["errors"]["pressure_bar"]["rms"] < 3


def test_steps_of_an_unlogged_pull_are_not_taken_for_rolling_resistance(tractor, tmp_path):
    times, commands = lever_drive(tractor, 5, 70)
    pull_kn = np.interp(times % 37, [15, 16.5, 34.5, 36], [0, 1.5, 1.5, 0])
    path = write_csv(tmp_path / "pull.csv", own_log(tractor, {ROLLING: 0.03}, times, commands, drawbar_kn=pull_kn))
    found = Chain("tractor", tmp_path).identify(path, tmp_path / "fit.toml")["parameters"]
    assert found[ROLLING]["value"] == pytest.approx(0.03, abs=0.004)  # with the mean pull, it would be 0.06


def test_of_a_long_log_the_liveliest_parts_are_fitted(tractor, tmp_path):
    times = np.arange(0, 1500.5, 0.5)
    speeds = np.where((times > 900) & (times < 1350), 500 * np.sin(times), times % 3)
    path = write_csv(tmp_path / "long.csv", {"time_s": times, "pump_cc": 0 * times, "motor_rpm": speeds})
    spans = [each.span for each in liveliest(stretches_of(open_log(tractor, path, LogOptions()), tractor.plant))]
    assert len(spans) == 4 and {(900, 1050), (1050, 1200), (1200, 1350)} < set(spans)


@pytest.mark.parametrize(
    ("project", "log", "cause"),
    [
        ("tractor", "wrong_sign.csv", "A sign is likely wrong"),
        ("tractor", "two_rows.csv", "too short to fit"),
        ("tractor", "none.csv", "there is no such file"),
        ("paper", "log.csv", 'only a machine with model = "physical"'),
    ],
)
def test_what_cannot_be_fitted_writes_nothing(tmp_path, pytestconfig, project, log, cause):
    with pytest.raises(SwashplateError, match=cause):
        Chain(project, tmp_path).identify(pytestconfig.rootpath / "tests/data/logs" / log, tmp_path / "new.toml")
    assert not (tmp_path / "new.toml").exists()


def test_a_log_that_no_such_machine_could_make_writes_no_project(tractor, tmp_path):
    drive = own_log(tractor, {}, *lever_drive(tractor, 1, 12))
    path = write_csv(tmp_path / "log.csv", drive | {"motor_rpm": 3 * drive["motor_rpm"]})
    with pytest.raises(SwashplateError, match=r"even after the fit the model is \d+ rpm RMS off"):
        Chain("tractor", tmp_path).identify(path, tmp_path / "new.toml")
    assert not (tmp_path / "new.toml").exists()


def test_the_new_project_is_of_the_machine_that_was_fitted(fitted, tmp_path):
    """Also if its file has been edited since it was opened."""
    source = tmp_path / "swashplate.toml"
    source.write_text((fitted.folder / "swashplate.toml").read_text())
    shutil.copy(fitted.folder / "field.csv", tmp_path)
    chain = Chain(source, fitted.folder / "build/forwarder")  # whose store has this fit
    source.write_text(PRESETS["tractor"].read_text())
    chain.identify([fitted.folder / "a.csv", fitted.folder / ODD_NAME], tmp_path / "fit.toml", synthetic=True)
    assert load_project(tmp_path / "fit.toml").settings.machine == load_project(fitted.project).settings.machine


def test_nothing_is_overwritten(fitted):
    before = fitted.project.read_bytes()
    with pytest.raises(SwashplateError, match="exists already"):
        Chain(fitted.folder, fitted.folder / "out").identify(fitted.folder / "a.csv", fitted.project)
    assert fitted.project.read_bytes() == before
