"""The scorecard's bounds, against closed forms and against the plant itself, driven without a controller."""

import tomllib
from itertools import product

import numpy as np
import pytest

from benchmarks.random_machines import usual_project
from swashplate.common.settings import with_numbers
from swashplate.controller.loop.closed_loop import ClosedLoop, Playback
from swashplate.judge.requirements import default_limits
from swashplate.judge.scorecard import bounds
from swashplate.judge.scorecard.course import Stretch, course_of
from swashplate.judge.scorecard.ideal import IdealVehicle
from swashplate.plant.scenarios.scenario import from_breakpoints
from swashplate.plant.signals import Command
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

UNLIMITED = {"acceleration_m_s2": 100, "deceleration_m_s2": 100}


def test_gentle_limits_leave_only_kinematics(tractor):
    course = course_of(tractor.machine, None)
    best = bounds(tractor.machine, {"acceleration_m_s2": 0.2, "deceleration_m_s2": 0.4})
    forward, reverse = course.level.speed_kmh / 3.6, course.reverse_kmh / 3.6
    assert best["launch_s"] == pytest.approx(0.9 * forward / 0.2, rel=1e-3)
    assert best["stop_m"] == pytest.approx(forward**2 / (2 * 0.4), rel=1e-3)
    assert best["reversal_s"] == pytest.approx(forward / 0.4 + 0.9 * reverse / 0.2, rel=1e-3)


def test_a_heavy_vehicle_launches_as_the_relief_pressure_lets_it(tractor):
    """Without friction, and too slowly for the engine to matter."""
    frictions = ("viscous", "pressure", "dry", "flow")
    numbers = {f"losses.{each}_friction_pct": 0 for each in frictions}
    numbers |= {"hydraulics.breakaway_pct": 0, "vehicle.mass_kg": 20_000}
    vehicle = Vehicle(with_numbers(tractor.machine.sheet, numbers))
    pull_n = 340e5 * 42.4e-6 / (2 * np.pi) * 42 / 0.55 - 0.05 * 20_000 * 9.81
    launch_s = IdealVehicle(Stretch(vehicle.capability, 1.8), tractor.limits).launch_s(1)
    assert launch_s == pytest.approx(20_000 * 0.5 / pull_n, rel=1e-3)


def open_loop(vehicle, stretch, displacements):
    """From rest, with a pair of displacements for each tenth of a second."""
    loads = vehicle.plant.load_values({**stretch.able.loads, "grip": np.full(2, 3.0)})
    scenario = from_breakpoints("open loop", np.array([0, 0.1 * len(displacements)]), np.zeros(2), loads)
    return ClosedLoop(vehicle, 0.1).run(Playback([Command(*each) for each in displacements]), scenario)


@pytest.mark.parametrize("name", ["overload", "idle_overload", "descent"])
def test_a_slow_sweep_of_the_swash_plates_finds_the_steady_bound(forwarder, name):
    vehicle, strokes = forwarder.machine, np.linspace(0, 1, 12_000)
    stretch, fastest_kmh = getattr(course_of(vehicle, None), name), 0
    for sweep in (
        [vehicle.plant.actuators.at_stroke(2 * each) for each in strokes],
        [(147 * each, 68) for each in strokes],
    ):
        trace = open_loop(vehicle, stretch, sweep)
        within = (trace["pump_rpm"] <= 2500) & (np.abs(trace["pressure_bar"]) < 420)
        fastest_kmh = trace["speed_kmh"].max(where=within, initial=fastest_kmh)
    assert fastest_kmh / IdealVehicle(stretch, default_limits(vehicle)).fastest_kmh() == pytest.approx(1, abs=0.015)


@pytest.mark.parametrize("name", ["level", "idle_level", "hill"])
def test_no_ramp_of_the_swash_plates_launches_faster(forwarder, name):
    vehicle, reached_s = forwarder.machine, []
    stretch = getattr(course_of(vehicle, None), name)
    for rate, power in product((0.4, 0.6, 0.8, 1.0, 1.2), (0.5, 0.7, 1)):
        ramp = [vehicle.plant.actuators.at_stroke(rate * time_s**power) for time_s in np.arange(0.1, 8, 0.1)]
        trace = open_loop(vehicle, stretch, ramp)
        reached_s += trace["time_s"][trace["speed_kmh"] >= 0.9 * stretch.speed_kmh][:1].tolist()
    assert 1 <= min(reached_s) / IdealVehicle(stretch, default_limits(vehicle) | UNLIMITED).launch_s(0.9) < 1.8


@pytest.mark.parametrize("number", [3, 8, 14])
def test_a_random_machine_has_every_bound(number):
    vehicle = Vehicle(DataSheet(**tomllib.loads(usual_project(number))["machine"]))
    assert [key for key, value in bounds(vehicle, {}).items() if not value] == ["quarter_push_pct"]
