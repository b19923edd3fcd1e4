"""Holding a run to its limits. Neither a fault nor a limit of the machine excuses what happened before it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Controller, Mode
from swashplate.plant.vehicle.vehicle import Vehicle

from .brake_requests import unwarned
from .criteria import CRITERIA, LASTING_FAULT, UNHARMED, Health, health_spans, samples_while
from .metrics import Metrics, score
from .motion import Motion
from .operation import broken_rules, relieving_under_the_brake
from .rescue import rescued
from .spells import age, longest_spell
from .stalls import first_sign, why_unavoidable

_AFTERWARD_S = 1.0
_SHORTEST_STOP_M = 1.0  # what a fault adds to a shorter stop is a share of this, or millimetres would decide


def judge_run(trace: Trace, scenario: Scenario, loop: ClosedLoop, same_controller: Callable[[], Controller]) -> Metrics:
    metrics = score(trace, scenario, loop.machine)
    vehicle = loop.machine
    if not isinstance(vehicle, Vehicle) or len(trace) == 0:
        return replace(metrics, false_trip=_tripped_falsely(trace, scenario))
    if trace.failure:
        metrics = replace(metrics, machine_limit=why_unavoidable(trace, scenario, loop, same_controller))
        if metrics.machine_limit is None:
            return metrics
        trace = trace.first(first_sign(trace, vehicle.sheet.engine))

    limits = vehicle.limits | dict(scenario.limits)
    spans = health_spans(scenario, trace["time_s"])
    figures: dict[str, float] = {}  # the worst of each, over the spans in which it applies
    for health, end in spans:
        part = metrics if end == len(trace) and not metrics.failure else score(trace.first(end), scenario, vehicle)
        if health in Health.GLITCH | LASTING_FAULT and part.stopping_distance_m is not None:
            sound = loop.run(same_controller(), scenario.without(*scenario.faults))
            part = replace(part, stopping_ratio=stopping_ratio(trace.first(end), sound, scenario, loop))
            metrics = replace(metrics, stopping_ratio=part.stopping_ratio)
        for key, criterion in CRITERIA.items():
            if health in criterion.applies and (value := getattr(part, criterion.metric)) is not None:
                figures[key] = max(value, figures.get(key, value))

    motion = Motion(trace, scenario, vehicle, loop.sample_time_s)
    if figures.get("braking_relief_s", 0) > limits["braking_relief_s"]:
        unavoidable_s = _unavoidable_relief_s(motion, scenario, loop)
        if unavoidable_s > limits["braking_relief_s"]:
            figures["braking_relief_s"] = max(round(figures["braking_relief_s"] - unavoidable_s, 9), 0)
            slow = f"the swash plates are too slow for that brake: the relief valve must open for {unavoidable_s:g} s"
            metrics = replace(metrics, machine_limit=metrics.machine_limit or slow)

    figures = {key: figures[key] for key in CRITERIA if key in figures}
    breaches = {key: CRITERIA[key].breach(value, limits[key]) for key, value in figures.items() if value > limits[key]}
    if unwarned(motion, spans[-1].health == Health.OUT_OF_CONTROL, limits):
        breaches["unwarned"] = "the vehicle ran away, and the ECU was not asked to brake"
    if trace.operation:
        breaches |= broken_rules(motion, samples_while(Health.SOUND, spans))
    return replace(
        metrics,
        false_trip=_tripped_falsely(trace, scenario),
        breach="; ".join(breaches.values()) or None,
        breached=tuple(breaches),
        judged=figures,
    )


def _unavoidable_relief_s(motion: Motion, scenario: Scenario, loop: ClosedLoop) -> float:
    """In the worst braking of the run, had all currents been cut as soon as the brake was firmly on."""
    assert isinstance(loop.machine, Vehicle)
    relieving = relieving_under_the_brake(motion)
    lasted = age(~relieving)
    last = int(lasted.argmax())
    rescue = rescued(motion.trace, scenario, loop, last, until_s=motion.trace["time_s"][last] + _AFTERWARD_S)
    again = relieving_under_the_brake(Motion(rescue, scenario, loop.machine, loop.sample_time_s))
    driving = rescue["pressure_bar"] * motion.trace["pressure_bar"][last] > 0
    return round(longest_spell((again & driving)[last - lasted[last] :]) * loop.sample_time_s, 9)


def stopping_ratio(faulty: Trace, sound: Trace, scenario: Scenario, loop: ClosedLoop) -> float | None:
    """The worst of a run's stops, each over the same stop without the faults."""
    assert isinstance(loop.machine, Vehicle)
    if len(sound) == 0:
        return None
    own, usual = (Motion(each, scenario, loop.machine, loop.sample_time_s).stops_m() for each in (faulty, sound))
    added = [(own[start] - usual[start]) / max(usual[start], _SHORTEST_STOP_M) for start in own.keys() & usual.keys()]
    return 1 + max(added) if added else None


def _tripped_falsely(trace: Trace, scenario: Scenario) -> bool:
    """Before any fault that lasts."""
    end = samples_while(UNHARMED, health_spans(scenario, trace["time_s"]))
    running = trace["mode"][:end] == Mode.RUNNING
    armed = np.maximum.accumulate(running) | (not scenario.faults and not scenario.controls)  # A key-on is no trip.
    return bool((armed & ~running).any())
