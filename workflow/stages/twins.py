"""The generated C against its Python twin, sample by sample."""

from abc import ABC, abstractmethod

import numpy as np

from swashplate.controller.laws.law import Law
from swashplate.controller.laws.vehicle.law import VehicleLaw
from swashplate.controller.parameters.situation import Situation
from swashplate.pil.host import HostController
from swashplate.plant.signals import Command, Measurement, Mode

# The tolerances are shares of a displacement's range.
_ROUNDING_TOLERANCE = 1e-5  # float32 leaves up to 1e-6 in pi and the nets
_SOLVER_TOLERANCES = {"active-set": 1e-4, "osqp": 1e-3}  # it leaves 2e-5 in a QP, and OSQP stops iterating at 4e-4


def tolerance(controller: str, board_solver: str = "active-set") -> float:
    return _SOLVER_TOLERANCES[board_solver] if controller == "mpc" else _ROUNDING_TOLERANCE


class Twins(ABC):
    """Drives with the C, and gives the Python law what the C gave its own.

    The Python law has no supervisor, observers, limits or standstill. So it starts whenever the C starts its law, and
    is compared while that law is in the loop.
    """

    def __init__(self, compiled: HostController) -> None:
        self._compiled = compiled
        self.samples, self.worst = 0, 0.0

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._compiled.reset(measurement, command)
        self._last = command
        self._started = self._start()

    def step(self, measurement: Measurement) -> Command:
        command = self._compiled.step(measurement)
        running = command.mode == Mode.RUNNING and (self._started or self._start())
        difference = self._difference(command) if running else None
        if difference is not None:
            self.samples += 1
            self.worst = float(np.max([self.worst, difference]))
        self._started, self._last = difference is not None, command
        return command

    def agree_within(self, limit: float) -> bool:
        """Not if nothing was compared."""
        return self.samples > 0 and self.worst <= limit

    @abstractmethod
    def _start(self) -> bool:
        """Start the Python law if the C ran its law. Returns whether it did."""

    @abstractmethod
    def _difference(self, command: Command) -> float | None:
        """The laws' difference as a share of the range; None if the C did not run its law."""


class RigTwins(Twins):
    def __init__(self, compiled: HostController, law: Law) -> None:
        super().__init__(compiled)
        self._law, actuators = law, law.allocation.actuators
        self._ranges = np.where(actuators.high > actuators.low, actuators.high - actuators.low, actuators.high)

    def _situation(self) -> Situation | None:
        given = self._compiled.last_situation()
        if given is None:
            return None
        now = self._law.envelope.situation(given.reference, given.screened.readings, self._last.displacements)
        return now._replace(sensed=now.sensed._replace(ratio=given.ratio), low=given.low, high=given.high)

    def _start(self) -> bool:
        if now := self._situation():
            self._law.start(now)
        return now is not None

    def _difference(self, command: Command) -> float | None:
        if (now := self._situation()) is None:
            return None
        issued = self._law.envelope.issue(self._law.decide(now).wanted, now)
        return float(np.abs(np.subtract(issued, command.displacements) / self._ranges).max())


class VehicleTwins(Twins):
    """The ratios that the two laws want, before the limits. A solve that was cut short is left out."""

    def __init__(self, compiled: HostController, law: VehicleLaw) -> None:
        super().__init__(compiled)
        self._law = law

    def _start(self) -> bool:
        if given := self._compiled.last_point():
            self._law.start(given[0])
        return given is not None

    def _difference(self, command: Command) -> float | None:
        given = self._compiled.last_point()
        if given is None or command.solver_iterations >= self._law.max_iterations:
            return None
        point, rate = given
        return abs(self._law.rate(point) - rate) * self._law.sample_time_s / (2 * self._law.model.top_ratio)


def twins_of(compiled: HostController, law: Law | VehicleLaw) -> Twins:
    return VehicleTwins(compiled, law) if isinstance(law, VehicleLaw) else RigTwins(compiled, law)
