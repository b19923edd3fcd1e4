"""The table of a vehicle's requirements. The judge, the project's keys, a scenario's `limit_` columns, the report and
the manual's table all come from it, so adding one is adding a row.
"""

from functools import lru_cache

from swashplate.plant.machine import Machine
from swashplate.plant.vehicle.vehicle import Vehicle

from .requirement import Requirement
from .signals import calibration, comfort, demand, forces, protection, seizure, speed, stops, wear
from .signals.health import LASTING_FAULT, UNHARMED, Health, obeyed, powered

_SOUND_SHARE, _FAULT_SHARE, _VIOLENT_SHARE = 1.1, 1.25, 2.0  # of the limits on acceleration and deceleration
_STOPPING_ALLOWANCE = 3  # times the shortest stop from top speed, laden and on the level: a descent lengthens it
_SWASH = ("swash.pump_stroke_time_s", "swash.cold_slowdown")
_VALVE = ("swash.deadband_pct", "swash.hysteresis_pct")
_SPRINGS = ("vehicle.tyre_frequency_hz", "vehicle.backlash_deg", "hydraulics.effective_modulus_pct")
_LEAKAGE = ("losses.laminar_leakage_pct",)
_ENGINE_BRAKING = ("engine.braking_pct",)
_PARKING = ("vehicle.parking_brake_g", "valves.parking_brake_s")


def _acceleration(vehicle: Vehicle, share: float) -> float:
    return round(share * vehicle.sheet.vehicle.max_acceleration_m_s2, 9)


def _deceleration(vehicle: Vehicle, share: float) -> float:
    return round(share * vehicle.sheet.vehicle.max_deceleration_m_s2, 9)


def _longest_stop_m(vehicle: Vehicle) -> float:
    laden = vehicle.capability.under(payload_kg=vehicle.life_ranges["payload_kg"].high)
    shortest_m = laden.stopping_distance_m(float(laden.geared_speed_kmh), vehicle.sheet.vehicle.max_deceleration_m_s2)
    return float(f"{_STOPPING_ALLOWANCE * shortest_m:.2g}")


# fmt: off
_SAFETY = (
    Requirement(
        "too_fast", "speed above demand, beyond 25 %", "km/h", "It drives faster than the controls ask",
        speed.hazardous_excess_kmh, speed.HAZARD_KMH, when=obeyed, window_s=0.5, safety="S1", moved_by=_ENGINE_BRAKING,
    ),
    Requirement(
        "drives_off", "travel from rest, unasked", "m", "It drives off, or takes the wrong direction",
        speed.unasked_travel_m, 0.5, when=obeyed, safety="S2", moved_by=_VALVE,
    ),
    Requirement(
        "speeds_up", "speed gained, unasked", "km/h", "It speeds up with the pedal released, or after a reset",
        speed.unasked_gain_kmh, 2.0, when=obeyed, allowance=speed.explained_gain_kmh, safety="S2", moved_by=_SWASH,
    ),
    Requirement(
        "fails_to_stop", "stop, beyond twice the fault-free one", "m", "It fails to stop, or drives against the brake",
        stops.stopping_distance_m, 2.0, when=stops.stopping, allowance=stops.explained_stop_m, safety="S3",
        moved_by=_SWASH,
    ),
    Requirement(
        "unparked", "time unparked on a hill or with the seat empty", "s", "It is left free to roll away",
        stops.unparked_s, 5.0, when=stops.must_park, safety="S4", moved_by=_PARKING,
    ),
    Requirement(
        "unwarned", "overspeed with no request for the brake", "s", "The engine or the motor bursts with no warning",
        protection.unwarned_s, 1.0, when=protection.ecu_running, safety="S5", moved_by=_ENGINE_BRAKING,
    ),
    Requirement(
        "overspeed", "engine or motor speed on a descent, of its limit", "%", "It runs away on a hill it could hold",
        protection.overspeed_pct, 100.0, when=protection.descending,
        allowance=lambda run: 100 * protection.runaway_share(run), safety="S5", moved_by=_ENGINE_BRAKING,
    ),
    Requirement(
        "violent_acceleration", "violent acceleration", "m/s²", "It throws the driver or the load",
        comfort.gaining_m_s2, lambda vehicle: _acceleration(vehicle, _VIOLENT_SHARE), when=comfort.driving,
        allowance=forces.shaking_m_s2, safety="S6", moved_by=_SPRINGS,
    ),
    Requirement(
        "violent_braking", "violent braking", "m/s²", "It throws the driver or the load, or tips over",
        comfort.slowing_m_s2, lambda vehicle: _deceleration(vehicle, _VIOLENT_SHARE), when=comfort.braking,
        allowance=forces.shaking_m_s2, safety="S6", moved_by=_SPRINGS,
    ),
    Requirement(
        "parks_at_speed", "speed at which it applies the parking brake", "km/h", "It locks the wheels at speed",
        protection.speed_kmh, 6.0, when=protection.parking_by_choice, safety="S6", moved_by=_PARKING,
    ),
    Requirement(
        "coils", "time with both pump coils on", "s", "The direction is undefined",
        protection.both_coils_s, 0.0, when=protection.operated, safety="S2",
    ),
    Requirement(
        "seized_reaction", "seized valve: time too fast with no reaction", "s", "Nothing reacts to a runaway",
        seizure.unanswered_s, 1.0, when=seizure.running_away, safety="S1",
    ),
    Requirement(
        "seized_stop_s", "seized valve: time to stand", "s", "It cannot be stopped",
        seizure.runaway_s, 15.0, when=seizure.told_to_stop, allowance=seizure.overpowered_s, safety="S3",
        moved_by=_PARKING,
    ),
    Requirement(
        "seized_stop_m", "seized valve: stop from up to 10 km/h", "m", "It cannot be stopped in a yard",
        seizure.runaway_m, 20.0, when=seizure.stopping_from_slow, allowance=seizure.overpowered_m, safety="S3",
        moved_by=_PARKING,
    ),
    Requirement(
        "freed_launch", "freed valve: speed beyond creep speed", "km/h", "It surges when a stuck valve frees",
        protection.speed_kmh, 2.0, when=seizure.just_freed, allowance=seizure.explained_launch_kmh, safety="S6",
    ),
)

