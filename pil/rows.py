"""Running any C function `void NAME_eval(const float *x, float *y)` on rows of inputs, here or on the emulator."""

import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from numpy.typing import ArrayLike

from swashplate.codegen.c_text import render
from swashplate.common.compiler import Sources, compile_for_host
from swashplate.common.units import Array

from .board import Counts, run_on_emulator
from .processors import A8, Processor


@dataclass(frozen=True)
class ArmCost:
    bytes: int  # code and constants that it adds to a program
    instructions: int  # the most in any call tried
    scalar_float_instructions: int
    same_bits_as_host: bool


def with_driver(files: Sources, name: str, inputs: int, outputs: int) -> Sources:
    return {**files, "check/driver.c": render("each_row.c", name=name, inputs=inputs, outputs=outputs)}


def run_on_host(files: Sources, name: str, points: Array, outputs: int) -> Array:
    x = np.ascontiguousarray(points, np.float32)
    y = np.empty((len(points), outputs), np.float32)
    library = ctypes.CDLL(str(compile_for_host(with_driver(files, name, x.shape[1], outputs))))
    library.each_row(ctypes.c_void_p(x.ctypes.data), ctypes.c_void_p(y.ctypes.data), len(x))
    return y.astype(np.float64)


def arm_program(files: Sources, name: str, inputs: int, outputs: int, processor: Processor = A8) -> Path:
    return processor.program(with_driver(files, name, inputs, outputs))


def run_rows(program: Path, counted_function: str, points: Array) -> tuple[Array, Counts]:
    """Run an ARM program that was built `with_driver` on the emulator. Returns its outputs and counts."""
    replies, counts = run_on_emulator(program, counted_function, points.astype(np.float32).tobytes())
    return np.frombuffer(replies, np.float32).reshape(len(points), -1).astype(np.float64), counts


def same_bits(one: ArrayLike, other: ArrayLike) -> bool:
    """Any NaN counts as the same as any other: processors differ in what they put inside one."""
    first, second = (np.where(np.isnan(each), np.nan, each).tobytes() for each in (one, other))
    return first == second


def arm_cost(files: Sources, name: str, points: Array, outputs: int) -> ArmCost:
    program = arm_program(files, name, points.shape[1], outputs)
    replies, counts = run_rows(program, f"{name}_eval", points)
    return ArmCost(
        bytes=added_bytes(program, name, points.shape[1], outputs),
        instructions=int(counts.instructions.max()),
        scalar_float_instructions=int(counts.scalar_float.max()),
        same_bits_as_host=same_bits(replies, run_on_host(files, name, points, outputs)),
    )


def without_code(name: str) -> Sources:
    return {"empty.c": f"void {name}_eval(const float *x, float *y) {{}}\n"}


def added_bytes(program: Path, name: str, inputs: int, outputs: int, processor: Processor = A8) -> int:
    return loaded_bytes(program) - loaded_bytes(arm_program(without_code(name), name, inputs, outputs, processor))


def loaded_bytes(program: Path) -> int:
    with program.open("rb") as image:
        return sum(segment["p_filesz"] for segment in ELFFile(image).iter_segments("PT_LOAD"))
