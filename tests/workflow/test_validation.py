import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.synthetic_logs import hills, lever_drive, own_log, write_csv
from swashplate import Chain
from swashplate.plant.vehicle import equations
from swashplate.workflow.cli.app import app
from swashplate.workflow.logs.standing_verdict import last_comparison
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.report.html import render_page
from swashplate.workflow.report.log_tables import comparison_table

SAMPLES = Path(__file__).parents[1] / "data/validation"


@pytest.fixture(scope="module")
def drive(tractor):
    return lever_drive(tractor, seed=1, duration_s=56)


@pytest.fixture(scope="module")
def good(tractor, drive):
    return own_log(tractor, {}, *drive)


@pytest.fixture
def chain(tmp_path):
    return Chain("tractor", tmp_path / "out")


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """Drawing takes most of a comparison's time. `identify`'s test draws."""
    monkeypatch.setattr("swashplate.workflow.report.html.image", lambda figure: "")


def blanked(log, name, where):
    return log | {name: np.where(where, np.nan, log[name])}


def causes(results):
    assert results["validated"] == (not results["reasons"])
    return {reason["cause"] for reason in results["reasons"]}


def in_reports(chain):
    last = last_comparison(chain)
    values = {"results": {"comparison": last}, "settings": chain.project.settings}
    return render_page("validity", comparison=last and comparison_table(last), **values)


@pytest.mark.parametrize("content", [b'{"mine": 1}', b"[1, 2", b"\xff\xfe"])
def test_a_file_of_the_users_is_not_taken_for_a_comparison(tmp_path, content):
    (tmp_path / "comparison").mkdir()
    (tmp_path / "comparison/results.json").write_bytes(content)
    assert last_comparison(Chain("paper", tmp_path)) is None


def test_the_machines_own_drive_validates_it_and_leaves_a_trace(chain, good, tmp_path):
    results = chain.compare(write_csv(tmp_path / "<b>.csv", good))
    assert results["validated"] and results["errors"]["pressure_bar"]["rms"] == pytest.approx(0.5, abs=0.05)
    assert results["limits"]["motor_rpm"] == pytest.approx(0.05 * good["motor_rpm"].std())
    assert "The model is validated against the log &lt;b&gt;.csv." in in_reports(chain)
    trace = np.genfromtxt(tmp_path / "out/comparison/trace.csv", delimiter=",", names=True)
    assert trace["log_motor_rpm"] == pytest.approx(good["motor_rpm"])
    assert trace["model_pressure_bar"] == pytest.approx(good["pressure_bar"], abs=2.5)


def test_without_a_set_point_the_engine_follows_the_log(chain, good, tmp_path):
    columns = {name: values for name, values in good.items() if name != "engine_set_rpm"}
    results = chain.compare(write_csv(tmp_path / "log.csv", columns))
    assert results["validated"] and results["errors"]["motor_rpm"]["rms"] < 1
    assert "followed pump_rpm" in results["notes"][-1]


@pytest.mark.parametrize(
    ("change", "cause", "words"),
    [
        (lambda log: {name: each[:2] for name, each in log.items()}, "too_short", "at 0.02 s"),
        (lambda log: {name: each[:1300] for name, each in log.items()}, "too_short", "too short in reverse"),
        (lambda log: log | {"pump_cc": 0 * log["pump_cc"], "motor_rpm": 0 * log["pump_cc"]}, "standing_still", "still"),
        (lambda log: log | {"motor_rpm": -log["motor_rpm"]}, "wrong_sign", "-1 on log.motor_rpm"),
        (lambda log: log | {"pressure_bar": -log["pressure_bar"]}, "wrong_sign", "-1 on log.pressure_bar"),
        (lambda log: log | {"pump_cc": -log["pump_cc"]}, "wrong_sign", "-1 on log.pump_cc"),
        (lambda log: log | {"motor_rpm": abs(log["motor_rpm"])}, "wrong_sign", "with its direction"),
        (lambda log: log | {"pressure_bar": 0 * log["pressure_bar"]}, "too_gentle", "0 bar RMS"),
        (lambda log: {name: each for name, each in log.items() if name != "pressure_bar"}, "no_pressure", "mass"),
        (lambda log: blanked(log, "pressure_bar", abs(log["time_s"] - 10) > 0.25), "incomplete", "pressure_bar covers"),
        (lambda log: blanked(log, "pressure_bar", log["time_s"] % 4 > 2), "incomplete", "pressure_bar covers 5"),
        (lambda log: blanked(log, "motor_rpm", log["time_s"] > 48), "incomplete", "motor_rpm covers"),
        (lambda log: blanked(log, "pump_cc", log["time_s"] < 14), "incomplete", "needs the commands"),
        (lambda log: log | {"motor_rpm": 1.06 * log["motor_rpm"]}, "too_large_an_error", "in motor_rpm"),
        (lambda log: log | {"pressure_bar": 1.4 * log["pressure_bar"]}, "too_large_an_error", "in pressure_bar"),
    ],
)
def test_why_a_log_does_not_validate(chain, good, tmp_path, change, cause, words):
    results = chain.compare(write_csv(tmp_path / "log.csv", change(good)))
    assert not results["validated"] and results["reasons"][0]["cause"] == cause
    assert words in results["reasons"][0]["text"]
    assert "The model is not validated" in in_reports(chain)


