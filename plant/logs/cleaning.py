"""From a logger's samples to a signal: in order, in our unit, and without what cannot be true."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swashplate.common.errors import SwashplateError
from swashplate.common.signal import Interval, Signal
from swashplate.common.tables.conversion import Conversion, conversion, in_words, why_not
from swashplate.common.tables.names import PLAIN_NUMBER, known_unit
from swashplate.common.units import Array

from .channel import Channel
from .formats.recording import Heading, Samples
from .matching import stated_unit, wanted_unit
from .settings import Curve, Source

_J1939_SPEED_CODES = Interval(0xFB00 / 8, 0xFFFF / 8)  # as a logger scales them, at 1/8 rpm a bit
_LONGEST_DISORDER_S = 1.0  # Time that goes back by more is another recording.
_WRONG_UNIT_SHARE, _MOST_CODES = 0.25, 3  # Many impossible values, and not just a few codes, mean a wrong unit.
_BEYOND_CURVE = 2  # times its largest input, from where a value is a code


@dataclass(frozen=True)
class Cleaner:
    """Cleans one signal of one file, and adds to `notes` what it did."""

    place: str
    signal: Signal
    source: Source
    full_scale: float | None  # what 100 % is, for a displacement
    notes: list[str]

    def clean(self, parts: Sequence[tuple[Heading, Samples]]) -> Channel:
        """The signal from its channel, less any `minus` channel. It may be empty."""
        source = self.source
        curves = source.curve, source.minus_curve or source.curve
        first, *others = (self._part(*part, curve, len(parts) == 1) for part, curve in zip(parts, curves, strict=False))
        for other in others:
            first = _difference(first, other)
        if others:
            first = Channel(first.times, source.scale * first.values + source.offset)
            first = first[self._possible(first.values, self.signal.valid, parts[0][0])]
        return first.shifted(-source.delay_s)

    def _part(self, heading: Heading, samples: Samples, curve: Curve | None, is_whole: bool) -> Channel:
        logged = samples.channel[np.isfinite(samples.channel.values) & np.isfinite(samples.channel.times)]
        if untimed := int(np.isfinite(samples.channel.values).sum()) - len(logged):
            self.notes.append(f"{heading.name}: left out {_samples(untimed)} whose time is no number.")
        codes = np.isin(logged.values, self.source.not_available)
        if curve:
            inputs, outputs = np.transpose(curve)
            codes |= np.abs(logged.values) > _BEYOND_CURVE * np.abs(inputs).max()
            values = np.interp(logged.values, inputs, outputs)
        else:
            change = self._conversion(heading)
            values = logged.values * change.scale + change.offset
        if wanted_unit(self.signal) == "rpm" and not self.source.takes_raw_numbers:
            codes |= (logged.values >= _J1939_SPEED_CODES.low) & (logged.values <= _J1939_SPEED_CODES.high)
        if count := samples.not_available + int(codes.sum()):
            self.notes.append(f'{heading.name}: left out {_samples(count)} marked "not available", or not a number.')

        if is_whole:
            values, valid = self.source.scale * values + self.source.offset, self.signal.valid
        else:  # Two codes would cancel in the difference.
            valid = Interval.either_way(np.abs(self.signal.valid).max() / abs(self.source.scale))
        channel = Channel(logged.times, values)[~codes]
        return self._in_order(channel[self._possible(channel.values, valid, heading)], heading).thinned()

    def _conversion(self, heading: Heading) -> Conversion:
        source, name = self.source, self.signal.name
        stated = (known_unit(source.unit) or source.unit) if source.unit else stated_unit(heading)
        wanted = wanted_unit(self.signal) or PLAIN_NUMBER
        # Beside a plain number, words such as (on/off) are a remark.
        is_remark = wanted == PLAIN_NUMBER and not known_unit(stated)
        if source.takes_raw_numbers or stated in ("", PLAIN_NUMBER, wanted) or is_remark:
            return Conversion()
        change = Conversion(self.full_scale / 100) if stated == "%" and self.full_scale else conversion(stated, wanted)
        if change is None:
            raise SwashplateError(
                f"{self.place}: {heading.name} {why_not(stated, wanted)}. Give log.{name} a unit, a scale or a curve."
            )
        if (said := f"Converted {name} from {in_words(stated)} to {in_words(wanted)}.") not in self.notes:
            self.notes.append(said)
        return change

    def _possible(self, values: Array, valid: Interval, heading: Heading) -> NDArray[np.bool_]:
        possible = (values >= valid.low) & (values <= valid.high)
        impossible, name = values[~possible], self.signal.name
        if not len(impossible):
            return possible
        found = f"outside {valid.low:.4g} to {valid.high:.4g} as {name}, such as {impossible[0]:g}"
        if len(impossible) > _WRONG_UNIT_SHARE * len(values) and len(np.unique(impossible)) > _MOST_CODES:
            raise SwashplateError(
                f"{self.place}: {len(impossible) / len(values):.0%} of {heading.name} is {found}. "
                f"Give log.{name} a unit or a scale, or correct the machine."
            )
        self.notes.append(f"{heading.name}: left out {_samples(len(impossible))} {found}.")
        return possible

    def _in_order(self, channel: Channel, heading: Heading) -> Channel:
        steps = np.diff(channel.times)
        if (steps > 0).all():
            return channel
        if (steps < 0).sum() > (steps > 0).sum():  # newest first
            channel, steps = channel[::-1], -steps[::-1]
        for index in np.flatnonzero(steps < -_LONGEST_DISORDER_S)[:1]:
            raise SwashplateError(
                f"{self.place}: the time of {heading.name} goes back by {-steps[index]:g} s, "
                f"{channel.times[index] - channel.times[0]:g} s after its start. Give each recording a file of its own."
            )
        channel = channel[np.argsort(channel.times, kind="stable")]
        is_last = np.diff(channel.times, append=np.inf) > 0
        if 1 < is_last.sum() < len(channel) / 2:
            self.notes.append(f"{heading.name}: the clock is coarser than the samples, so they were spread evenly.")
            return _spread(channel)
        if repeats := len(channel) - int(is_last.sum()):
            self.notes.append(f"{heading.name}: left out {_samples(repeats)} whose time comes again.")
        return channel[is_last]


def _spread(channel: Channel) -> Channel:
    """Spread samples of one time evenly over the clock's tick. The first and last ticks are only partly logged."""
    ticks, starts, counts = np.unique(channel.times, return_index=True, return_counts=True)
    tick_s = np.median(np.diff(ticks))
    usual = max(np.median(counts), counts[0], counts[-1])
    places = np.arange(len(channel)) - np.repeat(starts, counts).astype(float)
    places[: counts[0]] += usual - counts[0]
    shares = counts.astype(float)
    shares[[0, -1]] = usual
    spans = np.minimum(np.diff(ticks, append=np.inf), tick_s)
    return Channel(channel.times + places * np.repeat(spans / shares, counts), channel.values)


def _difference(first: Channel, second: Channel) -> Channel:
    """At the first's times, except where the second was not logged."""
    if not len(second):
        return second
    kept = np.ones(len(first), dtype=bool)
    for gap in second.gaps():
        kept[np.searchsorted(first.times, gap.low, "right") : np.searchsorted(first.times, gap.high)] = False
    return Channel(first.times, first.values - second.at(first.times))[kept]


def _samples(count: int) -> str:
    return f"{count:,} sample{'s' * (count != 1)}"
