"""A signal of the user's DBC as a field, with its unit, scale and curve worked in."""

import math
from dataclasses import replace

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.signal import Interval, Signal
from swashplate.common.tables.conversion import Conversion, conversion, why_not
from swashplate.common.tables.names import PLAIN_NUMBER, known_unit
from swashplate.plant.logs.formats.dbc import CanMessage, CanSignal
from swashplate.plant.logs.settings import Source

from .messages import Field

_LARGEST_FLOAT = 3e38
_CURVE_MARGIN = 0.05  # of its span. Beyond that, a pedal's voltage is a broken wire, and not full travel.
_MOST_POINTS = 32


def bare_field(name: str, message: CanMessage, signal: CanSignal) -> Field:
    """The signal with the DBC's own scaling, and no unit conversion or curve."""
    place = f"{message.name}.{signal.name}"
    shift = signal.start if signal.is_little_endian else 64 - (signal.start ^ 7) - signal.length
    if signal.selected_by:
        raise SwashplateError(f"{place} is multiplexed, and the node takes only signals that are in every frame.")
    if signal.length > 32 or message.length > 8:
        raise SwashplateError(f"{place}: the node takes signals of up to 32 bits, in frames of up to 8 bytes.")
    if signal.scale == 0:
        raise SwashplateError(f"{place} has a factor of 0. Correct the DBC.")
    half = 2 ** (signal.length - 1)
    valid = Interval(-half, half - 1) if signal.is_signed else Interval(0, 2 * half - 1)
    field = Field(
        name,
        shift,
        signal.length,
        Interval.either_way(_LARGEST_FLOAT) if signal.is_float else valid,
        signal.scale,
        signal.offset,
        "float" if signal.is_float else "signed" if signal.is_signed else "unsigned",
        not signal.is_little_endian,
        channel=place,
    )
    if not 0 <= shift <= 64 - signal.length or field.mask >> 8 * message.length:
        raise SwashplateError(f"{place} does not fit the {message.length} bytes of its message. Correct the DBC.")
    return field


def mapped_field(ours: Signal, source: Source, message: CanMessage, signal: CanSignal, minus: bool = False) -> Field:
    field = bare_field(ours.name, message, signal)
    curve = (source.minus_curve or source.curve) if minus else source.curve
    points = sorted((field.raws(logged)[0], value) for logged, value in curve or ())
    if len(points) > _MOST_POINTS:
        raise SwashplateError(f"a curve may have {_MOST_POINTS} points.")
    field = _with_codes(field, source, message, signal, [raw for raw, _ in points])
    scale, offset = (-source.scale, 0.0) if minus else (source.scale, source.offset)
    if points:
        (first, _), (last, _) = points[0], points[-1]
        margin = _CURVE_MARGIN * (last - first)
        field = _within(field, first - margin, last + margin)
        return replace(field, curve=tuple((raw, scale * value + offset) for raw, value in points))
    unit = _conversion(ours, source, field.channel, signal.unit)
    bias = scale * (unit.scale * field.bias + unit.offset) + offset
    return replace(field, gain=scale * unit.scale * field.gain, bias=bias)


def check_can_send(field: Field, needed: Interval) -> None:
    """A current that its channel clipped, or could not bring to 0, would not be the one that was qualified."""
    steps = np.diff([value for _, value in field.curve])
    if not ((steps > 0).all() or (steps < 0).all()):
        raise SwashplateError("the curve of an output must rise or fall throughout.")
    low, high = sorted(map(field.value, field.valid))
    rounding = 1e-6 * (needed.high - needed.low)
    if low > needed.low + rounding or high < needed.high - rounding:
        raise SwashplateError(
            f"{field.channel} holds {low:g} to {high:g}, and the node sends {needed.low:g} to {needed.high:g}. "
            "Give it a unit, a scale or a curve."
        )


def _with_codes(field: Field, source: Source, message: CanMessage, signal: CanSignal, points: list[float]) -> Field:
    """J1939's codes count in any frame of 29 bits, whatever the DBC says: a pedal's 0xFF would be 102 %."""
    codes = [*signal.codes, *(round(field.raws(each)[0]) for each in source.not_available)]
    if signal.is_float:
        floats = np.array([*signal.codes, *(field.raws(each)[0] for each in source.not_available)], np.float32)
        codes = floats.view(np.uint32).tolist()
    elif message.extended and field.kind == "unsigned" and field.length > 1:
        top = 2**field.length - 1
        if field.length % 8 == 0:
            field = _within(field, 0, (0xFB << field.length - 8) - 1)
        codes = [*(each for each in (top, top - 1) if each not in (*signal.states, *points)), *codes]
    if signal.stated_range:
        low, high = sorted(field.raws(each)[0] for each in signal.stated_range)
        rounding = max(1e-3 * (high - low), 0.0 if signal.is_float else 0.5)  # A range is typed to a few digits.
        field = _within(field, low - rounding, high + rounding)
    possible = [each % 2**field.length for each in codes if -(2**field.length) < each < 2**field.length]
    return replace(field, codes=tuple(dict.fromkeys(possible)))


def _within(field: Field, low: float, high: float) -> Field:
    low, high = max(low, field.valid.low), min(high, field.valid.high)
    if field.kind != "float":
        low, high = math.ceil(low), math.floor(high)
    if low > high:
        raise SwashplateError(f"{field.channel} has no value within both its range and its curve.")
    return replace(field, valid=Interval(low, high))


def _conversion(ours: Signal, source: Source, channel: str, dbc_unit: str) -> Conversion:
    said = source.unit or dbc_unit.strip()
    stated, wanted = known_unit(said) or said, known_unit(ours.unit) or ours.unit
    if source.takes_raw_numbers or stated in ("", PLAIN_NUMBER) or not wanted:
        return Conversion()
    if (stated, wanted) == ("A", "mA"):  # A table's reader takes a lone A for a name, which a DBC's unit is not.
        return Conversion(1000)
    if (change := conversion(stated, wanted)) is None:
        raise SwashplateError(f"{channel} {why_not(stated, wanted)}. Give it a unit, a scale or a curve.")
    return change
