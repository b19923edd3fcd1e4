import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import LocalCluster

from swashplate import Chain
from swashplate.controller.design.margins import Margin
from swashplate.judge.campaign.findings import judge
from swashplate.judge.campaign.settings import CampaignSettings, DrivingLimits, Requirements
from swashplate.judge.campaign.tallies import FamilyTally
from swashplate.judge.criteria import CRITERIA
from swashplate.judge.metrics import Metrics
from swashplate.workflow.qualify.campaign import run_campaign

RUNS = {"unseen": 12, "worn": 2, "stress": 2}


def test_a_cluster_gives_the_same_results(quick, tmp_path):
    here = run_campaign(quick.subject, ["pi", "mpc"], RUNS, tmp_path / "here.csv", quick.progress)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        there = run_campaign(
            quick.subject, ["pi", "mpc"], RUNS, tmp_path / "there.csv", quick.progress, cluster.scheduler_address
        )
    assert here == there
    assert (tmp_path / "here.csv").read_text() == (tmp_path / "there.csv").read_text()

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


def failed(requirements, limits=None, damping_ratio=0.3, **figures):
    tallies = {family: FamilyTally.of(family) for family in RUNS}
    usual = {"mse": 1, "max_overshoot_pct": 1, "efficiency_pct": 1, "offset_pct": 1, "ripple_pct": 1}
    for family, tally in tallies.items():
        tally.add(f"{family}:0", Metrics(**usual, **figures))
    findings = judge(requirements, limits or {}, tallies, [Margin("nominal", 1, damping_ratio, 1, 1)], pi_mse=1)
    return [each.key for each in findings if not each.passed]


def test_each_requirement_can_fail():
    keys = Requirements.model_fields.keys() - DrivingLimits.model_fields.keys()
    assert failed(Requirements(**dict.fromkeys(keys, 1))) == []
    assert failed(Requirements(), damping_ratio=-0.01) == ["unstable_points"]
    for key in keys:
        assert failed(Requirements(**{key: 2 if "efficiency" in key or "margin" in key else 0.5})) == [key]


@pytest.mark.parametrize("key", CRITERIA)
def test_a_breach_of_each_of_a_vehicles_limits_fails_the_verdict(tractor, key):
    assert failed(Requirements(), tractor.limits, judged={key: 1e6}) == []  # The scenario's own limit allowed it.
    assert failed(Requirements(), tractor.limits, judged={key: 0}, breached=(key,), breach="why") == ["breach", key]


def test_a_limit_of_the_machine_and_a_true_trip_are_not_held_against_the_controller():
    assert failed(Requirements(), failure="stalled") == ["failure"]
    assert failed(Requirements(), failure="stalled", machine_limit="too heavy") == []
    assert failed(Requirements(), supervisor="stopped", false_trip=True) == ["supervisor"]
    assert failed(Requirements(), supervisor="stopped") == []


@pytest.mark.parametrize("total", [3, 7, 1000])
def test_runs_are_shared_among_the_families(total):
    runs = CampaignSettings(unseen_runs=1, worn_runs=50, stress_runs=50).runs(total)
    assert sum(runs.values()) == total and min(runs.values()) >= 1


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
