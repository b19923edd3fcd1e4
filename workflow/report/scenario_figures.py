"""The controllers side by side on one scenario."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from swashplate.controller.loop.trace import Trace
from swashplate.plant.machine import SPEED_REF, Machine
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.vehicle.vehicle import Vehicle

from . import figures


def scenario_figures(machine: Machine, traces: Mapping[str, Trace]) -> dict[str, Figure]:
    """By their titles. The paper's rig has the paper's figures."""
    longest, actuators = max(traces.values(), key=len), machine.plant.actuators
    supervised = ["mode"] if any(trace["mode"].any() for trace in traces.values()) else []
    commands = ["pump_cc", *(["motor_cc"] if actuators.has_variable_motor else []), *supervised]
    if not isinstance(machine, Vehicle):
        return {
            "Tracking and error": figures.signals(traces, ["ratio", "error"], longest["ratio_ref"]),
            "Speeds and pressure": figures.signals(traces, ["pump_rpm", "motor_rpm", "pressure_bar"]),
            "Commands": figures.signals(traces, commands),
            "Disturbances, at the samples": figures.disturbances(longest, list(machine.plant.loads)),
        }
    engine, relief_bar = machine.sheet.engine, machine.ratings.relief_bar
    by_ratio_kmh = longest["ratio_ref"] * longest[ENGINE_DEMAND] / machine.sheet.vehicle.rpm_per_kmh
    figure = figures.signals(
        traces,
        ["speed_kmh", "pressure_bar", "pump_rpm", *commands],
        demand=longest.columns.get(SPEED_REF.name, by_ratio_kmh),
        limits={
            "pressure_bar": (-relief_bar, relief_bar),
            "pump_rpm": (engine.stall_rpm, engine.overspeed_rpm),
            "pump_cc": actuators.pump_cc,
        },
        loads=[name for name in machine.plant.loads if len(np.unique(longest[name])) > 1],
    )
    return {"": figure}
