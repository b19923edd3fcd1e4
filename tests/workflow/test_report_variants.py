"""Parts of the reports that depend on the machine's sensors and gears."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from swashplate.judge.campaign.verdict import Campaign
from swashplate.judge.families.faults import FAULTS, possible_on
from swashplate.workflow.project.project import load_project
from swashplate.workflow.report import pages
from swashplate.workflow.report.coverage import coverage
from tests.workflow.made_up_verdicts import verdict_on


@pytest.fixture
def few_sensors(pytestconfig):
    return pytestconfig.rootpath / "tests/few_sensors.toml"


def test_only_faults_that_the_machine_can_have_are_listed_as_missed(few_sensors):
    project = load_project(few_sensors)
    count = len(possible_on(project.machine.sheet, FAULTS))
    campaign = Campaign(0, {"faults": count}, {"pi": verdict_on(project)}, "pi", None)
    assert count < len(FAULTS) and "too few runs" not in " ".join(coverage(project, campaign).not_covered)
    gaps = coverage(project, replace(campaign, runs={"faults": 1})).not_covered
    (missed,) = (text for text in gaps if "too few runs" in text)
    assert missed.startswith(f"{count - 1} of the {count} faults") and "pressure" not in missed


def test_the_leakage_is_drawn_in_a_gear_that_lacks_a_replaced_scenario(few_sensors, tmp_path):
    (tmp_path / "hill.csv").write_text("time_s,speed_ref_kmh\n0,0\n9,3\n")
    (tmp_path / "swashplate.toml").write_text(few_sensors.read_text() + '[scenarios]\nhill = "hill.csv"\n')
    names = load_project(tmp_path).in_gear(2).scenario_names
    trace = dict.fromkeys(("time_s", "plant_leakage_l_min", "leakage_l_min"), np.arange(3.0))
    designs = SimpleNamespace(estimators=SimpleNamespace(leakage_limit_l_min=None))
    assert "hill" not in names
    assert pages._leakage_image(designs, {(name, "mpc"): trace for name in names}).startswith("data:image/png")
