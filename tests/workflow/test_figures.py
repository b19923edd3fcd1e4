from swashplate.judge.campaign.findings import FIGURES, judge
from swashplate.judge.campaign.settings import Requirements
from swashplate.judge.campaign.tallies import FamilyTally
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.metrics import Metrics
from swashplate.workflow.report import figures


def test_an_axis_between_two_powers_of_ten_has_labels():
    families = {family: FamilyTally.of(family) for _, family, _, _ in FIGURES.values()}
    for tally in families.values():
        for value in (0.018, 0.046):
            tally.add("run", Metrics(**dict.fromkeys(tally.metrics, value)))
    verdict = Verdict(True, judge(Requirements(), {}, families, []), families, {})
    panel = figures.distributions(Campaign(0, {}, {"ann": verdict}, None, None)).axes[-1]
    low, high = panel.get_xlim()
    assert panel.get_xscale() == "log" and sum(low < tick < high for tick in panel.get_xticks()) >= 2
