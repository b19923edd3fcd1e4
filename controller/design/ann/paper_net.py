"""Training the control paper's 2-5-2 net as its Table 4 says."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from swashplate.common.units import Array
from swashplate.controller.laws.ann_paper import INPUT_NAMES, OUTPUT_NAMES
from swashplate.controller.laws.network import Network, Scaling
from swashplate.controller.loop.trace import Trace

from .regression import epochs

REVISION = 1  # Raise it when the same project gives another design: stored ones are then made again.
_HIDDEN_UNITS = 5
_TRAINING_SHARE, _VALIDATION_SHARE = 0.70, 0.15
_FIRST_DAMPING = 0.001
_EPOCHS = 1000
_VALIDATION_CHECKS = 6
_ATTEMPTS, _LARGEST_SUM = 30, 20  # of an output's weights, over the displacement


@dataclass(frozen=True, eq=False)
class PaperFit:
    network: Network
    mse_by_epoch: dict[str, list[float]]  # in cm⁶, for the training, validation and test samples
    test_r2: float


def train_paper_net(dataset: Trace, random: np.random.Generator) -> PaperFit:
    """Now and then training ends on huge weights that cancel, which float32 cannot carry. It then starts afresh."""
    for _ in range(_ATTEMPTS):
        fit = _train_once(dataset, random)
        if np.abs(fit.network.layers()[-1][0]).sum(axis=1).max() <= _LARGEST_SUM * dataset["motor_cc"].max():
            break
    return fit


def _train_once(dataset: Trace, random: np.random.Generator) -> PaperFit:
    rows, targets = dataset.table(*INPUT_NAMES), dataset.table(*OUTPUT_NAMES)
    ends = np.round(np.cumsum([_TRAINING_SHARE, _VALIDATION_SHARE]) * len(rows)).astype(int)
    parts = dict(zip(("training", "validation", "test"), np.split(random.permutation(len(rows)), ends), strict=True))
    best = first = Network.random([_HIDDEN_UNITS], _centring(rows), _centring(targets), random)

    history: dict[str, list[float]] = {name: [] for name in parts}
    training = parts["training"]
    for epoch in islice(epochs(first, rows[training], targets[training], _FIRST_DAMPING), _EPOCHS):
        network = first.with_weights(epoch.parameters)
        squares = (network(rows) - targets) ** 2
        for name, part in parts.items():
            history[name].append(float(squares[part].mean()))
        epochs_since_best = len(history["validation"]) - 1 - int(np.argmin(history["validation"]))
        if epochs_since_best == 0:
            best = network
        elif epochs_since_best >= _VALIDATION_CHECKS:
            break

    test = parts["test"]
    unexplained = ((best(rows[test]) - targets[test]) ** 2).sum()
    variation = targets[test].var(axis=0).sum() * len(test)
    return PaperFit(best, history, float(1 - unexplained / max(variation, 1e-12)))


def _centring(rows: Array) -> Scaling:
    """The paper centres its data on zero, and does not scale it."""
    return Scaling(rows.mean(axis=0), np.ones(rows.shape[1]))
