"""Oil, and the leakage and friction of a pump or motor. Each function takes CasADi expressions or numbers, in SI."""

import math
from typing import Annotated, Any, Self

import casadi as ca
import numpy as np
from pydantic import Field, model_validator

from swashplate.common.settings import Settings
from swashplate.common.units import BAR, RPM, Value

_DENSITY = 870.0
_REFERENCE_SPEED, _REFERENCE_PRESSURE, _REFERENCE_VISCOSITY = 2000 * RPM, 300 * BAR, 0.026
# Dry friction's sign(speed) becomes tanh(speed / this), so that the equations have a Jacobian at standstill.
STICKING_SPEED = 3 * RPM
# The added viscous loss that warms a film enough to thin it by a factor of e. An estimate: with it, a unit with the
# default losses has about five times its warm viscous drag at -30 °C.
_FILM_HEATING_PCT = 0.7
_EXPRESSIONS = {ca.SX, ca.MX, ca.DM}
_Percent = Annotated[float, Field(ge=0, le=40)]


def _maths(*values: Value) -> Any:
    """CasADi for its expressions, and NumPy for numbers and arrays. They name their functions alike."""
    return np if _EXPRESSIONS.isdisjoint(map(type, values)) else ca


class Oil(Settings):
    bulk_modulus_mpa: Annotated[float, Field(ge=200, le=3000)] = 1400
    """The bulk modulus of the oil alone."""
    viscosity_40c_cst: Annotated[float, Field(ge=5, le=500)] = 46
    """The kinematic viscosity at 40 °C."""
    viscosity_100c_cst: Annotated[float, Field(ge=2, le=100)] = 6.8
    """The kinematic viscosity at 100 °C."""
    temperature_c: Annotated[float, Field(ge=-30, le=120)] = 50
    """The working temperature, unless a scenario or table says otherwise."""

    @model_validator(mode="after")
    def _thins_with_heat(self) -> Self:
        if self.viscosity_100c_cst >= self.viscosity_40c_cst:
            raise ValueError("viscosity_100c_cst must be below viscosity_40c_cst")
        return self

    def viscosity(self, temperature_c: Value) -> Value:
        """In Pa·s, by Walther's line through the two data-sheet points."""
        maths = _maths(temperature_c, self.viscosity_40c_cst)
        cold, hot = (maths.log(maths.log(cst + 0.7)) for cst in (self.viscosity_40c_cst, self.viscosity_100c_cst))
        along = maths.log((temperature_c + 273.15) / 313.15) / math.log(373.15 / 313.15)
        return (maths.exp(maths.exp(cold + (hot - cold) * along)) - 0.7) * 1e-6 * _DENSITY


class Losses(Settings):
    """The losses of the pump and of the motor, in % of that unit's ideal flow or torque at full displacement,
    2000 rev/min, 300 bar and 30 cSt. So they carry over to a unit of another size."""

    laminar_leakage_pct: Annotated[float, Field(ge=0.05, le=40)] = 1.5
    """Leakage to the case, in proportion to line pressure over viscosity."""
    speed_leakage_pct: _Percent = 1.5
    """Leakage from the high line to the low, in proportion to speed times pressure."""
    viscous_friction_pct: _Percent = 1.5
    """Friction in proportion to speed and viscosity."""
    pressure_friction_pct: _Percent = 2.0
    """Friction in proportion to pressure. Half of it grows with the stroke."""
    dry_friction_pct: _Percent = 0.7
    """Constant friction."""
    flow_friction_pct: _Percent = 1.0
    """Friction in proportion to stroke³ times speed²."""
    motor_friction_factor: Annotated[float, Field(ge=0, le=40)] = 1.0
    """Multiplies all of the motor's friction."""

    def case_leakage(self, size: float, line_pressure: Value, viscosity: Value) -> Value:
        """Through the clearances, from one line to the case. `size` is the largest displacement, in m³/rad."""
        share = self.laminar_leakage_pct / 100 * (_REFERENCE_VISCOSITY / _REFERENCE_PRESSURE)
        return share * size * _REFERENCE_SPEED * line_pressure / viscosity

    def port_leakage(self, size: float, speed: Value, pressure: Value) -> Value:
        """From the high line to the low, as the cylinders carry compressed oil across, at any stroke."""
        return self.speed_leakage_pct / 100 / _REFERENCE_PRESSURE * size * _maths(speed).fabs(speed) * pressure

    def film_friction_pct(self, viscosity: Value, usual_viscosity: Value) -> Value:
        """The viscous loss at the reference speed, with oil of this viscosity in the sump.

        Shear warms a film in proportion to its loss, and oil thins exponentially as it warms. So what oil thicker than
        usual adds to the loss grows only with the logarithm of what it would add to a film as cold as the sump.
        """
        maths = _maths(viscosity, usual_viscosity)
        pct_per_viscosity = self.viscous_friction_pct / _REFERENCE_VISCOSITY
        warm_pct = pct_per_viscosity * maths.fmin(viscosity, usual_viscosity)
        unheated_pct = pct_per_viscosity * maths.fmax(viscosity - usual_viscosity, 0)
        return warm_pct + _FILM_HEATING_PCT * maths.log(1 + unheated_pct / _FILM_HEATING_PCT)

    def friction(self, size: float, displacement: Value, speed: Value, pressure: Value, film_pct: Value) -> Value:
        """A torque that always opposes the speed. `film_pct` is from `film_friction_pct`."""
        maths = _maths(displacement, speed, pressure)
        pace = speed * (1 / _REFERENCE_SPEED)
        stroke = maths.fabs(displacement) * (1 / size)
        by_pressure = self.pressure_friction_pct / _REFERENCE_PRESSURE * maths.fabs(pressure)
        dry = self.dry_friction_pct + by_pressure * (0.5 + 0.5 * stroke)
        viscous = film_pct * pace
        churning = self.flow_friction_pct * stroke**3 * pace * maths.fabs(pace)
        return size * _REFERENCE_PRESSURE / 100 * (dry * maths.tanh(speed * (1 / STICKING_SPEED)) + viscous + churning)
