"""A vehicle's campaign and its report, on the frozen C of Swashplate 0.2.0, under limits that it surely fails."""

import json
import re
import shlex
import shutil
from contextlib import chdir
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

from swashplate import Chain
from swashplate.controller.design.operating_points import described_points
from swashplate.judge.families.faults import FAULTS
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.plant.scenario_files import read_scenario
from swashplate.workflow.cli.app import app
from swashplate.workflow.report import advice
from swashplate.workflow.report.breach_plot import breach_figure
from swashplate.workflow.report.changes import IMPROVEMENTS, Improved, Retuned, retunings
from swashplate.workflow.report.coverage import coverage
from swashplate.workflow.report.limits_met import LIMITS, limits_met
from swashplate.workflow.report.pages import qualification_report
from swashplate.workflow.report.replay import Replay
from tests.workflow.made_up_verdicts import qualification
from tests.workflow.release.test_format_2 import ARCHIVE, RELEASE

KEYED_BY_DATA = ("replays", "histogram", "first_mishaps", "first_runs", "machine_limits", "comparison")
SCRIPT = "<script>alert(1)</script>"
LAUNCH = "time_s,speed_ref_kmh,limit_acceleration_m_s2\n0,0,1\n1,0,1\n1,6,1\n8,6,1\n"


def two_points(families):
    """Margins take the most time. The machine has no such ratio as the second point's."""
    first, second = islice(described_points(families), 2)
    return [first, second._replace(ratio=7.0)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ARCHIVE, home, filter="data")
    (home / "launch.csv").write_text(LAUNCH)
    text = (home / "swashplate.toml").read_text().replace('field = "field.csv"', 'launch = "launch.csv"')
    text = text.replace("unseen_mse_over_pi = 1.0", "reversal_s = 0.1\nstop_m = 100")
    (home / "swashplate.toml").write_text(text.replace("uncertain_points = 4", "uncertain_points = 0"))
    return home


@pytest.fixture(scope="module")
def chain(home):
    return Chain(home, home / "out", release=home / RELEASE)


def command(home, *arguments):
    with chdir(home), pytest.MonkeyPatch.context() as patch:
        patch.setattr("swashplate.workflow.qualify.campaign.described_points", two_points)
        patch.setattr("swashplate.workflow.report.failures._MOST_PLOTS", 1)
        patch.setattr(advice, "_BUDGET_SAMPLES", 50_000)
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


QUALIFY = ("qualify", "--release", RELEASE, "--out", "out", "--controller", "ann", "--runs", 15)


@pytest.fixture(scope="module")
def printed(home):
    result = command(home, *QUALIFY)
    assert result.exit_code == 1
    return result.stdout


@pytest.fixture(scope="module")
def results(home, printed):
    return json.loads(command(home, *QUALIFY, "--json").stdout)


@pytest.fixture(scope="module")
def campaign(results):
    return qualification(results["campaign"]).campaign


def finding_on(campaign, key):
    return next(each for each in campaign.verdicts["ann"].findings if each.key == key)


def test_the_terminal_opens_with_the_verdict_and_shows_a_releases_scorecard(printed):
    lines = printed.splitlines()
    assert lines[0] == "ann: FAIL" and lines[-1].startswith("ann: FAIL. Report:") and max(map(len, lines)) <= 100
    assert re.search(r"Reversal, s +≤ 0.1 +\d\S* FAIL +\d", printed) and re.search(r"Stop, m +≤ 100 +\S+ +\d", printed)
    assert "95 % confidence" in printed and "MSE" not in printed


def test_the_report_opens_with_the_verdict_and_the_scorecard(home, printed, results):
    page = (home / "out/qualification/report.html").read_text()
    opening = page.partition("<nav")[0]
    assert opening.count('class="verdict') == 1 and "ann: FAIL" in opening and results["created"][:10] in opening
    assert "not of a machine in service" in opening and "Pedal to motion" in opening and "<th>best</th>" in opening
    sections = re.findall(r'<h2 id="(.*?)"', page)
    assert (
        sections[:3] == ["requirements", "failures", "search"] and re.findall(r'<li><a href="#(.*?)"', page) == sections
    )
    assert all(f'id="failed-{key}"' in page for key in ("acceleration_m_s2", "reversal_s"))
    assert "nominal, at a ratio of 7" in page.partition("Operating points out of reach")[2]


