import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from swashplate.workflow.cli.app import app
from tests.ecu.bench import Bench, node_of

ARCHIVE = Path(__file__).parents[1] / "released/format-2-tractor.tar.gz"


@pytest.fixture(scope="session")
def node(quick_forwarder):
    return node_of(quick_forwarder)


@pytest.fixture
def bench(node):
    """Ready to drive, and past the time in which no trouble code is set."""
    bench = Bench(node)
    bench.wait(2)
    assert bench.last("drive_state") == "READY"
    return bench


@pytest.fixture(scope="session")
def released(shared_folder):
    """A user's folder of 0.2.0, with the ECU of its release in `ecu`, and what that command printed."""
    home = shared_folder / "released ecu"
    with FileLock(shared_folder / "released ecu.lock"):
        if not (home / "printed.json").exists():
            shutil.unpack_archive(ARCHIVE, home, filter="data")
            where = ["--release", str(home / "releases/1.0"), "--out", str(home / "out"), "--to", str(home / "ecu")]
            result = CliRunner().invoke(app, ["ecu", str(home), *where, "--json"], catch_exceptions=False)
            (home / "printed.json").write_text(result.stdout)
    return home, json.loads((home / "printed.json").read_text())
