"""How a machine's sensors differ from the truth."""

from typing import Annotated

import numpy as np
from pydantic import Field

from swashplate.common.settings import Settings
from swashplate.common.units import Array

from .signals import Readings


class Sensors(Settings):
    pressure_noise_bar: Annotated[float, Field(ge=0, le=50)] = 0.5
    """The standard deviation of the pressure's noise."""
    speed_noise_rpm: Annotated[float, Field(ge=0, le=100)] = 0.5
    """The standard deviation of both speeds' noise."""
    pressure_step_bar: Annotated[float, Field(ge=0, le=50)] = 0.25
    """The pressure's resolution."""
    speed_step_rpm: Annotated[float, Field(ge=0, le=100)] = 0.5
    """The resolution of both speeds."""
    lowest_speed_rpm: Annotated[float, Field(ge=0, le=100)] = 8
    """Below this, the motor's speed reads zero."""
    pressure_offset_bar: Annotated[float, Field(ge=-50, le=50)] = 3
    """The pressure sensor's offset."""
    teeth: Annotated[int, Field(ge=1, le=10_000)] = 60
    """Pulses for each turn of the motor. Its speed is measured over the last pulse's period."""
    speed_filter_s: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """The time constant of a filter on the motor's speed."""
    engine_speed_delay_s: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """The delay of the engine's speed, as it comes over CAN."""
    pressure: bool = True
    """Whether a pressure sensor is fitted. If not, that input reads 0 and is ignored."""
    direction: bool = True
    """Whether the motor's speed has a sign."""

    def as_fitted(self, readings: Readings) -> Readings:
        """The readings with no pressure, or with no sign of the speed, if the machine lacks that sensor."""
        pressure_bar = readings.pressure_bar if self.pressure else 0 * abs(readings.pressure_bar)
        motor_rpm = readings.motor_rpm if self.direction else abs(readings.motor_rpm)
        return Readings(pressure_bar, readings.pump_rpm, motor_rpm)

    def noise(self, more_bar: float, more_rpm: float, seed: int, samples: int) -> Array:
        """A row of errors in the readings for each sample: the sensors' own, and a scenario's noise on top."""
        pressure, speed = np.hypot(self.pressure_noise_bar, more_bar), np.hypot(self.speed_noise_rpm, more_rpm)
        deviations = np.array(Readings(pressure_bar=pressure, pump_rpm=speed, motor_rpm=speed))
        offsets = np.array(Readings(self.pressure_offset_bar, 0, 0))
        return np.asarray(
            offsets + deviations * np.random.default_rng(seed).standard_normal((samples, len(deviations)))
        )


IDEAL_SENSORS = Sensors.model_validate(
    dict.fromkeys(Sensors.model_fields.keys() - {"teeth", "pressure", "direction"}, 0)
)
