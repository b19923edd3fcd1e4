"""A machine's log, in our signals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.files import digest, printable
from swashplate.common.signal import Interval
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND, WEAR
from swashplate.plant.scenarios.controls import PARKING_BRAKE
from swashplate.plant.scenarios.scenario import LONGEST_S
from swashplate.plant.signals import Displacements
from swashplate.plant.vehicle.vehicle import Vehicle

from .channel import Channel
from .cleaning import Cleaner
from .formats.opening import opened
from .formats.recording import Recording
from .matching import find_channels, listed
from .settings import TIME, LogSettings, Source
from .signals import ENGINE_SET, READINGS, log_signals, required_signals
from .spans import usable_spans

_LISTED_UNUSED = 30
_SAYS_SYNTHETIC = re.compile(r"synthetic|simulat", re.IGNORECASE)
_TRACE_COLUMN = "sensed_motor_rpm"  # only Swashplate's own traces have it
_DIGITS = 6  # of a second: a clock's count since 1970 has no more


@dataclass(frozen=True, eq=False)
class Log:
    name: str
    channels: Mapping[str, Channel]  # the signals that were logged, with times from the log's start
    assumed: Mapping[str, float]  # the commands and loads that were not
    spans: Sequence[Interval]
    notes: Sequence[str] = ()
    synthetic: bool = False
    has_sensors: bool = True  # A trace of Swashplate's has the true speeds and pressure instead.
    command_delay_s: float = 0.0

    @property
    def duration_s(self) -> float:
        return round(sum(high - low for low, high in self.spans), _DIGITS)

    @property
    def readings(self) -> list[str]:
        return [name for name in READINGS if name in self.channels]

    @property
    def has_set_point(self) -> bool:
        return any(name in self.channels and self.channels[name].values.any() for name in (ENGINE_DEMAND, ENGINE_SET))

    def digest(self) -> str:
        arrays = (each.tobytes() for channel in self.channels.values() for each in (channel.times, channel.values))
        said = self.name, list(self.channels), self.assumed, self.notes, self.synthetic, self.command_delay_s
        return digest(repr(said), *arrays)


def read_log(
    path: Path, machine: Machine, nominal: Mapping[str, float], settings: LogSettings, sheet: str | None = None
) -> Log:
    """`nominal` has the loads to assume. The DBC files of `settings` must be named from the current folder."""
    sources, required = settings.sources, required_signals(machine)
    names = [sources[name].channel or name if name in sources else name for name in required]
    with opened(path, names, sources.get(TIME, Source()), [*map(Path, settings.dbc)], sheet) as recording:
        channels, notes, unused = _read_signals(recording, machine, sources)
    start_s = min(channels[name].times[0] for name in required if name in channels)
    channels = {name: Channel(np.round(each.times - start_s, _DIGITS), each.values) for name, each in channels.items()}
    for name, source in sources.items():
        if source.value is not None:
            channels[name] = Channel(np.zeros(1), np.array([source.value]))
    brake = channels.get(PARKING_BRAKE)
    if brake and isinstance(machine, Vehicle) and np.isin(brake.values, (0, 1)).all():  # its command, and not its state
        channels[PARKING_BRAKE] = brake.ramped(machine.sheet.valves.parking_brake_s)

    plant = machine.plant
    usual = {name: nominal.get(name, load.default or 0.0) for name, load in plant.loads.items()}
    usual |= {"motor_cc": plant.actuators.motor_cc.high, ENGINE_SET: 0.0}
    assumed = {name: float(value) for name, value in usual.items() if name not in channels}
    spans = usable_spans(channels, plant, notes)
    is_trace = any(heading.name == _TRACE_COLUMN for heading in recording.headings)
    synthetic = settings.synthetic or is_trace or bool(_SAYS_SYNTHETIC.search(f"{path.name} {recording.remarks}"))
    notes += _absence_notes(channels, assumed)
    if unused:
        notes.append(f"These {recording.noun}s were not used: {unused}.")
    log = Log(printable(path.name), channels, assumed, spans, notes, synthetic, not is_trace, settings.command_delay_s)
    if not 0 < log.duration_s <= LONGEST_S:
        raise SwashplateError(
            f"{path}: with its commands logged and the engine running, the log lasts {log.duration_s:g} s; "
            f"it must be longer than 0 and at most {LONGEST_S:g} s."
        )
    return log


def _read_signals(
    recording: Recording, machine: Machine, sources: Mapping[str, Source]
) -> tuple[dict[str, Channel], list[str], str]:
    """The signals, the notes, and a list of the other channels."""
    signals, required = log_signals(machine), required_signals(machine)
    found = find_channels(recording, signals, sources, required)
    used = sorted({index for indices in found.values() for index in indices})
    samples = recording.read(used)
    full_scales = dict(zip(Displacements._fields, machine.plant.actuators.high.tolist(), strict=True))
    channels, notes = {}, list(recording.notes)
    if recording.unread:
        notes.append(f"Its CAN frames were not used: {recording.unread}")
    for name, indices in found.items():
        said = len(notes)
        cleaner = Cleaner(recording.place, signals[name], sources.get(name, Source()), full_scales.get(name), notes)
        channel = cleaner.clean([(recording.headings[index], samples[index]) for index in indices])
        if len(channel):
            channels[name] = channel
        elif name in required:
            raise SwashplateError(" ".join([f"{recording.place}: there is no usable value of {name}.", *notes[said:]]))
    others = [heading for index, heading in enumerate(recording.headings) if index not in used]
    return channels, notes, listed(others, _LISTED_UNUSED)


def _absence_notes(channels: Mapping[str, Channel], assumed: Mapping[str, float]) -> list[str]:
    unsaid = {WEAR, "motor_cc", ENGINE_SET}
    if "pump_rpm" in channels or (ENGINE_SET in channels and channels[ENGINE_SET].values.all()):
        unsaid.add(ENGINE_DEMAND)
    taken = [f"{name} = {value:g}" for name, value in assumed.items() if name not in unsaid]
    notes = [f"Not in the log, and so assumed: {', '.join(taken)}."] if taken else []
    return notes + [f"{name} is not in the log, and was not compared." for name in READINGS if name not in channels]
