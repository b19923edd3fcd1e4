"""Stability, gain margin and delay margin of any controller, measured on the controller itself as it runs.

The controller settles on the plant, which is then linearised there. A small impulse on each reading gives the closed
loop's response M(z) from the readings to the commands. With the plant G changed to G', the loop stays stable while
det(I − M·(G' − G)) does not encircle the origin.
"""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from swashplate.common.units import Array
from swashplate.controller.design.margins import DELAY_STEPS_PER_SAMPLE, LONGEST_DELAY_SAMPLES, Margin
from swashplate.controller.design.operating_points import Point, holding
from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.plant.signals import Command, Controller, Displacements, Measurement, Mode, Readings
from swashplate.plant.simulate.trim import LinearModel, OperatingPoint, linearise, settle

LARGEST_GAIN_DB, _GAIN_STEP_DB = 12.0, 0.5
_RESPONSE_SAMPLES, _FREQUENCIES = 512, 2048
_IMPULSE = np.array(Readings(pressure_bar=1.5, pump_rpm=3.0, motor_rpm=3.0))  # above rounding, below any limit
_LINEAR_SHARE = 2e-3  # of a displacement's range; an impulse that moves it more may meet a stop, and is scaled down
_NONLINEAR_SHARE = 0.05  # by which two responses may differ, and the loop still count as linear
_GROWING_IMPULSE = _IMPULSE / 3  # for an oscillation that grows, so that it is seen for longer
_DAMPING_IMPULSE = _IMPULSE * 3  # a gentle controller oscillates little, so rounding would hide it
_ABOVE_NOISE = 4  # times the median singular value of a response, which is that of its rounding noise
_OSCILLATING_SHARE = 2e-4  # of a displacement's range, that a settled loop stays within
_UNDECAYED_SHARE = 0.05  # of a response's first changes, left at its end
_FITTED_SAMPLES, _FITTED_RANGE = 60, 3e-3  # for the poles: before an oscillation saturates, and above rounding
_POLE_SAMPLES = _FITTED_SAMPLES + 1  # It is their changes that are fitted.
_GONE_AT_ONCE = 0.01  # the radius of a pole whose angle means nothing
_SLOWEST_TURN = 0.02  # radians in a sample; a slower pole cannot be told from the integral's in so short a fit
_DISPLACEMENTS = len(Displacements._fields)
_Complex = NDArray[np.complex128]


class Forkable(Controller, Protocol):
    def fork(self) -> Self:
        """Another controller in the same state."""


