"""The control stack: all that surrounds a law, as the parameter records of firmware/drive/."""

from collections.abc import Mapping
from dataclasses import dataclass

from swashplate.common.settings import Range
from swashplate.plant.machine import Machine
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.vehicle.vehicle import Vehicle

from .allocation import DirectAllocation
from .anti_stall import AntiStall
from .braking import Braking
from .checks import Checks, Plausibility, RigStop, Supervisor
from .demand import Demand
from .drive import Handling, Operator, Parking
from .envelope import Envelope, RigEnvelope, VehicleEnvelope
from .governor import Governor
from .limits import Limits, Unloading
from .observer import Observer
from .pressure_limit import PressureLimit
from .standstill import Requests, Standstill


@dataclass(frozen=True)
class ControlStack:
    machine: Machine
    envelope: Envelope
    records: Mapping[str, object]  # each becomes the C struct `sp_NAME_data`
    machine_ranges: Mapping[str, Range]  # how a real machine may differ from its data sheet


def design_stack(machine: Machine, conditions: Conditions, sample_time_s: float) -> ControlStack:
    envelope: Envelope
    records: dict[str, object] = {
        "checks": Checks.of(machine, sample_time_s),
        "supervisor": Supervisor.of(conditions.top_ratio, sample_time_s),
    }
    if isinstance(machine, Vehicle):
        envelope = VehicleEnvelope.of(machine, sample_time_s)
        records |= {
            "plausibility": Plausibility.of(machine, sample_time_s),
            "slip": envelope.slip,
            "observer": Observer.of(machine.sheet, sample_time_s),
            "demand": Demand.of(machine.sheet, sample_time_s),
            "anti_stall": AntiStall.of(machine.sheet, sample_time_s),
            "pressure_limit": PressureLimit.of(machine.sheet, sample_time_s),
            "braking": Braking.of(machine.sheet, sample_time_s),
            "limits": Limits.of(machine.sheet, sample_time_s),
            "ramp": envelope.ramp,
            "authority": envelope.authority,
            "unloading": Unloading.of(machine.sheet, sample_time_s),
            "governor": Governor.of(machine.sheet, sample_time_s),
            "standstill": Standstill.of(machine.sheet, sample_time_s),
            "requests": Requests.of(machine.sheet, sample_time_s),
            "operator": Operator.of(machine.sheet, sample_time_s),
            "handling": Handling.of(machine.sheet, sample_time_s),
            "parking": Parking.of(machine.sheet, sample_time_s),
        }
    else:
        envelope = RigEnvelope(sample_time_s, DirectAllocation.of(machine.plant.actuators))
        records["stop"] = RigStop.of(sample_time_s)
    return ControlStack(machine, envelope, records | {"allocation": envelope.allocation}, conditions.machine_ranges)
