"""What training minimises: one sample of the closed loop with the net, and what that sample costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import casadi as ca
import numpy as np
from pydantic import Field

from swashplate.common.kernel import Kernel
from swashplate.common.settings import Settings
from swashplate.common.units import Array, Value
from swashplate.controller.laws.ann import AnnLaw
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.controller.loop.holds import OVERSHOOT_WINDOW_S, holds
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.plant.families import SMALL_STEPS
from swashplate.plant.model import WEAR
from swashplate.plant.scenarios.conditions import Conditions
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Actuation, Displacements, Readings
from swashplate.plant.simulate.trim import OperatingPoint

from .method import Balance

_Priority = Annotated[float, Field(ge=0, le=100)]
_OFF_NOMINAL_WEIGHT = 0.4  # on the overshoot of a machine with wear or delayed commands
_CALM_AFTER_S = (2.5, 6.0)
_BEYOND_BOUNDS = 0.05  # how much error an output beyond its bounds is worth
_COMMAND_SIZE = len(Displacements._fields)


class Priorities(Settings):
    """Weights in the training cost of `ann`, on the paper's plant only. Try 3 or 0.3."""

    tracking: Annotated[float, Field(gt=0, le=100)] = 1.0
    """The weight on the ratio's error."""
    overshoot: _Priority = 1.0
    """The weight on overshoot."""
    efficiency: _Priority = 1.0
    """The weight on the transmission's efficiency."""
    actuator_movement: _Priority = 1.0
    """The weight on changes of the commands."""


class _Exogenous(NamedTuple):
    """What happens to an episode in one sample."""

    reference: Value
    pressure_noise: Value
    pump_noise: Value
    motor_noise: Value
    per_step: Value  # turns an error into a share of the last step
    delay: Value
    calm: Value  # rises to 1 while nothing changes


