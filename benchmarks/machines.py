"""The whole verdict, with no tuning, on presets, project files and random machines.

Usage: python -m benchmarks.machines [PRESET | FILE | NUMBER ...] [--seed N]
"""

import argparse
import re
from pathlib import Path

from swashplate import Chain
from swashplate.common.files import write_atomically
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.report.summary import number

from .random_machines import random_project

FOLDER = Path("build/benchmarks/machines")
MACHINES = ("tractor", "forwarder", "telehandler", "loader", *map(str, range(124, 132)))
CYCLES = ("shuttle", "draught")


def project_text(machine: str, training_seed: int) -> str:
    text = random_project(int(machine)) if machine.isdigit() else PRESETS.get(machine, Path(machine)).read_text()
    return f"seed = {training_seed}\n" + re.sub(r"^seed = .*\n", "", text, count=1, flags=re.MULTILINE)


def report(chain: Chain) -> None:
    for name, verdict in chain.qualification((), None, None).campaign.verdicts.items():
        errors = (f"{cycle} {chain.sil(name, cycle).metrics.rms_speed_error_kmh:.4f}" for cycle in CYCLES)
        print(f"  {name}: {'PASS' if verdict.passed else 'FAIL'}; RMS error in km/h: {', '.join(errors)}")
        for finding in verdict.findings:
            if not finding.passed:
                runs = f", in {finding.breaches} runs" if finding.breaches else ""
                figures = f"{number(finding.value)} against {number(finding.limit)}"
                print(f"    {finding.title}: {figures}{runs} ({finding.run})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=MACHINES)
    parser.add_argument("--seed", type=int, default=1, help="for training")
    arguments = parser.parse_args()
    for machine in arguments.machines:
        folder = FOLDER / f"{Path(machine).stem}-{arguments.seed}"
        write_atomically(folder / "swashplate.toml", project_text(machine, arguments.seed))
        print(machine, flush=True)
        report(Chain(folder, folder / "results"))