def test_the_report_keeps_users_text_as_text_and_lists_unstable_points(chain, campaign):
    verdict = campaign.verdicts["ann"]
    unstable = replace(verdict.margins[0], damping_ratio=-0.1, growth_per_s=1.25, frequency_hz=1.75)
    findings = [replace(each, passed=each.key != "unstable_points") for each in verdict.findings]
    verdict = replace(verdict, margins=[unstable], findings=findings, replays=dict.fromkeys(verdict.replays, SCRIPT))
    page = qualification_report(chain.subject, qualification(replace(campaign, verdicts={"ann": verdict}), ["ann"]))
    assert "<td>1.25</td><td>1.75</td>" in page and "<img" in page.partition("failed-unstable_points")[2]
    assert SCRIPT not in page and "&lt;script&gt;" in page


def keys_in(value, path=()):
    """Each as its path. The names of controllers and limits are left out of it."""
    if isinstance(value, list):
        return {key for each in value for key in keys_in(each, path)}
    if not isinstance(value, dict) or (path and path[-1] in KEYED_BY_DATA):
        return set()
    if path[-1:] == ("verdicts",) or path[-1:] == ("limits",):
        return keys_in(list(value.values()), (*path, "*"))
    return {key for name, each in value.items() for key in {(*path, name), *keys_in(each, (*path, name))}}


def test_every_key_of_that_versions_results_is_still_there(home, results):
    then = json.loads((home / RELEASE / "qualification/results.json").read_text())
    assert len(keys_in(then)) > 100 and not keys_in(then) - keys_in(results)
    old, new = ({each["key"] for each in own["campaign"]["verdicts"]["ann"]["findings"]} for own in (then, results))
    assert old - new == {"unseen_mse_over_pi"}  # which this project leaves out
    old, new = ((each / "qualification/runs.csv").read_text().split("\n")[0] for each in (home / RELEASE, home / "out"))
    assert set(old.split(",")) <= set(new.split(","))


def test_a_searched_run_replays_with_sil(home, campaign):
    verdict = campaign.verdicts["ann"]
    assert verdict.search.runs == campaign.search_runs == 9
    tally = verdict.search.limits["violent_braking"]
    assert re.fullmatch(r"\w+:\d+(\+\d+)+", tally.worst_run)
    replay = json.loads(command(home, *shlex.split(verdict.replays[tally.worst_run])[1:], "--json").stdout)
    assert replay["judged"]["violent_braking"] == pytest.approx(tally.worst, rel=0.01)


def test_a_mutated_run_differs_from_its_parent_and_repeats(chain):
    parent, child, again = (chain.sil("ann", run).trace["speed_kmh"] for run in ("faults:17", *["faults:17+4"] * 2))
    assert np.array_equal(child, again) and not np.array_equal(child, parent)


def test_sil_drives_a_task_of_the_scorecard(home, tmp_path):
    arguments = ("sil", "--release", RELEASE, "--out", "out", "--scenario", "scorecard:launch")
    result = command(home, *arguments, "--trace", tmp_path / "launch.csv")
    trace = np.genfromtxt(tmp_path / "launch.csv", delimiter=",", names=True)
    assert result.stdout.startswith(f"ann on scorecard:launch: {'FAIL' if result.exit_code else 'PASS'}\n")
    assert trace["speed_kmh"][0] == pytest.approx(0, abs=0.01) and trace["speed_kmh"][-1] > 5


def test_a_scheduler_gives_the_same_campaign_and_search(home, results, monkeypatch):
    monkeypatch.setattr("swashplate.workflow.report.pages.qualification_report", lambda *_: "")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        there = command(home, *QUALIFY, "--out", "there", "--scheduler", cluster.scheduler_address, "--json")
        assert cluster.scheduler.n_tasks > 0
    assert json.loads(there.stdout)["campaign"] == results["campaign"]
    assert len({(home / each / "qualification/runs.csv").read_text() for each in ("out", "there")}) == 1


def test_a_plot_draws_the_requirements_signal_and_when_it_passed_its_bound(chain, campaign):
    finding = finding_on(campaign, "acceleration_m_s2")
    replay = Replay.of(chain.subject, "ann", finding.run)
    signal, bound, moment = breach_figure(replay, chain.project.machine, finding.key).axes[-1].lines
    times, values = signal.get_data()
    first = list(times).index(moment.get_xdata()[0])
    assert (finding.run, bound.get_ydata()[0]) == ("launch", 1) and np.nanmax(values) == pytest.approx(finding.value)
    assert np.nanmax(values[:first]) <= 1 < values[first]


