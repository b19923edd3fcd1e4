"""Whether a stall is the controller's, or a limit of the machine."""

from collections.abc import Callable

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.run import AnyController
from swashplate.controller.loop.trace import Trace
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.data_sheet import Engine
from swashplate.plant.vehicle.vehicle import Vehicle

from .rescue import rescued
from .signals.health import seizures

_SUDDEN_LOADS = ("service_brake_pct", "parking_brake", "working_hydraulics_pct", "drawbar_kn", "slope_pct")
_SUDDEN_S = 3.0
_LEAST_SAG_SHARE = 0.01  # of rated speed: what a governor with no droop lets go by


def _set_rpm(trace: Trace) -> Array:
    """The lever's, and in automotive mode what the engine was sent."""
    if "automotive" not in trace.columns:
        return trace[ENGINE_DEMAND]
    return np.where(trace["automotive"] > 0, trace["engine_request_rpm"], trace["engine_lever_rpm"])


def first_sign(trace: Trace, engine: Engine) -> int:
    """The sample from which the engine stayed below its governor's droop, and below its peak torque."""
    sagging = trace["pump_rpm"] < _set_rpm(trace) - max(engine.droop_rpm, _LEAST_SAG_SHARE * engine.rated_rpm)
    lugged = trace["pump_rpm"] < engine.peak_torque_rpm
    return len(trace) - int(np.argmin((sagging & lugged)[::-1]))


def why_unavoidable(
    trace: Trace, scenario: Scenario, loop: ClosedLoop, same_controller: Callable[[], AnyController]
) -> str | None:
    """The machine's stalls are those that still happen when the pump is sent to neutral at the first sign.

    In eco mode a stall is the machine's only if the same run without eco mode has such a stall too.
    """
    assert isinstance(loop.machine, Vehicle)
    if not trace.stalled:
        return None
    sign = first_sign(trace, loop.machine.sheet.engine)
    seized = [name for name in seizures(loop.machine.sheet) if scenario.switch(name, trace["time_s"]).any()]
    if seized and _stalled_by_seizure(trace, scenario, loop, same_controller, seized, sign):
        return "with its swash plates stuck, nothing can take the load off the engine"
    if switches.ECO in scenario.switches:
        plain = scenario.without(switches.ECO)
        return why_unavoidable(loop.run(same_controller(), plain), plain, loop, same_controller)
    cause = _cause(trace, scenario, before=max(sign - round(_SUDDEN_S / loop.sample_time_s), 0))
    if cause is None:
        return None
    return cause if rescued(trace, scenario, loop, sign, until_s=trace["time_s"][-1] + _SUDDEN_S).stalled else None


def _stalled_by_seizure(
    trace: Trace,
    scenario: Scenario,
    loop: ClosedLoop,
    same_controller: Callable[[], AnyController],
    seized: list[str],
    sign: int,
) -> bool:
    """Stuck in the second before the first sign; or later, in a run that would not have stalled without that."""
    time_s = trace["time_s"]
    before_s = time_s[: sign + 1][-round(1 / loop.sample_time_s) :]
    if any(scenario.switch(name, before_s).any() for name in seized):
        return True
    later = [name for name in seized if scenario.switch(name, time_s[sign:]).any()]
    return bool(later) and not loop.run(same_controller(), scenario.without(*later)).stalled


def _cause(trace: Trace, scenario: Scenario, before: int) -> str | None:
    if scenario.switch(switches.ECU_AWAY, trace["time_s"][before:]).any():
        return "while the ECU is away, the parking brake stalls the engine before the swash plates can move"
    against = {name: trace[name][before:] for name in _SUDDEN_LOADS}
    if scenario.controls:  # Only the driver's own parking brake is an outside load.
        against["parking_brake"] = trace["parking_switch"][before:]
    else:
        against["parking_brake"] = against["parking_brake"] * (trace["parking_brake_request"][before:].max() == 0)
    against["slope_pct"] = against["slope_pct"] * np.sign(trace["speed_kmh"][before:].sum())
    risen = {name: load.max() for name, load in against.items() if load.max() > load[0]}
    if not risen:
        return None
    loads = " and ".join(f"{name} of {most:.3g}" for name, most in risen.items())
    return (
        f"with the set-point at {_set_rpm(trace)[-1]:.0f} rev/min, {loads} stalls the engine "
        "before the swash plates can move"
    )
