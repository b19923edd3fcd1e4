"""Which limits of the machine a run met around a breach, read from its trace."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swashplate.common.units import RPM
from swashplate.judge.signals.forces import steep_descent
from swashplate.judge.signals.health import seized
from swashplate.judge.signals.run import JudgedRun
from swashplate.judge.signals.spells import Mask
from swashplate.plant.model import TEMPERATURE

_BEFORE_S, _AFTER_S = 2.0, 0.5
_LASTING_S = 0.2  # A shorter spell is a jolt, and holds nothing back.
# A limit counts as met from this share of it on, since a controller keeps a margin.
_TORQUE_SHARE, _RATE_SHARE, _RELIEF_SHARE, _OVERSPEED_SHARE = 0.8, 0.8, 0.9, 0.97
_SLIP_KMH, _SLIP_SHARE = 1.0, 0.2


class MachineLimit(NamedTuple):
    name: str
    met: Callable[[JudgedRun], Mask]
    moved_by: tuple[str, ...]  # keys under [machine]


def _at_full_load(run: JudgedRun) -> Mask:
    """The pump and the working hydraulics take nearly all of the engine's torque at that speed."""
    engine, rpm = run.sheet.engine, run["pump_rpm"]
    working_nm = run["working_hydraulics_pct"] / 100 * engine.peak_torque_nm
    load_nm = 1000 * run["pump_power_kw"] / (rpm * RPM) + working_nm
    return np.asarray(load_nm >= _TORQUE_SHARE * np.interp(rpm, engine.speed_rpm, engine.torque_nm))


def _at_relief(run: JudgedRun) -> Mask:
    return np.abs(run["pressure_bar"]) >= _RELIEF_SHARE * run.sheet.hydraulics.relief_bar


def _at_stroke_rate(run: JudgedRun) -> Mask:
    """A plate that follows its command as fast as it can moves at nearly that rate."""
    swash, commands = run.sheet.swash, run["pump_cc"] / run.sheet.hydraulics.pump_max_cc
    step = run.period_s / (swash.pump_stroke_time_s * float(swash.slowdown(float(run[TEMPERATURE].min()))))
    stroke, moves = float(commands[0]), []
    for command in commands.tolist():
        moves.append(min(max(command - stroke, -step), step))
        stroke += moves[-1]
    return np.asarray(np.abs(moves) >= _RATE_SHARE * step)


def _slipping(run: JudgedRun) -> Mask:
    wheels_kmh = run["motor_rpm"] / run.sheet.vehicle.rpm_per_kmh
    return np.abs(wheels_kmh - run.speed) > _SLIP_KMH + _SLIP_SHARE * np.abs(run.speed)


def _at_full_engine_braking(run: JudgedRun) -> Mask:
    return steep_descent(run) | (run["pump_rpm"] >= _OVERSPEED_SHARE * run.sheet.engine.overspeed_rpm)


LIMITS = (
    MachineLimit("the engine's torque", _at_full_load, ("engine.torque_nm",)),
    MachineLimit("the relief pressure", _at_relief, ("hydraulics.relief_bar",)),
    MachineLimit("the swash plate's stroke rate", _at_stroke_rate, ("swash.pump_stroke_time_s",)),
    MachineLimit("the tyres' grip", _slipping, ("vehicle.grip",)),
    MachineLimit("the engine's braking", _at_full_engine_braking, ("engine.braking_pct",)),
    MachineLimit(
        "the parking brake's force, against a seized valve",
        lambda run: seized(run) & (run["parking_brake"] >= 1) & (np.abs(run.speed) > _SLIP_KMH),
        ("vehicle.parking_brake_g",),
    ),
)


def limits_met(run: JudgedRun, sample: int) -> list[MachineLimit]:
    around = slice(max(sample - run.samples(_BEFORE_S), 0), sample + run.samples(_AFTER_S) + 1)
    return [limit for limit in LIMITS if run.lasted(limit.met(run), _LASTING_S)[around].any()]
