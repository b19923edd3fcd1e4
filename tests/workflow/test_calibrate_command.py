"""`swashplate calibrate`, from a bench table to the lines that go into the project file."""

import json
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from swashplate.plant.vehicle.bench import EFFICIENCY, INPUTS, sweep
from swashplate.plant.vehicle.losses import Losses
from swashplate.workflow.project.preset_files import PRESETS

COMMAND = [sys.executable, "-P", "-c", "from swashplate.workflow.cli.app import main; main()", "calibrate"]
COLUMNS = [*INPUTS, EFFICIENCY]
HEADER = ",".join(COLUMNS)


def calibrate(folder, *arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def test_the_printed_losses_make_the_project_repeat_the_bench(tractor, tmp_path):
    sheet = tractor.machine.sheet
    lossier = Losses(**{name: 1.5 * value for name, value in sheet.losses.model_dump().items()})
    table = sweep(sheet.model_copy(update={"losses": lossier}))
    rows = np.column_stack([table[name] for name in COLUMNS])
    np.savetxt(tmp_path / "bench.csv", rows, "%.4f", ",", header=HEADER, comments="")

    printed = calibrate(tmp_path, "tractor", "--bench", "bench.csv")
    assert printed.returncode == 0 and f"On {len(rows)} rows" in printed.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["bench.csv"]
    assert tomllib.loads(printed.stdout)["machine"]["losses"] == pytest.approx(lossier.model_dump(), rel=0.1)

    without_losses = re.sub(r"\[machine\.losses\]\n(.+\n)+", "", PRESETS["tractor"].read_text())
    (tmp_path / "swashplate.toml").write_text(f"{without_losses}\n{printed.stdout}")
    again = json.loads(calibrate(tmp_path, "--bench", "bench.csv", "--json").stdout)
    assert again["rows"] == len(rows) and again["rmse_before_pct"] < 0.1


@pytest.mark.parametrize(
    ("project", "table", "message"),
    [
        ("tractor", None, "bench.csv"),
        ("tractor", "speed_rpm,ratio_pct,load_bar\n1500,50,100\n", "efficiency_pct"),
        ("paper", f"{HEADER}\n1500,50,100,70\n", "loss coefficients"),
    ],
    ids=["no file", "no efficiency", "no losses"],
)
def test_bad_input_gets_one_error(tmp_path, project, table, message):
    if table:
        (tmp_path / "bench.csv").write_text(table)
    result = calibrate(tmp_path, project, "--bench", "bench.csv")
    assert result.returncode == 2 and not result.stdout
    assert message in result.stderr and "Traceback" not in result.stderr
