"""The node's C on this computer, with a bus and a clock that exist only in the simulation."""

import ctypes
import struct
from collections.abc import Sequence

from swashplate.codegen.ecu.files import for_lock_step
from swashplate.codegen.ecu.node import Node
from swashplate.plant.drive_signals import Tuning

from .can_drive import Frame
from .records import pack_tuning

# As firmware/ports/lock_step/main.c lays them out.
_FRAME, _SENT_FRAME, _ALIVE_AND_COUNT = struct.Struct("IB8s3x"), struct.Struct("IIB8s3x"), struct.Struct("II")
_SLOTS_BYTES = 4 * 512


class LockStep:
    settling_samples = 0

    def __init__(self, node: Node) -> None:
        # A PyDLL keeps the interpreter's lock, so that two threads' calls cannot overlap.
        code, prefix = ctypes.PyDLL(str(for_lock_step(node))), node.library.prefix
        self._start, self._run = code[f"{prefix}_bench_start"], code[f"{prefix}_bench_run"]
        self._bench = (ctypes.c_uint64 * (ctypes.c_uint32.in_dll(code, f"{prefix}_bench_size").value // 8 + 1))()
        self._bytes = memoryview(self._bench).cast("B")
        self._tick_ms, self._sample_ticks = node.bus.tick_ms, node.bus.sample_ms // node.bus.tick_ms
        self._ticks = 0
        self.slots = self._bytes[:_SLOTS_BYTES]  # the non-volatile memory
        self.alive = False  # whether the last tick would have fed the watchdog

    def switch_on(self, tuning: Tuning, kept: bool) -> list[Frame]:
        """As in SIL, a restart in mid-run takes none of the plant's time."""
        before = self._ticks
        frames = self.run((), self._start(self._bench, pack_tuning(tuning), kept))
        self._ticks = before or self._ticks
        return frames

    def exchange(self, frames: Sequence[Frame]) -> list[Frame]:
        now_s = self._ticks * self._tick_ms / 1000
        return [*(Frame(each.id, each.data, now_s) for each in frames), *self.run(frames, self._sample_ticks)]

    def run(self, frames: Sequence[Frame], ticks: int) -> list[Frame]:
        """Hand it these frames, and then tick. Returns what it has sent."""
        given = b"".join(_FRAME.pack(each.id, len(each.data), each.data) for each in frames)
        self._run(self._bench, given, len(frames), ticks)
        alive, count = _ALIVE_AND_COUNT.unpack_from(self._bytes, _SLOTS_BYTES)
        sent = self._bytes[_SLOTS_BYTES + _ALIVE_AND_COUNT.size :][: count * _SENT_FRAME.size]
        first, self._ticks, self.alive = self._ticks, self._ticks + ticks, bool(alive)
        return [
            Frame(identifier, data[:length], (first + tick) * self._tick_ms / 1000)
            for tick, identifier, length, data in _SENT_FRAME.iter_unpack(sent)
        ]
