"""Whether a vehicle's `pi` or `mpc` has its margins on machines that differ from their data sheet."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.parameters.envelope import Envelope
from swashplate.plant.scenarios.streams import Purpose, stream
from swashplate.plant.signals import Displacements

from .basis import DesignBasis
from .linear_plant import LinearPlant, linear_plant
from .margins import closed, late_loop, poles_of

_POINTS = 200
_STRAINS = ((1.6, 0), (1.25, 1))  # a factor on the plant's gain, and a delay in samples
_LONGEST_DELAY = max(delay for _, delay in _STRAINS)
_LARGEST_RADIUS = 1 + 1e-6  # Where a swash plate is at its stop, an integral has nothing to act on, and stays at 1.


class Feedback(NamedTuple):
    """A law with one manipulated variable, while no bound acts. The last of its states is its scaled command."""

    by_state: Array  # the next state, by the last
    by_output: Array  # and by the measured outputs, in their own units


@dataclass(frozen=True, eq=False)
class StrainedPlant:
    """A plant with more gain than it has, and with late commands."""

    plant: LinearPlant
    envelope: Envelope
    _loops: dict[tuple[int, ...], Array] = field(default_factory=dict)  # by the law's shape; slow to build

    def is_stable_under(self, law: Feedback) -> bool:
        plant, period_s = self.plant, self.envelope.sample_time_s
        by_last_displacements = np.zeros((len(law.by_state), len(Displacements._fields)))
        memory = np.hstack([law.by_output @ plant.outputs, by_last_displacements, law.by_state])
        jacobian = np.vstack([plant.displacements * self.envelope.allocation.high @ memory[-1:], memory])
        shape = jacobian.shape
        if shape not in self._loops:
            self._loops[shape] = np.array(
                [late_loop(plant.model, shape, period_s, delay, _LONGEST_DELAY, gain) for gain, delay in _STRAINS]
            )
        return bool(np.abs(poles_of(closed(self._loops[shape], jacobian))).max() <= _LARGEST_RADIUS)


def uncertain_plants(basis: DesignBasis) -> list[StrainedPlant]:
    """A machine that oscillates by itself is left out. The paper's rig has none: it is designed as it is described."""
    curriculum, envelope, count = basis.curriculum, basis.envelope, _POINTS if basis.vehicle else 0
    points = curriculum.trimmed_points(count, stream(Purpose.VALIDATION, 0), curriculum.operating_point)
    plants = [linear_plant(envelope.allocation, point) for point in points]
    return [StrainedPlant(plant, envelope) for plant in plants if poles_of(plant.model.a).real.max() < 0]
