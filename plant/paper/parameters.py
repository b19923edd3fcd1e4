"""The numbers of the control paper's plant: its Tables 1 to 3."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swashplate.common.settings import Fraction, NonNegative, Positive, Settings

_Axis = Annotated[tuple[NonNegative, ...], Field(min_length=2, max_length=20)]


class EfficiencyTable(Settings):
    """Bilinear, and constant beyond its edges. `values` has a row for each displacement."""

    displacement_cc: _Axis
    """The displacements of the rows, rising."""
    speed_rpm: _Axis
    """The speeds of the columns, rising."""
    values: tuple[tuple[Fraction, ...], ...]
    """A row of efficiencies for each displacement."""

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        if any(a >= b for axis in (self.displacement_cc, self.speed_rpm) for a, b in pairwise(axis)):
            raise ValueError("displacement_cc and speed_rpm must each rise from left to right")
        if [len(row) for row in self.values] != [len(self.speed_rpm)] * len(self.displacement_cc):
            raise ValueError(f"values needs {len(self.displacement_cc)} rows of {len(self.speed_rpm)} numbers")
        return self


class RigParameters(Settings):
    model: Literal["paper"]
    pump_max_cc: Annotated[float, Field(ge=1, le=5000)]
    """The pump's largest displacement."""
    motor_min_cc: Annotated[float, Field(ge=1, le=5000)]
    """The motor's smallest displacement."""
    motor_max_cc: Annotated[float, Field(ge=1, le=5000)]
    """The motor's largest displacement."""
    final_drive_ratio: Annotated[float, Field(gt=0, le=1000)]
    """`n` in the equations. The paper has none, which is 1."""
    bulk_modulus_mpa: Annotated[float, Field(gt=0, le=3000)]
    """`β` in the equations."""
    line_volume_l: Annotated[float, Field(ge=0.01, le=100)]
    """`V` in the equations."""
    engine_inertia_kg_m2: Positive
    """`Jpd` in the equations."""
    wheel_inertia_kg_m2: Positive
    """`Jmw` in the equations."""
    engine_viscous_friction_nms: Positive
    """`μp` in the equations."""
    wheel_viscous_friction_nms: Positive
    """`μm` in the equations."""
    engine_dry_friction_nm: NonNegative
    """`Kp` in the equations."""
    motor_dry_friction_nm: NonNegative
    """`Km` in the equations."""
    pump_mechanical_efficiency: Fraction
    """`ηtp` in the equations."""
    motor_mechanical_efficiency: Fraction
    """`ηtm` in the equations."""
    pump_volumetric_efficiency: EfficiencyTable
    motor_volumetric_efficiency: EfficiencyTable

    @model_validator(mode="after")
    def _motor_limits_are_ordered(self) -> Self:
        if self.motor_min_cc > self.motor_max_cc:
            raise ValueError("motor_min_cc is above motor_max_cc")
        return self
