"""Lines of assembly for ARM's scalar float unit, as on a Cortex-M4F. Registers are the numbers of s0 to s31.

Compilers load one weight at a time, and split a multiply-add in two unless they may fuse it. Here one `vldmia` fills
all the spare registers, so a weight costs little more than its `vmla`, which rounds as NEON's does.
"""

from collections.abc import Sequence

from .dense import LANES, TILE, Stage, groups
from .neon import Lines

REGISTERS = range(32)
_FLOAT_BYTES = 4
_TANH_CONSTANTS, _TANH_TERMS = 12, 8  # in sp_tanh_table; the terms come first, and each unit overwrites them
_MOST_UNROLLED = 256  # multiply-adds of one tile; more go in a loop, which keeps the code smaller than the weights


def load(pointer: str, registers: range, advance: bool = True) -> str:
    last = f"-s{registers[-1]}" * (len(registers) > 1)
    return f"vldmia %[{pointer}]{'!' * advance}, {{s{registers[0]}{last}}}"


def store(pointer: str, registers: range) -> str:
    return load(pointer, registers).replace("vldmia", "vstmia")


def add_columns(weights: str, factors: str, rows: int, columns: int) -> Lines:
    """Add a matrix times a vector to the first registers. Each column is filled up to whole groups."""
    padded = LANES * groups(rows)
    held = _held_factors(padded, columns)
    for first in range(0, columns, len(held)):
        batch = held[: columns - first]
        yield load(factors, batch)
        terms = [(row, factor) if row < rows else None for factor in batch for row in range(padded)]
        yield from _add_products(weights, REGISTERS[held.stop :], terms)


def add_outer(matrix: str, factors: str, size: int) -> Lines:
    """Add the first registers, times each factor, to that column of a square matrix in memory."""
    padded = LANES * groups(size)
    held = _held_factors(padded, size)
    stream = REGISTERS[held.stop :]
    for first in range(0, size, len(held)):
        yield load(factors, held[: size - first])
        places = [(row, factor) for factor in held[: size - first] for row in range(padded)]
        for start in range(0, len(places), len(stream)):
            batch = list(zip(stream, places[start:], strict=False))
            yield load(matrix, stream[: len(batch)], advance=False)
            yield from (f"vmla.f32 s{entry}, s{row}, s{factor}" for entry, (row, factor) in batch if row < size)
            yield store(matrix, stream[: len(batch)])


def layer_assembly(stage: Stage) -> Lines:
    """sp_dense_sums or sp_dense_pair, and then any sp_dense_tanh, over the operands of `vfp_layer` in assembly.j2."""
    if stage.kind == "pair":
        yield from _pair(stage)
        return
    whole_tiles, rest = divmod(stage.units, TILE)
    yield from _repeated(whole_tiles, "tiles", 4, _tile(stage, TILE))
    if rest:
        yield from _tile(stage, rest)


def _repeated(times: int, counter: str, label: int, body: Lines) -> Lines:
    if times == 1:
        yield from body
    elif times:
        yield f"movw %[{counter}], #{times}"
        yield f"{label}:"
        yield from body
        yield f"subs %[{counter}], %[{counter}], #1"
        yield f"bne {label}b"


