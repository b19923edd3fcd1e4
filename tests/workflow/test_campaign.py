import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.judge.campaign.settings import CampaignSettings, Requirements
from swashplate.workflow.qualify.campaign import run_campaign

RUNS = {"unseen": 12, "worn": 2, "stress": 2}


def test_the_tallies_follow_from_the_file_of_runs(quick, tmp_path):
    here = run_campaign(quick.subject, ["pi", "mpc"], RUNS, tmp_path / "here.csv", quick.progress)
    with (tmp_path / "here.csv").open() as file:
        errors = [
            float(row["mse"])
            for row in csv.DictReader(file)
            if row["controller"] == "pi" and "unseen" in row["scenario"]
        ]
    tally = here.verdicts["pi"].families["unseen"].metrics["mse"]
    assert (tally.mean, tally.worst, tally.histogram.total()) == pytest.approx((sum(errors) / 12, max(errors), 12))


def test_a_stall_counts_as_a_failure_and_the_campaign_goes_on(quick, tmp_path):
    settings = quick.project.settings
    weak = settings.conditions.model_copy(update={"load_ranges": {"engine_torque_nm": (0, 1)}})
    settings = settings.model_copy(update={"conditions": weak, "requirements": Requirements()})
    subject = replace(quick.subject, project=replace(quick.project, settings=settings))
    campaign = run_campaign(subject, ["pi"], RUNS, tmp_path / "runs.csv", quick.progress)
    families = campaign.verdicts["pi"].families
    assert any("stalled" in what for what in families["unseen"].first_mishaps.values())
    assert (families["unseen"].runs, families["stress"].runs, families["stress"].counts["failure"]) == (12, 2, 0)
    assert not campaign.verdicts["pi"].passed and campaign.recommended is None


@pytest.mark.parametrize("total", [3, 7, 1000])
def test_runs_are_shared_among_the_families(total):
    runs = CampaignSettings(unseen_runs=1, worn_runs=50, stress_runs=50).runs(total)
    assert sum(runs.values()) == total and min(runs.values()) >= 1


def test_runs_scale_the_search_too(tractor, paper):
    campaign = tractor.settings.campaign
    assert sum(campaign.runs().values()) == 5000
    assert [campaign.searched(campaign.runs(total)) for total in (None, 500, 50_000)] == [3000, 300, 30_000]
    own = campaign.model_copy(update={"search_runs": 1000})
    assert [own.searched(own.runs(total)) for total in (None, 500)] == [1000, 100]
    assert paper.settings.campaign.searched(paper.settings.campaign.runs()) == 0


def test_a_verdict_holds_only_for_the_whole_campaign_under_the_present_settings(quick, tmp_path):
    few = "[campaign]\nunseen_runs = 2\nworn_runs = 1\nstress_runs = 1\n"
    text = re.sub(r"\[campaign\][^[]*", few, Path(quick.project.source).read_text())
    file, results = tmp_path / "few.toml", shutil.copytree(quick.folder.path, tmp_path / "results")
    file.write_text(text)
    chain = Chain(file, results)
    relaxed = chain.qualify(["pi"], runs=3)["relaxations"]
    assert {"setting": "runs of unseen", "default": "120", "used": "1"} in relaxed and chain.verdict.passed == {}
    chain.qualify(["pi"])
    assert chain.verdict.passed == {"pi": False}
    file.write_text(text.replace("stress_mse = 0.005", "stress_mse = 0.004"))
    assert Chain(file, results).verdict.passed == {}
