import casadi as ca
import numpy as np
import pytest

from swashplate.common.kernel import Kernel

SIZES = np.concatenate([np.geomspace(1e-280, 700, 20_000), np.linspace(0.001, 30, 20_000)])


@pytest.mark.parametrize(("name", "units_in_the_last_place"), [("exp", 2), ("log", 3), ("tanh", 6)])
def test_it_agrees_with_numpy(name, units_in_the_last_place):
    x = ca.SX.sym("x")
    points = np.concatenate([SIZES, -SIZES, 1 / SIZES[SIZES < 1e-3], [0, 1, -800, np.inf, -np.inf, np.nan]])
    (ours,) = Kernel([x], [getattr(ca, name)(x)])(points[:, None])
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(points)
    np.testing.assert_allclose(ours[:, 0], expected, rtol=units_in_the_last_place * np.finfo(float).eps, atol=0)
