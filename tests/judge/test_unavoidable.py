"""Whom the drop is held against, as the parking brake first opens on a descent at a crawl."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import Playback
from swashplate.judge.judging import judge_run
from swashplate.plant.scenarios.scenario import from_speeds
from swashplate.plant.signals import Command
from swashplate.workflow.project.project import load_project

KEY = "crawl_above_demand_kmh"


def judged(slope_pct, pump_cc, afterward=()):
    tractor = load_project("tractor")
    loads = tractor.plant.load_values({"slope_pct": np.full(4, slope_pct), "oil_temperature_c": 90})
    kmh = np.array([0, 0, 0.3, 0.3])
    scenario = replace(
        from_speeds("drop", np.array([0, 1, 1, 4.0 if afterward else 2.0]), kmh, kmh / 11, loads), starts_parked=True
    )
    parked = Command(0.0, 42.4)._replace(parking_brake_request=1)
    commands = [parked] * 20 + [Command(pump_cc, 42.4)] * 45 + list(afterward)
    trace = tractor.loop.run(Playback(commands), scenario)
    return judge_run(trace, scenario, tractor.loop, lambda: Playback(commands))


@pytest.mark.parametrize(
    ("slope_pct", "pump_cc", "breached", "the_machines"),
    [(-50, 0, False, True), (-50, 10, True, True), (-10, 0, False, False), (-10, 6, True, False)],
)
def test_only_what_a_pump_in_neutral_gives_is_the_machines(slope_pct, pump_cc, breached, the_machines):
    metrics = judged(slope_pct, pump_cc)
    assert (KEY in metrics.breached) == breached
    assert ("parking brake opens too fast" in (metrics.machine_limit or "")) == the_machines


def test_that_limit_does_not_excuse_a_later_failure():
    assert "failure" in judged(-50, 0, afterward=[Command(np.nan, 42.4)] * 20).mishaps
