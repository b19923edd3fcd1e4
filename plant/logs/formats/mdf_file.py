"""ASAM MDF 3 and 4, through asammdf."""

import io
import logging
import mmap
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.files import private_folder
from swashplate.common.tables.conversion import conversion
from swashplate.common.tables.names import known_unit
from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel

from .frames import ID_BITS, STANDARD_IDS, FrameKey, Frames
from .recording import Heading, Recording, Samples, check_frame_count, check_sample_count, reading, require_library

MDF_STARTS = (b"MDF     ", b"UnFinMF ")  # the second if the logger did not finalise it
_FLAGS_AT = 60  # the byte that says what is left to finalise
_UPDATE_LAST_BLOCKS = 0b10100  # the length of the last data block, and the last list of blocks
_CHAINED_LIST = re.compile(rb"##DL\0{4}.{16}(?!\0{8})", re.DOTALL)
_TIME_SYNC = 1  # Above it are angle, distance and index.
_USUAL_HOOK = sys.unraisablehook
_CAN_FRAME = "CAN_DataFrame"
_BUS_EVENT = re.compile(r"CAN_(Data|Remote|Error|Overload)Frame|LIN_(Frame|\w+Error|WakeUp|Spike|LongDom)")


@contextmanager
def opened_mdf(path: Path, notes: list[str]) -> Iterator[Any]:
    require_library(path, "asammdf")
    from asammdf import MDF

    logging.getLogger("asammdf").disabled = True  # It prints a traceback for each error that it raises.
    sys.unraisablehook = _unless_asammdfs
    with _source(path, notes) as file:
        with reading(path, "MDF file"), redirect_stdout(io.StringIO()):
            mdf = MDF(file, process_bus_logging=False)  # type: ignore[call-arg, unused-ignore]
        with mdf:
            yield mdf


@contextmanager
def _source(path: Path, notes: list[str]) -> Iterator[Any]:
    """asammdf finalises a file by writing to it, so it is given a copy."""
    with path.open("rb") as file:
        start = file.read(_FLAGS_AT + 1)
        if start.startswith(MDF_STARTS[0]) and not (start[8:9] == b"4" and any(start[_FLAGS_AT:])):
            yield file
            return
        with private_folder() as folder, (folder / "copy").open("w+b") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            notes.append("The logger did not finalise the file. It was read as far as it goes, from a copy.")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if _CHAINED_LIST.search(content):  # asammdf 8.8 never returns from looking for the end of one.
                    copy.seek(_FLAGS_AT)
                    copy.write(bytes([start[_FLAGS_AT] & ~_UPDATE_LAST_BLOCKS]))
            yield copy


def _unless_asammdfs(failure: Any) -> None:
    """Its destructor fails on a file that it could not open, some time after the error has been reported."""
    if not getattr(failure.object, "__module__", "").startswith("asammdf"):
        _USUAL_HOOK(failure)


def holds_frames(mdf: Any) -> bool:
    return bool(_frame_groups(mdf))


def _frame_groups(mdf: Any) -> list[int]:
    return [group for group, _ in mdf.channels_db.get(_CAN_FRAME, ()) if mdf.groups[group].channel_group.cycles_nr]


def mdf_recording(path: Path, mdf: Any, notes: list[str]) -> Recording:
    """Its channels, other than raw frames."""
    places = [
        (number, index)
        for number, group in enumerate(mdf.groups)
        for index, channel in enumerate(group.channels)
        if index != mdf.masters_db.get(number) and group.channel_group.cycles_nr and not _BUS_EVENT.match(channel.name)
    ]

    def read(indices: Sequence[int]) -> dict[int, Samples]:
        check_sample_count(path, sum(mdf.groups[places[each][0]].channel_group.cycles_nr for each in indices))
        with reading(path, "MDF file"):
            named = {places[each][0]: headings[each].name for each in indices}
            times = {group: _times(f"{path}: {name}", mdf, group) for group, name in named.items()}
            return {each: _samples(mdf, *places[each], times[places[each][0]]) for each in indices}

    with reading(path, "MDF file"):
        headings = _headings(mdf, places)
    return Recording(str(path), "channel", headings, read, notes, mdf.header.comment)


