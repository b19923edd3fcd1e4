"""The family `leaks`: long loaded drives that put the wear monitor to the test, on worn and on healthy machines."""

from dataclasses import replace

import numpy as np

from swashplate.common.signal import Interval
from swashplate.judge.signals.wear import WORN_OUT
from swashplate.plant.families import Families
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, WEAR
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints
from swashplate.plant.vehicle import bench
from swashplate.plant.vehicle.duty import Duty
from swashplate.plant.vehicle.script import Script

_RATIO = "ratio"
_PARKED_S, _LOADING_S, _RUN_S = 1.0, 5.0, 140.0
_LEG_S = 20.0
_WORN_STROKE, _HEALTHY_STROKES = 0.5, Interval(0.2, 0.8)
_WORN_PULL, _HEALTHY_PULLS = 0.7, Interval(0.2, 1.0)  # of the pull of ordinary work
# The end of its range at which each error takes most from the pump's forward flow.
_WORST_ENDS = {
    "swash.threshold_error_pct": max,
    "swash.centre_error_pct": max,
    "swash.forward_gain_error_pct": min,
    "swash.hysteresis_pct": max,
    "swash.pushback_pct": max,
    "sensors.pressure_offset_bar": min,
}


def leak_run(duty: Duty, families: Families, number: int, random: np.random.Generator) -> Scenario:
    """Runs take in turn: a worn pump, the worst ordinary valve, worn clearances, and that valve in the hottest oil."""
    turn, is_healthy = divmod(number, 2)
    first_kind = turn % 2 == 0
    if is_healthy:
        return _healthy(duty, families, random, hot=not first_kind)
    return _worn(duty, families, by_pressure=not first_kind)


def _worn(duty: Duty, families: Families, by_pressure: bool) -> Scenario:
    """At one speed and one load, which tell the monitor least."""
    script = _parked(families, {WEAR: 0.0 if by_pressure else WORN_OUT})
    _work(script, duty, families, _WORN_STROKE, _WORN_PULL, _PARKED_S)
    parameters = {"leakage": _worn_leakage_factor(duty, script)} if by_pressure else {}
    # Feedback has no authority to make up for so much.
    limits = {"speed_error_kmh": script[_RATIO] * script[ENGINE_DEMAND] / duty.sheet.vehicle.rpm_per_kmh}
    return replace(_scenario(script, families), parameters=parameters, limits=limits)


def _healthy(duty: Duty, families: Families, random: np.random.Generator, hot: bool) -> Scenario:
    conditions = families.conditions
    script = _parked(families, {TEMPERATURE: conditions.life_ranges[TEMPERATURE][1]} if hot else {})
    for start_s in np.arange(_PARKED_S, _RUN_S - _LOADING_S, _LEG_S).tolist():
        _work(script, duty, families, random.uniform(*_HEALTHY_STROKES), random.uniform(*_HEALTHY_PULLS), start_s)
    parameters = {name: end(conditions.machine_ranges[name]) for name, end in _WORST_ENDS.items()}
    return replace(_scenario(script, families), parameters=parameters, noise_seed=int(random.integers(2**63)))


def _parked(families: Families, loads: dict[str, float]) -> Script:
    return Script(families.plant.named_loads(families.nominal_loads()) | loads | {_RATIO: 0.0})


def _work(script: Script, duty: Duty, families: Families, stroke: float, pull_share: float, start_s: float) -> None:
    ranges = families.conditions.life_ranges
    ratio = min(stroke * families.plant.actuators.knee, families.conditions.ratio[1])
    pull_kn = pull_share * duty.spare_kn(ratio / (1 - WORN_OUT))
    script.move(_RATIO, ratio, start_s)
    script.move("drawbar_kn", float(np.clip(pull_kn, *ranges["drawbar_kn"])), start_s, _LOADING_S)


def _worn_leakage_factor(duty: Duty, script: Script) -> float:
    """The leakage factor that loses `WORN_OUT` of the pump's flow. Friction raises the pressure, and adds more."""
    sheet, hydraulics = duty.sheet, duty.sheet.hydraulics
    pull_n = 1000 * (script["drawbar_kn"] + duty.rolling_kn)
    point = {
        "speed_rpm": script[ENGINE_DEMAND],
        "ratio_pct": 100 * script[_RATIO] * hydraulics.smallest_motor_cc / hydraulics.pump_max_cc,
        "load_bar": hydraulics.relief_bar * pull_n / sheet.traction_n(hydraulics.motor_max_cc),
        TEMPERATURE: script[TEMPERATURE],
    }
    (healthy_l_min,) = bench.measure(sheet, {name: np.array([value]) for name, value in point.items()})[bench.LEAKAGE]
    motor_l_min = script[_RATIO] * script[ENGINE_DEMAND] * hydraulics.motor_max_cc / 1000
    return float(1 + WORN_OUT / (1 - WORN_OUT) * (motor_l_min / healthy_l_min + 1))


def _scenario(script: Script, families: Families) -> Scenario:
    times, columns = script.table(_RUN_S)
    return from_breakpoints("leaks", times, columns[_RATIO], families.plant.load_values(columns))
