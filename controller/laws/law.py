"""A law of the paper's rig, in Python. Its twin is `sp_law` in firmware/drive/sp_law.h."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.situation import Situation
from swashplate.plant.signals import Command, Measurement, Status


class Decision(NamedTuple):
    """All that a law can say. The mode is the supervisor's."""

    wanted: Sequence[float]  # the manipulated variables, before their bounds
    status: Status = Status.OK
    integral: float = 0.0
    model_index: int = 0
    solver_iterations: int = 0


class Law(ABC):
    """It has no supervisor. Set `previous` between steps if another command was issued in place of its own."""

    def __init__(self, envelope: Envelope) -> None:
        self.envelope, self.allocation = envelope, envelope.allocation

    def reset(self, measurement: Measurement, command: Command) -> None:
        self.previous = command
        self.start(self._situation(measurement))

    def step(self, measurement: Measurement) -> Command:
        self.now = self._situation(measurement)
        decision = self.decide(self.now)
        self.previous = Command(
            *self.envelope.issue(decision.wanted, self.now),
            status=decision.status,
            integral=decision.integral,
            model_index=decision.model_index,
            solver_iterations=decision.solver_iterations,
        )
        return self.previous

    def _situation(self, measurement: Measurement) -> Situation:
        return self.envelope.situation(measurement.ratio_ref, measurement.readings, self.previous.displacements)

    @abstractmethod
    def start(self, now: Situation) -> None:
        """Take over from manipulated variables that have been steady."""

    @abstractmethod
    def decide(self, now: Situation) -> Decision: ...
