"""The outside forces on the vehicle, what the machine can do against them, and what they explain."""

import math

import numpy as np

from swashplate.common.units import Array, Value
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import PARKING_BRAKE
from swashplate.plant.vehicle.capability import Capability

from .demand import demand
from .run import RINGING_S, WINDOW_S, JudgedRun, once
from .spells import Mask, at_last, begins, last_time, peak_to_peak, recent_most, recent_sum, running_mean, summed_in

HOLDING_SHARE = 0.8  # of the engine's braking: on a descent that takes more, a controller knows that it must slow down
_JOLT_M_S2 = 0.25  # a change of the outside forces within a window that sets the body rocking
_SHAKING_S = 2.0  # the period of the slowest undulation: shaking adds nothing to the mean speed over this


@once
def outside_parking_brake(run: JudgedRun) -> Array:
    """What the driver or a lost current applies. The rest is the controller's doing."""
    if not run.operated:
        column = list(run.vehicle.plant.loads).index(PARKING_BRAKE)
        given = run.scenario.loads.at(run["time_s"])[:, column] if run.scenario.loads.values[:, column].any() else 0
    else:
        given = run["parking_switch"]
    wanted = (given > 0) | run.fault(switches.ECU_AWAY)
    return run[PARKING_BRAKE] * run.lingering(wanted, run.sheet.valves.parking_brake_s + run.period_s)


@once
def _loads(run: JudgedRun) -> dict[str, Value]:
    """A load that never changes is one number, which spares most of the work."""
    columns = {name: run[name] for name in run.vehicle.plant.loads}
    columns |= {ENGINE_DEMAND: demand(run).engine_rpm, PARKING_BRAKE: outside_parking_brake(run)}
    return {name: each if np.count_nonzero(each != each[0]) else each.item(0) for name, each in columns.items()}


def able_toward(run: JudgedRun, way: Value) -> Capability:
    loads = _loads(run)
    slope_pct = way * loads["slope_pct"] if run["slope_pct"].any() else 0.0
    return Capability(run.sheet, loads | {"slope_pct": slope_pct}, run.scenario.parameters)


@once
def able(run: JudgedRun) -> Capability:
    """The vehicle's capability in the direction of travel."""
    return able_toward(run, np.where(run.speed >= 0, 1.0, -1.0))


@once
def spare_braking_m_s2(run: JudgedRun) -> Array:
    return np.asarray(able(run).spare_braking_n(np.abs(run.speed)) / able(run).mass_kg)


@once
def downhill_m_s2(run: JudgedRun) -> Array:
    """What gravity and the resistances add to the speed."""
    return np.asarray(run.zeros - (able(run).uphill_n + able(run).resistance_n) / able(run).mass_kg)


@once
def on_a_hill(run: JudgedRun) -> Mask:
    """On a slope that is steep enough for the unbraked vehicle to roll."""
    return np.asarray(run.always & (np.abs(able(run).uphill_n) > able(run).rolling_n))


@once
def creep_kmh(run: JudgedRun) -> Array:
    """Signed: how fast leakage lets it roll downhill with the pump in neutral."""
    if not on_a_hill(run).any():
        return run.zeros
    return np.asarray(-np.sign(run["slope_pct"]) * able(run).under(**{ENGINE_DEMAND: run["pump_rpm"]}).creep_kmh)


@once
def beyond_braking(run: JudgedRun) -> Mask:
    """On a descent that came on too fast for any controller to slow down for."""
    beyond: Mask = spare_braking_m_s2(run) < 0
    if not beyond.any():
        return beyond
    unavoidable = run.never.copy()
    for first, end in np.flatnonzero(np.diff(beyond, prepend=False, append=False)).reshape(-1, 2).tolist():
        unavoidable[first:end] = np.any((run.zeros + able(run).spare_braking_n(_ideal_kmh(run, first)))[first:end] < 0)
    return unavoidable


def able_in(run: JudgedRun, sample: int) -> Capability:
    loads = {name: each[sample] if np.ndim(each) else each for name, each in able(run).loads.items()}
    return Capability(run.sheet, loads, run.scenario.parameters)


