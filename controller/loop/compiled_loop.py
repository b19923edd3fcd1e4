"""closed_loop.c as a library, and its structs."""

import ctypes
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from swashplate.common.compiler import compile_for_host
from swashplate.plant.signals import Actuation, Readings
from swashplate.plant.vehicle.valves import COILS

from .input_faults import EFFECTS
from .run_table import GROUPS, row_macros

SOURCE = Path(__file__).with_name("closed_loop.c")
ENDINGS = ("NONE", "COMPLETE", "STALLED", "DIVERGED", "NOT_A_NUMBER", "BROKEN_OFF")
StepCall = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int64)
RestartCall = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int64, ctypes.c_int)
_REAL, _COUNT, _POINTER = ctypes.c_double, ctypes.c_int64, ctypes.c_void_p
_COMMAND = _REAL * len(Actuation._fields)


class CompiledStep(NamedTuple):
    """A controller's step in C, which the loop calls with no Python between."""

    function: int  # these two are addresses
    state: int
    inputs: tuple[tuple[str, bool], ...]  # the fields of its structs: each name, and whether it is an integer
    outputs: tuple[tuple[str, bool], ...]
    codes: Mapping[str, Mapping[int, int]]  # by output: this version's code for each of its own, where they differ


@runtime_checkable
class Compiled(Protocol):
    def compiled_step(self, drive: bool) -> CompiledStep | None: ...


def _all(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class InputFaultStruct(ctypes.Structure):
    _fields_ = (*_all(_COUNT, "row effect"), ("constant", _REAL), ("sizes", _POINTER), ("dropped_pct", _REAL))


class LoopStruct(ctypes.Structure):
    _fields_ = (
        *_all(_POINTER, "table states"),
        *_all(_COUNT, "samples sample ending"),
        ("period_s", _REAL),
        *_all(_POINTER, "compiled_step controller inputs outputs"),
        *_all(_COUNT, "input_count output_count"),
        ("call_step", StepCall),
        ("call_restart", RestartCall),
        ("operated", _COUNT),
        *_all(_REAL, "pressure_step_bar speed_step_rpm lowest_speed_rpm"),
        *_all(_COUNT, "has_pressure has_direction"),
        ("faults", _POINTER),
        ("fault_count", _COUNT),
        ("last_inputs", _REAL * len(GROUPS["IN"])),
        ("coils", _REAL * (2 * len(COILS))),
        *_all(_REAL, "deadband pump_max_cc unpowered_motor_cc powered_motor_cc"),
        ("delay_samples", _COUNT),
        ("first_command", _COMMAND),
        *_all(_REAL, "parking_step parking_travel released_pct pedal_scale"),
        ("route", _POINTER),
        *_all(_COUNT, "legs leg route_start"),
        *_all(_REAL, "position_m speed_m_s turned_at_m pile_face_m pile_depth_m"),
        ("command", _COMMAND),
        *_all(_POINTER, "state readings peak_pressure diverged"),
        ("state_count", _COUNT),
        ("stall_rpm", _REAL),
        *_all(_POINTER, "body_speed added_parking_brake added_drawbar_kn"),
        ("metres_per_radian", _REAL),
    )


def header() -> str:
    """The text of rows.h."""
    lists = {"EFFECT": EFFECTS, "ENDING": ENDINGS, "READING": Readings._fields, "COMMAND": Actuation._fields}
    macros = row_macros() | {"READINGS": len(Readings._fields), "COMMANDS": len(Actuation._fields), "COILS": len(COILS)}
    for prefix, names in (*lists.items(), ("COIL", COILS)):
        macros |= {f"{prefix}_{name}": place for place, name in enumerate(names)}
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


@cache
def library() -> ctypes.CDLL:
    sources = {SOURCE.name: SOURCE.read_text(encoding="utf-8"), "rows.h": header()}
    code = ctypes.CDLL(str(compile_for_host(sources)))
    assert _COUNT.in_dll(code, "closed_loop_size").value == ctypes.sizeof(LoopStruct)
    code.on_sample.restype = ctypes.c_bool
    code.run_alone.argtypes, code.run_alone.restype = [_POINTER, _POINTER, _POINTER, _REAL], None
    return code
