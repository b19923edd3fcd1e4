"""A virtual test bench: a vehicle's transmission in steady states."""

from collections.abc import Mapping
from itertools import product

import casadi as ca
import numpy as np

from swashplate.common.units import BAR, RPM, Array
from swashplate.plant.model import TEMPERATURE
from swashplate.plant.signals import Actuation

from .data_sheet import DataSheet
from .equations import FACTORS, Terms, states_of, vehicle_loads

INPUTS = ("speed_rpm", "ratio_pct", "load_bar")
EFFICIENCY, LEAKAGE = "efficiency_pct", "leakage_l_min"
_NEVER_REACHED_BAR = 1e4


def measure(sheet: DataSheet, points: Mapping[str, Array]) -> dict[str, Array]:
    """Steady efficiency and leakage, with the shaft driven at `speed_rpm`, the motor braked to `load_bar` and the
    relief valve shut. `ratio_pct` is the ratio of the displacements, as a share of its largest."""
    hydraulics = sheet.hydraulics
    shut = sheet.model_copy(update={"hydraulics": hydraulics.model_copy(update={"relief_bar": _NEVER_REACHED_BAR})})
    speed, share, load = (np.asarray(points[name], float) for name in INPUTS)
    geometric = share / 100 * hydraulics.motor_max_cc / hydraulics.smallest_motor_cc
    charge = hydraulics.charge_bar * BAR
    held = {
        "pressure_a": charge + load * BAR,
        "pump_speed": speed * RPM,
        "pump_stroke": np.minimum(geometric, 1),
        "motor_stroke": 1 / np.maximum(geometric, 1),
        TEMPERATURE: np.full(len(speed), points.get(TEMPERATURE, sheet.oil.temperature_c)),
    }
    symbols = {name: ca.SX.sym(name) for name in (*held, "motor_speed")}
    given = (
        dict.fromkeys((*states_of(sheet), *vehicle_loads(sheet)), ca.SX(0)) | symbols | {"pressure_b": ca.SX(charge)}
    )
    terms = Terms(shut, given, Actuation(0, 0), given, dict.fromkeys(FACTORS, 1))
    efficiency = 100 * terms.motor_torque * terms.motor_speed / (terms.pump_torque * terms.pump_speed)
    results = [terms.rates["pressure_a"], efficiency, terms.leakage * 60_000]
    steady = ca.Function("steady", list(symbols.values()), results, list(symbols), ["inflow", EFFICIENCY, LEAKAGE])

    def at(motor_speed: Array | float) -> dict[str, Array]:
        found = steady(**{name: np.atleast_2d(row) for name, row in (held | {"motor_speed": motor_speed}).items()})
        return {name: np.ravel(row.full()) for name, row in found.items()}

    # The high line's balance of flows is linear in the motor's speed.
    standing, turning = at(0.0)["inflow"], at(1.0)["inflow"]
    balanced = at(np.maximum(standing / (standing - turning), 0))
    return {EFFICIENCY: np.maximum(balanced[EFFICIENCY], 0), LEAKAGE: balanced[LEAKAGE]}


def sweep(sheet: DataSheet, temperatures_c: tuple[float, ...] = ()) -> dict[str, Array]:
    """A table over the machine's range, without the points at which the motor cannot turn."""
    axes = {
        "speed_rpm": np.linspace(sheet.engine.speed_rpm[0], sheet.engine.rated_rpm, 5),
        "ratio_pct": np.array([5, 10, 20, 35, 50, 75, 100.0]),
        "load_bar": np.array([0.05, 0.1, 0.2, 0.35, 0.55, 0.75, 1]) * sheet.hydraulics.relief_bar,
    } | ({TEMPERATURE: np.array(temperatures_c)} if temperatures_c else {})
    table = dict(zip(axes, np.array(list(product(*axes.values()))).T, strict=True))
    table |= measure(sheet, table)
    return {name: column[table[EFFICIENCY] > 1] for name, column in table.items()}
