"""The operating envelope: the part of the stack that laws are designed within, and that has a Python twin."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from swashplate.common.units import Value
from swashplate.plant.signals import LEAST_PUMP_RPM, Displacements, Readings
from swashplate.plant.vehicle.ordinary import HOTTEST_C
from swashplate.plant.vehicle.vehicle import Vehicle

from .allocation import Allocation, DirectAllocation, ScheduledAllocation
from .arithmetic import NUMBERS, Arithmetic
from .authority import Authority
from .observer import LOAD_FILTER_S, Slip
from .ramp import Ramp, Ramped
from .records import filter_gain
from .situation import Sensed, Situation

Memory = Sequence[Value]


@dataclass(frozen=True)
class _Envelope(ABC):
    memory_size: ClassVar[int]
    sample_time_s: float
    allocation: Allocation

    def situation(
        self,
        reference: Value,
        readings: Readings,
        engine_demand_rpm: Value,
        last: Displacements,
        memory: Memory | None,
        using: Arithmetic = NUMBERS,
    ) -> tuple[Situation, Memory]:
        """With no `memory`, the machine has been steady."""
        return self.bound(self.unbounded(reference, readings, engine_demand_rpm, last, using), memory, using)

    def unbounded(
        self,
        reference: Value,
        readings: Readings,
        engine_demand_rpm: Value,
        last: Displacements,
        using: Arithmetic = NUMBERS,
    ) -> Situation:
        """With the reference as it is given, and the whole ranges as bounds."""
        ratio = readings.motor_rpm / using.max(readings.pump_rpm, LEAST_PUMP_RPM)
        sensed = Sensed(
            **readings._asdict(), ratio=ratio, engine_demand_rpm=engine_demand_rpm, last_motor_cc=last.motor_cc
        )
        low, high = zip(*self.allocation.ranges, strict=True)
        return Situation(reference, sensed, self.allocation.manipulated(last, using), low, high)

    @abstractmethod
    def bound(self, now: Situation, memory: Memory | None, using: Arithmetic) -> tuple[Situation, Memory]: ...

    def issue(
        self, wanted: Sequence[Value], now: Situation, last: Displacements, using: Arithmetic = NUMBERS
    ) -> Displacements:
        """The displacements for these manipulated variables, within every limit."""
        return self.allocation.rate_limited(now.bounded(wanted, using), last, using)


@dataclass(frozen=True)
class RigEnvelope(_Envelope):
    """Only the displacements' ranges."""

    memory_size = 0
    allocation: DirectAllocation
    kind: Literal["rig"] = "rig"

    def bound(self, now: Situation, memory: Memory | None, using: Arithmetic) -> tuple[Situation, Memory]:
        return now, ()


@dataclass(frozen=True)
class VehicleEnvelope(_Envelope):
    """What a law meets in ordinary driving: the ramp, and its authority. Its twin is `sp_machine_drive` in
    firmware/drive/vehicle/sp_machine.c, under a demanded ratio and while no limit acts. Standstill is in C only.
    """

    memory_size = 3
    allocation: ScheduledAllocation
    ramp: Ramp
    authority: Authority
    slip: Slip
    pressure_gain: float
    kind: Literal["vehicle"] = "vehicle"

    @classmethod
    def of(cls, vehicle: Vehicle, sample_time_s: float) -> Self:
        return cls(
            sample_time_s,
            ScheduledAllocation.of(vehicle, sample_time_s),
            Ramp.of(vehicle.sheet, sample_time_s),
            Authority.of(vehicle.sheet, sample_time_s),
            Slip.of(vehicle.sheet),
            filter_gain(LOAD_FILTER_S, sample_time_s),
        )

    def bound(self, now: Situation, memory: Memory | None, using: Arithmetic) -> tuple[Situation, Memory]:
        """The ramp is kept as a ratio, which the engine carries along."""
        (last,), (whole,), sensed = now.last, self.allocation.ranges, now.sensed
        before, step_rpm, pressure_bar = (now.reference, 0.0, sensed.pressure_bar) if memory is None else memory
        rpm, knee = using.max(sensed.engine_demand_rpm, LEAST_PUMP_RPM), self.allocation.actuators.knee
        gearing = using.max(using.abs(last) / knee, 1)
        ramped = self.ramp.step(Ramped(before * rpm, step_rpm), now.reference * rpm, gearing, using)
        reference = ramped.speed_rpm / rpm
        pressure_bar += self.pressure_gain * (sensed.pressure_bar - pressure_bar)
        # While it is designed, a law is given the authority that the hottest oil needs.
        leakage = pressure_bar * self.slip.rpm_per_bar(HOTTEST_C, rpm) * gearing / rpm
        low, high = (using.clamp(each, *whole) for each in self.authority.range(reference, leakage, knee, using))

        away = self.authority.acceleration_rpm * self.ramp.share_at(ramped.speed_rpm, using)
        back = self.authority.deceleration_rpm
        most_rise_rpm, most_fall_rpm = using.where(reference < 0, back, away), using.where(reference < 0, away, back)
        least = using.clamp(last - using.max(most_fall_rpm, -ramped.step_rpm) / rpm, low, high)
        most = using.clamp(last + using.max(most_rise_rpm, ramped.step_rpm) / rpm, low, high)
        return now._replace(reference=reference, low=[least], high=[most]), (reference, ramped.step_rpm, pressure_bar)


Envelope = RigEnvelope | VehicleEnvelope