def test_softer_oil_shows_in_the_fast_pressure(chain, tractor, drive, tmp_path):
    soft = own_log(tractor, {"hydraulics.effective_modulus_pct": 20}, *drive)
    assert "in fast_pressure_bar" in json.dumps(chain.compare(write_csv(tmp_path / "soft.csv", soft))["reasons"])


def test_a_stall_of_the_model_is_a_failure(chain, good, tmp_path):
    results = chain.compare(
        write_csv(tmp_path / "log.csv", good | {"working_hydraulics_pct": 100.0 * (good["time_s"] > 9)})
    )
    assert results["failure"].startswith("the model's engine stalled at") and not results["validated"]


def test_a_verdict_lasts_until_the_machine_changes_or_a_log_that_counts(chain, good, tmp_path, pytestconfig):
    chain.compare(write_csv(tmp_path / "good.csv", good))
    for name, cause in (("two_rows", "too_short"), ("wrong_sign", "wrong_sign")):
        assert cause in causes(chain.compare(pytestconfig.rootpath / f"tests/data/logs/{name}.csv"))
    bad = write_csv(tmp_path / "bad.csv", good | {"motor_rpm": 1.1 * good["motor_rpm"]})
    chain.compare(bad, synthetic=True)

    def edited(old, new):
        (tmp_path / "edited.toml").write_text(PRESETS["tractor"].read_text().replace(old, new))
        return Chain(tmp_path / "edited.toml", tmp_path / "out")

    heavier = edited("mass_kg = 2500", "mass_kg = 3500")
    assert last_comparison(heavier) is None
    assert causes(heavier.compare(tmp_path / "good.csv")) == {"too_large_an_error"}
    assert last_comparison(edited("seed = 1", "seed = 2")).log == "good.csv"
    chain.compare(bad)
    assert "not validated by the log bad.csv" in in_reports(chain)


@pytest.mark.parametrize(("name", "title", "option"), [("a.csv", "", True), ("b.csv", "# Simulated drive\n", False)])
def test_a_synthetic_log_is_called_so(chain, good, tmp_path, name, title, option):
    path = write_csv(tmp_path / name, good)
    path.write_text(title + path.read_text())
    assert chain.compare(path, synthetic=option)["synthetic"]
    assert f"validated only against the synthetic log {name}, and not against a machine" in in_reports(chain)


def test_estimated_loads_explain_hills_and_do_not_validate(chain, tractor, drive, tmp_path):
    path = write_csv(tmp_path / "hills.csv", own_log(tractor, {}, *drive, slope_pct=hills(drive[0], seed=2)))
    assert chain.compare(path)["errors"]["pressure_bar"]["rms"] > 10
    results = chain.compare(path, estimate_loads=True)
    assert results["errors"]["pressure_bar"]["rms"] < 3 and causes(results) == {"fitted"}


