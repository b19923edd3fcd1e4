"""The vehicle's hydraulic circuit against conservation laws and closed forms."""

import itertools
import math

import casadi as ca
import numpy as np
import pytest

from swashplate.common.settings import with_numbers
from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.signals import Actuation
from swashplate.plant.simulate.trim import linearise, trim
from swashplate.plant.vehicle import bench
from swashplate.plant.vehicle.calibration import calibrate
from swashplate.plant.vehicle.equations import FACTORS, STATES, Terms, vehicle_plant
from tests.plant.vehicle.open_loop import IDEAL_VALVE, LOSSLESS, OpenLoop, outputs_at, settled


@pytest.mark.parametrize(
    ("pump_cc", "loads"),
    [
        (90, {"slope_pct": 8}),
        (90, {"slope_pct": -16}),
        (-90, {"slope_pct": -8, "working_hydraulics_pct": 10}),
        (-90, {"slope_pct": 16, "payload_kg": 3000}),
        (60, {"service_brake_pct": 20, "grip": 0.12}),
        (40, {"parking_brake": 0.2}),
    ],
)
def test_energy_balances_in_every_quadrant(forwarder, pump_cc, loads):
    """What the engine gives in a transient is stored, does work or is lost; and no loss is negative."""
    plant, sheet, command = forwarder.plant, forwarder.machine.sheet, (pump_cc, 140, 0)
    machine = OpenLoop(settled(plant, (0.6 * pump_cc, 160), pump_wear=0.1, **loads))
    state = {name: ca.SX.sym(name) for name in STATES}
    terms = Terms(sheet, state, Actuation(*command), plant.named_loads(machine.loads), dict.fromkeys(FACTORS, 1))
    lines, wheels = ca.vertcat(terms.line_a, terms.line_b), terms.driveline
    losses = ca.vertcat(
        terms.pump_friction * terms.pump_speed,
        terms.motor_friction * terms.motor_speed,
        (terms.across + terms.bypassed) * terms.pressure,
        ca.dot(terms.to_case, lines),
        sheet.charge_pump_nm * terms.pump_speed - ca.dot(terms.charged, lines),
        wheels.parking_torque * terms.motor_speed,
        (wheels.road_torque - wheels.gravity_nm) * wheels.body_speed,
        wheels.shaft_torque * (terms.motor_speed - wheels.body_speed) - wheels.spring_torque * wheels.twist_rate,
    )
    work = terms.working_torque * terms.pump_speed + wheels.gravity_nm * wheels.body_speed
    net = terms.diesel.torque * terms.pump_speed - work - ca.sum1(losses)
    powers = ca.Function("powers", [ca.vertcat(*state.values())], [net, losses])

    run = machine.hold(command, 3, 0.001)
    oil = 1.47e-3 / (0.6 * 1.4e9) * (run["pressure_a"] ** 2 + run["pressure_b"] ** 2)
    rotating_kg, body_kg = 0.05 * 22000, 0.95 * 22000 + loads.get("payload_kg", 0)
    moving = (rotating_kg * run["motor_speed"] ** 2 + body_kg * run["body_speed"] ** 2) * (0.67 / 60) ** 2
    deflection_m = np.maximum(np.abs(run["twist"]) / 60 - math.radians(0.5), 0) * 0.67
    tyres = 0.95 * 22000 * (2 * math.pi * 2.5 * deflection_m) ** 2
    stored = (oil + moving + tyres + sheet.engine.inertia * run["pump_speed"] ** 2) / 2
    net, losses = (each.full() for each in powers(np.array([run[name] for name in STATES])))
    assert np.trapezoid(net[0], dx=0.001) == pytest.approx(stored[-1] - stored[0], rel=2e-3)
    assert losses.min() >= -1e-6
    assert np.sign(run["speed_kmh"][-1]) == np.sign(pump_cc)
    assert (run["motor_power_kw"][-1] < 0) == (pump_cc * loads.get("slope_pct", 0) < 0)


@pytest.mark.parametrize("pump_cc", [8, -12])
def test_a_blocked_wheel_holds_the_pressure_at_relief(tractor, pump_cc):
    point = settled(tractor.plant, (pump_cc, 42.4), drawbar_kn=1000)
    assert point.running and abs(point.readings.motor_rpm) < 0.1
    assert 340 < np.sign(pump_cc) * point.readings.pressure_bar < 340 * 1.02
    assert min(point.state[:2]) / BAR == pytest.approx(20, abs=1.5)


