"""The equations of a vehicle: the hydraulic circuit here, joined with its controls, engine and driveline."""

import math

import casadi as ca

from swashplate.common.settings import numbers_in
from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.dynamics import Equations, Symbols, shared_dynamics
from swashplate.plant.model import ENGINE_DEMAND, PUMP_WEAR, TEMPERATURE, WEAR, Actuators, Load, Plant
from swashplate.plant.signals import Actuation, Readings

from .controls import Controls
from .data_sheet import DataSheet
from .diesel import HELD_TORQUE, Diesel
from .driveline import Driveline
from .losses import STICKING_SPEED
from .smooth import opening

# The integrator eliminates from the last to the first, and so takes the chains that nothing feeds back into first.
STATES = (
    "pressure_a",
    "pressure_b",
    "motor_speed",
    "pump_speed",
    "body_speed",
    "twist",
    "pump_stroke",
    "motor_stroke",
    "fuelled_torque",
    "boost",
    "pump_valve",
    "motor_valve",
    "pump_spool",
    "motor_spool",
    "sensed_motor_speed",
    "sensed_pump_speed",
)
FACTORS = (
    "bulk_modulus",
    "engine_inertia",
    "mass",
    "friction",
    "leakage",
    "rolling_resistance",
    "swash_lag",
    "hysteresis",
)
# The pressure drops at which the valves pass the pump's rated flow.
_CHECK_VALVE_DROP, _RELIEF_OVERRIDE = 10 * BAR, 0.05
_SMALL_PRESSURE = 3 * BAR  # over which a flow that follows the sign of the pressure turns round
_FILM_SPEED = 200 * RPM  # at which the motor's oil film has taken away half of its breakaway loss
_SHORTEST_LAG_S = 1e-4
_TYPICAL_TWIST_S = 0.1  # at rated speed: its errors then count as those of the speeds that it oscillates with
_LOOSE_TOLERANCE = 30  # factor on the typical size of a state whose errors decay before they affect another
_USUAL_ENGINE_SHARE = 0.85  # of rated speed


