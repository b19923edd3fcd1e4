"""The valves that an ECU drives: the three coils of pump and motor, and the parking brake's."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swashplate.common.settings import Settings
from swashplate.common.signal import Interval

COILS = ("forward", "reverse", "motor")
_Current = Annotated[float, Field(ge=10, le=5000)]
_LEAST_SPAN = 1.25  # of the threshold: an end current closer to it is taken for a typing error


class Valves(Settings):
    """The coils. The defaults are assumptions for 12 V. A change here retrains nothing."""

    forward_threshold_ma: _Current = 400
    """The current in the pump's forward coil at which it begins to stroke."""
    forward_end_ma: _Current = 1200
    """The current at full forward stroke."""
    reverse_threshold_ma: _Current = 400
    """The current in the pump's reverse coil at which it begins to stroke."""
    reverse_end_ma: _Current = 1200
    """The current at full reverse stroke."""
    motor_threshold_ma: _Current = 400
    """The current at which the motor begins to swivel."""
    motor_end_ma: _Current = 1200
    """The current at which the motor reaches its other end."""
    motor_unpowered: Literal["largest", "smallest"] = "largest"
    """The motor's displacement with no current."""
    parking_brake_s: Annotated[float, Field(ge=0.02, le=2)] = 0.3
    """The time to apply the parking brake fully, or to release it."""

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
