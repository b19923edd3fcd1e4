"""What a row of the table of requirements holds, and how a run is held to one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from swashplate.common.units import Array, Value
from swashplate.plant.vehicle.vehicle import Vehicle

from .signals.health import ANY_HEALTH, LASTING_FAULT, UNHARMED, Health, in_health
from .signals.run import JudgedRun
from .signals.spells import Mask, recent_most

Status = Literal["pass", "fail", "not exercised"]
_DECIMALS = 9  # so that thirty samples of 0.05 s are not above 1.5 s
_USUAL_SPEED_SHARE = 0.8  # of its limit, that an engine or a motor turns at with nothing amiss
_RUNS = {
    ANY_HEALTH: "",
    Health.SOUND: ", with no fault",
    UNHARMED: ", before any lasting fault",
    LASTING_FAULT: ", after a lasting fault",
    Health.FAULTY: ", with one failed sensor",
    Health.GLITCH: ", after one bad sample",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of one requirement in one run."""

    status: Status
    figure: float | None  # the most of the signal less its allowance
    bound: float
    judged_share: float  # of the run's samples


class Measure(NamedTuple):
    """One requirement's signal, and where it is judged, for each sample."""

    values: Array  # the signal, less its allowance, that has lasted for the window
    measured: Mask  # where its precondition holds
    judged: Mask  # and the machine's health is one in which it applies


def _always(run: JudgedRun) -> Mask:
    """Throughout."""
    return run.always


@dataclass(frozen=True)
class Requirement:
    """Wherever `when` holds in the runs that it `applies` to, `signal` stays within `bound` plus `allowance`."""

    key: str
    title: str
    unit: str
    hazard: str  # what a breach means to the people on and around the vehicle
    signal: Callable[[JudgedRun], Array]  # NaN where it cannot be measured
    bound: float | Callable[[Vehicle], float]
    when: Callable[[JudgedRun], Mask] = _always  # the first line of its docstring says where, for users
    allowance: Callable[[JudgedRun], Value] | None = None  # what a cause outside the controller explains
    window_s: float = 0.0  # for so long, it may be beyond
    applies: Health = ANY_HEALTH
    safety: str | None = None  # S1 to S6. These hold in every run, and no project can move their bounds
    metric: str | None = None  # the field of `Metrics` that shows it, if that is not its key
    moved_by: tuple[str, ...] = ()  # the keys under [machine] that move the limit of the machine behind it
    may_be_zero: bool = True  # as a project's bound

    @property
    def label(self) -> str:
        """Its name in tables, as in "S6: violent braking, m/s²"."""
        return f"{self._safety_prefix}{self.title}, {self.unit}"

    @property
    def _safety_prefix(self) -> str:
        return f"{self.safety}: " if self.safety else ""

    @property
    def judged_in(self) -> str:
        """Its precondition and its runs, in words."""
        where = (self.when.__doc__ or "").partition("\n")[0].rstrip(".")
        return f"{where[:1].lower()}{where[1:]}{_RUNS[self.applies]}"

    def default_bound(self, vehicle: Vehicle) -> float:
        return self.bound(vehicle) if callable(self.bound) else self.bound

    def measure(self, run: JudgedRun) -> Measure | None:
        """None if its precondition never holds."""
        measured = self.when(run)
        if not np.count_nonzero(measured):
            return None
        values = self.signal(run)
        if self.allowance:
            values = values - self.allowance(run)
        if self.window_s:
            values = -recent_most(-values, run.samples(self.window_s))
        if math.isnan(values @ values):
            measured = measured & ~np.isnan(values)
        judged = measured if self.applies == ANY_HEALTH else measured & in_health(run, self.applies)
        return Measure(values, measured, judged)

    def outcome(self, measure: Measure | None, bound: float) -> Outcome:
        figure = None if measure is None else most(measure.values, measure.judged)
        if measure is None or figure is None:
            return Outcome("not exercised", None, bound, 0.0)
        share = int(np.count_nonzero(measure.judged)) / len(measure.judged)
        return Outcome("fail" if figure > bound else "pass", figure, bound, share)

    def usage(self, figure: float, bound: float) -> float:
        """How near the figure is to the bound: 0 with nothing amiss, 1 at the bound, and more beyond it."""
        usual = 1.0 if self.unit == "×" else _USUAL_SPEED_SHARE * bound if self.unit in ("rev/min", "%") else 0.0
        if bound <= usual:
            return 0.0 if figure <= bound else 1 + figure - bound
        return max(figure - usual, 0.0) / (bound - usual)

    def breach(self, figure: float, bound: float) -> str:
        """The breach in words, with enough digits to tell the figure from the bound."""
        digits = next((each for each in range(4, 12) if f"{figure:.{each}g}" != f"{bound:.{each}g}"), 12)
        return f"{self._safety_prefix}{self.title} was {figure:.{digits}g} {self.unit}, against {bound:.{digits}g}"


def most(values: Array, where: Mask) -> float | None:
    """The largest of the values in `where`, and at least zero. None if `where` is empty."""
    found = values[where]
    return round(max(0.0, found.item(found.argmax())), _DECIMALS) if len(found) else None
