"""Which of training's checkpoints becomes the controller."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from swashplate.controller.design.margins import Margin

_LINEARISED_CANDIDATES = 6


@dataclass(frozen=True)
class Validation:
    step: int  # of closed-loop training; 0 is the plain imitation
    failures: int
    cost: float


class _Shortcoming(IntEnum):
    NONE = 0
    SHORT_MARGIN = 1
    UNSTABLE = 2


def choose(validations: Sequence[Validation], margins_at: Callable[[int], Iterable[Margin]], delay_s: float) -> int:
    """The step that validates best among those whose loop has the delay margin, or failing that is at least stable.

    Nothing that validates worse than the plain imitation is ever chosen.
    """
    steps = [each.step for each in sorted(validations, key=lambda each: each.cost)]
    shortcomings = {}
    for step in steps[: min(steps.index(0) + 1, _LINEARISED_CANDIDATES)]:
        shortcomings[step] = _shortcoming(margins_at(step), delay_s)
        if shortcomings[step] == _Shortcoming.NONE:
            break
    return min(shortcomings, key=shortcomings.__getitem__)


def _shortcoming(margins: Iterable[Margin], delay_s: float) -> _Shortcoming:
    worst = _Shortcoming.NONE
    for each in margins:
        if not each.stable:
            return _Shortcoming.UNSTABLE
        if each.delay_margin_s < delay_s:
            worst = _Shortcoming.SHORT_MARGIN
    return worst
