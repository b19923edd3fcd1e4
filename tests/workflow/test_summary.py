import re
from dataclasses import replace

import pytest

from swashplate.judge.campaign.findings import Finding
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirement import Outcome
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.judge.scorecard import FIGURES
from swashplate.pil.timing import Timing
from swashplate.workflow.report.result_tables import checks_in_brief, failed_checks, vehicle_tables
from swashplate.workflow.report.run_tables import run_table
from swashplate.workflow.report.summary import beside, bound, nearness, number, print_tables
from swashplate.workflow.report.terminal import verdict_in_brief
from swashplate.workflow.report.verdict_tables import findings_table, result, search_table
from swashplate.workflow.report.wording import Opening
from swashplate.workflow.results import Check, CheckedRow, Row, Study
from tests.workflow.made_up_verdicts import breaching, qualification, verdict_on, within


def rows_of(table):
    return {row[0].text: [cell.text for cell in row[1:]] for row in table.rows}


def test_only_a_figure_with_a_requirement_passes_or_fails():
    findings = [Finding(str(limit), "", 2, limit, at_least=False, passed=limit != 1) for limit in (None, 1, 3)]
    assert [result(each)[:2] for each in findings] == [("not judged", None), ("FAIL", False), ("pass", True)]


@pytest.mark.parametrize(("value", "text"), [(999.4, "999"), (999.5, "1,000"), (-999.9, "-1,000"), (1250, "1,250")])
def test_a_figure_near_a_thousand_has_no_exponent(value, text):
    assert number(value) == text


@pytest.mark.parametrize("limit", [1, 0.0033, 1.875, 3100, 0.1 + 0.2])
@pytest.mark.parametrize("factor", [1 - 1e-9, 0.9999, 1.0001, 1 + 1e-9, 1.004])
def test_a_printed_figure_is_on_its_own_side_of_the_printed_bound(limit, factor):
    figure, printed_bound = (float(text.replace(",", "")) for text in (beside(limit * factor, limit), bound(limit)[2:]))
    assert figure > printed_bound if factor > 1 else figure <= printed_bound
    assert (float(nearness(factor).text.removesuffix(" %")) > 100) == (factor > 1)


def test_a_limit_that_a_few_runs_pass_is_no_plain_pass(tractor):
    verdict = verdict_on(tractor, driving=[breaching("roll_back_m", 0.6, 0.5)] * 2 + [within("jerk_m_s3", 6, 12)] * 998)
    rows = rows_of(findings_table("pi", verdict))
    assert verdict.passed and rows["roll-back, m"] == ["≤ 0.5", "0.6", "tolerated in 2 runs", "120 %", "2", "< 1 %"]
    assert rows["jerk, m/s³"] == ["≤ 12", "6", "pass", "50 %", "998", "40 %"]
    assert rows["speed in neutral, km/h"][1:3] == ["–", "not exercised"]
    assert not [title for title in rows if "MSE" in title]


def test_a_small_campaign_states_its_weaker_bound(tractor):
    verdict = verdict_on(tractor, driving=[Metrics()] * 56)
    opening = Opening.of(qualification(pi=verdict), ["pi"])
    text = " ".join(opening.lines)
    assert opening.headline == "pi: PASS" and "0 of 59 random runs" in text and "not of a machine in service" in text
    assert "at most 4.95 % of such runs: a weaker bound than the required 1 %" in text
    assert re.search(r"on 2\d+-\d\d-\d\d", text)
    assert rows_of(findings_table("pi", verdict))["failing runs, % at most with 95 % confidence"][2] != "pass"


@pytest.mark.parametrize(
    ("passing", "judged", "headline", "recommendation"),
    [
        (["pi", "ann"], ["pi"], "pi: PASS", "Recommended: pi,"),
        (["pi", "ann"], ["ann"], "ann: PASS", "Recommended: pi,"),
        (["ann"], ["ann"], "ann: PASS", "Recommended: ann, the simplest controller here that passes. pi fails."),
        (["pi"], ["ann"], "ann: FAIL", "Recommended instead: pi,"),
        (["pi"], ["pi", "ann"], "ann: FAIL", "Recommended instead: pi,"),
        ([], ["ann"], "ann: FAIL", "No controller is recommended: pi fails too."),
    ],
)
def test_the_verdict_and_the_recommendation_agree(tractor, passing, judged, headline, recommendation):
    failing = [Metrics(failure="stalled")]
    verdicts = {name: verdict_on(tractor, duty=[] if name in passing else failing) for name in ("pi", "ann")}
    opening = Opening.of(qualification(**verdicts), judged)
    assert opening.headline == headline and any(line.startswith(recommendation) for line in opening.lines)


