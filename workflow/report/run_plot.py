"""The plot of runs against time: what was demanded, what the machine did, and how near its limits it came."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swashplate.common.units import Array
from swashplate.controller.loop.trace import Trace
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Limit, Mode, Status
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

from .figures import COLOURS, LIMIT_COLOUR
from .html import panels
from .summary import number

_PANEL_HEIGHT_IN = 1.35
_CONTROLS = ("drive_pedal_pct", "direction", "inch_pedal_pct")
_MOST_NAMED_TRIPS = 6  # more labels than these would overlap


@dataclass(frozen=True)
class _Panel:
    label: str
    signal: Callable[[Trace], Array]  # drawn for each controller
    demand: Array | None = None
    limits: tuple[float, ...] = ()
    limits_name: str = ""
    from_zero: bool = False  # Scaled to itself, a displacement at its stop would show its rounding as chatter.


def run_figure(traces: Mapping[str, Trace], machine: Machine) -> Figure:
    """Of one scenario, with a line for each controller: speeds, pressure, commands, the inputs that vary, the mode."""
    longest = max(traces.values(), key=len)
    times = longest["time_s"]
    motion = _of_a_vehicle(longest, machine.sheet) if isinstance(machine, Vehicle) else _of_the_rig(longest)
    signals = [*motion, *_commands(machine)]
    loads = [name for name in machine.plant.loads if name != ENGINE_DEMAND]
    varying = [name for name in (*_CONTROLS, *loads) if name in longest.columns and len(np.unique(longest[name])) > 1]
    limited = isinstance(machine, Vehicle) and all("active_limit" in trace.columns for trace in traces.values())
    figure, axes = panels(len(signals) + len(varying) + limited + 1, row_height=_PANEL_HEIGHT_IN, share_x=True)
    for panel, each in zip(axes, signals, strict=False):
        _draw(panel, each, traces, times, named=panel is axes[0])
    for panel, name in zip(axes[len(signals) :], varying, strict=False):
        panel.plot(times, longest[name], "k", linewidth=0.8)
        panel.set_ylabel(name, fontsize="small")
    if limited:
        _limits(axes[-2], traces)
    _modes(axes[-1], traces)
    axes[-1].set_xlabel("time, s")
    # These have no panel, but cold oil, wear or a payload may be why the run went as it did.
    if steady := [
        f"{name} {number(longest[name][0])}" for name in loads if name not in varying and longest[name].any()
    ]:
        figure.supxlabel(f"Throughout: {', '.join(steady)}", fontsize="small")
    if ended := [f"{name} ended early: {trace.failure}" for name, trace in traces.items() if trace.failure]:
        axes[0].set_title("\n".join(ended), loc="right", color=LIMIT_COLOUR, parse_math=False)
    figure.align_ylabels()
    return figure


def _of_the_rig(trace: Trace) -> list[_Panel]:
    return [
        _Panel("ratio", itemgetter("ratio"), trace["ratio_ref"]),
        _Panel("error in the ratio", lambda each: each["ratio_ref"] - each["ratio"]),
        _Panel("pressure, bar", itemgetter("pressure_bar")),
        _Panel("engine, rpm", itemgetter("pump_rpm")),
        _Panel("motor, rpm", itemgetter("motor_rpm")),
    ]


def _of_a_vehicle(trace: Trace, sheet: DataSheet) -> list[_Panel]:
    # A ratio asks for the ground speed that it gives at the demanded engine speed.
    by_ratio = trace["ratio_ref"] * trace[ENGINE_DEMAND] / sheet.vehicle.rpm_per_kmh
    set_point = np.where(trace["engine_set_rpm"] > 0, trace["engine_set_rpm"], trace[ENGINE_DEMAND])
    relief_bar, engine_rpm = sheet.hydraulics.relief_bar, (sheet.engine.stall_rpm, sheet.engine.overspeed_rpm)
    return [
        _Panel("speed, km/h", itemgetter("speed_kmh"), trace.columns.get("speed_ref_kmh", by_ratio)),
        _Panel("pressure, bar", itemgetter("pressure_bar"), None, (-relief_bar, relief_bar), "relief"),
        _Panel("engine, rpm", itemgetter("pump_rpm"), set_point, engine_rpm, "stall, overspeed"),
    ]


def _commands(machine: Machine) -> list[_Panel]:
    actuators = machine.plant.actuators
    pump = _Panel("pump, cm³", itemgetter("pump_cc"), None, tuple(actuators.pump_cc), "stops", from_zero=True)
    motor = _Panel("motor, cm³", itemgetter("motor_cc"), None, tuple(actuators.motor_cc), "stops", from_zero=True)
    return [pump, motor] if actuators.has_variable_motor else [pump]


def _draw(panel: Axes, shown: _Panel, traces: Mapping[str, Trace], times: Array, named: bool) -> None:
    if shown.demand is not None:
        panel.plot(times, shown.demand, "k--", label="demand", linewidth=0.8, zorder=3)
    for name, trace, colour in _coloured(traces):
        panel.plot(trace["time_s"], shown.signal(trace), color=colour, label=name if named else None, linewidth=1)
    for index, limit in enumerate(shown.limits):
        panel.axhline(limit, color=LIMIT_COLOUR, linestyle=":", linewidth=1, label=None if index else shown.limits_name)
    if shown.from_zero:
        panel.update_datalim([(0, 0)], updatex=False)
        panel.autoscale_view()
    if panel.get_legend_handles_labels()[1]:
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    panel.set_ylabel(shown.label)


def _coloured(traces: Mapping[str, Trace]) -> list[tuple[str, Trace, str]]:
    """`ann` comes last, and so lies on top. One run alone takes its blue."""
    if len(traces) == 1:
        return [(name, trace, COLOURS["ann"]) for name, trace in traces.items()]
    return [(name, traces[name], colour) for name, colour in COLOURS.items() if name in traces]


def _limits(panel: Axes, traces: Mapping[str, Trace]) -> None:
    for _, trace, colour in _coloured(traces):
        acting = trace["active_limit"] != Limit.NONE
        panel.plot(trace["time_s"][acting], trace["active_limit"][acting], "|", color=colour, markersize=4)
    panel.set_yticks(list(Limit)[1:], [each.name.lower().replace("_", " ") for each in Limit][1:], fontsize="x-small")
    panel.set(ylabel="limit", ylim=(0.5, max(Limit) + 0.5))


def _modes(panel: Axes, traces: Mapping[str, Trace]) -> None:
    for _, trace, colour in _coloured(traces):
        times, modes, statuses = trace["time_s"], trace["mode"], trace["status"]
        panel.step(times, modes, where="post", color=colour, linewidth=1)
    trips = np.flatnonzero((np.diff(statuses, prepend=Status.OK) != 0) & (statuses != Status.OK))
    for index in trips[:_MOST_NAMED_TRIPS]:  # of the run that lies on top
        cause = Status(int(statuses[index])).name.lower().replace("_", " ")
        panel.text(times[index], modes[index], f" {cause}", color=LIMIT_COLOUR, fontsize="small", va="bottom")
    panel.set_yticks(list(Mode), [mode.name.lower().replace("_", " ") for mode in Mode])
    panel.set(ylabel="mode", ylim=(-0.5, max(Mode) + 0.9))
