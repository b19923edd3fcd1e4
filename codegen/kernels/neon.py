"""Lines of NEON assembly. Registers are the numbers of q0 to q15, and pointers are names of inline-assembly operands.

Compilers load one register at a time, and clang splits each multiply-add in two for the Cortex-A8. Here one `vldmia`
fills up to eight registers, and neighbouring multiply-adds go to different sums, so that none waits for the last.
"""

from collections.abc import Iterator, Sequence

from .dense import LANES

Lines = Iterator[str]


def load(pointer: str, registers: range, advance: bool = True) -> str:
    return f"vldmia %[{pointer}]{'!' * advance}, {{d{2 * registers[0]}-d{2 * registers[-1] + 1}}}"


def store(pointer: str, registers: range) -> str:
    return load(pointer, registers).replace("vldmia", "vstmia")


def load_floats(pointer: str, registers: range, count: int, advance: bool = True) -> str:
    """Exactly `count`, so that nothing is read beyond a caller's array. Only into q0 to q7."""
    first = LANES * registers[0]
    last = f"-s{first + count - 1}" * (count > 1)
    return f"vldmia %[{pointer}]{'!' * advance}, {{s{first}{last}}}"


def store_floats(pointer: str, registers: range, count: int) -> str:
    return load_floats(pointer, registers, count).replace("vldmia", "vstmia")


def lane(registers: range, index: int) -> str:
    """One float of these registers, as a factor. Only from q0 to q7."""
    return f"d{2 * registers[0] + index // 2}[{index % 2}]"


def add_products(pointer: str, through: range, terms: Sequence[tuple[str, str]]) -> Lines:
    """For each sum and factor, add the factor times the next four floats, which pass `through` these registers."""
    for first in range(0, len(terms), len(through)):
        batch = terms[first : first + len(through)]
        yield load(pointer, through[: len(batch)])
        yield from (f"vmla.f32 {total}, q{q}, {factor}" for q, (total, factor) in zip(through, batch, strict=False))


def columns_times(sums: range, values: range, count: int) -> list[tuple[str, str]]:
    """The terms of a matrix, stored column by column, times the first `count` floats of `values`."""
    return [(f"q{total}", lane(values, column)) for column in range(count) for total in sums]
