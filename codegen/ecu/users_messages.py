"""The messages of the user's DBC that `[can]` maps signals to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from swashplate.codegen.controllers.drive import current_ranges
from swashplate.common.errors import SwashplateError, naming, suggest
from swashplate.common.signal import SWITCH, Interval
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.logs.formats.dbc import CanMessage, CanSignal
from swashplate.plant.logs.formats.j1939 import EVERYONE, OPEN_ADDRESS, address
from swashplate.plant.logs.settings import Source
from swashplate.plant.signals import Readings
from swashplate.plant.vehicle.data_sheet import Engine

from .coding import with_raw
from .messages import EXTENDED, WHOLE_ID, WITHOUT_PRIORITY, Field, Message, tick_of
from .own_messages import ENGINE_REQUEST, REQUESTS, VALVE_OUTPUTS
from .settings import CanSettings, MessageSettings
from .signals import SERVICE_SWITCH, NodeSignals
from .users_fields import bare_field, check_can_send, mapped_field

UNCOUNTED = ("oil_temperature_c", SERVICE_SWITCH)  # A message that has only these may fail without a stop.
_NEVER_CONSTANT = ("drive_pedal_pct", "drive_pedal_check_pct", "forward", "reverse", "pump_rpm", "motor_rpm")
_SLOWEST_CONTROL_MS, _SLOWEST_OTHER_MS = 100, 1000
_LISTED = 20


class UsersMessages:
    def __init__(
        self,
        signals: NodeSignals,
        settings: CanSettings,
        known: Sequence[CanMessage],
        sample_ms: int,
        output_ranges: dict[str, Interval],
    ) -> None:
        self._signals, self._settings, self._known, self._sample_ms = signals, settings, known, sample_ms
        self._output_ranges = output_ranges
        self._inputs = signals.received
        self._outputs = [name for name in (*VALVE_OUTPUTS, ENGINE_REQUEST, *REQUESTS) if name in signals.outputs]
        self._fields: dict[int, list[Field]] = defaultdict(list)  # by the message's place among the known ones
        self.constants: dict[str, float] = {}
        for name, source in settings.sources.items():
            if name not in (*self._inputs, *self._outputs):
                names = [*self._inputs, *self._outputs, *CanSettings.model_fields]
                raise SwashplateError(f"can.{name} is not a known key. {suggest(name, names)}")
            with naming(f"can.{name}"):
                self._map(name, source)
        used = [known[place].name for place in self._fields]
        for name in settings.messages.keys() - used:
            raise SwashplateError(f"can.messages.{name}: no signal is mapped to a message of that name.")
        self.received, self.sent = list[Message](), list[Message]()
        for place, fields in self._fields.items():
            with naming(f"can.messages.{known[place].name}"):
                self._add(known[place], fields)

    def _map(self, name: str, source: Source) -> None:
        ours, is_input = self._signals.all[name], name in self._inputs
        if source.delay_s:
            raise SwashplateError("delay_s is for logs only.")
        if source.value is not None:
            if name in _NEVER_CONSTANT or not is_input:
                raise SwashplateError("it must be a channel, and not a constant.")
            if not ours.valid.low <= source.value <= ours.valid.high or (ours.is_integer and source.value % 1):
                raise SwashplateError(f"it cannot have the value {source.value:g}.")
            self.constants[name] = source.value
            return
        if source.minus and not is_input:
            raise SwashplateError("an output takes no minus.")
        for channel, minus in ((source.channel or name, False), (source.minus, True)):
            if channel:
                place, signal = self._find(channel)
                field = mapped_field(ours, source, self._known[place], signal, minus)
                if not is_input:
                    check_can_send(field, self._output_ranges.get(name, SWITCH))
                self._fields[place].append(field)

    def _find(self, channel: str) -> tuple[int, CanSignal]:
        if not self._known:
            raise SwashplateError(f'{channel} needs a DBC. Name yours, as dbc = "machine.dbc" under [can].')
        named = [
            (f"{message.name}.{signal.name}", place, signal)
            for place, message in enumerate(self._known)
            for signal in message.signals.values()
        ]
        found = [each for each in named if channel in (each[0], each[2].name)] or [
            each for each in named if channel.strip().lower() in (each[0].lower(), each[2].name.lower())
        ]
        if len(found) > 1:
            names = list(dict.fromkeys(name for name, _, _ in found[:_LISTED]))
            way_out = f"Name one as {' or '.join(names)}" if len(names) > 1 else "Remove one"
            raise SwashplateError(f"the DBC has {channel} more than once. {way_out}.")
        if not found:
            names = [name if "." in channel else signal.name for name, _, signal in named]
            hint = suggest(channel, names)
            raise SwashplateError(f"the DBC has no signal {channel}. {hint if len(hint) < 500 else ''}".strip())
        return found[0][1:]

    def _add(self, known: CanMessage, fields: list[Field]) -> None:
        given = self._settings.messages.get(known.name, MessageSettings())
        inputs = [each.signal for each in fields if each.signal in self._inputs]
        if inputs and len(inputs) < len(fields):
            raise SwashplateError("it would hold both inputs and outputs, and a message has one sender.")
        cycle_ms = given.cycle_ms or known.cycle_ms
        message = Message(
            known.name,
            self._identifier(known, given.address, sending=not inputs),
            cycle_ms or self._sample_ms,
            tuple(fields),
            length=known.length,
            padding=(b"\xff" if known.is_j1939 else b"\0") * 8,
            id_mask=WITHOUT_PRIORITY if known.is_j1939 else WHOLE_ID,
        )
        if not inputs:
            self.sent.append(self._sendable(message, known, given))
            return
        if given.constants:
            raise SwashplateError("constants are for messages that the node sends.")
        slowest_ms, name = min((self._slowest_ms(name), name) for name in inputs)
        if message.period_ms > slowest_ms:
            raise SwashplateError(
                f"it comes every {message.period_ms} ms, and the drive function needs {name} every {slowest_ms} ms. "
                "Set its sender to that, and state it as cycle_ms."
            )
        self.received.append(message)

    def _slowest_ms(self, name: str) -> int:
        if name in Readings._fields:
            return self._sample_ms
        return max(_SLOWEST_OTHER_MS if name in UNCOUNTED else _SLOWEST_CONTROL_MS, self._sample_ms)

    def _identifier(self, known: CanMessage, other: int | None, sending: bool) -> int:
        """A message is taken from one sender only, or any node could work the pedals."""
        if not known.is_j1939:
            if other is not None or (known.extended and address(known.identifier).sender == OPEN_ADDRESS):
                declare = 'Add the line BA_ "ProtocolType" "J1939"; to it.'
                raise SwashplateError(f"it has or needs an address, but the DBC does not call it J1939. {declare}")
            return known.identifier | EXTENDED * known.extended
        own, (_, sender, to) = self._settings.address, address(known.identifier)
        ours, theirs = (sender, to) if sending else (to, sender)
        if ours not in (own, OPEN_ADDRESS) and (sending or ours != EVERYONE):
            raise SwashplateError(f"the DBC gives the node the address {ours}, and can.address is {own}.")
        if theirs == EVERYONE and sending:
            return EXTENDED | known.identifier & ~0xFF | own
        if other is None and theirs >= OPEN_ADDRESS:
            raise SwashplateError(f"the DBC leaves its {'receiver' if sending else 'sender'} open. State its address.")
        theirs = theirs if other is None else other
        if theirs == own:
            raise SwashplateError(f"its address {own} is the node's own. Change can.address.")
        sender, to = (own, theirs) if sending else (theirs, EVERYONE if to == EVERYONE else own)
        identifier = known.identifier & ~0xFF | sender
        return EXTENDED | (identifier if to == EVERYONE else identifier & ~0xFF00 | to << 8)

    def _sendable(self, message: Message, known: CanMessage, given: MessageSettings) -> Message:
        """On J1939 its other signals are "not available". Elsewhere nothing says what is harmless."""
        others = {each.name: each for each in known.signals.values()}
        for name in given.constants.keys() - others.keys():
            raise SwashplateError(f"it has no signal {name}. {suggest(name, others)}")
        constants = [bare_field(name, known, others[name]) for name in given.constants]
        for one, other in combinations([*message.fields, *constants], 2):
            if one.mask & other.mask:
                raise SwashplateError(f"{one.signal} and {other.signal} would be sent in the same bits.")
        filled = {each.channel for each in (*message.fields, *constants)}
        if not known.is_j1939 and (left := [name for name in others if f"{known.name}.{name}" not in filled]):
            raise SwashplateError(f"the node has no value for {', '.join(left)}. Give constants = {{ {left[0]} = 0 }}.")
        padding = message.padding
        for field, value in zip(constants, given.constants.values(), strict=True):
            if not field.valid.low <= (raw := field.raws(value)[0]) <= field.valid.high:
                raise SwashplateError(f"{field.channel} cannot hold {value:g}.")
            padding = with_raw(padding, field, raw)
        tick_ms = tick_of(self._sample_ms)
        period_ms = max(min(message.period_ms, self._sample_ms) // tick_ms, 1) * tick_ms
        return replace(message, padding=padding, period_ms=period_ms)


def output_ranges(tuning: Tuning, engine: Engine) -> dict[str, Interval]:
    """What a channel must be able to hold."""
    return current_ranges(tuning) | {ENGINE_REQUEST: Interval(engine.speed_rpm[0], engine.rated_rpm)}
