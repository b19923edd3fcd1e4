"""The judge and its report, on the C of Swashplate 0.1.0, which runs away, stalls and oscillates."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.judge.campaign.findings import judge
from swashplate.judge.campaign.settings import Requirements
from swashplate.judge.campaign.tallies import FamilyTally
from swashplate.plant.scenario_files import read_scenario
from swashplate.workflow.qualify.campaign import run_campaign
from swashplate.workflow.report.advice import WHAT_TO_CHANGE
from swashplate.workflow.report.breach_plot import breach_figure
from swashplate.workflow.report.coverage import coverage
from swashplate.workflow.report.pages import qualification_report
from swashplate.workflow.results import Qualification
from tests.workflow.release.test_format_1 import ARCHIVE

CASES = {"flicker": "tractor_flicker_in_neutral", "idle-hill": "tractor_idle_hill", "hot-worn": "tractor_hot_worn"}
DATA = Path(__file__).parents[1] / "data/driving"
RUNS = {"unseen": 1, "worn": 1, "stress": 1, "faults": 1}
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ARCHIVE, folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def chain(folder):
    return Chain(folder / "swashplate.toml", folder / "out", release=folder / "build/tractor")


@pytest.fixture(scope="module")
def subject(chain):
    """The user's own three scenarios stand in for the duty cycles, and no uncertain machine is drawn."""
    project = chain.project
    own = {name: read_scenario(DATA / f"{file}.csv", project.machine, name) for name, file in CASES.items()}
    tables = {"deterministic": project.tables["shuttle"], **own}
    settings = project.settings.model_copy(
        update={"campaign": project.settings.campaign.model_copy(update={"uncertain_points": 0})}
    )
    return replace(chain.subject, project=replace(project, source=SCRIPT, tables=tables, settings=settings))


@pytest.fixture(scope="module")
def campaign(chain, subject, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("swashplate.controller.design.operating_points._RATIOS", 2)  # The margins take the most time.
        return run_campaign(subject, ["mpc", "ann"], RUNS, folder / "runs.csv", chain.progress)


def failed(campaign, controller):
    return {each.key: each for each in campaign.verdicts[controller].findings if not each.passed}


@pytest.mark.parametrize("controller", ["ann", "mpc"])
def test_the_released_controllers_fail_for_their_runaway_and_their_stall(campaign, controller):
    findings, verdict = failed(campaign, controller), campaign.verdicts[controller]
    assert not verdict.passed and campaign.recommended is None
    assert findings["neutral_speed_kmh"].run == findings["fault_stopping_ratio"].run == "flicker"
    assert findings["failure"].run == "idle-hill"
    assert "the engine stalled" in verdict.families["duty"].first_mishaps["idle-hill"]


def test_only_the_released_net_oscillates(campaign):
    net = failed(campaign, "ann")
    assert net["speed_above_demand_kmh"].value > 7
    assert net["oscillation_bar"].run == "hot-worn" and net["oscillation_bar"].value > 100
    assert "oscillation_kmh" in net and "oscillation_kmh" not in failed(campaign, "mpc")


def test_the_report_opens_with_the_verdict_and_draws_and_advises_on_each_failure(subject, campaign):
    drawn = ("failure", "neutral_speed_kmh", "unstable_points")  # Each picture takes a second.
    verdicts = {
        name: replace(verdict, findings=[replace(each, passed=each.key not in drawn) for each in verdict.findings])
        for name, verdict in campaign.verdicts.items()
    }
    verdicts["mpc"].margins[0] = replace(
        verdicts["mpc"].margins[0], damping_ratio=-0.1, growth_per_s=1.25, frequency_hz=1.75
    )
    verdicts["mpc"].families["duty"].machine_limits["flicker"] = "it holds a descent of 12 %"
    heading = {"project": "tractor", "build_id": "0", "comparison": None, "passed": False, "judged": ["ann"]}
    heading |= {"settings_id": "0", "relaxations": []}
    page = qualification_report(subject, Qualification(**heading, campaign=replace(campaign, verdicts=verdicts)))

    sections = re.findall(r'<h2 id="(.*?)"', page)
    assert sections[:3] == ["verdict", "machine", "failures"] and "ann: FAIL" in page.split('id="machine"')[0]
    assert re.findall(r'<li><a href="#(.*?)"', page) == sections
    failures = page.split('<h2 id="coverage"')[0].split('<h3 id="failed-')[1:]
    assert [each.partition('"')[0] for each in failures] == list(drawn)
    assert all("<img" in each and "What to change" in each and "<code>" in each for each in failures)
    assert "ann on flicker, with fault_implausible from" in failures[1] and "the engine stalled at" in failures[0]
    assert "<td>1.25</td><td>1.75</td>" in page and "it holds a descent of 12 %" in page
    assert f"<td>top speed on the level, km/h</td><td>{subject.project.machine.capability.top_speed_kmh:.3g}<" in page
    assert "<details><summary>Worst cases" in page
    assert SCRIPT not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize("key", ["neutral_speed_kmh", "fault_stopping_ratio"])
def test_a_plot_marks_the_limit_and_when_it_was_passed(subject, campaign, key):
    finding = failed(campaign, "ann")[key]
    panel = breach_figure(subject, "ann", finding.run, finding)[0].axes[-1]
    figure, limit, moment = panel.lines
    times, values = figure.get_data()
    first = list(times).index(moment.get_xdata()[0])
    assert limit.get_ydata()[0] == finding.limit and values[-1] == pytest.approx(finding.value)
    assert values[first - 1] <= finding.limit < values[first]
    assert times[first] - times[first - 1] == pytest.approx(subject.project.loop.sample_time_s)


def test_the_report_says_what_a_short_campaign_left_out(subject, campaign):
    found = coverage(subject.project, campaign)
    gaps = " ".join(found.not_covered)
    assert list(found.covered) == [*RUNS, "duty"] and "flicker, idle-hill, hot-worn" in found.covered["duty"]
    assert "The family driving" in gaps and "35 of the 36 faults" in gaps and "motor speed stuck" not in gaps
    assert "no run put to the test: stopping distance after one bad sample" in gaps
    full = coverage(
        subject.project, replace(campaign, runs=subject.project.settings.campaign.runs() | {"operator": 1, "duty": 4})
    )
    assert not re.search("full campaign|The family|for want of runs", " ".join(full.not_covered))


def test_every_finding_has_advice_and_it_names_only_real_keys(tractor):
    tallies = {family: FamilyTally.of(family) for family in RUNS}
    findings = judge(Requirements(unseen_mse_over_pi=1), tractor.limits, tallies, [])
    assert {each.key for each in findings} == WHAT_TO_CHANGE.keys()
    for key in re.findall("`(.*?)`", " ".join(WHAT_TO_CHANGE.values())):
        table = tractor.settings
        for part in key.split("."):
            assert part in type(table).model_fields, key
            table = getattr(table, part)
