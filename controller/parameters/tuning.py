"""What may be changed without training, each with its range. This one list gives the project file's `[tuning]`, the C
struct and its check, the interface sheet's table, the FMU's parameters and the campaign's draws.

Any values within the ranges go together. The campaign's `operator` runs draw from the whole of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.signal import Interval, Signal
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.vehicle.valves import COILS
from swashplate.plant.vehicle.vehicle import Vehicle

from .demand import Demand

PI_GAINS = {"pi_kp": "kp", "pi_ki_per_s": "ki_per_s"}  # and their names in the design
OF_THE_CONTROLLER_ALONE = (  # The rest needs the drive function.
    *("acceleration_m_s2", "deceleration_m_s2", "reversing_m_s2", "engine_lug_pct", "pressure_limit_bar"),
    *PI_GAINS,
)
# With a gearbox these are of first gear, and second gear has gear2_forward_speed_kmh and so on.
BY_GEAR = (*(f"{each}_speed_kmh" for each in ("forward", "reverse", "creep", "idle", "cold", "hot")), *PI_GAINS)
ACCEPTED_SHIFT = 0.25  # of a coil's span, by which its threshold and its end may differ from the data sheet's
BY_SLIP_SHARE = 0.85  # of the pressure limit, for the error of a pressure that is known only by the pump's slip
BLIND_LAUNCH_SHARE, ROUGH_STOP_SHARE = 0.7, 0.8
OIL_BAND_K = 10.0  # over which a limit for the oil's temperature comes in
# The default, the least and the most, as shares of the data sheet's limits and of the relief pressure.
_UP_SHARES, _DOWN_SHARES, _PRESSURE_SHARES = (0.9, 0.35, 0.95), (0.8, 0.4, 0.88), (0.92, 0.8, 0.94)
_MOST_KP, _KI_PER_S = 0.4, Interval(0.3, 2.0)  # With less, the speed settles too slowly; with more, it overshoots.
_HALF_PEDAL_PCT = Interval(25, 75)  # beyond these, the parabola would fall somewhere


def tunables(vehicle: Vehicle, sample_time_s: float, kp: float, ki_per_s: float) -> Tuning:
    """With the values that follow from the data sheet, and from the design of `pi`."""
    gains = (
        _tunable("pi_kp", "", "proportional gain of pi, also as the fall-back", kp, 0, max(kp, _MOST_KP)),
        _tunable(
            "pi_ki_per_s",
            "1/s",
            "integral gain of pi, also as the fall-back",
            ki_per_s,
            min(ki_per_s, _KI_PER_S.low),
            max(ki_per_s, _KI_PER_S.high),
        ),
    )
    listed = *_ramps(vehicle), *_curves(), *_speeds(vehicle, sample_time_s), *_currents(vehicle), *gains
    listed += (*_handling(vehicle), *_end_stops())
    return {each.name: each for each in listed}


def key_in_gear(name: str, gear: int) -> str:
    return f"gear{gear}_{name}" if gear > 1 and name in BY_GEAR else name


def of_all_gears(tunings: Sequence[Tuning]) -> Tuning:
    """From those of the machine in each gear."""
    keyed = ((key_in_gear(name, gear), own[name], gear) for gear, own in enumerate(tunings[1:], 2) for name in BY_GEAR)
    return tunings[0] | {
        key: replace(each, name=key, meaning=f"as {each.name}, in gear {gear}") for key, each, gear in keyed
    }


def in_gear(tuning: Tuning, gear: int) -> Tuning:
    """In the same order. That gear's values and those of first gear have changed keys."""
    swapped = {name: key_in_gear(name, gear) for name in BY_GEAR}
    swapped |= {key: name for name, key in swapped.items()}
    return {(key := swapped.get(name, name)): replace(each, name=key) for name, each in tuning.items()}


def changes_on_the_move(name: str) -> bool:
    """The ramps and the pedals' curves may. The other values change only at a standstill."""
    return name.endswith(("_m_s2", "_half_pedal_pct"))


def check_keys(tuning: Tuning, values: Mapping[str, float]) -> None:
    for name in values:
        if name not in tuning:
            raise SwashplateError(f"tuning.{name} is not a known key. {suggest(name, tuning)}")


def tuned(tuning: Tuning, values: Mapping[str, float]) -> Tuning:
    """Refuses what the C would."""
    check_keys(tuning, values)
    for name, value in values.items():
        low, high = tuning[name].valid
        if not low <= value <= high:
            limits = f"{low:g} to {high:g} {tuning[name].unit}".strip()
            raise SwashplateError(
                f"tuning.{name} = {value:g} is outside the range that is qualified. Keep it within {limits}, "
                "or see docs/guide/tuning.md for what sets that range."
            )
    return {name: replace(each, default=values.get(name, each.default)) for name, each in tuning.items()}


def values_of(tuning: Tuning) -> dict[str, float]:
    return {name: each.default or 0.0 for name, each in tuning.items()}


def _tunable(name: str, unit: str, meaning: str, value: float, low: float, high: float) -> Signal:
    """Rounded, so that the figures on the interface sheet are the very limits."""
    value, low, high = (float(f"{each:.4g}") for each in (value, low, high))
    return Signal(name, unit, meaning, Interval(low, high), value)


def _usable_acceleration(vehicle: Vehicle) -> float:
    """With no pressure sensor, a descent shows only under way, and must do so before the vehicle is too fast for it."""
    sheet = vehicle.sheet
    return (1 if sheet.sensors.pressure else BLIND_LAUNCH_SHARE) * sheet.vehicle.max_acceleration_m_s2


