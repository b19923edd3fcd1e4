"""A vehicle's envelope in Python, within which laws are designed, against the C that they then run in."""

import ctypes

import numpy as np
import pytest

from swashplate.common.compiler import HOST_LIBRARY, compile_c
from swashplate.controller.parameters.arithmetic import NUMBERS
from swashplate.controller.parameters.ramp import Ramped
from swashplate.pil.host import HostController
from swashplate.plant.signals import Command, Displacements, Measurement, Mode
from swashplate.plant.vehicle.ordinary import HOTTEST_C

PROBES = """
#include "quick_allocation.h"
#include "quick_authority.h"
#include "quick_ramp.h"

void allocate(const float *given, float *found)
{
    quick_command command = {.pump_cc = given[1], .motor_cc = given[2]};

    quick_allocation_displacements(given, &command);
    found[0] = command.pump_cc;
    found[1] = command.motor_cc;
}

void ramp(const float *given, float *found)
{
    quick_ramp state = {.speed_rpm = given[0], .step_rpm = given[1]};

    quick_ramp_step(&state, given[2], 0.0f, (quick_steps){1e9f, 1e9f}, (quick_steps){1.0f, 1.0f}, given[3]);
    found[0] = state.speed_rpm;
    found[1] = state.step_rpm;
}

void authority(const float *given, float *found)
{
    const quick_range range = quick_authority_range(given[0], given[1]);

    found[0] = range.min;
    found[1] = range.max;
}
"""
ENGINE_RPM = 1700.0


@pytest.fixture(scope="module")
def envelope(quick_forwarder):
    return quick_forwarder.project.stack.envelope


@pytest.fixture(scope="module")
def in_c(quick_forwarder):
    files = {name: text for name, text in quick_forwarder.library.files.items() if not name.startswith("board/")}
    code = ctypes.CDLL(str(compile_c(files | {"probes.c": PROBES}, HOST_LIBRARY)))

    def call(name, *given):
        found = (ctypes.c_float * 2)()
        code[name]((ctypes.c_float * len(given))(*given), found)
        return list(found)

    return call


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_allocations_agree_on_random_states(envelope, in_c, random):
    allocation = envelope.allocation
    for _ in range(2000):
        ratio = random.uniform(*allocation.ranges[0]) * random.choice([1, 0.002])
        motor_cc = random.uniform(*allocation.motor_cc)
        expected = in_c("allocate", ratio, 0, motor_cc)
        last = Displacements(expected[0], motor_cc)  # In C, the pump's rate is the supervisor's to limit.
        assert allocation.rate_limited([ratio], last, NUMBERS) == pytest.approx(expected, abs=1e-4)


def test_the_pump_makes_up_for_a_motor_that_lags(envelope):
    allocation = envelope.allocation
    last = allocation.displacements([2.0])
    issued = allocation.rate_limited([1.8], last, NUMBERS)
    assert issued.motor_cc == pytest.approx(last.motor_cc + allocation.motor_step_cc)
    assert issued.pump_cc < last.pump_cc and allocation.manipulated(issued) == pytest.approx([1.8])


def test_the_ramps_agree_through_random_demands(envelope, in_c, random):
    state, reversals = Ramped(0.0, 0.0), 0
    for _ in range(100):
        wanted_rpm, gearing = random.uniform(-2000, 2000) * random.choice([0, 0.05, 1]), random.uniform(1, 2)
        for _ in range(random.integers(1, 120)):
            after = envelope.ramp.step(state, wanted_rpm, gearing, NUMBERS)
            assert after == pytest.approx(in_c("ramp", *state, wanted_rpm, gearing), abs=1e-3)
            reversals += after.speed_rpm * state.speed_rpm < 0
            state = Ramped(*np.float32(after).tolist())
    assert reversals > 5


def test_the_authorities_agree_on_random_states(envelope, in_c, random):
    (whole,), knee = envelope.allocation.ranges, envelope.allocation.actuators.knee
    for _ in range(2000):
        ratio, leakage = random.uniform(*whole), random.uniform(-0.2, 0.2)
        expected = np.clip(envelope.authority.range(ratio, leakage, knee, NUMBERS), *whole)
        assert in_c("authority", ratio, leakage) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("first", "then"), [(0.2, 0.6), (0.6, 0.3), (-0.2, -0.6), (-0.6, -0.3), (1.1, 1.3)])
def test_a_law_gets_the_same_reference_and_bounds_while_no_limit_acts(quick_forwarder, envelope, first, then):
    """On a stand-in that follows its command at once, under a light load and with a steady engine."""
    observer, speeds = quick_forwarder.project.stack.records["observer"], [first * ENGINE_RPM]

    def measured(command, demand, count):
        (ratio,) = envelope.allocation.manipulated(command.displacements)
        motor_rpm = 0.97 * ratio * ENGINE_RPM
        accelerating_nm = observer.nm_per_rpm_step * (motor_rpm - speeds[-1])  # or it would be taken for a descent
        pressure_bar = 30.0 * np.sign(first) + accelerating_nm / (observer.nm_per_cc_bar * command.motor_cc)
        speeds.append(motor_rpm)
        # Or it would be taken for frozen. Not before the step: the sign of a rounding error would choose its jerk.
        pump_rpm = ENGINE_RPM + 1e-3 * (count % 2) * (count > 5)
        return Measurement(
            demand, pressure_bar, pump_rpm, motor_rpm, ENGINE_RPM, HOTTEST_C, sensor_count=count, demand_count=count
        )

    compiled = HostController(quick_forwarder.library, "mpc")  # pi may have gentler ramps
    command, memory = Command(*envelope.allocation.displacements([first / 0.97])), None
    compiled.reset(measured(command, first, 0), command)
    for count in range(1, 100):
        measurement = measured(command, first if count < 5 else then, count)
        now, memory = envelope.situation(
            measurement.ratio_ref, measurement.readings, ENGINE_RPM, command.displacements, memory
        )
        command = compiled.step(measurement)
        given = compiled.last_situation()
        assert command.mode == Mode.RUNNING
        assert [now.reference - now.sensed.ratio, *now.low, *now.high] == pytest.approx(
            [given.reference - given.ratio, *given.low, *given.high], abs=1e-5
        )
    assert command.ratio_target == pytest.approx(then, abs=1e-4)
