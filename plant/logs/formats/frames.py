"""Raw CAN frames, as arrays for each bus and identifier."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array

ID_BITS, STANDARD_IDS = 0x1FFFFFFF, 0x800


class FrameKey(NamedTuple):
    bus: str
    identifier: int
    extended: bool


@dataclass(frozen=True, eq=False)
class Frames:
    times: Array
    payloads: NDArray[np.uint8]  # a row each, padded
    lengths: NDArray[np.uint16]

    def widened(self, width: int) -> NDArray[np.uint8]:
        return np.pad(self.payloads, [(0, 0), (0, max(width - self.payloads.shape[1], 0))])

    def merged_with(self, more: "Frames") -> "Frames":
        width = max(self.payloads.shape[1], more.payloads.shape[1])
        times = np.concatenate([self.times, more.times])
        payloads = np.concatenate([self.widened(width), more.widened(width)])
        order = np.argsort(times, kind="stable")
        return Frames(times[order], payloads[order], np.concatenate([self.lengths, more.lengths])[order])


class FrameStore:
    """Takes frames one by one, in little memory."""

    def __init__(self) -> None:
        self._stores: dict[tuple[str, int, bool], tuple[array[float], bytearray, array[int]]]
        self._stores = defaultdict(lambda: (array("d"), bytearray(), array("H")))

    def add(self, time_s: float, bus: str, identifier: int, extended: bool, payload: bytes | bytearray) -> None:
        times, content, lengths = self._stores[bus, identifier, extended]
        times.append(time_s)
        content += payload
        lengths.append(len(payload))

    def frames(self) -> dict[FrameKey, Frames]:
        return {FrameKey(*key): _in_rows(*store) for key, store in self._stores.items()}


def _in_rows(times: "array[float]", content: bytearray, sizes: "array[int]") -> Frames:
    lengths = np.frombuffer(sizes, np.uint16)
    filled = np.arange(lengths.max()) < lengths[:, None]
    payloads = np.zeros(filled.shape, np.uint8)
    payloads[filled] = np.frombuffer(content, np.uint8)
    return Frames(np.frombuffer(times), payloads, lengths)
