"""The control paper's 2-5-2 net, with no memory or integral action. Its twin is firmware/laws/rig/sp_ann_paper.c."""

import numpy as np

from swashplate.controller.parameters.envelope import Envelope
from swashplate.controller.parameters.situation import Situation
from swashplate.plant.signals import Displacements

from .law import Decision, Law
from .network import Network

INPUT_NAMES, OUTPUT_NAMES = ("ratio_ref", "ratio"), Displacements._fields


class PaperAnn(Law):
    def __init__(self, network: Network, envelope: Envelope) -> None:
        super().__init__(envelope)
        self.network = network

    def start(self, now: Situation) -> None:
        """It has no memory to set."""

    def decide(self, now: Situation) -> Decision:
        wanted, actuators = self.network(np.array([now.reference, now.sensed.ratio])), self.allocation.actuators
        return Decision(np.clip(wanted, actuators.low, actuators.high).tolist())
