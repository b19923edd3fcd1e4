"""A project's controllers: the stack, and the laws that run in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from swashplate.controller.laws.ann_paper import PaperAnn
from swashplate.controller.laws.law import Law
from swashplate.controller.laws.mpc import MpcDesign
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.laws.vehicle.ann import VehicleAnn
from swashplate.controller.laws.vehicle.law import VehicleLaw
from swashplate.controller.laws.vehicle.mpc import VehicleMpc
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.controller.parameters.envelope import Envelope
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.vehicle.vehicle import Vehicle

from .design.ann.paper_net import PaperFit
from .design.ann.training import TrainedAnn
from .parameters.estimators import Estimators
from .parameters.stack import ControlStack
from .parameters.tuning import PI_GAINS, tunables, values_of

ControllerName = Literal["pi", "ann-paper", "ann", "mpc"]  # simplest first
CONTROLLERS: tuple[str, ...] = get_args(ControllerName)
VehicleDesign = VehiclePi | VehicleAnn | VehicleMpc
LawDesign = PiDesign | PaperFit | TrainedAnn | MpcDesign | VehicleDesign


@dataclass(frozen=True)
class Designs:
    stack: ControlStack
    laws: Mapping[str, LawDesign]  # any of CONTROLLERS, in that order; always pi, which is the fall-back
    estimators: Estimators | None = None  # on a vehicle

    @property
    def tuning(self) -> Tuning:
        """As it is designed, before a project's `[tuning]`. Only a vehicle has any."""
        machine, pi = self.stack.machine, self.laws["pi"]
        if not (isinstance(machine, Vehicle) and isinstance(pi, VehiclePi)):
            return {}
        return tunables(machine, self.stack.sample_time_s, pi.kp, pi.ki_per_s)

    def tuned(self, tuning: Tuning) -> "Designs":
        """With the gains of `pi` that the C has under this tuning."""
        gains: dict[str, Any] = {PI_GAINS[name]: value for name, value in values_of(tuning).items() if name in PI_GAINS}
        return replace(self, laws={**self.laws, "pi": replace(self.laws["pi"], **gains)})

    def controller(self, name: str) -> Law | VehicleLaw:
        """The law in Python, in double precision."""
        design = self.laws[name]
        if isinstance(design, VehicleDesign):
            return design.controller(self.stack)
        if isinstance(design, PaperFit):
            return PaperAnn(design.network, Envelope.of(self.stack))
        return design.controller()
