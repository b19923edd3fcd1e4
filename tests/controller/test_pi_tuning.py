import pytest

from swashplate.controller.design.pi import tuning as pi_tuning
from swashplate.controller.design.pi.tuning import Cost, PiSettings, cost_of, trials, tune_pi
from swashplate.judge.judging import judge_run


@pytest.mark.parametrize(("given", "found"), [({}, (0.15, 0.8)), ({"kp": 0.07}, (0.07, 0.8))])
def test_the_search_finds_a_known_optimum_among_the_safe_settings(paper, monkeypatch, given, found):
    """The error is least at a large gain that has mishaps, and at a small integral gain that leaves an offset."""

    def cost(design, *_):
        return Cost(int(design.kp > 0.2), max(0.35 / design.ki_per_s, 0.5), design.ki_per_s - design.kp)

    monkeypatch.setattr(pi_tuning, "cost_of", cost)
    design = tune_pi(paper.loop, paper.design_basis, PiSettings(**given), judge_run)
    assert (design.kp, design.ki_per_s) == found


def test_tuning_removes_the_offset_that_a_small_integral_gain_leaves(paper):
    tuned, idle = (
        cost_of(
            tune_pi(paper.loop, paper.design_basis, settings, judge_run),
            paper.loop,
            paper.design_basis,
            trials(paper.design_basis),
            judge_run,
        )
        for settings in (PiSettings(kp=0.15, ramp_pct=50), PiSettings(kp=0.15, ki_per_s=0.01, ramp_pct=50))
    )
    assert (tuned.mishaps, tuned.offset_pct) == (0, 0.5) and idle.offset_pct > 3
