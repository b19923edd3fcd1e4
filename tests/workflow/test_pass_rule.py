"""What PASS means, on made-up runs."""

import pytest
from scipy.stats import binomtest

from swashplate.judge.campaign.settings import DrivingLimits, Requirements
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import REQUIREMENTS, SAFETY_KEYS
from swashplate.judge.scorecard import FIGURES
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import load_project
from tests.workflow.made_up_verdicts import breaching, verdict_on, within

JERKY = breaching("jerk_m_s3", 13, 12)
BY_THE_SHARE = ["failing_pct", "breach", "jerk_m_s3"]


def failed(verdict):
    keys = [each.key for each in verdict.findings if not each.passed]
    assert verdict.passed == (not keys)
    return keys


def driving(failing, runs):
    """With the three of the tracking families, so many runs."""
    return [JERKY] * failing + [Metrics()] * (runs - failing - 3)


@pytest.mark.parametrize(("failing", "runs"), [(0, 10), (0, 298), (0, 299), (1, 20), (38, 5000), (39, 5000), (7, 10)])
def test_the_bound_is_clopper_and_pearsons(tractor, failing, runs):
    verdict = verdict_on(tractor, driving=driving(failing, runs))
    test = binomtest(failing, runs, p=0.01, alternative="less")
    assert verdict.confidence.most_failing_pct == pytest.approx(100 * test.proportion_ci(0.95, "exact").high)
    assert verdict.confidence.shown == (test.pvalue <= 0.05)
    assert failed(verdict) == ([] if test.pvalue <= 0.05 or not failing else BY_THE_SHARE)


@pytest.mark.parametrize(("most_pct", "failing", "passes"), [(0, 0, True), (0, 1, False), (1, 4, True), (5, 35, True)])
def test_a_project_sets_the_share(tractor, most_pct, failing, passes):
    verdict = verdict_on(tractor, Requirements(most_failing_pct=most_pct), driving=driving(failing, 1000))
    assert failed(verdict) == ([] if passes else BY_THE_SHARE)


def test_a_duty_cycle_must_pass_outright(tractor):
    verdict = verdict_on(tractor, driving=driving(0, 1000), duty=[JERKY])
    assert failed(verdict) == ["failed_duties", "breach", "jerk_m_s3"] and verdict.confidence.runs == 1000


@pytest.mark.parametrize("family", ["driving", "search"])
@pytest.mark.parametrize("key", REQUIREMENTS)
def test_one_breach_fails_the_verdict_only_if_it_is_of_safety(tractor, key, family):
    runs = {"faults": driving(0, 500), family: [breaching(key, 9, 2)]}
    assert failed(verdict_on(tractor, **runs)) == (["unsafe_runs", key] if key in SAFETY_KEYS else [])


def test_the_search_is_no_part_of_the_share(tractor):
    verdict = verdict_on(tractor, driving=driving(0, 10), search=[JERKY] * 100)
    assert verdict.passed and (verdict.confidence.runs, verdict.confidence.failing_runs) == (10, 0)


def test_a_scenarios_own_bound_counts(tractor):
    assert verdict_on(tractor, duty=[within("roll_back_m", 3, 5)]).passed


def test_each_requirement_on_tracking_and_stability_can_fail(tractor):
    keys = Requirements.model_fields.keys() - DrivingLimits.model_fields.keys() - {"most_failing_pct"}
    assert failed(verdict_on(tractor, Requirements(**dict.fromkeys(keys, 1)))) == []
    assert failed(verdict_on(tractor, damping_ratio=-0.01)) == ["unstable_points"]
    for key in keys:
        strict = Requirements(**{key: 2 if "efficiency" in key or "margin" in key else 0.5})
        assert failed(verdict_on(tractor, strict)) == [key]


def test_each_figure_of_the_scorecard_can_be_required(tmp_path):
    text = find_project("tractor").read_text() + "".join(f"{key} = 2\n" for key in FIGURES)
    (tmp_path / "swashplate.toml").write_text(text)
    project = load_project(tmp_path)

    def missed(score):
        verdict = verdict_on(project, project.settings.requirements, scores=dict.fromkeys(FIGURES, score))
        return set(failed(verdict)) & FIGURES.keys()

    at_least = {"overload_kmh", "idle_overload_kmh", "descent_kmh", "least_push_pct", "held_push_pct"}
    assert [missed(score) for score in (2, 1, 3, None)] == [set(), at_least, FIGURES.keys() - at_least, set(FIGURES)]


def test_a_limit_of_the_machine_and_a_true_trip_are_not_held_against_the_controller(tractor):
    def after(**figures):
        return failed(verdict_on(tractor, driving=[Metrics(**figures)]))

    assert after(failure="stalled") == ["failing_pct", "failure"]
    assert after(failure="stalled", machine_limit="too heavy") == []
    assert after(supervisor="stopped", false_trip=True) == ["failing_pct", "supervisor"]
    assert after(supervisor="stopped") == []