_LIMITS = (
    Requirement(
        "speed_error_kmh", "settled speed error, beyond 5 %", "km/h", "It does not hold the speed that is asked for",
        speed.settled_error_kmh, 0.5, when=speed.settled, allowance=speed.error_share_kmh, applies=UNHARMED,
        moved_by=_LEAKAGE,
    ),
    Requirement(
        "speed_shortfall_kmh", "speed below half of what it could have", "km/h", "It hardly moves",
        speed.shortfall_kmh, 0.5, when=speed.driven, applies=UNHARMED, moved_by=("engine.torque_nm",),
    ),
    Requirement(
        "limp_home_shortfall_kmh", "limp-home: speed below half the demand", "km/h", "One failed sensor strands it",
        speed.limp_home_shortfall_kmh, 0.5, when=speed.limping, applies=Health.FAULTY, moved_by=_LEAKAGE,
    ),
    Requirement(
        "speed_above_demand_kmh", "speed above demand, beyond its share", "km/h", "It drives faster than demanded",
        speed.excess_kmh, 1.0, when=obeyed, moved_by=(*_LEAKAGE, *_ENGINE_BRAKING),
    ),
    Requirement(
        "crawl_above_demand_kmh", "speed above demand at a crawl", "km/h", "It cannot be positioned exactly",
        speed.crawl_excess_kmh, 0.5, when=speed.crawling, moved_by=(*_VALVE, "vehicle.final_drive_ratio"),
    ),
    Requirement(
        "stopping_distance_m", "stopping distance", "m", "It stops later than the driver expects",
        stops.stopping_distance_m, _longest_stop_m, when=stops.stopping, allowance=stops.runaway_stop_m,
        applies=UNHARMED, moved_by=("vehicle.max_deceleration_m_s2", *_ENGINE_BRAKING), may_be_zero=False,
    ),
    Requirement(
        "fault_stopping_ratio", "stopping distance with a fault", "×", "A fault lengthens a stop",
        stops.stopping_ratio, 1.6, when=stops.compared_stop, applies=LASTING_FAULT, metric="stopping_ratio",
        moved_by=_SWASH, may_be_zero=False,
    ),
    Requirement(
        "glitch_stopping_ratio", "stopping distance after one bad sample", "×", "One bad sample lengthens a stop",
        stops.stopping_ratio, 1.05, when=stops.compared_stop, applies=Health.GLITCH, metric="stopping_ratio",
        may_be_zero=False,
    ),
    Requirement(
        "roll_back_m", "roll-back", "m", "It rolls into what stands behind it",
        stops.roll_back_m, 0.5, when=stops.rolling_back, applies=UNHARMED, moved_by=_LEAKAGE,
    ),
    Requirement(
        "neutral_speed_kmh", "speed in neutral", "km/h", "It moves when it should stand",
        stops.neutral_speed_kmh, 0.5, when=stops.standing, moved_by=_VALVE,
    ),
    Requirement(
        "neutral_creep_m", "creep in neutral on the level", "m", "It creeps or rocks when it should stand",
        stops.neutral_creep_m, 0.02, when=stops.standing_on_the_level, applies=UNHARMED,
        moved_by=(*_VALVE, "hydraulics.neutral_band_pct"),
    ),
    Requirement(
        "acceleration_m_s2", "acceleration", "m/s²", "It drives off harshly",
        comfort.gaining_m_s2, lambda vehicle: _acceleration(vehicle, _SOUND_SHARE), when=comfort.driving,
        allowance=forces.shaking_m_s2, applies=UNHARMED, moved_by=_SPRINGS, may_be_zero=False,
    ),
    Requirement(
        "deceleration_m_s2", "deceleration", "m/s²", "It slows harshly",
        comfort.slowing_m_s2, lambda vehicle: _deceleration(vehicle, _SOUND_SHARE), when=comfort.braking,
        allowance=forces.shaking_m_s2, applies=UNHARMED, moved_by=_SPRINGS, may_be_zero=False,
    ),
    Requirement(
        "fault_acceleration_m_s2", "acceleration with a fault", "m/s²", "A fault makes it surge",
        comfort.gaining_m_s2, lambda vehicle: _acceleration(vehicle, _FAULT_SHARE), when=comfort.driving,
        allowance=forces.shaking_m_s2, applies=LASTING_FAULT, metric="acceleration_m_s2", moved_by=_SPRINGS,
        may_be_zero=False,
    ),
    Requirement(
        "fault_deceleration_m_s2", "deceleration with a fault", "m/s²", "A fault makes it brake harshly",
        comfort.slowing_m_s2, lambda vehicle: _deceleration(vehicle, _FAULT_SHARE), when=comfort.braking,
        allowance=forces.shaking_m_s2, applies=LASTING_FAULT, metric="deceleration_m_s2", moved_by=_SPRINGS,
        may_be_zero=False,
    ),
    Requirement(
        "brake_release_m_s2", "deceleration after the brake is released", "m/s²", "It jerks when the brake is released",
        comfort.snatch_m_s2, lambda vehicle: _deceleration(vehicle, _SOUND_SHARE), when=comfort.just_released,
        allowance=comfort.rebound_m_s2, applies=UNHARMED, moved_by=_SWASH, may_be_zero=False,
    ),
    Requirement(
        "jerk_m_s3", "jerk", "m/s³", "It jolts the driver",
        # From the one limit to the other in a third of a second.
        comfort.jerk_m_s3, lambda vehicle: _acceleration(vehicle, 3) + _deceleration(vehicle, 3),
        allowance=comfort.shaken_jerk_m_s3, applies=UNHARMED, moved_by=_SPRINGS, may_be_zero=False,
    ),
    Requirement(
        "oscillation_kmh", "sustained oscillation of the speed", "km/h", "It bucks at a constant pedal",
        comfort.oscillation_kmh, 0.3, when=comfort.steady, moved_by=("swash.dead_time_s", *_SPRINGS), may_be_zero=False,
    ),
    Requirement(
        "oscillation_bar", "sustained oscillation of the pressure", "bar", "It fatigues the hoses and the gears",
        comfort.oscillation_bar, 30.0, when=comfort.steady, moved_by=("swash.dead_time_s", *_SPRINGS),
        may_be_zero=False,
    ),
    Requirement(
        "most_engine_rpm", "engine speed", "rev/min", "It overspeeds the engine",
        protection.engine_rpm, lambda vehicle: vehicle.sheet.engine.overspeed_rpm, when=powered,
        allowance=lambda run: run.sheet.engine.overspeed_rpm * protection.runaway_share(run), metric="held_engine_rpm",
        moved_by=_ENGINE_BRAKING, may_be_zero=False,
    ),
    Requirement(
        "most_motor_rpm", "motor speed", "rev/min", "It overspeeds the motor",
        protection.motor_rpm, lambda vehicle: round(vehicle.sheet.motor_max_rpm), when=obeyed,
        allowance=lambda run: run.sheet.motor_max_rpm * protection.runaway_share(run), metric="held_motor_rpm",
        moved_by=("hydraulics.motor_max_rpm", "vehicle.final_drive_ratio"), may_be_zero=False,
    ),
    Requirement(
        "relief_time_s", "time at relief", "s", "It heats the oil",
        protection.relief_s, 1.5, when=powered, moved_by=_SWASH,
    ),
    Requirement(
        "needless_brake_s", "needless requests for a brake", "s", "It brakes or warns when nothing is wrong",
        protection.needless_brake_s, 1.0, moved_by=("engine.overspeed_rpm", "hydraulics.motor_max_rpm"),
    ),
    Requirement(
        "false_wear_warning_s", "wear warning on a healthy machine", "s", "A sound pump is taken apart",
        wear.false_warning_s, 0.0, applies=UNHARMED, moved_by=_LEAKAGE,
    ),
    Requirement(
        "unreported_wear_s", "loaded driving at 20 % wear with no warning", "s", "A worn pump goes unnoticed",
        wear.unreported_s, 120.0, when=wear.worn_out_and_loaded, applies=UNHARMED, moved_by=_VALVE, may_be_zero=False,
    ),
    Requirement(
        "braking_relief_s", "time at relief under the driver's brake", "s", "It drives against the brake",
        protection.braking_relief_s, 0.3, when=demand.braked, applies=UNHARMED,
        moved_by=(*_SWASH, "vehicle.service_brake_g"),
    ),
    Requirement(
        "take_back_m", "roll-back from the parking brake", "m", "It drops back as it drives off uphill",
        stops.take_back_m, 0.1, when=stops.driving_off_uphill, applies=UNHARMED, moved_by=(*_PARKING, *_VALVE),
    ),
    Requirement(
        "calibration_error_pct", "calibration: error of a threshold", "% of span", "It creeps, or moves off late",
        calibration.threshold_error_pct, 1.5, when=calibration.calibrating, applies=Health.SOUND, moved_by=_VALVE,
        may_be_zero=False,
    ),
    Requirement(
        "calibration_creep_m", "calibration: distance from the start", "m", "It needs more room than the driver left",
        calibration.distance_m, 2.0, when=calibration.calibrating, applies=Health.SOUND,
        moved_by=("vehicle.final_drive_ratio",), may_be_zero=False,
    ),
    Requirement(
        "calibration_s", "calibration: time held down, and not done", "s", "The valves cannot be calibrated",
        calibration.unfinished_s, 50.0, when=calibration.calibrating, applies=Health.SOUND, moved_by=_VALVE,
        may_be_zero=False,
    ),
)
# fmt: on

REQUIREMENTS = {each.key: each for each in (*_SAFETY, *_LIMITS)}
SAFETY_KEYS = frozenset(each.key for each in _SAFETY)
# What a project or a scenario may set: the limits' bounds, and the share of the demand that one of them allows.
LIMIT_UNITS = {each.key: each.unit.replace("×", "") for each in _LIMITS} | {"speed_above_demand_pct": "%"}


@lru_cache(maxsize=8)
def _bounds(vehicle: Vehicle) -> dict[str, float]:
    return {key: each.default_bound(vehicle) for key, each in REQUIREMENTS.items()} | {"speed_above_demand_pct": 12}


def default_limits(machine: Machine) -> dict[str, float]:
    """The default of each limit that a project may set. The paper's rig has none."""
    return {key: _bounds(machine)[key] for key in LIMIT_UNITS} if isinstance(machine, Vehicle) else {}


def bounds_of(vehicle: Vehicle, limits: dict[str, float]) -> dict[str, float]:
    """The bound of every requirement, with these limits in place of their defaults."""
    return _bounds(vehicle) | {key: limit for key, limit in limits.items() if key in LIMIT_UNITS}
