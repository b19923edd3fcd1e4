"""A campaign's runs for each second of CPU, on the C of the 0.2.0 tractor.

Usage: python -m benchmarks.campaign [CLONE]

It qualifies `mpc` on one core, at two sizes. The difference leaves out what does not grow with the runs: start-up, the
margins and the report. CLONE is the repository of another version to compare with, in a folder named `swashplate`.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ARCHIVE = Path(__file__).parents[1] / "tests/released/format-2-tractor.tar.gz"
COMMAND = "from swashplate.workflow.cli.app import main; main()"


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def qualify(folder: Path, runs: int, clone: Path | None) -> tuple[int, float]:
    """The runs that it made, with the search's and those of `pi` as the baseline, and its CPU time."""
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1"}
    environment |= {"PYTHONPATH": str(clone.resolve().parent)} if clone else {}
    out = Path(tempfile.mkdtemp(dir=folder))
    options = ["--release", "releases/1.0", "--controller", "mpc", "--runs", str(runs), "--out", str(out)]
    before_s = cpu_s()
    subprocess.run(
        [sys.executable, "-c", COMMAND, "qualify", *options], cwd=folder, env=environment, capture_output=True
    )
    return len((out / "qualification/runs.csv").read_text().splitlines()) - 1, cpu_s() - before_s


def runs_per_s(folder: Path, sizes: tuple[int, int], clone: Path | None) -> float:
    qualify(folder, 10, clone)  # It compiles what it needs.
    (few, few_s), (many, many_s) = (qualify(folder, runs, clone) for runs in sizes)
    return (many - few) / (many_s - few_s)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        shutil.unpack_archive(ARCHIVE, name, filter="data")
        own = runs_per_s(Path(name), (500, 3000), None)
        print(f"{own:.0f} runs for each second of CPU")
        for clone in sys.argv[1:]:
            other = runs_per_s(Path(name), (50, 480), Path(clone))
            print(f"That is {own / other:.1f} times the {other:.1f} of {clone}")
