"""The fit's two short cuts, against the long way."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from benchmarks.synthetic_logs import lever_drive, own_log, write_csv
from swashplate.plant.identify.batch import replay_together
from swashplate.plant.identify.posterior import Posterior
from swashplate.plant.logs.channel import rms
from swashplate.plant.logs.replay import Stretch, Trial


@pytest.mark.parametrize("follows_engine", [False, True])
def test_replays_side_by_side_are_those_in_double_precision(read, tractor, tmp_path, follows_engine):
    log = read(write_csv(tmp_path / "log.csv", own_log(tractor, {}, *lever_drive(tractor, 1, 20))))
    stretch = Stretch(log, log.spans[0], follows_engine)
    trials = [Trial(tractor.plant.varied({"vehicle.mass_kg": 2000 + 200 * each}), each / 100) for each in range(10)]
    for trial, together in zip(trials, replay_together(stretch, trials, 1e-5), strict=True):
        for name, alone in stretch.run(trial).model.items():
            assert rms(together.model[name].values - alone.values) < 0.1


@pytest.mark.parametrize("count", [0, 4])
def test_the_posterior_by_blocks_is_the_dense_one(count):
    random, sizes = np.random.default_rng(0), (5, 0, 7)
    ends = np.cumsum([count, *sizes])
    places = list(map(slice, ends, ends[1:]))
    derivatives = np.hstack(
        [random.normal(size=(30, count)), block_diag(*(random.normal(size=(10, n)) for n in sizes))]
    )
    information, priors = derivatives.T @ derivatives, [np.diag(random.uniform(1, 9, size)) for size in sizes]
    dense, right = information + block_diag(np.eye(count), *priors), random.normal(size=ends[-1])
    posterior = Posterior(information, count, places, priors)
    assert posterior.solve(right) == pytest.approx(np.linalg.solve(dense, right))
    assert posterior.log_determinant == pytest.approx(np.linalg.slogdet(dense).logabsdet)
    for place, covariance in zip(places, posterior.covariances(), strict=True):
        assert covariance == pytest.approx(np.linalg.inv(dense)[place, place])
