"""Synthetic logs: of our own plant, and of a machine that is written apart from it."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.simulate import simulation
from swashplate.plant.simulate.piecewise import Piecewise
from swashplate.plant.simulate.trim import settle
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES
from swashplate.workflow.project.project import Project

Columns = dict[str, Array]
PERIOD_S = 0.02
_RANGES = {
    **{name: ends for name, ends in MACHINE_RANGES.items() if name not in ("mass", "swash.cold_slowdown")},
    "vehicle.rolling_resistance": (0.02, 0.07),
    "vehicle.tyre_damping": (0.04, 0.2),
    "swash.deadband_pct": (2, 6),
    "engine.droop_pct": (3, 8),
}
_FACTORS = {
    "vehicle.mass_kg": (0.7, 1.4),
    **dict.fromkeys(["swash.lag_s", "losses.laminar_leakage_pct", "losses.speed_leakage_pct"], (0.6, 2)),
    **dict.fromkeys(["losses.viscous_friction_pct", "losses.pressure_friction_pct"], (0.6, 2)),
    **dict.fromkeys(["swash.pump_stroke_time_s", "swash.motor_stroke_time_s"], (0.7, 1.6)),
}


def _sheet(project: Project) -> DataSheet:
    assert isinstance(project.settings.machine, DataSheet)
    return project.settings.machine


def lever_drive(project: Project, seed: int, duration_s: float = 120) -> tuple[Array, Array]:
    """Like the manual's test drive. Rows of pump_cc, motor_cc and the engine's set-point."""
    random, sheet = np.random.default_rng(seed), _sheet(project)
    time, points = 0.0, [(0.0, 0.0)]
    top = 1.5 if project.plant.actuators.has_variable_motor else 0.95

    def move(stroke: float, in_s: float, hold_s: float) -> None:
        nonlocal time
        points.extend([(time + in_s, stroke), (time + in_s + hold_s, stroke)])
        time += in_s + hold_s

    while time < duration_s:
        for sign in (1, -1):
            move(0, 0.1, 2)
            move(sign * 0.12, 3, 0.5)
            for stroke in (0.35, 0.6, 0.45, top, 0.7, 0.3, 0):
                stroke = sign * stroke * random.uniform(0.85, 1.05)
                change = abs(stroke - points[-1][1])
                move(stroke, 0.05 if change < 0.33 else 3 * change, random.uniform(1.7, 2.7))
    times = np.arange(0, duration_s, PERIOD_S)
    strokes = np.interp(times, *np.transpose(points))
    set_rpm = sheet.engine.rated_rpm * np.interp(times, [0.52 * duration_s, 0.52 * duration_s + 0.5], [0.9, 0.75])
    return times, np.column_stack([[project.plant.actuators.at_stroke(each) for each in strokes], set_rpm])


def random_machine(project: Project, seed: int) -> dict[str, float]:
    """Parameters of our plant, drawn evenly and not from the fit's prior."""
    random = np.random.default_rng(seed)
    own = project.plant.parameters
    values = {name: random.uniform(*ends) for name, ends in _RANGES.items()}
    values |= {name: own[name] * random.uniform(*ends) for name, ends in _FACTORS.items()}
    return values | {"swash.threshold_error_pct": 0}  # A fit gives the whole deadband.


def hills(times: Array, seed: int, steepest_pct: float = 6) -> Array:
    random = np.random.default_rng(seed)
    knots = np.cumsum(random.uniform(2, 12, 40))
    slopes_pct = np.repeat(random.uniform(-1, 1, 20) * steepest_pct, 2)
    return np.asarray(np.interp(times, [0, *knots], [0, *slopes_pct]))


def own_log(
    project: Project, truth: Mapping[str, float], times: Array, commands: Array, seed: int = 0, **loads: Array | float
) -> Columns:
    """Through the plant with the parameters of `truth`, and its sensors."""
    plant = project.plant.varied(truth)
    rows = plant.load_values({"engine_demand_rpm": commands[:, 2], **loads})
    machine = simulation.start(
        "compiled", plant, settle(plant, commands[0], rows[0]).state, Piecewise.through(times, rows)
    )
    readings = []
    for command in commands.tolist():
        readings.append(machine.lagged)
        if not machine.advance(command, PERIOD_S):
            raise RuntimeError("the plant diverged")
    return _as_logged(times, commands, np.array(readings), plant.parameters["sensors.pressure_offset_bar"], seed)


def _as_logged(times: Array, commands: Array, readings: Array, offset_bar: float, seed: int) -> Columns:
    pressure, engine, motor = (readings + np.random.default_rng(seed).normal(0, 0.5, readings.shape)).T
    return {
        "time_s": times,
        **dict(zip(("pump_cc", "motor_cc", "engine_set_rpm"), commands.T, strict=True)),
        "motor_rpm": np.where(np.abs(readings[:, 2]) < 8, 0, np.round(2 * motor) / 2),
        "pump_rpm": np.round(2 * engine) / 2,
        "pressure_bar": np.round(4 * (pressure + offset_bar)) / 4,
    }