def _held_factors(sums: int, count: int) -> range:
    """Whole groups, in about a third of the registers that the sums leave. The weights pass through the rest."""
    spare = REGISTERS[sums:]
    held_groups = max(len(spare) // LANES // 3, 1)
    return spare[: min(count, LANES * held_groups)]


def _add_products(weights: str, stream: range, terms: Sequence[tuple[int, int] | None]) -> Lines:
    """For each sum and factor, add the factor times the next weight. None skips a weight."""
    for first in range(0, len(terms), len(stream)):
        batch = list(zip(stream, terms[first:], strict=False))
        yield load(weights, stream[: len(batch)])
        yield from (f"vmla.f32 s{term[0]}, s{weight}, s{term[1]}" for weight, term in batch if term)


def _tile(stage: Stage, units: int) -> Lines:
    padded = LANES * groups(units)
    yield f"@ the sums of {units} units"
    yield load("weights", REGISTERS[:padded])
    yield "mov %[at], %[x]"
    passes = stage.inputs // LANES if units * stage.inputs > _MOST_UNROLLED else 0
    yield from _repeated(passes, "left", 3, add_columns("weights", "at", units, LANES))
    if rest := stage.inputs - LANES * passes:
        yield from add_columns("weights", "at", units, rest)
    if stage.kind == "tanh":
        yield from _tanh(REGISTERS[:units])
    yield store("y", REGISTERS[:units])
    if stage.parameters:
        yield f"add %[weights], %[weights], #{_FLOAT_BYTES * padded * stage.parameters}"


def _tanh(sums: range) -> Lines:
    """Each coefficient is loaded into the register that its term is then added to."""
    constants, square = REGISTERS[TILE : TILE + _TANH_CONSTANTS], f"s{TILE + _TANH_CONSTANTS}"
    estimate = square  # once that is no longer needed
    n3, d2, n2, d1, n1, d0, n0, e, n4, d3, square_limit, at_limit = (f"s{each}" for each in constants)
    for x in (f"s{each}" for each in sums):
        yield f"@ tanh of {x}"
        yield load("tanh", constants if x == "s0" else constants[:_TANH_TERMS], advance=False)
        yield from (f"vmul.f32 {square}, {x}, {x}", f"vcmp.f32 {square}, {square_limit}")
        yield from ("vmrs APSR_nzcv, fpscr", "ble 1f")  # also for NaN
        yield from (f"vmov %[at], {x}", f"vmov %[left], {at_limit}", "bfi %[at], %[left], #0, #31")  # with x's sign
        yield from (f"vmov {x}, %[at]", "b 2f", "1:")
        for term, higher_terms in ((n3, n4), (d2, d3), (n2, n3), (d1, d2), (n1, n2), (d0, d1), (n0, n1)):
            yield f"vmla.f32 {term}, {square}, {higher_terms}"
        yield from _reciprocal_estimate(estimate, d0)
        yield from (f"vmls.f32 {e}, {d0}, {estimate}", f"vmul.f32 {x}, {x}, {estimate}", f"vmla.f32 {e}, {e}, {e}")
        yield from (f"vmul.f32 {x}, {x}, {n0}", f"vmla.f32 {x}, {x}, {e}", "2:")


def _reciprocal_estimate(to: str, of: str) -> Lines:
    yield f"vmov %[at], {of}"
    yield "and %[left], %[offsets], %[at], lsr #14"  # twice its first eight digits
    yield "ldrh %[left], [%[reciprocals], %[left]]"
    yield "bfc %[at], #0, #23"  # which leaves its exponent
    yield "rsb %[at], %[at], %[left], lsl #15"
    yield f"vmov {to}, %[at]"


def _pair(stage: Stage) -> Lines:
    sums, held, stream = REGISTERS[:8], REGISTERS[8:16], REGISTERS[16:]
    yield load("weights", sums)
    for first in range(0, stage.inputs, len(held)):
        batch = held[: stage.inputs - first]
        yield load("x", batch)
        terms = [
            (LANES * unit + lane, batch[min(LANES * group + lane, len(batch) - 1)]) if unit < stage.units else None
            for group in range(groups(len(batch)))
            for unit in range(2)
            for lane in range(LANES)
        ]
        yield from _add_products("weights", stream, terms)
    for unit, first in enumerate(sums[: LANES * stage.units : LANES]):
        yield f"vadd.f32 s{first}, s{first}, s{first + 2}"
        yield f"vadd.f32 s{first + 1}, s{first + 1}, s{first + 3}"
        yield f"vadd.f32 s{unit}, s{first}, s{first + 1}"
    yield store("y", sums[: stage.units])
