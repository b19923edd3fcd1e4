"""Data sheets drawn at random, with the proportions of real machines. All ranges are engineering estimates."""

import math
from typing import Any

import numpy as np
import tomlkit

from swashplate.plant.vehicle.data_sheet import GRAVITY

_SPEEDS, _TORQUES = (0.4, 0.6, 0.75, 1.0), (0.72, 1.0, 0.98, 0.83)  # of rated speed, and of peak torque
# By table and key: the value, and the chance of it.
_VARIANTS = {
    ("engine", "droop_pct"): (0, 0.5),
    ("sensors", "pressure"): (False, 0.3),
    ("sensors", "direction"): (False, 0.2),
    ("swash", "control"): ("force", 0.3),
    ("hydraulics", "motor_control"): ("two-position", 0.3),
    ("valves", "motor_unpowered"): ("smallest", 0.3),
    ("hydraulics", "motors"): (2, 0.2),
    ("hydraulics", "pump_drive_ratio"): (1.2, 0.2),
}
_CUTOFF_CHANCE, _CUTOFF_BELOW_BAR = 0.4, 30
_GEARBOX_CHANCE = 0.25


def random_project(number: int) -> str:
    """`usual_project`, with the hardware that machines are really built with."""
    document: Any = tomlkit.parse(usual_project(number))
    machine, random = document["machine"], np.random.default_rng([2026, number, 1]).random
    hydraulics = machine["hydraulics"]
    chosen = {place: value for place, (value, chance) in _VARIANTS.items() if random() < chance}
    if "motor_min_cc" not in hydraulics:
        chosen = {(table, key): value for (table, key), value in chosen.items() if not key.startswith("motor_")}
    # A pump that nothing else protects has a cut-off.
    if random() < _CUTOFF_CHANCE or ("sensors", "pressure") in chosen:
        chosen["hydraulics", "cutoff_bar"] = hydraulics["relief_bar"] - _CUTOFF_BELOW_BAR
    if random() < _GEARBOX_CHANCE:
        chosen["vehicle", "gear_ratios"] = [1, round(0.4 + 0.2 * random(), 2)]
    for (table, key), value in chosen.items():
        machine.setdefault(table, tomlkit.table())[key] = value
    for key in hydraulics.keys() & {"pump_max_cc", "motor_max_cc", "motor_min_cc"}:
        hydraulics[key] = round(
            hydraulics[key] / hydraulics.get("motors" if "motor" in key else "pump_drive_ratio", 1), 1
        )
    return str(tomlkit.dumps(document))


def usual_project(number: int) -> str:
    """From 2 to 30 t, with every sensor and proportional units. Every third has a fixed motor."""
    draw = np.random.default_rng([2026, number]).uniform
    mass_kg = 2000 * 15 ** draw(0, 1)
    size = mass_kg / 7000
    rated_rpm = round(2300 * size**-0.1 * draw(0.92, 1.08), -1)
    power_w = 70e3 * size**0.65 * draw(0.8, 1.3)
    peak_nm = power_w / (rated_rpm * math.pi / 30) / _TORQUES[-1]
    relief_bar = round(draw(340, 450), -1)
    nm_per_cc = relief_bar * 0.1 / (2 * math.pi)
    pump_cc = draw(1.1, 1.7) * peak_nm / nm_per_cc
    fixed = number % 3 == 0
    motor_cc = pump_cc * (draw(1.0, 1.2) if fixed else draw(1.1, 1.6))
    radius_m = 0.58 * size**0.15 * draw(0.9, 1.1)
    pull_n = (draw(0.4, 0.7) if fixed else draw(0.4, 0.9)) * mass_kg * GRAVITY
    smallest = "" if fixed else f"motor_min_cc = {motor_cc * draw(0.3, 0.5):.0f}"
    acceleration = draw(0.9, 1.6) * size**-0.15
    return f"""format_version = 1
name = "machine_{number}"

[machine]
model = "physical"

[machine.hydraulics]
pump_max_cc = {pump_cc:.0f}
motor_max_cc = {motor_cc:.0f}
{smallest}
relief_bar = {relief_bar:.0f}

[machine.engine]
speed_rpm = {[round(share * rated_rpm) for share in _SPEEDS]}
torque_nm = {[round(share * peak_nm) for share in _TORQUES]}
overspeed_rpm = {rated_rpm * draw(1.18, 1.28):.0f}
braking_pct = {draw(22, 35):.0f}
droop_pct = {draw(4, 7):.1f}

[machine.vehicle]
mass_kg = {mass_kg:.0f}
wheel_radius_m = {radius_m:.2f}
final_drive_ratio = {pull_n * radius_m / (nm_per_cc * motor_cc):.1f}
rolling_resistance = {draw(0.02, 0.06):.3f}
max_acceleration_m_s2 = {acceleration:.1f}
max_deceleration_m_s2 = {acceleration * draw(1.4, 2):.1f}

[machine.swash]
lag_s = {draw(0.04, 0.15):.3f}
pump_stroke_time_s = {draw(0.4, 1.3):.2f}
motor_stroke_time_s = {draw(0.7, 1.5):.2f}
hysteresis_pct = {draw(1, 4):.1f}

[requirements]
unseen_overshoot_pct = 10
worn_offset_pct = 0.5
worn_ripple_pct = 3
delay_margin_s = 0.05
"""
