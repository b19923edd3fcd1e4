import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import Playback
from swashplate.controller.loop.trace import Trace
from swashplate.judge.metrics import score
from swashplate.plant.scenarios.scenario import from_breakpoints
from swashplate.plant.signals import Command


def scenario_of(paper, rows):
    times, ratios, *loads = np.array([(*row, 2000, 800)[:4] for row in rows], float).T
    return from_breakpoints("test", times, ratios, np.column_stack([*loads, 0 * times]))


def scored(paper, rows, errors):
    """Score a run whose ratio is its reference, but for the errors at some samples."""
    scenario = scenario_of(paper, rows)
    columns = paper.loop.run(Playback([]), scenario).columns
    columns["ratio"] = columns["ratio_ref"].copy()
    for samples, error in errors:
        columns["ratio"][samples] += error
    return score(Trace(columns, []), scenario, paper.machine)


def test_overshoot_is_a_share_of_the_step_within_five_seconds(paper):
    rows = [(0, 1.0), (2, 1.0), (2, 0.5), (10, 0.5)]
    metrics = scored(paper, rows, [(20, 0.5), (33, -0.1), (71, -0.3)])
    assert (metrics.max_overshoot_pct, metrics.peak_time_s) == pytest.approx((20, 1.3))
    assert metrics.mse == pytest.approx((0.25 + 0.01 + 0.09) / 100)


def test_overshoot_ends_when_the_reference_moves_and_ramps_have_none(paper):
    assert (
        scored(
            paper, [(0, 0.5), (1, 0.5), (1, 1), (2, 1), (4, 1.5), (9, 1.5)], [(25, 0.4), (45, 0.4)]
        ).max_overshoot_pct
        == 0
    )
    assert scored(paper, [(0, 0.5), (2, 1), (9, 1)], [(25, 0.4)]).max_overshoot_pct is None


def test_offset_and_ripple_come_from_a_holds_last_five_seconds(paper):
    metrics = scored(paper, [(0, 0.05), (15, 0.05), (30, 0.05)], [(249, 1), (slice(250, 300, 2), 0.004)])
    assert (metrics.offset_pct, metrics.ripple_pct) == pytest.approx((2, 4))


def test_effort_and_efficiency_in_a_steady_state(paper):
    scenario = scenario_of(paper, [(0, 0.20046875), (1, 0.20046875)])
    metrics = score(paper.loop.run(Playback([]), scenario), scenario, paper.machine)
    assert (metrics.mean_effort, metrics.max_effort) == pytest.approx(((50 / 147 + 1) / 2, 1))
    assert metrics.efficiency_pct == pytest.approx(100 * 0.97 * 0.92 * 160 / 50 * 0.20046875)


def test_a_stall_keeps_the_trace_and_names_the_time(paper):
    scenario = scenario_of(paper, [(0, 1), (2, 1), (2, 1, 0, 800), (9, 1, 0, 800)])
    trace = paper.loop.run(Playback([]), scenario)
    metrics = score(trace, scenario, paper.machine)
    assert metrics.failure == "the engine stalled at 2.1 s" and metrics.mse is None
    assert len(trace) == 21 and np.isfinite(trace.table(*trace.columns)).all()


def test_a_command_that_is_not_a_number_fails_the_run(paper):
    trace = paper.loop.run(Playback([Command(100, 160), Command(np.nan, 160)]), paper.scenario("deterministic"))
    assert str(trace.failure) == "the controller's command was not a number at 0.1 s"
    assert len(trace) == 1


def test_a_delayed_command_acts_one_sample_later(paper):
    trace = paper.loop.run(Playback([Command(100, 160)]), paper.scenario("stress:0"))
    assert trace["ratio"][1] == pytest.approx(0.2, abs=1e-7) and trace["ratio"][2] > 0.21
    assert np.std(trace["sensed_pump_rpm"] - trace["pump_rpm"]) == pytest.approx(5, rel=0.1)
