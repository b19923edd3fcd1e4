"""The short drives that the test vectors record. They start at key-on, since a production build starts no other way."""

from dataclasses import replace

import numpy as np

from swashplate.plant.families import Families
from swashplate.plant.scenarios.controls import SERVICE_BRAKE, from_controls
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.switches import ECO, LINK, POWER_LOSS, always_on, on_from
from swashplate.plant.vehicle.script import INCH, DriverScript
from swashplate.plant.vehicle.vehicle import Vehicle

_BAD_SENSOR_S, _LOST_LINK_S, _END_S = 12.0, 13.0, 15.0
_BAD_PEDAL_S, _CONTROLS_END_S = 11.0, 12.0


def key_on_drive(families: Families, sample_time_s: float) -> Scenario:
    """Neutral until it is armed, a step, a ramp, a step down, a failed sensor, and then a lost link."""
    lowest, highest = families.conditions.ratio
    armed_s = max(1.0, 5 * sample_time_s)
    times = np.array([0, 1e-6, armed_s, armed_s, 6, 9, 10, 10, _END_S])
    ratios = highest * np.array([0, 0, 0, 0.2, 0.2, 0.7, 0.7, 0.4, 0.4])
    ratios[0] = max(lowest, 0)  # for the first equilibrium: the paper's plant has none at a standstill
    loads = np.tile(families.nominal_loads(), (len(times), 1))
    scenario = families.machine.as_driven("key-on", times, ratios, loads)
    switches = {
        POWER_LOSS: on_from(0, lasting_s=sample_time_s / 2),
        ECO: always_on(),
        "fault_nan": on_from(_BAD_SENSOR_S),
        LINK: on_from(_LOST_LINK_S),
    }
    return replace(scenario, switches=switches)


def key_on_with_controls(vehicle: Vehicle, families: Families, sample_time_s: float) -> Scenario:
    """Off the parking brake, cruising, inching, reversing on the move, braking, and then a failed pedal."""
    loads = vehicle.plant.named_loads(families.nominal_loads())
    script = DriverScript(vehicle.sheet, families.conditions.life_ranges, loads, automotive=False)
    script.drive(1, 60, start_s=max(0.8, 6 * sample_time_s))
    script.move("cruise", 1, 4)
    script.move("automotive", 1, 4.5)
    script.move(INCH, 50, 5, 0.3)
    script.move(INCH, 0, 5.6)
    script.drive(-1, 80, start_s=6)
    script.move(SERVICE_BRAKE, 60, 10, 0.2)
    scenario = from_controls("key-on", vehicle.plant, *script.table(_CONTROLS_END_S))
    return replace(scenario, switches={ECO: always_on(), "fault_drive_pedal_nan": on_from(_BAD_PEDAL_S)})
