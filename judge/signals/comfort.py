"""Acceleration, jerk and oscillation."""

import numpy as np
from scipy.ndimage import shift

from swashplate.common.units import Array
from swashplate.plant.scenarios.controls import PARKING_BRAKE
from swashplate.plant.vehicle.data_sheet import GRAVITY

from .demand import braked, demand
from .forces import able, beyond_braking, outside_m_s2, outside_parking_brake, shaking_m_s2
from .health import obeyed, powered
from .protection import last_resort
from .run import RINGING_S, STANDING_KMH, WINDOW_S, JudgedRun, once
from .spells import Mask, at_last, begins, earlier, peak_to_peak, recent_sum, running_mean

_JERK_WINDOW_S = 0.25
_OSCILLATION_WINDOWS_S, _WINDOWS = (2.0, 5.0), 3  # the longer finds what is too slow for the shorter
_STEADY_SHARE = 0.005  # of the largest demand, of rated speed or of peak torque, within a window
_STEADY_M_S2 = 0.02  # of the outside forces, within a window
_SPINNING_KMH = 0.2  # as a mean over a window: more than backlash and the tyres' twist explain
_UNDER_WAY_KMH = 2.0  # from the first window to the last: a long ramp has its corners, and is no oscillation
_TURNING_POINTS = 4


@once
def gaining_m_s2(run: JudgedRun) -> Array:
    """Away from a standstill. A window that holds a reversal counts as slowing down."""
    before = earlier(run.speed, run.samples(WINDOW_S))
    direction = np.where(np.abs(before) > STANDING_KMH, np.sign(before), np.sign(run.speed))
    return np.asarray(direction * run.rate(run.speed, WINDOW_S) / 3.6)


def slowing_m_s2(run: JudgedRun) -> Array:
    return -gaining_m_s2(run)


@once
def _gives_power(run: JudgedRun) -> Mask:
    return recent_sum(run["motor_power_kw"], run.samples(WINDOW_S)) > 0


@once
def driving(run: JudgedRun) -> Mask:
    """While the transmission drives, and the valves obey."""
    return _gives_power(run) & obeyed(run)


@once
def braking(run: JudgedRun) -> Mask:
    """While the transmission, or a parking brake that the controller chose to apply, brakes."""
    parking = run.lingering(run[PARKING_BRAKE] > outside_parking_brake(run), WINDOW_S)
    return (~_gives_power(run) | parking) & powered(run) & ~(parking & last_resort(run))


@once
def _released(run: JudgedRun) -> Mask:
    return begins(~braked(run))


def just_released(run: JudgedRun) -> Mask:
    """For 2 s after the driver's brake, while the controls ask to drive on and the transmission brakes."""
    if not braked(run).any():
        return run.never
    driving_on = run.lasted(~braked(run) & (demand(run).least * run.speed > 0), _JERK_WINDOW_S + run.period_s)
    braking_now = recent_sum(run["motor_power_kw"], run.samples(_JERK_WINDOW_S)) < 0
    return run.lingering(_released(run), RINGING_S) & driving_on & braking_now


def snatch_m_s2(run: JudgedRun) -> Array:
    """Over a window so short that the brake has no part in it."""
    return np.asarray(-np.sign(run.speed) * run.rate(run.speed, _JERK_WINDOW_S) / 3.6)


def rebound_m_s2(run: JudgedRun) -> Array:
    """Oil and tyres give back the force that they held against the brake as it let go, and a hill adds its own."""
    force_n = run.sheet.traction_n(1.0) * run["motor_cc"] * run["pressure_bar"] / run.sheet.hydraulics.relief_bar
    held_m_s2 = np.maximum(np.sign(run.speed) * force_n - able(run).rolling_n, 0) / able(run).mass_kg
    return np.asarray(at_last(_released(run), held_m_s2) + np.maximum(able(run).uphill_n / able(run).mass_kg, 0))


def jerk_m_s3(run: JudgedRun) -> Array:
    """Its window need not be a whole number of samples."""
    window = round(_JERK_WINDOW_S / run.period_s, 6)
    before, long_before = (
        shift(run.speed, each, mode="nearest") if each % 1 else earlier(run.speed, int(each))
        for each in (window, 2 * window)
    )
    return np.asarray(np.abs(run.speed - 2 * before + long_before) / (3.6 * _JERK_WINDOW_S**2))


