"""The duty cycles that are written in the operator's controls. Their loads follow from the machine."""

import numpy as np

from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.controls import PARKING_BRAKE, SERVICE_BRAKE, from_controls
from swashplate.plant.scenarios.scenario import Scenario

from .capability import Capability
from .duty import Duty
from .ordinary import GRADEABILITY_KMH
from .script import DIRECTION, INCH, PEDAL, DriverScript

_PILE_SHARE = 1.2  # of the pull at the relief pressure, so that the pile stops the vehicle
_LIFT_SHARE, _BUCKET_SHARE = 0.25, 0.2  # of the engine's peak torque, and of the empty mass
_ROAD_HILL_PCT, _JUNCTION_HILL_PCT = 4.0, 12.0


def operated_cycles(duty: Duty, conditions: Conditions) -> dict[str, Scenario]:
    cycles = {}
    first = duty.plant.named_loads(duty.plant.load_values(conditions.nominal_loads))
    for name, write, automotive in (("y-cycle", _y_cycle, False), ("road", _road, True)):
        script = DriverScript(duty.sheet, conditions.life_ranges, first, automotive)
        times, columns = script.table(write(script, Capability(duty.sheet, first)))
        for load in columns.keys() & conditions.life_ranges.keys():
            columns[load] = np.clip(columns[load], *conditions.life_ranges[load])
        cycles[name] = from_controls(name, duty.plant, times, columns)
    return cycles


def _y_cycle(script: DriverScript, able: Capability) -> float:
    """A loader in work mode: into the pile, back, up to the lorry while it lifts, and back. Returns the duration."""
    sheet = able.sheet
    pile_kn = _PILE_SHARE * sheet.traction_n(sheet.hydraulics.motor_max_cc) / 1000
    script.drive(1, 55, start_s=1)
    script.move("drawbar_kn", pile_kn, 7, 3)
    script.move("payload_kg", script["payload_kg"] + _BUCKET_SHARE * sheet.vehicle.mass_kg, 10, 2)
    script.move(PEDAL, 0, 12, 0.3)
    script.move("drawbar_kn", 0, 12.5, 1)
    script.drive(-1, 70, start_s=13.5)
    script.drive(1, 55, start_s=19)  # on the move
    script.move("working_hydraulics_pct", 100 * _LIFT_SHARE, 22, 1)
    script.move(INCH, 70, 26, 1)
    script.move(SERVICE_BRAKE, 30, 29, 0.3)
    script.move(PEDAL, 0, 29, 0.3)
    script.move(INCH, 0, 30, 0.3)
    script.move("working_hydraulics_pct", 0, 30, 0.5)
    script.move("payload_kg", able.loads["payload_kg"], 31, 2)
    script.move(SERVICE_BRAKE, 0, 33, 0.3)
    script.drive(-1, 70, start_s=33.5)
    script.move(PEDAL, 0, 39, 0.3)
    script.move(DIRECTION, 0, 44)
    return 46


def _road(script: DriverScript, able: Capability) -> float:
    """In automotive mode: cruising over a rise, braking for a junction on a hill, away again, and parking."""
    fastest = able.under(**{ENGINE_DEMAND: able.sheet.engine.rated_rpm})
    rise_pct = min(_ROAD_HILL_PCT, 0.5 * fastest.steepest_descent_pct(float(fastest.geared_speed_kmh)))
    idling = able.under(**{ENGINE_DEMAND: able.sheet.engine.speed_rpm[0]})
    hill_pct = min(_JUNCTION_HILL_PCT, 0.5 * idling.steepest_climb_pct(GRADEABILITY_KMH))
    script.drive(1, 90, start_s=1, duration_s=2)
    script.move("cruise", 1, 16)
    script.move(PEDAL, 0, 17, 0.5)
    script.move("slope_pct", rise_pct, 20, 3)
    script.move("slope_pct", -rise_pct, 26, 5)
    script.move("slope_pct", 0, 33, 3)
    script.move(SERVICE_BRAKE, 50, 38, 0.5)
    script.move("cruise", 0, 39)
    script.move("slope_pct", hill_pct, 38.5, 2)
    script.move(SERVICE_BRAKE, 0, 48, 0.3)
    script.drive(1, 60, start_s=49, duration_s=1)
    script.move("slope_pct", 0, 55, 3)
    script.move(PEDAL, 0, 60, 0.5)
    script.move(DIRECTION, 0, 69)
    script.move(PARKING_BRAKE, 1, 70)
    return 72
