import json
from dataclasses import replace

import numpy as np
import pytest

from swashplate import SwashplateError
from swashplate.controller.design.ann import episodes, pole_cost
from swashplate.controller.design.ann.episodes import Episodes
from swashplate.controller.design.ann.linear_law import net_margins, settled_loop
from swashplate.controller.design.ann.method import rig_method
from swashplate.controller.design.ann.objective import Objective, Priorities
from swashplate.controller.design.ann.pole_cost import PoleCost
from swashplate.controller.design.ann.selection import Validation, choose
from swashplate.controller.design.ann.training import TrainedAnn, train_ann
from swashplate.controller.design.margins import Margin
from swashplate.controller.design.operating_points import Point
from swashplate.controller.storage import design_json, load_design
from swashplate.judge.margins import measure_margin
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import from_breakpoints


def test_the_gradient_through_the_loop_against_differences(quick, monkeypatch):
    project, trained, random = quick.project, quick.designs.laws["ann"], np.random.default_rng(0)
    monkeypatch.setattr(episodes, "_TOLERANCE", 1e-10)
    objective = Objective(
        project.loop, trained.law, Priorities(), rig_method(project.design_basis).balance, project.settings.conditions
    )
    scenarios = [project.design_basis.curriculum.scenario(random, 8) for _ in range(12)]
    assert {scenario.delay_samples for scenario in scenarios} == {0, 1}
    _, rows = Episodes(objective, scenarios).gradients(trained.network, np.arange(12), 80, random)

    direction = random.normal(size=len(trained.network.weights))
    moved = (trained.network.with_weights(trained.network.weights + step * direction) for step in (1e-7, -1e-7))
    (_, up), (_, down) = map(Episodes(objective, scenarios).judge, moved)
    assert 2 * rows[:, 0].mean(axis=0) @ direction == pytest.approx((up - down) / 2e-7, rel=2e-3)


def test_the_same_seed_gives_the_same_net(quick):
    project = quick.project
    teacher, delay_s = quick.designs.controller("mpc"), project.settings.requirements.delay_margin_s or 0
    again, lessons = train_ann(project.loop, project.design_basis, teacher, project.settings.training, 1, delay_s)
    assert design_json(again) == design_json(quick.designs.laws["ann"])
    assert (quick.folder.path / "teacher/random-01.csv").read_text() == lessons[0].to_csv()


def test_the_gradient_of_the_poles_against_differences(quick, monkeypatch):
    chain, seeded = quick, np.random.default_rng
    monkeypatch.setattr(pole_cost, "_POINTS_PER_STEP", pole_cost._POINTS)
    trained = chain.designs.laws["ann"]
    basis = chain.project.design_basis
    poles = PoleCost(basis, rig_method(basis).poles, trained.law, 0.2, seeded(0))
    outputs = trained.network.outputs
    harsh = replace(trained.network, outputs=replace(outputs, spread=outputs.spread))
    excess, rows = poles.residuals(harsh, seeded(1))
    assert np.count_nonzero(excess) > 10

    direction = seeded(2).normal(size=len(trained.network.weights))
    moved = (harsh.with_weights(harsh.weights + step * direction) for step in (1e-7, -1e-7))
    up, down = (poles.residuals(network, seeded(1))[0] for network in moved)
    assert rows @ direction == pytest.approx((up - down) / 2e-7, rel=1e-3, abs=1e-5)


AMPLE, SHORT, UNSTABLE = (Margin("", 1.0, *figures) for figures in ((0.3, 0.1), (0.3, 0.05), (-0.1, 0.0)))


@pytest.mark.parametrize(
    ("margins", "chosen"),
    [
        ([AMPLE, AMPLE, AMPLE, AMPLE], 2),
        ([AMPLE, AMPLE, SHORT, AMPLE], 3),
        ([SHORT, AMPLE, UNSTABLE, SHORT], 3),
        ([UNSTABLE, AMPLE, UNSTABLE, UNSTABLE], 2),
    ],
)
def test_a_net_with_the_delay_margin_is_preferred_unless_it_validates_worse_than_the_imitation(margins, chosen):
    validations = [Validation(0, 0, 5.0), Validation(1, 0, 6.0), Validation(2, 0, 3.0), Validation(3, 0, 4.0)]
    assert choose(validations, lambda step: [AMPLE, margins[step]], 0.1) == chosen


@pytest.mark.parametrize("delay", [0, 1, 2, 3])
def test_the_linear_loop_tells_whether_the_real_one_settles(quick, delay):
    project, ann = quick.project, quick.designs.laws["ann"].controller()
    loads = project.families.nominal_loads()
    least = settled_loop(project.loop, ann, Point("", 0.6, loads, {})).least_damping(delay)
    hold = from_breakpoints("hold", np.array([0, 200.0]), np.full(2, 0.6), np.tile(loads, (2, 1)))
    ripple = np.ptp(project.loop.run(ann, replace(hold, delay_samples=delay))["ratio"][-100:])
    assert (least > 0) == (ripple < 1e-4)


def test_the_judge_finds_the_nets_exact_delay_margin_near_the_pumps_stop(quick):
    project, loads = quick.project, quick.project.families.nominal_loads()
    for point in (Point("", ratio, loads, {}) for ratio in (0.8, 0.96, 1.12)):
        (exact,) = net_margins(project.loop, [point], quick.designs.controller("ann"))
        measured = measure_margin(project.loop, HostController(quick.library, "ann").fork, point)
        assert measured.delay_margin_s == pytest.approx(exact.delay_margin_s, abs=0.06, rel=0.3)


def test_a_fractional_delay_lies_between_the_whole_ones(quick):
    project = quick.project
    linear = settled_loop(
        project.loop, quick.designs.controller("ann"), Point("", 0.6, project.families.nominal_loads(), {})
    )
    assert linear.least_damping(2 - 1e-9) == pytest.approx(linear.least_damping(2), abs=1e-6)


def test_the_papers_net_stops_six_epochs_after_its_best(quick):
    fit = quick.designs.laws["ann-paper"]
    validation = fit.mse_by_epoch["validation"]
    assert fit.network.widths == (2, 5, 2)
    assert len(validation) - 1 - np.argmin(validation) == 6


def test_a_stored_net_from_a_newer_release_is_refused(quick, tmp_path):
    content = json.loads((quick.folder.path / "controllers/ann.json").read_text())
    (tmp_path / "ann.json").write_text(json.dumps(content | {"format_version": 99}))
    with pytest.raises(SwashplateError, match="needs a newer Swashplate"):
        load_design(tmp_path / "ann.json", TrainedAnn)
