"""The `operator` runs in which a new machine is calibrated, and then driven."""

from dataclasses import replace

from swashplate.controller.parameters.tuning import ACCEPTED_SHIFT
from swashplate.plant.families import Families
from swashplate.plant.model import TEMPERATURE
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CALIBRATE, PEDAL_SHIFTS, VALVE_SHIFTS, from_controls
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.data_sheet import WARM_C
from swashplate.plant.vehicle.life import drawn_from, held_to
from swashplate.plant.vehicle.script import DIRECTION, INCH, PEDAL, DriverScript
from swashplate.plant.vehicle.vehicle import Vehicle

from .draws import Draws
from .drive import Drive
from .faults import OPERATOR_FAULTS, injected, possible_on

EVERY = 50  # runs of the family
_OWN_ERRORS_PCT = 5.0  # of an ordinary valve, which come on top of its shift
_PEDAL_SHIFTS_PCT = {"released": (-4.0, 18.0), "pressed": (-18.0, 4.0)}
_ASKED_S, _FORWARD_S, _REVERSE_S, _DONE_S = 1.5, 8.0, 36.0, 90.0


class CalibrationDrive(Drive):
    """As the manual says: warm, empty, on level ground. Every other run has a fault."""

    def __init__(self, vehicle: Vehicle, families: Families, draws: Draws) -> None:
        super().__init__(vehicle, families, draws)
        self._first["payload_kg"] = self._ranges["payload_kg"][0]
        self._first[TEMPERATURE] = held_to(draws.uniform(WARM_C, 2 * WARM_C), self._ranges[TEMPERATURE])

    def calibrated(self, number: int) -> Scenario:
        draws, script = self._draws, DriverScript(self._sheet, self._ranges, self._first, automotive=False)
        for column in VALVE_SHIFTS:
            threshold_ma, end_ma = self._sheet.valves.of(column.partition("_")[0])
            most_pct = 100 * ACCEPTED_SHIFT - _OWN_ERRORS_PCT
            least_pct = -min(most_pct, 100 * threshold_ma / 2 / (end_ma - threshold_ma))
            self._switches[column] = switches.always_on(drawn_from((least_pct, most_pct), draws))
        for column in PEDAL_SHIFTS:
            self._switches[column] = switches.always_on(drawn_from(_PEDAL_SHIFTS_PCT[column.split("_")[1]], draws))
        self._switches[CALIBRATE] = switches.on_from(_ASKED_S, _DONE_S - _ASKED_S)
        for pedal, start_s in ((INCH, 2), (PEDAL, 4.5)):
            script.move(pedal, 100, start_s, 0.5)
            script.move(pedal, 0, start_s + 1, 0.5)
        for direction, start_s, end_s in ((1, _FORWARD_S, _REVERSE_S - 2), (-1, _REVERSE_S, _DONE_S - 2)):
            script.move(DIRECTION, direction, start_s)
            script.move(PEDAL, 100, start_s, 0.3)
            script.move(PEDAL, 0, end_s, 0.3)
        script.move(DIRECTION, 0, _DONE_S - 1)
        end_s = _DONE_S + 20
        if number % 2:  # A calibration that has failed leaves nothing fit to drive with.
            fault = draws.choice(possible_on(self._sheet, OPERATOR_FAULTS))
            self._switches |= injected(fault, draws.uniform(_FORWARD_S, 70), self._sheet, self._period_s, draws)
            end_s = _DONE_S
        else:
            script.drive(self._draw_direction(), draws.uniform(5, 30), _DONE_S + 2)
            script.move(PEDAL, 0, _DONE_S + 12, 0.3)
        scenario = from_controls("operator", self._plant, *script.table(end_s))
        return replace(scenario, parameters=self._life.parameters, switches=self._switches, noise_seed=self._noise_seed)
