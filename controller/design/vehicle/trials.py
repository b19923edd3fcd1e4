"""What a designer asks of the closed loop. workflow/designing/trials.py answers, with the generated C and the judge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from swashplate.common.units import Array
from swashplate.controller.laws.network import Network
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi


class Score(NamedTuple):
    """A figure of the scorecard."""

    title: str
    unit: str
    value: float | None  # None if its task was not completed
    more_is_better: bool


class Trials(Protocol):
    """Runs are numbered from 0. They are drawn as a campaign's are, and none is ever one of a campaign's."""

    def usages(self, law: VehiclePi | VehicleMpc, runs: Sequence[int]) -> list[tuple[float, bool]]:
        """For each run, the nearest that it came to a requirement's bound, which is 1; and whether it was unsafe."""

    def scorecard(self, law: VehiclePi | VehicleMpc) -> Mapping[str, Score]: ...

    def lessons(self, teacher: VehicleMpc, student: Network | None, runs: Sequence[int], seed: int) -> Array:
        """A row for each sample: the net's features, and the acceleration that the teacher asks for there.

        The student drives, if there is one. Every other run is dithered, to part features that move together.
        """
