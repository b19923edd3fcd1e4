"""A run played again, with the pump sent to neutral from one sample on. What still happens then is the machine's."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from swashplate.controller.loop.closed_loop import ClosedLoop, Playback
from swashplate.controller.loop.trace import Trace
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs, Tuning
from swashplate.plant.scenarios.controls import SERVICE_BRAKE
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Command
from swashplate.plant.vehicle.data_sheet import DataSheet
from swashplate.plant.vehicle.vehicle import Vehicle

_FIRM_BRAKE_PCT = 25  # Under less, cutting the currents would brake far harder than the driver means to.


class _DrivePlayback:
    """Issues recorded outputs, whatever its inputs are."""

    def __init__(self, tuning: Tuning, samples: list[tuple[DriveOutputs, Command]]) -> None:
        self.tuning = tuning
        self._remaining = iter(samples)
        self._last = samples[0]

    def switch_on(self, tuning: Tuning, kept: bool) -> None:
        """A restart is in the recording."""

    def drive(self, inputs: DriveInputs) -> tuple[DriveOutputs, Command]:
        self._last = next(self._remaining, self._last)
        return self._last


def rescued(trace: Trace, scenario: Scenario, loop: ClosedLoop, sample: int, until_s: float) -> Trace:
    """A drive function is told of a brake, so under a firm one its rescue begins there. It cuts all currents."""
    assert isinstance(loop.machine, Vehicle)
    scenario = replace(scenario, duration_s=until_s)
    commands = trace.commands()
    if not trace.operation:
        so_far = commands[: max(sample, 1)]
        return loop.run(Playback([*so_far, *_destroking(so_far[-1], loop.machine.sheet, loop.sample_time_s)]), scenario)
    firmly = (trace[SERVICE_BRAKE] >= _FIRM_BRAKE_PCT) | (trace["parking_switch"] > 0)
    sample -= int(np.logical_and.accumulate(firmly[:sample][::-1]).sum())
    samples = list(zip(trace.operation.outputs, commands, strict=True))
    cut = [(outputs._replace(forward_ma=0, reverse_ma=0, motor_ma=0), command) for outputs, command in samples[sample:]]
    return loop.run(_DrivePlayback(trace.operation.tuning, samples[:sample] + cut), scenario)


def _destroking(last: Command, sheet: DataSheet, period_s: float) -> Iterator[Command]:
    """Both units, at the data sheet's fastest. No controller may command more."""
    pump_max_cc, motor_max_cc, swash = sheet.hydraulics.pump_max_cc, sheet.hydraulics.motor_max_cc, sheet.swash
    for time_s in np.arange(period_s, max(swash.pump_stroke_time_s, swash.motor_stroke_time_s) + period_s, period_s):
        pump_cc = max(abs(last.pump_cc) - pump_max_cc * time_s / swash.pump_stroke_time_s, 0)
        motor_cc = min(last.motor_cc + motor_max_cc * time_s * sheet.motor_stroke_rate, motor_max_cc)
        yield Command(math.copysign(pump_cc, last.pump_cc), motor_cc)