class Terms:
    """Named terms, so that the bench and the energy balance use the very expressions that the plant integrates."""

    def __init__(self, sheet: DataSheet, state: Symbols, actuation: Actuation, loads: Symbols, factor: Symbols) -> None:
        self.sheet, self.factor, hydraulics = sheet, factor, sheet.hydraulics
        self.line_a, self.line_b = state["pressure_a"], state["pressure_b"]
        self.motor_speed, self.pump_speed = state["motor_speed"], state["pump_speed"]
        self.pressure = self.line_a - self.line_b
        self.viscosity = sheet.oil.viscosity(loads[TEMPERATURE])
        self.pump_size, self.motor_size = hydraulics.pump_max_cc * CC_PER_REV, hydraulics.motor_max_cc * CC_PER_REV
        self.pump, self.motor = state["pump_stroke"] * self.pump_size, state["motor_stroke"] * self.motor_size

        set_rpm = ca.if_else(actuation.engine_set_rpm > 0, actuation.engine_set_rpm, loads[ENGINE_DEMAND])
        self.diesel = Diesel(sheet.engine, state, set_rpm)
        self.controls = Controls(sheet, actuation, factor)
        self.driveline = Driveline(sheet.vehicle, state, loads, factor)
        into_a, into_b = ca.vertsplit(self._flows(state["pump_stroke"], loads[WEAR]))
        self._torques(sheet.film_friction_pct(loads[TEMPERATURE]))
        self.working_torque = loads["working_hydraulics_pct"] * (sheet.engine.peak_torque_nm / 100)
        spare_torque = self.diesel.torque - self.pump_torque - self.working_torque
        stiffness = factor["bulk_modulus"] * sheet.oil_stiffness
        self.rates = {
            "pressure_a": stiffness * into_a,
            "pressure_b": stiffness * into_b,
            "pump_speed": spare_torque * (1 / (factor["engine_inertia"] * sheet.engine.inertia)),
            **self.diesel.rates,
            **self.controls.rates(state, self.pressure, stiffness * (into_a - into_b), loads[TEMPERATURE]),
            **self.driveline.rates(self.motor_torque),
            **self._sensor_rates(state),
        }

    def _flows(self, pump_stroke: Value, wear: Value) -> Value:
        """The net flow into each line."""
        hydraulics, losses = self.sheet.hydraulics, self.sheet.losses
        rated_flow = self.pump_size * self.sheet.engine.rated_rpm * RPM
        pumped, swallowed = self.pump * self.pump_speed, self.motor * self.motor_speed
        direction = ca.tanh(self.pressure * (1 / _SMALL_PRESSURE))
        lines = ca.vertcat(self.line_a, self.line_b)

        self.to_case = self.factor["leakage"] * losses.case_leakage(self.sheet.leaking_size, lines, self.viscosity)
        past_pump = losses.port_leakage(self.pump_size, self.pump_speed, self.pressure)
        past_motor = losses.port_leakage(self.motor_size, self.motor_speed, self.pressure)
        self.across = self.factor["leakage"] * (past_pump + past_motor)
        self.across += wear * ca.fabs(pumped) * direction
        relief = hydraulics.relief_bar * BAR
        lift = opening(ca.fabs(self.pressure) - relief, 0.01 * relief)
        self.relieved = rated_flow / (_RELIEF_OVERRIDE * relief) * lift
        neutral = ca.fmax(1 - (pump_stroke * (100 / hydraulics.neutral_band_pct)) ** 2, 0) ** 2
        self.bypassed = (self.relieved + hydraulics.neutral_flow_pct / 100 * rated_flow * neutral) * direction
        self.charged = rated_flow / _CHECK_VALVE_DROP * opening(hydraulics.charge_bar * BAR - lines, 0.5 * BAR)
        a_to_b = swallowed - pumped + self.across + self.bypassed
        return ca.vertcat(-a_to_b, a_to_b) + self.charged - self.to_case

    def _torques(self, film_pct: Value) -> None:
        losses = self.sheet.losses

        def friction(size: Value, displacement: Value, speed: Value) -> Value:
            return self.factor["friction"] * losses.friction(size, displacement, speed, self.pressure, film_pct)

        ideal = self.motor * self.pressure
        breakaway = self.sheet.hydraulics.breakaway_pct / 100 / (1 + (self.motor_speed * (1 / _FILM_SPEED)) ** 2)
        self.pump_friction = friction(self.pump_size, self.pump, self.sheet.hydraulics.pump_gearing * self.pump_speed)
        self.motor_friction = friction(self.motor_size, self.motor, self.motor_speed) * losses.motor_friction_factor
        self.motor_friction += breakaway * ca.fabs(ideal) * ca.tanh(self.motor_speed * (1 / STICKING_SPEED))
        self.pump_torque = self.pump * self.pressure + self.pump_friction + self.sheet.charge_pump_nm
        self.motor_torque = ideal - self.motor_friction

    def _sensor_rates(self, state: Symbols) -> dict[str, Value]:
        """A speed from the last tooth's period is one such period old, on average."""
        sensors = self.sheet.sensors
        counted_speed = ca.fmax(ca.fabs(self.motor_speed), ca.fmax(sensors.lowest_speed_rpm, 1) * RPM)
        motor_lag_s = sensors.speed_filter_s + 2 * math.pi / sensors.teeth / counted_speed
        engine_lag_s = ca.fmax(sensors.engine_speed_delay_s, _SHORTEST_LAG_S)
        return {
            "sensed_motor_speed": (self.motor_speed - state["sensed_motor_speed"]) / motor_lag_s,
            "sensed_pump_speed": (self.pump_speed - state["sensed_pump_speed"]) * (1 / engine_lag_s),
        }

    @property
    def leakage(self) -> Value:
        """All that slips past the pump and motor from the higher line, in m³/s."""
        return ca.fmax(self.to_case[0], self.to_case[1]) + ca.fabs(self.across)


