"""The parameters of firmware/drive/limits/sp_pressure_limit.c."""

from dataclasses import dataclass
from typing import Annotated, Self

from swashplate.common.signal import Interval
from swashplate.plant.vehicle.data_sheet import DataSheet

from .observer import Slip, reaction_s

WORKING_SHARE = 0.85  # of the relief pressure


@dataclass(frozen=True)
class PressureLimit:
    """Steps are of the motor's speed, in a sample."""

    working_bar: Annotated[float, "bar", "the pressure to pull at, clear of the relief valve"]
    pressure_band: Annotated[float, "", "of that, above it, in which the speed is neither raised nor lowered"]
    slip_gain: Annotated[float, "1/sample", "of the leakage, near the limit: with blocked wheels, only that flows"]
    gentle_rpm: Annotated[Interval, "rev/min a sample", "bounds that step, which must still cross the valve's play"]
    ample_gain: Annotated[float, "", "how soon the ramps take over from that, as pressure comes in hand"]
    unblocked_rpm: Annotated[float, "rev/min", "a slower motor is partly blocked: leakage takes much of the flow"]
    blocked_bar: Annotated[float, "bar", "if the pressure has lately been above this; fully so at twice this"]
    blocked_lead: Annotated[float, "", "on how far the pressure is above its recent mean: most of a second ahead"]
    tight_fluidity: Annotated[float, "", "of the oil, at which leakage has lost half of its hold on that pressure"]
    tight_lead: Annotated[float, "", "is added to the lead in such oil; twice this swings on a small machine"]
    tight_share: Annotated[float, "", "of the steps near the limit, left out in it: they would pass neutral"]
    turning_rpm: Annotated[float, "rev/min", "wheels that turn faster are rolling; surely so at twice this"]
    winding_bar: Annotated[float, "bar", "unless the pressure has risen by this: tyres wind up against a pile"]
    climbing_rpm: Annotated[float, "rev/min a sample", "for all of the pressure in hand; a third of what that gives"]
    climbing_headroom: Annotated[float, "", "counts no more in hand than this, which leaves a level launch as it is"]
    relief_bar: Annotated[float, "bar", "above this the relief valve may be open, given the sensor's offset"]
    relieving_rpm: Annotated[
        float, "rev/min a sample", "the least step down while it is: soon through the valve's play"
    ]
    relieving_gain: Annotated[float, "1/sample", "of the command, on top of that"]
    opening_bar: Annotated[float, "bar", "both come in over this much more: at once, they would make a pile hunt"]
    driving_bar: Annotated[float, "bar", "a vehicle that slows under more than this is being held back"]
    braked_rpm: Annotated[float, "rev/min a sample", "if it slows by more than this, which no swing does for long"]
    follow_share: Annotated[float, "", "of the commanded speed; a vehicle that is slower is followed down"]
    follow_gain: Annotated[float, "1/sample", "nearly as fast as the swash plates react"]

    @classmethod
    def of(cls, sheet: DataSheet, sample_time_s: float) -> Self:
        hydraulics, engine, body = sheet.hydraulics, sheet.engine, sheet.vehicle
        pace = sample_time_s / reaction_s(sheet, sample_time_s)
        rpm_per_m_s2 = body.rpm_per_m_s2(sample_time_s)
        working_bar = WORKING_SHARE * hydraulics.relief_bar
        working_m_s2 = WORKING_SHARE * sheet.traction_n(hydraulics.motor_max_cc) / body.mass_kg
        slip_rpm = hydraulics.relief_bar * Slip.of(sheet).rpm_per_bar(sheet.oil.temperature_c, engine.rated_rpm)
        return cls(
            working_bar=working_bar,
            pressure_band=0.07,
            slip_gain=0.12 * pace,
            gentle_rpm=Interval(0.012 * slip_rpm * pace, 0.2 * slip_rpm * pace),
            ample_gain=12.0,
            unblocked_rpm=2 * slip_rpm,
            blocked_bar=0.33 * working_bar,
            blocked_lead=1.5,
            tight_fluidity=0.15,
            tight_lead=2.7,
            tight_share=0.8,
            turning_rpm=0.04 * body.rpm_per_kmh,
            winding_bar=0.05 * working_bar,
            climbing_rpm=working_m_s2 / 3 * rpm_per_m_s2,
            climbing_headroom=0.2,
            relief_bar=0.945 * hydraulics.relief_bar,
            relieving_rpm=0.1 * slip_rpm * pace,
            relieving_gain=0.6 * sample_time_s,
            opening_bar=0.03 * hydraulics.relief_bar,
            driving_bar=0.4 * hydraulics.relief_bar,
            braked_rpm=0.5 * body.max_deceleration_m_s2 * rpm_per_m_s2,
            follow_share=0.85,
            follow_gain=min(pace, 1.0),
        )