def test_steady_state_against_its_closed_form(forwarder):
    plant = forwarder.plant.varied(IDEAL_VALVE | LOSSLESS | {"losses.laminar_leakage_pct": 2})
    point = settled(plant, (147, 100), slope_pct=4, drawbar_kn=3, oil_temperature_c=40, payload_kg=2000)
    angle, pump, motor = math.atan(0.04), 147 * CC_PER_REV, 100 * CC_PER_REV
    pressure = (24000 * 9.81 * (math.sin(angle) + 0.05 * math.cos(angle)) + 3000) * 0.67 / 60 / motor
    engine_rpm = 1700 - (pump * pressure + 0.2 * pump * 20 * BAR) / 850 * 0.05 * 2000
    leak = 0.02 * (147 + 160) * CC_PER_REV * 2000 * RPM * point.state[0] / (300 * BAR) * 0.026 / (46e-6 * 870)
    assert point.readings == pytest.approx(
        [pressure / BAR, engine_rpm, (pump * engine_rpm * RPM - leak) / motor / RPM], rel=1e-6
    )


@pytest.mark.parametrize(("modulus_pct", "tyres_hz"), [(30, 30), (100, 30), (60, 2.5)])
def test_hoses_and_tyres_are_springs_in_series(tractor, modulus_pct, tyres_hz):
    given = {"hydraulics.effective_modulus_pct": modulus_pct, "vehicle.tyre_frequency_hz": tyres_hz}
    held_engine = {"engine.droop_pct": 1e-3, "engine.lag_s": 1e-5}
    plant = tractor.plant.varied(IDEAL_VALVE | LOSSLESS | held_engine | given)
    poles = np.linalg.eigvals(linearise(trim(plant, 0.5, plant.load_values({"drawbar_kn": 3}))).a)
    oil = modulus_pct / 100 * 1.4e9 / 0.424e-3 * (42.4 * CC_PER_REV) ** 2
    rotor, body = np.array([0.05, 0.95]) * 2500 * (0.55 / 42) ** 2
    tyres = body * (2 * math.pi * tyres_hz) ** 2
    slowest = math.sqrt(min(np.roots([rotor * body, -(rotor * tyres + body * (oil + tyres)), oil * tyres])))
    assert np.abs(poles[poles.imag > 1]).min() == pytest.approx(slowest, rel=5e-3)
    sheet = with_numbers(tractor.machine.sheet, given)
    assert 2 * math.pi * sheet.natural_frequency_hz == pytest.approx(slowest, rel=0.03)


def test_breakaway_takes_its_share_of_the_torque_at_a_crawl_and_none_at_speed(tractor):
    def lost_share(pump_cc):
        points = [
            settled(tractor.plant.varied(IDEAL_VALVE | LOSSLESS | {"hydraulics.breakaway_pct": pct}), (pump_cc, 42.4))
            for pct in (0, 15)
        ]
        return 1 - points[0].readings.pressure_bar / points[1].readings.pressure_bar, points[1].readings.motor_rpm

    for pump_cc, least, most in ((0.9, 0.14, 0.15), (40, 0, 0.002)):
        share, rpm = lost_share(pump_cc)
        assert share == pytest.approx(0.15 / (1 + (rpm / 200) ** 2), rel=1e-3) and least < share < most


@pytest.mark.parametrize("temperature_c", [-30, 0, 40, 55, 100])
def test_the_pumps_drag_follows_the_viscosity_in_warm_oil_and_its_logarithm_in_cold(forwarder, temperature_c):
    walther = np.polyfit(np.log([313.15, 373.15]), np.log(np.log(np.array([46, 6.8]) + 0.7)), 1)
    cst = np.exp(np.exp(np.polyval(walther, np.log(np.array([temperature_c, 55]) + 273.15)))) - 0.7
    unheated_pct, usual_pct = 1.5 * cst * 870e-6 / 0.026
    loss_pct = unheated_pct if temperature_c >= 55 else usual_pct + 0.7 * math.log1p((unheated_pct - usual_pct) / 0.7)
    plant = forwarder.plant.varied(LOSSLESS | {"losses.viscous_friction_pct": 1.5})
    point = settled(plant, (0, 160), oil_temperature_c=temperature_c, engine_demand_rpm=1300)
    full_nm, rpm = 147 * CC_PER_REV * 300 * BAR, point.readings.pump_rpm
    drag_nm = loss_pct / 100 * full_nm * rpm / 2000 + 0.2 * 147 * CC_PER_REV * 20 * BAR
    assert 1000 * outputs_at(point)["pump_power_kw"] / (rpm * RPM) == pytest.approx(drag_nm, rel=1e-6)


