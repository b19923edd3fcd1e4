"""What making a design takes, and what it is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.controller.designs import LawDesign
from swashplate.controller.loop.closed_loop import Advance
from swashplate.controller.parameters.estimators import Estimators
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.project.project import Project


@dataclass(frozen=True)
class Job:
    project: Project
    folder: Path  # for what is kept beside the design
    advance: Advance
    teacher: LawDesign | Estimators | None  # the design of `mpc`, for a net


@dataclass(frozen=True)
class Plan:
    kind: type[LawDesign | Estimators]
    make: Callable[[Job], LawDesign | Estimators]
    revision: int  # of its method
    sections: tuple[str, ...] = ()  # of the project file, that it depends on and some other laws do not
    learns_from_mpc: bool = False


@contextmanager
def blaming_the_conditions(project: Project) -> Iterator[None]:
    """Report an operating point that is out of reach as a mistake in `[conditions]`."""
    try:
        yield
    except OutOfReach as cause:
        raise SwashplateError(
            f"{project.source}: conditions: a run drawn from these ranges cannot start: {cause}\n"
            "Narrow load_ranges, ratio or parameter_spread_pct."
        ) from None
