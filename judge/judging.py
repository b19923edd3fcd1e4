"""Holding a run to the requirements. Neither a fault nor a limit of the machine excuses what came before it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.run import AnyController
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Mode
from swashplate.plant.vehicle.vehicle import Vehicle

from .metrics import Metrics, judged_run, measures_of, score
from .requirement import Outcome
from .requirements import REQUIREMENTS, SAFETY_KEYS
from .signals.health import UNHARMED, health_of, seizures
from .signals.run import JudgedRun
from .signals.seizure import overpowered
from .stalls import first_sign, why_unavoidable
from .unavoidable import allow_for_an_unknown_hill, allow_for_slow_swash

NewController = Callable[[], AnyController]
_OVERPOWERED = "with a seized valve, the idling engine drives through the parking brake"


def without_faults(scenario: Scenario, vehicle: Vehicle) -> Scenario | None:
    """The run that its stops are compared with. None for a seized valve, whose stops have bounds of their own."""
    faults = scenario.faults
    return scenario.without(*faults) if set(faults) - set(seizures(vehicle.sheet)) else None


def judge_run(
    trace: Trace, scenario: Scenario, loop: ClosedLoop, same_controller: NewController, sound: Trace | None = None
) -> Metrics:
    """`sound` is the trace of `without_faults`, if it has been run already."""
    vehicle, false_trip = loop.machine, _tripped_falsely(trace, scenario)
    if not isinstance(vehicle, Vehicle) or len(trace) == 0:
        return replace(score(trace, scenario, vehicle), false_trip=false_trip)
    if sound is None and (twin := without_faults(scenario, vehicle)):
        sound = loop.run(same_controller(), twin)
    excuse = why_unavoidable(trace, scenario, loop, same_controller)
    judged = trace.first(max(first_sign(trace, vehicle.sheet.engine), 1)) if excuse else trace
    run = judged_run(judged, scenario, vehicle, loop.sample_time_s, sound)
    measures = measures_of(run)
    metrics = score(trace, scenario, vehicle, run, measures)
    slow_swash, unknown_hill = (
        allow(run, measures, loop) for allow in (allow_for_slow_swash, allow_for_an_unknown_hill)
    )
    outcomes = {key: each.outcome(measures[key], run.limits[key]) for key, each in REQUIREMENTS.items()}
    if trace.failure and not excuse:  # The run has failed already, and its limits would only say so again.
        outcomes = {key: each for key, each in outcomes.items() if key in SAFETY_KEYS}
    breaches = _breaches(outcomes, scenario)
    # A limit of the machine excuses a run's failure, so a failed run names only the limit that caused it.
    met = None if trace.failure else metrics.machine_limit or slow_swash or unknown_hill or _overpowered(run)
    return replace(
        metrics,
        machine_limit=excuse or met,
        false_trip=false_trip,
        breach="; ".join(breaches.values()) or None,
        breached=tuple(breaches),
        judged={key: each.figure for key, each in outcomes.items() if each.figure is not None},
        requirements=outcomes,
    )


def _overpowered(run: JudgedRun) -> str | None:
    return _OVERPOWERED if overpowered(run).any() else None


def _breaches(outcomes: dict[str, Outcome], scenario: Scenario) -> dict[str, str]:
    breaches = {}
    for key, outcome in outcomes.items():
        requirement = REQUIREMENTS[key]
        if outcome.figure is not None and outcome.status == "fail":
            breaches[key] = requirement.breach(outcome.figure, outcome.bound)
        elif outcome.status == "not exercised" and key in scenario.own_limits:
            breaches[key] = f"limit_{key} was never exercised: {requirement.title} is judged {requirement.judged_in}"
    return breaches


def _tripped_falsely(trace: Trace, scenario: Scenario) -> bool:
    """Before any fault that lasts. The monitor must never have to step in, whatever has failed."""
    if trace["monitor_findings"].any():
        return True
    running = trace["mode"] == Mode.RUNNING
    if running.all():
        return False
    armed = np.maximum.accumulate(running) | (not scenario.faults and not scenario.controls)  # A key-on is no trip.
    return bool((armed & ~running & (health_of(scenario, trace["time_s"]) & UNHARMED.value != 0)).any())