def test_compiled_integrator_follows_scipy_through_relief_and_reversals(tractor):
    point = settled(tractor.plant, (15, 42.4), engine_demand_rpm=2600, drawbar_kn=3)
    machines = [OpenLoop(point, name) for name in ("compiled", "Radau")]
    ours, theirs = (each.simulation for each in machines)
    peaks, sampled = [], []
    for pump_cc, samples in ((-42.4, 8), (25, 9), (0, 5)):
        for _ in range(samples):
            assert ours.advance((pump_cc, 42.4, 0), 0.1) and theirs.advance((pump_cc, 42.4, 0), 0.1)
            assert ours.readings.ratio == pytest.approx(theirs.readings.ratio, abs=1e-5)
            assert ours.peak_pressure_bar == pytest.approx(theirs.peak_pressure_bar, abs=5)
            peaks.append(ours.peak_pressure_bar)
            sampled.append(abs(ours.readings.pressure_bar))
    assert max(peaks) > 340
    assert max(np.array(peaks[1:]) - np.maximum(sampled[1:], sampled[:-1])) > 3


def test_the_bench_agrees_with_the_vehicle(forwarder):
    point = settled(forwarder.plant.varied(IDEAL_VALVE), (147, 100), drawbar_kn=10, oil_temperature_c=50)
    into, out = (outputs_at(point)[f"{unit}_power_kw"] for unit in ("pump", "motor"))
    at = {
        "speed_rpm": np.array([point.readings.pump_rpm]),
        "ratio_pct": np.array([68.0]),
        "load_bar": np.array([point.readings.pressure_bar]),
        "oil_temperature_c": 50,
    }
    assert bench.measure(forwarder.machine.sheet, at)["efficiency_pct"] == pytest.approx(100 * out / into, abs=0.05)


def test_calibration_recovers_a_known_machine(tractor, forwarder):
    table = bench.sweep(tractor.machine.sheet)
    found = calibrate(tractor.machine.sheet.model_copy(update={"losses": forwarder.machine.sheet.losses}), table)
    assert found.rmse_before_pct > 5 and found.worst_after_pct < 0.5
    assert found.losses.viscous_friction_pct == pytest.approx(
        tractor.machine.sheet.losses.viscous_friction_pct, rel=0.05
    )


def test_the_tractor_repeats_the_efficiency_papers_table_2(tractor, shared_data):
    inputs = np.loadtxt(shared_data / "efficiency/synthetic_hst.csv", delimiter=",", skiprows=1)[:, :3]
    scaled, factorial = (inputs - inputs.min(axis=0)) / np.ptp(inputs, axis=0), []
    for corner in itertools.product(*((0, mean, 1) for mean in scaled.mean(axis=0))):
        factorial.append(next(row for row in np.argsort(((scaled - corner) ** 2).sum(axis=1)) if row not in factorial))
    found = bench.measure(tractor.machine.sheet, dict(zip(bench.INPUTS, inputs[factorial].T, strict=True)))[
        "efficiency_pct"
    ]
    assert [found.min(), found.max(), found.mean(), found.std(ddof=1)] == pytest.approx(
        [8.41, 78.10, 48.49, 25.07], abs=2
    )


def test_other_numbers_give_the_other_machines_plant_without_a_new_compile(forwarder, monkeypatch):
    settled(forwarder.plant, (100, 160))
    monkeypatch.setattr("swashplate.common.kernel.compile_for_host", None)
    changes = {"vehicle.mass_kg": 30_000, "engine.torque_nm.1": 900, "oil.viscosity_40c_cst": 32}
    described = vehicle_plant(with_numbers(forwarder.machine.sheet, changes))
    as_designed, *others = (
        settled(plant, (100, 160)).readings for plant in (forwarder.plant, forwarder.plant.varied(changes), described)
    )
    assert others[0] == others[1] and others[0].pressure_bar > 1.2 * as_designed.pressure_bar
