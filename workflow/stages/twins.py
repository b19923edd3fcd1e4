"""The generated C against its Python twin, sample by sample."""

import numpy as np

from swashplate.controller.laws.law import Law
from swashplate.controller.parameters.situation import Situation
from swashplate.pil.host import HostController
from swashplate.plant.signals import Command, Measurement, Mode

# Of a displacement's range.
_ROUNDING_TOLERANCE = 1e-5  # float32 leaves up to 1e-6 in pi and the nets
_SOLVER_TOLERANCES = {"active-set": 1e-4, "osqp": 1e-3}  # it leaves 2e-5 in a QP, and OSQP stops iterating at 4e-4


def tolerance(controller: str, board_solver: str = "active-set") -> float:
    return _SOLVER_TOLERANCES[board_solver] if controller == "mpc" else _ROUNDING_TOLERANCE


class Twins:
    """Drives with the C, and gives the Python law the same measurements and previous commands.

    The Python law has no supervisor, limits or standstill. So it gets the screened readings, the reference and the
    bounds that the C worked out, starts whenever the C starts its law, and is compared while that law is in the loop.
    """

    def __init__(self, compiled: HostController, law: Law) -> None:
        self._compiled, self._law, actuators = compiled, law, law.allocation.actuators
        self._ranges = np.where(actuators.high > actuators.low, actuators.high - actuators.low, actuators.high)
        self.samples, self.worst = 0, 0.0

    def reset(self, measurement: Measurement, command: Command) -> None:
        self._compiled.reset(measurement, command)
        self._last = command.displacements
        now = self._situation()
        self._started = now is not None
        if now is not None:
            self._law.start(now)

    def step(self, measurement: Measurement) -> Command:
        command = self._compiled.step(measurement)
        now = self._situation() if command.mode == Mode.RUNNING else None
        if now is not None:
            if not self._started:
                self._law.start(now)
            self._compare(now, command)
        self._started = now is not None
        self._last = command.displacements
        return command

    def agree_within(self, limit: float) -> bool:
        """Not if nothing was compared."""
        return self.samples > 0 and self.worst <= limit

    def _situation(self) -> Situation | None:
        given = self._compiled.last_situation()
        if given is None:
            return None
        screened = given.screened
        now = self._law.envelope.unbounded(given.reference, screened.readings, screened.engine_demand_rpm, self._last)
        return now._replace(sensed=now.sensed._replace(ratio=given.ratio), low=given.low, high=given.high)

    def _compare(self, now: Situation, command: Command) -> None:
        issued = self._law.envelope.issue(self._law.decide(now).wanted, now, self._last)
        differences = np.subtract(issued, command.displacements) / self._ranges
        self.samples += 1
        self.worst = float(np.abs([self.worst, *differences]).max())
