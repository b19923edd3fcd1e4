"""The wear monitor must warn of a worn machine in time, and never of a healthy one."""

import numpy as np

from swashplate.common.settings import with_numbers
from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.plant.model import WEAR
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import WearState
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.leaks import WORN_OUT

from .spells import Mask

_HEALTHY_WEAR = 0.1  # what feedback makes up for
_GOOD_VALVE_PCT = 2.0  # a valve that takes more of the flow cannot be told from the rest of the way to WORN_OUT
_HEALTHY_LEAKAGE_FACTOR = 1.6  # the widest spread of `stress`
_LOADED_STROKE = 0.4
_LOADED_SHARES = (0.15, 0.85)  # of the relief pressure


def false_wear_warning_s(trace: Trace, scenario: Scenario, sheet: DataSheet, period_s: float) -> float:
    swash = with_numbers(sheet, scenario.parameters).swash
    least_gain_pct = min(swash.forward_gain_error_pct, swash.reverse_gain_error_pct)
    valve_pct = swash.threshold_error_pct + abs(swash.centre_error_pct) - least_gain_pct
    healthy = np.maximum.accumulate(trace[WEAR]) <= (_HEALTHY_WEAR if valve_pct <= _GOOD_VALVE_PCT else 0)
    healthy &= scenario.parameters.get("leakage", 1) <= _HEALTHY_LEAKAGE_FACTOR
    return round(np.count_nonzero(healthy & (trace["wear_state"] == WearState.WORN)) * period_s, 9)


def unreported_wear_s(trace: Trace, scenario: Scenario, sheet: DataSheet, period_s: float) -> float | None:
    """Of loaded driving on a machine that is worn out. None if there was none."""
    worn_out = _loaded(trace, sheet) & (_lost_share(trace, scenario) >= WORN_OUT)
    if not worn_out.any():
        return None
    return round(np.count_nonzero(worn_out & (trace["wear_state"] != WearState.WORN)) * period_s, 9)


def _loaded(trace: Trace, sheet: DataSheet) -> Mask:
    driving_share = np.sign(trace["pump_cc"]) * trace["pressure_bar"] / sheet.hydraulics.relief_bar
    stroke = np.abs(trace["pump_cc"]) / sheet.hydraulics.pump_max_cc
    least, most = _LOADED_SHARES
    return (stroke >= _LOADED_STROKE) & (least <= driving_share) & (driving_share <= most)


def _lost_share(trace: Trace, scenario: Scenario) -> Array:
    """Of the pump's flow: to `pump_wear`, and to a factor on the leakage."""
    leakage_l_min = trace["plant_leakage_l_min"]
    factor = max(scenario.parameters.get("leakage", 1), 1)
    pumped_l_min = np.abs(trace["motor_rpm"]) * trace["motor_cc"] / 1000 + leakage_l_min
    by_clearances = np.maximum(leakage_l_min / pumped_l_min - trace[WEAR], 0)
    return trace[WEAR] + (1 - 1 / factor) * by_clearances
