"""The control paper's plant (its Equations 1 to 3), with a final drive. See docs/design/plant.md."""

from itertools import pairwise

import casadi as ca

from swashplate.common.settings import numbers_in
from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.dynamics import Equations, Symbols, shared_dynamics
from swashplate.plant.model import PUMP_WEAR, WEAR, Actuators, Load, Plant
from swashplate.plant.signals import Actuation, Readings

from .parameters import EfficiencyTable, RigParameters

# An engine of constant torque stops only at standstill, where the ratio loses its meaning.
STALL_RPM = 10.0
# sign(speed) becomes tanh(speed / this), so that the equations have a Jacobian at standstill.
_FRICTION_SPEED = 0.01
_TYPICAL_STATE = {"pressure": 100 * BAR, "motor_speed": 1500 * RPM, "pump_speed": 1500 * RPM}
_FACTORS = ("bulk_modulus", "engine_inertia", "wheel_inertia", "engine_friction", "wheel_friction")
_LOADS = (
    Load("engine_torque_nm", "N·m", "the engine's torque", Interval(0, 1e6)),
    Load("load_torque_nm", "N·m", "the load on the wheels", Interval(-1e6, 1e6)),
    PUMP_WEAR,
)


def efficiency_at(table: EfficiencyTable, displacement_cc: Value, speed_rpm: Value) -> Value:
    values = ca.diagcat(0, ca.blockcat([list(row) for row in table.values]))
    increments = ca.diff(ca.diff(values, 1, 0), 1, 1)
    rows, columns = _ramps(displacement_cc, table.displacement_cc), _ramps(speed_rpm, table.speed_rpm)
    return ca.dot(rows.T @ increments, columns.T)


def _ramps(x: Value, axis: tuple[Value, ...]) -> Value:
    """1, then how much of each interval lies below x. At the axis's ends the slope is that of the inside."""
    ramps = [1]
    for number, (low, high) in enumerate(pairwise(axis), 1):
        beyond = x > high if number == len(axis) - 1 else x >= high
        ramps.append(ca.if_else(beyond, 1, ca.if_else(x >= low, (x - low) * (1 / (high - low)), 0)))
    return ca.vertcat(*ramps)


def _equations(rig: RigParameters, state: Symbols, actuation: Actuation, loads: Symbols, factor: Symbols) -> Equations:
    pressure, motor_speed, pump_speed = state["pressure"], state["motor_speed"], state["pump_speed"]
    pump, motor = actuation.pump_cc * CC_PER_REV, actuation.motor_cc * CC_PER_REV
    pump_rpm, motor_rpm = pump_speed * (1 / RPM), motor_speed * (1 / RPM)
    gear = rig.final_drive_ratio

    pump_efficiency = efficiency_at(rig.pump_volumetric_efficiency, actuation.pump_cc, pump_rpm)
    motor_efficiency = efficiency_at(rig.motor_volumetric_efficiency, actuation.motor_cc, motor_rpm)
    delivered = pump * pump_speed * (1 - loads[WEAR]) * pump_efficiency
    swallowed = motor * motor_speed / motor_efficiency
    stiffness = factor["bulk_modulus"] * (rig.bulk_modulus_mpa * 1e6 / (rig.line_volume_l * 1e-3))

    motor_torque = motor * pressure * rig.motor_mechanical_efficiency
    wheel_viscous = factor["wheel_friction"] * rig.wheel_viscous_friction_nms * motor_speed
    motor_dry = rig.motor_dry_friction_nm * ca.tanh(motor_speed / _FRICTION_SPEED)
    wheel_drag = wheel_viscous + gear * (motor_dry + loads["load_torque_nm"])
    wheel_inertia = factor["wheel_inertia"] * rig.wheel_inertia_kg_m2

    pump_torque = pump * pressure / rig.pump_mechanical_efficiency
    engine_drag = factor["engine_friction"] * rig.engine_viscous_friction_nms * pump_speed + rig.engine_dry_friction_nm
    engine_inertia = factor["engine_inertia"] * rig.engine_inertia_kg_m2
    return Equations(
        rates=[
            stiffness * (delivered - swallowed),
            (gear**2 * motor_torque - wheel_drag) * (1 / wheel_inertia),
            (loads["engine_torque_nm"] - engine_drag - pump_torque) * (1 / engine_inertia),
        ],
        readings=Readings(pressure / BAR, pump_rpm, motor_rpm),
        lagged=Readings(pressure / BAR, pump_rpm, motor_rpm),
        outputs={"pump_power_kw": pump_torque * pump_speed / 1000, "motor_power_kw": motor_torque * motor_speed / 1000},
        typical_state=list(_TYPICAL_STATE.values()),
        first_guess=[0.0, 0.0, loads["engine_torque_nm"] / rig.engine_viscous_friction_nms],
    )


def rig_plant(rig: RigParameters) -> Plant:
    parameters = numbers_in(rig) | dict.fromkeys(_FACTORS, 1.0)
    loads = {load.name: load for load in _LOADS}
    return Plant(
        dynamics=shared_dynamics(_equations, rig, tuple(_TYPICAL_STATE), tuple(loads), _FACTORS),
        parameters=parameters,
        factors=_FACTORS,
        play=(),
        loads=loads,
        actuators=Actuators(Interval(0.0, rig.pump_max_cc), Interval(rig.motor_min_cc, rig.motor_max_cc)),
        stall_rpm=STALL_RPM,
    )
