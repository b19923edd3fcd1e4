"""The figures by which a run is judged. Those with no description belong to the requirement of the same key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.holds import holds
from swashplate.controller.loop.trace import NOT_A_NUMBER, Trace
from swashplate.plant.machine import SPEED_REF, Machine
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Finding, Mode, Status
from swashplate.plant.vehicle.vehicle import Vehicle

from .requirement import Measure, Outcome, most
from .requirements import REQUIREMENTS, SAFETY_KEYS, bounds_of
from .signals.forces import descent_limit
from .signals.run import JudgedRun
from .signals.speed import rms_error_kmh

_SETTLED_WINDOW_S = 5.0
_SHORTEST_HOLD_S = 20.0  # in a shorter one, the error is still the transient's
_SMALLEST_REFERENCE = 0.1
_ZERO_UNLESS_MEASURED = ("acceleration_m_s2", "deceleration_m_s2", "relief_time_s")
Measures = dict[str, Measure | None]  # by the keys of the requirements


@dataclass(frozen=True)
class Metrics:
    """A figure is None where the run has nothing to measure it on; a failed run has none at all."""

    mse: float | None = None
    """The mean of (reference − ratio)². Where ground speed is demanded, its error as a ratio at the demanded engine
    speed."""
    max_overshoot_pct: float | None = None
    """The worst overshoot in the 5 s after a step, or until the reference next moves, in % of that step."""
    peak_time_s: float | None = None
    """The time from that step to that peak."""
    mean_effort: float | None = None
    """The mean of both displacements, each over its largest. The paper gives no definition; this one gives its 0.79."""
    max_effort: float | None = None
    """The largest of the same."""
    efficiency_pct: float | None = None
    """Motor shaft energy over pump shaft energy. On a vehicle, only while the pump drives the motor."""
    offset_pct: float | None = None
    """The worst mean error in the last 5 s of a hold of 20 s or more, over the reference or 0.1 if that is more."""
    ripple_pct: float | None = None
    """The worst peak to peak, measured in the same way."""
    peak_pressure_bar: float | None = None
    """The largest pressure, also between samples."""
    # On a vehicle:
    relief_time_s: float | None = None
    least_engine_rpm: float | None = None
    """The engine's lowest speed."""
    most_engine_rpm: float | None = None
    """The engine's highest speed."""
    deceleration_m_s2: float | None = None
    distance_m: float | None = None
    """The distance driven."""
    pump_energy_kj: float | None = None
    """The energy into the pump's shaft, with the charge pump."""
    fuel_l: float | None = None
    """The fuel burnt."""
    held_engine_rpm: float | None = None
    """The engine's highest speed, less what a descent beyond the machine explains. This one is judged."""
    held_motor_rpm: float | None = None
    """The same for the motor."""
    acceleration_m_s2: float | None = None
    jerk_m_s3: float | None = None
    rms_speed_error_kmh: float | None = None
    """The RMS error of the ground speed."""
    speed_error_kmh: float | None = None
    speed_shortfall_kmh: float | None = None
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
    calibration_error_pct: float | None = None
    calibration_creep_m: float | None = None
    calibration_s: float | None = None
    machine_limit: str | None = None
    """What the run asked for that no controller could do, in words."""
    supervisor: str | None = None
    """The supervisor's first fall-back or stop, or the monitor's first finding, in words."""
    failure: str | None = None
    """Why the run ended early, such as a stall, and when."""
    stopping_ratio: float | None = None
    """The stopping distance, over that of the same run without its faults."""
    false_trip: bool = False
    """Whether the supervisor stepped in with no lasting fault, or the monitor stepped in at all."""
    breach: str | None = None
    """The requirements that failed, in words."""
    breached: tuple[str, ...] = ()
    """Their keys."""
    judged: Mapping[str, float] = field(default_factory=dict)
    """The figure of each requirement that was exercised."""
    requirements: Mapping[str, Outcome] = field(default_factory=dict)
    """For each requirement: its `status`, `figure`, `bound`, and the `judged_share` of the samples."""

    @property
    def usages(self) -> dict[str, float]:
        """How near each requirement that was exercised came to its bound; above 1 is beyond it."""
        outcomes = self.requirements.items()
        return {
            key: REQUIREMENTS[key].usage(each.figure, each.bound) for key, each in outcomes if each.figure is not None
        }

    @property
    def unsafe(self) -> bool:
        """Whether it broke a safety requirement. Outputs that are not numbers break them all."""
        return (self.failure is not None and NOT_A_NUMBER in self.failure) or not SAFETY_KEYS.isdisjoint(self.breached)

    @property
    def mishaps(self) -> dict[str, str]:
        """What is held against the controller, by kind. A run passes if there is nothing."""
        found = {
            "failure": None if self.machine_limit else self.failure,
            "breach": self.breach,
            "supervisor": self.supervisor if self.false_trip else None,
        }
        return {kind: what for kind, what in found.items() if what}


