"""What every law is designed for: the machine under its conditions, and the envelope that the law runs in."""

from dataclasses import dataclass

from swashplate.controller.parameters.envelope import Envelope
from swashplate.plant.families import Families
from swashplate.plant.vehicle.vehicle import Vehicle

from .curriculum import Curriculum
from .vehicle_curriculum import VehicleCurriculum


@dataclass(frozen=True, eq=False)
class DesignBasis:
    families: Families
    envelope: Envelope

    @property
    def top_ratio(self) -> float:
        return self.families.conditions.top_ratio

    @property
    def vehicle(self) -> Vehicle | None:
        """None on the paper's rig."""
        machine = self.families.machine
        return machine if isinstance(machine, Vehicle) else None

    @property
    def curriculum(self) -> Curriculum:
        return VehicleCurriculum(self.families, self.vehicle.sheet) if self.vehicle else Curriculum(self.families)
