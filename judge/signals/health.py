"""What has gone wrong with the machine so far, by the scenario's faults."""

from collections.abc import Mapping
from enum import IntFlag, auto

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.model import TEMPERATURE
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS, FLIPPED_SWITCHES
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.data_sheet import DataSheet

from .run import RINGING_S, JudgedRun, once
from .spells import Mask, Samples, earlier

OPEN_COILS = tuple(name for name, (_, share) in switches.COIL_FAULTS.items() if not share)
SEIZURES = (switches.SWASH_STUCK, *(name for name in switches.COIL_FAULTS if name not in OPEN_COILS))
_MOTOR_COIL_FAULTS = {name for name, (coil, _) in switches.COIL_FAULTS.items() if coil == "motor"}
_HARDWARE = {*switches.RESETS, *OPEN_COILS, *SEIZURES}
_CONTROLS = {switches.STALE, switches.LINK, *CONTROL_FAULTS, *FLIPPED_SWITCHES}


class Health(IntFlag):
    """By the worst that has happened so far in a run."""

    SOUND = auto()
    GLITCH = auto()  # one bad sample
    FAULTY = auto()  # one sensor: the vehicle must limp home
    MAY_STOP = auto()  # more than one, a control, stale data, a lost link, a reset, a coil or a valve


UNHARMED = Health.SOUND | Health.GLITCH
LASTING_FAULT = Health.FAULTY | Health.MAY_STOP
ANY_HEALTH = UNHARMED | LASTING_FAULT


def seizures(sheet: DataSheet) -> tuple[str, ...]:
    """A motor that is smallest with no current runs away when its coil opens, and not when that is shorted."""
    swapped = _MOTOR_COIL_FAULTS if sheet.valves.motor_unpowered == "smallest" else set()
    return tuple(sorted({*SEIZURES} ^ swapped))


def open_coils(sheet: DataSheet) -> tuple[str, ...]:
    """The other faults of a coil: they take drive away."""
    return tuple(name for name in switches.COIL_FAULTS if name not in seizures(sheet))


def health_of(scenario: Scenario, times: Array) -> Samples:
    """A fault counts from its first sample as what it turns out to be."""
    health = np.full(len(times), Health.SOUND.value)
    active = {name: scenario.switch(name, times) != 0 for name in scenario.faults}
    for start in active.keys() & {switches.RESTART, switches.POWER_LOSS}:
        active[start][:1] = False  # a key-on
    onsets = sorted({int(samples.argmax()) for samples in active.values() if samples.any()})
    for onset, end in zip(onsets, [*onsets[1:], len(times)], strict=False):
        health[onset:end] = _health({name: int(samples[:end].sum()) for name, samples in active.items()})
    return health


def _health(faulty_samples: Mapping[str, int]) -> Health:
    faults = {name for name, count in faulty_samples.items() if count}
    if faults & _HARDWARE:
        return Health.MAY_STOP
    if sum(faulty_samples.values()) == 1:
        return Health.GLITCH
    return Health.MAY_STOP if len(faults) > 1 or faults & _CONTROLS else Health.FAULTY


@once
def health(run: JudgedRun) -> Samples:
    return health_of(run.scenario, run["time_s"])


def in_health(run: JudgedRun, kinds: Health) -> Mask:
    if kinds not in run.known:
        run.known[kinds] = health(run) & kinds.value != 0
    known: Mask = run.known[kinds]
    return known


def misreads(run: JudgedRun, *sensors: str) -> bool:
    """Whether one of these sensors has a fault at some time in the run."""
    aliases = {"fault_implausible": "motor_speed", "fault_out_of_range": "pump_speed"}
    faulty = (switches.SENSOR_FAULTS.get(name, (aliases.get(name),))[0] for name in run.scenario.faults)
    return any(sensor in sensors for sensor in faulty)


def _recovery_s(run: JudgedRun) -> float:
    """Until the swash plates are back at their commands, and the body is at rest on its tyres."""
    swash = run.sheet.swash
    slowdown = float(swash.slowdown(float(run[TEMPERATURE].min())))
    return slowdown * max(swash.pump_stroke_time_s, swash.motor_stroke_time_s) + RINGING_S


@once
def seized(run: JudgedRun) -> Mask:
    """A valve is stuck or a coil is shorted, so the vehicle moves whatever the outputs say."""
    return run.fault(*seizures(run.sheet))


@once
def freed(run: JudgedRun) -> Mask:
    """The sample in which a stuck valve, or a coil that was open or shorted, answers its current again."""
    deaf = seized(run) | run.fault(*open_coils(run.sheet))
    return earlier(deaf, 1) & ~deaf


@once
def obeyed(run: JudgedRun) -> Mask:
    """While the valves obey.

    Elsewhere the vehicle moves whatever the outputs say, and the controller's reaction is judged.
    """
    overridden = seized(run) | freed(run)
    return ~run.lingering(overridden, _recovery_s(run)) if overridden.any() else run.always


@once
def powered(run: JudgedRun) -> Mask:
    """While the valves obey and no coil has just lost its current."""
    lost_state = run.fault(switches.POWER_LOSS) & (run["time_s"] > 0)
    cut = lost_state | run.fault(switches.ECU_AWAY, *open_coils(run.sheet))
    if not cut.any():
        return obeyed(run)
    stopping_s = np.abs(run.speed[cut]).max() / 3.6 / run.sheet.vehicle.max_deceleration_m_s2
    return obeyed(run) & ~run.lingering(cut, _recovery_s(run) + stopping_s)
