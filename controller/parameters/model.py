"""The one model of a vehicle, per unit, from its data sheet alone. firmware/drive/observers/sp_model.h has the
equations, and docs/design/drive-controller.md the units."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.vehicle.data_sheet import WARM_C, DataSheet
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES

_CURVE_POINTS = 9
_CREEP_KMH = 0.25
_NEUTRAL_VALVE_PCT = 1.0  # of the stroke: the neutral valve's flow, and what leaks at the charge pressure
_TYPICAL_BRAKING_PRESSURE = 0.3


@dataclass(frozen=True)
class Model:
    relief_bar: Annotated[float, "bar", "base pressure: the relief valve's setting, or the cut-off's"]
    rated_rpm: Annotated[float, "rev/min", "base engine speed"]
    unit_speed_rpm: Annotated[float, "rev/min", "base motor speed: with both units at their largest"]
    unit_force_nm: Annotated[float, "N·m", "base force: the largest motor's torque at the relief pressure"]
    nm_per_cc_bar: Annotated[float, "N·m/(cm³·bar)", "a lossless unit's torque"]
    per_knee: Annotated[float, "", "converts a displacement ratio to per unit"]
    top_ratio: Annotated[float, "", "the ratio with the motor at its smallest"]
    oil_time_s: Annotated[float, "s", "time in which the pump's rated flow fills a line to relief pressure"]
    vehicle_time_s: Annotated[float, "s", "time in which the base force reaches the base speed"]
    engine_time_s: Annotated[float, "s", "time in which the peak torque reaches rated speed"]
    pump_torque: Annotated[float, "", "at full stroke and relief pressure, over the engine's peak torque"]
    laminar_leakage: Annotated[float, "", "leakage through the clearances, at the usual temperature"]
    port_leakage: Annotated[float, "", "leakage between the ports of either unit, at base speed"]
    valve_error: Annotated[float, "", "stroke error from the valve's threshold and hysteresis"]
    dither: Annotated[float, "", "amplitude of the stroke that takes away the widest hysteresis to be expected"]
    weight: Annotated[float, "", "weight of the empty vehicle"]
    rolling: Annotated[float, "", "the rolling resistance, and the motor's dry friction"]
    service_brake: Annotated[float, "", "the service brake's force at full pedal"]
    creep_speed: Annotated[float, "", "speed over which friction changes sign"]
    acceleration: Annotated[float, "1/s", "the vehicle's acceleration limit"]
    deceleration: Annotated[float, "1/s", "the vehicle's deceleration limit"]
    stall: Annotated[float, "", "the engine's stall speed"]
    idle: Annotated[float, "", "the engine's lowest set-point"]
    overspeed: Annotated[float, "", "the engine's speed limit"]
    full_load: Annotated[tuple[float, ...], "", "full-load torque, at even steps from idle to rated speed"]
    per_curve_step: Annotated[float, "", "the reciprocal of those steps"]
    droop: Annotated[float, "", "the governor's droop, from no load to peak torque"]
    reset_per_s: Annotated[float, "1/s", "integral rate of an isochronous governor; 0 for any other"]
    load_droop: Annotated[float, "", "stroke that a force-controlled pump loses at base pressure"]
    speed_droop: Annotated[float, "", "share of its stroke that it loses from rated speed to rest"]
    unboosted: Annotated[float, "", "share of full load that is available without boost"]
    turbo_lag_s: Annotated[float, "s", "time constant of the boost"]
    engine_lag_s: Annotated[float, "s", "time constant of the engine's torque"]
    engine_braking: Annotated[Interval, "", "engine torque with the fuel cut, at rest and at rated speed"]
    pump_drag: Annotated[Interval, "", "drag in neutral with the charge pump, at the same speeds"]
    braking_power: Annotated[float, "", "power that engine and pump absorb near the overspeed"]
    swash_lag_s: Annotated[float, "s", "time constant of either swash plate, in warm oil"]
    dead_time_s: Annotated[float, "s", "dead time of the valves"]
    pump_rate: Annotated[float, "1/s", "the pump's fastest stroke rate, in warm oil"]
    motor_rate: Annotated[float, "1/s", "the motor's fastest stroke rate, in warm oil"]
    warm_c: Annotated[float, "°C", "oil temperature below which the swash plates slow down"]
    slowdown_per_k: Annotated[float, "1/K", "growth of that slowdown"]
    most_slowdown: Annotated[float, "", "the slowdown in the coldest oil"]
    speed_lag_s: Annotated[float, "s", "lag of the motor's speed sensor"]

    @classmethod
    def of(cls, sheet: DataSheet) -> Self:
        hydraulics, engine, body, swash, losses = (
            sheet.hydraulics,
            sheet.engine,
            sheet.vehicle,
            sheet.swash,
            sheet.losses,
        )
        pump, motor = hydraulics.pump_max_cc * CC_PER_REV, hydraulics.motor_max_cc * CC_PER_REV
        relief, rated, peak_nm = hydraulics.driving_bar * BAR, engine.rated_rpm * RPM, float(engine.peak_torque_nm)
        flow, unit_nm, usual_c = pump * rated, motor * relief, sheet.oil.temperature_c
        unit_m_s, unit_n = flow / motor * body.metres_per_radian, unit_nm / body.metres_per_radian
        idle_rpm, film_pct = engine.speed_rpm[0], sheet.film_friction_pct(usual_c)
        dry_nm = losses.motor_friction_factor * float(losses.friction(motor, 0.0, rated, 0.0, 0.0))
        idling, running = (sheet.pump_drag_nm(rpm, usual_c) for rpm in (engine.rated_rpm / 2, engine.rated_rpm))
        braking = (engine.rated_rpm + 3 * engine.overspeed_rpm) / 4
        pump_nm = losses.friction(pump, 0.7 * pump, braking * RPM, _TYPICAL_BRAKING_PRESSURE * relief, film_pct)
        valve_pct = abs(swash.threshold_error_pct) + abs(swash.centre_error_pct) + swash.hysteresis_pct / 2
        return cls(
            relief_bar=hydraulics.driving_bar,
            rated_rpm=engine.rated_rpm,
            unit_speed_rpm=engine.rated_rpm * hydraulics.knee,
            unit_force_nm=unit_nm,
            nm_per_cc_bar=CC_PER_REV * BAR,
            per_knee=1 / hydraulics.knee,
            top_ratio=hydraulics.motor_max_cc / hydraulics.smallest_motor_cc,
            oil_time_s=relief / sheet.oil_stiffness / flow,
            vehicle_time_s=body.mass_kg * unit_m_s / unit_n,
            engine_time_s=engine.inertia * rated / peak_nm,
            pump_torque=pump * relief / peak_nm,
            laminar_leakage=float(losses.case_leakage(sheet.leaking_size, relief, sheet.oil.viscosity(usual_c))) / flow,
            port_leakage=float(losses.port_leakage(pump, rated, relief)) / flow,
            valve_error=(valve_pct + _NEUTRAL_VALVE_PCT) / 100,
            dither=max(swash.hysteresis_pct, MACHINE_RANGES["swash.hysteresis_pct"].high) / 200,
            weight=body.weight_n / unit_n,
            rolling=body.rolling_resistance * body.weight_n / unit_n + dry_nm / unit_nm,
            service_brake=body.service_brake_g * body.weight_n / unit_n,
            creep_speed=_CREEP_KMH / 3.6 / unit_m_s,
            acceleration=body.max_acceleration_m_s2 / unit_m_s,
            deceleration=body.max_deceleration_m_s2 / unit_m_s,
            stall=engine.stall_rpm / engine.rated_rpm,
            idle=idle_rpm / engine.rated_rpm,
            overspeed=engine.overspeed_rpm / engine.rated_rpm,
            full_load=tuple(
                engine.full_load_nm(rpm) / peak_nm for rpm in np.linspace(idle_rpm, engine.rated_rpm, _CURVE_POINTS)
            ),
            per_curve_step=(_CURVE_POINTS - 1) / (1 - idle_rpm / engine.rated_rpm),
            droop=engine.band_rpm / engine.rated_rpm,
            reset_per_s=1 / engine.governor_reset_s if engine.governor_reset_s else 0.0,
            load_droop=sheet.load_droop_per_bar * hydraulics.driving_bar,
            speed_droop=(swash.speed_droop_pct or 0) / 100,
            unboosted=engine.unboosted_pct / 100,
            turbo_lag_s=engine.turbo_lag_s,
            engine_lag_s=engine.lag_s,
            engine_braking=Interval(engine.braking_nm(0) / peak_nm, engine.braking_nm(engine.rated_rpm) / peak_nm),
            pump_drag=Interval((2 * idling - running) / peak_nm, running / peak_nm),
            braking_power=(engine.braking_nm(braking) + float(pump_nm) + sheet.charge_pump_nm)
            * (braking * RPM)
            / (flow * relief),
            swash_lag_s=swash.lag_s,
            dead_time_s=swash.dead_time_s,
            pump_rate=1 / swash.pump_stroke_time_s,
            motor_rate=float(sheet.motor_stroke_rate),
            warm_c=WARM_C,
            slowdown_per_k=(swash.cold_slowdown - 1) / (WARM_C - swash.cold_c),
            most_slowdown=swash.cold_slowdown,
            speed_lag_s=sheet.sensors.speed_filter_s,
        )
