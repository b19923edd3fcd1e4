"""The whole data sheet, and the figures that follow from several of its tables."""

import math
from typing import Any, Literal, Self

from pydantic import model_validator

from swashplate.common.settings import Settings
from swashplate.common.units import BAR, CC_PER_REV, RPM, Value
from swashplate.plant.sensors import Sensors
from swashplate.plant.vehicle.losses import Losses, Oil
from swashplate.plant.vehicle.valves import Valves

from .body import Body
from .engine import Engine
from .hydraulics import Hydraulics
from .not_covered import refuse_uncovered_hardware
from .swash import Swash


class DataSheet(Settings):
    model: Literal["physical"]
    hydraulics: Hydraulics
    engine: Engine
    vehicle: Body
    swash: Swash = Swash()
    oil: Oil = Oil()
    losses: Losses = Losses()
    sensors: Sensors = Sensors()
    valves: Valves = Valves()

    @model_validator(mode="before")
    @classmethod
    def _is_covered(cls, table: Any) -> Any:
        refuse_uncovered_hardware(table)
        return table

    @model_validator(mode="after")
    def _has_a_motor_coil(self) -> Self:
        fixed = self.hydraulics.smallest_motor_cc == self.hydraulics.motor_max_cc
        if fixed and self.valves.motor_unpowered == "smallest":
            raise ValueError('valves.motor_unpowered = "smallest" needs a hydraulics.motor_min_cc below motor_max_cc')
        return self

    def in_gear(self, gear: int) -> "DataSheet":
        return self.model_copy(update={"vehicle": self.vehicle.model_copy(update={"gear": gear if gear > 1 else None})})

    def equivalent(self) -> "DataSheet":
        """The machine that all else works with. It has one motor for all, the pump's displacement for a turn of the
        engine, and the engaged gear in its final drive. Only the pump's losses still depend on its own speed."""
        hydraulics, body = self.hydraulics, self.vehicle
        if hydraulics.motors:
            sizes = {"motor_max_cc": hydraulics.motor_max_cc, "motor_min_cc": hydraulics.motor_min_cc}
            together = {key: hydraulics.motors * size for key, size in sizes.items() if size}
            hydraulics = hydraulics.model_copy(update=together | {"motors": None})
        if hydraulics.pump_drive_ratio:
            geared = {"pump_max_cc": hydraulics.pump_drive_ratio * hydraulics.pump_max_cc}
            hydraulics = hydraulics.model_copy(update=geared | {"line_volume_l": 1e3 * hydraulics.line_volume_m3})
        if body.gear_ratios:
            engaged = body.gear_ratios[(body.gear or 1) - 1]
            body = body.model_copy(update={"final_drive_ratio": engaged * body.final_drive_ratio})
        return self.model_copy(update={"hydraulics": hydraulics, "vehicle": body})

    @property
    def load_droop_per_bar(self) -> float:
        """The share of its full stroke that the pump loses to the pressure that it drives with."""
        return (self.swash.load_droop_pct or 0) / 100 / self.hydraulics.relief_bar

    @property
    def shows_wear(self) -> bool:
        """Whether wear can be estimated, which takes the slip at a known pressure and a known stroke."""
        return self.sensors.pressure and self.swash.control == "position"

    @property
    def leaking_size(self) -> float:
        """Of the pump and the motor together, in m³/rad: their clearances grow with it."""
        hydraulics = self.hydraulics
        return hydraulics.pump_max_cc / hydraulics.pump_gearing * CC_PER_REV + hydraulics.motor_max_cc * CC_PER_REV

    @property
    def motor_stroke_rate(self) -> Value:
        """The fastest, in shares of its largest displacement a second. A fixed motor's is of no account, but not 0."""
        travel = 1 - self.hydraulics.smallest_motor_cc / self.hydraulics.motor_max_cc
        return (travel + (travel == 0)) / self.swash.motor_stroke_time_s

    def traction_n(self, motor_cc: float) -> float:
        """The wheels' pull at the relief pressure, before losses."""
        return self.hydraulics.relief_bar * BAR * motor_cc * CC_PER_REV / self.vehicle.metres_per_radian

    def film_friction_pct(self, temperature_c: Value) -> Value:
        usual_viscosity = self.oil.viscosity(self.oil.temperature_c)
        return self.losses.film_friction_pct(self.oil.viscosity(temperature_c), usual_viscosity)

    def pump_drag_nm(self, rpm: float, temperature_c: float) -> float:
        """The torque that the pump takes in neutral, with its charge pump."""
        size = self.hydraulics.pump_max_cc * CC_PER_REV
        speed = self.hydraulics.pump_gearing * rpm * RPM
        friction = self.losses.friction(size, 0.0, speed, 0.0, self.film_friction_pct(temperature_c))
        return float(friction) + self.charge_pump_nm

    @property
    def charge_pump_nm(self) -> float:
        hydraulics = self.hydraulics
        return hydraulics.charge_pump_pct / 100 * hydraulics.pump_max_cc * CC_PER_REV * hydraulics.charge_bar * BAR

    @property
    def oil_stiffness(self) -> float:
        """The pressure rise for a volume of oil pushed into one line, in Pa/m³."""
        modulus = self.hydraulics.effective_modulus_pct / 100 * self.oil.bulk_modulus_mpa * 1e6
        return modulus / self.hydraulics.line_volume_m3

    @property
    def motor_max_rpm(self) -> float:
        """Unless given, what the largest ratio makes of the engine's overspeed."""
        hydraulics = self.hydraulics
        return (
            hydraulics.motor_max_rpm
            or self.engine.overspeed_rpm * hydraulics.pump_max_cc / hydraulics.smallest_motor_cc
        )

    @property
    def oil_frequency_hz(self) -> float:
        """The natural frequency of the vehicle on one line's oil, with the motor at its largest."""
        motor = self.hydraulics.motor_max_cc * CC_PER_REV
        return math.sqrt(self.oil_stiffness * motor**2 / self.vehicle.inertia) / (2 * math.pi)

    @property
    def natural_frequency_hz(self) -> float:
        """Of the vehicle on its oil and tyres, which are springs in series."""
        return 1 / math.hypot(1 / self.oil_frequency_hz, 1 / self.vehicle.tyre_frequency_hz)
