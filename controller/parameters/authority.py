"""What feedback may add to a vehicle's ramped demand. Its twin is firmware/drive/limits/sp_authority.c."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.units import Value
from swashplate.plant.vehicle.data_sheet import DataSheet

from .arithmetic import Arithmetic
from .ramp import Ramp

_WEAR_SHARE = 0.115
_CHARGE_LEAK_PCT = 0.2  # of the stroke: what leaks at the charge pressure alone
_LAW_SHARE = 1.05  # of the ramps: a little is for the law


@dataclass(frozen=True)
class Authority:
    wear_share: Annotated[float, "", "of the ramped demand: makes up for a pump that has lost a tenth of its flow"]
    valve: Annotated[float, "", "the ratio that makes up for the valve's threshold and play"]
    motor_play: Annotated[float, "", "the same for the motor's play, past the knee"]
    per_onset: Annotated[float, "", "brings that in over the first 5 % past the knee, and not in a jump"]
    leakage_factor: Annotated[float, "", "on the data sheet's leakage, for wear, charge pressure and push-back"]
    most_bar: Annotated[float, "bar", "a higher reading explains no more leakage: the relief valve is open"]
    limp_leakage_share: Annotated[float, "", "of that leakage, made up for in open loop; all of it could swing"]
    acceleration_rpm: Annotated[float, "rev/min a sample", "ramp and law together stay within this"]
    deceleration_rpm: Annotated[float, "rev/min a sample", "the same, slowing down"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        swash, ramp = sheet.swash, Ramp.of(sheet, sample_time_s)
        knee = sheet.hydraulics.knee
        per_pct = knee / 100 * (1 + _WEAR_SHARE) / (1 - swash.deadband_pct / 100)
        variable_motor = sheet.hydraulics.smallest_motor_cc < sheet.hydraulics.motor_max_cc
        return cls(
            wear_share=_WEAR_SHARE,
            valve=per_pct
            * (
                abs(swash.threshold_error_pct)
                + abs(swash.centre_error_pct)
                + swash.hysteresis_pct / 2
                + _CHARGE_LEAK_PCT
            ),
            motor_play=per_pct * swash.hysteresis_pct / 2 if variable_motor else 0.0,
            per_onset=20.0,
            leakage_factor=1.5,
            most_bar=sheet.hydraulics.relief_bar,
            limp_leakage_share=0.7,
            acceleration_rpm=_LAW_SHARE * ramp.acceleration_rpm,
            deceleration_rpm=_LAW_SHARE * ramp.deceleration_rpm,
        )

    def range(self, ramped_ratio: Value, leakage: Value, knee: float, using: Arithmetic) -> tuple[Value, Value]:
        gearing = using.max((1 + self.wear_share) * using.abs(ramped_ratio) / knee, 1)
        by_motor = self.motor_play * gearing**2 * using.min((gearing - 1) * self.per_onset, 1)
        either_way = self.wear_share * using.abs(ramped_ratio) + self.valve * gearing + by_motor
        allowed = self.leakage_factor * leakage
        return ramped_ratio - either_way + using.min(allowed, 0), ramped_ratio + either_way + using.max(allowed, 0)
