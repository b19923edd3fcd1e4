"""The parameters of a vehicle's models and estimates: firmware/drive/observers/sp_observer.c and sp_slip.h."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.vehicle.data_sheet import WARM_C, DataSheet

from .records import filter_gain

LOAD_FILTER_S = 0.5
_ENGINE_FILTER_S = 0.1
_TEMPERATURES_C = range(-30, 121, 10)


def reaction_s(sheet: DataSheet, sample_time_s: float) -> float:
    """From a reading to the swash plate's answer."""
    return sheet.swash.lag_s + sheet.swash.dead_time_s + sheet.sensors.speed_filter_s + sample_time_s


@dataclass(frozen=True)
class Observer:
    nm_per_cc_bar: Annotated[float, "N·m/(cm³·bar)", "a lossless unit's torque"]
    nm_per_rpm_step: Annotated[float, "N·m", "speeds the motor up by 1 rev/min in a sample: the vehicle's inertia"]
    per_knee: Annotated[float, "", "the reciprocal of the ratio at which the motor takes over"]
    least_coupled: Annotated[float, "", "a smaller ratio is not divided by, to bound the gains"]
    acceleration_gain: Annotated[float, "1/sample", "slow enough to smooth the speed sensor's steps"]
    load_gain: Annotated[float, "1/sample", "slow enough to smooth the vehicle's swinging on its oil and tyres"]
    engine_gain: Annotated[float, "1/sample", "keeps the engine's noise out of the ratio"]
    engine_change_gain: Annotated[float, "1/sample", "the same, for its acceleration"]
    swing_kept: Annotated[float, "1/sample", "of the deepest droop, or dip of the load: enough to bridge a swing"]
    peak_kept: Annotated[
        float, "1/sample", "of the highest pressure: enough to bridge its fall after the relief valve shuts"
    ]
    spike_share: Annotated[float, "", "of a short peak, that counts toward it: every launch has one"]
    oil_gain: Annotated[float, "1/sample", "oil warms slowly, so a faster change is a fault of its sensor"]
    warm_c: Annotated[float, "°C", "colder oil slows the swash plates"]
    slowdown_per_k: Annotated[float, "1/K", "by this much"]
    most_slowdown: Annotated[float, "", "in the coldest oil"]
    fastest_rpm: Annotated[
        float, "rev/min", "a faster engine is being driven, and a lower ratio would drive it faster still"
    ]
    lead_samples: Annotated[float, "samples", "that filter's lag, and the reaction of swash plates with some play"]
    cold_lead: Annotated[float, "", "of the swash plates' slowdown, by which that lead is longer"]
    cold_sag_samples: Annotated[float, "samples", "of lag behind a sag, for each unit of that slowdown: like theirs"]
    overrun_share: Annotated[float, "", "of a driven engine's gain in speed, that the ratio does not follow at once"]
    overrun_kept: Annotated[float, "1/sample", "of that: slow beside the hunting of vehicle and engine"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        return cls(
            nm_per_cc_bar=CC_PER_REV * BAR,
            nm_per_rpm_step=sheet.vehicle.inertia * RPM / sample_time_s,
            per_knee=1 / sheet.hydraulics.knee,
            least_coupled=0.5 * sheet.hydraulics.knee,
            acceleration_gain=filter_gain(0.15, sample_time_s),
            load_gain=filter_gain(LOAD_FILTER_S, sample_time_s),
            engine_gain=filter_gain(_ENGINE_FILTER_S, sample_time_s),
            engine_change_gain=filter_gain(0.05, sample_time_s),
            swing_kept=1 - filter_gain(3 / sheet.natural_frequency_hz, sample_time_s),
            peak_kept=1 - filter_gain(6.0, sample_time_s),
            spike_share=0.9,
            oil_gain=filter_gain(10.0, sample_time_s),
            warm_c=WARM_C,
            slowdown_per_k=(sheet.swash.cold_slowdown - 1) / (WARM_C - sheet.swash.cold_c),
            most_slowdown=sheet.swash.cold_slowdown,
            fastest_rpm=max(0.88 * sheet.engine.overspeed_rpm, sheet.engine.rated_rpm),
            lead_samples=(_ENGINE_FILTER_S + 1.5 * reaction_s(sheet, sample_time_s)) / sample_time_s,
            cold_lead=0.8,
            cold_sag_samples=0.2 / sample_time_s,
            overrun_share=0.2,
            overrun_kept=1 - filter_gain(2.0, sample_time_s),
        )


@dataclass(frozen=True)
class Slip:
    usual_c: Annotated[float, "°C", "the data sheet's oil temperature"]
    coldest_c: Annotated[float, "°C", "of the table's first point"]
    per_k: Annotated[float, "1/K", "the reciprocal of the distance between its points"]
    fluidity: Annotated[tuple[float, ...], "", "the reciprocal of the viscosity, over that at the usual temperature"]
    laminar: Annotated[float, "rev/min for each bar", "through the clearances, at the usual temperature"]
    per_pump_rpm: Annotated[float, "1/bar", "what the cylinders of both units carry across, at about the knee"]

    @classmethod
    def of(cls, sheet: DataSheet) -> Self:
        pump, motor = (cc * CC_PER_REV for cc in (sheet.hydraulics.pump_max_cc, sheet.hydraulics.motor_max_cc))
        viscosity = float(sheet.oil.viscosity(sheet.oil.temperature_c))
        return cls(
            usual_c=sheet.oil.temperature_c,
            coldest_c=_TEMPERATURES_C.start,
            per_k=1 / _TEMPERATURES_C.step,
            fluidity=tuple(viscosity / float(sheet.oil.viscosity(each)) for each in _TEMPERATURES_C),
            laminar=float(sheet.losses.case_leakage(pump + motor, BAR, viscosity)) / motor / RPM,
            per_pump_rpm=float(sheet.losses.port_leakage(2 * pump, 1.0, BAR)) / motor,
        )

    def rpm_per_bar(self, temperature_c: float, pump_rpm: Value) -> Value:
        fluidity = float(np.interp(temperature_c, _TEMPERATURES_C, self.fluidity))
        return self.laminar * fluidity + self.per_pump_rpm * pump_rpm
