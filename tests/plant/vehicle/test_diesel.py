"""The engine against closed forms."""

import numpy as np
import pytest

from swashplate.common.units import RPM
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project_file import machine_of, parse_project
from tests.plant.vehicle.open_loop import LOSSLESS, OpenLoop, outputs_at, settled, state_of

NEUTRAL = (0, 42.4)
UNLOADED = LOSSLESS | {"hydraulics.charge_pump_pct": 0}


def friction_nm(rpm):
    return 0.3 * 150 * (0.4 + 0.6 * rpm / 2600)


def test_the_engine_lugs_along_its_curve_and_takes_a_commanded_set_point(tractor):
    slowed = settled(tractor.plant, (5, 42.4, 1200), engine_demand_rpm=2600)
    assert slowed.readings.pump_rpm == pytest.approx(1200, abs=25)
    point = settled(tractor.plant, (42.4, 42.4), engine_demand_rpm=2600, drawbar_kn=6)
    torque = outputs_at(point)["pump_power_kw"] * 1000 / state_of(point)["pump_speed"]
    assert 1600 < point.readings.pump_rpm < 2450
    assert torque == pytest.approx(np.interp(point.readings.pump_rpm, [1600, 2000, 2600], [150, 145, 125]), rel=1e-6)


def test_working_hydraulics_take_their_share_of_the_droop(tractor):
    point = settled(tractor.plant.varied(UNLOADED), NEUTRAL, engine_demand_rpm=2000, working_hydraulics_pct=60)
    assert point.readings.pump_rpm == pytest.approx(2000 - 0.6 * 0.05 * 2600)


@pytest.mark.parametrize(("turbo_lag_s", "unboosted_pct"), [(1, 55), (2, 55), (1, 100)])
def test_full_load_waits_for_the_turbocharger(tractor, turbo_lag_s, unboosted_pct):
    """The curve is flat, and the lever is far above the engine's speed, so that it asks for all the torque."""
    flat = {f"engine.torque_nm.{index}": 150 for index in range(4)}
    turbo = {"engine.turbo_lag_s": turbo_lag_s, "engine.unboosted_pct": unboosted_pct, "engine.lag_s": 1e-3}
    plant = tractor.plant.varied(UNLOADED | flat | turbo | {"engine_inertia": 10})
    run = OpenLoop(settled(plant, NEUTRAL, engine_demand_rpm=1100), engine_demand_rpm=2600).hold(NEUTRAL, 3, 0.25)
    torque = run["fuelled_torque"] - friction_nm(run["pump_speed"] / RPM)
    missing = (1 - unboosted_pct / 100) * np.exp(-run["time_s"] / turbo_lag_s)
    assert torque[1:] == pytest.approx(150 * (1 - missing[1:]), rel=2e-3)


def test_fuel_is_on_a_willans_line_through_the_data_sheets_point(tractor):
    def fuel_g_h(torque_nm):
        set_rpm = 2600 + 0.05 * 2600 * torque_nm / 150
        plant = tractor.plant.varied(UNLOADED)
        point = settled(plant, (*NEUTRAL, set_rpm), working_hydraulics_pct=100 * torque_nm / 150)
        assert point.readings.pump_rpm == pytest.approx(2600, abs=0.1)
        return 835 * outputs_at(point)["fuel_l_h"]

    at_rated_power = 230 * 125 * 2600 * RPM / 1000
    for torque_nm in (0, 60, 124.99):
        assert fuel_g_h(torque_nm) == pytest.approx(at_rated_power * (torque_nm + 45) / (125 + 45), rel=1e-4)


def test_an_engine_that_is_driven_burns_nothing_and_brakes_with_its_friction(forwarder):
    point = settled(forwarder.plant, (147, 100), slope_pct=-18, engine_demand_rpm=1200)
    rpm, outputs = point.readings.pump_rpm, outputs_at(point)
    assert outputs["fuel_l_h"] == pytest.approx(0, abs=1e-6)
    assert -1000 * outputs["pump_power_kw"] / (rpm * RPM) == pytest.approx(0.3 * 850 * (0.4 + 0.6 * rpm / 2000))


@pytest.mark.parametrize("speeds_rpm", [[2300, 2600], [2550, 2600]])
def test_the_default_set_points_are_on_a_curve_that_starts_near_rated_speed(speeds_rpm):
    text = PRESETS["tractor"].read_text(encoding="utf-8").replace("[1000, 1600, 2000, 2600]", str(speeds_rpm))
    settings = parse_project(text.replace("[115, 150, 145, 125]", "[130, 125]"))
    usual_rpm = machine_of(settings.machine).plant.loads["engine_demand_rpm"].default
    for rpm in (usual_rpm, *settings.conditions.load_ranges["engine_demand_rpm"]):
        assert speeds_rpm[0] <= rpm <= speeds_rpm[1]
