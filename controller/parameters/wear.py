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
    pump_play_cc: Annotated[float, "cm³/rev", "either way: the middle of an ordinary valve's range"]
    motor_play_cc: Annotated[float, "cm³/rev", "the same, if the motor is variable"]
    motor_scatter_cc: Annotated[float, "cm³/rev", "what the motor's play may differ by from that"]
    deadband_cc: Annotated[float, "cm³/rev", "of the pump's command"]
    stroke_per_cc: Annotated[float, "rev/cm³", "beyond that"]
    per_pump_cc: Annotated[float, "rev/cm³", "the reciprocal of the pump's largest displacement"]
    pushback_per_bar: Annotated[float, "1/bar", "the share of its stroke that the pump loses"]
    more_pushback_per_bar: Annotated[float, "1/bar", "what an ordinary pump may lose beyond that"]
    rpm_per_l_min: Annotated[float, "rev/min for each l/min", "of the pump at full stroke"]
    laminar_rpm_per_bar: Annotated[float, "rev/min for each bar", "of that pump: the data sheet's clearances"]
    charge_sum_bar: Annotated[float, "bar", "the charge pressure, which leaks through them too, over a point's samples"]
    carried_per_bar: Annotated[float, "1/bar", "what its cylinders carry across; the motor adds as much at full stroke"]
    settled_share: Annotated[float, "", "of the ratio, by which the slowest swash plates may be behind"]
    least_pump_cc: Annotated[float, "cm³/rev", "nearer neutral, the valve's threshold outweighs any wear"]
    loaded_bar: Annotated[Interval, "bar", "clear of the sensor's offset, and of the relief valve"]
    point_samples: Annotated[int, "samples", "in a point"]
    per_sample: Annotated[float, "1/sample", "the reciprocal of that"]
    remembered_points: Annotated[int, "points", "the regression's memory; a sudden leak must outweigh it in a minute"]
    smoothed_points: Annotated[int, "points", "in the estimate, which is first given after this many"]
    worn_points: Annotated[int, "points", "of evidence for a warning: longer than any transient of oil or load"]
    stroke_ridge: Annotated[float, "", "a stroke with this variance tells half of the offset from wear"]
    leakage_ridge: Annotated[float, "", "the same, for the expected leakage"]
    scatter: Annotated[float, "", "of the stroke: what the valve's play may differ by from pump_play_cc"]
    offset: Annotated[Interval, "", "of the stroke: what an ordinary valve's threshold, centre and play take"]
    gain_error: Annotated[float, "", "of the flow: what its gain may take"]
    leakage_error: Annotated[float, "", "of the expected leakage: the errors of the surrogate and its sensors"]
    warning_share: Annotated[float, "", "of the flow: between the 10 % that feedback makes up for, and 20 %"]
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
