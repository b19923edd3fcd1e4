"""A dense net as one run of NEON assembly, without a branch. sp_dense.c is its readable twin.

Two banks of four registers take turns: one holds a tile's sums and the other its inputs. Weights pass through the
other eight. Only layers that are wider than a tile, and those that feed them, go through memory.
"""

from collections.abc import Sequence
from itertools import pairwise

from .dense import LANES, TILE, Stage, groups
from .neon import Lines, add_products, columns_times, load, load_floats, store, store_floats
from .neon_activations import ACTIVATIONS, STREAM

_BANKS = range(4), range(4, 8)


def net_assembly(stages: Sequence[Stage]) -> Lines:
    """Over the operands of templates/kernels/net.c.j2."""
    values, sums = _BANKS
    source: str | None = "x"  # None if the inputs are in registers already
    for number, stage in enumerate(stages, 1):
        is_last = number == len(stages)
        stays = not is_last and max(stage.units, stages[number].units) <= TILE
        for first in range(0, stage.units, TILE):
            units = min(TILE, stage.units - first)
            yield f"@ {stage.kind}, units {first + 1} to {first + units} of {stage.units}"
            if stage.kind == "centre":
                yield from _centre(sums, units)
            else:
                yield from _tile(stage, units, first + units == stage.units, source, values, sums)
            if is_last:
                yield store_floats("y", sums, units)
            elif not stays:
                yield store("to", sums[: groups(units)])
        values, sums, source = (sums, values, None) if stays else (values, sums, "from")


def scratch_floats(stages: Sequence[Stage]) -> int:
    """The room behind the operands `to` and `from`."""
    spilled = (one for one, other in pairwise(stages) if max(one.units, other.units) > TILE)
    return sum(LANES * groups(stage.units) for stage in spilled)


def _centre(bank: range, count: int) -> Lines:
    yield load_floats("x", bank, count)
    yield load("weights", STREAM[: groups(count)])
    yield from (f"vsub.f32 q{x}, q{x}, q{centre}" for x, centre in zip(bank[: groups(count)], STREAM, strict=False))


def _tile(stage: Stage, units: int, is_last_tile: bool, source: str | None, values: range, bank: range) -> Lines:
    sums = bank[: 2 if stage.kind == "pair" else groups(units)]
    yield load("weights", sums)
    # Each tile reads the same inputs. The last one leaves the pointer behind them, where the next layer's start.
    advance = is_last_tile or stage.inputs > TILE
    # Layers leave whole groups in memory, but the caller's array ends with its last input.
    stored = stage.inputs if source == "x" else LANES * groups(stage.inputs)
    if advance and not is_last_tile:
        yield f"mov %[at], %[{source}]"
        source = "at"
    for first in range(0, stage.inputs, TILE):
        count = min(TILE, stage.inputs - first)
        if source:
            yield load_floats(source, values, min(TILE, stored - first), advance)
        if stage.kind == "pair":
            terms = [(f"q{total}", f"q{group}") for group in values[: groups(count)] for total in sums]
        else:
            terms = columns_times(sums, values, count)
        yield from add_products("weights", STREAM, terms)
    if stage.kind in ACTIVATIONS:
        yield from ACTIVATIONS[stage.kind](sums, values)
    elif stage.kind == "pair":
        yield from (f"vadd.f32 d{2 * x}, d{2 * x}, d{2 * x + 1}" for x in sums)
        yield f"vpadd.f32 d{2 * sums[0]}, d{2 * sums[0]}, d{2 * sums[1]}"
