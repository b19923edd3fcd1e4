"""A signal's values from its message's frames, a whole column at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from swashplate.common.errors import SwashplateError
from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel

from .dbc import CanMessage, CanSignal
from .frames import Frames
from .recording import Samples

_FIRST_J1939_CODE = 0xFB  # in a signal's top byte: FB to FD are reserved, FE is "error" and FF "not available"
_Mask = NDArray[np.bool_]
_Bits = NDArray[np.uint64]


def decoded(message: CanMessage, signal: CanSignal, frames: Frames) -> Samples:
    """A frame that is too short for the signal counts as "not available"."""
    bits, is_held = _bits(signal, frames)
    with np.errstate(all="ignore"):  # A float may be anything.
        raw = _as_numbers(signal, bits)
        values = raw * signal.scale + signal.offset
    lacking = ~is_held | ~np.isfinite(values) | np.isin(raw, signal.codes)
    lacking |= _j1939_codes(message, signal, frames, bits, values)
    values[lacking] = np.nan
    present = _selected(message, signal, frames)
    return Samples(Channel(frames.times[present], values[present]), int(lacking[present].sum()))


def _selected(message: CanMessage, signal: CanSignal, frames: Frames) -> _Mask:
    """The frames whose multiplexers say that they hold it."""
    present = np.ones(len(frames.times), dtype=bool)
    for _ in message.signals:  # Multiplexers that select each other must not go on for ever.
        if not signal.selected_by:
            return present
        if (selector := message.signals.get(signal.selector or message.multiplexer)) is None:
            break
        pages, is_held = _bits(selector, frames)
        present &= is_held & np.any([(pages >= low) & (pages <= high) for low, high in signal.selected_by], axis=0)
        signal = selector
    raise SwashplateError(f"The DBC has no sound multiplexer for {message.name}.{signal.name}. Correct it.")


def _bits(signal: CanSignal, frames: Frames) -> tuple[_Bits, _Mask]:
    """The signal's bits as an unsigned number, and which frames are long enough to hold it."""
    if signal.is_little_endian:
        places = [divmod(signal.start + bit, 8) for bit in reversed(range(signal.length))]
    else:  # The start is the highest bit, and the rest follow down each byte and on to the next.
        first = signal.start ^ 7
        places = [divmod((first + bit) ^ 7, 8) for bit in range(signal.length)]
    width = max(byte for byte, _ in places) + 1
    bits: NDArray[Any] = np.zeros(len(frames.times), np.uint64)
    if width <= frames.payloads.shape[1]:
        for byte, bit in places:
            bits = (bits << 1) | ((frames.payloads[:, byte] >> bit) & 1)
    return bits, frames.lengths >= width


def _as_numbers(signal: CanSignal, bits: _Bits) -> Array:
    if signal.is_float:
        size = signal.length // 8
        return bits.astype(f"u{size}").view(f"f{size}").astype(float)
    if signal.is_signed:
        spare = 64 - signal.length
        return np.asarray((bits << spare).view(np.int64) >> spare, dtype=float)
    return bits.astype(float)


def _j1939_codes(message: CanMessage, signal: CanSignal, frames: Frames, bits: _Bits, values: Array) -> _Mask:
    """A value within the DBC's range is data. Beyond it, other buses borrow these codes too."""
    is_code = np.zeros(len(bits), dtype=bool)
    if not (signal.is_signed or signal.is_float or signal.length % 8):
        is_code |= bits >> (signal.length - 8) >= _FIRST_J1939_CODE
    if message.is_j1939:
        beyond_the_end = np.arange(frames.payloads.shape[1]) >= frames.lengths[:, None]
        is_code |= ((frames.payloads == 0xFF) | beyond_the_end).all(axis=1)
    if signal.stated_range is None:
        return is_code & message.is_j1939
    (low, high), rounding = signal.stated_range, abs(signal.scale) / 2
    # A range is typed to a few digits: 65535 × 0.001526 is 100.006.
    rounding = max(rounding, 1e-3 * (high - low))
    is_beyond: _Mask = (values < low - rounding) | (values > high + rounding)
    return is_code & is_beyond
