"""Trial runs for tuning and training a vehicle's laws: their C in the closed loop, scored by the judge."""

import ctypes
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from swashplate.codegen.controllers.parameters import as_bytes
from swashplate.codegen.controllers.trial import TRIAL, trial_library
from swashplate.common.units import Array
from swashplate.controller.design.vehicle.trials import Score
from swashplate.controller.design.vehicle.tuning import untuned_mpc
from swashplate.controller.laws.network import Network
from swashplate.controller.laws.vehicle.ann import FEATURE_NAMES
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.controller.parameters.records import samples_in
from swashplate.judge import scorecard
from swashplate.judge.campaign.batch import batched, judge_batch
from swashplate.judge.families.naming import RunName, draw
from swashplate.judge.metrics import Metrics
from swashplate.pil.host import HostController
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.project.project import Project

_FAMILIES = (*("driving", "faults", "operator") * 8, "unseen")  # runs cycle through these
_BATCH = 48
_PI, _MPC, _NET = range(3)  # as in sp_trial.h
_OF_THE_SURROGATES = ("false_wear_warning_s", "unreported_wear_s", "eco_fuel_l_km")  # A trial has none.
_OVERSHOOT_PCT = 10.0
_DITHER, _DITHER_S = 0.25, 0.15  # of the limit on acceleration, and for how long each value is held


class _Head(ctypes.Structure):
    """The first fields of `sp_trial_settings`. The two laws' parameters follow them."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("net", "widths", "dither", "lessons")),
        *((name, ctypes.c_uint32) for name in ("law", "samples")),
        *((name, ctypes.c_float) for name in ("kp", "ki")),
    )


class VehicleTrials:
    def __init__(self, project: Project) -> None:
        self._project, self._loop = project, project.loop
        self._mpc = untuned_mpc(project.settings.mpc, self._loop.sample_time_s)

    @cached_property
    def _host(self) -> HostController:
        return HostController(trial_library(self._project.stack, self._mpc), TRIAL)

    def _controller(self, law: VehiclePi | VehicleMpc) -> tuple[HostController, _Head]:
        """A controller that runs this law, and a writable view of its settings."""
        pi, mpc = (law, self._mpc) if isinstance(law, VehiclePi) else (VehiclePi(), law)
        head = _Head(law=_PI if law is pi else _MPC, kp=pi.kp, ki=pi.ki_per_s * self._loop.sample_time_s)
        settings = bytes(head) + as_bytes(pi.parameters) + as_bytes(mpc.parameters())
        controller = self._host.fork()
        address = controller.address_at("sp_trial_settings_offset")
        ctypes.memmove(address, settings, len(settings))
        return controller, _Head.from_address(address)

    def _scenario(self, run: int, purpose: Purpose, seed: int) -> Scenario:
        """The run with this number. It has the default limits: no design depends on the project's requirements."""
        family, (turn, place) = _FAMILIES[run % len(_FAMILIES)], divmod(run, len(_FAMILIES))
        number = turn * _FAMILIES.count(family) + _FAMILIES[:place].count(family)
        return replace(draw(self._project.families, RunName(family, number), seed, purpose), limits={})

    def check_the_conditions(self) -> None:
        """Raises `OutOfReach` if the machine cannot even start a run under them."""
        for number in range(4):
            self._loop.first_point(draw(self._project.families, RunName("unseen", number), 0, Purpose.TUNING))

    def usages(self, law: VehiclePi | VehicleMpc, runs: Sequence[int]) -> list[tuple[float, bool]]:
        controllers, found = {TRIAL: self._controller(law)[0].fork}, []
        for batch in batched(runs, _BATCH):
            scenarios = [self._scenario(run, Purpose.TUNING, 0) for run in batch]
            judged = judge_batch(self._loop, controllers, scenarios, exact_for=())
            found += [(_usage(scenario, metrics), metrics.unsafe) for _, scenario, metrics in judged]
        return found

    def scorecard(self, law: VehiclePi | VehicleMpc) -> dict[str, Score]:
        figures = {key: each for key, each in scorecard.FIGURES.items() if key not in _OF_THE_SURROGATES}
        scores = scorecard.measure(self._loop, self._controller(law)[0].fork, figures)
        return {key: Score(each.title, each.unit, scores[key], each.more_is_better) for key, each in figures.items()}

    def lessons(self, teacher: VehicleMpc, student: Network | None, runs: Sequence[int], seed: int) -> Array:
        period_s, lessons = self._loop.sample_time_s, []
        layers = student.folded_layers() if student else []
        net = np.array([each for matrix, bias in layers for each in (*matrix.T.ravel(), *bias)], np.float32)
        widths = np.array([*(len(bias) for _, bias in layers), 0], np.uint32)
        for batch in batched(runs, _BATCH):
            prepared, records = [], []
            for run in batch:
                scenario = self._scenario(run, Purpose.TEACHING, seed)
                samples = samples_in(scenario.duration_s, period_s) + 1
                noise = stream(Purpose.TRAINING, seed, run).normal(0, _DITHER * (run % 2), samples)
                dither = noise.repeat(samples_in(_DITHER_S, period_s)).astype(np.float32)
                rows = np.empty((samples, len(FEATURE_NAMES) + 1), np.float32)
                controller, head = self._controller(teacher)
                head.law = _NET if student else _MPC
                head.net, head.widths, head.dither, head.lessons = (
                    each.ctypes.data for each in (net, widths, dither, rows)
                )
                with suppress(OutOfReach):
                    prepared.append(self._loop.prepare(controller, scenario))
                    records.append((rows, head, dither))
            self._loop.run_together(prepared)
            lessons += [rows[: head.samples] for rows, head, _ in records]
        return np.concatenate(lessons).astype(float)


def _usage(scenario: Scenario, metrics: Metrics) -> float:
    usages = [usage for key, usage in metrics.usages.items() if key not in _OF_THE_SURROGATES]
    if scenario.name.startswith("unseen"):
        usages.append((metrics.max_overshoot_pct or 0.0) / _OVERSHOOT_PCT)
    return max([*usages, float(bool(metrics.mishaps.keys() - {"breach"}))])
