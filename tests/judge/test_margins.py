"""Margins measured on a running controller, against the exact poles of the same loop."""

import copy
import itertools
from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.design.operating_points import Point, holding
from swashplate.judge.margins import measure_margin
from swashplate.plant.signals import Command
from swashplate.plant.simulate.trim import linearise

PERIOD_S = 0.05


class Proportional:
    """Holds the motor's first speed, with a gain in cm³ for each rev/min."""

    def __init__(self, gain):
        self.gain = gain

    def reset(self, measurement, command):
        self.first_rpm, self.first = measurement.motor_rpm, command

    def step(self, measurement):
        pump_cc = self.first.pump_cc + self.gain * (self.first_rpm - measurement.motor_rpm)
        return Command(float(np.clip(pump_cc, self.first.pump_cc - 5, self.first.pump_cc + 5)), self.first.motor_cc)

    def fork(self):
        return copy.copy(self)


class Nudged(Proportional):
    """Without noise, even an unstable loop would rest at its equilibrium for a long time."""

    def step(self, measurement):
        command = super().step(measurement)
        return command._replace(pump_cc=command.pump_cc + 1e-3 * (measurement.sensor_count == 1))


class InFloat32(Nudged):
    def step(self, measurement):
        command = super().step(measurement._replace(motor_rpm=float(np.float32(measurement.motor_rpm))))
        return command._replace(pump_cc=float(np.float32(command.pump_cc)))


@pytest.fixture(scope="module")
def loop(tractor):
    return replace(tractor.loop, sample_time_s=PERIOD_S)


@pytest.fixture(scope="module")
def point(tractor):
    return Point("pulling", 0.5, tractor.plant.load_values({"drawbar_kn": 3}), {})


def exact_rates(loop, point, gain, delay_samples=0):
    """The poles in 1/s, with the delayed commands as further states."""
    model = linearise(loop.first_point(holding(loop, point)))
    whole, part = int(delay_samples), delay_samples % 1
    a, b = model.sampled(PERIOD_S)
    newer = model.sampled((1 - part) * PERIOD_S)[1][:, 0]
    size, unit = len(a), np.eye(len(a) + whole + 1)
    commands = [-gain * model.c[2] @ unit[:size], *unit[size:]]
    plant = a @ unit[:size] + np.outer(newer, commands[whole]) + np.outer(b[:, 0] - newer, commands[whole + 1])
    poles = np.linalg.eigvals(np.vstack([plant, *commands[:-1]])).astype(complex)
    return np.log(poles[np.abs(poles) > 0.01]) / PERIOD_S


def last_stable(tried, rates_at):
    return max(itertools.takewhile(lambda each: rates_at(each).real.max() < 0, tried))


@pytest.mark.parametrize("gain", [0.015, 0.02, 0.03])
def test_a_stable_loops_damping_and_margins(loop, point, gain):
    margin, rates = measure_margin(loop, lambda: Nudged(gain), point), exact_rates(loop, point, gain)
    gain_db = last_stable(np.arange(0, 12.1, 0.5), lambda db: exact_rates(loop, point, gain * 10 ** (db / 20)))
    delay = last_stable(np.arange(0, 10.1, 0.25), lambda samples: exact_rates(loop, point, gain, samples))
    assert margin.stable and margin.damping_ratio == pytest.approx(min(-rates.real / np.abs(rates)), rel=0.05)
    assert (margin.gain_margin_db, margin.delay_margin_s) == pytest.approx((gain_db, delay * PERIOD_S))
    assert 0 < gain_db < 12


@pytest.mark.parametrize("gain", [0.001, 0.003])
def test_rounding_is_not_taken_for_a_swing_of_a_gentle_controller(loop, point, gain):
    margin, rates = measure_margin(loop, lambda: InFloat32(gain), point), exact_rates(loop, point, gain)
    assert margin.damping_ratio == pytest.approx(min(-rates.real / np.abs(rates)), rel=0.15)


@pytest.mark.parametrize("gain", [0.05, 0.08])
def test_an_unstable_loops_growth_rate_and_frequency(loop, point, gain):
    margin, rates = measure_margin(loop, lambda: Nudged(gain), point), exact_rates(loop, point, gain)
    fastest = rates[rates.real.argmax()]
    assert fastest.real > 0 and not margin.stable
    assert margin.growth_per_s == pytest.approx(fastest.real, rel=0.05)
    assert margin.frequency_hz == pytest.approx(abs(fastest.imag) / 2 / np.pi, rel=0.02)
    assert (margin.delay_margin_s, margin.gain_margin_db) == (0, 0)