def _ramps_down(vehicle: Vehicle) -> list[float]:
    """The default, the least and the most. A stop overshoots its ramp more with no pressure to damp it by, and through
    a shift of the motor. The least must still stop the vehicle as soon as the safety requirements ask."""
    sheet = vehicle.sheet
    rough = not sheet.sensors.pressure or sheet.hydraulics.motor_control == "two-position"
    usual, least, most = (share * sheet.vehicle.max_deceleration_m_s2 for share in _DOWN_SHARES)
    usable = ROUGH_STOP_SHARE if rough else 1
    return [usable * usual, least, usable * most]


def _ramps(vehicle: Vehicle) -> Iterator[Signal]:
    up = _usable_acceleration(vehicle)
    yield _tunable("acceleration_m_s2", "m/s²", "acceleration ramp", *np.multiply(_UP_SHARES, up))
    yield _tunable("deceleration_m_s2", "m/s²", "deceleration ramp", *_ramps_down(vehicle))


def _handling(vehicle: Vehicle) -> Iterator[Signal]:
    down = _ramps_down(vehicle)
    by_slip = not vehicle.sheet.sensors.pressure and vehicle.sheet.swash.control == "force"
    by_slip &= vehicle.sheet.hydraulics.cutoff_bar is None
    pressures = np.multiply(_PRESSURE_SHARES, (BY_SLIP_SHARE if by_slip else 1) * vehicle.sheet.hydraulics.driving_bar)
    yield _tunable("reversing_m_s2", "m/s²", "deceleration ramp in a reversal", *down)
    yield _tunable("inching_m_s2", "m/s²", "deceleration ramp while the inch pedal is pressed", *down)
    yield _tunable(
        "engine_lug_pct", "%", "allowed engine lugging: 0 is the governor's full-load speed, 100 a stall", 6, 2, 20
    )
    yield _tunable("pressure_limit_bar", "bar", "highest pressure that the pump drives with", *pressures)
    yield _tunable("park_delay_s", "s", "delay of the parking brake after a stop on the level", 2, 0.5, 2.5)


def _curves() -> Iterator[Signal]:
    curves = {
        "work": ("share of full speed at half pedal, in work mode", 40),
        "automotive": ("share of full speed at half pedal, in automotive mode", 35),
        "engine": ("engine speed at half pedal in automotive mode: 0 is idle, 100 rated", 50),
        "inch": ("share of the speed that half of the inch pedal takes away", 50),
    }
    for name, (meaning, value) in curves.items():
        yield _tunable(f"{name}_half_pedal_pct", "%", meaning, value, *_HALF_PEDAL_PCT)


def _speeds(vehicle: Vehicle, sample_time_s: float) -> Iterator[Signal]:
    motor_rpm = Demand.of(vehicle.sheet, sample_time_s).most_motor_rpm
    top = float(f"{min(vehicle.capability.geared_speed_kmh, motor_rpm / vehicle.sheet.vehicle.rpm_per_kmh):.3g}")
    yield _tunable("forward_speed_kmh", "km/h", "forward speed at full pedal", top, top / 4, top)
    yield _tunable("reverse_speed_kmh", "km/h", "reverse speed at full pedal", 0.7 * top, top / 4, top)
    yield _tunable("creep_speed_kmh", "km/h", "speed at full pedal with the creep switch", top / 5, top / 10, top / 2)
    yield _tunable("idle_speed_kmh", "km/h", "speed limit while the engine idles", top, top / 50, top)
    yield _tunable("cold_speed_kmh", "km/h", "speed limit in cold oil", top / 2, top / 4, top)
    yield _tunable(
        "cold_oil_c", "°C", f"the cold limit holds up to this, and fades over {OIL_BAND_K:g} K above", 10, -10, 30
    )
    yield _tunable("hot_speed_kmh", "km/h", "speed limit in hot oil", top / 2, top / 4, top)
    yield _tunable(
        "hot_oil_c", "°C", f"the hot limit holds from this, and fades over {OIL_BAND_K:g} K below", 100, 80, 110
    )
    yield _tunable(
        "motor_speed_rpm", "rev/min", "limit on the motor's demanded speed", motor_rpm, motor_rpm / 4, motor_rpm
    )


def _currents(vehicle: Vehicle) -> Iterator[Signal]:
    """For any valve of the data sheet's type. The calibration routine finds those of the one that is fitted."""
    for coil in COILS:
        threshold_ma, end_ma = vehicle.sheet.valves.of(coil)
        shift_ma = ACCEPTED_SHIFT * (end_ma - threshold_ma)
        for name, value, meaning in (
            ("threshold", threshold_ma, "current at which the swash plate begins to move"),
            ("end", end_ma, "current at which the swash plate reaches its stop"),
        ):
            yield _tunable(
                f"{coil}_{name}_ma", "mA", meaning, value, max(value - shift_ma, value / 4), value + shift_ma
            )


def _end_stops() -> Iterator[Signal]:
    for pedal in ("drive", "inch"):
        yield _tunable(f"{pedal}_released_pct", "%", f"what the {pedal} pedal reads at rest", 0, -5, 20)
        yield _tunable(f"{pedal}_pressed_pct", "%", f"what the {pedal} pedal reads fully pressed", 100, 80, 105)
