"""The parameters of a vehicle's wear monitor, whose logic is in C only: firmware/drive/surrogates/sp_wear.c."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from swashplate.common.settings import Range
from swashplate.common.signal import Interval
from swashplate.plant.vehicle.data_sheet import DataSheet

from .observer import Slip
from .records import samples_in

_POINT_S = 1.0
_CALCULATING_SAMPLES = 4  # of each point
_NO_LIMIT = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Wear:
    pump_play_cc: Annotated[float, "cm³/rev", "half of the pump valve's hysteresis, for an average valve"]
    motor_play_cc: Annotated[float, "cm³/rev", "the same, if the motor is variable"]
    motor_scatter_cc: Annotated[float, "cm³/rev", "uncertainty of the motor valve's hysteresis"]
    deadband_cc: Annotated[float, "cm³/rev", "dead band of the pump's command"]
    stroke_per_cc: Annotated[float, "rev/cm³", "stroke for each unit of command beyond the dead band"]
    per_pump_cc: Annotated[float, "rev/cm³", "the reciprocal of the pump's largest displacement"]
    pushback_per_bar: Annotated[float, "1/bar", "the share of its stroke that the pump loses"]
    more_pushback_per_bar: Annotated[float, "1/bar", "uncertainty of that loss"]
    rpm_per_l_min: Annotated[float, "rev/min for each l/min", "pump speed for a flow, at full stroke"]
    laminar_rpm_per_bar: Annotated[float, "rev/min for each bar", "the data sheet's laminar leakage, as pump speed"]
    charge_sum_bar: Annotated[float, "bar", "the charge pressure, summed over a point's samples"]
    carried_per_bar: Annotated[float, "1/bar", "port leakage of the pump; the motor adds as much at full stroke"]
    settled_share: Annotated[float, "", "largest lag of the swash plates, of the ratio, in a valid sample"]
    least_pump_cc: Annotated[float, "cm³/rev", "least valid command; below it the threshold error outweighs wear"]
    loaded_bar: Annotated[Interval, "bar", "valid pressures: clear of the sensor's offset, and of relief"]
    point_samples: Annotated[int, "samples", "samples averaged into one point of the regression"]
    per_sample: Annotated[float, "1/sample", "the reciprocal of that"]
    remembered_points: Annotated[int, "points", "the regression's memory; short enough to see a leak in a minute"]
    smoothed_points: Annotated[int, "points", "averaging of the estimate, and the wait for its first value"]
    worn_points: Annotated[int, "points", "evidence needed for a warning; longer than any transient"]
    stroke_ridge: Annotated[float, "", "ridge term: the variance of stroke that half separates offset from wear"]
    leakage_ridge: Annotated[float, "", "ridge term for the expected leakage"]
    scatter: Annotated[float, "", "uncertainty of the pump valve's hysteresis, of the stroke"]
    offset: Annotated[Interval, "", "stroke lost to an ordinary valve's threshold, centre and hysteresis"]
    gain_error: Annotated[float, "", "share of the flow that a valve's gain error may take"]
    leakage_error: Annotated[float, "", "relative error of the expected leakage"]
    warning_share: Annotated[float, "", "wear threshold: between the tolerated 10 %, and 20 %"]
    leakage_limit_l_min: Annotated[float, "l/min", "the project's own limit on the surrogate's estimate, if any"]

    @classmethod
    def of(cls, sheet: DataSheet, ranges: Mapping[str, Range], limit_l_min: float | None, sample_time_s: float) -> Self:
        """`ranges` say how a real machine may differ from its data sheet."""
        hydraulics, swash = sheet.hydraulics, sheet.swash

        def shares(key: str) -> Interval:
            return Interval(*(end / 100 for end in ranges[f"swash.{key}_pct"]))

        threshold, centre, hysteresis = map(shares, ("threshold_error", "centre_error", "hysteresis"))
        play, play_error = (hysteresis.high + hysteresis.low) / 4, (hysteresis.high - hysteresis.low) / 4
        either_way, live = max(map(abs, centre)) + play_error, 1 - swash.deadband_pct / 100
        least_gain = 1 + min(shares("forward_gain_error").low, shares("reverse_gain_error").low)
        per_command = least_gain / live
        offset = Interval(per_command * (threshold.low - either_way), per_command * (threshold.high + either_way))
        variable_cc = hydraulics.motor_max_cc if hydraulics.smallest_motor_cc < hydraulics.motor_max_cc else 0.0
        slip, motor_over_pump = Slip.of(sheet), hydraulics.motor_max_cc / hydraulics.pump_max_cc
        least_stroke = max(0.15, offset.high + hydraulics.neutral_band_pct / 100)
        point_samples = samples_in(_POINT_S, sample_time_s) - _CALCULATING_SAMPLES
        return cls(
            pump_play_cc=play * hydraulics.pump_max_cc,
            motor_play_cc=play * variable_cc,
            motor_scatter_cc=play_error * variable_cc,
            deadband_cc=swash.deadband_pct / 100 * hydraulics.pump_max_cc,
            stroke_per_cc=1 / (live * hydraulics.pump_max_cc),
            per_pump_cc=1 / hydraulics.pump_max_cc,
            pushback_per_bar=swash.pushback_pct / 100 / hydraulics.relief_bar,
            more_pushback_per_bar=(shares("pushback").high - swash.pushback_pct / 100) / hydraulics.relief_bar,
            rpm_per_l_min=1000 / hydraulics.pump_max_cc,
            laminar_rpm_per_bar=slip.laminar * motor_over_pump,
            charge_sum_bar=hydraulics.charge_bar * point_samples,
            carried_per_bar=slip.per_pump_rpm * motor_over_pump / 2,
            settled_share=0.03,
            least_pump_cc=(swash.deadband_pct / 100 + live * least_stroke) * hydraulics.pump_max_cc,
            loaded_bar=Interval(0.08 * hydraulics.relief_bar, 0.9 * hydraulics.driving_bar),
            point_samples=point_samples,
            per_sample=1 / point_samples,
            remembered_points=30,
            smoothed_points=10,
            worn_points=40,
            stroke_ridge=0.1**2,
            leakage_ridge=0.01**2,
            scatter=play_error,
            offset=offset,
            gain_error=1 - least_gain,
            leakage_error=0.1,
            warning_share=0.135,
            leakage_limit_l_min=limit_l_min or _NO_LIMIT,
        )
