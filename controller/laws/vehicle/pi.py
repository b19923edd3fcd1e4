"""A ramp with feed-forward of the leakage, plus PI on the speed: the conventional law, and the fall-back."""

from dataclasses import dataclass
from typing import Annotated

from swashplate.common.signal import Interval
from swashplate.controller.parameters.operating_point import OperatingPoint
from swashplate.controller.parameters.records import filter_gain
from swashplate.controller.parameters.stack import ControlStack

from .law import Manner, Trade, VehicleLaw, clamp


@dataclass(frozen=True)
class PiParameters:
    ramp_share: Annotated[float, Interval(0.7, 1), "", "share of the tuning's ramps; leaves room for overshoot"] = 0.95
    response_factor: Annotated[float, Interval(0.5, 2.5), "", "factor on the approach's time constant"] = 1.1


@dataclass(frozen=True)
class VehiclePi:
    kp: Annotated[float, Interval(0.01, 0.6), "", "proportional gain on the speed error"] = 0.088
    ki_per_s: Annotated[float, Interval(0.3, 2.5), "1/s", "integral gain on the speed error"] = 0.94
    parameters: PiParameters = PiParameters()
    trades: tuple[Trade, ...] = ()

    def controller(self, stack: ControlStack) -> "Pi":
        return Pi(stack, self)


class Pi(VehicleLaw):
    def __init__(self, stack: ControlStack, design: VehiclePi) -> None:
        super().__init__(stack)
        self._design = design

    def start(self, point: OperatingPoint) -> None:
        self._expected = point.way * (point.speed - point.speed_error)
        self._integral = -point.way * point.speed_error

    def rate(self, point: OperatingPoint) -> float:
        design, share, period_s = self._design, self._design.parameters.ramp_share, self.sample_time_s
        slip_per_force = point.leakage * point.gearing**2
        commanded = point.ratio * point.engine - slip_per_force * point.lasting_resistance
        following = filter_gain(point.lag_s + self.model.vehicle_time_s * slip_per_force, period_s)
        self._expected += following * (point.way * commanded - self._expected)
        error = self._expected - self._integral - point.way * point.speed
        self._integral += design.ki_per_s * period_s * error
        speed = commanded - point.way * (self._integral + design.kp * error)
        approach = self.approach(point, Manner(share, share, design.parameters.response_factor), speed)
        by_engine = self.goal.engine_feed_forward * point.ratio * point.engine_rate
        standing = clamp(1 - abs(point.speed) / self.goal.launch_speed, 0, 1) * (point.wanted_speed > speed)
        way = -1 if approach.acceleration < 0 else 1
        wanted = (1 - (1 - self.goal.first_share) * standing) * abs(approach.acceleration)
        last = way * (point.rate * point.engine + by_engine)
        first = clamp(last, self.goal.first_share * wanted, wanted)
        sudden = last + filter_gain(self.goal.jerk_s, period_s) * (first - last)
        gradual = last + filter_gain(self.goal.building_s, period_s) * (wanted - last)
        return (way * (sudden if last > wanted else max(sudden, gradual)) - by_engine) / point.engine
