"""The few operations that let one formula run on plain numbers, quickly, and on CasADi symbols, for its derivatives."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import casadi as ca

from swashplate.common.units import Value


@dataclass(frozen=True)
class Arithmetic:
    min: Callable[[Value, Value], Value]
    max: Callable[[Value, Value], Value]
    abs: Callable[[Value], Value]
    where: Callable[[Value, Value, Value], Value]
    both: Callable[[Value, Value], Value]
    either: Callable[[Value, Value], Value]

    def clamp(self, value: Value, low: Value, high: Value) -> Value:
        return self.min(self.max(value, low), high)


NUMBERS = Arithmetic(
    min, max, abs, lambda condition, chosen, other: chosen if condition else other, operator.and_, operator.or_
)
SYMBOLS = Arithmetic(ca.fmin, ca.fmax, ca.fabs, ca.if_else, ca.logic_and, ca.logic_or)