def test_a_study_whose_check_failed_recommends_nothing(tractor):
    heading = dict(qualification(pi=verdict_on(tractor)))
    opening = Opening.of(Study(**heading, checks_passed=False, rows=[]), ["pi"])
    assert opening.headline == "pi: FAIL" and "Recommended" not in " ".join(opening.lines)


def test_the_search_fails_only_safety_and_gives_its_replays(tractor):
    verdict = verdict_on(tractor, search=[breaching("roll_back_m", 0.6, 0.5), breaching("drives_off", 2, 0.5)])
    assert list(rows_of(search_table("pi", verdict)).values()) == [
        ["≤ 0.5", "2", "FAIL in 1 run", "replay search:1"],
        ["≤ 0.5", "0.6", "beyond in 1 run", "replay search:0"],
    ]


def test_a_failed_check_is_named_with_its_scenario_and_limit():
    def row(scenario, difference):
        checks = {"c_vs_python_share_of_range": Check.of(difference, 0.01)}
        return CheckedRow(
            controller="mpc", scenario=scenario, metrics=Metrics(), timing=Timing("port", ""), checks=checks
        )

    assert failed_checks([row("hill", 1e-6), row("draught", 0.0185)]) == [
        "CHECK FAILED for mpc on draught. C against Python, share of range: 0.0185, where the limit is 0.01."
    ]
    assert checks_in_brief([row("hill", 1e-6)]).startswith("All 1 checks")
    many = checks_in_brief([row("hill", 1e-6), *[row("draught", 0.0185)] * 30])
    assert many.startswith("30 of 31 checks failed") and len(many.splitlines()) == 2


def printed(capsys, *tables):
    print_tables(*tables)
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("failing", [1, 6, 40])
def test_the_terminals_verdict_is_short_and_keeps_what_failed(tractor, capsys, failing):
    runs = [replace(breaching(key, 1e4, 0.5), machine_limit="too steep") for key in list(REQUIREMENTS)[:failing]]
    verdict = replace(verdict_on(tractor, driving=runs), scorecard=dict.fromkeys(FIGURES, 0.000123))
    opening, tables = verdict_in_brief(qualification(**dict.fromkeys(tractor.controllers, verdict)), ["ann"])
    lines = [*opening.splitlines(), *printed(capsys, *tables)]
    assert lines[0] == "ann: FAIL" and len(lines) <= 52 and max(map(len, lines)) <= 100
    shown = sum("FAIL in 1 run" in line for line in lines)
    assert shown == min(failing, 10) and f"more: {failing - shown} failed" in "".join(lines)
    assert "limit of the machine" in "".join(lines) and "Pedal to motion" in "".join(lines)


def test_one_run_shows_what_came_near_its_bound_within_100_columns(capsys):
    outcomes = {key: Outcome("pass", 0.01, 30, 0.5) for key in REQUIREMENTS}
    outcomes |= {"roll_back_m": Outcome("fail", 1.0002, 1, 0.25), "unparked": Outcome("pass", 4, 5, 1)}
    outcomes["jerk_m_s3"] = Outcome("not exercised", None, 12, 0)
    metrics = Metrics(mse=1, distance_m=12, requirements=outcomes, breached=("roll_back_m",), supervisor="stopped")
    table = run_table(Row(controller="ann", scenario="a long path/" * 20, metrics=metrics, timing=None))
    assert list(rows_of(table).values()) == [
        ["≤ 1", "1.0002", "FAIL", "100.02 %", "25 %"],
        ["≤ 5", "4", "pass", "80 %", "100 %"],
    ]
    lines = printed(capsys, table)
    assert max(map(len, lines)) <= 100 and "1 were not exercised" in "".join(lines) and "MSE" not in "".join(lines)


def test_eco_mode_is_compared_in_fuel():
    rows = [
        Row(
            controller="pi", scenario=name, metrics=Metrics(fuel_l=litres, pump_energy_kj=9, distance_m=50), timing=None
        )
        for name, litres in (("part-load", 0.2), ("part-load-eco", 0.15))
    ]
    assert [cell.text for cell in vehicle_tables(rows)["eco"].rows[0][1:4]] == ["0.2", "0.15", "-25.0 %"]
