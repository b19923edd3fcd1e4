"""What a vehicle's drive function does less well for want of a sensor or of a better unit."""

from swashplate.controller.parameters.tuning import BLIND_LAUNCH_SHARE, ROUGH_STOP_SHARE
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

_STEEP_PCT = 30.0


def weaker_functions(vehicle: Vehicle) -> list[str]:
    """A note for each weaker function. Empty on a machine with every sensor and proportional units."""
    sheet, sensors = vehicle.sheet, vehicle.sheet.sensors
    creep_kmh = float(vehicle.capability.under(slope_pct=_STEEP_PCT).creep_kmh)
    two_position = sheet.hydraulics.motor_control == "two-position"
    said = {
        f"With no pressure sensor, {_pressure_limit(sheet)} A descent shows only once the vehicle is under way, so the "
        f"acceleration ramp is {100 * BLIND_LAUNCH_SHARE:g} % of the usual one. If the engine's speed fails too, "
        "limp-home gives no more than creep speed, or what the engine holds on a steep descent. "
        "A motor speed stuck low may be taken for a load.": not sensors.pressure,
        "The pressure's estimate is off by about a tenth of the relief pressure. So a descent's pull is taken to be "
        "1.25 times its estimate, and the vehicle descends more slowly than the engine could hold it.": (
            not sensors.pressure
        ),
        "The pump does not hold a hill, since that needs the pressure and the direction: until the parking brake is "
        f"on, it rolls at up to {creep_kmh:.1f} km/h on {_STEEP_PCT:g} %.": not (
            sensors.pressure and sensors.direction
        ),
        "With neither pressure nor direction, a roll-back reads as a crawl. So the pump always compensates the "
        "leakage at 40 % of the full pressure, which makes the slowest crawl on the level faster.": not (
            sensors.pressure or sensors.direction
        ),
        f"The deceleration ramps are {100 * ROUGH_STOP_SHARE:g} % of the usual ones, since a stop overshoots more "
        "with no pressure sensor, or through a shift.": two_position or not sensors.pressure,
        "With a failed speed sensor, limp-home keeps to the large motor, and to 85 % of its speed.": two_position,
        f"In cold oil the motor takes up to {sheet.swash.cold_slowdown * sheet.swash.motor_stroke_time_s:g} s for a "
        "shift, and the speed dips meanwhile.": two_position,
        "There is no wear monitor: that needs a pressure sensor and a pump with position "
        "feedback.": not sheet.shows_wear,
    }
    return [text for text, applies in said.items() if applies]


def _pressure_limit(sheet: DataSheet) -> str:
    hydraulics = sheet.hydraulics
    if sheet.swash.control == "force":
        error_bar = 0.04 / sheet.load_droop_per_bar if sheet.load_droop_per_bar else hydraulics.relief_bar
        return (
            f"the pressure is limited by the pump's slip, and a valve that is 4 % off moves it by {error_bar:.0f} bar."
        )
    if hydraulics.cutoff_bar:
        return (
            f"the cut-off limits the push, at {hydraulics.cutoff_bar:g} bar, so `pressure_limit_bar` has little effect."
        )
    return f"the relief valve limits the push, at {hydraulics.relief_bar:g} bar, and heats the oil. Fit a cut-off."
