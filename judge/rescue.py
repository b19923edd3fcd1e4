"""A run played again, with the pump sent to neutral from one sample on. What still happens then is the machine's."""

from dataclasses import replace

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.run import Recording
from swashplate.controller.loop.trace import Trace
from swashplate.plant.drive_signals import Currents, DriveOutputs
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import SERVICE_BRAKE
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Command
from swashplate.plant.simulate.piecewise import sample_times
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

_FIRM_BRAKE_PCT = 25  # Under less, cutting the currents would brake far harder than the driver means to.


def rescued(
    trace: Trace, scenario: Scenario, loop: ClosedLoop, sample: int, until_s: float, parked_until: int = 0
) -> Trace:
    """A drive function is told of a brake, so under a firm one its rescue begins there. It cuts all currents.

    A controller that runs alone no longer asks for the parking brake, but keeps to its requests before `parked_until`.
    Nor can it open that brake while its ECU is away.
    """
    assert isinstance(loop.machine, Vehicle)
    recorded = np.minimum(np.arange(len(sample_times(until_s, loop.sample_time_s))), len(trace) - 1)
    names = (*Command._fields, *(DriveOutputs._fields if scenario.controls else ()))
    outputs = {name: trace[name][recorded] for name in names}
    if scenario.controls:
        firmly = (trace[SERVICE_BRAKE] >= _FIRM_BRAKE_PCT) | (trace["parking_switch"] > 0)
        sample -= int(np.logical_and.accumulate(firmly[:sample][::-1]).sum())
        for name in Currents._fields:
            outputs[name][sample:] = 0
    else:
        _destroke(outputs, max(sample, 1), loop.machine.sheet, loop.sample_time_s)
        running = scenario.switch(switches.ECU_AWAY, trace["time_s"][recorded]) == 0
        outputs["parking_brake_request"][running & (np.arange(len(recorded)) >= max(sample, parked_until, 1))] = 0
    return loop.run(Recording(outputs, trace.tuning), replace(scenario, duration_s=until_s))


def _destroke(outputs: dict[str, Array], sample: int, sheet: DataSheet, period_s: float) -> None:
    """Both units, at the data sheet's fastest. No controller may command more."""
    hydraulics, pump_cc, motor_cc = sheet.hydraulics, outputs["pump_cc"], outputs["motor_cc"]
    times = period_s * np.arange(1, len(pump_cc) - sample + 1)
    left_cc = np.maximum(abs(pump_cc[sample - 1]) - hydraulics.pump_max_cc * times / sheet.swash.pump_stroke_time_s, 0)
    pump_cc[sample:] = np.copysign(left_cc, pump_cc[sample - 1])
    grown_cc = motor_cc[sample - 1] + hydraulics.motor_max_cc * times * sheet.motor_stroke_rate
    motor_cc[sample:] = np.minimum(grown_cc, hydraulics.motor_max_cc)
    outputs["engine_set_rpm"][sample:] = 0