def shaken_jerk_m_s3(run: JudgedRun) -> Array:
    """Within the window, what a jolt explains may turn into its opposite. A parking brake that was the last resort
    adds its own force."""
    parking_m_s2 = last_resort(run) * (run.sheet.vehicle.parking_brake_g * GRAVITY)
    return np.asarray((2 * shaking_m_s2(run) + parking_m_s2) / _JERK_WINDOW_S)


@once
def steady(run: JudgedRun) -> Mask:
    """After 2 s of steady demand and load, with wheels that grip.

    A spinning wheel sticks and slips under a constant command.
    """
    size, meant = run.samples(_OSCILLATION_WINDOWS_S[0]), demand(run).meant
    forcing = [
        (meant, _STEADY_SHARE * np.abs(meant).max()),
        (
            run["engine_lever_rpm"] if run.operated else demand(run).engine_rpm,
            _STEADY_SHARE * run.sheet.engine.rated_rpm,
        ),
        (run["automotive"] if run.operated else run.zeros, _STEADY_SHARE),  # The mode sets the engine's speed too.
        (run["working_hydraulics_pct"], _STEADY_SHARE * 100),
        *((each, _STEADY_M_S2) for each in outside_m_s2(run)),
    ]
    slip_kmh = running_mean(run["motor_rpm"] / run.sheet.vehicle.rpm_per_kmh - run.speed, size)
    still = (np.abs(slip_kmh) < _SPINNING_KMH) & ~beyond_braking(run) & powered(run)
    still[:size] = False
    for values, tolerance in forcing:
        if np.ptp(values) > tolerance:
            still &= peak_to_peak(values, size) <= tolerance
    return still


def _oscillation(run: JudgedRun, column: str, limit: float) -> Array:
    """The least peak to peak, less its trend, of three steady windows in a row. NaN where there are none."""
    found = np.full(len(run.speed), np.nan)
    for size in map(run.samples, _OSCILLATION_WINDOWS_S):
        count = len(found) // size
        if count < _WINDOWS or size < 3:
            continue
        first = len(found) - count * size
        judged = np.correlate(steady(run)[first:].reshape(count, size).all(axis=1), np.ones(_WINDOWS)) == _WINDOWS
        if not judged.any():
            continue
        windows, line = run[column][first:].reshape(count, size), np.arange(size) - (size - 1) / 2
        swings = np.ptp(windows - np.outer(windows @ line / (line @ line), line), axis=1).tolist()
        speeds = run.speed[first:].reshape(count, size).mean(axis=1).tolist()
        for place in np.flatnonzero(judged).tolist():
            means, lasting = speeds[place : place + _WINDOWS], min(swings[place : place + _WINDOWS])
            # A speed that goes up and down is itself an oscillation, and is judged as the speed's.
            if (abs(means[-1] - means[0]) if column == "speed_kmh" else max(means) - min(means)) > _UNDER_WAY_KMH:
                continue
            span = slice(first + place * size, first + (place + _WINDOWS) * size)
            if lasting > limit / 2 and _turning_points(run[column][span], lasting / 2) < _TURNING_POINTS:
                lasting = 0.0
            found[span] = np.fmax(found[span], lasting)
    return found


def _turning_points(values: Array, least_swing: float) -> int:
    """Less the trend. The ends count, so one rise and fall has three."""
    line = np.linspace(-1, 1, len(values))
    levels = (values - line * (values @ line / (line @ line))).tolist()
    count, way, low, high = 1, 0, levels[0], levels[0]
    for level in levels:
        low, high = min(low, level), max(high, level)
        if way <= 0 and level - low > least_swing:
            count, way, high = count + 1, 1, level
        elif way >= 0 and high - level > least_swing:
            count, way, low = count + 1, -1, level
    return count


@once
def oscillation_kmh(run: JudgedRun) -> Array:
    return _oscillation(run, "speed_kmh", run.limits["oscillation_kmh"])


@once
def oscillation_bar(run: JudgedRun) -> Array:
    return _oscillation(run, "pressure_bar", run.limits["oscillation_bar"])
