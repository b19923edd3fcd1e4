"""A plant's linear model as `pi` and `mpc` see it: from the manipulated variables to the measured outputs."""

from dataclasses import dataclass

import casadi as ca
import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.mpc import Outputs
from swashplate.controller.parameters.allocation import Allocation
from swashplate.controller.parameters.arithmetic import SYMBOLS
from swashplate.plant.signals import Readings
from swashplate.plant.simulate.trim import LinearModel, OperatingPoint, linearise


@dataclass(frozen=True, eq=False)
class LinearPlant:
    ratio: float
    model: LinearModel
    displacements: Array  # by the manipulated variables
    outputs: Array  # by the state


def linear_plant(allocation: Allocation, point: OperatingPoint) -> LinearPlant:
    model, manipulated = linearise(point), ca.SX.sym("manipulated", allocation.size)
    displacements = ca.vertcat(*allocation.displacements(ca.vertsplit(manipulated), SYMBOLS))
    slopes_at = ca.Function("slopes", [manipulated], [ca.jacobian(displacements, manipulated)])
    slopes = slopes_at(allocation.manipulated(point.actuation.displacements))
    rows = Readings(*model.c)
    to_ratio = (rows.motor_rpm - point.ratio * rows.pump_rpm) / point.readings.pump_rpm
    return LinearPlant(point.ratio, model, slopes.full(), np.array(Outputs(rows.pressure_bar, rows.pump_rpm, to_ratio)))
