import re
from itertools import islice

import casadi as ca
import numpy as np
import pytest

from swashplate.controller.design.ann.least_squares import levenberg_marquardt
from swashplate.controller.laws.network import Network, Scaling


def nist_problem(path):
    """The residuals and their Jacobian, the second start, and the certified answer."""
    text = path.read_text()
    values = np.array(re.findall(r"^\s*b\d+ =\s*\S+\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    y, *x = np.loadtxt(text.splitlines()[60:]).T
    side, formula = re.search(
        r"(log\[y\]|y)\s+=(.*?)\+\s+e\s*$", text[text.index("Model:") :], re.DOTALL | re.MULTILINE
    ).groups()
    b = ca.SX.sym("b", len(values))
    names = {"exp": ca.exp, "cos": ca.cos, "sin": ca.sin, "arctan": ca.atan, "pi": np.pi}
    names |= {f"b{i + 1}": b[i] for i in range(len(values))} | {"x": ca.DM(x[0]), "x1": ca.DM(x[0]), "x2": ca.DM(x[-1])}
    error = eval(" ".join(formula.replace("[", "(").replace("]", ")").split()), {"__builtins__": {}}, names)
    error -= y if side == "y" else np.log(y)
    errors, slopes = ca.Function("e", [b], [error]), ca.Function("j", [b], [ca.jacobian(error, b)])
    return lambda p: errors(p).full().ravel(), lambda p: slopes(p).full(), *values.T


def test_nist_certified_values(shared_data):
    digits = {}
    for path in sorted((shared_data / "nist_strd").glob("*.dat")):
        errors, slopes, second_start, certified = nist_problem(path)
        *_, last = islice(levenberg_marquardt(errors, slopes, second_start, most_damping=1e30), 5000)
        digits[path.stem] = -np.log10(np.abs(last.parameters / certified - 1).max())
    print(digits)
    assert len(digits) == 27
    assert sum(each >= 6 for each in digits.values()) >= 25


def test_rosenbrock_valley():
    steps = levenberg_marquardt(
        lambda p: np.array([10 * (p[1] - p[0] ** 2), 1 - p[0]]),
        lambda p: np.array([[-20 * p[0], 10], [-1, 0]]),
        np.array([-1.2, 1]),
    )
    assert list(steps)[-1].parameters == pytest.approx([1, 1], abs=1e-10)


def test_the_nets_jacobian_against_differences():
    random = np.random.default_rng(0)
    rows = random.normal(3, 2, (7, 3))
    net = Network.random([5, 4], Scaling.of(rows), Scaling(np.array([1.0, 2.0]), np.array([3.0, 4.0])), random)
    nudged = [net.with_weights(net.weights + step)(rows) - net(rows) for step in 1e-7 * np.eye(len(net.weights))]
    differences = (np.array(nudged) / net.outputs.spread / 1e-7).reshape(len(net.weights), -1).T
    assert net.jacobian(rows) == pytest.approx(differences, abs=1e-5)
