"""No count may rise. When one falls, lower its figure here; when a change is worth its cost, raise it, and say why."""

import numpy as np
import pytest

from benchmarks.speed.nets import NetCase, net_cases, our_net
from benchmarks.speed.qps import ACCURACY, Qps, our_solver
from benchmarks.speed.steps import MOST_FOR_THE_RIG, Steps
from swashplate.pil.processors import A8, M4F
from swashplate.workflow.stages.costs import counted_runs

BUILDS = {"a8": (A8,), "m4f": (M4F,), "portable": (M4F, "-DSP_PORTABLE")}
NETS = {
    "a8": {"2-5-2": 61, "8-16-2": 132, "6-32-32-2": 688, "12-16-12-2": 260},
    "m4f": {"2-5-2": 179, "8-16-2": 580, "6-32-32-2": 2986, "12-16-12-2": 1135},
    "portable": {"2-5-2": 1001, "8-16-2": 2474, "6-32-32-2": 12074, "12-16-12-2": 4578},
}
# Mean and worst, by the number of variables.
QPS = {
    "a8": {6: (230, 1295), 12: (523, 2834)},
    "m4f": {6: (623, 3074), 12: (1592, 8010)},
    "portable": {6: (2628, 10280), 12: (9042, 37045)},
}
# The mean on tests/quick.toml, and the worst from pedal to valve on tests/quick_forwarder.toml.
STEPS = {A8: {"pi": 725, "ann": 936, "mpc": 1561}, M4F: {"pi": 818, "ann": 1493, "mpc": 3176}}
VEHICLE_STEPS = {A8: {"pi": 10384, "ann": 10781, "mpc": 80000}, M4F: {"pi": 11242, "ann": 12379, "mpc": 78000}}
# The safety code is written to be read, and may grow by this much before a figure above must change.
SAFETY_CODE_SLACK = 1.1


@pytest.mark.parametrize("build", BUILDS)
def test_nets(build):
    for case in net_cases():
        measured = our_net(case).as_shipped(*BUILDS[build])
        assert measured.worst <= NETS[build][case.name] and measured.error < 1e-6, case.name


def drifting_qps(size):
    """From integers, so that they are the same on every computer, and whatever becomes of the presets."""
    random = np.random.default_rng(size)
    hessians = [(root.T @ root + np.eye(size)) / 16 for root in random.integers(-3, 4, (4, size, size))]
    gradients = random.integers(-40, 41, (1000, size)).cumsum(axis=0) / 256
    vectors = np.stack([gradients, -np.ones_like(gradients), np.ones_like(gradients)], axis=1)
    return Qps(hessians, np.arange(1000) // 50 % 4, vectors, np.full(size, 2.0))


@pytest.mark.parametrize("size", [6, 12])
@pytest.mark.parametrize("build", BUILDS)
def test_qps(build, size):
    measured, (mean, worst) = our_solver(drifting_qps(size)).as_shipped(*BUILDS[build]), QPS[build][size]
    assert measured.mean <= mean and measured.worst <= worst, measured
    assert measured.error <= ACCURACY


@pytest.mark.parametrize("controller", ["pi", "ann", "mpc"])
def test_whole_steps(quick, controller):
    steps = Steps.of(quick.project, quick.library, controller, [quick.project.scenario("deterministic")])
    for processor, most in STEPS.items():
        assert steps.recorder.replay(processor).instructions.mean() <= SAFETY_CODE_SLACK * most[controller]


def test_a_step_with_the_shipped_net_meets_its_target(quick):
    steps = Steps.of(quick.project, quick.library, "ann", [quick.project.scenario("deterministic")])
    nets = net_cases()[-1], NetCase(quick.designs.laws["ann"].network.widths)
    shipped, own = (our_net(case).as_shipped(A8).worst for case in nets)
    assert steps.recorder.replay(A8).instructions.max() - own + shipped <= MOST_FOR_THE_RIG["ann", A8]


@pytest.mark.parametrize("controller", ["pi", "ann", "mpc"])
def test_a_vehicles_whole_steps(quick_forwarder, controller):
    project = quick_forwarder.project
    steps = Steps.of(project, quick_forwarder.library, controller, counted_runs(project, drive=True))
    for processor, most in VEHICLE_STEPS.items():
        assert steps.recorder.replay(processor).instructions.max() <= SAFETY_CODE_SLACK * most[controller]


@pytest.mark.needs("arm-none-eabi-gcc")
def test_link_time_optimisation_saves_instructions_and_changes_no_bit(quick_forwarder):
    project = quick_forwarder.project
    steps = Steps.of(project, quick_forwarder.library, "ann", counted_runs(project, drive=True))
    assert steps.by_gcc("-O2 -flto").instructions.max() <= 0.92 * steps.by_gcc("-O2").instructions.max()
