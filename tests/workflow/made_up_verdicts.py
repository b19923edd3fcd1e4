"""Verdicts on runs that were never simulated, so that no test rests on how well a controller does."""

from swashplate.controller.design.margins import Margin
from swashplate.judge.campaign.findings import confidence_of, judge
from swashplate.judge.campaign.settings import Requirements
from swashplate.judge.campaign.tallies import SEARCH, FamilyTally
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirement import Outcome
from swashplate.judge.requirements import bounds_of
from swashplate.workflow.results import Qualification

TRACKED = Metrics(mse=1, max_overshoot_pct=1, efficiency_pct=1, offset_pct=1, ripple_pct=1)


def within(key, figure, bound):
    return Metrics(judged={key: figure}, requirements={key: Outcome("pass", figure, bound, 0.4)})


def breaching(key, figure, bound):
    outcomes = {key: Outcome("fail", figure, bound, 0.4)}
    return Metrics(judged={key: figure}, requirements=outcomes, breached=(key,), breach="why")


def verdict_on(vehicle, requirements=None, damping_ratio=0.3, scores=None, **runs):
    """`runs` are metrics, by family. One sound run of each of the three tracking families comes on top."""
    requirements, tallies, replays = requirements or Requirements(), {}, {}
    for family, own in ({name: [TRACKED] for name in ("unseen", "worn", "stress")} | runs).items():
        tallies[family] = FamilyTally.of(family)
        for number, metrics in enumerate(own):
            tallies[family].add(f"{family}:{number}", metrics)
        replays |= {run: f"replay {run}" for run in tallies[family].notable_runs()}
    margins = [Margin("nominal", 1, damping_ratio, 1, 1)]
    findings = judge(requirements, bounds_of(vehicle.machine, vehicle.limits), tallies, margins, 1, scores)
    confidence, search = confidence_of(tallies, requirements.most_failing_pct), tallies.pop(SEARCH, None)
    return Verdict(all(each.passed for each in findings), findings, tallies, replays, margins, confidence, search)


def qualification(campaign=None, judged=(), **verdicts):
    recommended = next((name for name, each in verdicts.items() if each.passed), None)
    campaign = campaign or Campaign(0, {"unseen": 10**7}, verdicts, recommended, None)
    heading = {"project": "tractor", "build_id": "0" * 16, "comparison": None, "settings_id": "0", "relaxations": []}
    passed = all(campaign.verdicts[name].passed for name in judged)
    return Qualification(**heading, passed=passed, judged=judged, campaign=campaign)
