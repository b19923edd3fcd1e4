"""The parameters of firmware/monitor/. They follow from the data sheet alone, and from no other record."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.vehicle.data_sheet import GRAVITY, DataSheet
from swashplate.plant.vehicle.ordinary import HOTTEST_C

_KMH = 3.6  # in 1 m/s
_COOL_C = 20.0
_LEAKAGE_FACTOR = 1.7  # on the data sheet's, for wear and the swash plate's push-back
_VALVE_ERROR = 0.085  # of the stroke: an ordinary valve's threshold and centre, and the neutral valve's band


@dataclass(frozen=True)
class Monitor:
    kmh_per_rpm: Annotated[float, "km/h for each rev/min", "ground speed over motor speed"]
    pump_cc: Annotated[float, "cm³/rev", "the pump's largest displacement"]
    motor_cc: Annotated[float, "cm³/rev", "the motor's largest displacement"]
    least_motor: Annotated[float, "", "the motor's smallest displacement, over its largest"]
    unpowered_motor: Annotated[float, "", "its displacement with no current, over its largest"]
    motor_travel: Annotated[float, "", "what the coil's whole span adds to that"]
    knee: Annotated[float, "", "the ratio with both units at their largest"]
    deadband: Annotated[float, "", "the share of the pump's command that its valve ignores"]
    plate_gain: Annotated[float, "1/sample", "filter gain of the swash plates' lag"]
    pump_step: Annotated[float, "1/sample", "the most that the pump's swash plate moves"]
    motor_step: Annotated[float, "1/sample", "the most that the motor's swash plate moves"]
    valve_error: Annotated[float, "", "stroke allowed for the valve's threshold and hysteresis"]
    slip_kmh: Annotated[float, "km/h", "command allowed for leakage at relief pressure, in oil of 20 C"]
    slip_kmh_per_k: Annotated[float, "km/h for each K", "growth of that allowance: the chord to 90 C, above the curve"]
    relief_bar: Annotated[float, "bar", "the highest driving pressure"]
    idle_rpm: Annotated[float, "rev/min", "the lowest engine request"]
    rated_rpm: Annotated[float, "rev/min", "the highest engine request"]
    overspeed_rpm: Annotated[float, "rev/min", "the engine's speed limit"]
    overspeed_kmh: Annotated[float, "km/h", "at which the motor reaches its own limit"]
    acceleration_kmh: Annotated[float, "km/h a sample", "the vehicle's limit on acceleration"]
    deceleration_kmh: Annotated[float, "km/h a sample", "the vehicle's limit on deceleration"]
    brake_kmh: Annotated[float, "km/h a sample", "deceleration by the full service brake"]
    rolling_kmh: Annotated[float, "km/h a sample", "deceleration by the rolling resistance"]
    absorbed_kmh2: Annotated[float, "km/h squared, a sample", "deceleration by engine braking, times the speed"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        body, engine, hydraulics, swash = sheet.vehicle, sheet.engine, sheet.hydraulics, sheet.swash
        pump, motor = hydraulics.pump_max_cc * CC_PER_REV, hydraulics.motor_max_cc * CC_PER_REV
        relief = hydraulics.relief_bar * BAR
        past_ports = sheet.losses.port_leakage(2 * pump, engine.rated_rpm * RPM, relief)
        pushed_back = sheet.load_droop_per_bar * hydraulics.driving_bar * pump * engine.rated_rpm * RPM
        leaked = (sheet.losses.case_leakage(pump + motor, relief, sheet.oil.viscosity(c)) for c in (_COOL_C, HOTTEST_C))
        cool_kmh, hot_kmh = (
            _LEAKAGE_FACTOR * float(each + past_ports + pushed_back) / motor / RPM / body.rpm_per_kmh for each in leaked
        )
        braking_rpm = (engine.rated_rpm + engine.overspeed_rpm) / 2
        braking_w = (engine.braking_nm(braking_rpm) + sheet.pump_drag_nm(braking_rpm, HOTTEST_C)) * braking_rpm * RPM
        least_motor = hydraulics.smallest_motor_cc / hydraulics.motor_max_cc
        unpowered, powered = sheet.valves.motor_ends(Interval(least_motor, 1.0))
        return cls(
            kmh_per_rpm=1 / body.rpm_per_kmh,
            pump_cc=hydraulics.pump_max_cc,
            motor_cc=hydraulics.motor_max_cc,
            least_motor=least_motor,
            unpowered_motor=unpowered,
            motor_travel=powered - unpowered,
            knee=hydraulics.knee,
            deadband=swash.deadband_pct / 100,
            plate_gain=sample_time_s / (sample_time_s + swash.lag_s),
            pump_step=sample_time_s / swash.pump_stroke_time_s,
            motor_step=sample_time_s * sheet.motor_stroke_rate,
            valve_error=_VALVE_ERROR + swash.hysteresis_pct / 200,
            slip_kmh=cool_kmh,
            slip_kmh_per_k=(hot_kmh - cool_kmh) / (HOTTEST_C - _COOL_C),
            relief_bar=hydraulics.driving_bar,
            idle_rpm=engine.speed_rpm[0],
            rated_rpm=engine.rated_rpm,
            overspeed_rpm=engine.overspeed_rpm,
            overspeed_kmh=sheet.motor_max_rpm / body.rpm_per_kmh,
            acceleration_kmh=_KMH * sample_time_s * body.max_acceleration_m_s2,
            deceleration_kmh=_KMH * sample_time_s * body.max_deceleration_m_s2,
            brake_kmh=_KMH * sample_time_s * body.service_brake_g * GRAVITY,
            rolling_kmh=_KMH * sample_time_s * body.rolling_resistance * GRAVITY,
            absorbed_kmh2=_KMH**2 * sample_time_s * braking_w / body.mass_kg,
        )
