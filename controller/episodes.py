"""Many runs of the net in the loop at once, and the exact gradient of their cost by the net's weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import casadi as ca
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ..plant.compiled import advance, advance_differentiating, start_runs
from ..plant.families import HARD
from ..plant.kernel import Kernel
from ..plant.model import COMMANDS, ENGINE_DEMAND, WEAR, Plant
from ..plant.piecewise import sample_times
from ..plant.scenario import Scenario
from ..plant.settings import Settings
from ..plant.units import Array
from .ann import AnnLaw
from .arithmetic import SYMBOLS
from .drive import within
from .instruments import load_column
from .loop import ClosedLoop
from .metrics import OVERSHOOT_WINDOW_S, holds
from .network import Network

_TOLERANCE = 1e-3  # of the integrator: far below what the machine's parameters are known to
_SCRIPT = ("reference", "pressure_noise", "pump_noise", "motor_noise", "engine_demand", "per_step", "delay", "calm")
_Priority = Annotated[float, Field(ge=0, le=100)]
_FAILURE_COST = 5  # times that of a mean episode
_UNLIKE_DESIGN = 0.4  # how much the overshoot of a worn or late machine counts
_RESTLESS, _CALM_AFTER_S = 12, (2.5, 6.0)
_FREE_OVERSHOOT = 0.03  # of a step
# How much error, as a share of the top ratio, each other residual is worth at a priority of 1.
_OVERSHOOT, _OFF_SCHEDULE, _MOVEMENT, _EXCESS = 5.0, 0.155, 0.22, 0.05
_OVERSHOOT_ON_A_VEHICLE, _MOVEMENT_ON_A_VEHICLE = 10.0, 6.0


class Priorities(Settings):
    """What matters, each relative to a balanced default of 1."""

    tracking: Annotated[float, Field(gt=0, le=100)] = 1.0
    overshoot: _Priority = 1.0
    efficiency: _Priority = 1.0
    actuator_movement: _Priority = 1.0


@dataclass(frozen=True, eq=False)
class Objective:
    """One sample of the closed loop, apart from the plant's motion, and what it costs."""

    loop: ClosedLoop
    law: AnnLaw
    priorities: Priorities
    ratio_scale: float
    longest_delay: int

    @property
    def issued_size(self) -> int:
        return 2 * max(self.longest_delay, 1)

    def carried_at_rest(self, measured: Sequence[float], command: Sequence[float]) -> Array:
        """What passes from sample to sample: the commands last issued, and the drive's and the law's memory."""
        now, drive_memory = self.law.drive.situation(measured, command[:2], None)
        return np.concatenate([np.resize(command[:2], self.issued_size), drive_memory, self.law.at_rest(now)])

    @cached_property
    def costs(self) -> Array:
        wishes, size = self.priorities, self.law.drive.size
        weights = [
            wishes.tracking,
            wishes.overshoot,
            wishes.efficiency,
            *[wishes.actuator_movement] * size,
            *[1] * size,
        ]
        overshoot, movement = (
            (_OVERSHOOT_ON_A_VEHICLE, _MOVEMENT_ON_A_VEHICLE) if self.law.drive.envelope else (_OVERSHOOT, _MOVEMENT)
        )
        return np.sqrt(weights) * [
            1 / self.ratio_scale,
            overshoot,
            _OFF_SCHEDULE,
            *[movement] * size,
            *[_EXCESS] * size,
        ]

    def _sample(self) -> tuple[list[ca.SX], ca.SX, ca.SX]:
        plant, drive = self.loop.plant, self.law.drive
        ends = np.cumsum(
            [0, len(plant.state_scale), self.issued_size, drive.memory_size, self.law.memory_size]
        ).tolist()
        everything = ca.SX.sym("everything", ends[-1])
        state, issued, drive_memory, memory = ca.vertsplit(everything, ends)
        script, (weights, scalings) = ca.SX.sym("script", len(_SCRIPT)), self.law.symbols()
        reference, noise, demand_rpm, per_step, delay = script[0], script[1:4], script[4], script[5], script[6]

        signals, last_cc = plant.signals(state), ca.vertsplit(issued[:2])
        pressure, pump_rpm, motor_rpm = ca.vertsplit(signals + noise)
        if plant.sheet:
            motor_rpm = ca.if_else(ca.fabs(signals[2]) >= plant.sheet.sensors.lowest_speed_rpm, motor_rpm, 0)
        measured = [reference, pressure, pump_rpm, motor_rpm, demand_rpm]
        now, drive_memory = drive.situation(measured, last_cc, ca.vertsplit(drive_memory), SYMBOLS)
        outcome = self.law.step(now, memory, weights, scalings)
        wanted = ca.vertsplit(outcome.wanted)
        inputs, command = (
            ca.vertcat(*within(wanted, now, SYMBOLS)),
            ca.vertcat(*drive.issue(wanted, now, last_cc, SYMBOLS)),
        )

        queue = ca.vertcat(command, issued)
        applied = sum((delay == age) * queue[2 * age : 2 * age + 2] for age in range(self.longest_delay + 1))
        error, share = signals[2] / signals[1] - reference, command / drive.actuators.high
        # On a vehicle the ramps need large moves; what wears the actuator is their changing.
        moved = inputs - ca.vertcat(*now.last) - (now.last[0] - memory[-1] if drive.envelope else 0)
        # There, too, large errors are the ramps' doing, and would drown the small ones that the net can mend.
        softened = 3 * error / (1 + (error / (0.02 * self.ratio_scale)) ** 2) ** 0.25
        residuals = ca.vertcat(
            softened if drive.envelope else error,
            ca.fmax(error * per_step - _FREE_OVERSHOOT, 0),
            # Losses are least on the conventional schedule, where one of the units is at its largest.
            0 if drive.envelope else 1 - ca.fmax(share[0], share[1]),
            # Two displacements can circle slowly and hardly move the ratio. So once all is calm, moving costs more.
            moved / drive.high * (1 if drive.envelope else 1 + _RESTLESS * script[7]),
            # Deep in saturation the net would get no gradient to lead it out.
            (outcome.wanted - inputs) / drive.high,
        )
        passed_on = ca.vertcat(applied, 0, queue[:-2], *drive_memory, outcome.memory)
        return [everything, script, weights, scalings], passed_on, residuals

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


