"""The parameters of firmware/drive/observers/."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.common.units import BAR, CC_PER_REV, RPM
from swashplate.plant.vehicle.data_sheet import DataSheet

RELIEVING = 0.95  # SP_RELIEVING of sp_model.h
_TEMPERATURES_C = range(-30, 121, 10)


def reaction_s(sheet: DataSheet, sample_time_s: float) -> float:
    """From a reading to the swash plate's answer."""
    return sheet.swash.lag_s + sheet.swash.dead_time_s + sheet.sensors.speed_filter_s + sample_time_s


@dataclass(frozen=True)
class Observer:
    """Hand-chosen, each with its useful range, and the same for every machine. Noises are spectral densities."""

    compliance: Annotated[
        float, Interval(0.7, 3), "", "factor on the oil's compliance, for soft hoses and the tyres"
    ] = 1.35
    cold_share: Annotated[
        float, Interval(0.2, 1), "", "assumed share of the data sheet's cold slowdown, a worst case"
    ] = 0.44
    pressure_noise: Annotated[
        float, Interval(0.0002, 0.02), "s^0.5", "measurement noise of the pressure, with the model's errors"
    ] = 0.0018
    speed_noise: Annotated[
        float, Interval(0.0001, 0.01), "s^0.5", "measurement noise of the speed, with the tyres' twist"
    ] = 0.00062
    cold_noise: Annotated[float, Interval(0.05, 5), "", "growth of both noises for each unit of cold slowdown"] = 0.52
    distrust: Annotated[float, Interval(0.3, 300), "", "gain from a reading's recent misfit to its variance"] = 7.4
    distrust_s: Annotated[float, Interval(0.5, 10), "s", "memory of that misfit: several periods of oscillation"] = 3.9
    flow_noise: Annotated[
        float, Interval(0.0002, 0.02), "s^0.5", "process noise of the flow: the valve's hysteresis and lag error"
    ] = 0.001
    load_drift: Annotated[
        float, Interval(0.01, 1), "1/s^0.5", "process noise of the load, as a share of the weight"
    ] = 0.28
    flow_drift: Annotated[
        float, Interval(0.001, 0.1), "1/s^0.5", "process noise of the flow error, at constant stroke"
    ] = 0.015
    stroke_drift: Annotated[float, Interval(0.003, 0.2), "s^0.5", "its growth with a changing stroke"] = 0.13
    sudden_load: Annotated[
        float, Interval(0.1, 3), "", "of the weight: the most that a load changes by in a sample"
    ] = 0.4
    blocked_drift: Annotated[float, Interval(0.02, 1), "", "factor on the flow error's noise with blocked wheels"] = (
        0.26
    )
    blocked_speed: Annotated[float, Interval(0.004, 0.06), "", "speed below which the wheels count as standing"] = 0.01
    blocked_pressure: Annotated[
        float, Interval(0.1, 0.4), "", "pressure above which standing wheels are blocked; fully at twice this"
    ] = 0.23
    blocked_s: Annotated[
        float, Interval(0.01, 0.5), "s", "filter for blocked wheels; longer than a reversal's standstill"
    ] = 0.075
    lasting_s: Annotated[
        float, Interval(0.3, 2.5), "s", "filter for the steady load; removes oscillation and bumps"
    ] = 0.98
    engine_s: Annotated[float, Interval(0.01, 0.3), "s", "the time constant of the engine's observer"] = 0.12
    rate_s: Annotated[float, Interval(0.01, 0.3), "s", "noise filter of the engine's acceleration"] = 0.061


