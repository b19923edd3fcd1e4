from dataclasses import replace

import pytest

from swashplate.judge.campaign.findings import FIGURES, Finding, judge
from swashplate.judge.campaign.settings import Requirements
from swashplate.judge.campaign.tallies import FamilyTally
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.criteria import CRITERIA
from swashplate.judge.metrics import Metrics
from swashplate.pil.timing import Timing
from swashplate.workflow.report.result_tables import checks_in_brief, failed_checks, vehicle_tables
from swashplate.workflow.report.run_tables import run_tables
from swashplate.workflow.report.summary import Cell, print_tables
from swashplate.workflow.report.verdict_tables import brief_verdict, verdict_table
from swashplate.workflow.results import Check, CheckedRow, Row


def test_only_a_figure_with_a_requirement_passes_or_fails():
    findings = [Finding(str(limit), "", 2, limit, at_least=False, passed=limit != 1) for limit in (None, 1, 3)]
    campaign = Campaign(0, {}, {"pi": Verdict(False, findings, {}, {})}, None, None)
    assert [row[-1] for row in verdict_table(campaign).rows[1:]] == [Cell("2"), Cell("2 FAIL", False), Cell("2", True)]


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


@pytest.mark.parametrize("failing", [1, 20, 100])
def test_the_terminals_verdict_fits_and_keeps_what_failed(tractor, capsys, failing):
    families = {family: FamilyTally.of(family) for _, family, _, _ in FIGURES.values()}
    families["unseen"].beyond_the_machine = 1
    findings = judge(Requirements(unseen_mse_over_pi=1), tractor.limits, families, [])
    findings = [
        replace(each, value=0.000123, limit=1, passed=index < len(findings) - failing)
        for index, each in enumerate(findings)
    ]
    verdicts = dict.fromkeys(tractor.controllers, Verdict(False, findings, families, {}))
    lines = printed(capsys, brief_verdict(Campaign(0, {"unseen": 10**7}, verdicts, None, None)))
    closing_lines = 6  # a blank one, two each about the relaxations and the checks, and the report's path
    assert len(lines) + closing_lines <= 40 and max(map(len, lines)) <= 100
    shown = sum("0.000123 FAIL" in line for line in lines)
    unshown = min(failing, len(findings)) - shown
    assert (unshown == 0) == (failing <= 20)
    assert f"of which {unshown or 'none'} fail" in "".join(lines) and "limit of the machine" in "".join(lines)


def test_one_run_shows_each_figure_beside_its_limit_within_100_columns(tractor, capsys):
    metrics = Metrics(mse=1, distance_m=12, judged=dict.fromkeys(CRITERIA, 0.25), breached=("roll_back_m",))
    row = Row(controller="ann", scenario="a long path/" * 20, metrics=metrics, timing=None)
    lines = printed(capsys, *run_tables(row, tractor.limits | {"roll_back_m": 0.1}))
    assert max(map(len, lines)) <= 100
    assert [line.split() for line in lines if "FAIL" in line] == [["roll-back,", "m", "≤", "0.1", "0.25", "FAIL"]]


def test_eco_mode_is_compared_in_fuel():
    rows = [
        Row(
            controller="pi", scenario=name, metrics=Metrics(fuel_l=litres, pump_energy_kj=9, distance_m=50), timing=None
        )
        for name, litres in (("part-load", 0.2), ("part-load-eco", 0.15))
    ]
    assert [cell.text for cell in vehicle_tables(rows)["eco"].rows[0][1:4]] == ["0.2", "0.15", "-25.0 %"]
