"""What XCP can reach. These rows give both the C's table and the A2L, so nothing else can be read or written."""

from dataclasses import dataclass, replace

from swashplate.common.signal import Signal
from swashplate.plant.drive_signals import Tuning

from .signals import NodeSignals

TUNING_ADDRESS, EPK_ADDRESS = 0x1000, 0x8000
EPK_WORDS = 9  # for the longest name of a project, and the node's id
WORD = 4


@dataclass(frozen=True)
class Area:
    name: str  # of its group in the A2L
    address: int
    member: str  # of the node's memory, in C
    signals: tuple[Signal, ...]
    writable: bool = False  # and so characteristics, and not measurements
    reference: str = ""  # the member that the reference page shows in its place

    @property
    def size(self) -> int:
        return WORD * len(self.signals)

    @property
    def addressed(self) -> list[tuple[int, Signal]]:
        return [(self.address + WORD * place, each) for place, each in enumerate(self.signals)]


def xcp_areas(signals: NodeSignals, tuning: Tuning) -> list[Area]:
    in_force = (replace(each, name=f"{name}_in_force") for name, each in tuning.items())
    calibrate = [
        replace(each, name="calibrate_request") for name, each in signals.inputs.items() if name == "calibrate"
    ]
    return [
        Area("Tuning", TUNING_ADDRESS, "working", tuple(tuning.values()), writable=True, reference="reference"),
        Area("Inputs", 0x2000, "inputs", tuple(signals.inputs.values())),
        Area("Outputs", 0x3000, "outputs", tuple(signals.outputs.values())),
        Area("Node", 0x4000, "status", tuple(signals.status.values())),
        Area("TuningInForce", 0x5000, "in_force", tuple(in_force)),
        *(Area("Requests", 0x6000, "inputs.calibrate", (each,), writable=True) for each in calibrate),
    ]
