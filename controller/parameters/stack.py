"""The control stack: all that surrounds a law, as the parameter records of firmware/drive/."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from swashplate.common.settings import Range
from swashplate.plant.machine import Machine
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.vehicle.vehicle import Vehicle

from .allocation import Allocation, ScheduledAllocation
from .calibration import Calibration
from .checks import Checks, Plausibility, RigStop, Supervisor
from .demand import Demand
from .drive import Handling, Operator, Parking
from .limits import Goal, Limits, Oscillation, Push
from .model import Model
from .observer import Observer, PressureEstimator, Slip
from .standstill import Requests, Standstill

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class ControlStack:
    machine: Machine
    sample_time_s: float
    records: Mapping[str, object]  # each becomes the C struct `sp_NAME_data`
    machine_ranges: Mapping[str, Range]  # how a real machine may differ from its data sheet

    def record(self, kind: type[_Record]) -> _Record:
        return next(each for each in self.records.values() if isinstance(each, kind))


def design_stack(machine: Machine, conditions: Conditions, sample_time_s: float) -> ControlStack:
    records: dict[str, object] = {
        "checks": Checks.of(machine, sample_time_s),
        "supervisor": Supervisor.of(conditions.top_ratio, sample_time_s),
    }
    if isinstance(machine, Vehicle):
        records |= {
            "plausibility": Plausibility.of(machine, sample_time_s),
            "allocation": ScheduledAllocation.of(machine, sample_time_s),
            "model": Model.of(machine.sheet),
            "slip": Slip.of(machine.sheet),
            "observer": Observer(),
            "estimator": PressureEstimator(),
            "goal": Goal(),
            "limits": Limits(),
            "oscillation": Oscillation(),
            "push": Push(),
            "demand": Demand.of(machine.sheet, sample_time_s),
            "standstill": Standstill.of(machine.sheet, sample_time_s),
            "requests": Requests.of(machine.sheet, sample_time_s),
            "operator": Operator.of(machine.sheet, sample_time_s),
            "handling": Handling.of(machine.sheet, sample_time_s),
            "parking": Parking.of(machine.sheet, sample_time_s),
            "calibration": Calibration.of(machine.sheet, sample_time_s),
        }
    else:
        records |= {"stop": RigStop.of(sample_time_s), "allocation": Allocation.of(machine.plant.actuators)}
    return ControlStack(machine, sample_time_s, records, conditions.machine_ranges)