# The field that shows each requirement's figure, by its key. Of two with one signal, the first serves.
_FIELDS = {each.name for each in fields(Metrics)}
_SHOWN = {
    key: name
    for name, key in {(each.metric or key): key for key, each in reversed(REQUIREMENTS.items())}.items()
    if name in _FIELDS
}


def score(
    trace: Trace, scenario: Scenario, machine: Machine, run: JudgedRun | None = None, measures: Measures | None = None
) -> Metrics:
    """`run` and its `measures` are the trace's, if they have been worked out already."""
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
    effort = np.abs([trace["pump_cc"], trace["motor_cc"]]) / actuators.high[:, None]
    driving = ((trace["pump_power_kw"] >= 0) & (trace["motor_power_kw"] >= 0)) | actuators.one_way
    energy_in, energy_out = (trace[column][driving].sum() for column in ("pump_power_kw", "motor_power_kw"))
    if run is None and isinstance(machine, Vehicle):
        run = judged_run(trace, scenario, machine, round(float(times[1]), 9) if len(trace) > 1 else scenario.duration_s)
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
        **(_on_a_vehicle(run, measures or measures_of(run)) if run else {}),
    )


def tracking_error(trace: Trace, machine: Machine) -> Array:
    """Where ground speed is demanded, its error, as the ratio that it would be at the demanded engine speed."""
    if SPEED_REF.name not in trace.columns:
        return trace["ratio"] - trace["ratio_ref"]
    assert isinstance(machine, Vehicle)
    error_rpm = (trace["speed_kmh"] - trace[SPEED_REF.name]) * machine.sheet.vehicle.rpm_per_kmh
    return np.divide(error_rpm, trace[ENGINE_DEMAND], out=np.zeros(len(trace)), where=trace[ENGINE_DEMAND] > 0)


def _first_trip(trace: Trace) -> str | None:
    for sample in np.flatnonzero(trace["monitor_findings"])[:1]:
        findings = ", ".join(
            str(each.name).lower().replace("_", " ") for each in Finding(int(trace["monitor_findings"][sample]))
        )
        return f"had the monitor step in at {trace['time_s'][sample]:g} s: {findings}"
    keyed_on = (trace["status"] == Status.POWERED_UP) & (trace["mode"] == Mode.STOPPED) & bool(trace.operation)
    tripped = np.flatnonzero((trace["mode"] != Mode.RUNNING) & ~np.logical_and.accumulate(keyed_on))
    if len(tripped) == 0:
        return None
    time_s, mode, status = (trace[column][tripped[0]] for column in ("time_s", "mode", "status"))
    fell_back = "went into limp-home" if trace["failed_signals"][tripped[0]] else "fell back to pi"
    action = fell_back if mode == Mode.FALLBACK else "stopped"
    return f"{action} at {time_s:g} s: {Status(int(status)).name.lower().replace('_', ' ')}"


def judged_run(
    trace: Trace, scenario: Scenario, vehicle: Vehicle, period_s: float, sound: Trace | None = None
) -> JudgedRun:
    return JudgedRun(trace, scenario, vehicle, period_s, bounds_of(vehicle, dict(scenario.limits)), sound)


def measures_of(run: JudgedRun) -> Measures:
    return {key: each.measure(run) for key, each in REQUIREMENTS.items()}


def _on_a_vehicle(run: JudgedRun, measures: Measures) -> dict[str, Any]:
    """A requirement's figure is shown whatever has failed, also where it is then not judged."""
    figures: dict[str, Any] = dict.fromkeys(_ZERO_UNLESS_MEASURED, 0.0)
    for key, field_name in _SHOWN.items():
        if (measure := measures[key]) and (figure := most(measure.values, measure.measured)) is not None:
            figures[field_name] = figure
    return figures | {
        "least_engine_rpm": float(run["pump_rpm"].min()),
        "most_engine_rpm": float(run["pump_rpm"].max()),
        "distance_m": float(run.metres(np.abs(run.speed)).sum()),
        "pump_energy_kj": float(np.maximum(run["pump_power_kw"], 0).sum() * run.period_s),
        "fuel_l": float(run["fuel_l_h"].sum() * run.period_s / 3600),
        "rms_speed_error_kmh": rms_error_kmh(run),
        "machine_limit": descent_limit(run),
    }
