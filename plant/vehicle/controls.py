"""From a command to a swash plate's motion: dead time, play, thresholds, gain, push-back, lag and rate limit.

A pump without position feedback, a pressure cut-off and a two-position motor are each one more step on that way.
"""

import casadi as ca

from swashplate.common.units import BAR, RPM, Value
from swashplate.plant.dynamics import Symbols
from swashplate.plant.signals import Actuation

from .data_sheet import DataSheet
from .smooth import beyond, clip

_SHORTEST_STAGE_S = 1e-4
_SWITCHING_SHARE = 0.1  # of a two-position motor's command, over which its valve changes sides
_CUTOFF_BAND = 0.1  # of its setting: from so far above, the cut-off destrokes at the pump's fastest
_CUTOFF_LEAD_S = 0.05  # the damping of its valve


class Controls:
    """Commands, valves and strokes are shares of a unit's largest displacement."""

    def __init__(self, sheet: DataSheet, actuation: Actuation, factor: Symbols) -> None:
        hydraulics, self._sheet, self._factor = sheet.hydraulics, sheet, factor
        self._play = sheet.swash.hysteresis_pct / 200 * factor["hysteresis"]
        self._smallest_motor = hydraulics.smallest_motor_cc / hydraulics.motor_max_cc
        self.pump_command = actuation.pump_cc / hydraulics.pump_max_cc
        self.motor_command = actuation.motor_cc / hydraulics.motor_max_cc

    def pump_target(self, valve: Value) -> Value:
        """A centring spring holds neutral with no command, so no threshold lies within the play."""
        swash = self._sheet.swash
        band, centre = (swash.deadband_pct + swash.threshold_error_pct) / 100, swash.centre_error_pct / 100
        forward = valve - ca.fmax(band + centre, self._play)
        reverse = valve + ca.fmax(band - centre, self._play)
        per_command = 1 / (1 - swash.deadband_pct / 100)
        forward *= (1 + swash.forward_gain_error_pct / 100) * per_command
        reverse *= (1 + swash.reverse_gain_error_pct / 100) * per_command
        return clip(ca.if_else(forward >= 0, forward, ca.if_else(reverse <= 0, reverse, 0)), -1, 1)

    def motor_target(self, valve: Value) -> Value:
        if self._sheet.hydraulics.motor_control == "two-position":
            middle = (1 + self._smallest_motor) / 2
            valve = middle + (valve - middle) * (1 / _SWITCHING_SHARE)
        return clip(valve, self._smallest_motor, 1)

    def _under_load(self, target: Value, pressure: Value, speed: Value) -> Value:
        """Without feedback, the pressure that it drives with takes a share of the full stroke, down to neutral."""
        sheet, swash = self._sheet, self._sheet.swash
        if swash.load_droop_pct is None or swash.speed_droop_pct is None:
            return target
        way, slowness = ca.sign(target), ca.fmax(1 - speed * (1 / (sheet.engine.rated_rpm * RPM)), 0)
        lost = swash.load_droop_pct / 100 / (sheet.hydraulics.relief_bar * BAR) * ca.fmax(way * pressure, 0)
        return way * ca.fmax(ca.fabs(target) * (1 - swash.speed_droop_pct / 100 * slowness) - lost, 0)

    def _cut_off(self, target: Value, stroke: Value, pressure: Value, pressure_rate: Value) -> Value:
        """It takes stroke away for as long as the pump drives with more than its setting, down to neutral."""
        swash, cutoff_bar = self._sheet.swash, self._sheet.hydraulics.cutoff_bar
        if cutoff_bar is None:
            return target
        way = ca.sign(target)
        margin = 1 - way * (pressure + _CUTOFF_LEAD_S * pressure_rate) * (1 / (cutoff_bar * BAR))
        most = way * stroke + swash.lag_s / (swash.pump_stroke_time_s * _CUTOFF_BAND) * margin
        return way * ca.fmin(ca.fabs(target), ca.fmax(most, 0))

    def rates(self, state: Symbols, pressure: Value, pressure_rate: Value, temperature_c: Value) -> dict[str, Value]:
        """The dead time is two equal lags, with the play ahead of the first."""
        sheet, swash = self._sheet, self._sheet.swash
        per_stage = 1 / ca.fmax(swash.dead_time_s / 2, _SHORTEST_STAGE_S)
        pushed_back = swash.pushback_pct / 100 / (sheet.hydraulics.relief_bar * BAR) * ca.fabs(pressure)
        target = self._under_load(self.pump_target(state["pump_valve"]), pressure, state["pump_speed"])
        target = self._cut_off(target * (1 - pushed_back), state["pump_stroke"], pressure, pressure_rate)
        pump_error = target - state["pump_stroke"]
        motor_error = self.motor_target(state["motor_valve"]) - state["motor_stroke"]
        pace = 1 / swash.slowdown(temperature_c)
        return {
            "pump_spool": beyond(self.pump_command - state["pump_spool"], self._play) * per_stage,
            "motor_spool": beyond(self.motor_command - state["motor_spool"], self._play) * per_stage,
            "pump_valve": (state["pump_spool"] - state["pump_valve"]) * per_stage,
            "motor_valve": (state["motor_spool"] - state["motor_valve"]) * per_stage,
            "pump_stroke": pace * self._stroke_rate(pump_error, 1 / swash.pump_stroke_time_s),
            "motor_stroke": pace * self._stroke_rate(motor_error, sheet.motor_stroke_rate),
        }

    def _stroke_rate(self, error: Value, fastest: Value) -> Value:
        return clip(error * (1 / (self._factor["swash_lag"] * self._sheet.swash.lag_s)), -fastest, fastest)
