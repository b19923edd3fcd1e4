"""Tyres, backlash, grip and brakes, each against its closed form."""

import math
from dataclasses import replace

import numpy as np
import pytest

from swashplate.common.units import BAR, CC_PER_REV
from swashplate.judge.requirements import default_limits
from swashplate.plant.simulate.trim import linearise
from swashplate.plant.vehicle.vehicle import Vehicle
from tests.plant.vehicle.open_loop import LOSSLESS, OpenLoop, outputs_at, settled, state_of

FULL, WEIGHT_N, METRES_PER_RADIAN = 42.4, 2500 * 9.81, 0.55 / 42


def pull_n(point):
    """Of a lossless motor."""
    return point.readings.pressure_bar * BAR * FULL * CC_PER_REV / METRES_PER_RADIAN


@pytest.mark.parametrize(("frequency_hz", "payload_kg"), [(2.5, 0), (6, 0), (2.5, 1250)])
def test_the_body_rocks_on_held_wheels(tractor, frequency_hz, payload_kg):
    plant = tractor.plant.varied({"vehicle.tyre_frequency_hz": frequency_hz, "vehicle.rolling_resistance": 0})
    point = settled(plant, (0, FULL), parking_brake=1, slope_pct=10, payload_kg=payload_kg)
    poles = np.linalg.eigvals(linearise(point).a)
    pole, heavier = max(poles, key=lambda pole: pole.real / abs(pole)), 1 + payload_kg / (0.95 * 2500)
    assert abs(pole) == pytest.approx(2 * math.pi * frequency_hz / math.sqrt(heavier), rel=5e-3)
    assert -pole.real / abs(pole) == pytest.approx(0.08 / math.sqrt(heavier), rel=0.05)


@pytest.mark.parametrize("backlash_deg", [0, 2])
def test_a_reversal_of_the_torque_crosses_the_backlash(tractor, backlash_deg):
    plant = tractor.plant.varied({"vehicle.backlash_deg": backlash_deg})
    forward, reverse = (state_of(settled(plant, (pump_cc, FULL)))["twist"] / 42 for pump_cc in (10, -10))
    deflection_m = 0.05 * WEIGHT_N / (0.95 * 2500 * (2 * math.pi * 2.5) ** 2)
    assert forward - reverse == pytest.approx(math.radians(backlash_deg) + 2 * deflection_m / 0.55, rel=1e-5)


@pytest.mark.parametrize(
    ("loads", "factors", "expected_n"),
    [
        ({"service_brake_pct": 40}, {}, (0.05 + 0.4 * 0.5) * WEIGHT_N),
        ({"service_brake_pct": 40, "payload_kg": 1250}, {}, (0.05 + 0.4 * 0.5) * 1.5 * WEIGHT_N),
        ({"parking_brake": 0.5, "payload_kg": 1250}, {}, (0.05 * 1.5 + 0.5 * 0.6) * WEIGHT_N),
        ({"slope_pct": 20}, {"mass": 0.6}, 0.6 * WEIGHT_N * (0.2 + 0.05) / math.hypot(1, 0.2)),
    ],
)
def test_brakes_mass_and_payload_take_their_pull(tractor, loads, factors, expected_n):
    point = settled(tractor.plant.varied(LOSSLESS | factors), (8, FULL), **loads)
    assert pull_n(point) == pytest.approx(expected_n, rel=1e-5)


@pytest.mark.parametrize(("brake", "holds_pct"), [("parking_brake", 75), ("service_brake_pct", 50)])
def test_a_brake_holds_a_hill_up_to_its_force(tractor, brake, holds_pct):
    """The circuit leaks so much that it holds next to nothing."""
    plant = tractor.plant.varied(LOSSLESS | {"losses.laminar_leakage_pct": 4000, "vehicle.rolling_resistance": 0})
    applied = {brake: plant.loads[brake].valid.high, "grip": 2}
    held, slipping = (
        outputs_at(settled(plant, (0, FULL), slope_pct=share * holds_pct, **applied))["speed_kmh"]
        for share in (0.95, 1.05)
    )
    assert abs(held) < 0.002 and slipping < -0.5


@pytest.mark.parametrize("grip", [0.2, 0.4])
def test_spinning_wheels_pull_with_their_grip(tractor, grip):
    point = settled(tractor.plant.varied(LOSSLESS), (10, FULL), drawbar_kn=100, grip=grip)
    assert point.readings.motor_rpm > 300 and abs(outputs_at(point)["speed_kmh"]) < 0.01
    assert pull_n(point) == pytest.approx(grip * WEIGHT_N, rel=0.025)


@pytest.mark.parametrize("tyres_hz", [2.5, 6])
@pytest.mark.parametrize("brake", [{"service_brake_pct": 100}, {"parking_brake": 1}])
def test_brakes_and_transmission_together_slow_it_by_no_more_than_the_grip(tractor, brake, tyres_hz):
    plant = tractor.plant.varied({"vehicle.tyre_frequency_hz": tyres_hz})
    run = OpenLoop(settled(plant, (FULL, FULL), engine_demand_rpm=2600, grip=0.2), **brake).hold((0, FULL), 1, 0.25)
    slowing_g = -np.diff(run["speed_kmh"]) / 3.6 / 0.25 / 9.81
    assert slowing_g[-1] == pytest.approx((0.2 + 0.05) / 0.95, rel=0.04)


def test_the_motors_speed_limit_caps_the_top_speed(forwarder):
    able = forwarder.machine.capability
    assert able.sheet.motor_max_rpm == pytest.approx(2500 * 147 / 68)
    hydraulics = able.sheet.hydraulics.model_copy(update={"motor_max_rpm": 2000})
    limited = replace(able, sheet=able.sheet.model_copy(update={"hydraulics": hydraulics}))
    assert limited.top_speed_kmh == pytest.approx(2000 / 60 * 2 * math.pi * 0.67 * 60 / 1000)
    assert default_limits(Vehicle(limited.sheet))["most_motor_rpm"] == 2000
