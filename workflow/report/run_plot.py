"""A picture of one run: what was demanded, what the machine did, and how near it came to its limits."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Mode, Status
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .html import panels
from .summary import number

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_BLUE, _GREEN, _VERMILION = "#0072B2", "#009E73", "#D55E00"
_FIXED_PANELS, _PANEL_HEIGHT_IN = 4, 1.35
_CONTROLS = ("drive_pedal_pct", "direction", "inch_pedal_pct")
_MOST_NAMED_TRIPS = 6  # more labels than these would overlap


def run_figure(trace: Trace, machine: Machine) -> Figure:
    """Panels over one time axis: speed, pressure, engine speed, commands, the inputs that vary, and the mode."""
    loads = [name for name in machine.plant.loads if name != ENGINE_DEMAND and len(np.unique(trace[name])) > 1]
    controls = [name for name in _CONTROLS if name in trace.columns and len(np.unique(trace[name])) > 1]
    loads = controls + loads
    figure, axes = panels(_FIXED_PANELS + len(loads) + 1, row_height=_PANEL_HEIGHT_IN, share_x=True)
    motion, pressure, engine, commands = fixed = axes[:_FIXED_PANELS]
    _actual(pressure, trace, trace["pressure_bar"], "across the motor")
    pressure.set_ylabel("pressure, bar")
    _actual(engine, trace, trace["pump_rpm"], "actual")
    engine.set_ylabel("engine, rpm")
    _commands(commands, trace, machine)
    if isinstance(machine, Vehicle):
        _on_a_vehicle(motion, pressure, engine, trace, machine.sheet)
    else:
        _on_the_rig(motion, trace)
    for panel in fixed:
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    for panel, name in zip(axes[_FIXED_PANELS:-1], loads, strict=True):
        panel.plot(trace["time_s"], trace[name], "k", linewidth=0.8)
        panel.set_ylabel(name, fontsize="small")
    _mode(axes[-1], trace)
    axes[-1].set_xlabel("time, s")
    if steady := _steady_loads(trace, machine):
        figure.supxlabel(f"Throughout: {', '.join(steady)}", fontsize="small")
    if trace.failure:
        axes[0].set_title(f"The run ended early: {trace.failure}", loc="right", color=_VERMILION, parse_math=False)
    figure.align_ylabels()
    return figure


def _steady_loads(trace: Trace, machine: Machine) -> list[str]:
    """They have no panel, but cold oil, wear or a payload may be why the run went as it did."""
    levels = {name: np.unique(trace[name]) for name in machine.plant.loads if name != ENGINE_DEMAND}
    return [f"{name} {number(values[0])}" for name, values in levels.items() if len(values) == 1 and values[0]]


def _on_the_rig(motion: Axes, trace: Trace) -> None:
    _demand(motion, trace, trace["ratio_ref"], "demand")
    _actual(motion, trace, trace["ratio"], "actual")
    motion.set_ylabel("ratio")


def _on_a_vehicle(motion: Axes, pressure: Axes, engine: Axes, trace: Trace, sheet: DataSheet) -> None:
    # A ratio asks for the ground speed that it gives at the demanded engine speed.
    by_ratio = trace["ratio_ref"] * trace[ENGINE_DEMAND] / sheet.vehicle.rpm_per_kmh
    _demand(motion, trace, trace.columns.get("speed_ref_kmh", by_ratio), "demand")
    _actual(motion, trace, trace["speed_kmh"], "actual")
    motion.set_ylabel("speed, km/h")
    _limit(pressure, "relief", -sheet.hydraulics.relief_bar, sheet.hydraulics.relief_bar)
    set_point = np.where(trace["engine_set_rpm"] > 0, trace["engine_set_rpm"], trace[ENGINE_DEMAND])
    _demand(engine, trace, set_point, "set-point")
    _limit(engine, "stall, overspeed", sheet.engine.stall_rpm, sheet.engine.overspeed_rpm)


def _commands(panel: Axes, trace: Trace, machine: Machine) -> None:
    actuators = machine.plant.actuators
    _actual(panel, trace, trace["pump_cc"], "pump")
    if actuators.has_variable_motor:
        panel.plot(trace["time_s"], trace["motor_cc"], color=_GREEN, label="motor", linewidth=1)
    _limit(panel, "pump's stops", *actuators.pump_cc)
    panel.set_ylabel("command, cm³")


def _mode(panel: Axes, trace: Trace) -> None:
    times, modes, statuses = trace["time_s"], trace["mode"], trace["status"]
    panel.step(times, modes, where="post", color=_BLUE, linewidth=1)
    panel.set_yticks(list(Mode), [mode.name.lower().replace("_", " ") for mode in Mode])
    panel.set(ylabel="mode", ylim=(-0.5, max(Mode) + 0.9))
    trips = np.flatnonzero((np.diff(statuses, prepend=Status.OK) != 0) & (statuses != Status.OK))
    for index in trips[:_MOST_NAMED_TRIPS]:
        cause = Status(int(statuses[index])).name.lower().replace("_", " ")
        panel.text(times[index], modes[index], f" {cause}", color=_VERMILION, fontsize="small", va="bottom")


def _actual(panel: Axes, trace: Trace, values: Array, label: str) -> None:
    panel.plot(trace["time_s"], values, color=_BLUE, label=label, linewidth=1)


def _demand(panel: Axes, trace: Trace, values: Array, label: str) -> None:
    panel.plot(trace["time_s"], values, "k--", label=label, linewidth=0.8)


def _limit(panel: Axes, label: str, low: float, high: float) -> None:
    panel.axhline(low, color=_VERMILION, linestyle=":", linewidth=1, label=label)
    panel.axhline(high, color=_VERMILION, linestyle=":", linewidth=1)
