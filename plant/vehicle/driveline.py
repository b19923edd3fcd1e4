"""From the motor's shaft to the ground: backlash, tyres, grip, brakes and the body. All referred to the motor."""

import math

import casadi as ca

from swashplate.common.units import RPM, Value
from swashplate.plant.dynamics import Symbols

from .data_sheet import GRAVITY, Body
from .losses import STICKING_SPEED
from .smooth import beyond, clip, opening

ROTATING_SHARE = 0.05  # of the empty vehicle's inertia: the motor's rotor, the gears and the wheels
_BRAKE_STICKING_SPEED = 0.1 * RPM  # a held brake creeps at less than this
_SLIP_M_S = 100.0  # at twice the grip: so each m/s of slip adds only 1 % to the pull
_SLIP_ONSET = 0.02  # of the grip, over which slipping sets in
_CONTACT_ONSET = 0.25  # of the free travel each way, over which the damper engages
_TINY_TWIST = 1e-6


class Driveline:
    """The twist is the motor's angle less the body's: the backlash, and then the tyres' deflection."""

    def __init__(self, body: Body, state: Symbols, loads: Symbols, factor: Symbols) -> None:
        radius, self.motor_speed, self.body_speed = body.metres_per_radian, state["motor_speed"], state["body_speed"]
        mass_kg = factor["mass"] * body.mass_kg + loads["payload_kg"]
        self.rotor_inertia = ROTATING_SHARE * body.inertia
        self.body_inertia = mass_kg * radius**2 - self.rotor_inertia

        grade = loads["slope_pct"] / 100
        normal_nm = mass_kg * (GRAVITY * radius) / ca.sqrt(1 + grade**2)
        grip_nm = loads["grip"] * normal_nm
        self.gravity_nm = normal_nm * grade
        self.resistance_nm = factor["rolling_resistance"] * body.rolling_resistance * normal_nm
        self.resistance_nm += 1000 * radius * loads["drawbar_kn"]
        self._tyres(body, state["twist"], grip_nm)
        direction = ca.tanh(self.body_speed * (1 / _BRAKE_STICKING_SPEED))
        # The service brake has what grip the transmission's own braking leaves.
        spare_grip_nm = clip(grip_nm + direction * self.spring_torque, 0, grip_nm)
        service_nm = ca.fmin(loads["service_brake_pct"] * (body.service_brake_g / 100) * normal_nm, spare_grip_nm)
        parking_nm = loads["parking_brake"] * body.parking_brake_g * (body.weight_n * radius)
        self.road_torque = self.gravity_nm + self.resistance_nm * ca.tanh(self.body_speed * (1 / STICKING_SPEED))
        self.road_torque += service_nm * direction
        self.parking_torque = parking_nm * ca.tanh(self.motor_speed * (1 / _BRAKE_STICKING_SPEED))

    def _tyres(self, body: Body, twist: Value, grip_nm: Value) -> None:
        frequency, sprung_inertia = 2 * math.pi * body.tyre_frequency_hz, (1 - ROTATING_SHARE) * body.inertia
        self.stiffness, damping = sprung_inertia * frequency**2, 2 * body.tyre_damping * frequency * sprung_inertia
        self.free_twist = body.backlash_deg / 2 * (math.pi / 180) * body.final_drive_ratio
        self.spring_torque = self.stiffness * beyond(twist, self.free_twist)
        excess_nm = opening(ca.fabs(self.spring_torque) - grip_nm, _SLIP_ONSET * grip_nm)
        slip = excess_nm / grip_nm * ca.sign(twist) * (_SLIP_M_S / body.metres_per_radian)
        self.twist_rate = self.motor_speed - self.body_speed - slip
        onset = _CONTACT_ONSET * self.free_twist + _TINY_TWIST
        engaged = clip(1 + (ca.fabs(twist) - self.free_twist) * (1 / onset), 0, 1)
        self.shaft_torque = self.spring_torque + engaged * damping * self.twist_rate

    def rates(self, motor_torque: Value) -> dict[str, Value]:
        return {
            "motor_speed": (motor_torque - self.shaft_torque - self.parking_torque) * (1 / self.rotor_inertia),
            "twist": self.twist_rate,
            "body_speed": (self.shaft_torque - self.road_torque) / self.body_inertia,
        }
