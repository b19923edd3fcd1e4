"""The stability margins of a loop at an operating point."""

from dataclasses import dataclass

LONGEST_DELAY_SAMPLES = 10
DELAY_STEPS_PER_SAMPLE = 4


@dataclass(frozen=True)
class Margin:
    condition: str
    ratio: float
    damping_ratio: float | None  # of the least damped swing; above 0 is stable. None if the run failed first
    delay_margin_s: float  # these two are at most the largest that is tried
    gain_margin_db: float | None = None
    growth_per_s: float | None = None  # of an unstable swing: its amplitude grows by exp(this · t)
    frequency_hz: float | None = None  # of that swing

    @property
    def stable(self) -> bool:
        return self.damping_ratio is not None and self.damping_ratio > 0