def other_log(
    project: Project, times: Array, commands: Array, mass_kg: float, seed: int = 0, slope_pct: Array | float = 0.0
) -> Columns:
    """A machine of the same sizes that shares no equation with the plant: one pressure, a true dead time, a
    second-order swash plate, turbulent leakage, Stribeck friction, no turbocharger and no neutral valve."""
    sheet = _sheet(project)
    step_s = 0.001
    substeps = round(PERIOD_S / step_s)
    hydraulics, body = sheet.hydraulics, sheet.vehicle
    pump_size, motor_size = (cc * 1e-6 / math.tau for cc in (hydraulics.pump_max_cc, hydraulics.motor_max_cc))
    lever = body.wheel_radius_m / body.final_drive_ratio
    inertia = mass_kg * lever**2
    rated = sheet.engine.rated_rpm * math.tau / 60
    peak_nm = max(sheet.engine.torque_nm)
    tyres = inertia * (math.tau * 2.1) ** 2
    play = math.radians(0.6) * body.final_drive_ratio
    stiffness, relief = 560e6 / (10 * hydraulics.pump_max_cc * 1e-6), hydraulics.relief_bar * 1e5
    shares = commands[:, :2] / [hydraulics.pump_max_cc, hydraulics.motor_max_cc]
    late = np.repeat(shares, substeps, axis=0)[np.maximum(np.arange(len(times) * substeps) - 30, 0)].tolist()
    grades = (np.broadcast_to(slope_pct, times.shape) / 100).tolist()
    set_speeds = (commands[:, 2] * math.tau / 60).tolist()
    pressure = motor = vehicle = twist = spool = pump = pump_rate = sensed = torque = 0.0
    engine, motor_spool, motor_share, readings = set_speeds[0], 1.0, 1.0, []
    for index, (pump_command, motor_command) in enumerate(late):
        sample = index // substeps
        if index % substeps == 0:
            readings.append((pressure / 1e5, engine * 60 / math.tau, sensed * 60 / math.tau))
        spool = min(max(spool, pump_command - 0.012), pump_command + 0.012)
        motor_spool = min(max(motor_spool, motor_command - 0.012), motor_command + 0.012)
        wanted = min(max(spool - 0.04, 0) * 1.07, 1) + max(min(spool + 0.03, 0) * 1.01, -1)
        wanted -= 0.02 * pressure / relief * abs(pump)
        pump_rate += step_s * 60 * ((wanted - pump) / 0.12 - pump_rate)
        pump += step_s * min(max(pump_rate, -1), 1)
        motor_share += step_s * min(max((motor_spool - motor_share) / 0.15, -0.45), 0.45)
        load = pressure / 3e7
        leakage = pump_size * rated * (0.05 * load + 0.012 * load / math.sqrt(abs(load) + 0.02))
        relieved = math.copysign(max(abs(pressure) - relief, 0), pressure) / relief * 15 * pump_size * rated
        flow = pump * pump_size * engine - motor_share * motor_size * motor - leakage - relieved
        pressure += step_s * stiffness * flow
        ideal = motor_share * motor_size * pressure
        rubbing = abs(ideal) * (0.03 + 0.08 * math.exp(-abs(motor) / 15)) + motor_size * 2e5
        friction = rubbing * math.tanh(motor / 0.8) + motor_size * 8e5 * motor / rated
        wound = twist - min(max(twist, -play), play)
        shaft = tyres * (wound + 0.015 * (motor - vehicle)) if wound else 0.0
        motor += step_s * (ideal - friction - shaft) / (0.08 * inertia)
        road = mass_kg * 9.81 * lever * (0.035 * math.tanh(vehicle / 0.5) + grades[sample])
        vehicle += step_s * (shaft - road) / (0.92 * inertia)
        twist += step_s * (motor - vehicle)
        governed = min(max((set_speeds[sample] - engine) / (0.06 * rated), -0.35), 0.9) * peak_nm
        torque += step_s * (governed - torque) / 0.1
        engine += (
            step_s * (torque - pump_size * (pump * pressure + 0.03 * abs(pressure) + 1e6)) / (1.3 * peak_nm / rated)
        )
        sensed += step_s * (motor - sensed) / 0.03
    return _as_logged(times, commands, np.array(readings), -4.0, seed)


def write_csv(path: Path, columns: Columns) -> Path:
    np.savetxt(path, np.column_stack(list(columns.values())), "%.10g", ",", header=",".join(columns), comments="")
    return path