@dataclass(frozen=True)
class PressureEstimator:
    """For a machine with no pressure sensor. Hand-chosen like the observer's, and the same for every machine."""

    load_drift: Annotated[
        float, Interval(0.03, 1), "1/s^0.5", "process noise of the load, as a share of the weight"
    ] = 0.15
    standing_drift: Annotated[
        float, Interval(0.05, 2), "1/s^0.5", "process noise of the pressure while the wheels stand"
    ] = 0.3
    pressure_s: Annotated[
        float, Interval(1, 30), "s", "time constant with which a pressure that nothing shows is forgotten"
    ] = 6.5
    offset_spread: Annotated[
        float, Interval(0.005, 0.05), "", "standard deviation of the valve's offset, as a share of the stroke"
    ] = 0.02
    offset_travel: Annotated[
        float, Interval(0.02, 1), "", "change of the stroke over which hysteresis makes that offset new"
    ] = 0.2
    gain_spread: Annotated[float, Interval(0.01, 0.1), "", "standard deviation of the valve's gain"] = 0.05
    gain_drift: Annotated[
        float, Interval(0.001, 0.05), "1/s^0.5", "process noise of that gain, for what the flow's model leaves out"
    ] = 0.01
    wear_spread: Annotated[
        float, Interval(0.005, 0.07), "", "standard deviation of the pump's wear, and half of its mean"
    ] = 0.025
    turning_pressure: Annotated[
        float, Interval(0.005, 0.1), "", "pressure over which the flow that wear takes changes its direction"
    ] = 0.015
    pushback: Annotated[
        float, Interval(0.01, 0.15), "", "share of the pump's flow that is lost at the relief pressure, besides leakage"
    ] = 0.06
    flow_noise: Annotated[
        float, Interval(0.001, 0.02), "s^0.5", "measurement noise of the flow balance, at constant stroke"
    ] = 0.0037
    lag_noise: Annotated[
        float, Interval(0.01, 0.3), "s^1.5", "its growth with the stroke's rate, for the error of the swash plates' lag"
    ] = 0.06
    stroking_s: Annotated[
        float, Interval(0.02, 1), "s", "filter of that rate: about the swash plates' lag in cold oil"
    ] = 0.2
    torque_noise: Annotated[
        float, Interval(0.002, 0.05), "s^0.5", "measurement noise of the torque balance, at constant engine speed"
    ] = 0.01
    inertia_noise: Annotated[
        float, Interval(0.02, 1), "s^1.5", "its growth with the engine's acceleration, for the reading's delay"
    ] = 0.25
    working_drift: Annotated[
        float,
        Interval(0.1, 3),
        "1/s^0.5",
        "process noise of the working hydraulics, for each unit of the torque's misfit",
    ] = 0.45
    glide_drift: Annotated[
        float,
        Interval(0.05, 1),
        "",
        "drift of an isochronous governor's torque, for the root of a change of its set-point",
    ] = 0.26
    reset_drift: Annotated[
        float, Interval(0.02, 0.5), "", "the same for the root of a change of its integral action"
    ] = 0.1


@dataclass(frozen=True)
class Slip:
    usual_c: Annotated[float, "°C", "the data sheet's oil temperature"]
    coldest_c: Annotated[float, "°C", "temperature of the table's first point"]
    per_k: Annotated[float, "1/K", "the reciprocal of the distance between its points"]
    fluidity: Annotated[tuple[float, ...], "", "the reciprocal of the viscosity, over that at the usual temperature"]
    laminar: Annotated[float, "rev/min for each bar", "leakage through the clearances, at the usual temperature"]
    per_pump_rpm: Annotated[float, "1/bar", "leakage between the ports of both units, at about the knee"]

    @classmethod
    def of(cls, sheet: DataSheet) -> Self:
        pump, motor = (cc * CC_PER_REV for cc in (sheet.hydraulics.pump_max_cc, sheet.hydraulics.motor_max_cc))
        viscosity = float(sheet.oil.viscosity(sheet.oil.temperature_c))
        return cls(
            usual_c=sheet.oil.temperature_c,
            coldest_c=_TEMPERATURES_C.start,
            per_k=1 / _TEMPERATURES_C.step,
            fluidity=tuple(viscosity / float(sheet.oil.viscosity(each)) for each in _TEMPERATURES_C),
            laminar=float(sheet.losses.case_leakage(sheet.leaking_size, BAR, viscosity)) / motor / RPM,
            per_pump_rpm=float(sheet.losses.port_leakage(2 * pump, 1.0, BAR)) / motor,
        )
