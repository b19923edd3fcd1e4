"""The signals of a node: those of its build's interface, and a few of its own."""

from dataclasses import dataclass
from enum import IntFlag
from typing import Self

from swashplate.codegen.controllers.interface import CODES, Interface
from swashplate.common.signal import SWITCH, Signal
from swashplate.plant.drive_signals import SENSOR_INPUTS, DriveInputs, DriveOutputs
from swashplate.plant.signals import Command, Measurement, signals_of

# Inputs that no message carries: the node counts the frames that pass, and a tool asks for the calibration.
OFF_THE_BUS = ("control_count", "sensor_count", "calibrate")
SERVICE_SWITCH, NODE_ID, GEAR = "service_switch", "node_id", "gear"


class NodeFault(IntFlag):
    TUNING_LOST = 1
    SAVE_FAILED = 2
    ADDRESS_LOST = 4
    OVERRUN = 8


_TUNING_ANSWERS = {"ACCEPTED": 0, "OUT_OF_RANGE": 1, "NOT_AT_STANDSTILL": 2}
_STATUS = (
    Signal(NODE_ID, "", "changes with the build, its default tuning and its messages", is_integer=True),
    Signal(SERVICE_SWITCH, "", "1 lets a tool change the tuning", SWITCH, is_integer=True),
    Signal("tuning_answer", "", "the drive function's, to the page that it was last offered", is_integer=True),
    Signal("node_faults", "", "a bit for each fault of the node itself", is_integer=True),
    Signal("lost_messages", "", "a bit for each received message that has stopped coming", is_integer=True),
    Signal("corrupt_messages", "", "a bit for each that is too often repeated or corrupt", is_integer=True),
)


@dataclass(frozen=True)
class NodeSignals:
    """Each group is in the order of its C struct, and the groups follow one another in the node's memory."""

    inputs: dict[str, Signal]
    outputs: dict[str, Signal]  # with the command
    status: dict[str, Signal]
    states: dict[str, dict[str, int]]  # the named values of some integers
    flags: dict[str, dict[str, int]]  # the named bits of others, each of which is a fault

    @classmethod
    def of(cls, interface: Interface) -> Self:
        known = signals_of(DriveInputs) | signals_of(DriveOutputs) | signals_of(Command)
        outputs = {name: known[name] for name in (*interface.drive_outputs, *interface.command)}
        sensors = {name: each for name, each in signals_of(Measurement).items() if name in SENSOR_INPUTS}
        inputs = {name: sensors.get(name, known[name]) for name in interface.drive_inputs}
        states, flags = {"tuning_answer": _TUNING_ANSWERS}, dict[str, dict[str, int]]()
        kinds = {name: own.members for name, own in CODES.items() if name in outputs} | {"node_faults": NodeFault}
        for name, kind in kinds.items():
            members = {str(each.name): int(each) for each in kind}
            (flags if issubclass(kind, IntFlag) else states)[name] = interface.codes.get(name, members)
        status = {each.name: each for each in _STATUS}
        if interface.gears > 1:
            status[GEAR] = interface.gear_input
        return cls(inputs, outputs, status, states, flags)

    @property
    def received(self) -> list[str]:
        """Those that messages may carry to the node."""
        inputs = [name for name in self.inputs if name not in OFF_THE_BUS]
        return [SERVICE_SWITCH, *inputs, *([GEAR] if GEAR in self.status else [])]

    @property
    def all(self) -> dict[str, Signal]:
        return self.inputs | self.outputs | self.status

    def word(self, name: str) -> int:
        return list(self.all).index(name)
