"""C structs and their values, from parameter records. C that reads a field which is missing does not compile."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from swashplate.codegen.c_text import in_ascii, render
from swashplate.common.signal import Interval
from swashplate.controller.parameters.records import Parameter, parameters_of


class _Member(NamedTuple):
    name: str
    declaration: str
    comment: str
    value: object


def parameter_files(
    stem: str,
    records: Mapping[str, object],
    includes: Sequence[str] = ("sp_parameters.h",),
    sizes: Mapping[str, int] | None = None,
) -> dict[str, str]:
    """A header and a source file. Each record becomes the constant `sp_NAME_data` of type `sp_NAME_parameters`."""
    structs = {name: list(map(_member, parameters_of(record))) for name, record in records.items()}
    return {
        f"{stem}.h": render("parameters.h", stem=stem, structs=structs, includes=includes, sizes=sizes or {}),
        f"{stem}.c": render("parameters.c", stem=stem, structs=structs),
    }


def as_bytes(record: object) -> bytes:
    """As its struct lies in the host's memory."""
    members = ((each.value, each.kind in (int, tuple[int, ...])) for each in parameters_of(record))
    return b"".join(np.array(value, np.uint32 if whole else np.float32).tobytes() for value, whole in members)


def _member(parameter: Parameter) -> _Member:
    name, unit, reason, kind, value = parameter
    comment = in_ascii(f"[{unit}] {reason}" if unit else reason)
    if kind is int:
        return _Member(name, f"uint32_t {name}", comment, f"{value:d}u")
    if kind == tuple[int, ...]:
        return _Member(name, f"uint32_t {name}[{len(value)}]", comment, [f"{each:d}u" for each in value])
    numbers = np.array(value, float)
    c_type, shape = (
        ("sp_range", numbers.shape[:-1]) if Interval in (kind, *get_args(kind)) else ("float", numbers.shape)
    )
    return _Member(name, f"{c_type} {name}{''.join(f'[{size}]' for size in shape)}", comment, numbers.tolist())