def _equations(sheet: DataSheet, state: Symbols, actuation: Actuation, loads: Symbols, factor: Symbols) -> Equations:
    terms = Terms(sheet, state, actuation, loads, factor)
    engine = sheet.engine
    relief, rated = sheet.hydraulics.relief_bar * BAR, engine.rated_rpm * RPM
    charge, set_speed = sheet.hydraulics.charge_bar * BAR, loads[ENGINE_DEMAND] * RPM
    controls = terms.controls
    pump, motor = controls.pump_target(controls.pump_command), controls.motor_target(controls.motor_command)
    speed = 0.9 * pump * terms.pump_size / (motor * terms.motor_size) * set_speed
    typical_and_unloaded = {
        "pressure_a": (relief, charge),
        "pressure_b": (relief, charge),
        "motor_speed": (rated, speed),
        "pump_speed": (rated, set_speed),
        "body_speed": (rated, speed),
        "twist": (_TYPICAL_TWIST_S * rated, 0),
        "pump_stroke": (1, pump),
        "motor_stroke": (1, motor),
        "fuelled_torque": (engine.peak_torque_nm, engine.braking_nm(loads[ENGINE_DEMAND])),
        "boost": (_LOOSE_TOLERANCE, 1),
        HELD_TORQUE: (engine.peak_torque_nm, 0),
        "pump_valve": (_LOOSE_TOLERANCE, controls.pump_command),
        "motor_valve": (_LOOSE_TOLERANCE, controls.motor_command),
        "pump_spool": (_LOOSE_TOLERANCE, controls.pump_command),
        "motor_spool": (_LOOSE_TOLERANCE, controls.motor_command),
        "sensed_motor_speed": (_LOOSE_TOLERANCE * rated, speed),
        "sensed_pump_speed": (_LOOSE_TOLERANCE * rated, set_speed),
    }
    typical, unloaded = zip(*(typical_and_unloaded[name] for name in state), strict=True)
    return Equations(
        rates=[terms.rates[name] for name in state],
        readings=Readings(terms.pressure / BAR, terms.pump_speed / RPM, terms.motor_speed / RPM),
        lagged=Readings(terms.pressure / BAR, state["sensed_pump_speed"] / RPM, state["sensed_motor_speed"] / RPM),
        outputs={
            "pump_power_kw": terms.pump_torque * terms.pump_speed / 1000,
            "motor_power_kw": terms.motor_torque * terms.motor_speed / 1000,
            "speed_kmh": terms.driveline.body_speed / RPM / sheet.vehicle.rpm_per_kmh,
            "plant_leakage_l_min": terms.leakage * 60_000,
            "fuel_l_h": terms.diesel.fuel_l_h,
        },
        typical_state=typical,
        first_guess=unloaded,
    )


def vehicle_loads(sheet: DataSheet) -> dict[str, Load]:
    engine = sheet.engine
    engine_speeds = Interval(engine.speed_rpm[0], engine.rated_rpm)
    usual_rpm = engine.set_point_rpm(_USUAL_ENGINE_SHARE)
    loads = (
        Load(ENGINE_DEMAND, "rev/min", "the operator's engine set-point", engine_speeds, usual_rpm, slow=True),
        Load("slope_pct", "%", "the slope; positive uphill when driving forward", Interval(-100, 100), default=0),
        Load("drawbar_kn", "kN", "a pull against the motion in either direction", Interval(0, 1e4), default=0),
        Load(TEMPERATURE, "°C", "the oil's temperature", Interval(-30, 120), sheet.oil.temperature_c, slow=True),
        PUMP_WEAR,
        Load("service_brake_pct", "%", "the service brake's pedal", Interval(0, 100), default=0),
        Load("parking_brake", "", "1 applies the parking brake", Interval(0, 1), default=0),
        Load("payload_kg", "kg", "the payload, on top of mass_kg", Interval(0, 5e5), default=0, slow=True),
        Load("working_hydraulics_pct", "%", "a load on the engine, of its peak torque", Interval(0, 100), default=0),
        Load(
            "grip",
            "",
            "the most that the tyres pull, over the weight",
            Interval(0.05, 3),
            sheet.vehicle.grip,
            slow=True,
        ),
    )
    return {load.name: load for load in loads}


def states_of(sheet: DataSheet) -> tuple[str, ...]:
    return (*STATES, HELD_TORQUE) if sheet.engine.isochronous else STATES


def vehicle_plant(sheet: DataSheet) -> Plant:
    """`sheet` must come from `DataSheet.equivalent`."""
    hydraulics, loads = sheet.hydraulics, vehicle_loads(sheet)
    return Plant(
        dynamics=shared_dynamics(_equations, sheet, states_of(sheet), tuple(loads), FACTORS),
        parameters=numbers_in(sheet) | dict.fromkeys(FACTORS, 1.0),
        factors=FACTORS,
        play=("hysteresis",),
        loads=loads,
        actuators=Actuators(
            pump_cc=Interval.either_way(hydraulics.pump_max_cc),
            motor_cc=Interval(hydraulics.smallest_motor_cc, hydraulics.motor_max_cc),
            two_position=hydraulics.motor_control == "two-position",
        ),
        stall_rpm=sheet.engine.stall_rpm,
    )
