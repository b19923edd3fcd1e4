"""Designs the rig's bank of linear MPCs. Each model becomes four matrices and a Hessian.

The manipulated variables are scaled by their upper limits, and the measured outputs by their typical sizes.
Each model carries three constant disturbances, so that it can explain any steady measurement exactly.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from swashplate.common.settings import NonNegative, Positive, Settings
from swashplate.common.units import Array
from swashplate.controller.design.basis import DesignBasis, TuningRuns
from swashplate.controller.laws.mpc import MpcDesign, MpcModel, Outputs
from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.records import samples_in
from swashplate.plant.signals import Displacements, Readings
from swashplate.plant.simulate.trim import OperatingPoint, linearise, trim

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
_OUTPUTS = len(Outputs._fields)
_SWITCH_MARGIN = 0.2  # of the distance between two models
BoardSolver = Literal["active-set", "osqp"]


class MpcSettings(Settings):
    models: Annotated[int, Field(ge=1, le=25)] = 9
    """The number of linear models, spaced evenly over `conditions.ratio`."""
    horizon_s: Annotated[Positive, Field(le=10)] = 2.5
    """The prediction horizon."""
    horizon: Annotated[int, Field(ge=2, le=100)] | None = None
    """The horizon in samples, in place of `horizon_s`."""
    moves: Annotated[int, Field(ge=1, le=12)] = 6
    """The number of free moves. The last is held."""
    move_weight: Positive = 0.03
    """The weight on changes of the inputs. Signals are scaled by their ranges, so weights carry over between machines.
    On a vehicle it is tuned, unless you change it."""
    schedule_weight: Positive = 0.015
    """The weight on the distance from the steady inputs."""
    disturbance_gain: Positive = 0.15
    """How fast the filters estimate a disturbance. A higher gain rejects loads sooner, with less delay margin."""
    pump_reserve_pct: Annotated[NonNegative, Field(le=50)] = 4.0
    """The pump stroke that is kept for transients once the motor takes over."""
    approach_pct: Annotated[NonNegative, Field(le=30)] = 5.0
    """After a step, the target starts this far short of the reference, in % of the step."""
    approach_time_s: Positive = 5.0
    """The time constant with which that shortfall decays."""
    tuning_runs: TuningRuns = None
    """On a vehicle, the number of runs on which the design is tuned; by default a few hundred. 0 tunes nothing."""
    # Only the C depends on these two. Left out of dumps, they are no input of any design, and retrain nothing.
    max_iterations: Annotated[int | None, Field(ge=5, le=10000, exclude=True)] = None
    """The limit on the C solver's iterations. By default 200, 2,000 for OSQP, and 7 on a vehicle. It retrains
    nothing."""
    board_solver: Annotated[BoardSolver, Field(exclude=True)] = "active-set"
    """The QP solver in the C. It retrains nothing."""

    def horizon_samples(self, sample_time_s: float) -> int:
        return self.horizon or max(samples_in(self.horizon_s, sample_time_s), 2)


def design_mpc(basis: DesignBasis, settings: MpcSettings) -> MpcDesign:
    families, sample_time_s = basis.families, basis.envelope.sample_time_s
    edges = np.linspace(*families.conditions.ratio, settings.models + 1)
    ratios = (edges[:-1] + edges[1:]) / 2
    points = [trim(families.plant, ratio, families.nominal_loads()) for ratio in ratios]
    largest = Readings(*np.abs([point.readings for point in points]).max(axis=0))
    output_scale = np.array(Outputs(largest.pressure_bar, largest.pump_rpm, basis.top_ratio))
    models = [_model(basis.envelope, point, output_scale, settings) for point in points]
    spectrum = np.concatenate([np.linalg.eigvalsh(model.hessian) for model in models])
    return MpcDesign(
        models=models,
        envelope=basis.envelope,
        output_scale=output_scale,
        switch_margin=_SWITCH_MARGIN * (edges[1] - edges[0]),
        pump_knee=1 - settings.pump_reserve_pct / 100,
        approach_share=settings.approach_pct / 100,
        approach_decay=float(np.exp(-sample_time_s / settings.approach_time_s)),
        rho=float(np.exp(np.log(spectrum).mean())),  # ADMM converges fastest amid the Hessian's eigenvalues.
    )


def _model(envelope: Envelope, point: OperatingPoint, output_scale: Array, settings: MpcSettings) -> MpcModel:
    from scipy.linalg import block_diag

    allocation = envelope.allocation
    a, b, c = _scaled_plant(envelope, point, output_scale)
    size, command = len(a), np.array(point.actuation.displacements) / allocation.high
    outputs = np.array(Outputs(point.readings.pressure_bar, point.readings.pump_rpm, point.ratio)) / output_scale

    steady_gain = np.linalg.inv(np.eye(size) - a).astype(float)
    disturbance = np.linalg.pinv(c).astype(float)
    big_a = np.block([[a, disturbance], [np.zeros((_OUTPUTS, size)), np.eye(_OUTPUTS)]])
    big_b = np.vstack([b, np.zeros((_OUTPUTS, allocation.size))])
    big_c = np.hstack([c, np.zeros((_OUTPUTS, _OUTPUTS))])

    k = _kalman_gain(big_a, big_c, disturbance, settings)
    i_kc = np.eye(len(big_a)) - k @ big_c
    filter_ = np.column_stack([i_kc @ big_a, i_kc @ big_b, k, -i_kc @ big_b @ command - k @ outputs])

    at_rest = np.block([[np.eye(size) - a, -disturbance], [big_c]])
    steady = np.linalg.solve(at_rest, block_diag(b, np.eye(_OUTPUTS)))
    steady = np.column_stack([steady, -steady @ np.append(command, outputs)])

    to_ratio, ratio = Outputs(*c).ratio, Outputs(*outputs).ratio
    gains = to_ratio @ steady_gain @ b
    target = np.concatenate([np.zeros(size), -to_ratio @ steady_gain @ disturbance, [1, gains @ command - ratio]])
    horizon = settings.horizon_samples(envelope.sample_time_s)
    cost = _condense(big_a, big_b, Outputs(*big_c).ratio, command, ratio, horizon, settings)
    return MpcModel(point.ratio, steady, filter_, target, gains, *cost)


def _scaled_plant(envelope: Envelope, point: OperatingPoint, output_scale: Array) -> tuple[Array, Array, Array]:
    """A, B and C, sampled, with the states scaled by their typical sizes."""
    model, scale = linearise(point), point.plant.typical_state
    (a, b), rows = model.sampled(envelope.sample_time_s), Readings(*model.c)
    to_ratio = (rows.motor_rpm - point.ratio * rows.pump_rpm) / point.readings.pump_rpm
    return (
        a * scale / scale[:, None],
        b[:, : len(Displacements._fields)] * envelope.allocation.high / scale[:, None],
        np.array(Outputs(rows.pressure_bar, rows.pump_rpm, to_ratio)) * scale / output_scale[:, None],
    )


def _kalman_gain(a: Array, c: Array, disturbance: Array, settings: MpcSettings) -> Array:
    """Noise levels are relative to the sensors': model error is as large, and the disturbances drift more slowly."""
    from scipy.linalg import block_diag, solve_discrete_are

    process = block_diag(disturbance @ disturbance.T, settings.disturbance_gain**2 * np.eye(_OUTPUTS))
    covariance = solve_discrete_are(a.T, c.T, process, np.eye(_OUTPUTS))
    return np.linalg.solve(c @ covariance @ c.T + np.eye(_OUTPUTS), c @ covariance).T


