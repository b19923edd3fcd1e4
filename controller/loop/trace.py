"""The record of a run: a row for each sample, with the state at that instant and the command issued on it."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.signals import Command, Measurement, Readings, signals_of

STALLED = "the engine stalled"
SENSED = tuple(f"sensed_{name}" for name in Readings._fields)
_INTEGERS = {name for name, each in (signals_of(Command) | signals_of(DriveOutputs)).items() if each.is_integer}


@dataclass(frozen=True)
class Failure:
    cause: str
    time_s: float

    def __str__(self) -> str:
        return f"{self.cause} at {self.time_s:g} s"


class Operation(NamedTuple):
    """What the drive function was given, and what it gave."""

    tuning: Tuning
    inputs: list[DriveInputs]
    outputs: list[DriveOutputs]

    def first(self, samples: int) -> "Operation":
        return Operation(self.tuning, self.inputs[:samples], self.outputs[:samples])


@dataclass(frozen=True, eq=False)
class Trace:
    columns: dict[str, Array]
    measurements: list[Measurement]  # what the controller was given
    failure: Failure | None = None
    operation: Operation | None = None  # of a scenario in the operator's controls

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
        return Trace(columns, self.measurements[:samples], None, self.operation and self.operation.first(samples))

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
    with path.open("rb") as file:
        return ",".join(SENSED).encode() in file.readline(4096)