def _headings(mdf: Any, places: list[tuple[int, int]]) -> list[Heading]:
    """A channel answers to its name after that of its group or device, and goes by the first that tells it apart."""
    found = []
    for number, index in places:
        group, channel = mdf.groups[number].channel_group, mdf.groups[number].channels[index]
        name, _, suffix = channel.name.partition("\\")  # as INCA adds the device
        sources = filter(None, (channel.source, getattr(group, "acq_source", None)))
        devices = [suffix, *(getattr(source, key, "") for source in sources for key in ("name", "path"))]
        raster = getattr(group, "acq_name", "")
        labels = [
            raster,
            *devices,
            *(f"{device}.{raster}" for device in devices if device and raster),
            f"group{number}",
        ]
        found.append((channel.name, name, list(dict.fromkeys(filter(None, labels)))))
    counts = Counter((label, name) for _, name, labels in found for label in labels)
    return [
        Heading(
            written,
            mdf.get_channel_unit(group=number, index=index),
            next((label for label in labels if counts[label, name] == 1), labels[0]),
            (name, *(f"{label}.{name}" for label in labels)),
        )
        for (number, index), (written, name, labels) in zip(places, found, strict=True)
    ]


def _times(place: str, mdf: Any, group: int) -> Array:
    """A group may be sampled by angle, distance or count instead, which asammdf gives as if it were time."""
    remote = getattr(mdf.groups[group].channel_group, "cg_master_index", None)
    timed = group if remote is None else remote
    if timed not in mdf.masters_db:
        raise SwashplateError(f"{place} has no times. Export it against time.")
    master = mdf.groups[timed].channels[mdf.masters_db[timed]]
    change = conversion(known_unit(mdf.get_channel_unit(group=timed, index=mdf.masters_db[timed])) or "s", "s")
    if change is None or getattr(master, "sync_type", _TIME_SYNC) > _TIME_SYNC:
        raise SwashplateError(f"{place} is logged against {master.name}, which is no time. Export it against time.")
    times: Array = mdf.get_master(group).astype(float) * change.scale
    return times


def _samples(mdf: Any, group: int, index: int, times: Array) -> Samples:
    """A value that the file turns into words, such as "not available", is no number."""
    signal = mdf.get(group=group, index=index, raw=True, ignore_invalidation_bits=True)
    values = signal.conversion.convert(signal.samples, as_object=True) if signal.conversion else signal.samples
    if values.ndim != 1:
        raise ValueError(f"{signal.name} is an array")
    if values.dtype.kind in "OSU":
        values = np.array([np.nan if isinstance(value, bytes | str) else value for value in values.tolist()])
    values = values.astype(float)
    if signal.invalidation_bits is not None:
        values[np.asarray(signal.invalidation_bits)] = np.nan
    return Samples(Channel(times, values), int(np.isnan(values).sum()))


def mdf_frames(path: Path, mdf: Any) -> dict[FrameKey, Frames]:
    """As whole arrays, which python-can's reader would take apart frame by frame."""
    found: dict[FrameKey, Frames] = {}
    groups = _frame_groups(mdf)
    check_frame_count(path, sum(mdf.groups[group].channel_group.cycles_nr for group in groups))
    with reading(path, "MDF file"):
        for group in groups:
            for key, frames in _frames_of(_records(mdf, group), group):
                found[key] = found[key].merged_with(frames) if key in found else frames
    return found


def _records(mdf: Any, group: int) -> Any:
    try:
        return mdf.get(_CAN_FRAME, group)
    except ValueError:  # The power failed between the last frame's record and that of its payload.
        return mdf.get(_CAN_FRAME, group, record_count=mdf.groups[group].channel_group.cycles_nr - 1)


def _frames_of(signal: Any, group: int) -> Iterator[tuple[FrameKey, Frames]]:
    fields = {name.rpartition(".")[2]: signal.samples[name] for name in signal.samples.dtype.names}
    flagged = fields["ID"].astype(np.int64)
    extended = (flagged >= STANDARD_IDS) | (fields.get("IDE", 0) != 0)
    buses = np.broadcast_to(fields.get("BusChannel", group), flagged.shape).astype(np.int64)
    lengths = fields["DataLength" if "DataLength" in fields else "DLC"]
    keys = (buses << 32) | (extended.astype(np.int64) << 31) | (flagged & ID_BITS)
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        key = FrameKey(str(buses[rows[0]]), int(flagged[rows[0]] & ID_BITS), bool(extended[rows[0]]))
        payloads = np.ascontiguousarray(fields["DataBytes"][rows]).view(np.uint8).reshape(len(rows), -1)
        yield (
            key,
            Frames(signal.timestamps[rows], payloads, lengths[rows].astype(np.uint16).clip(max=payloads.shape[1])),
        )
