"""What every format gives: a list of its channels, and the samples of those that are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

from swashplate.common.errors import SwashplateError, missing_extra
from swashplate.plant.logs.channel import Channel

SAMPLE_LIMIT = 50_000_000  # of the channels that are read: 400 MB as numbers
FRAME_LIMIT = 16_000_000  # which take as much
_PACKAGES = {"asammdf": "asammdf", "can": "python-can"}


class Heading(NamedTuple):
    name: str
    unit: str = ""  # if it is stated apart from the name
    group: str = ""  # a CAN message or an MDF group, which tells channels of one name apart
    aliases: tuple[str, ...] = ()  # other names that the file gives it

    @property
    def full_name(self) -> str:
        return f"{self.group}.{self.name}" if self.group else self.name

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.full_name, *self.aliases)


class Samples(NamedTuple):
    channel: Channel  # in the file's order, with NaN where it has no number
    not_available: int = 0  # how many of those the file marks so


class Reader(Protocol):
    def __call__(self, indices: Sequence[int]) -> dict[int, Samples]: ...


@dataclass(frozen=True)
class Recording:
    place: str  # for messages
    noun: str  # what its users call a channel
    headings: list[Heading]
    read: Reader  # once, by the headings' indices
    notes: list[str] = field(default_factory=list)  # reading may add to them
    remarks: str = ""  # the file's title or comment
    absent: Mapping[Heading, str] = field(default_factory=dict)  # a DBC's signals that were not logged, and why
    unread: str = ""  # why its CAN frames gave no signals


def combined(signals: Recording, channels: Recording) -> Recording:
    """Merge one file's decoded frames with its other channels, less any that repeat a decoded signal."""
    decoded, count = {each.full_name for each in signals.headings}, len(signals.headings)
    others = [index for index, each in enumerate(channels.headings) if each.full_name not in decoded]

    def read(indices: Sequence[int]) -> dict[int, Samples]:
        places = {others[index - count]: index for index in indices if index >= count}
        samples = {places[place]: each for place, each in channels.read(list(places)).items()}
        return samples | signals.read([index for index in indices if index < count])

    headings = [*signals.headings, *(channels.headings[index] for index in others)]
    return replace(signals, noun=channels.noun, headings=headings, read=read, remarks=channels.remarks)


@dataclass
class Skipped:
    """A tally of a file's untidy lines."""

    count: int = 0
    first: str = ""

    def add(self, number: int, line: str) -> None:
        self.count += 1
        self.first = self.first or f"line {number}: {line.strip()[:60]!r}"

    def notes(self) -> list[str]:
        if self.count > 1:
            return [f"Skipped {self.count:,} lines that could not be used; the first is {self.first}."]
        return [f"Skipped a line that could not be used, {self.first}."] * self.count


def require_library(path: Path, module: str) -> None:
    if find_spec(module) is None:
        raise missing_extra(f"{path}: reading it", _PACKAGES[module], "logs")


def check_sample_count(path: Path, count: int) -> None:
    if count > SAMPLE_LIMIT:
        raise SwashplateError(f"{path}: it has more than the limit of {SAMPLE_LIMIT:,} samples. Split it.")


def check_frame_count(path: Path, count: int) -> None:
    if count > FRAME_LIMIT:
        raise SwashplateError(f"{path}: it has more than the limit of {FRAME_LIMIT:,} frames. Split it.")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except SwashplateError:
        raise
    except Exception as error:  # On a damaged file, these libraries raise nearly anything.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise SwashplateError(f"{path}: this is not a readable {kind} ({cause}).") from None
