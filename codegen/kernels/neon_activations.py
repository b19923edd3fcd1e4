"""Activations in NEON assembly. Each does what sp_dense.c or sp_activations.c does, in the same order.

They work in place on a tile's sums, and may overwrite a spare bank of four registers and those of the stream.
"""

from collections.abc import Callable
from functools import partial

from .dense import LANES
from .neon import Lines, lane, load

STREAM = range(8, 16)  # the registers that weights pass through
_TANH_LIMITS = 3  # the registers at the start of sp_tanh_table, which are loaded once for each tile
_EXPM1_DEGREE, _LOG1P_DEGREE = 7, 9  # of the polynomials in sp_exp_table
_FRACTION_WIDTH = 23  # the bits of a float below its exponent


def _in_step(pair: range, spare: range, *patterns: str) -> Lines:
    """Each pattern for two groups in turn, so that neither waits for its last result.

    A group has its sums in x, and s, a, b, c and d to work in. Both read constants from k.
    """
    for pattern in patterns:
        for i, x in enumerate(pair):
            a, b, c, d = STREAM[i::2]
            yield pattern.format(x=x, s=spare[i], a=a, b=b, c=c, d=d, k=spare[-1])


def _pairs(sums: range) -> list[range]:
    return [sums[first : first + 2] for first in range(0, len(sums), 2)]


def _relu(sums: range, _spare: range) -> Lines:
    yield f"vmov.i32 q{STREAM[0]}, #0"
    yield from (f"vmax.f32 q{x}, q{x}, q{STREAM[0]}" for x in sums)


def _clip(sums: range, _spare: range) -> Lines:
    for operation in ("vmax", "vmin"):
        yield load("weights", STREAM[: len(sums)])
        yield from (f"{operation}.f32 q{x}, q{x}, q{bound}" for x, bound in zip(sums, STREAM, strict=False))


def _leaky_relu(sums: range, spare: range) -> Lines:
    for pair in _pairs(sums):
        yield from _split_at_zero(pair, spare)
        yield from _add_alpha_times_s(pair, spare)


def _elu(sums: range, spare: range) -> Lines:
    for pair in _pairs(sums):
        yield from _split_at_zero(pair, spare)
        yield from _exp_of_s(pair, spare, less_one=True)
        yield from _add_alpha_times_s(pair, spare)


def _softplus(sums: range, spare: range) -> Lines:
    for pair in _pairs(sums):
        each = partial(_in_step, pair, spare)
        yield f"vmov.i32 q{spare[-1]}, #0"
        yield from each("vsub.f32 q{s}, q{k}, q{x}", "vmin.f32 q{s}, q{x}, q{s}", "vmax.f32 q{x}, q{x}, q{k}")
        yield from _exp_of_s(pair, spare, less_one=False)
        yield from _polynomial_of_s(pair, spare, _LOG1P_DEGREE)
        yield from each("vadd.f32 q{x}, q{x}, q{b}")


def _split_at_zero(pair: range, spare: range) -> Lines:
    """The negative part goes to s, and the positive part stays in x."""
    yield f"vmov.i32 q{spare[-1]}, #0"
    yield from _in_step(pair, spare, "vmin.f32 q{s}, q{x}, q{k}", "vmax.f32 q{x}, q{x}, q{k}")


def _add_alpha_times_s(pair: range, spare: range) -> Lines:
    yield load("weights", STREAM[: len(pair)])  # a = alpha
    yield from _in_step(pair, spare, "vmla.f32 q{x}, q{a}, q{s}")


def _with_next_constant(pair: range, spare: range, *patterns: str) -> Lines:
    yield f"vld1.32 {{d{2 * spare[-1]}[], d{2 * spare[-1] + 1}[]}}, [%[at]]!"
    yield from _in_step(pair, spare, *patterns)


