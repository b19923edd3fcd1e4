"""The wear monitor must warn of a worn machine in time, and never of a healthy one."""

import numpy as np

from swashplate.common.units import Array
from swashplate.plant.model import WEAR
from swashplate.plant.signals import WearState

from .run import JudgedRun, once
from .spells import Mask

WORN_OUT = 0.2  # of the pump's flow: from here on, the monitor must warn
_HEALTHY_WEAR = 0.1  # what feedback makes up for
_GOOD_VALVE_PCT = 2.0  # a valve that takes more of the flow cannot be told from the rest of the way to WORN_OUT
_HEALTHY_LEAKAGE_FACTOR = 1.6  # the widest spread of `stress`
_LOADED_STROKE = 0.4
_LOADED_SHARES = (0.15, 0.85)  # of the relief pressure


def false_warning_s(run: JudgedRun) -> Array:
    swash = run.sheet.swash
    least_gain_pct = min(swash.forward_gain_error_pct, swash.reverse_gain_error_pct)
    valve_pct = swash.threshold_error_pct + abs(swash.centre_error_pct) - least_gain_pct
    healthy = np.maximum.accumulate(run[WEAR]) <= (_HEALTHY_WEAR if valve_pct <= _GOOD_VALVE_PCT else 0)
    healthy &= run.scenario.parameters.get("leakage", 1) <= _HEALTHY_LEAKAGE_FACTOR
    return np.asarray(np.cumsum(healthy & (run["wear_state"] == WearState.WORN)) * run.period_s)


@once
def worn_out_and_loaded(run: JudgedRun) -> Mask:
    """Under load, while wear takes 20 % of the pump's flow, on a machine whose sensors show that."""
    hydraulics, (least, most) = run.sheet.hydraulics, _LOADED_SHARES
    driving_share = np.sign(run["pump_cc"]) * run["pressure_bar"] / hydraulics.relief_bar
    loaded = (np.abs(run["pump_cc"]) >= _LOADED_STROKE * hydraulics.pump_max_cc) & (least <= driving_share)
    return loaded & run.sheet.shows_wear & (driving_share <= most) & (_lost_share(run) >= WORN_OUT)


def unreported_s(run: JudgedRun) -> Array:
    return np.asarray(np.cumsum(worn_out_and_loaded(run) & (run["wear_state"] != WearState.WORN)) * run.period_s)


def _lost_share(run: JudgedRun) -> Array:
    """Of the pump's flow: to `pump_wear`, and to a factor on the leakage."""
    factor = run.scenario.parameters.get("leakage", 1)
    if factor <= 1:
        return run[WEAR]
    leakage_l_min = run["plant_leakage_l_min"]
    pumped_l_min = np.abs(run["motor_rpm"]) * run["motor_cc"] / 1000 + leakage_l_min
    return run[WEAR] + (1 - 1 / factor) * np.maximum(leakage_l_min / pumped_l_min - run[WEAR], 0)
