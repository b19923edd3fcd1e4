import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.stats import multivariate_normal

from swashplate.plant.surrogates import synthetic
from swashplate.plant.surrogates.design import factorial_rows
from swashplate.plant.surrogates.efficiency import fit_efficiency
from swashplate.plant.surrogates.model import load, save, score
from swashplate.plant.surrogates.predictors import ThinPlate

torch = pytest.importorskip("torch")
deep_kernel = pytest.importorskip("swashplate.plant.surrogates.deep_kernel")

MAP = synthetic.efficiency_samples()
ROWS = factorial_rows(MAP.points)
POINTS, PERCENT = MAP.points[ROWS], MAP.measured[ROWS, 0]


def test_the_thin_plate_spline_is_scipys():
    random = np.random.default_rng(0)
    points, values, fresh = random.random((20, 3)), random.random(20), random.random((5, 3))
    expected = RBFInterpolator(points, values, smoothing=0.01)(fresh)
    assert ThinPlate.through(points, values, 0.01).predict(fresh) == pytest.approx(expected)


def test_the_loss_is_the_gaussian_density_of_the_labels():
    inputs, labels = np.random.default_rng(0).random((6, 2)), np.arange(6.0)
    identity = [torch.eye(2)[None], torch.zeros(1, 1, 2)] * 3
    mean, (variance, length, noise) = 2, np.log1p(np.exp([1, -1, 0]))
    parameters = [*identity, torch.tensor([[[mean, 1.0, -1, 0]]])]
    loss = deep_kernel.negative_log_likelihood(parameters, *(torch.tensor(a[None]).float() for a in (inputs, labels)))
    distances = np.sum((inputs[:, None] - inputs) ** 2, axis=2)
    covariance = variance * np.exp(-distances / (2 * length**2)) + (noise + 1e-4) * np.eye(6)
    assert 6 * loss.item() == pytest.approx(-multivariate_normal(np.full(6, mean), covariance).logpdf(labels), rel=1e-5)


def test_batched_folds_equal_separate_fits():
    settings = deep_kernel.Hyperparameters(epochs=6)  # Adam amplifies rounding, so long runs drift apart.
    batched = deep_kernel.leave_one_out(POINTS, PERCENT, settings)
    for row in (0, 13):
        alone = deep_kernel.train(np.delete(POINTS, row, 0), np.delete(PERCENT, row), settings)[0]
        assert batched[row] == pytest.approx(alone.predict(POINTS[[row]])[0], abs=0.005)


def test_the_hybrid_beats_both_of_its_halves():
    model = deep_kernel.train(POINTS, PERCENT, deep_kernel.Hyperparameters())[0]
    scaling = model.features.scaling
    spline = ThinPlate.through(scaling(POINTS), PERCENT, 0).predict(scaling(MAP.points))
    hybrid, *halves = (
        score(MAP.measured[:, 0], p).rmse for p in (model.predict(MAP.points), model.trend(MAP.points), spline)
    )
    assert hybrid < min(halves)


def test_expected_improvement_closes_in_on_a_minimum():
    random = np.random.default_rng(0)
    places = random.random((7, 2))
    for _ in range(8):
        places = np.vstack([places, deep_kernel.most_promising(places, np.sum((places - 0.3) ** 2, 1), random)])
    assert np.linalg.norm(places[7:] - 0.3, axis=1).min() < 0.04


def test_the_whole_method_on_a_shortened_search(monkeypatch, tmp_path):
    monkeypatch.setattr(deep_kernel, "RANDOM_TRIALS", 2)
    monkeypatch.setattr(deep_kernel, "GUIDED_TRIALS", 1)
    save(fit_efficiency(MAP, "dkl-rbf"), tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert len(model.points) == 27
    assert score(MAP.measured, model.predict(MAP.points)).r2 > 0.8