def test_advice_holds_when_the_user_follows_it(home, chain, campaign):
    finding = finding_on(campaign, "acceleration_m_s2")
    found = advice.Adviser(chain.subject).advise("ann", campaign.verdicts["ann"], finding)
    assert 0 < len(found.helps) < len(found.tried)
    best = found.helps[0]
    assert isinstance(best.change, Retuned) and best.change.key == "acceleration_m_s2"
    text = (home / "swashplate.toml").read_text()
    line = str(best.change).removeprefix("tuning.").partition(",")[0]
    (home / "advised.toml").write_text(text.replace("\n[tuning]", f"\n[tuning]\n{line}"))
    followed = Chain(home / "advised.toml", home / "advised", release=home / RELEASE).sil("ann", "launch")
    assert followed.metrics.judged[finding.key] == pytest.approx(best.after, rel=0.01) and best.after < best.before


def test_no_advice_is_given_where_nothing_helps_or_the_replays_are_used_up(chain, campaign, monkeypatch):
    verdict, finding = campaign.verdicts["ann"], finding_on(campaign, "reversal_s")
    monkeypatch.setattr(advice, "_BUDGET_SAMPLES", 3000)
    found = advice.Adviser(chain.subject).advise("ann", verdict, finding)
    assert found.tried and not found.helps and not found.complete
    assert advice.Adviser(chain.subject).advise("ann", verdict, finding_on(campaign, "gain_margin_db")) is None


def test_a_tuning_is_tried_within_its_range_and_not_on_runs_that_draw_their_own(chain):
    changes = list(retunings(chain.tested.interface.tuning))
    assert {each.key for each in changes} == chain.tested.interface.tuning.keys()
    for change in changes:
        assert chain.tested.with_tuning(change.tuning).interface.tuning[change.key].default == change.value
    drawn, own = chain.project.scenario("operator:1"), chain.project.scenario("y-cycle")
    assert all(each.reaches(own) and not each.reaches(drawn) for each in changes)


def test_each_improvement_changes_the_plant_and_each_named_figure_is_on_the_data_sheet(tractor):
    scenario = tractor.scenario("hill")
    for key in IMPROVEMENTS:
        varied = tractor.plant.varied(Improved(key).made_to(scenario, tractor.machine).parameters)
        assert not np.array_equal(varied.coefficients, tractor.plant.coefficients) or key.startswith("valves."), key
    for key in {key for each in (*LIMITS, *REQUIREMENTS.values()) for key in each.moved_by}:
        table, name = key.split(".")
        assert name in type(getattr(tractor.machine.sheet, table)).model_fields


@pytest.mark.parametrize(
    ("load", "before", "after", "limit"),
    [
        ("drawbar_kn", 0, 0, None),
        ("drawbar_kn", 0, 9, "the engine's torque"),
        ("oil_temperature_c", 50, -10, "the swash plate's stroke rate"),
        ("slope_pct", 0, -60, "the engine's braking"),
        ("grip", 0.8, 0.05, "the tyres' grip"),
    ],
)
def test_the_limit_of_the_machine_is_read_from_the_trace(chain, tmp_path, load, before, after, limit):
    """At speed, the load changes after 5 s. On slippery ground and in cold oil, the vehicle is then told to stop."""
    kmh = 0 if load in ("grip", "oil_temperature_c") else 10
    rows = f"0,10,{before}\n5,10,{before}\n5.2,10,{after}\n5.3,{kmh},{after}\n8,{kmh},{after}\n"
    (tmp_path / "run.csv").write_text(f"time_s,speed_ref_kmh,{load},overload\n" + rows.replace("\n", ",1\n"))
    project = replace(chain.project, tables={"run": read_scenario(tmp_path / "run.csv", chain.project.machine)})
    run = Replay.of(replace(chain.subject, project=project), "ann", "run").judged
    names = [each.name for each in limits_met(run, run.samples(7))]
    assert not limits_met(run, run.samples(4)) and (limit in names if limit else not names)


def test_the_report_says_what_a_short_campaign_left_out(chain, campaign):
    found = coverage(chain.project, campaign)
    gaps = " ".join(found.not_covered)
    assert list(found.covered) == [*campaign.runs, "search"] and "launch" in found.covered["duty"]
    assert f"{len(FAULTS) - campaign.runs['faults']} of the {len(FAULTS)} faults" in gaps
    assert "no run put to the test" in gaps and "full campaign" in gaps
    full = coverage(chain.project, replace(campaign, runs=dict.fromkeys(campaign.runs, 100)))
    assert not re.search("full campaign|The family|too few runs", " ".join(full.not_covered))
    assert "The family search" in " ".join(coverage(chain.project, replace(campaign, search_runs=0)).not_covered)