class Episodes:
    """Scenarios of one length. Each keeps its place, so that windows on it meet the states that the net leads to."""

    def __init__(self, objective: Objective, scenarios: Sequence[Scenario]) -> None:
        self._objective, self._scenarios = objective, scenarios
        loop = objective.loop
        self._plant, self._period_s = loop.plant, loop.sample_time_s
        times = sample_times(scenarios[0].duration_s, self._period_s)
        self._scripts = np.array([_script(self._plant, scenario, times) for scenario in scenarios])
        points = [loop.first_point(scenario) for scenario in scenarios]
        states, factors = np.array([point.state for point in points]), np.array([point.factors for point in points])
        self._first_runs = start_runs(self._plant, states, [scenario.loads for scenario in scenarios], factors)
        self._first_carried = np.array(
            [
                objective.carried_at_rest([point.ratio, *point.signals, script[0, 4]], point.command.tolist())
                for point, script in zip(points, self._scripts, strict=True)
            ]
        )
        self._runs, self._carried = self._first_runs.copy(), self._first_carried.copy()
        # The least and the most ratio, pressure and pump speed that each has met in a sound window.
        self.extremes = np.full((2, len(scenarios), 3), np.nan)
        self._place = np.zeros(len(scenarios), int)
        # CasADi is not thread-safe, so everything is built and compiled here, before `gradients` runs in threads.
        self._forward, self._backward = objective.forward, objective.backward
        advance_differentiating(self._plant, self._runs[:0], np.empty((0, len(COMMANDS))), self._period_s, _TOLERANCE)

    def __len__(self) -> int:
        return len(self._scenarios)

    def judge(self, network: Network) -> tuple[int, float]:
        """Run every episode from its start. Returns how many failed, and the mean cost, those included."""
        runs, carried, scalings = self._first_runs.copy(), self._first_carried, network.scalings
        squares, failed = np.zeros((len(self), len(self._objective.costs))), np.zeros(len(self), bool)
        for script in self._scripts.swapaxes(0, 1):
            passed_on, residuals = self._forward(np.hstack([runs["state"], carried]), script, network.weights, scalings)
            advance(self._plant, runs, passed_on[:, : len(COMMANDS)], self._period_s, _TOLERANCE)
            carried = passed_on[:, len(COMMANDS) :]
            failed |= self._failed(runs)
            squares[~failed] += residuals[~failed] ** 2
            squares[failed] += (script[failed, :1] * np.eye(1, squares.shape[1])) ** 2  # as if it stood still
        cost = float(squares.mean(axis=0) @ self._objective.costs**2) / self._scripts.shape[1]
        return int(failed.sum()), cost * (1 + _FAILURE_COST * float(failed.mean()))

    def gradients(
        self, network: Network, chosen: NDArray[np.int64], samples: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Advance the chosen episodes by a window. Returns each one's mean cost, and two rows of the weights' size.

        With J the Jacobian of the window's residuals e, the first row is the gradient Jᵀe. The second is Jᵀs for
        random signs s: the mean of its outer product is JᵀJ, at the price of one more backward pass.
        """
        self._restart(chosen[self._place[chosen] + samples > self._scripts.shape[1]])
        objective, size, scalings = self._objective, len(self._plant.state_scale), network.scalings
        runs, carried = self._runs[chosen], self._carried[chosen]
        scripts = self._scripts[chosen, self._place[chosen] + np.arange(samples)[:, None]]
        tape, signals, failed = [], [], np.zeros(len(chosen), bool)
        for script in scripts:
            now = np.hstack([runs["state"], carried])
            passed_on, residuals = self._forward(now, script, network.weights, scalings)
            motion = advance_differentiating(
                self._plant, runs, passed_on[:, : len(COMMANDS)], self._period_s, _TOLERANCE
            )
            carried = passed_on[:, len(COMMANDS) :]
            failed |= self._failed(runs)
            signals.append(runs["signals"].copy())
            tape.append((now, script, residuals * objective.costs, motion))
        self._runs[chosen], self._carried[chosen] = runs, carried
        self._place[chosen] += samples
        self._note_extremes(chosen[~failed], np.array(signals)[:, ~failed])
        self._restart(chosen[failed])

        cost = np.mean([np.square(residuals).sum(axis=1) for _, _, residuals, _ in tape], axis=0)
        signs = random.choice((-1.0, 1.0), (samples, len(chosen), len(objective.costs)))
        adjoint, rows = (
            np.zeros((len(chosen), 2, size + carried.shape[1])),
            np.zeros((len(chosen), 2, len(network.weights))),
        )
        for (now, script, residuals, motion), sign in zip(reversed(tape), signs, strict=True):
            through_plant = adjoint[..., :size] @ motion
            pulls = np.stack([residuals, sign], axis=1) * objective.costs
            seeds = np.concatenate([through_plant[..., size:], adjoint[..., size:], pulls], axis=2)
            adjoint, by_weights = self._backward(now, script, network.weights, scalings, seeds.reshape(len(chosen), -1))
            adjoint[..., :size] += through_plant[..., :size]
            rows += by_weights
        usable = ~failed & np.isfinite(rows).all(axis=(1, 2))
        return cost[usable], rows[usable] / np.array([[samples], [np.sqrt(samples)]])

    def _note_extremes(self, which: NDArray[np.int64], signals: Array) -> None:
        sensed = np.stack([signals[..., 2] / signals[..., 1], signals[..., 0], signals[..., 1]], axis=-1)
        self.extremes[0, which] = np.fmin(self.extremes[0, which], sensed.min(axis=0))
        self.extremes[1, which] = np.fmax(self.extremes[1, which], sensed.max(axis=0))

    def _failed(self, runs: NDArray[np.void]) -> NDArray[np.bool_]:
        return np.asarray((runs["diverged"] != 0) | (runs["signals"][:, 1] <= self._plant.stall_rpm))

    def _restart(self, which: NDArray[np.int64]) -> None:
        self._runs[which], self._carried[which], self._place[which] = (
            self._first_runs[which],
            self._first_carried[which],
            0,
        )


def _script(plant: Plant, scenario: Scenario, times: Array) -> Array:
    """What happens to an episode, a row for each sample. `per_step` turns an error into a share of the last step."""
    per_step = np.zeros(len(times))
    loads = scenario.loads.at(times)
    # Only what a step causes is its overshoot: not a change of load, nor a machine that has backed off or is worn out.
    changes = np.append(times[1:][np.diff(loads, axis=0).any(axis=1)], np.inf)
    shaken, worn = len(changes) > len(times) / 2, load_column(plant, scenario, WEAR, times[:1])[0] > 0
    weight = (scenario.name != HARD) * (_UNLIKE_DESIGN if worn or scenario.delay_samples else 1)
    for hold in holds(scenario):
        if hold.step:
            until_s = np.inf if shaken else changes[np.searchsorted(changes, hold.start_s)]
            per_step[hold.samples(times, hold.start_s, min(hold.start_s + OVERSHOOT_WINDOW_S, until_s))] = (
                weight / hold.step
            )
    moving = np.diff(np.column_stack([scenario.reference.at(times), loads]), axis=0, prepend=np.nan).any(axis=1)
    calm = np.interp(times - np.maximum.accumulate(times * moving), _CALM_AFTER_S, (0, 1)) * (
        scenario.speed_noise_rpm == 0
    )
    demand = load_column(plant, scenario, ENGINE_DEMAND, times)
    delay = np.full(len(times), scenario.delay_samples)
    return np.column_stack(
        [scenario.reference.at(times), scenario.sensor_noise(plant, len(times)), demand, per_step, delay, calm]
    )