def measure_margin(loop: ClosedLoop, new_controller: Callable[[], Forkable], point: Point) -> Margin:
    """Raises OutOfReach where the machine has no such point."""
    scenario = holding(loop, point)
    controller = new_controller()
    period_s = loop.sample_time_s
    trace = loop.run(controller, scenario)
    if trace.failure or (trace["mode"] != Mode.RUNNING).any():
        return Margin(point.condition, point.ratio, None, 0.0, 0.0)
    # The mean of where the loop goes is its equilibrium, even if it circles around that.
    commands = trace.table(*Displacements._fields)[-len(trace) // 8 :].mean(axis=0)
    settled = settle(loop.plant.varied(scenario.parameters), commands.tolist(), point.loads)
    model = linearise(settled)
    probe = _Probe(controller, trace.measurements[-1], settled, model, period_s)
    baseline, full = probe.baseline, probe.responses(_IMPULSE)
    moved = (np.abs(full[:_FITTED_SAMPLES]) * _IMPULSE / loop.plant.actuators.high[:, None]).max()
    responses = probe.responses(_IMPULSE * _LINEAR_SHARE / moved) if moved > _LINEAR_SHARE else full

    changes = np.abs(np.diff(responses, axis=0, prepend=0))
    last_steps = np.diff(baseline[-_RESPONSE_SAMPLES // 4 :], axis=0)
    oscillating = (np.ptp(last_steps, axis=0) > _OSCILLATING_SHARE * loop.plant.actuators.high).any()
    if oscillating or changes[-_RESPONSE_SAMPLES // 8 :].max() > _UNDECAYED_SHARE * changes.max():
        # By now a limit has bounded the oscillation, so its growth is seen from a fresh start.
        measurement = trace.measurements[0]._replace(**settled.readings._asdict())
        controller.reset(measurement, Command(*settled.actuation))
        responses = _Probe(controller, measurement, settled, model, period_s).responses(_GROWING_IMPULSE, _POLE_SAMPLES)
        rate = _least_damped(responses, period_s)
        growth = max(rate.real, 0.0)
        frequency_hz = abs(rate.imag) / (2 * np.pi)
        return Margin(point.condition, point.ratio, -growth / abs(rate), 0.0, 0.0, growth, frequency_hz)

    rate = _least_damped(probe.responses(_DAMPING_IMPULSE, _POLE_SAMPLES), period_s)
    # The fit sees only the first samples. The whole response has shown that it decays at least this fast.
    decay_per_s = max(-rate.real, -np.log(_UNDECAYED_SHARE) / (_RESPONSE_SAMPLES * period_s))
    damping = float(decay_per_s / np.hypot(decay_per_s, rate.imag))
    # A QP's rounding spoils a small impulse, so the large one serves wherever it has met no stop.
    is_linear = moved <= _LINEAR_SHARE or _agree(full, probe.responses(-_IMPULSE / 2))
    delay_margin_s, gain_margin_db = _margins(full if is_linear else responses, model, period_s)
    return Margin(point.condition, point.ratio, damping, delay_margin_s, gain_margin_db)


def _agree(one_way: Array, other_way: Array) -> bool:
    """Whether the responses to impulses of opposite sign and different size agree, as a linear loop's do."""
    return bool(np.abs((one_way - other_way) * _IMPULSE).sum() <= _NONLINEAR_SHARE * np.abs(one_way * _IMPULSE).sum())


class _Probe:
    """Runs copies of a controller, from its present state, on the linearised plant."""

    def __init__(
        self, controller: Forkable, template: Measurement, point: OperatingPoint, model: LinearModel, period_s: float
    ) -> None:
        self._controller, self._template, self._point = controller, template, point
        self._a, b = model.sampled(period_s)
        self._b, self._c = b[:, :_DISPLACEMENTS], model.c
        self.baseline = self._commands(np.zeros((1, len(_IMPULSE))), _RESPONSE_SAMPLES)[:, 0]  # with no impulse

    def responses(self, impulse: Array, samples: int = _RESPONSE_SAMPLES) -> Array:
        """The commands' impulse responses, indexed by sample, command and reading."""
        moved: Array = self._commands(np.diag(impulse), samples) - self.baseline[:samples, None]
        return moved.transpose(0, 2, 1) / impulse

    def _commands(self, impulses: Array, samples: int) -> Array:
        """The commands after each impulse, indexed by sample, impulse and command."""
        steady_readings = np.array(self._point.readings)
        steady = np.array(self._point.actuation.displacements)
        controllers = [self._controller.fork() for _ in impulses]
        states = np.zeros((len(impulses), len(self._a)))
        commands = np.empty((samples, len(impulses), _DISPLACEMENTS))
        for sample in range(samples):
            count = self._template.sensor_count + sample + 1
            readings = steady_readings + states @ self._c.T + (impulses if sample == 0 else 0)
            commands[sample] = [
                each.step(
                    self._template._replace(
                        pressure_bar=bar, pump_rpm=pump, motor_rpm=motor, sensor_count=count, demand_count=count
                    )
                ).displacements
                for each, (bar, pump, motor) in zip(controllers, readings.tolist(), strict=True)
            ]
            states = states @ self._a.T + (commands[sample] - steady) @ self._b.T
        return commands


def _least_damped(responses: Array, period_s: float) -> complex:
    """The least damped pole of the responses, in 1/s, by the matrix pencil method."""
    changes = np.diff(responses[:_POLE_SAMPLES] * _IMPULSE, axis=0).reshape(_FITTED_SAMPLES, -1)
    width = _FITTED_SAMPLES // 2
    hankel = np.lib.stride_tricks.sliding_window_view(changes, width, axis=0).reshape(-1, width)
    _, sizes, shapes = np.linalg.svd(hankel, full_matrices=False)
    kept = shapes[sizes > max(_FITTED_RANGE * sizes[0], _ABOVE_NOISE * np.median(sizes))].T
    poles = np.linalg.eigvals(np.linalg.pinv(kept[:-1]) @ kept[1:]).astype(complex)
    oscillatory = poles[(np.abs(poles) > _GONE_AT_ONCE) & (np.abs(np.angle(poles)) > _SLOWEST_TURN)]
    return complex(max(np.log(oscillatory) / period_s, key=lambda rate: rate.real / abs(rate), default=-1))


def _margins(responses: Array, model: LinearModel, period_s: float) -> tuple[float, float]:
    """The delay margin, and the gain margin upward."""
    a, b = model.sampled(period_s)
    seen, leap = model.c[None], a
    while len(seen) < _FREQUENCIES:  # C·Aᵏ, for twice as many k in each turn
        seen = np.concatenate([seen, seen @ leap])
        leap = leap @ leap
    one_sample = np.exp(-1j * np.linspace(0, np.pi, _FREQUENCIES // 2 + 1))[:, None, None]
    by_state = np.fft.rfft(responses, _FREQUENCIES, axis=0) @ np.fft.rfft(seen, axis=0) * one_sample
    as_it_is = by_state @ b[:, :_DISPLACEMENTS]

    # Within a sample, the plant gets an older command and then a newer one.
    parts = np.arange(DELAY_STEPS_PER_SAMPLE) / DELAY_STEPS_PER_SAMPLE
    newer = [by_state @ model.sampled((1 - part) * period_s)[1][:, :_DISPLACEMENTS] for part in parts]
    delay_steps = 0
    for steps in range(1, LONGEST_DELAY_SAMPLES * DELAY_STEPS_PER_SAMPLE + 1):
        whole, part = divmod(steps, DELAY_STEPS_PER_SAMPLE)
        if _encircles((newer[part] + (as_it_is - newer[part]) * one_sample) * one_sample**whole - as_it_is):
            break
        delay_steps = steps
    gain_db = 0.0
    while gain_db < LARGEST_GAIN_DB and not _encircles((10 ** ((gain_db + _GAIN_STEP_DB) / 20) - 1) * as_it_is):
        gain_db += _GAIN_STEP_DB
    return round(delay_steps / DELAY_STEPS_PER_SAMPLE * period_s, 9), gain_db


def _encircles(change: _Complex) -> bool:
    (top_left, top_right), (bottom_left, bottom_right) = (np.eye(_DISPLACEMENTS) - change).transpose(1, 2, 0)
    determinant = top_left * bottom_right - top_right * bottom_left
    first_phase = np.angle(determinant[0])
    turned = np.angle(determinant[1:] * determinant[:-1].conj()).sum()
    return bool(max(abs(first_phase), abs(first_phase + turned)) > np.pi / 2)