@dataclass(frozen=True, eq=False)
class Objective:
    """One sample of the controller and its cost. `Episodes` integrates the plant between samples."""

    loop: ClosedLoop
    law: AnnLaw
    priorities: Priorities
    balance: Balance
    conditions: Conditions

    @property
    def _issued_size(self) -> int:
        return _COMMAND_SIZE * max(self.conditions.delay_samples, 1)

    def carried_at_rest(self, point: OperatingPoint, first_inputs: Array) -> Array:
        """What passes from sample to sample: the commands last issued, and the law's memory."""
        given, last = _Exogenous(*first_inputs), point.actuation.displacements
        now = self.law.envelope.situation(given.reference, point.readings, last)
        return np.concatenate([np.resize(last, self._issued_size), self.law.at_rest(now).flat()])

    @cached_property
    def costs(self) -> Array:
        """The factor of each residual."""
        priorities, balance, size = self.priorities, self.balance, self.law.envelope.allocation.size
        pairs = [
            (priorities.tracking, 1 / self.conditions.top_ratio),
            (priorities.overshoot, balance.overshoot),
            (priorities.efficiency, balance.off_schedule),
            *[(priorities.actuator_movement, balance.movement)] * size,
            *[(1, _BEYOND_BOUNDS)] * size,
        ]
        return np.array([np.sqrt(priority) * worth for priority, worth in pairs])

    def exogenous_inputs(self, scenario: Scenario, times: Array) -> Array:
        """A row of exogenous inputs for each sample."""
        reference, loads = scenario.reference.at(times)[:, 0], scenario.loads.at(times)
        moving = np.diff(np.column_stack([reference, loads]), axis=0, prepend=np.nan).any(axis=1)
        calm = np.interp(times - np.maximum.accumulate(times * moving), _CALM_AFTER_S, (0, 1))
        noise = Readings(*scenario.sensor_noise(self.loop.machine.sensors, len(times)).T)
        exogenous = _Exogenous(
            reference,
            pressure_noise=noise.pressure_bar,
            pump_noise=noise.pump_rpm,
            motor_noise=noise.motor_rpm,
            per_step=self._per_step(scenario, times, loads),
            delay=np.full(len(times), scenario.delay_samples),
            calm=calm * (scenario.speed_noise_rpm == 0),
        )
        return np.column_stack(exogenous)

    def _per_step(self, scenario: Scenario, times: Array, loads: Array) -> Array:
        """Only what a step causes is its overshoot, and not what a change of load does."""
        # A smaller step's overshoot is mostly the swash plate's play.
        per_step, smallest = np.zeros(len(times)), SMALL_STEPS.low * self.conditions.ratio_change[0]
        changes = np.append(times[1:][np.diff(loads, axis=0).any(axis=1)], np.inf)
        shaken, worn = len(changes) > len(times) / 2, self.loop.plant.named_loads(loads[0])[WEAR] > 0
        weight = _OFF_NOMINAL_WEIGHT if worn or scenario.delay_samples else 1
        for hold in holds(scenario):
            until_s = np.inf if shaken else changes[np.searchsorted(changes, hold.start_s)]
            window = hold.samples(times, hold.start_s, min(hold.start_s + OVERSHOOT_WINDOW_S, until_s))
            per_step[window] = weight * np.sign(hold.step) / max(abs(hold.step), smallest)
        return per_step

    def _sample(self) -> tuple[list[ca.SX], ca.SX, ca.SX]:
        dynamics, envelope, allocation = self.loop.plant.dynamics, self.law.envelope, self.law.envelope.allocation
        sizes = [len(dynamics.states), self._issued_size, self.law.memory_size]
        everything, exogenous = ca.SX.sym("everything", sum(sizes)), ca.SX.sym("exogenous", len(_Exogenous._fields))
        state, issued, memory = ca.vertsplit(everything, np.cumsum([0, *sizes]).tolist())
        given, numbers = _Exogenous(*ca.vertsplit(exogenous)), self.law.symbols()

        true, last = dynamics.readings_of(state), Displacements(*ca.vertsplit(issued[:_COMMAND_SIZE]))
        now = envelope.situation(given.reference, self._sensed(dynamics.lagged_of(state), given), last, SYMBOLS)
        outcome = self.law.step(now, memory, *numbers)
        wanted = ca.vertsplit(outcome.wanted)
        bounded = ca.vertcat(*now.bounded(wanted, SYMBOLS))
        command = ca.vertcat(*envelope.issue(wanted, now, SYMBOLS))

        change = bounded - ca.vertcat(*last)
        residuals = ca.vertcat(
            true.ratio - given.reference,
            ca.fmax((true.ratio - given.reference) * given.per_step - self.balance.free_overshoot, 0),
            # Losses are least on the conventional schedule, where one of the units is at its largest.
            1 - ca.mmax(command / allocation.actuators.high),
            change * (1 + self.balance.calm_movement * given.calm) / allocation.high,
            # Deep in saturation the net would get no gradient to lead it out.
            (outcome.wanted - bounded) / allocation.high,
        )
        queue = ca.vertsplit(ca.vertcat(command, issued), _COMMAND_SIZE)
        applied = sum((given.delay == age) * queue[age] for age in range(self.conditions.delay_samples + 1))
        passed_on = ca.vertcat(*Actuation(*ca.vertsplit(applied)), *queue[:-1], outcome.memory)
        return [everything, exogenous, *numbers], passed_on, residuals

    def _sensed(self, true: Readings, given: _Exogenous) -> Readings:
        """With the sensors' noise and blind spot, but not their steps, which have no gradient."""
        turning = ca.fabs(true.motor_rpm) >= self.loop.machine.sensors.lowest_speed_rpm
        motor_rpm = turning * (true.motor_rpm + given.motor_noise)
        return Readings(true.pressure_bar + given.pressure_noise, true.pump_rpm + given.pump_noise, motor_rpm)

    @cached_property
    def forward(self) -> Kernel:
        inputs, passed_on, residuals = self._sample()
        return Kernel(inputs, [passed_on, residuals])

    @cached_property
    def backward(self) -> Kernel:
        """Two adjoints at once; see `Episodes.gradients`."""
        inputs, passed_on, residuals = self._sample()
        outputs = ca.vertcat(passed_on, residuals)
        seeds = ca.SX.sym("seeds", outputs.numel(), 2)
        adjoints = ca.jtimes(outputs, ca.vertcat(inputs[0], inputs[2]), seeds, True).T
        size = inputs[0].numel()
        return Kernel([*inputs, ca.vec(seeds)], [adjoints[:, :size], adjoints[:, size:]])
