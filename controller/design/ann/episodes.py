"""Many runs of the net in the loop at once, and the exact gradient of their cost by the net's weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array
from swashplate.controller.laws.ann import Watched
from swashplate.controller.laws.network import Network
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.signals import Actuation, Readings
from swashplate.plant.simulate.compiled import Runs, advance, advance_differentiating, readings_of, start_runs
from swashplate.plant.simulate.piecewise import sample_times

from .objective import Objective

_TOLERANCE = 1e-3  # of the integrator: far below what the machine's parameters are known to
_FAILURE_COST = 5  # times that of a mean episode


class _Taped(NamedTuple):
    """One sample of a window, with a row for each episode."""

    now: Array  # the plant's state, and what is carried
    exogenous: Array
    residuals: Array  # weighted
    motion: Array  # the next state's Jacobian, by the state and the command


class Episodes:
    """Scenarios of one length. Each keeps its place, so that windows on it meet the states that the net leads to."""

    def __init__(self, objective: Objective, scenarios: Sequence[Scenario]) -> None:
        self._objective, self._scenarios = objective, scenarios
        loop = objective.loop
        self._plant, self._period_s = loop.plant, loop.sample_time_s
        times = sample_times(scenarios[0].duration_s, self._period_s)
        self._exogenous = np.array([objective.exogenous_inputs(scenario, times) for scenario in scenarios])
        points = [loop.first_point(scenario) for scenario in scenarios]
        self._plants = [point.plant for point in points]  # the runs point into them
        states = np.array([point.state for point in points])
        self._first_runs = start_runs(self._plants, states, [scenario.loads for scenario in scenarios])
        self._first_carried = np.array(
            [objective.carried_at_rest(point, inputs[0]) for point, inputs in zip(points, self._exogenous, strict=True)]
        )
        self._runs, self._carried = self._first_runs.copy(), self._first_carried.copy()
        # The least and the most ratio, pressure and pump speed that each has met in a sound window.
        self.extremes = np.full((2, len(scenarios), len(Watched._fields)), np.nan)
        self._place = np.zeros(len(scenarios), int)
        # CasADi is not thread-safe, so everything is built and compiled here, before `gradients` runs in threads.
        self._forward, self._backward = objective.forward, objective.backward
        advance_differentiating(
            self._plant, self._runs[:0], np.empty((0, len(Actuation._fields))), self._period_s, _TOLERANCE
        )

    def __len__(self) -> int:
        return len(self._scenarios)

    def judge(self, network: Network) -> tuple[int, float]:
        """Run every episode from its start. Returns how many failed, and the mean cost, which each failure raises."""
        runs, carried, scalings = self._first_runs.copy(), self._first_carried, network.scalings
        squares, samples, failed = 0.0, 0, np.zeros(len(self), bool)
        for exogenous in self._exogenous.swapaxes(0, 1):
            passed_on, residuals = self._forward(
                np.hstack([runs["state"], carried]), exogenous, network.weights, scalings
            )
            squares += float(np.square(residuals[~failed] * self._objective.costs).sum())
            samples += int(np.count_nonzero(~failed))
            commands, carried = np.hsplit(passed_on, [len(Actuation._fields)])
            advance(self._plant, runs, commands, self._period_s, _TOLERANCE)
            failed |= self._failed(runs)
        return int(failed.sum()), squares / samples * (1 + _FAILURE_COST * float(failed.mean()))

    def gradients(
        self, network: Network, chosen: NDArray[np.int64], samples: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Advance the chosen episodes by a window. Returns each one's mean cost, and two rows of the weights' size.

        With J the Jacobian of the window's residuals e, the first row is the gradient Jᵀe. The second is Jᵀs for
        random signs s: the mean of its outer product is JᵀJ, at the price of one more backward pass.
        """
        tape, failed = self._run_window(network, chosen, samples)
        cost = np.mean([np.square(sample.residuals).sum(axis=1) for sample in tape], axis=0)
        signs = random.choice((-1.0, 1.0), (samples, len(chosen), len(self._objective.costs)))
        rows = self._backpropagate(network, tape, signs)
        usable = ~failed & np.isfinite(rows).all(axis=(1, 2))
        return cost[usable], rows[usable] / np.array([[samples], [np.sqrt(samples)]])

    def _run_window(
        self, network: Network, chosen: NDArray[np.int64], samples: int
    ) -> tuple[list[_Taped], NDArray[np.bool_]]:
        """Also returns which of the episodes failed. Those start again."""
        self._restart(chosen[self._place[chosen] + samples > self._exogenous.shape[1]])
        runs, carried, scalings = self._runs[chosen], self._carried[chosen], network.scalings
        tape, readings, failed = [], [], np.zeros(len(chosen), bool)
        for exogenous in self._exogenous[chosen, self._place[chosen] + np.arange(samples)[:, None]]:
            now = np.hstack([runs["state"], carried])
            passed_on, residuals = self._forward(now, exogenous, network.weights, scalings)
            commands, carried = np.hsplit(passed_on, [len(Actuation._fields)])
            motion = advance_differentiating(self._plant, runs, commands, self._period_s, _TOLERANCE)
            failed |= self._failed(runs)
            readings.append(np.array(readings_of(runs)))
            tape.append(_Taped(now, exogenous, residuals * self._objective.costs, motion))
        self._runs[chosen], self._carried[chosen] = runs, carried
        self._place[chosen] += samples
        self._note_extremes(chosen[~failed], Readings(*np.stack(readings, axis=1)[..., ~failed]))
        self._restart(chosen[failed])
        return tape, failed

    def _backpropagate(self, network: Network, tape: list[_Taped], signs: Array) -> Array:
        count, size, scalings = len(tape[0].now), len(self._plant.dynamics.states), network.scalings
        adjoint, rows = np.zeros((count, 2, tape[0].now.shape[1])), np.zeros((count, 2, len(network.weights)))
        for (now, exogenous, residuals, motion), sign in zip(reversed(tape), signs, strict=True):
            through_plant = adjoint[..., :size] @ motion
            pulls = np.stack([residuals, sign], axis=1) * self._objective.costs
            seeds = np.concatenate([through_plant[..., size:], adjoint[..., size:], pulls], axis=2)
            adjoint, by_weights = self._backward(now, exogenous, network.weights, scalings, seeds.reshape(count, -1))
            adjoint[..., :size] += through_plant[..., :size]
            rows += by_weights
        return rows

    def _note_extremes(self, which: NDArray[np.int64], readings: Readings) -> None:
        sensed = np.stack(Watched(readings.ratio, readings.pressure_bar, readings.pump_rpm), axis=-1)
        self.extremes[0, which] = np.fmin(self.extremes[0, which], sensed.min(axis=0))
        self.extremes[1, which] = np.fmax(self.extremes[1, which], sensed.max(axis=0))

    def _failed(self, runs: Runs) -> NDArray[np.bool_]:
        return np.asarray((runs["diverged"] != 0) | (readings_of(runs).pump_rpm <= self._plant.stall_rpm))

    def _restart(self, which: NDArray[np.int64]) -> None:
        self._runs[which], self._carried[which] = self._first_runs[which], self._first_carried[which]
        self._place[which] = 0
