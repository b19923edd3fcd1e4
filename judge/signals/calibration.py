"""The calibration routine, against the valves that the run really has."""

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.cab import valves_in
from swashplate.plant.drive_signals import CalibrationState
from swashplate.plant.scenarios.controls import CALIBRATE

from .run import JudgedRun, once
from .spells import Mask, earlier, summed_in

_COILS = {CalibrationState.FORWARD: "forward", CalibrationState.REVERSE: "reverse", CalibrationState.MOTOR: "motor"}
_HELD_PCT = 90.0


@once
def calibrating(run: JudgedRun) -> Mask:
    """While the calibration is asked for."""
    return run.fault(CALIBRATE)


def threshold_error_pct(run: JudgedRun) -> Array:
    """Of the data sheet's span, where a coil's step ends with a threshold."""
    state, errors = run["calibration_state"], run.zeros.copy()
    valves, swash = valves_in(run.scenario, run.sheet.valves, run.trace.tuning), run.sheet.swash
    late_pct = {
        "forward": swash.threshold_error_pct + swash.centre_error_pct,
        "reverse": swash.threshold_error_pct - swash.centre_error_pct,
    }
    before = earlier(state, 1)
    for sample in np.flatnonzero((state > before) & (state != CalibrationState.FAILED)):
        if coil := _COILS.get(CalibrationState(int(before[sample]))):
            (threshold_ma, end_ma), (least_ma, most_ma) = valves.of(coil), run.sheet.valves.of(coil)
            # The valve's own errors move its threshold too, though never into its play.
            edge_pct = max(swash.deadband_pct + late_pct[coil], swash.hysteresis_pct / 2) if coil in late_pct else None
            late = 0.0 if edge_pct is None else (edge_pct - swash.deadband_pct) / (100 - swash.deadband_pct)
            true_ma = threshold_ma + late * (end_ma - threshold_ma)
            errors[sample] = 100 * abs(run["threshold_ma"][sample] - true_ma) / (most_ma - least_ma)
    return errors


def distance_m(run: JudgedRun) -> Array:
    """From where it was asked for."""
    return np.abs(summed_in(calibrating(run), run.metres(run.speed)))


def unfinished_s(run: JudgedRun) -> Array:
    """For which the driver has held the pedal down without a break, and the routine is not done."""
    held = calibrating(run) & (run["drive_pedal_pct"] >= _HELD_PCT) & (run["direction"] != 0)
    return summed_in(held & (run["calibration_state"] != CalibrationState.DONE), run.period_s)