def test_a_later_comparison_of_the_same_log_replaces_its_verdict(chain, good, tmp_path):
    path = write_csv(tmp_path / "good.csv", good)
    chain.compare(path)
    chain.compare(shutil.copy(path, tmp_path / "renamed.csv"), synthetic=True)
    assert last_comparison(chain).synthetic
    chain.compare(path)
    chain.compare(write_csv(path, good | {"pressure_bar": -good["pressure_bar"]}))
    assert not last_comparison(chain).validated


def test_a_change_of_the_log_table_or_its_dbc_voids_the_verdict(good, tmp_path, caplog):
    def project(table):
        (tmp_path / "mine.toml").write_text(f'{PRESETS["tractor"].read_text()}\n[log]\ndbc = "bus.dbc"\n{table}')
        return Chain(tmp_path / "mine.toml", tmp_path / "out")

    (tmp_path / "bus.dbc").write_text("one")
    project("").compare(path := write_csv(tmp_path / "good.csv", good))
    assert last_comparison(project("motor_rpm = { scale = -1 }")) is None
    assert "the verdict of good.csv is void: [log] or its DBC changed" in caplog.text
    (tmp_path / "bus.dbc").write_text("two")
    assert last_comparison(project("")) is None
    (tmp_path / "bus.dbc").write_text("one")
    assert last_comparison(project("")).validated
    project("motor_rpm = { scale = -1 }").compare(path)
    assert last_comparison(project("")) is None


def test_a_change_of_the_equations_voids_the_verdict(chain, good, tmp_path, caplog, monkeypatch):
    chain.compare(write_csv(tmp_path / "good.csv", good))
    machine = chain.project.machine

    def with_the_equations_written_again():
        monkeypatch.setattr("swashplate.plant.dynamics._BY_STRUCTURE", {})
        monkeypatch.setitem(vars(machine), "plant", equations.vehicle_plant(machine.sheet))
        return last_comparison(chain)

    assert with_the_equations_written_again().validated
    monkeypatch.setattr(equations, "BAR", 1.001 * equations.BAR)
    assert with_the_equations_written_again() is None
    assert "void: the plant's equations changed" in caplog.text


def test_a_verdict_of_format_2_opens_and_is_void(chain, tmp_path, caplog):
    (tmp_path / "out/comparison").mkdir(parents=True)
    shutil.copy(SAMPLES / "format_2_results.json", tmp_path / "out/comparison/results.json")
    assert last_comparison(chain) is None and "the verdict of good.csv is void" in caplog.text


def test_a_fit_of_format_2_knows_a_rounded_copy_by_the_log_beside_it(tmp_path):
    first = np.genfromtxt(SAMPLES / "first.csv", delimiter=",", names=True)
    rounded = write_csv(
        tmp_path / "int.csv",
        {name: first[name] for name in first.dtype.names} | {"motor_rpm": first["motor_rpm"].round()},
    )
    assert causes(Chain(SAMPLES / "fitted.toml", tmp_path / "out").compare(rounded)) == {"fitted"}
    alone = Chain(shutil.copy(SAMPLES / "fitted.toml", tmp_path), tmp_path / "out")
    assert "Put those logs beside the project file" in alone.compare(rounded)["notes"][-1]
    assert causes(alone.compare(shutil.copy(SAMPLES / "first.csv", tmp_path / "renamed.csv"))) == {"fitted"}


def test_the_command_exits_with_1_unless_the_model_is_validated(good, tmp_path):
    def status(columns):
        words = ["compare", "tractor", "--log", write_csv(tmp_path / "log.csv", columns), "--out", tmp_path / "out"]
        return CliRunner().invoke(app, list(map(str, words))).exit_code

    assert (status(good), status(good | {"motor_rpm": 1.1 * good["motor_rpm"]})) == (0, 1)


def test_a_log_that_was_compared_in_the_wrong_gear_is_compared_afresh_in_the_right_one(tmp_path):
    first, second = (Chain("telehandler", tmp_path / "out", gear=gear) for gear in (1, 2))
    drive = own_log(second.project, {}, *lever_drive(second.project, seed=1, duration_s=56))
    log = write_csv(tmp_path / "road.csv", drive)
    assert not first.compare(log)["validated"]
    assert second.compare(log)["validated"] and last_comparison(first).validated
