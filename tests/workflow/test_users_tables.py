"""Small synthetic files in the forms that users' tables take, each with its right answer."""

import csv
import io
import json
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from swashplate import Chain, SwashplateError
from swashplate.common.tables.reader import Form
from swashplate.plant.surrogates.efficiency import fit_efficiency
from swashplate.plant.surrogates.model import load, save
from swashplate.plant.surrogates.samples import read_samples
from swashplate.workflow.cli.app import app
from swashplate.workflow.models import surrogate_points

TABLES = Path(__file__).parent.parent / "data" / "tables"
INPUTS, TARGETS = ["speed_rpm", "pressure_bar"], ["efficiency_pct"]
COLUMNS = ["--input=speed_rpm", "--input=pressure_bar", "--target=efficiency_pct"]


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def samples(name, inputs=INPUTS, **form):
    return read_samples(TABLES / name, inputs, TARGETS, in_percent=True, form=Form(**form))


def rows(read):
    return sorted(np.hstack([read.points, read.measured]).tolist())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its inputs' names do not say their units."""
    path = tmp_path_factory.mktemp("model") / "eta.json"
    save(fit_efficiency(samples("map.csv", ["speed", "pressure"])), path)
    return path


@pytest.mark.parametrize("name", ["spaces.txt", "merged.xlsx", "two_blocks_swapped.csv"])
def test_as_the_clean_map(name):
    assert rows(samples(name)) == rows(samples("map.csv"))


def test_a_second_header_is_named(caplog):
    samples("two_blocks_swapped.csv")
    assert "Line 27 is a second header" in caplog.text


@pytest.mark.parametrize(
    ("name", "options", "option"),
    [
        ("matrix.csv", ["--matrix", COLUMNS[1], COLUMNS[0], COLUMNS[2]], "--matrix"),
        ("no_header.csv", ["--columns=speed_rpm, pressure_bar,efficiency_pct", *COLUMNS], "--columns"),
    ],
)
def test_a_form_that_needs_an_option(name, options, option, tmp_path):
    with pytest.raises(SwashplateError, match=option):
        samples(name)
    results = json.loads(run("fit", "efficiency", TABLES / name, *options, "--out", tmp_path / "m", "--json").stdout)
    assert results["rows"] == 25
    assert results["targets"]["efficiency_pct"]["rmse"] == pytest.approx(0.04, abs=0.01)


def test_a_matrix_is_read_by_its_corner_in_either_order_of_the_inputs():
    assert sorted(rows(samples("matrix.csv", matrix=True))) == sorted(rows(samples("map.csv")))


def test_a_row_of_units_is_converted():
    read = samples("map_units_row_psi.csv")
    assert read.points[:3, 1] == pytest.approx([50, 190, 330], abs=0.1)
    assert read.notes == ["Converted pressure_bar from psi to bar."]


def test_a_model_remembers_its_units(model, tmp_path, caplog):
    (row,) = csv.DictReader(io.StringIO(run("predict", model, TABLES / "points_psi.csv").stdout))
    assert float(row["pressure"]) == pytest.approx(20.684, abs=0.001)
    assert float(row["efficiency_pct"]) == pytest.approx(load(model).predict([1800, 20.68427])[0, 0])
    assert row["outside_data"] == "1"
    assert "Converted pressure from psi to bar" in caplog.text
    run("export", model, "--name=eta", "--out", tmp_path)
    assert "x[1]: pressure, in bar, from 50 to 330" in (tmp_path / "eta.h").read_text()


def test_fit_names_the_sheet_once_and_the_model_keeps_it(tmp_path, caplog):
    shown = run("fit", "efficiency", TABLES / "sheet_per_temperature.xlsx", *COLUMNS, "--out", tmp_path / "eta.json")
    assert (caplog.text + shown.stdout).count("Read sheet") == 1
    assert load(tmp_path / "eta.json").notes[0].startswith("Read sheet '40 C'")


def test_other_sheets_that_match_are_named_and_can_be_chosen(caplog):
    assert samples("sheet_per_temperature.xlsx").measured[0, 0] == 72
    assert "Read sheet '40 C'" in caplog.text
    assert "'60 C', '80 C'. Choose one with --sheet" in caplog.text
    assert samples("sheet_per_temperature.xlsx", sheet="80 c").measured[0, 0] == 68.7
    with pytest.raises(SwashplateError, match=r"no sheet '90 C'\. Choose from: 40 C, 60 C, 80 C"):
        samples("sheet_per_temperature.xlsx", sheet="90 C")


