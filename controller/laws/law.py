"""A control law in Python, inside the envelope. Its twin is `sp_law` in firmware/drive/sp_law.h."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from swashplate.controller.parameters.envelope import Envelope, Memory
from swashplate.controller.parameters.situation import Situation
from swashplate.plant.signals import Command, Measurement, Status

from .variants import variant_of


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
        self.envelope, self.allocation, self.variant = envelope, envelope.allocation, variant_of(envelope)

    def reset(self, measurement: Measurement, command: Command) -> None:
        self.previous = command
        now, self._memory = self._situation(measurement, None)
        self.start(now)

    def step(self, measurement: Measurement) -> Command:
        self.now, self._memory = self._situation(measurement, self._memory)
        decision = self.decide(self.now)
        self.previous = Command(
            *self.envelope.issue(decision.wanted, self.now, self.previous.displacements),
            status=decision.status,
            integral=decision.integral,
            model_index=decision.model_index,
            solver_iterations=decision.solver_iterations,
        )
        return self.previous

    def _situation(self, measurement: Measurement, memory: Memory | None) -> tuple[Situation, Memory]:
        demand_rpm, last = measurement.engine_demand_rpm, self.previous.displacements
        return self.envelope.situation(measurement.ratio_ref, measurement.readings, demand_rpm, last, memory)

    @abstractmethod
    def start(self, now: Situation) -> None:
        """Take over from manipulated variables that have been steady."""

    @abstractmethod
    def decide(self, now: Situation) -> Decision: ...
