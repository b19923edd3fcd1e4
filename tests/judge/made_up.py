"""Traces of the tractor whose every column is written down, so that each figure has a known answer."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from swashplate.controller.loop.trace import Trace
from swashplate.judge.judging import judge_run
from swashplate.plant.scenarios.scenario import from_speeds
from swashplate.plant.signals import Readings
from swashplate.plant.simulate.piecewise import Piecewise, sample_times

PERIOD_S, DURATION_S = 0.05, 30.0
TIMES = sample_times(DURATION_S, PERIOD_S)


def through(*points):
    """Straight lines through (time, value)."""
    return np.interp(TIMES, *np.transpose(points))


def step(at_s, before, after):
    return np.where(at_s - 1e-9 > TIMES, before, after).astype(float)


def wave(amplitude, frequency_hz):
    return amplitude * np.sin(2 * np.pi * frequency_hz * TIMES)


FAULT = {"fault_pressure_zero": step(1, 0, 1)}
GLITCH = {"fault_pressure_nan": step(1, 0, 1) - step(1.05, 0, 1)}
STOP, GOOD_STOP = step(10, 7.2, 0), through((10, 7.2), (12, 0))


def judged(tractor, demand_kmh, speed_kmh, limits=None, sound=(STOP, GOOD_STOP), **columns):
    """`sound` is the demand and the speed of the same run without its faults."""
    trace, scenario = made_up(tractor, demand_kmh, speed_kmh, **columns)
    good = made_up(tractor, *sound)[0]
    loop = SimpleNamespace(machine=tractor.machine, sample_time_s=PERIOD_S, run=lambda *_: good)
    return judge_run(trace, replace(scenario, limits=limits or {}), loop, lambda: None)


def made_up(tractor, demand_kmh, speed_kmh, faults=None, **columns):
    """A trace and its scenario. The transmission drives while the vehicle gains speed, and brakes while it slows."""
    plant, rpm_per_kmh = tractor.plant, tractor.machine.sheet.vehicle.rpm_per_kmh
    loads = plant.named_loads(plant.load_values({"engine_demand_rpm": 2200}))
    speed = np.broadcast_to(speed_kmh, TIMES.shape)
    given = {
        **loads,
        **dict.fromkeys(["mode", "status", "service_brake_request", "parking_brake_request", "fuel_l_h"], 0),
        "engine_set_rpm": 0,
        "monitor_findings": 0,
        "failed_signals": 0,
        "wear_state": 0,
        "plant_leakage_l_min": 1,
        **dict.fromkeys(["pressure_bar", "peak_pressure_bar", "pump_cc", "motor_cc", "pump_power_kw"], 10),
        "time_s": TIMES,
        "speed_ref_kmh": demand_kmh,
        "ratio_ref": demand_kmh * rpm_per_kmh / 2200,
        "speed_kmh": speed,
        "pump_rpm": 2200,
        "motor_rpm": speed * rpm_per_kmh,
        "motor_power_kw": np.diff(speed**2, prepend=speed[0] ** 2),
        **columns,
    }
    given = {f"sensed_{name}": given[name] for name in Readings._fields} | given
    trace = Trace({name: np.broadcast_to(value, TIMES.shape).astype(float) for name, value in given.items()}, [])
    scenario = from_speeds("made up", TIMES, trace["speed_ref_kmh"], trace["ratio_ref"], trace.table(*plant.loads))
    switches = {name: Piecewise.held(TIMES, on[:, None]) for name, on in (faults or {}).items()}
    return trace, replace(scenario, switches=switches)
