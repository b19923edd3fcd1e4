"""What a fit may change: how far each parameter is trusted beforehand, and the manoeuvre that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from swashplate.common.settings import numbers_in
from swashplate.common.signal import Interval
from swashplate.plant.logs.settings import LONGEST_DELAY_S
from swashplate.plant.vehicle.data_sheet import DataSheet

COMMAND_DELAY, ENGINE_INERTIA = "log.command_delay_s", "engine.inertia_kg_m2"
DEADBAND, THRESHOLD_ERROR = "swash.deadband_pct", "swash.threshold_error_pct"
MODULUS, TYRES, MASS = "hydraulics.effective_modulus_pct", "vehicle.tyre_frequency_hz", "vehicle.mass_kg"
ROLLING, BACKLASH = "vehicle.rolling_resistance", "vehicle.backlash_deg"
# A controller's limits rest on these, so they change only if the logs determine them well.
SAFETY_LIMITS = ("hydraulics.relief_bar", "hydraulics.cutoff_bar", "engine.braking_pct")
_ABOVE_ZERO = 1e-3  # for a parameter that goes by factors


@dataclass(frozen=True)
class Parameter:
    key: str  # in the project file, under [machine]
    spread: float  # a standard deviation of real machines about their data sheets: an engineering estimate
    by_factor: bool  # if so, the spread is of the logarithm
    manoeuvre: str

    def moved(self, value: float, spreads: float) -> float:
        if self.by_factor:
            return float(max(value, _ABOVE_ZERO) * np.exp(spreads * self.spread))
        return float(value + spreads * self.spread)

    def spreads_between(self, start: float, end: float) -> float:
        if self.by_factor:
            return float(np.log(max(end, _ABOVE_ZERO) / max(start, _ABOVE_ZERO)) / self.spread)
        return (end - start) / self.spread


Told = Literal["yes", "partly", "no"]


@dataclass(frozen=True)
class Estimate:
    before: float
    value: float
    low: float
    high: float
    told: Told
    manoeuvre: str  # that shows it


def valid_range(key: str) -> Interval:
    """What the project file accepts."""
    if key == COMMAND_DELAY:
        return Interval(0, LONGEST_DELAY_S)
    table, name = key.split(".")
    settings: Any = DataSheet.model_fields[table].annotation
    schema = settings.model_json_schema()["properties"][name]
    bounds = schema.get("anyOf", [schema])[0]
    return Interval(bounds["minimum"], bounds["maximum"])


_STEPS = "Quick steps of the lever, each held for 3 s, with the pressure logged at 50 Hz."
_QUICK_STOPS = "Quick stops and small steps, with the speed and the pressure logged at 50 Hz."
_CREEP = "Move the lever slowly out of neutral and back, in each direction."
_HOLDS = "Hold several speeds for 4 s each, forward and in reverse, with the engine's speed logged."
_LOADED = "Hold a speed at high and at low pressure, such as up and down a slope"
_LEVEL = "Hold low and high speeds in both directions on level ground, with the pressure logged."
_ENGINE = "Log the engine's speed and its set-point."

TRANSMISSION = (
    Parameter(MASS, 0.3, True, _STEPS),
    Parameter(ROLLING, 0.025, False, _LEVEL),
    Parameter(MODULUS, 0.5, True, f"{_STEPS} Oil and tyres are springs in series; a variable motor tells them apart."),
    Parameter(TYRES, 0.4, True, _QUICK_STOPS),
    Parameter("vehicle.tyre_damping", 0.6, True, _QUICK_STOPS),
    Parameter(BACKLASH, 0.7, False, "Change from driving to braking and back, with small steps."),
    Parameter("swash.lag_s", 0.5, True, _STEPS),
    Parameter("swash.dead_time_s", 0.025, False, "Quick steps, with the commands logged as fast as they are sent."),
    Parameter("swash.pump_stroke_time_s", 0.4, True, "A step of the pump's command of a third of its stroke or more."),
    Parameter("swash.motor_stroke_time_s", 0.4, True, "A step of the motor's command of half of its travel or more."),
    Parameter(DEADBAND, 2.5, False, _CREEP),
    Parameter("swash.centre_error_pct", 1.5, False, _CREEP),
    Parameter("swash.hysteresis_pct", 1.5, False, "Come to the same lever position from above and from below."),
    Parameter("swash.forward_gain_error_pct", 5, False, _HOLDS),
    Parameter("swash.reverse_gain_error_pct", 5, False, _HOLDS),
    Parameter("swash.pushback_pct", 2, False, f"{_LOADED}, at a small and at a large stroke."),
    Parameter("swash.load_droop_pct", 0.4, True, f"{_LOADED}, at a small and at a large stroke."),
    Parameter("swash.speed_droop_pct", 7, False, "Hold one lever position at a low and at a high engine speed."),
    Parameter("losses.laminar_leakage_pct", 0.6, True, f"{_LOADED}, with the oil's temperature logged."),
    Parameter("losses.speed_leakage_pct", 0.6, True, f"{_LOADED}, at a low and at a high engine speed."),
    Parameter("losses.viscous_friction_pct", 0.6, True, _LEVEL),
    Parameter("losses.pressure_friction_pct", 0.6, True, f"{_LOADED}, with the slope logged."),
    Parameter("hydraulics.breakaway_pct", 5, False, "Start from standstill several times, gently and briskly."),
    Parameter("hydraulics.neutral_flow_pct", 0.7, True, "Stop in neutral, and stand for 5 s with no brake."),
    Parameter("hydraulics.relief_bar", 0.05, True, "Drive against the brake for a second, until the valve opens."),
    Parameter("hydraulics.cutoff_bar", 0.05, True, "Drive against the brake for two seconds."),
    Parameter("sensors.pressure_offset_bar", 5, False, "Stand in neutral on level ground for 5 s."),
    Parameter("sensors.speed_filter_s", 0.025, False, _QUICK_STOPS),
    Parameter("sensors.engine_speed_delay_s", 0.02, False, "Change the engine's speed quickly while driving."),
)
ENGINE = (
    Parameter("engine.droop_pct", 0.5, True, f"{_ENGINE} Drive with light and with heavy loads."),
    Parameter("engine.governor_band_pct", 0.5, True, f"{_ENGINE} Move the lever in quick steps."),
    Parameter("engine.governor_reset_s", 0.7, True, f"{_ENGINE} Move the lever in quick steps."),
    Parameter(ENGINE_INERTIA, 0.5, True, f"{_ENGINE} Step the set-point."),
    Parameter("engine.lag_s", 0.5, True, f"{_ENGINE} Move the lever in quick steps."),
    Parameter("engine.unboosted_pct", 15, False, f"{_ENGINE} Go from no load to full load at once."),
    Parameter("engine.turbo_lag_s", 0.5, True, f"{_ENGINE} Go from no load to full load at once."),
    Parameter("engine.braking_pct", 0.3, True, f"{_ENGINE} Slow down briskly from a high speed."),
)


def fitted_on(sheet: DataSheet, parameters: Sequence[Parameter]) -> list[Parameter]:
    """These parameters, less those of components that this machine lacks."""
    lacking = {
        "swash.motor_stroke_time_s": sheet.hydraulics.smallest_motor_cc == sheet.hydraulics.motor_max_cc,
        "engine.droop_pct": sheet.engine.isochronous,
    }
    known = {*numbers_in(sheet), ENGINE_INERTIA}
    return [each for each in parameters if each.key in known and not lacking.get(each.key)]


def command_delay(period_s: float) -> Parameter:
    """A logger that samples a faster command holds it too long, by half of its period on average."""
    return Parameter(
        COMMAND_DELAY, period_s / 2, False, "Nothing tells it from the dead time: log the commands faster."
    )
