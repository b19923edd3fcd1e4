"""One controller of a build, with the messages that `[can]` gives it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from swashplate.codegen.controllers.library import Library
from swashplate.common.errors import SwashplateError, naming
from swashplate.common.files import digest
from swashplate.plant.drive_signals import SENSOR_INPUTS
from swashplate.plant.logs.formats.dbc import CanMessage, read_dbcs
from swashplate.plant.vehicle.vehicle import Vehicle

from .messages import EXTENDED, Bus, Field, Message, j1939_id
from .own_messages import OwnMessages
from .settings import CanSettings
from .signals import NodeSignals
from .trouble_codes import TroubleCode, freeze_frame, trouble_codes
from .users_messages import UNCOUNTED, UsersMessages, output_ranges
from .xcp_map import Area, xcp_areas

CONTROLS, SENSORS = 1, 2  # the counts that a message's frames advance, as bits
_PROPRIETARY_A = 0xEF00
_CLAIM_MS = 250
_TRANSMISSION = 3  # J1939's number of that function
_MOST_RECEIVED = 32  # each has a bit


@dataclass(frozen=True)
class Node:
    library: Library
    controller: str
    settings: CanSettings
    signals: NodeSignals
    bus: Bus
    freeze_frame: list[Field]

    @property
    def id(self) -> int:
        """A digest of all that a simulation must share with the node that it drives."""
        made_of = self.library.build_id, self.controller, self.library.interface.tuning, self.bus
        return int(digest(repr(made_of))[:7], 16)

    @property
    def epk(self) -> str:
        return f"{self.library.prefix}_{self.id:07x}"

    @property
    def name(self) -> int:
        """J1939's NAME."""
        return self.settings.identity_number | self.settings.manufacturer_code << 21 | _TRANSMISSION << 40

    @property
    def xcp_ids(self) -> tuple[int, int]:
        """The CAN identifiers of XCP's commands and of its responses."""
        return _xcp_ids(self.settings)

    @property
    def start_ms(self) -> int:
        """The delay before its first output: for the address claim, and for every message to arrive once."""
        longest_ms = max(_CLAIM_MS, *map(self.bus.late_ms, self.bus.received))
        return self.bus.tick_ms * math.ceil(longest_ms / self.bus.tick_ms)

    @property
    def trouble_codes(self) -> list[TroubleCode]:
        return trouble_codes(self.signals, self.bus, [bool(carries(each)) for each in self.bus.received])

    @property
    def xcp_areas(self) -> list[Area]:
        return xcp_areas(self.signals, self.library.interface.tuning)


def carries(message: Message) -> int:
    return sum({SENSORS if name in SENSOR_INPUTS else CONTROLS for name in message.signals if name not in UNCOUNTED})


def known_messages(settings: CanSettings, folder: Path, notes: list[str]) -> list[CanMessage]:
    with naming("can.dbc"):
        for path in (folder / name for name in settings.dbc if not (folder / name).is_file()):
            raise SwashplateError(f"{path}: there is no such DBC file.")
        return read_dbcs((folder / name for name in settings.dbc), notes)


def describe_node(
    library: Library, controller: str, machine: Vehicle, settings: CanSettings, known: Sequence[CanMessage] = ()
) -> Node:
    """`known` are the messages of the user's DBCs."""
    interface = library.interface
    sample_ms = round(1000 * interface.sample_time_s)
    if sample_ms % 5 or not math.isclose(sample_ms, 1000 * interface.sample_time_s):
        raise SwashplateError(f"a node needs a sample time in steps of 5 ms, and not {interface.sample_time_s:g} s.")
    signals = NodeSignals.of(interface)
    ranges = output_ranges(interface.tuning, machine.sheet.engine)
    users = UsersMessages(signals, settings, known, sample_ms, ranges)
    largest_cc = max(machine.signals[name].valid.high for name in ("pump_cc", "motor_cc"))
    own = OwnMessages(signals, settings, sample_ms, largest_cc)
    received, sent = (*own.received, *users.received), (*users.sent, *own.driving, *own.reporting)
    if len(received) > _MOST_RECEIVED:
        raise SwashplateError(f"[can] maps {len(received)} received messages, and a node takes {_MOST_RECEIVED}.")
    _check_identifiers([*received, *sent], settings, known)
    return Node(
        library, controller, settings, signals, Bus(sample_ms, received, sent, users.constants), freeze_frame(own)
    )


def _xcp_ids(settings: CanSettings) -> tuple[int, int]:
    own, tool = settings.address, settings.tool_address
    return j1939_id(7, _PROPRIETARY_A, tool, own), j1939_id(7, _PROPRIETARY_A, own, tool)


def _check_identifiers(messages: Sequence[Message], settings: CanSettings, known: Sequence[CanMessage]) -> None:
    for message in messages:
        for other in known:
            identifier = other.identifier | EXTENDED * other.extended
            is_proprietary = message.sender and message.id >> 16 & 0xFF == 0xFF
            if is_proprietary and not (message.id ^ identifier) & message.id_mask:
                raise SwashplateError(
                    f"the node's {message.name} would have the identifier of {other.name} in the DBC. "
                    "Move it with can.first_pgn."
                )
    identifiers = [(each.name, each.id) for each in messages] + [("XCP", each) for each in _xcp_ids(settings)]
    for (one, first), (another, second) in combinations(identifiers, 2):
        if first == second:
            raise SwashplateError(f"[can] gives {one} and {another} the same identifier, 0x{first & ~EXTENDED:X}.")
