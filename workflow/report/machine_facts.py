"""What the machine can do, whatever controls it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from swashplate.plant.model import TEMPERATURE
from swashplate.plant.vehicle.capability import Capability
from swashplate.plant.vehicle.ordinary import GRADEABILITY_KMH, life_ranges
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project

from .html import panels
from .summary import Cell, Table, number
from .weaker_functions import weaker_functions

_CURVE_POINTS = 20
_FIGURES: dict[str, Callable[[Capability], float]] = {
    "mass, kg": lambda able: able.mass_kg,
    "top speed on the level, km/h": lambda able: able.top_speed_kmh,
    "pull at a crawl, kN": lambda able: _drawbar_kn(able, GRADEABILITY_KMH),
    "gradeability at a crawl, %": lambda able: able.steepest_climb_pct(GRADEABILITY_KMH),
    "steepest safe descent at top speed, %": lambda able: able.steepest_descent_pct(able.top_speed_kmh),
    "steepest safe descent at half of it, %": lambda able: able.steepest_descent_pct(able.top_speed_kmh / 2),
    "shortest stop from top speed, m": lambda able: able.stopping_distance_m(
        able.top_speed_kmh, able.sheet.vehicle.max_deceleration_m_s2
    ),
}


@dataclass(frozen=True)
class MachineFacts:
    table: Table
    curves: Figure | None = None


def machine_facts(project: Project) -> MachineFacts:
    vehicle = project.machine
    if not isinstance(vehicle, Vehicle):
        return MachineFacts(_rig_table(project))
    payload_kg = project.settings.conditions.life_ranges["payload_kg"][1]
    loadings = {"empty": vehicle.capability, "laden": vehicle.capability.under(payload_kg=payload_kg)}
    rows = [
        [Cell(title), *(Cell(number(float(figure(able)))) for able in loadings.values())]
        for title, figure in _FIGURES.items()
    ]
    coldest_c = life_ranges(vehicle.sheet, vehicle.plant)[TEMPERATURE].low
    rows.append([Cell("coldest oil for work at any engine speed, °C"), *[Cell(number(coldest_c))] * len(loadings)])
    notes = [
        "These are steady-state estimates from the data sheet, with the engine at rated speed, warm oil and a grip of "
        f"{vehicle.sheet.vehicle.grip:g}. Pull is at the drawbar, after rolling resistance. A safe descent is one that "
        "the engine holds at its overspeed; a steeper one needs the service brake. The stop is without that brake. "
        "In colder oil the pump's drag leaves the engine too little torque, and the machine must first be warmed up."
    ]
    notes += weaker_functions(vehicle)
    return MachineFacts(
        Table("What the machine can do, with any controller", ["", *loadings], rows, notes), _curves(loadings)
    )


def _rig_table(project: Project) -> Table:
    actuators = project.plant.actuators
    ranges = {
        "pump, cm³/rev": actuators.pump_cc,
        "motor, cm³/rev": actuators.motor_cc,
        "ratio in service": project.settings.conditions.ratio,
    }
    rows = [[Cell(title), *(Cell(number(end)) for end in ends)] for title, ends in ranges.items()]
    return Table("The control paper's transmission", ["", "from", "to"], rows)


def _drawbar_kn(able: Capability, speed_kmh: float) -> float:
    return float(able.spare_pull_n(speed_kmh)) / 1000


def _curves(loadings: Mapping[str, Capability]) -> Figure:
    curves: dict[str, Callable[[Capability, float], float]] = {
        "drawbar pull, kN": _drawbar_kn,
        "steepest climb, %": Capability.steepest_climb_pct,
        "steepest safe descent, %": Capability.steepest_descent_pct,
    }
    figure, axes = panels(1, len(curves), row_height=2.5)
    for panel, (title, curve) in zip(axes, curves.items(), strict=True):
        for (name, able), style in zip(loadings.items(), ("k-", "k--"), strict=True):
            speeds = np.linspace(0, able.top_speed_kmh, _CURVE_POINTS)
            panel.plot(speeds, [curve(able, speed) for speed in speeds.tolist()], style, label=name, linewidth=1.2)
        panel.set(xlabel="speed, km/h", ylabel=title, xlim=(0, None))
        panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
    axes[0].legend(frameon=False)
    return figure
