import pytest

from swashplate.workflow.project.preset_files import PRESETS, find_project
from swashplate.workflow.project.project import load_project
from swashplate.workflow.qualify.relaxations import relaxations

EASY = "time_s,speed_ref_kmh,limit_roll_back_m,limit_relief_time_s\n0,0,5,1\n2,0,5,1\n"


def relaxed(project, total=None):
    found = relaxations(project, project.settings.campaign.runs(total))
    return {each.setting: (each.default, each.used) for each in found}


def edited_tractor(folder, added, scenarios=""):
    text = find_project("tractor").read_text().replace("[scenarios]", f"[scenarios]\n{scenarios}")
    (folder / "swashplate.toml").write_text(text + added)
    return load_project(folder)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_is_relaxed(preset):
    assert not relaxed(load_project(preset))


def test_each_way_of_asking_less_is_named(tmp_path):
    (tmp_path / "easy.csv").write_text(EASY)
    added = """
        neutral_speed_kmh = 3
        gain_margin_db = 0
        most_failing_pct = 5
        [campaign]
        fault_runs = 0
        uncertain_points = 2
        [conditions]
        pump_wear = 0.02
        speed_noise_rpm = 0
        life_ranges.oil_temperature_c = [20, 90]
        machine_ranges."swash.hysteresis_pct" = [0, 1]
    """
    assert relaxed(edited_tractor(tmp_path, added, 'hill = "easy.csv"')) == {
        "requirements.neutral_speed_kmh": ("≤ 0.5", "≤ 3"),
        "requirements.gain_margin_db": ("≥ 3", "≥ 0"),
        "scenarios.hill": ("built in", "easy.csv"),
        "limit_roll_back_m of the scenario hill": ("≤ 0.5", "≤ 5"),
        "conditions.pump_wear": ("0.1", "0.02"),
        "conditions.speed_noise_rpm": ("2", "0"),
        "conditions.life_ranges.oil_temperature_c": ("-30 to 90", "20 to 90"),
        "conditions.machine_ranges.swash.hysteresis_pct": ("0 to 4", "0 to 1"),
        "runs of faults": ("2300", "0"),
        "runs of search": ("3000", "1620"),
        "requirements.most_failing_pct": ("≤ 1", "≤ 5"),
        "campaign.uncertain_points": ("48", "2"),
    }


def test_a_presets_requirement_that_is_left_out_or_eased_is_one(tmp_path):
    text = find_project("tractor").read_text()
    (tmp_path / "none.toml").write_text(text.partition("[requirements]")[0])
    found = relaxed(load_project(tmp_path / "none.toml"))
    assert found["requirements.delay_margin_s"] == ("≥ 0.05", "not judged")
    assert found["requirements.worn_offset_pct"] == ("≤ 0.5", "not judged")
    eased = text.replace("delay_margin_s = 0.05", "delay_margin_s = 0").replace("offset_pct = 0.5", "offset_pct = 2")
    (tmp_path / "eased.toml").write_text(eased)
    assert relaxed(load_project(tmp_path / "eased.toml")) == {
        "requirements.delay_margin_s": ("≥ 0.05", "≥ 0"),
        "requirements.worn_offset_pct": ("≤ 0.5", "≤ 2"),
    }


def test_a_stated_range_also_shows_where_it_narrows_the_machines_life(tmp_path):
    found = relaxed(edited_tractor(tmp_path, "[conditions.load_ranges]\nslope_pct = [0, 0]\n"))
    assert list(found) == ["conditions.load_ranges.slope_pct", "conditions.life_ranges.slope_pct"]


def test_asking_more_and_the_ranges_of_a_fit_are_no_relaxations(tmp_path):
    added = """
        neutral_speed_kmh = 0.2
        most_failing_pct = 0
        launch_s = 9
        [campaign]
        fault_runs = 5000
        [conditions]
        life_ranges.oil_temperature_c = [-30, 110]
        [identified.intervals]
        "swash.hysteresis_pct" = [1.9, 2.1]
    """
    assert not relaxed(edited_tractor(tmp_path, added))


def test_a_campaign_that_the_command_cut_down_is_one(tractor):
    found = relaxed(tractor, total=500)
    assert (found["runs of driving"], found["runs of search"]) == (("1200", "120"), ("3000", "300"))


def test_a_search_that_is_left_out_is_one(tmp_path):
    assert relaxed(edited_tractor(tmp_path, "[campaign]\nsearch_runs = 0\n")) == {"runs of search": ("3000", "0")}
