"""How real machines differ from their data sheets, and what they meet in their lives. All are engineering estimates."""

from collections.abc import Mapping

from swashplate.common.signal import Interval
from swashplate.plant.model import ENGINE_DEMAND, TEMPERATURE, Plant

from .capability import Capability
from .data_sheet import WARM_C, DataSheet

# By the keys of the project file. `mass` is a factor on mass_kg; a payload comes on top of it.
MACHINE_RANGES: Mapping[str, Interval] = {
    "hydraulics.effective_modulus_pct": Interval(30, 100),
    "hydraulics.breakaway_pct": Interval(5, 15),
    "vehicle.tyre_frequency_hz": Interval(2, 6),
    "vehicle.backlash_deg": Interval(0, 2),
    "swash.threshold_error_pct": Interval(-2, 2),
    "swash.centre_error_pct": Interval(-2, 2),
    "swash.forward_gain_error_pct": Interval(-5, 5),
    "swash.reverse_gain_error_pct": Interval(-5, 5),
    "swash.hysteresis_pct": Interval(0, 4),
    "swash.dead_time_s": Interval(0, 0.05),
    "swash.cold_slowdown": Interval(1, 3),
    "swash.pushback_pct": Interval(0, 4),
    "sensors.speed_filter_s": Interval(0, 0.05),
    "sensors.engine_speed_delay_s": Interval(0, 0.04),
    "sensors.pressure_offset_bar": Interval(-10, 10),
    "engine.turbo_lag_s": Interval(0.5, 2),
    "mass": Interval(0.6, 1),
}
# Of components that only some machines have: as shares of the described value, and within what the key accepts.
_COMPONENT_SHARES = {
    "engine.governor_reset_s": (Interval(0.7, 1.5), Interval(0.1, 10)),
    "swash.load_droop_pct": (Interval(0.85, 1.15), Interval(0, 60)),
}
UNDULATION_PCT, UNDULATION_HZ = 8.0, Interval(0.5, 2.0)
_PAYLOAD_SHARE, _WORKING_HYDRAULICS_PCT = 0.5, 60.0
HOTTEST_C = 90.0
_COLD_DRAG_SHARE = 0.6  # of the unboosted torque: a machine whose pump takes more must first be warmed up
GRADEABILITY_KMH = 1.0  # the crawl at which the steepest climb is stated
_SLIPPERY_GRIP = 0.4
STEEPEST_CYCLE_PCT = 35


def machine_ranges(plant: Plant) -> dict[str, Interval]:
    """Widened to take in the machine as it is described."""
    own = plant.parameters
    ranges = {name: Interval(min(low, own[name]), max(high, own[name])) for name, (low, high) in MACHINE_RANGES.items()}
    return ranges | {
        name: Interval(max(low * own[name], least), min(high * own[name], most))
        for name, ((low, high), (least, most)) in _COMPONENT_SHARES.items()
        if name in own
    }


def life_ranges(sheet: DataSheet, plant: Plant) -> dict[str, Interval]:
    """Of the ratio and the loads. A run draws less where the machine, as drawn, can do less."""
    nominal = Capability(sheet, plant.named_loads(plant.load_values({})))
    usual_c, coldest_c = sheet.oil.temperature_c, plant.loads[TEMPERATURE].valid.low
    coldest_c = round(nominal.coldest_oil_c(_COLD_DRAG_SHARE, coldest_c, min(usual_c, WARM_C)))
    return {
        "ratio": Interval.either_way(round(plant.actuators.top_ratio, 3)),
        ENGINE_DEMAND: plant.loads[ENGINE_DEMAND].valid,
        "slope_pct": Interval.either_way(max(round(nominal.steepest_climb_pct(GRADEABILITY_KMH)), STEEPEST_CYCLE_PCT)),
        "drawbar_kn": Interval(0, float(f"{2 * sheet.traction_n(sheet.hydraulics.motor_max_cc) / 1000:.3g}")),
        TEMPERATURE: Interval(min(coldest_c, usual_c), max(HOTTEST_C, usual_c)),
        "service_brake_pct": Interval(0, 100),
        "parking_brake": Interval(0, 1),
        "payload_kg": Interval(0, _PAYLOAD_SHARE * sheet.vehicle.mass_kg),
        "working_hydraulics_pct": Interval(0, _WORKING_HYDRAULICS_PCT),
        "grip": Interval(min(_SLIPPERY_GRIP, sheet.vehicle.grip), sheet.vehicle.grip),
    }
