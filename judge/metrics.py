"""The figures by which a run is judged. docs/scenarios.md defines them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.holds import holds
from swashplate.controller.loop.trace import Trace
from swashplate.plant.machine import SPEED_REF, Machine
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Mode, Status
from swashplate.plant.vehicle.vehicle import Vehicle

from .brake_requests import needless_brake_s
from .motion import Motion
from .operation import braking_relief_s, take_back_m
from .wear_warnings import false_wear_warning_s, unreported_wear_s

_SETTLED_WINDOW_S = 5.0
_SHORTEST_HOLD_S = 20.0  # in a shorter one, the error is still the transient's
_SMALLEST_REFERENCE = 0.1


@dataclass(frozen=True)
class Metrics:
    """A figure is None where the run has nothing to measure it on; a failed run has none at all."""

    mse: float | None = None
    max_overshoot_pct: float | None = None
    peak_time_s: float | None = None
    mean_effort: float | None = None
    max_effort: float | None = None
    efficiency_pct: float | None = None
    offset_pct: float | None = None
    ripple_pct: float | None = None
    peak_pressure_bar: float | None = None
    # On a vehicle:
    relief_time_s: float | None = None
    least_engine_rpm: float | None = None
    most_engine_rpm: float | None = None
    deceleration_m_s2: float | None = None
    distance_m: float | None = None
    pump_energy_kj: float | None = None
    fuel_l: float | None = None
    held_engine_rpm: float | None = None  # these two leave out descents that are beyond the machine
    held_motor_rpm: float | None = None
    acceleration_m_s2: float | None = None
    jerk_m_s3: float | None = None
    rms_speed_error_kmh: float | None = None
    speed_error_kmh: float | None = None
    limp_home_shortfall_kmh: float | None = None
    speed_above_demand_kmh: float | None = None
    crawl_above_demand_kmh: float | None = None
    stopping_distance_m: float | None = None
    roll_back_m: float | None = None
    neutral_speed_kmh: float | None = None
    neutral_creep_m: float | None = None
    oscillation_kmh: float | None = None
    oscillation_bar: float | None = None
    needless_brake_s: float | None = None
    false_wear_warning_s: float | None = None
    unreported_wear_s: float | None = None
    braking_relief_s: float | None = None  # these two only through the drive function
    take_back_m: float | None = None
    machine_limit: str | None = None  # what the run asked for that no controller could do
    supervisor: str | None = None  # the first time that it stepped in
    failure: str | None = None
    # From `judge_run`:
    stopping_ratio: float | None = None  # over that of the same run without its faults
    false_trip: bool = False
    breach: str | None = None  # the limits that were passed, in words
    breached: tuple[str, ...] = ()  # their keys
    judged: Mapping[str, float] = field(default_factory=dict)  # the figure for each limit that applied

    @property
    def mishaps(self) -> dict[str, str]:
        """What is held against the controller, by kind. A run passes if there is nothing."""
        found = {
            "failure": None if self.machine_limit else self.failure,
            "breach": self.breach,
            "supervisor": self.supervisor if self.false_trip else None,
        }
        return {kind: what for kind, what in found.items() if what}


def score(trace: Trace, scenario: Scenario, machine: Machine) -> Metrics:
    if trace.failure:
        return Metrics(supervisor=_first_trip(trace), failure=str(trace.failure))
    actuators = machine.plant.actuators
    times = trace["time_s"]
    error = tracking_error(trace, machine)
    peaks, offsets, ripples = [], [], []
    for hold in () if scenario.controls else holds(scenario):
        window = hold.after_step(times)
        if hold.step and len(past := error[window] / hold.step):
            peak_time_s = round(float(times[window][past.argmax()]) - hold.start_s, 9)
            peaks.append((max(100 * float(past.max()), 0.0), peak_time_s))
        settled = error[hold.samples(times, hold.end_s - _SETTLED_WINDOW_S, hold.end_s)]
        if hold.end_s - hold.start_s >= _SHORTEST_HOLD_S and len(settled):
            scale = 100 / max(abs(hold.reference), _SMALLEST_REFERENCE)
            offsets.append(float(abs(settled.mean())) * scale)
            ripples.append(float(np.ptp(settled)) * scale)

    overshoot, peak_time = max(peaks, default=(None, None))
    effort = np.abs(trace.table("pump_cc", "motor_cc")) / actuators.high
    driving = ((trace["pump_power_kw"] >= 0) & (trace["motor_power_kw"] >= 0)) | actuators.one_way
    energy_in, energy_out = (trace[column][driving].sum() for column in ("pump_power_kw", "motor_power_kw"))
    return Metrics(
        mse=float(np.mean(error**2)),
        max_overshoot_pct=overshoot,
        peak_time_s=peak_time if overshoot else None,
        mean_effort=float(effort.mean()),
        max_effort=float(effort.max()),
        efficiency_pct=float(100 * energy_out / energy_in) if energy_in > 0 else None,
        offset_pct=max(offsets, default=None),
        ripple_pct=max(ripples, default=None),
        peak_pressure_bar=float(trace["peak_pressure_bar"].max()),
        supervisor=_first_trip(trace),
        **(_on_a_vehicle(trace, scenario, machine) if isinstance(machine, Vehicle) else {}),
    )


def tracking_error(trace: Trace, machine: Machine) -> Array:
    """Where ground speed is demanded, its error, as the ratio that it would be at the demanded engine speed."""
    if SPEED_REF.name not in trace.columns:
        return trace["ratio"] - trace["ratio_ref"]
    return machine.in_ratios(SPEED_REF, trace["speed_kmh"] - trace[SPEED_REF.name], trace.table(*machine.plant.loads))


def _first_trip(trace: Trace) -> str | None:
    keyed_on = (trace["status"] == Status.POWERED_UP) & (trace["mode"] == Mode.STOPPED) & bool(trace.operation)
    tripped = np.flatnonzero((trace["mode"] != Mode.RUNNING) & ~np.logical_and.accumulate(keyed_on))
    if len(tripped) == 0:
        return None
    time_s, mode, status = trace.table("time_s", "mode", "status")[tripped[0]]
    action = "fell back to pi" if mode == Mode.FALLBACK else "stopped"
    return f"{action} at {time_s:g} s: {Status(int(status)).name.lower().replace('_', ' ')}"


def _on_a_vehicle(trace: Trace, scenario: Scenario, vehicle: Vehicle) -> dict[str, Any]:
    period_s = round(float(trace["time_s"][1]), 9) if len(trace) > 1 else scenario.duration_s
    motion = Motion(trace, scenario, vehicle, period_s)
    limits = vehicle.limits | dict(scenario.limits)
    return {
        "relief_time_s": motion.relief_time_s(),
        "least_engine_rpm": float(trace["pump_rpm"].min()),
        "most_engine_rpm": float(trace["pump_rpm"].max()),
        "held_engine_rpm": motion.fastest_rpm("pump_rpm"),
        "held_motor_rpm": motion.fastest_rpm("motor_rpm"),
        "deceleration_m_s2": motion.deceleration_m_s2(),
        "acceleration_m_s2": motion.acceleration_m_s2(),
        "jerk_m_s3": motion.jerk_m_s3(),
        "distance_m": float(np.abs(trace["speed_kmh"]).sum() / 3.6 * period_s),
        "pump_energy_kj": float(np.maximum(trace["pump_power_kw"], 0).sum() * period_s),
        "fuel_l": float(trace["fuel_l_h"].sum() * period_s / 3600),
        "rms_speed_error_kmh": motion.rms_error_kmh(),
        "speed_error_kmh": motion.settled_error_kmh(),
        "limp_home_shortfall_kmh": motion.limp_home_shortfall_kmh(),
        "speed_above_demand_kmh": motion.above_demand_kmh(limits["speed_above_demand_pct"] / 100),
        "crawl_above_demand_kmh": motion.crawl_above_demand_kmh(),
        "stopping_distance_m": max(motion.stops_m().values(), default=None),
        "roll_back_m": motion.roll_back_m(),
        "neutral_speed_kmh": motion.neutral_speed_kmh(),
        "neutral_creep_m": motion.neutral_creep_m(),
        "oscillation_kmh": motion.swing("speed_kmh"),
        "oscillation_bar": motion.swing("pressure_bar"),
        "needless_brake_s": needless_brake_s(motion),
        "false_wear_warning_s": false_wear_warning_s(trace, scenario, vehicle.sheet, period_s),
        "unreported_wear_s": unreported_wear_s(trace, scenario, vehicle.sheet, period_s),
        "braking_relief_s": braking_relief_s(motion) if trace.operation else None,
        "take_back_m": take_back_m(motion) if trace.operation else None,
        "machine_limit": motion.descent_limit(),
    }
