"""What the rig's laws are designed for: the machine under its conditions, and the envelope that the law runs in."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from swashplate.controller.parameters.envelope import Envelope
from swashplate.plant.families import Families

from .curriculum import Curriculum

# On a vehicle: how many runs a law is tuned on. 0 leaves it as it comes.
TuningRuns = Annotated[int | None, Field(ge=0, le=100_000)]


@dataclass(frozen=True, eq=False)
class DesignBasis:
    families: Families
    envelope: Envelope

    @property
    def top_ratio(self) -> float:
        return self.families.conditions.top_ratio

    @property
    def curriculum(self) -> Curriculum:
        return Curriculum(self.families)