def _exp_of_s(pair: range, spare: range, less_one: bool) -> Lines:
    """In place."""
    each, with_next = partial(_in_step, pair, spare), partial(_with_next_constant, pair, spare)
    yield "mov %[at], %[exp]"
    yield from with_next("vmax.f32 q{s}, q{s}, q{k}")  # LOWEST_POWER
    yield from with_next("vmul.f32 q{b}, q{s}, q{k}")  # LOG2_E
    yield from with_next("vadd.f32 q{b}, q{b}, q{k}")  # ROUNDER
    yield from each("vshl.i32 q{c}, q{b}, #" + str(_FRACTION_WIDTH), "vsub.f32 q{b}, q{b}, q{k}")  # c = 2^n, b = n
    yield from with_next("vmla.f32 q{s}, q{b}, q{k}")  # -LN2_HIGH
    yield from with_next("vmla.f32 q{s}, q{b}, q{k}")  # -LN2_LOW, which leaves r in s
    yield from _polynomial_of_s(pair, spare, _EXPM1_DEGREE)
    yield f"vmov.f32 q{spare[-1]}, #-1.0" if less_one else f"vmov.i32 q{spare[-1]}, #0"
    yield from each("vadd.f32 q{s}, q{c}, q{k}", "vmla.f32 q{s}, q{c}, q{b}")


def _polynomial_of_s(pair: range, spare: range, degree: int) -> Lines:
    """Into b."""
    yield from _with_next_constant(pair, spare, "vmul.f32 q{b}, q{k}, q{s}")
    for _ in range(degree - 1):
        yield from _with_next_constant(pair, spare, "vadd.f32 q{b}, q{b}, q{k}", "vmul.f32 q{b}, q{b}, q{s}")


def _tanh(sums: range, spare: range) -> Lines:
    yield "mov %[at], %[tanh]"
    yield load("at", spare[:_TANH_LIMITS])
    yield from (f"vmin.f32 q{x}, q{x}, q{spare[0]}" for x in sums)
    yield from (f"vmax.f32 q{x}, q{x}, q{spare[1]}" for x in sums)
    for first in range(0, len(sums), 2):
        if first:
            yield f"add %[at], %[tanh], #{4 * LANES * _TANH_LIMITS}"
        yield from _rational(sums[first : first + 2], spare)


def _rational(pair: range, spare: range) -> Lines:
    """Each coefficient is loaded into the register that its term is then added to."""
    each = partial(_in_step, pair, spare)
    n4, d3 = lane(spare[2:], 0), lane(spare[2:], 1)
    yield from each("vmul.f32 q{s}, q{x}, q{x}")
    yield load("at", STREAM)  # a, b, c, d = N3, D2, N2, D1
    yield from each("vmla.f32 q{b}, q{s}, " + d3, "vmla.f32 q{a}, q{s}, " + n4)
    yield from each("vmla.f32 q{d}, q{b}, q{s}", "vmla.f32 q{c}, q{a}, q{s}")
    yield load("at", STREAM[:4])  # a, b = N1, D0
    yield from each("vmla.f32 q{b}, q{d}, q{s}", "vmla.f32 q{a}, q{c}, q{s}")
    yield load("at", STREAM[4:])  # c, d = N0, 1
    yield from each("vmla.f32 q{c}, q{a}, q{s}")  # c is the numerator, and b the denominator
    yield from each("vrecpe.f32 q{s}, q{b}", "vmls.f32 q{d}, q{b}, q{s}", "vmul.f32 q{x}, q{x}, q{s}")
    yield from each("vmla.f32 q{d}, q{d}, q{d}", "vmul.f32 q{x}, q{x}, q{c}", "vmla.f32 q{x}, q{x}, q{d}")


ACTIVATIONS: dict[str, Callable[[range, range], Lines]] = {
    "tanh": _tanh,
    "relu": _relu,
    "softplus": _softplus,
    "leaky_relu": _leaky_relu,
    "elu": _elu,
    "clip": _clip,
}
