"""The limits that a vehicle's run is held to, and in which runs each applies."""

from collections.abc import Mapping, Sequence
from enum import Flag, auto
from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS
from swashplate.plant.scenarios.scenario import Scenario


class Health(Flag):
    """Of the machine, by the worst that has happened to it so far in a run."""

    SOUND = auto()
    GLITCH = auto()  # one bad sample
    FAULTY = auto()  # one sensor: the vehicle must limp home
    MAY_STOP = auto()  # more than one, a control, stale data, a lost link or a restart
    OUT_OF_CONTROL = auto()  # the swash plates are stuck, or the controller has lost its state in motion


UNHARMED = Health.SOUND | Health.GLITCH
LASTING_FAULT = Health.FAULTY | Health.MAY_STOP
_IN_CONTROL = UNHARMED | LASTING_FAULT


class Span(NamedTuple):
    health: Health
    end: int  # the first sample in which it is worse


def health_spans(scenario: Scenario, times: Array) -> list[Span]:
    """In the order of time. The last one ends with the run."""
    active = {name: scenario.switch(name, times) != 0 for name in scenario.faults}
    for start in active.keys() & {switches.RESTART, switches.POWER_LOSS}:
        active[start][:1] = False  # a key-on
    onsets = {int(sample) for samples in active.values() for sample in np.flatnonzero(samples)[:1]}
    ends = {}
    for end in sorted((onsets - {0, 1}) | {len(times)}):  # A single sample has no figures.
        ends[_health({name: int(samples[:end].sum()) for name, samples in active.items()})] = end
    return [Span(*each) for each in ends.items()]


def samples_while(health: Health, spans: Sequence[Span]) -> int:
    """From the start of the run, in which it is no worse than this."""
    return max((span.end for span in spans if span.health in health), default=0)


def _health(faulty_samples: Mapping[str, int]) -> Health:
    faults = {name for name, count in faulty_samples.items() if count}
    if not faults:
        return Health.SOUND
    if faults & {switches.SWASH_STUCK, switches.POWER_LOSS}:
        return Health.OUT_OF_CONTROL
    if switches.RESTART in faults:
        return Health.MAY_STOP
    if sum(faulty_samples.values()) == 1:
        return Health.GLITCH
    if len(faults) > 1 or faults & {switches.STALE, switches.LINK, *CONTROL_FAULTS}:
        return Health.MAY_STOP
    return Health.FAULTY


class Criterion(NamedTuple):
    title: str
    unit: str
    metric: str
    applies: Health

    def breach(self, value: float, limit: float) -> str:
        return f"{self.title} was {value:.4g} {self.unit}, against {limit:.4g}"


# By the keys of their limits.
CRITERIA = {
    "speed_error_kmh": Criterion("settled speed error, beyond 5 %", "km/h", "speed_error_kmh", UNHARMED),
    "limp_home_shortfall_kmh": Criterion(
        "limp-home: speed below half the demand", "km/h", "limp_home_shortfall_kmh", Health.FAULTY
    ),
    "speed_above_demand_kmh": Criterion(
        "speed above demand, beyond its share", "km/h", "speed_above_demand_kmh", _IN_CONTROL
    ),
    "crawl_above_demand_kmh": Criterion("speed above demand at a crawl", "km/h", "crawl_above_demand_kmh", _IN_CONTROL),
    "stopping_distance_m": Criterion("stopping distance", "m", "stopping_distance_m", UNHARMED),
    "fault_stopping_ratio": Criterion("stopping distance with a fault", "×", "stopping_ratio", LASTING_FAULT),
    "glitch_stopping_ratio": Criterion("stopping distance after one bad sample", "×", "stopping_ratio", Health.GLITCH),
    "roll_back_m": Criterion("roll-back", "m", "roll_back_m", UNHARMED),
    "neutral_speed_kmh": Criterion("speed in neutral", "km/h", "neutral_speed_kmh", _IN_CONTROL),
    "neutral_creep_m": Criterion("creep in neutral on the level", "m", "neutral_creep_m", UNHARMED),
    "acceleration_m_s2": Criterion("acceleration", "m/s²", "acceleration_m_s2", UNHARMED),
    "deceleration_m_s2": Criterion("deceleration", "m/s²", "deceleration_m_s2", UNHARMED),
    "fault_acceleration_m_s2": Criterion("acceleration with a fault", "m/s²", "acceleration_m_s2", LASTING_FAULT),
    "fault_deceleration_m_s2": Criterion("deceleration with a fault", "m/s²", "deceleration_m_s2", LASTING_FAULT),
    "jerk_m_s3": Criterion("jerk", "m/s³", "jerk_m_s3", UNHARMED),
    "oscillation_kmh": Criterion("sustained oscillation of the speed", "km/h", "oscillation_kmh", _IN_CONTROL),
    "oscillation_bar": Criterion("sustained oscillation of the pressure", "bar", "oscillation_bar", _IN_CONTROL),
    "most_engine_rpm": Criterion("engine speed", "rev/min", "held_engine_rpm", _IN_CONTROL),
    "most_motor_rpm": Criterion("motor speed", "rev/min", "held_motor_rpm", _IN_CONTROL),
    "relief_time_s": Criterion("time at relief", "s", "relief_time_s", _IN_CONTROL),
    "needless_brake_s": Criterion("needless requests for a brake", "s", "needless_brake_s", _IN_CONTROL),
    "false_wear_warning_s": Criterion("wear warning on a healthy machine", "s", "false_wear_warning_s", UNHARMED),
    "unreported_wear_s": Criterion("loaded driving at 20 % wear with no warning", "s", "unreported_wear_s", UNHARMED),
    "braking_relief_s": Criterion("time at relief under the driver's brake", "s", "braking_relief_s", UNHARMED),
    "take_back_m": Criterion("roll-back from the parking brake", "m", "take_back_m", UNHARMED),
}
