"""A plant's linear model as a law sees it: from the manipulated variables to the measured outputs."""

from typing import NamedTuple

import casadi as ca
import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.mpc import Outputs
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.controller.parameters.envelope import Envelope
from swashplate.plant.signals import Actuation, Displacements, Readings
from swashplate.plant.simulate.trim import OperatingPoint, linearise


class ScaledPlant(NamedTuple):
    """Sampled. The manipulated variables are scaled by their upper limits, and the states by their typical sizes."""

    a: Array
    b: Array
    c: Array
    by_load: dict[str, Array]  # how each enters the state


def scaled_plant(envelope: Envelope, point: OperatingPoint, output_scale: Array) -> ScaledPlant:
    allocation, model, scale = envelope.allocation, linearise(point), point.plant.typical_state
    a, b = model.sampled(envelope.sample_time_s)
    by_displacement, by_load = b[:, : len(Displacements._fields)], b[:, len(Actuation._fields) :]
    manipulated = ca.SX.sym("manipulated", allocation.size)
    displacements = ca.vertcat(*allocation.displacements(ca.vertsplit(manipulated), SYMBOLS))
    slopes_at = ca.Function("slopes", [manipulated], [ca.jacobian(displacements, manipulated)])
    slopes = slopes_at(allocation.manipulated(point.actuation.displacements))
    rows = Readings(*model.c)
    to_ratio = (rows.motor_rpm - point.ratio * rows.pump_rpm) / point.readings.pump_rpm
    return ScaledPlant(
        a * scale / scale[:, None],
        by_displacement @ slopes.full() * allocation.high / scale[:, None],
        np.array(Outputs(rows.pressure_bar, rows.pump_rpm, to_ratio)) * scale / output_scale[:, None],
        dict(zip(point.plant.loads, by_load.T / scale, strict=True)),
    )
