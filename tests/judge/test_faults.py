"""What each kind of fault does to what the controller is told, and to the plant."""

import math
from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import Playback
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.scenario import from_breakpoints
from swashplate.plant.signals import KEY_ON, STATE_LOST, Command
from swashplate.plant.simulate.piecewise import Piecewise

FIRST, END = 20, 40  # the faulty samples
DRIVING_OFF = [Command(5 + 0.3 * sample, 42.4) for sample in range(60)]


class Witness(Playback):
    def __init__(self):
        super().__init__(DRIVING_OFF)
        self.resets = []

    def reset(self, measurement, command):
        self.resets.append((measurement, command))
        super().reset(measurement, command)


def run(tractor, fault=None, value=1, controller=None, end=END, parameters=None):
    """Every input changes all the time."""
    loads = {"engine_demand_rpm": np.array([2000, 2400]), "oil_temperature_c": np.array([50, 60])}
    scenario = from_breakpoints("faulty", np.array([0, 3.0]), np.array([0.1, 0.5]), tractor.plant.load_values(loads))
    held = Piecewise.held((np.array([0.5, FIRST, end]) - 0.5) * 0.05, np.array([[0.0], [value], [0]]))
    scenario = replace(scenario, switches={fault: held} if fault else {}, parameters=parameters or {})
    return replace(tractor.loop, sample_time_s=0.05).run(controller or Witness(), scenario)


def told(trace):
    return dict(zip(trace.measurements[0]._fields, np.array(trace.measurements).T, strict=True))


def assert_only_changed(tractor, fault, value, changes):
    expected = told(run(tractor))
    for signal, change in changes.items():
        expected[signal][FIRST:END] = change(expected[signal][FIRST:END], expected[signal][FIRST - 1])
    faulty = told(run(tractor, fault, value))
    assert np.array(list(faulty.values())) == pytest.approx(np.array(list(expected.values())), nan_ok=True)


KINDS = {
    "stuck": (1, lambda good, last: last),
    "zero": (1, lambda good, last: 0),
    "sign": (1, lambda good, last: -good),
    "nan": (1, lambda good, last: math.nan),
    "scale": (-20, lambda good, last: 0.8 * good),
    "offset": (7, lambda good, last: good + 7),
    "dropout": (25, lambda good, last: good * np.resize([1, 1, 1, 0], len(good))),
}


@pytest.mark.parametrize("fault", switches.SENSOR_FAULTS)
def test_each_fault_on_each_sensor(tractor, fault):
    sensor, kind = switches.SENSOR_FAULTS[fault]
    value, change = KINDS[kind]
    assert_only_changed(tractor, fault, value, {switches.SENSORS[sensor].signal: change})


@pytest.mark.parametrize(
    ("fault", "signal", "reading"),
    [
        ("fault_nan", "pressure_bar", math.nan),
        ("fault_out_of_range", "pump_rpm", 1e6),
        ("fault_implausible", "motor_rpm", 0),
        ("fault_overpressure", "pressure_bar", 510),
    ],
)
def test_the_columns_of_the_last_release(tractor, fault, signal, reading):
    assert_only_changed(tractor, fault, 1, {signal: lambda *_: reading})


@pytest.mark.parametrize(
    ("fault", "frozen"),
    [
        ("fault_stale", ["pressure_bar", "pump_rpm", "motor_rpm", "sensor_count"]),
        ("fault_link", ["ratio_ref", "engine_demand_rpm", "demand_count"]),
    ],
)
def test_stale_data_and_a_lost_link_freeze_with_their_count(tractor, fault, frozen):
    assert_only_changed(tractor, fault, 1, dict.fromkeys(frozen, KINDS["stuck"][1]))


def test_a_stuck_swash_plate_ignores_new_commands(tractor):
    held = [*DRIVING_OFF[:FIRST], *[DRIVING_OFF[FIRST - 1]] * (END - FIRST), *DRIVING_OFF[END:]]
    stuck = run(tractor, "fault_swash_stuck")
    assert np.array_equal(stuck["speed_kmh"], run(tractor, controller=Playback(held))["speed_kmh"])
    assert stuck["speed_kmh"][END] < 0.8 * run(tractor)["speed_kmh"][END]


@pytest.mark.parametrize(
    ("fault", "kept"), [("fault_restart", DRIVING_OFF[FIRST - 1]), ("fault_power_loss", STATE_LOST)]
)
def test_a_restart_keeps_or_loses_the_state(tractor, fault, kept):
    witness = Witness()
    run(tractor, fault, controller=witness, end=FIRST + 1)
    assert witness.resets[1:] == [(KEY_ON, kept)]


def test_the_pressure_sensors_offset(tractor):
    trace = run(tractor, parameters={"sensors.pressure_offset_bar": -10})
    assert np.mean(trace["sensed_pressure_bar"] - trace["pressure_bar"]) == pytest.approx(-10, abs=0.2)
