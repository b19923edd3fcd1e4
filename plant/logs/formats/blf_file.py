"""Vector's BLF, through python-can."""

import logging
import struct
import zlib
from pathlib import Path
from typing import cast

from .frames import FrameKey, Frames, FrameStore
from .recording import check_frame_count, reading, require_library


def blf_frames(path: Path, notes: list[str]) -> dict[FrameKey, Frames]:
    require_library(path, "can")
    from can.io.blf import BLFParseError, BLFReader

    logging.getLogger("can").setLevel(logging.ERROR)
    store, count = FrameStore(), 0
    with reading(path, "BLF file"), path.open("rb") as file:
        reader = BLFReader(file)
        is_cut = reader.file_size > path.stat().st_size
        try:
            for count, frame in enumerate(reader, start=1):
                if not (frame.is_error_frame or frame.is_remote_frame):
                    bus = str(cast(int, frame.channel) + 1)  # as Vector counts
                    store.add(frame.timestamp, bus, frame.arbitration_id, frame.is_extended_id, frame.data)
                check_frame_count(path, count)
        except (BLFParseError, struct.error, zlib.error):
            is_cut = True
    if is_cut:
        notes.append(f"The file is cut short or damaged after {count:,} frames. The rest was not read.")
    return store.frames()
