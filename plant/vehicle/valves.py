"""The valves that an ECU drives: the three coils of pump and motor, and the parking brake's."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swashplate.common.settings import Settings
from swashplate.common.signal import Interval

COILS = ("forward", "reverse", "motor")
_Current = Annotated[float, Field(ge=10, le=5000)]
_LEAST_SPAN = 1.25  # of the threshold: closer currents are a slip of the pen


class Valves(Settings):
    """A swash plate begins to move at its coil's threshold, and is at its stop at the end. These are usual at 12 V."""

    forward_threshold_ma: _Current = 400
    forward_end_ma: _Current = 1200
    reverse_threshold_ma: _Current = 400
    reverse_end_ma: _Current = 1200
    motor_threshold_ma: _Current = 400
    motor_end_ma: _Current = 1200
    motor_unpowered: Literal["largest", "smallest"] = "largest"
    parking_brake_s: Annotated[float, Field(ge=0.02, le=2)] = 0.3  # to apply it fully, or to release it

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for coil in COILS:
            threshold_ma, end_ma = self.of(coil)
            if end_ma < _LEAST_SPAN * threshold_ma:
                raise ValueError(f"{coil}_end_ma must be well above {coil}_threshold_ma")
        return self

    def motor_ends(self, motor_cc: Interval) -> tuple[float, float]:
        """Its displacement with no current, and at its coil's end."""
        return (motor_cc.high, motor_cc.low) if self.motor_unpowered == "largest" else (motor_cc.low, motor_cc.high)

    def of(self, coil: str) -> tuple[float, float]:
        return getattr(self, f"{coil}_threshold_ma"), getattr(self, f"{coil}_end_ma")
