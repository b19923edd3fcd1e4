"""`ann` on the paper's plant, in the generated C, for several training seeds.

Usage: python -m benchmarks.seeds [SEED...]
"""

import sys
import time
from pathlib import Path

from swashplate import Chain
from swashplate.common.files import write_atomically
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.qualify.campaign import run_campaign
from swashplate.workflow.report.summary import number

FOLDER = Path("build/benchmarks/seeds")


def figures(seed: int) -> dict[str, float | None]:
    project = FOLDER / f"{seed}.toml"
    write_atomically(project, PRESETS["paper"].read_text().replace("seed = 1 ", f"seed = {seed} ", 1))
    chain = Chain(project, FOLDER / str(seed))
    started = time.monotonic()
    _ = chain.designs
    training_s = time.monotonic() - started
    steady, shaken = (chain.sil("ann", name).metrics for name in ("deterministic", "stochastic"))
    campaign = run_campaign(
        chain.subject, ["ann"], chain.project.settings.campaign.short_runs(), FOLDER / f"{seed}.csv", chain.progress
    )
    others = [chain.sil("ann", f"stochastic:{draw}").metrics.max_overshoot_pct or 0.0 for draw in range(1, 21)]
    return {
        "deterministic MSE": steady.mse,
        "deterministic overshoot, %": steady.max_overshoot_pct,
        "deterministic efficiency, %": steady.efficiency_pct,
        "stochastic MSE": shaken.mse,
        "stochastic overshoot, %": shaken.max_overshoot_pct,
        "the same, worst of 20 other draws": max(others),
        **{finding.title: finding.value for finding in campaign.verdicts["ann"].findings},
        "designing all four, s": training_s,
    }


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or "12345"):
        print(
            f"seed {seed}",
            *(f"  {name}: {number(value)}" for name, value in figures(seed).items()),
            sep="\n",
            flush=True,
        )
