"""The single faults that a campaign injects."""

from typing import NamedTuple, get_args

import numpy as np

from swashplate.common.signal import Interval
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS, FLIPPED_SWITCHES
from swashplate.plant.scenarios.switches import FaultKind, on_from
from swashplate.plant.simulate.piecewise import Piecewise
from swashplate.plant.vehicle.data_sheet import DataSheet

from .draws import Draws

GLITCH = "glitch"  # one bad sample
FREEING = "freeing"  # a valve that sticks, and frees itself
OUTAGE_S = Interval(0.05, 2.0)  # for so long, an ECU that restarts is away
_STUCK_S = Interval(1.0, 12.0)
_INTERMITTENT_CHANCE = 0.25  # that a lasting fault comes and goes
_SPELL_S, _SPELLS = Interval(0.1, 4.0), 12
_FLICKER_PCT = 50.0  # every other sample, which defeats a check that counts bad samples in a row
_FOR_ONE_SAMPLE = (switches.RESTART, switches.POWER_LOSS, *FLIPPED_SWITCHES)
_SENSOR_COLUMNS = {fault: column for column, fault in switches.SENSOR_FAULTS.items()}


class Fault(NamedTuple):
    sensor: str  # empty for a fault of anything else
    kind: str  # for those, the scenario's column


# Of a controller that runs alone.
FAULTS = (
    *(Fault(sensor, kind) for kind in (*get_args(FaultKind), GLITCH) for sensor in switches.SENSORS),
    *(Fault("", name) for name in (switches.STALE, switches.LINK, switches.RESTART, switches.SWASH_STUCK, FREEING)),
    *(Fault("", name) for name in (switches.ECU_AWAY, switches.POWER_LOSS, *switches.COIL_FAULTS)),
)
# Through the drive function. Resets and flipped switches do their harm only at certain moments, so they come twice.
OPERATOR_FAULTS = (
    *FAULTS,
    *(Fault("", name) for name in (*CONTROL_FAULTS, *FLIPPED_SWITCHES, *FLIPPED_SWITCHES, switches.ECU_AWAY)),
    Fault("", switches.RESTART),
)


def possible_on(sheet: DataSheet, faults: tuple[Fault, ...]) -> tuple[Fault, ...]:
    """The faults, without those of sensors that the machine lacks."""
    return tuple(
        each
        for each in faults
        if (sheet.sensors.pressure or each.sensor != "pressure")
        and (sheet.sensors.direction or each != Fault("motor_speed", "sign"))
    )


def injected(fault: Fault, onset_s: float, sheet: DataSheet, period_s: float, draws: Draws) -> dict[str, Piecewise]:
    """The scenario's switch that injects this fault, by its column."""

    def whole_samples(time_s: float) -> float:
        return max(round(time_s / period_s), 1) * period_s

    (sensor, kind), onset_s = fault, whole_samples(onset_s)
    if kind in _FOR_ONE_SAMPLE:
        return {kind: on_from(onset_s, period_s)}
    if kind == GLITCH:
        return {switches.sensor_fault(sensor, "nan" if draws.chance(0.5) else "zero").name: on_from(onset_s, period_s)}
    if kind == switches.ECU_AWAY:
        return {kind: on_from(onset_s, whole_samples(_often_short(OUTAGE_S, draws)))}
    if kind == FREEING:
        return {switches.SWASH_STUCK: on_from(onset_s, whole_samples(draws.uniform(*_STUCK_S)))}
    column, size = (_SENSOR_COLUMNS[fault], _size(fault, sheet, draws)) if sensor else (kind, 1.0)  # type: ignore[index]
    if not draws.chance(_INTERMITTENT_CHANCE):
        return {column: on_from(onset_s, value=size)}
    changes_s = onset_s + np.cumsum([0, *(whole_samples(_often_short(_SPELL_S, draws)) for _ in range(_SPELLS - 1))])
    return {column: Piecewise.held(np.append(0, changes_s), size * (np.arange(_SPELLS + 1.0)[:, None] % 2))}


def _often_short(durations_s: Interval, draws: Draws) -> float:
    return float(durations_s.low * (durations_s.high / durations_s.low) ** draws.random())


def _size(fault: Fault, sheet: DataSheet, draws: Draws) -> float:
    sign, rated_rpm = draws.choice((-1, 1)), sheet.engine.rated_rpm
    spans = {
        "motor_speed": rated_rpm,
        "pump_speed": rated_rpm,
        "temperature": 100,
        "pressure": sheet.hydraulics.relief_bar,
    }
    sizes = {
        "scale": draws.uniform(5, 50) * sign,
        "offset": draws.uniform(0.02, 0.4) * spans[fault.sensor] * sign,
        "dropout": draws.choice((_FLICKER_PCT, draws.uniform(5, 95))),
    }
    return float(sizes.get(fault.kind, 1))
