import pytest

from swashplate import SwashplateError
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("final_drive_ratio", "final_drive", "machine.final_drive is not a known key. Did you mean final_drive_ratio"),
        ("[training]", "[trainng]", "trainng is not a known key. Did you mean training"),
        ("overshoot = 1", "overshot = 1", "training.priorities.overshot is not a known key. Did you mean overshoot"),
        ("pump_max_cc = 147\n", "", "machine.pump_max_cc is missing"),
        ("= 0.92", "= 92", "machine.pump_mechanical_efficiency = 92: it should be less than or equal to 1"),
        ("= 3.7 ", "= nan ", "machine.bulk_modulus_mpa = nan: it should be a finite number"),
        ("= 3.7 ", "= 3,7 ", "not valid TOML.*line 14"),
        ("motor_min_cc = 68", "motor_min_cc = 680", "motor_min_cc is above motor_max_cc"),
        ("[0.90, 0.90, 0.92, 0.93, 0.93],", "", "needs 3 rows of 5 numbers"),
        (
            "final_drive_ratio = 4",
            "final_drive_ratio = 1",
            r"ratio 1\.\d+ is out of reach; this machine tops out at 1\.\d+",
        ),
        ("[0.2, 1.88]", "[0.2, 2.5]", "conditions.ratio: ratio 2.50 is out of reach"),
        ("{ engine_torque_nm = 2000,", "{ engine_torque = 2000,", "Did you mean engine_torque_nm"),
        ('name = "paper"', 'name = "x */ y"', "prefixes the C symbols"),
        ("[scenarios]", '[scenarios]\nField = "field.csv"', "scenarios.Field: start the name with a-z"),
        ("[scenarios]", '[scenarios]\nfield = "C:\\Users\\field.csv"', "not valid TOML.*Write a path with /"),
        ("[scenarios]", '[scenarios]\nfield = "logs\\field.csv"', "(?s)scenarios.field.*Write a path with /"),
        ("[16, 12]", "[64, 64]", "the limit is 1000"),
        ("delay_margin_s = 0.1", "delay_margin_s = 100", "delay_margin_s = 100 could never be met.* at most 1 s"),
        ("format_version = 1", "format_version = 2", "needs a newer Swashplate"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, message):
    text = PRESETS["paper"].read_text()
    assert old in text
    (tmp_path / "swashplate.toml").write_text(text.replace(old, new))
    with pytest.raises(SwashplateError, match=message) as error:
        load_project(tmp_path / "swashplate.toml")
    assert str(error.value).startswith(str(tmp_path / "swashplate.toml"))


def test_the_scenario_that_is_learnt_from_may_not_inject_faults(tmp_path):
    rows = "time_s,ratio_ref,engine_torque_nm,load_torque_nm,fault_restart\n0,1,2000,800,0\n5,1,2000,800,1\n"
    (tmp_path / "field.csv").write_text(rows)
    (tmp_path / "swashplate.toml").write_text(PRESETS["paper"].read_text().replace("# field =", "deterministic ="))
    with pytest.raises(SwashplateError, match="deterministic injects faults"):
        load_project(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows(paper, tmp_path, encoding):
    text = "# Skogsmaskin för 40 °C\n" + PRESETS["paper"].read_text()
    (tmp_path / "swashplate.toml").write_text(text, encoding=encoding, newline="\r\n")
    assert load_project(tmp_path).settings == paper.settings


def test_a_path_with_backslashes_names_the_same_file(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.csv").write_text(
        "time_s,ratio_ref,engine_torque_nm,load_torque_nm\n0,1,2000,800\n5,1,2000,800\n"
    )
    text = PRESETS["paper"].read_text().replace("[scenarios]", "[scenarios]\nfield = 'logs\\a.csv'")
    (tmp_path / "swashplate.toml").write_text(text)
    assert load_project(tmp_path).settings.scenarios == {"field": "logs/a.csv"}


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "big.toml").write_text("#" * 2**21)
    with pytest.raises(SwashplateError, match="limit of 1 MB"):
        load_project(tmp_path / "big.toml")


def test_a_vehicle_has_no_net_of_the_paper_to_qualify(tmp_path):
    text = PRESETS["telehandler"].read_text() + '[campaign]\ncontroller = "ann-paper"\n'
    (tmp_path / "swashplate.toml").write_text(text)
    with pytest.raises(SwashplateError, match="is for the paper's plant"):
        load_project(tmp_path)
