"""The leakage paper's 36 experiments and the default sensor, on the synthetic cradle bearing.

Every R² is in L/min. The test points are a fresh hypercube that no model or search has seen.
"""

import argparse
import time

import numpy as np

from swashplate.plant.surrogates import synthetic
from swashplate.plant.surrogates.leakage import fit_leakage
from swashplate.plant.surrogates.model import Surrogate, score
from swashplate.plant.surrogates.samples import Samples

SIZES = (300, 501, 1609)
TRANSFORMS = (("none", "none"), ("sqrt", "sqrt"), ("log", "log"), ("sqrt", "log"))  # outlet side, inlet side
TEST_POINTS, TEST_SEED = 5000, 1000
REPEATS = 20


def fresh_r2(surrogate: Surrogate, test: Samples) -> list[float]:
    return [score(*pair).r2 for pair in zip(test.measured.T, surrogate.predict(test.points).T, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="the paper's whole grid with 10 folds: days of CPU time")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    wall, cpu = time.perf_counter(), time.process_time()
    test = synthetic.leakage_samples(TEST_POINTS, TEST_SEED)

    def show(surrogate: Surrogate, labels: str) -> None:
        validated, (outlet, inlet) = (
            np.mean([each.r2 for each in surrogate.validation.scores()]),
            fresh_r2(surrogate, test),
        )
        figures = " | ".join(f"{r2:.4f}" for r2 in (validated, (outlet + inlet) / 2, outlet, inlet))
        print(f"| {len(surrogate.points)} | {surrogate.method} | {labels} | {figures} |", flush=True)

    print("| Points | Model | Labels | Cross-validated R² | Test R² | Outlet | Inlet |\n|" + " --- |" * 7)
    for size in options.sizes:
        samples = synthetic.leakage_samples(size)
        for method in ("nn", "svr", "gp"):
            for transforms in TRANSFORMS:
                show(fit_leakage(samples, method, transforms, options.full, options.jobs), " + ".join(transforms))
        show(fit_leakage(samples), "")

    repeated = [fresh_r2(fit_leakage(synthetic.leakage_samples(300, 100 + seed)), test) for seed in range(REPEATS)]
    for name, scores in zip(test.targets, np.transpose(repeated), strict=True):
        print(f"\nThe default on {REPEATS} other designs of 300 points, {name}: ", end="")
        print(f"median {np.median(scores):.4f}, worst {scores.min():.4f}.", end="")
    print(f"\n{time.perf_counter() - wall:.0f} s wall, {time.process_time() - cpu:.0f} s CPU in this process.")


if __name__ == "__main__":
    main()
