"""From the command to the swash plate, and from the shafts to the sensors, each effect against its closed form."""

import itertools

import numpy as np
import pytest

from swashplate.common.units import RPM
from swashplate.plant.simulate.trim import linearise
from swashplate.workflow.project.project import load_project
from tests.plant.vehicle.open_loop import IDEAL_VALVE, OpenLoop, settled, state_of

FULL = 42.4


def with_only(tractor, **swash):
    return tractor.plant.varied(IDEAL_VALVE | {f"swash.{key}": value for key, value in swash.items()})


@pytest.mark.parametrize(
    ("swash", "command", "stroke"),
    [
        ({"deadband_pct": 2}, 0.019, 0),
        ({"deadband_pct": 2}, 0.51, 0.5),
        ({"deadband_pct": 2, "threshold_error_pct": 2}, 0.039, 0),
        ({"deadband_pct": 2, "threshold_error_pct": 2}, -0.53, -0.5),
        ({"deadband_pct": 2, "threshold_error_pct": -2}, 0.49, 0.5),
        ({"deadband_pct": 2, "centre_error_pct": 1}, 0.52, 0.5),
        ({"deadband_pct": 2, "centre_error_pct": 1}, -0.50, -0.5),
        ({"forward_gain_error_pct": 5, "reverse_gain_error_pct": -4}, 0.5, 0.525),
        ({"forward_gain_error_pct": 5, "reverse_gain_error_pct": -4}, -0.5, -0.48),
        ({"forward_gain_error_pct": 5}, 1, 1),
    ],
)
def test_threshold_centre_and_gain(tractor, swash, command, stroke):
    point = settled(with_only(tractor, **swash), (command * FULL, FULL))
    assert state_of(point)["pump_stroke"] == pytest.approx(stroke, abs=1e-9)


def test_hysteresis_is_play_ahead_of_the_lag(tractor):
    machine = OpenLoop(settled(with_only(tractor, hysteresis_pct=4), (0, FULL)))
    up, within_the_play, _, down = (machine.hold((share * FULL, FULL), 3, 0.1) for share in (0.5, 0.465, 0.7, 0.5))
    assert down["pump_stroke"][-1] - up["pump_stroke"][-1] == pytest.approx(0.04, abs=1e-6)
    assert np.ptp(within_the_play["pump_stroke"]) < 1e-6


def mean_delay_s(run):
    """The area between a step and its response."""
    stroke = run["pump_stroke"]
    return np.trapezoid((stroke[-1] - stroke) / (stroke[-1] - stroke[0]), run["time_s"])


@pytest.mark.parametrize(
    ("dead_time_s", "temperature_c", "slowdown"),
    [(0, 50, 1), (0.05, 40, 1), (0.02, 15, 2), (0.02, -10, 3), (0, -30, 3)],
)
def test_dead_time_and_the_lag_and_stroke_time_in_cold_oil(tractor, dead_time_s, temperature_c, slowdown):
    plant = with_only(tractor, dead_time_s=dead_time_s).varied({"losses.viscous_friction_pct": 0})
    machine = OpenLoop(settled(plant, (0.1 * FULL, FULL), oil_temperature_c=temperature_c))
    small_step = machine.hold((0.15 * FULL, FULL), 3, 0.005)
    assert mean_delay_s(small_step) == pytest.approx(dead_time_s + 0.08 * slowdown, abs=5e-4)
    large_step = machine.hold((FULL, FULL), 0.4, 0.1)
    assert np.diff(large_step["pump_stroke"])[-1] / 0.1 == pytest.approx(1 / (0.7 * slowdown), rel=1e-4)


def test_the_motor_takes_its_stroke_time_over_its_travel(forwarder):
    run = OpenLoop(settled(forwarder.plant, (50, 160))).hold((50, 68), 0.4, 0.1)
    assert np.diff(run["motor_stroke"])[-1] / 0.1 == pytest.approx(-(1 - 68 / 160) / 1.0, rel=1e-4)


@pytest.mark.parametrize("command", [0.3, -0.3])
def test_pressure_pushes_the_swash_plate_back(tractor, command):
    point = settled(with_only(tractor, pushback_pct=4), (command * FULL, FULL), drawbar_kn=8)
    assert abs(point.readings.pressure_bar) > 170
    assert state_of(point)["pump_stroke"] == pytest.approx(
        command * (1 - 0.04 * abs(point.readings.pressure_bar) / 340)
    )


@pytest.mark.parametrize("pump_cc", [3, 30])
def test_speeds_are_sensed_a_tooth_a_filter_and_a_can_delay_late(tractor, pump_cc):
    plant = tractor.plant.varied({"sensors.speed_filter_s": 0.01, "sensors.engine_speed_delay_s": 0.04})
    point = settled(plant, (pump_cc, FULL))
    model = linearise(point)

    def steady_lag_s(true, sensed):
        """Behind a ramp."""
        true, sensed = map(plant.dynamics.states.index, (true, sensed))
        assert model.a[sensed, true] == pytest.approx(-model.a[sensed, sensed])
        assert model.c[:, sensed].max() == pytest.approx(1 / RPM)
        return 1 / model.a[sensed, true]

    tooth_s = 60 / point.readings.motor_rpm / 60
    assert steady_lag_s("motor_speed", "sensed_motor_speed") == pytest.approx(0.01 + tooth_s)
    assert steady_lag_s("pump_speed", "sensed_pump_speed") == pytest.approx(0.04)


@pytest.fixture(scope="module")
def road_gear():
    return load_project("telehandler").in_gear(2)


@pytest.mark.parametrize("name", ["tractor", "forwarder", "road_gear"])
def test_it_stands_still_in_neutral_on_the_level_with_any_ordinary_valve(request, name):
    project = request.getfixturevalue(name)
    keys = ["swash.threshold_error_pct", "swash.centre_error_pct", "swash.hysteresis_pct", "vehicle.backlash_deg"]
    ranges, (pump_cc, motor_cc) = project.settings.conditions.machine_ranges, project.plant.actuators.high
    for *ends, share in itertools.product(*(ranges[key] for key in keys), (0.15, -0.15)):
        plant = project.plant.varied(dict(zip(keys, ends, strict=True)))
        machine = OpenLoop(settled(plant, (share * pump_cc, motor_cc)))
        assert abs(machine.hold((0, motor_cc), 15)["speed_kmh"][0]) > 0.3
        run = machine.hold((0, motor_cc), 60, 1)
        assert np.abs(run["speed_kmh"]).sum() / 3.6 < 0.001, (ends, share)
