"""One run of a campaign again, with all that the judge saw of it."""

from dataclasses import dataclass
from typing import Self

from swashplate.controller.loop.trace import Trace
from swashplate.judge.judging import judge_run, without_faults
from swashplate.judge.metrics import Metrics, judged_run
from swashplate.judge.requirement import Measure
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.judge.signals.run import JudgedRun
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.qualify.subject import Subject


@dataclass(frozen=True)
class Replay:
    controller: str
    scenario: Scenario
    trace: Trace
    metrics: Metrics
    judged: JudgedRun | None  # on a vehicle

    @classmethod
    def of(cls, subject: Subject, controller: str, run: str) -> Self:
        project, fork = subject.project, HostController(subject.library, controller).fork
        loop, machine = project.loop, project.machine
        if project.is_scorecard_task(run):
            scenario = project.scorecard_task(run, subject.library.tuning_in_gear)
        else:
            scenario = project.scenario(run)
        trace, sound, judged = loop.run(fork(), scenario), None, None
        if isinstance(machine, Vehicle) and len(trace):
            sound = loop.run(fork(), twin) if (twin := without_faults(scenario, machine)) else None
            judged = judged_run(trace, scenario, machine, loop.sample_time_s, sound)
        return cls(controller, scenario, trace, judge_run(trace, scenario, loop, fork, sound), judged)

    def measure(self, key: str) -> Measure | None:
        """None unless the key is that of a vehicle's requirement, which this run exercised."""
        return REQUIREMENTS[key].measure(self.judged) if self.judged and key in self.metrics.judged else None

    def breach(self, key: str) -> int | None:
        """The first sample beyond that requirement's bound; for a run that ended early, its last."""
        if key == "failure" and self.trace.failure and len(self.trace):
            return len(self.trace) - 1
        if key not in self.metrics.breached or (measure := self.measure(key)) is None:
            return None
        return int((measure.judged & (measure.values > self.metrics.requirements[key].bound)).argmax())
