import numpy as np
import pytest

from swashplate.controller.design.mpc.bank import MpcSettings, design_mpc
from swashplate.controller.laws.mpc import Mpc
from swashplate.judge.metrics import score
from swashplate.plant.scenarios.scenario import from_breakpoints


@pytest.fixture(scope="module")
def mpc(paper):
    return Mpc(design_mpc(paper.design_basis, paper.settings.mpc))


def metrics_on(paper, mpc, name):
    scenario = paper.scenario(name)
    return score(paper.loop.run(mpc, scenario), scenario, paper.machine)


@pytest.mark.parametrize(("name", "mse", "overshoot"), [("deterministic", 0.0052, 10), ("stochastic", 0.0050, 12)])
def test_benchmark_targets(paper, mpc, name, mse, overshoot):
    metrics = metrics_on(paper, mpc, name)
    assert metrics.mse <= mse and metrics.max_overshoot_pct <= overshoot and metrics.max_effort <= 1


def test_no_offset_on_a_worn_pump(paper, mpc):
    assert metrics_on(paper, mpc, "worn").offset_pct < 0.01


def test_switching_models_makes_no_bump(paper, mpc):
    loads = np.tile(paper.families.nominal_loads(), (3, 1))
    sweep = from_breakpoints("sweep", np.array([0, 5, 205.0]), np.array([0.2, 0.2, 1.8]), loads)
    trace = paper.loop.run(mpc, sweep)
    assert set(trace["model_index"]) == set(range(9))
    assert np.abs(np.diff(trace.table("pump_cc", "motor_cc"), axis=0)).max() < 2
    assert np.abs(trace["ratio"] - trace["ratio_ref"]).max() < 0.015


@pytest.mark.parametrize(("given", "samples"), [({}, 50), ({"horizon_s": 1}, 20), ({"horizon": 12}, 12)])
def test_the_horizon_is_a_time_unless_it_is_given_in_samples(given, samples):
    assert MpcSettings(**given).horizon_samples(0.05) == samples
