"""Whom a stall is held against. The controller here holds its first command."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import Playback
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.scenario import from_breakpoints
from swashplate.plant.signals import Command
from swashplate.plant.simulate.piecewise import Piecewise
from tests.firmware.programs import untrained


def stall(forwarder, load, value, rise_s, from_s=1, **changes):
    loads = forwarder.plant.load_values({"engine_demand_rpm": 900, load: np.array([0, 0, value, value])})
    scenario = from_breakpoints("stall", np.array([0, from_s, from_s + rise_s, 30]), np.full(4, 0.8), loads)
    scenario = replace(scenario, **changes)
    trace = forwarder.loop.run(Playback([]), scenario)
    assert trace.stalled and trace.failure.time_s > from_s
    return trace, judge_run(trace, scenario, forwarder.loop, lambda: Playback([]))


def stuck_from(onset_s):
    return {switches.SWASH_STUCK: Piecewise.held(np.array([0, onset_s]), np.array([[0.0], [1]]))}


@pytest.mark.parametrize(
    ("load", "value", "rise_s", "is_the_machines"),
    [("working_hydraulics_pct", 100, 0.1, True), ("drawbar_kn", 60, 20, False), ("slope_pct", 30, 10, False)],
)
def test_a_stall_is_the_machines_only_if_going_to_neutral_would_not_help(
    forwarder, load, value, rise_s, is_the_machines
):
    metrics = stall(forwarder, load, value, rise_s)[1]
    assert "stalled" in metrics.failure
    assert (f"{load} of {value}" in (metrics.machine_limit or "")) == is_the_machines == bool(metrics.machine_limit)


def test_swash_plates_that_stick_as_the_engine_sags_excuse_a_stall_that_was_being_averted():
    project, library = untrained("forwarder")
    loads = project.plant.load_values({"engine_demand_rpm": 900, "slope_pct": np.array([0, 0, 25, 25])})
    sound = from_breakpoints("climb", np.array([0, 1, 2, 10]), np.full(4, 0.8), loads)
    averted = project.loop.run(HostController(library, "mpc"), sound)
    sagging_s = averted["time_s"][np.argmax(averted["pump_rpm"] < 900 - project.machine.sheet.engine.droop_rpm)]
    scenario = replace(sound, switches=stuck_from(sagging_s + 0.05))
    trace = project.loop.run(HostController(library, "mpc"), scenario)
    assert trace.stalled and not averted.stalled
    assert "stuck" in judge_run(trace, scenario, project.loop, lambda: HostController(library, "mpc")).machine_limit


def test_stuck_swash_plates_excuse_only_a_stall_that_begins_after_they_stick(forwarder):
    trace, metrics = stall(forwarder, "slope_pct", 30, 10, switches=stuck_from(0.5))
    assert "stuck" in metrics.machine_limit
    for onset_s in (trace.failure.time_s - 0.1, trace.failure.time_s + 5):
        assert stall(forwarder, "slope_pct", 30, 10, switches=stuck_from(onset_s))[1].machine_limit is None


def test_what_came_before_an_excused_stall_is_still_judged(forwarder):
    faster_than_asked = Piecewise.constant(np.ones(1))
    metrics = stall(forwarder, "working_hydraulics_pct", 100, 0.1, from_s=5, speed_reference=faster_than_asked)[1]
    assert metrics.machine_limit and "speed_above_demand_kmh" in metrics.breached


def test_a_replay_goes_on_through_a_restart(forwarder):
    loads = forwarder.plant.load_values({"engine_demand_rpm": np.full(2, 1500)})
    scenario = from_breakpoints("restart", np.array([0, 2]), np.full(2, 0.1), loads)
    commands = [Command(15 + 0.1 * sample, 160) for sample in range(41)]
    restarted = replace(scenario, switches={switches.RESTART: switches.on_from(1, 0.05)})
    assert (np.diff(forwarder.loop.run(Playback(commands), restarted)["pump_cc"]) > 0).all()


def test_no_rescue_opens_the_parking_brake_while_the_ecu_is_away():
    project, library = untrained("forwarder")
    loads = project.plant.load_values({"engine_demand_rpm": 900, "oil_temperature_c": np.full(2, 20)})
    away = {switches.ECU_AWAY: switches.on_from(3, 2)}
    scenario = replace(from_breakpoints("away", np.array([0, 8]), np.full(2, 1.0), loads), switches=away)
    trace = project.loop.run(HostController(library, "mpc"), scenario)
    metrics = judge_run(trace, scenario, project.loop, HostController(library, "mpc").fork)
    assert trace.stalled and "while the ECU is away" in metrics.machine_limit
