"""The efficiency paper's method: deep kernel learning, a thin-plate residual, and Bayesian optimisation of both."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from torch import Tensor
from torch.nn.functional import softplus

from swashplate.common.units import Array

from .design import Rows
from .predictors import DeepKernel, KernelSum, Layer, Net, Scaling, ThinPlate

RANDOM_TRIALS, GUIDED_TRIALS = 7, 18
_LATENT_SIZE = 2  # The paper does not give it.
_PATIENCE = 5
_LEAST_NOISE = 1e-4
_CANDIDATES = 2000


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are those that the paper found."""

    neurons: int = 64
    learning_rate: float = 3.147e-2
    weight_decay: float = 7.749e-5
    smoothing: float = 9.1e-6
    epochs: int = 59

    @classmethod
    def at(cls, place: Array) -> "Hyperparameters":
        """The paper's search ranges, laid over the unit cube."""
        neurons, rate, decay, smoothing, epochs = place.tolist()
        return cls(
            (64, 128, 256)[min(int(3 * neurons), 2)],
            10 ** (-3 + 2 * rate),
            10 ** (-5 + 3 * decay),
            10 ** (-6 + 5 * smoothing),
            round(20 + 80 * epochs),
        )

    def __str__(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {value:.3g}" for name, value in vars(self).items())


def tune(points: Array, percent: Array) -> tuple[Hyperparameters, Array]:
    """The settings with the least leave-one-out error, and their left-out predictions."""
    random = np.random.default_rng(0)
    places, errors, predictions = list[Array](), list[float](), list[Array]()
    for trial in range(RANDOM_TRIALS + GUIDED_TRIALS):
        place = (
            random.random(5) if trial < RANDOM_TRIALS else most_promising(np.array(places), np.array(errors), random)
        )
        places.append(place)
        predictions.append(leave_one_out(points, percent, Hyperparameters.at(place)))
        errors.append(np.sqrt(np.mean((predictions[-1] - percent) ** 2)))
    best = int(np.argmin(errors))
    return Hyperparameters.at(places[best]), predictions[best]


def most_promising(places: Array, errors: Array, random: np.random.Generator) -> Array:
    """The random candidate with the greatest expected improvement."""
    kernel = ConstantKernel() * Matern(np.ones(places.shape[1]), (0.1, 10), nu=2.5) + WhiteKernel(0.01, (1e-6, 1))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(places, errors)
    candidates = random.random((_CANDIDATES, places.shape[1]))
    mean, deviation = process.predict(candidates, return_std=True)
    gain = (errors.min() - mean) / deviation
    return np.asarray(candidates[np.argmax(deviation * (gain * norm.cdf(gain) + norm.pdf(gain)))])


def leave_one_out(points: Array, percent: Array, settings: Hyperparameters) -> Array:
    every = np.arange(len(points))
    models = train(points, percent, settings, np.array([np.delete(every, row) for row in every]))
    return np.array([model.predict(point[None])[0] for model, point in zip(models, points, strict=True)])


def train(points: Array, percent: Array, settings: Hyperparameters, subsets: Rows | None = None) -> list[DeepKernel]:
    """A model for each row of `subsets`, all trained as one batch; by default one, on every point.

    The labels stay in percent: with standardised ones, the residual stage has nothing to add.
    """
    subsets = np.arange(len(points))[None] if subsets is None else subsets
    scaling = Scaling.zero_to_one(points)
    inputs, labels = (torch.tensor(values[subsets], dtype=torch.float32) for values in (scaling(points), percent))
    parameters = _initial_parameters(len(subsets), points.shape[1], settings.neurons)
    optimiser = torch.optim.AdamW(parameters, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
    best = [each.detach().clone() for each in parameters]
    least = torch.full((len(subsets),), torch.inf)
    waited = torch.zeros(len(subsets))
    for _ in range(settings.epochs):
        optimiser.zero_grad()
        losses = negative_log_likelihood(parameters, inputs, labels)
        improved = (losses.detach() < least) & (waited < _PATIENCE)  # A model that has stopped stays stopped.
        least = torch.where(improved, losses.detach(), least)
        waited = torch.where(improved, 0, waited + 1)
        for kept, current in zip(best, parameters, strict=True):
            torch.where(improved[:, None, None], current.detach(), kept, out=kept)
        if bool((waited >= _PATIENCE).all()):
            break
        torch.autograd.backward(losses.sum())
        optimiser.step()
    return [
        _finished([each[index].double().numpy() for each in best], scaling, points[rows], percent[rows], settings)
        for index, rows in enumerate(subsets)
    ]


def _initial_parameters(models: int, inputs: int, neurons: int) -> list[Tensor]:
    """Weights and biases of three layers, then the process's mean, variance, length and noise, alike for all."""
    generator = torch.Generator().manual_seed(0)
    start = [
        (2 * torch.rand(rows, width, generator=generator) - 1) / fan_in**0.5
        for fan_in, width in ((inputs, neurons), (neurons, neurons), (neurons, _LATENT_SIZE))
        for rows in (fan_in, 1)
    ]
    return [each.repeat(models, 1, 1).requires_grad_() for each in (*start, torch.zeros(1, 4))]


def negative_log_likelihood(parameters: list[Tensor], inputs: Tensor, labels: Tensor) -> Tensor:
    """The paper's Equation 4 with a constant mean, for each model and per point."""
    first, first_bias, second, second_bias, last, last_bias, process = parameters
    features = (((inputs @ first + first_bias).relu() @ second + second_bias).relu() @ last + last_bias).double()
    mean, variance, length, noise = process.double().split(1, dim=2)  # type: ignore[no-untyped-call]
    distances = (features[:, :, None] - features[:, None]).square().sum(dim=3)
    covariance = softplus(variance) * torch.exp(-distances / (2 * softplus(length) ** 2))
    root = torch.linalg.cholesky(covariance + (softplus(noise) + _LEAST_NOISE) * torch.eye(labels.shape[1]))
    whitened = torch.linalg.solve_triangular(root, labels[:, :, None] - mean, upper=False)
    total: Tensor = whitened.square().sum(dim=(1, 2)) / 2 + root.diagonal(dim1=1, dim2=2).log().sum(dim=1)
    return total / labels.shape[1] + float(np.log(2 * np.pi) / 2)


def _finished(
    parameters: list[Array], scaling: Scaling, points: Array, percent: Array, settings: Hyperparameters
) -> DeepKernel:
    layers = [Layer(weights=parameters[index], biases=parameters[index + 1][0]) for index in (0, 2, 4)]
    features = Net(scaling=scaling, layers=layers, activation="relu")
    mean = parameters[6][0, 0]
    variance, length, noise = np.logaddexp(0, parameters[6][0, 1:])
    centres = features.outputs(points)
    gamma = 1 / (2 * length**2)
    covariance = variance * np.exp(-gamma * np.sum((centres[:, None] - centres) ** 2, axis=2))
    weights = variance * np.linalg.solve(covariance + (noise + _LEAST_NOISE) * np.eye(len(points)), percent - mean)
    unscaled = Scaling(offset=np.zeros(_LATENT_SIZE), spread=np.ones(_LATENT_SIZE))
    process = KernelSum(scaling=unscaled, centres=centres, weights=weights, bias=mean, kernel="rbf", gamma=gamma)
    residual = ThinPlate.through(scaling(points), percent - process.predict(centres), settings.smoothing)
    return DeepKernel(features=features, process=process, residual=residual)
