"""What an FMU is made from: its variables, and the C behind them."""

import math
import sys
import uuid
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from swashplate.codegen.c_text import hand_written, render
from swashplate.common.files import digest
from swashplate.common.signal import Signal
from swashplate.plant.model import Actuators

Causality = Literal["parameter", "input", "output"]
_OUR_GUIDS = uuid.UUID("7f1d3c52-9b0e-4a86-b6f4-2e5a8c1d90b3")  # a name space, drawn at random
_ROUNDING = 1e-6  # of a range's larger limit: several roundings of a 32-bit float


@dataclass(frozen=True)
class Variable:
    signal: Signal
    causality: Causality
    start: float = 0.0  # an output's is calculated
    checked: bool = False  # whether the FMU refuses NaN, and what is outside the signal's range
    sampled: bool = False  # whether it is held from one step to the next
    read_at_start: bool = True  # whether the first outputs depend on it

    @property
    def range_in_c(self) -> str:
        low, high = self.signal.valid
        return f"{max(float(low), -sys.float_info.max)}, {min(float(high), sys.float_info.max)}"

    @property
    def rounding(self) -> float:
        """How far outside its range a value may be, and count as the limit."""
        limits = [abs(float(limit)) for limit in self.signal.valid if math.isfinite(limit)]
        return _ROUNDING * (max(limits, default=0.0) or 1.0)


@dataclass(frozen=True)
class Model:
    identifier: str
    description: str
    sample_time_s: float
    variables: list[Variable]  # in the order of their value references
    files: dict[str, str]  # model.h, and all that it includes or links with
    external_names: list[str]  # at least those that `files` give to the linker
    interpolates_inputs: bool = False

    @cached_property
    def guid(self) -> str:
        """Changes with the variables and with any byte of the C, so that a stale import is refused."""
        texts = (text for _, text in sorted(self._sources(guid="").items()))
        return f"{{{uuid.uuid5(_OUR_GUIDS, digest(*texts))}}}"

    @cached_property
    def sources(self) -> dict[str, str]:
        return self._sources(self.guid)

    def _sources(self, guid: str) -> dict[str, str]:
        port = hand_written("ports/fmu", "fmi2.c", "fmi2_types.h", "instance.h", "saved_state.h", "variable.h")
        return {
            **self.files,
            **port,
            "fmi2.c": with_names("fmi2.c", port["fmi2.c"]),
            "names.h": render("fmu_names.h", identifier=self.identifier, names=self.external_names),
            "variables.h": render("fmu_variables.h", guid=guid, variables=self.variables),
        }


def with_names(file: str, text: str) -> str:
    """Makes a file begin by including names.h, with no need of an include path."""
    return f'#include "{"../" * file.count("/")}names.h"\n{text}'


def initial_displacements(actuators: Actuators) -> list[Variable]:
    """Both FMUs have these parameters. They start as neutral."""
    pump = Signal("initial_pump_cc", "cm³/rev", "held before the start; 0 is at rest", actuators.pump_cc)
    motor = Signal("initial_motor_cc", "cm³/rev", "held before the start", actuators.motor_cc)
    neutral = actuators.at_stroke(0.0)
    return [
        Variable(pump, "parameter", neutral.pump_cc, checked=True),
        Variable(motor, "parameter", neutral.motor_cc, checked=True),
    ]
