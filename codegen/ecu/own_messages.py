"""The messages of the node's own DBC: EEC1, TSC1, and proprietary ones into which the other signals are packed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from swashplate.common.signal import SWITCH, Interval, Signal
from swashplate.plant.drive_signals import SENSOR_INPUTS, Currents

from .messages import Field, Message, Protection, j1939_id
from .settings import TSC1_PERIODS_MS, CanSettings
from .signals import GEAR, NODE_ID, SERVICE_SWITCH, NodeSignals

NODE, ENGINE, CAB, SENSORS = "Drive", "Engine", "Cab", "Sensors"
ENGINE_SPEED, ENGINE_REQUEST = "pump_rpm", "engine_request_rpm"
VALVE_OUTPUTS = (*Currents._fields, "apply_parking_brake", "enable")
REQUESTS = ("service_brake_request", "start_permitted")
# What `compare` and `identify` read. One that is mapped to the user's DBC is repeated in a status message.
_LOGGED = (*SENSOR_INPUTS, "service_brake_pct", "apply_parking_brake", ENGINE_REQUEST)
_FIRST_IN_STATUS = (*REQUESTS, "mode", "status", "drive_state", "parking_state")  # so that they keep their places
# A DBC names what works the machine as the plant does, so that `compare` and `identify` need no mapping.
DBC_NAMES = {ENGINE_REQUEST: "engine_set_rpm", "engine_set_rpm": "eco_set_rpm", "apply_parking_brake": "parking_brake"}
_ON_OR_OFF = (*REQUESTS, "enable", "parking_brake_request", "leakage_warning", "overspeed")
_EEC1, _TSC1 = 0xF004, 0
_FAST_MS, _SLOW_MS, _IDENTITY_MS = 20, 50, 1000
_FIRST_BIT = 12  # after the CRC and the counter
_WORD = Interval(0, 0xFAFF)  # J1939 keeps the rest for codes
_WORD_CODES = (0xFFFF, 0xFE00)
# The step and the offset of 16 bits, by unit. Powers of two, so that round values arrive as they are.
_SCALES = {
    "mA": (1 / 8, 0),
    "rev/min": (1 / 4, -8000),
    "bar": (1 / 32, -1000),
    "°C": (1 / 32, -273),
    "km/h": (1 / 256, -125),
    "l/min": (1 / 64, -100),
    "%": (1 / 128, -250),
    "": (1 / 4096, -7.75),
}
_LENGTHS = {NODE_ID: 32, "solver_iterations": 16}
_PEDAL = Field("", 0, 13, Interval(0, 8000), 1 / 64, -10, codes=(0x1FFF, 0x1FFE))
_ENGINE_RPM = Field("", 0, 16, _WORD, 1 / 8, codes=_WORD_CODES)
_ANY_FLOAT = Field("", 0, 32, Interval.either_way(3e38), kind="float", codes=(0xFFFFFFFF,))


class OwnMessages:
    """A signal keeps its place, whichever others are mapped away."""

    def __init__(self, signals: NodeSignals, settings: CanSettings, sample_ms: int, largest_cc: float) -> None:
        self._signals, self._settings, self._pgns = signals, settings, count(settings.first_pgn)
        step_cc = 2.0 ** math.ceil(math.log2(largest_cc / 30_000))
        self._scales = _SCALES | {"cm³/rev": (step_cc, -32_000 * step_cc)}
        inputs = signals.received
        controls = [name for name in inputs if name not in SENSOR_INPUTS]
        pedals = [name for name in controls if signals.all[name].unit == "%"]
        switches = [name for name in controls if name not in pedals]
        sensors = [name for name in inputs if name in SENSOR_INPUTS and name != ENGINE_SPEED]
        fast_ms = min(_FAST_MS, sample_ms)
        received = [
            *self._packed("Pedals", CAB, 3, fast_ms, [replace(_PEDAL, signal=name) for name in pedals]),
            *self._packed("Switches", CAB, 3, _SLOW_MS, map(self.field, switches)),
            *self._packed("Readings", SENSORS, 3, fast_ms, map(self.field, sensors)),
            self._eec1(),
        ]
        valves = [name for name in VALVE_OUTPUTS if name in signals.outputs]
        driving = [*self._packed("Valves", NODE, 2, sample_ms, map(self.field, valves)), self._tsc1()]
        identity = map(self.field, (NODE_ID, "tuning_answer", "node_faults"))
        identifying = self._packed("Identity", NODE, 6, _IDENTITY_MS, identity)
        others = [name for name in signals.outputs if name not in (*valves, ENGINE_REQUEST)]
        status = [*(name for name in _FIRST_IN_STATUS if name in others), *others]
        repeated = [name for name in _LOGGED if name in settings.sources]
        status_ms = sample_ms * math.ceil(_SLOW_MS / sample_ms)
        reporting = self._packed("Status", NODE, 6, status_ms, map(self.field, dict.fromkeys([*status, *repeated])))
        self.received, self.driving = self._unmapped(received), self._unmapped(driving)
        self.reporting = [*reporting, *identifying]

    def field(self, name: str) -> Field:
        signal = self._signals.all[name]
        if signal.is_integer:
            return self._integer(signal)
        if signal.unit not in self._scales:
            return replace(_ANY_FLOAT, signal=name)
        step, offset = self._scales[signal.unit]
        return Field(name, 0, 16, _WORD, step, offset, codes=_WORD_CODES)

    def engine_speed(self) -> Field:
        """As J1939 scales it."""
        return replace(_ENGINE_RPM, signal=ENGINE_SPEED)

    def _integer(self, signal: Signal) -> Field:
        name = signal.name
        if signal.valid == SWITCH or name in _ON_OR_OFF:
            return Field(name, 0, 2, SWITCH, codes=(3, 2))
        if name in (*self._signals.inputs, GEAR):
            return Field(name, 0, 4, Interval(0, 13), codes=(15, 14))
        named = self._signals.states.get(name) or self._signals.flags.get(name)
        length = 4 * math.ceil(max(named.values()).bit_length() / 4) if named else _LENGTHS.get(name, 8)
        return Field(name, 0, length, Interval(0, 2**length - 1))

    def _packed(self, name: str, sender: str, priority: int, period_ms: int, fields: Iterable[Field]) -> list[Message]:
        """Each goes into the first frame that has room. Whole bytes keep to the bytes' edges."""
        frames: list[list[Field]] = []
        for each in fields:
            places = ((frame, shift) for frame in [*frames, []] for shift in _free_places(frame, each.length))
            frame, shift = next(places)
            if not frame:
                frames.append(frame)
            frame.append(replace(each, shift=shift))
        settings = self._settings
        address = {NODE: settings.address, CAB: settings.controls_address, SENSORS: settings.sensors_address}[sender]
        return [
            Message(
                f"{name}{number}" if len(frames) > 1 else name,
                j1939_id(priority, next(self._pgns), address),
                period_ms,
                tuple(frame),
                sender,
                Protection.PROFILE_11,
            )
            for number, frame in enumerate(frames, start=1)
        ]

    def _eec1(self) -> Message:
        speed = replace(self.engine_speed(), shift=24)
        return Message("EEC1", j1939_id(3, _EEC1, self._settings.engine_address), _FAST_MS, (speed,), ENGINE)

    def _tsc1(self) -> Message:
        settings = self._settings
        speed_control = 1 | settings.tsc1_conditions << 2 | settings.tsc1_priority << 4 | 0xC0
        rate_and_purpose = TSC1_PERIODS_MS.index(settings.tsc1_period_ms) | settings.tsc1_purpose << 3
        return Message(
            "TSC1",
            j1939_id(3, _TSC1, settings.address, settings.engine_address),
            settings.tsc1_period_ms,
            (replace(_ENGINE_RPM, signal=ENGINE_REQUEST, shift=8),),
            NODE,
            Protection.TSC1,
            padding=bytes([speed_control, 0xFF, 0xFF, 0xFF, rate_and_purpose, 0xFF, 0xFF, 0xFF]),
        )

    def _unmapped(self, messages: Sequence[Message]) -> list[Message]:
        """Without the signals mapped to the user's DBC. A message left empty, or with only the service switch, goes."""
        mapped = self._settings.sources
        left = (replace(each, fields=tuple(f for f in each.fields if f.signal not in mapped)) for each in messages)
        return [each for each in left if set(each.signals) - {SERVICE_SWITCH}]


def _free_places(frame: Sequence[Field], length: int) -> Iterator[int]:
    taken, bits = sum(each.mask for each in frame), (1 << length) - 1
    for shift in range(_FIRST_BIT, 64 - length + 1):
        if shift % math.gcd(length, 8) == 0 and not taken & bits << shift:
            yield shift