def _ideal_kmh(run: JudgedRun, last_sample: int) -> float:
    """In that sample, under a controller that brakes in full from the first sign of this steep descent."""
    first = max(int(last_time(~steep_descent(run))[last_sample]) + 1, 1)
    kmh = abs(float(run.speed[first - 1]))
    for sample in range(first, last_sample + 1):
        now = able_in(run, sample)
        spare_m_s2 = min(now.spare_braking_n(kmh) / now.mass_kg, run.sheet.vehicle.max_deceleration_m_s2)
        kmh = max(kmh - 3.6 * run.period_s * float(spare_m_s2), 0)
    return kmh


@once
def steep_descent(run: JudgedRun) -> Mask:
    """On a descent that takes nearly all of the engine's braking, or more."""
    return downhill_m_s2(run) > HOLDING_SHARE * (spare_braking_m_s2(run) + downhill_m_s2(run))


@once
def runaway_kmh(run: JudgedRun) -> Array:
    """The speed that a descent beyond the braking explains, and 0 elsewhere.

    It drives the engine up to its overspeed, and then adds the force that nothing can take.
    """
    beyond = beyond_braking(run)
    if not beyond.any():
        return run.zeros
    headroom = np.maximum(run.sheet.engine.overspeed_rpm / run["pump_rpm"], 1)
    gained_kmh = summed_in(beyond, -3.6 * run.period_s * spare_braking_m_s2(run))
    return np.asarray(beyond * (at_last(begins(beyond), np.abs(run.speed) * headroom) + gained_kmh))


def descent_limit(run: JudgedRun) -> str | None:
    beyond = beyond_braking(run)
    if not beyond.any():
        return None
    first = int(beyond.argmax())
    speed_kmh, steepest_pct = abs(run.speed[first]), np.abs(run["slope_pct"][beyond]).max()
    held_pct = able_in(run, first).steepest_descent_pct(speed_kmh)
    return (
        f"at {speed_kmh:.3g} km/h the engine holds a descent of {held_pct:.2g} %, "
        f"and one of {steepest_pct:.2g} % needs the service brake"
    )


@once
def outside_m_s2(run: JudgedRun) -> list[Array]:
    """Gravity and the resistances, each only if it changes in the run."""
    forward = able_toward(run, 1)
    return [each for force_n in (forward.uphill_n, forward.resistance_n) if np.ndim(each := force_n / forward.mass_kg)]


@once
def brakes_m_s2(run: JudgedRun) -> Array:
    """The most that the driver's brakes have given of late."""
    if not (run["service_brake_pct"].any() or outside_parking_brake(run).any()):
        return run.zeros
    return recent_most(run.zeros + able(run).brakes_n / able(run).mass_kg, run.samples(RINGING_S))


@once
def calm(run: JudgedRun) -> Mask:
    """Neither the ground, a pull nor a brake has jolted the body, and no brake is hard enough to."""
    jolts = sum((peak_to_peak(each, run.samples(WINDOW_S)) for each in outside_m_s2(run)), run.zeros)
    return run.lasted(jolts <= _JOLT_M_S2, RINGING_S) & (brakes_m_s2(run) <= _JOLT_M_S2)


@once
def shaking_m_s2(run: JudgedRun) -> Array:
    """The most that jolts explain. The body on tyres and oil is an oscillator, so each adds at most its own size."""
    if calm(run).all():
        return run.zeros
    changes = sum((np.abs(np.diff(each, prepend=each[0])) for each in outside_m_s2(run)), run.zeros)
    return np.asarray(~calm(run) * (recent_sum(changes, run.samples(RINGING_S + WINDOW_S)) + brakes_m_s2(run)))


def amplitude_kmh(run: JudgedRun, jolt_m_s2: Array) -> Array:
    """The amplitude of the body's speed oscillation after such a jolt."""
    return jolt_m_s2 * (3.6 / (2 * math.pi * run.sheet.natural_frequency_hz))


def shaking_kmh(run: JudgedRun) -> Array:
    return amplitude_kmh(run, shaking_m_s2(run))


def unshaken(run: JudgedRun, excess_kmh: Array) -> Array:
    """Outside forces rock the body about the speed that it is driven at, so while they do, the mean counts."""
    if calm(run).all():
        return excess_kmh
    return np.where(calm(run), excess_kmh, running_mean(excess_kmh, run.samples(_SHAKING_S)))
