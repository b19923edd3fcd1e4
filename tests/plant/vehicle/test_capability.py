"""What a report and the judge take the machine to be able to do, against the simulated plant."""

import numpy as np
import pytest

from swashplate.common.settings import with_numbers
from swashplate.plant.vehicle.ordinary import life_ranges
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import load_project
from tests.plant.vehicle.open_loop import outputs_at, settled

STROKES = 80


@pytest.fixture(scope="module", params=["tractor", "forwarder", "telehandler"])
def vehicle(request):
    return load_project(request.param).machine


def steady_speeds(vehicle, **loads):
    """Over the pump's and motor's strokes, where the engine is within its limits and the relief valve shut."""
    engine, actuators, speeds = vehicle.sheet.engine, vehicle.plant.actuators, []
    for stroke in np.linspace(0, actuators.stroke_range.high, STROKES + 1)[1:]:
        point = settled(vehicle.plant, actuators.at_stroke(stroke), **{"engine_demand_rpm": engine.rated_rpm} | loads)
        if point.running and point.readings.pump_rpm <= engine.overspeed_rpm:
            speeds.append(outputs_at(point)["speed_kmh"])
    return speeds


def test_top_speed(vehicle):
    assert vehicle.capability.top_speed_kmh == pytest.approx(max(steady_speeds(vehicle)), rel=0.05)


@pytest.mark.parametrize("share", [0.15, 0.4, 0.7])
def test_the_plant_pulls_what_is_promised_and_not_much_more(vehicle, share):
    speed_kmh = share * vehicle.capability.top_speed_kmh
    pull_kn = vehicle.capability.spare_pull_n(speed_kmh) / 1000
    assert max(steady_speeds(vehicle, drawbar_kn=pull_kn)) > 0.93 * speed_kmh
    assert max(steady_speeds(vehicle, drawbar_kn=1.3 * pull_kn)) < speed_kmh


def test_gradeability(vehicle):
    slope_pct = vehicle.capability.steepest_climb_pct(1.0)
    assert max(steady_speeds(vehicle, slope_pct=slope_pct)) > 0.95
    assert max(steady_speeds(vehicle, slope_pct=1.25 * slope_pct), default=0) < 1


@pytest.mark.parametrize("share", [0.7, 1])
def test_the_engine_holds_the_steepest_safe_descent_and_no_much_steeper_one(vehicle, share):
    speed_kmh = share * vehicle.capability.top_speed_kmh
    slope_pct = vehicle.capability.steepest_descent_pct(speed_kmh)
    assert max(steady_speeds(vehicle, slope_pct=-slope_pct)) > 0.96 * speed_kmh
    assert max(steady_speeds(vehicle, slope_pct=-1.3 * slope_pct), default=0) < speed_kmh


@pytest.mark.parametrize(("slope_pct", "temperature_c"), [(15, 50), (-30, 90), (30, 0)])
def test_in_neutral_it_creeps_down_a_hill_a_little_slower_than_stated(vehicle, slope_pct, temperature_c):
    loads = {"slope_pct": slope_pct, "oil_temperature_c": temperature_c}
    point = settled(vehicle.plant, vehicle.plant.actuators.at_stroke(0), **loads)
    stated_kmh = vehicle.capability.under(**loads).creep_kmh
    assert 0.5 * stated_kmh < abs(outputs_at(point)["speed_kmh"]) < 1.05 * stated_kmh
    assert vehicle.capability.creep_kmh == 0


def drag_share(vehicle, temperature_c):
    """Of the unboosted torque, at the worst engine speed."""
    engine, shares = vehicle.sheet.engine, []
    for rpm, full_nm in zip(engine.speed_rpm, engine.torque_nm, strict=True):
        neutral = vehicle.plant.actuators.at_stroke(0)
        point = settled(vehicle.plant, neutral, engine_demand_rpm=rpm, oil_temperature_c=temperature_c)
        drag_nm = 9549.3 * outputs_at(point)["pump_power_kw"] / point.readings.pump_rpm
        shares.append(drag_nm / (engine.unboosted_pct / 100 * full_nm))
    return max(shares)


def test_every_preset_works_in_oil_of_minus_30(vehicle):
    assert life_ranges(vehicle.sheet, vehicle.plant)["oil_temperature_c"].low == -30
    assert drag_share(vehicle, -30) < 0.6


def test_in_its_coldest_oil_a_draggy_pump_takes_the_stated_share_of_the_unboosted_engine(tractor):
    vehicle = Vehicle(with_numbers(tractor.machine.sheet, {"losses.viscous_friction_pct": 10}))
    coldest_c = life_ranges(vehicle.sheet, vehicle.plant)["oil_temperature_c"].low
    assert coldest_c > -30
    assert drag_share(vehicle, coldest_c) == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("temperature_c", [-30, 10, 90])
def test_the_data_sheet_and_the_capability_give_the_plants_drag(vehicle, temperature_c):
    neutral = vehicle.plant.actuators.at_stroke(0)
    point = settled(vehicle.plant, neutral, engine_demand_rpm=1500, oil_temperature_c=temperature_c)
    rpm = point.readings.pump_rpm
    drag_nm = pytest.approx(9549.3 * outputs_at(point)["pump_power_kw"] / rpm, rel=0.01)
    assert vehicle.sheet.pump_drag_nm(rpm, temperature_c) == drag_nm
    assert vehicle.capability.under(oil_temperature_c=temperature_c).drag_nm(rpm) == drag_nm
