"""The nets that are measured, and Swashplate's figures for them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swashplate.codegen.kernels.neon_net import net_assembly
from swashplate.codegen.kernels.nets import as_dense, net_files
from swashplate.common.units import Array
from swashplate.controller.laws.ann import FEATURES
from swashplate.controller.laws.network import Network, Scaling
from swashplate.workflow.project.project import load_project

from .our_code import OurCode

_ROWS = 300


@dataclass(frozen=True)
class NetCase:
    """A tanh net with random weights, whose sums are about 1 on its rows, as in a trained net."""

    widths: tuple[int, ...]

    @property
    def name(self) -> str:
        return "-".join(map(str, self.widths))

    @cached_property
    def network(self) -> Network:
        inputs, outputs = (Scaling(np.zeros(size), np.ones(size)) for size in (self.widths[0], self.widths[-1]))
        network = Network.random(self.widths[1:-1], inputs, outputs, np.random.default_rng(0))
        return network.with_weights(2 * network.weights)

    @cached_property
    def rows(self) -> Array:
        return np.random.default_rng(1).normal(size=(_ROWS, self.widths[0])).astype(np.float32).astype(float)

    def error(self, replies: Array) -> float:
        return float(np.abs(replies - self.network(self.rows)).max())

    def layer_instructions(self) -> int:
        """The layers' multiply-adds, four at a time, and the fewest loads that fetch their weights, 32 at a time."""
        multiply_adds = sum(matrix.size for matrix, _ in self.network.layers())
        return -(-multiply_adds // 4) - (-len(self.network.weights) // 32)

    def multiply_adds_and_loads(self) -> int:
        """Among our instructions, those of tanh included."""
        kinds = Counter(line.split()[0] for line in net_assembly(as_dense(self.network).stages()))
        return sum(kinds[each] for each in ("vmla.f32", "vmls.f32", "vmul.f32", "vldmia"))


def net_cases() -> list[NetCase]:
    shipped = (FEATURES, *load_project("paper").settings.training.hidden_units, 2)
    return [NetCase(widths) for widths in ((2, 5, 2), (8, 16, 2), (6, 32, 32, 2), shipped)]


def our_net(case: NetCase) -> OurCode:
    return OurCode(net_files("net", case.network, [], []), "net", "net_eval", case.rows, case.widths[-1], case.error)
