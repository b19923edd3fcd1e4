"""A project's controllers: the stack, and the laws that run in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar, get_args

from swashplate.controller.laws.ann_paper import PaperAnn
from swashplate.controller.laws.law import Law
from swashplate.controller.laws.mpc import MpcDesign
from swashplate.controller.laws.pi import PiDesign
from swashplate.plant.drive_signals import Tuning
from swashplate.plant.vehicle.vehicle import Vehicle

from .design.ann.paper_net import PaperFit
from .design.ann.training import TrainedAnn
from .parameters.estimators import Estimators
from .parameters.stack import ControlStack
from .parameters.tuning import PI_GAINS, tunables, values_of

ControllerName = Literal["pi", "ann-paper", "ann", "mpc"]  # simplest first
CONTROLLERS: tuple[str, ...] = get_args(ControllerName)
LawDesign = PiDesign | PaperFit | TrainedAnn | MpcDesign
_Kind = TypeVar("_Kind", bound=LawDesign)


@dataclass(frozen=True)
class Designs:
    stack: ControlStack
    laws: Mapping[str, LawDesign]  # any of CONTROLLERS, in that order; always pi, which is the fall-back
    estimators: Estimators | None = None  # on a vehicle

    @property
    def pi(self) -> PiDesign:
        return self._law("pi", PiDesign)

    @property
    def ann_paper(self) -> PaperFit:
        return self._law("ann-paper", PaperFit)

    @property
    def ann(self) -> TrainedAnn:
        return self._law("ann", TrainedAnn)

    @property
    def mpc(self) -> MpcDesign:
        return self._law("mpc", MpcDesign)

    @property
    def tuning(self) -> Tuning:
        """As it is designed, before a project's `[tuning]`. Only a vehicle has any."""
        machine, sample_time_s = self.stack.machine, self.stack.envelope.sample_time_s
        return tunables(machine, sample_time_s, self.pi.kp, self.pi.ki_per_s) if isinstance(machine, Vehicle) else {}

    def tuned(self, tuning: Tuning) -> "Designs":
        """With the gains of `pi` that the C has under this tuning."""
        gains: dict[str, Any] = {PI_GAINS[name]: value for name, value in values_of(tuning).items() if name in PI_GAINS}
        return replace(self, laws={**self.laws, "pi": replace(self.pi, **gains)})

    def controller(self, name: str) -> Law:
        """The controller in Python, in double precision."""
        design = self.laws[name]
        return PaperAnn(design.network, self.stack.envelope) if isinstance(design, PaperFit) else design.controller()

    def _law(self, name: str, kind: type[_Kind]) -> _Kind:
        design = self.laws[name]
        assert isinstance(design, kind)
        return design
