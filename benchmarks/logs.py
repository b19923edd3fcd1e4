"""`identify` on synthetic machines, and the reading of a long log.

Usage: python -m benchmarks.logs own [COUNT] | other [COUNT] | ten | reading
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from swashplate import Chain
from swashplate.workflow.project.project import load_project

from .synthetic_logs import hills, lever_drive, other_log, own_log, random_machine, write_csv

PRESETS, MASS = ("forwarder", "tractor", "telehandler"), "vehicle.mass_kg"
FIRST_SEED = 5000  # apart from the machines that the fit was developed and is tested on
READ = """
import resource, sys, time
from pathlib import Path
from swashplate.workflow.project.project import load_project
from swashplate.workflow.logs.validation import LogOptions, open_log
log = open_log(load_project("forwarder"), Path(sys.argv[1]), LogOptions())
usage = resource.getrusage(resource.RUSAGE_SELF)
print(f"{log.duration_s:.0f} s of log in {time.process_time():.1f} s of CPU and {usage.ru_maxrss / 1024:.0f} MB")
"""


def fit_and_check(kind: str, number: int, folder: Path) -> tuple[float, ...]:
    """Two minutes over unlogged hills are fitted, and another drive on the level is compared."""
    preset = PRESETS[number % len(PRESETS)]
    seed = FIRST_SEED + number
    project = load_project(preset)
    truth = random_machine(project, seed)
    times, commands = lever_drive(project, seed)
    check_drive = lever_drive(project, 2 * seed, 90)
    if kind == "own":
        fitted = own_log(project, truth, times, commands, seed, slope_pct=hills(times, seed))
        check = own_log(project, truth, *check_drive, 2 * seed)
    else:
        truth = {MASS: truth[MASS]}
        fitted = other_log(project, times, commands, truth[MASS], seed, hills(times, seed))
        check = other_log(project, *check_drive, truth[MASS], 2 * seed)
    fit_log, check_log = write_csv(folder / "fit.csv", fitted), write_csv(folder / "check.csv", check)

    started = time.process_time()
    found = Chain(preset, folder).identify(fit_log, folder / "fit.toml", synthetic=True)["parameters"]
    cpu_s = time.process_time() - started
    results = Chain(folder / "fit.toml", folder).compare(check_log, synthetic=True)
    held = {key: found[key]["low"] <= truth[key] <= found[key]["high"] for key in truth.keys() & found}
    told = [held[key] for key in held if found[key]["told"] == "yes"]
    errors = (results["errors"][name]["rms"] for name in ("motor_rpm", "pressure_bar"))
    mass_pct = 100 * abs(found[MASS]["value"] / truth[MASS] - 1)
    return *errors, mass_pct, cpu_s, results["validated"], sum(held.values()), len(held), sum(told), len(told)


def machines(kind: str, count: int) -> None:
    print("machine  rpm  bar  mass %  CPU s  validated  held, of all  held, of those told")
    rows = []
    for number in range(count):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(fit_and_check(kind, number, Path(folder)))
        print(number, *(f"{each:.3g}" for each in rows[-1]), sep="  ", flush=True)
    table = np.array(rows)
    print("median", np.median(table[:, :4], axis=0).round(2), "worst", table[:, :4].max(axis=0).round(2))
    validated, held, intervals, held_told, told = table[:, 4:].sum(axis=0)
    print(f"{validated:.0f} validated; the intervals hold {held:.0f} of {intervals:.0f}, {held_told:.0f} of {told:.0f}")


def ten_minutes() -> None:
    """Ten logs of a minute, with the report, of a machine of each preset. The last is not our plant."""
    for number, preset in enumerate(PRESETS):
        project = load_project(preset)
        truth = random_machine(project, FIRST_SEED + number)
        with tempfile.TemporaryDirectory() as name:
            folder, paths = Path(name), []
            for seed in range(FIRST_SEED, FIRST_SEED + 10):
                times, commands = lever_drive(project, seed, 60)
                if preset == PRESETS[-1]:
                    columns = other_log(project, times, commands, truth[MASS], seed, hills(times, seed))
                else:
                    columns = own_log(project, truth, times, commands, seed, slope_pct=hills(times, seed))
                paths.append(write_csv(folder / f"{seed}.csv", columns))
            started = time.process_time()
            found = Chain(preset, folder).identify(paths, folder / "fit.toml", synthetic=True)["parameters"]
        mass_pct = 100 * abs(found[MASS]["value"] / truth[MASS] - 1)
        print(f"{preset}: {time.process_time() - started:.1f} s of CPU, mass {mass_pct:.1f} % off", flush=True)


def reading() -> None:
    """An hour at 1 kHz, of eight columns."""
    project = load_project("forwarder")
    drive = own_log(project, {}, *lever_drive(project, FIRST_SEED))
    times = np.arange(3_600_000) / 1000
    columns = {name: np.interp(times % 120, drive["time_s"], values).round(3) for name, values in drive.items()}
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "hour.csv", columns | {"time_s": times, "oil_temperature_c": 55 + 0 * times})
        print(f"{path.stat().st_size / 2**20:.0f} MB:", flush=True)
        del columns
        subprocess.run([sys.executable, "-c", READ, path], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("own", "other", "ten", "reading"), help="whose logs to fit, or what to time")
    parser.add_argument("count", nargs="?", type=int, default=20, help="of machines")
    options = parser.parse_args()
    if options.kind == "reading":
        reading()
    elif options.kind == "ten":
        ten_minutes()
    else:
        machines(options.kind, options.count)


if __name__ == "__main__":
    main()
