"""The parameters of firmware/drive/limits/sp_governor.c."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.plant.vehicle.data_sheet import DataSheet


@dataclass(frozen=True)
class Governor:
    lag_samples: Annotated[float, "samples", "a vehicle may be this late behind a ramp, and is not too fast for that"]
    band_share: Annotated[float, "", "of the ramp: a smaller excess is left to the law"]
    band_rpm: Annotated[float, "rev/min", "on top of that: the sensor's steps at a crawl"]
    gain: Annotated[float, "1/sample", "on the rest; half as much again swings"]
    per_fluidity: Annotated[float, "", "brings that in from the usual temperature up, as leakage damps the vehicle"]
    per_fade: Annotated[float, "", "takes it out again from half of the knee up"]
    gaining_rpm: Annotated[float, "rev/min a sample", "unless the vehicle gains this much, which no lag explains"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        return cls(
            lag_samples=0.6 / sample_time_s,
            band_share=0.02,
            band_rpm=0.08 * sheet.vehicle.rpm_per_kmh,
            gain=5 * sample_time_s,
            per_fluidity=2.0,
            per_fade=2.0,
            gaining_rpm=0.25 * sheet.vehicle.rpm_per_m_s2(sample_time_s),
        )
