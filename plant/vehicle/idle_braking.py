"""How fast a vehicle may drive with its engine at idle, if full braking is to harm neither engine nor circuit.

A slow vehicle stops within a fraction of the swash plate's stroke time, and the pump then works against the brake.
"""

import numpy as np

from swashplate.plant.model import ENGINE_DEMAND, Plant
from swashplate.plant.scenarios.controls import SERVICE_BRAKE
from swashplate.plant.signals import Actuation
from swashplate.plant.simulate.compiled import CompiledSimulation
from swashplate.plant.simulate.piecewise import Piecewise
from swashplate.plant.simulate.trim import OperatingPoint, settle

from .data_sheet import DataSheet

BRAKING_RELIEF_S = 0.3  # for so long, full braking may open the relief valve

_STROKE_STEP, _LEAST_STROKE = 0.05, 0.3
_STEP_S = 0.01
_IN_HAND = 0.3  # of the way from a stall to idle


def idle_speed_kmh(plant: Plant, sheet: DataSheet, sample_time_s: float) -> float | None:
    """None if it may drive as fast as it can. This is for the machine as it is described, empty and on the level."""
    loads = plant.load_values({ENGINE_DEMAND: sheet.engine.speed_rpm[0]})
    safe_kmh = 0.0
    for stroke in np.arange(_LEAST_STROKE, plant.actuators.stroke_range.high + _STROKE_STEP / 2, _STROKE_STEP):
        point = settle(plant, plant.actuators.at_stroke(stroke), loads)
        if not point.running:  # The anti-stall keeps it slower than this.
            return None
        if safe_kmh and not _can_brake_fully(point, sheet, sample_time_s):
            return safe_kmh
        safe_kmh = point.readings.motor_rpm / sheet.vehicle.rpm_per_kmh
    return None


def _can_brake_fully(point: OperatingPoint, sheet: DataSheet, sample_time_s: float) -> bool:
    """The currents are cut, and the engine is braced, a sample after the brake is stamped on."""
    plant, engine = point.plant, sheet.engine
    braked = plant.load_values(plant.named_loads(point.loads) | {SERVICE_BRAKE: 100})
    run = CompiledSimulation(plant, point.state, Piecewise.constant(braked))
    run.advance(point.actuation, sample_time_s)
    neutral = Actuation(*plant.actuators.at_stroke(0.0), engine.speed_rpm[0] + engine.band_rpm)
    least_rpm, relieving_s = engine.stall_rpm + _IN_HAND * (engine.speed_rpm[0] - engine.stall_rpm), 0.0
    for _ in range(round(2 * sheet.swash.pump_stroke_time_s / _STEP_S)):
        run.advance(neutral, _STEP_S)
        relieving_s += _STEP_S * (run.readings.pressure_bar > sheet.hydraulics.relief_bar)
        if run.readings.pump_rpm < least_rpm or relieving_s > BRAKING_RELIEF_S - sample_time_s:
            return False
    return True