@pytest.mark.parametrize(
    ("quantity", "name", "target", "said"),
    [
        ("leakage", "unrelated.csv", "drain_lpm", "no better than its mean"),
        ("efficiency", "zeros_for_unmeasured.csv", "efficiency_pct", "is 0 at 5 points (lines 16, 20, 21, 25, 26)"),
    ],
)
def test_a_fit_that_is_no_better_than_the_mean_fails_and_is_not_exported(quantity, name, target, said, tmp_path):
    result = run("fit", quantity, TABLES / name, *COLUMNS[:2], "--target", target, "--out", tmp_path / "m.json")
    assert result.exit_code == 1
    assert said in " ".join(result.output.split())
    with pytest.raises(SwashplateError, match="no better than its mean"):
        run("export", tmp_path / "m.json", "--name=m", "--out", tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_a_cliff_is_tabulated_within_its_tolerance(tmp_path):
    save(fit_efficiency(samples("cliff.csv", ["speed_rpm", "torque_nm"])), tmp_path / "m.json")
    result = run("export", tmp_path / "m.json", "--name=m", "--out", tmp_path, "--tolerance=0.25", "--json")
    assert json.loads(result.stdout)["targets"][0]["worst_difference"] <= 0.25


def test_the_band_of_a_rough_bench():
    fitted, check = fit_efficiency(samples("rough_bench.csv")), samples("rough_check.csv")
    low, high = fitted.band(check.points)
    held = (low <= check.measured) & (check.measured <= high)
    assert 0.92 <= held[~fitted.outside(check.points)].mean() <= 0.98


@pytest.mark.parametrize(
    ("name", "columns"),
    [("cjk.csv", ["转速", "压力", "效率"]), ("camel.csv", ["EngineSpeed", "PumpPressure", "Efficiency"])],
)
def test_other_names_get_their_roles_with_no_warning(name, columns, tmp_path, recwarn):
    speed, pressure, target = columns
    path = tmp_path / os.fsdecode(b"Pr\xfcfstand.csv")
    path.write_bytes((TABLES / name).read_bytes())
    options = ["--input", speed, "--input", pressure, "--target", target, "--out", tmp_path / "m.json", "--json"]
    results = json.loads(run("fit", "efficiency", path, *options).stdout)
    assert f"Roles: {speed} = speed, {pressure} = pressure." in results["notes"]
    assert not [each for each in recwarn if each.category is UserWarning]


def test_predicting_in_blocks_changes_no_result(model, tmp_path, monkeypatch, caplog):
    lines = ["speed;pressure;id", "1000;50,5;a", *["x;;b"] * 30, "2.000;900;c", "1500;100;d"]
    (tmp_path / "p.csv").write_text("\n".join(lines))

    def results():
        caplog.clear()
        return [run("predict", model, tmp_path / "p.csv", *more).stdout for more in ([], ["--json"])], caplog.messages

    whole = results()
    monkeypatch.setattr(surrogate_points, "_BLOCK_CELLS", 6)
    assert results() == whole
    assert json.loads(whole[0][1])["speed"] == [1000, 2000, 1500]


def test_the_memory_for_predictions_does_not_grow_with_the_rows(model, tmp_path, monkeypatch):
    def peak(count):
        (tmp_path / "p.csv").write_text("speed,pressure\n" + "1500,100\n" * count)
        tracemalloc.start()
        with Path(os.devnull).open("w") as out:
            surrogate_points.write_csv(surrogate_points.predictions(load(model), tmp_path / "p.csv", Form()), out)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr(surrogate_points, "_BLOCK_CELLS", 500)
    monkeypatch.setattr("swashplate.common.tables.rows.SIZE_LIMIT_MB", 1)  # Reading reserves that much.
    assert peak(8000) < 1.5 * peak(1000)


def test_a_hidden_sheet_is_not_read(tractor, caplog):
    path = str(TABLES / "hidden_sheet.xlsx")
    assert tractor.scenario(path).duration_s == 10
    assert caplog.messages == [f"{path}: Read sheet 'current'."]
    for command in ("sil", "pil"):
        with pytest.raises(SwashplateError, match="'old' is hidden"):
            run(command, "tractor", "--scenario", path, "--sheet=old")


@pytest.mark.parametrize("words", [["compare", "tractor", "--log"], ["calibrate", "tractor", "--bench"]])
def test_compare_and_calibrate_take_a_sheet(words):
    with pytest.raises(SwashplateError, match="sheet '60 C': no column named"):
        run(*words, TABLES / "sheet_per_temperature.xlsx", "--sheet=60 C")


def test_an_unknown_column_of_a_scenario_is_refused_whatever_it_holds(tractor):
    with pytest.raises(SwashplateError, match="no use for a column fault_wire"):
        tractor.scenario(str(TABLES / "misspelt_switch.csv"))


def test_calibrate_finds_the_oils_temperature_or_says_what_it_assumed(tmp_path, caplog):
    def leakage(heading):
        (tmp_path / "b.csv").write_text((TABLES / "bench_oil_temp.csv").read_text().replace("Oil temp (°C)", heading))
        return Chain("tractor", tmp_path).calibrate(tmp_path / "b.csv")["losses"]["laminar_leakage_pct"]

    found = leakage("Oil temp (°C)")
    assert found == leakage("oil_temperature_c")
    assert not caplog.messages
    assert leakage("Sump (°C)") > 2 * found
    assert "was taken as 50. These columns were not used: Sump (°C)." in caplog.text