def _condense(
    a: Array, b: Array, c: Array, command: Array, ratio: float, horizon: int, settings: MpcSettings
) -> tuple[Array, Array]:
    """The cost over the horizon as ½·u'·hessian·u + u'·gradient·parameters, where u holds the planned commands."""
    moves, inputs = min(settings.moves, horizon), len(command)
    free, forced = np.eye(len(a)), np.zeros((len(a), moves * inputs))
    from_estimate, from_plan = np.empty((horizon, len(a))), np.empty((horizon, moves * inputs))
    for sample in range(horizon):
        free = a @ free
        forced = a @ forced + b @ np.eye(inputs, moves * inputs, min(sample, moves - 1) * inputs)
        from_estimate[sample], from_plan[sample] = c @ free, c @ forced

    each_move = np.tile(np.eye(inputs), (moves, 1))
    changes = np.eye(moves * inputs) - np.eye(moves * inputs, k=-inputs)
    # The last move is held to the end of the horizon, and weighs accordingly.
    pull = settings.schedule_weight * np.diag(np.repeat([1] * (moves - 1) + [horizon - moves + 1], inputs))
    hessian = from_plan.T @ from_plan + pull + settings.move_weight * changes.T @ changes
    gradient = np.column_stack(
        [
            from_plan.T @ from_estimate,
            -from_plan.sum(axis=0),
            from_plan.T @ (ratio - from_plan @ each_move @ command),
            -pull @ each_move,
            -settings.move_weight * np.eye(moves * inputs, inputs),
        ]
    )
    return gradient, hessian
