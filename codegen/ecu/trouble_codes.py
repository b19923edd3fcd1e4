"""The node's trouble codes. An SPN follows from a signal and its bit, and so does not move when others are added."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .messages import Bus, Field
from .own_messages import OwnMessages
from .signals import NodeSignals

_MAKERS_SPNS = 520_192  # the first that J1939 leaves to manufacturers
_BLOCK = 32
# Add to the end only.
_BLOCKS = ("failed_signals", "failed_controls", "monitor_findings", "status", "warnings", "node_faults", "messages")
_TOO_HIGH, _INCORRECT, _NOT_RESPONDING, _UPDATE_RATE, _BAD_DEVICE, _CALIBRATION = 0, 2, 7, 9, 12, 13
_BAD_NETWORK_DATA, _CONDITION_EXISTS = 19, 31
_FMIS = {"failed_signals": _INCORRECT, "failed_controls": _INCORRECT}
_OWN_FMIS = {
    "SENSOR_COUNT": _UPDATE_RATE,
    "DEMAND_COUNT": _UPDATE_RATE,
    "CONTROLLER": _BAD_DEVICE,
    "OVERPRESSURE": _TOO_HIGH,
    "DIVERGING": _NOT_RESPONDING,
    "VALVE_CALIBRATION": _CALIBRATION,
    "TUNING_LOST": _CALIBRATION,
    "SAVE_FAILED": _BAD_DEVICE,
    "OVERRUN": _BAD_DEVICE,
}
_OWN_STATUSES = ("ENGINE_STALLED", "OVERPRESSURE", "SOLVE_FAILED", "UNFAMILIAR_INPUTS", "DIVERGING")  # with no bit
_WARNINGS = ("leakage_warning", "overspeed")
# With these the vehicle drives on, and the lamp is amber. The others stop it, and it is red.
_DRIVES_ON = {
    "failed_signals": ("PRESSURE", "PUMP_SPEED", "MOTOR_SPEED", "OIL_TEMPERATURE", "VALVE_CALIBRATION"),
    "status": ("OVERPRESSURE", "SOLVE_FAILED", "UNFAMILIAR_INPUTS", "DIVERGING"),
    "node_faults": ("TUNING_LOST", "SAVE_FAILED"),
}
_FROZEN = ("pressure_bar", "motor_rpm", "oil_temperature_c", "drive_pedal_pct", "forward_ma", "reverse_ma")
_ALL_BITS = 0xFFFFFFFF


@dataclass(frozen=True)
class TroubleCode:
    """It is active while the masked signal has the value."""

    spn: int
    fmi: int
    meaning: str
    signal: str
    mask: int
    value: int
    stops: bool

    @property
    def code(self) -> int:
        """As its three bytes are sent."""
        return self.spn & 0xFFFF | self.fmi << 16 | self.spn >> 16 << 21


def trouble_codes(signals: NodeSignals, bus: Bus, counted: list[bool]) -> list[TroubleCode]:
    """`counted` says of each received message whether its loss stops the vehicle."""
    codes = [*_of_outputs(signals)]
    for bit, (message, stops) in enumerate(zip(bus.received, counted, strict=True)):
        for signal, fmi, what in (
            ("lost", _UPDATE_RATE, "is not coming"),
            ("corrupt", _BAD_NETWORK_DATA, "is corrupt"),
        ):
            spn, meaning = _spn("messages", bit), f"{message.name} {what}"
            codes.append(TroubleCode(spn, fmi, meaning, f"{signal}_messages", 1 << bit, 1 << bit, stops))
    return sorted(codes, key=lambda each: each.spn)


def _of_outputs(signals: NodeSignals) -> Iterator[TroubleCode]:
    def named(signal: str, name: str, place: int, mask: int, value: int) -> TroubleCode:
        fmi = _OWN_FMIS.get(name, _FMIS.get(signal, _CONDITION_EXISTS))
        stops = name not in _DRIVES_ON.get(signal, ())
        return TroubleCode(_spn(signal, place), fmi, f"{signal}: {name}", signal, mask, value, stops)

    for signal, bits in signals.flags.items():
        yield from (named(signal, name, bit.bit_length() - 1, bit, bit) for name, bit in bits.items())
    for name, value in signals.states["status"].items():
        if name in _OWN_STATUSES:
            yield named("status", name, value, _ALL_BITS, value)
    for place, signal in enumerate(_WARNINGS):
        yield TroubleCode(_spn("warnings", place), _TOO_HIGH, signal, signal, 1, 1, stops=False)


def _spn(block: str, place: int) -> int:
    return _MAKERS_SPNS + _BLOCK * _BLOCKS.index(block) + place


def freeze_frame(own: OwnMessages) -> list[Field]:
    """Eight values of 16 bits. DM4 has a place of its own for the first."""
    fields = [own.engine_speed(), *map(own.field, (*_FROZEN, "speed_ref_kmh"))]
    return [replace(each, shift=16 * place) for place, each in enumerate(fields)]
