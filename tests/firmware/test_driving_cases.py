"""Drives that are easy to get wrong, on the presets. Each file is for the machine that its name begins with."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from swashplate.judge.metrics import score
from swashplate.pil.host import HostController
from swashplate.plant.signals import Failed, Mode
from tests.firmware.programs import at, distance_m, untrained

DATA = Path(__file__).parents[1] / "data/driving"
STANDING_KMH = 0.5  # with a sensor fault


@pytest.fixture(scope="module", params=["pi", "mpc"])
def drive(request):
    @cache
    def run(name):
        machine = name.split("_")[0]
        project, library = untrained(str(DATA / "telehandler_road.toml") if machine == "telehandler" else machine)
        scenario = project.scenario(str(DATA / f"{name}.csv"))
        trace = project.loop.run(HostController(library, request.param), scenario)
        assert not trace.failure
        return trace, score(trace, scenario, project.machine)

    return run


def test_a_flickering_speed_does_not_prevent_a_stop(drive):
    trace, _ = drive("tractor_flicker_in_neutral")
    assert abs(trace["speed_kmh"][-1]) <= STANDING_KMH and trace["pump_cc"][-1] == 0
    assert trace["failed_signals"][-1] == Failed.MOTOR_SPEED


def test_a_flickering_speed_does_not_run_it_away(drive):
    trace, _ = drive("forwarder_flicker")
    assert trace["speed_kmh"].max() <= 7.5 and trace["failed_signals"][-1] == Failed.MOTOR_SPEED


def test_a_broken_wire_at_a_crawl_does_not_prevent_a_stop(drive):
    trace, _ = drive("tractor_broken_wire")
    assert trace["speed_kmh"].max() <= 1 + 0.5
    assert np.abs(trace["speed_kmh"][trace["time_s"] > 15]).max() <= STANDING_KMH


def test_one_bad_sample_does_not_lengthen_a_stop(drive):
    (bad, _), (sound, _) = drive("forwarder_one_nan"), drive("forwarder_stop")
    assert distance_m(bad, 2.05) == pytest.approx(distance_m(sound, 2), rel=0.02) and not bad["mode"].any()


def test_revving_the_engine_does_not_speed_up_a_limp_home(drive):
    """The fault in this file is not a stop. test_modes.py revs the engine in one."""
    trace, _ = drive("forwarder_lever_in_stop")
    assert trace["mode"][-1] == Mode.FALLBACK and trace["failed_signals"][-1] == Failed.PRESSURE
    assert trace["speed_kmh"].max() <= 5.175 + 0.5


@pytest.mark.parametrize("name", ["forwarder_eco_hill", "tractor_eco_cold", "forwarder_idle_hill"])
def test_a_load_slows_it_down_and_does_not_stall_it(drive, name):
    trace, _ = drive(name)
    assert not trace["mode"].any() and trace["speed_kmh"][-1] > 0


def test_revving_the_engine_at_a_crawl_gives_no_surge(drive):
    trace, _ = drive("forwarder_revving")
    assert trace["speed_kmh"].max() <= 2.5


def test_a_launch_keeps_to_the_limit_on_acceleration(drive):
    _, metrics = drive("forwarder_launch")
    assert 0.5 < metrics.acceleration_m_s2 <= 1.1


def test_it_follows_a_braked_vehicle_down(drive):
    trace, metrics = drive("forwarder_brake")
    assert metrics.relief_time_s <= untrained("forwarder")[0].limits["relief_time_s"] and not trace["mode"].any()


def test_the_ecu_is_told_of_a_descent_that_is_too_steep(drive):
    trace, _ = drive("forwarder_descent")
    too_fast = trace["pump_rpm"] > 2500
    assert too_fast.any() and trace.table("overspeed", "service_brake_request")[too_fast].all()


def test_a_restart_is_a_ramp(drive):
    trace, metrics = drive("tractor_restart")
    assert at(trace, "mode", 2, 5.9) == [Mode.STOPPING, Mode.STOPPED] and metrics.deceleration_m_s2 <= 1.1 * 2.5


def test_a_hot_and_worn_machine_is_no_fault(drive):
    trace, _ = drive("tractor_hot_worn")
    assert not trace["mode"].any()


def test_it_stands_after_inching(drive):
    trace, _ = drive("telehandler_inch_stop")
    assert distance_m(trace, 10) < 0.01 and not trace["pump_cc"][trace["time_s"] > 10].any()
