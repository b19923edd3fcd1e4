"""The record of a run: a row for each sample, with the state at that instant and the command issued on it."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from swashplate.common.ownership import Mark
from swashplate.common.units import Array
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import Command, Measurement, Readings, signals_of

STALLED = "the engine stalled"
NOT_A_NUMBER = "the controller's command was not a number"
SENSED = tuple(f"sensed_{name}" for name in Readings._fields)
_Record = TypeVar("_Record", bound=NamedTuple)
_INTEGERS = {name for name, each in (signals_of(Command) | signals_of(DriveOutputs)).items() if each.is_integer}


@dataclass(frozen=True)
class Failure:
    cause: str
    time_s: float

    def __str__(self) -> str:
        return f"{self.cause} at {self.time_s:g} s"


@cache
def _kinds(record: type[NamedTuple]) -> list[type]:
    return [int if signal.is_integer else float for signal in signals_of(record).values()]


def as_record(record: type[_Record], values: Sequence[float]) -> _Record:
    return record._make([kind(value) for kind, value in zip(_kinds(record), values, strict=True)])


class Records(Sequence[_Record]):
    """A record for each sample, made from the columns of its fields' names only when it is asked for."""

    def __init__(self, record: type[_Record], columns: Mapping[str, Array]) -> None:
        self._record, self.columns = record, {name: columns[name] for name in record._fields}

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return Records(self._record, {name: column[place] for name, column in self.columns.items()})
        return as_record(self._record, [column[place] for column in self.columns.values()])

    def __iter__(self) -> Iterator[_Record]:
        return (as_record(self._record, row) for row in np.column_stack(list(self.columns.values())).tolist())


class Operation(NamedTuple):
    """What the drive function was given, and what it gave."""

    tuning: Tuning
    inputs: Sequence[DriveInputs]
    outputs: Sequence[DriveOutputs]

    def first(self, samples: int) -> "Operation":
        return Operation(self.tuning, self.inputs[:samples], self.outputs[:samples])


@dataclass(frozen=True, eq=False)
class Trace:
    columns: dict[str, Array]
    measurements: Sequence[Measurement]  # what the controller was given
    failure: Failure | None = None
    operation: Operation | None = None  # of a scenario in the operator's controls
    tuning: Tuning = field(default_factory=dict)  # that the controller was given, if it takes one

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self["time_s"])

    @property
    def stalled(self) -> bool:
        return self.failure is not None and self.failure.cause == STALLED

    def first(self, samples: int) -> "Trace":
        """As if the run had ended there, with no failure."""
        columns = {name: column[:samples] for name, column in self.columns.items()}
        operation = self.operation and self.operation.first(samples)
        return Trace(columns, self.measurements[:samples], None, operation, self.tuning)

    def table(self, *columns: str) -> Array:
        return np.column_stack([self[column] for column in columns])

    def commands(self) -> list[Command]:
        return [Command(*row) for row in zip(*map(self._values, Command._fields), strict=True)]

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(zip(*map(self._values, self.columns), strict=True))
        return text.getvalue()

    def _values(self, column: str) -> list[Any]:
        return list(self[column].astype(int if column in _INTEGERS else float).tolist())


def is_trace_file(path: Path) -> bool:
    """Whether Swashplate wrote it: no log of a user's has these columns."""
    return Mark(b"^[^\n]*" + ",".join(SENSED).encode()).is_on(path)
