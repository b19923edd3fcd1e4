import os
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.workflow.project.project import load_project
from tests.sanitized import link
from tests.tools import NO_REFERENCE_DATA

pytest_plugins = ["pytester", "tests.tools"]

QUICK = Path(__file__).parent / "quick.toml"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of reference data that is not part of the project."""
    if not os.environ.get("SWASHPLATE_DATA"):
        pytest.skip(NO_REFERENCE_DATA)
    return Path(os.environ["SWASHPLATE_DATA"])


@pytest.fixture(scope="session")
def paper():
    return load_project("paper")


@pytest.fixture(scope="session")
def tractor():
    return load_project("tractor")


@pytest.fixture(scope="session")
def forwarder():
    return load_project("forwarder")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """The same for all workers of a run. A `Chain` locks its stages, so one worker builds each and the rest read it."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def quick_forwarder(shared_folder):
    return Chain(QUICK.with_name("quick_forwarder.toml"), shared_folder / "quick forwarder")


@pytest.fixture(scope="session")
def quick(shared_folder):
    """The paper's machine with barely trained nets: enough for everything but control performance."""
    return Chain(QUICK, shared_folder / "quick results")


@pytest.fixture(scope="session")
def quick_c(quick):
    """The folder of generated C."""
    _ = quick.library
    return quick.folder.path / "c"


@pytest.fixture(scope="session")
def sanitized(quick, shared_folder, tmp_path_factory):
    """Builds a C file with a `main`, or a fuzz target, against all of the firmware, under ASan and UBSan if it can."""

    def build(source, *flags, chain=quick):
        return link(tmp_path_factory.mktemp("program") / source.stem, source, flags, chain, shared_folder)

    return build


@pytest.fixture(scope="session")
def sanitized_firmware(sanitized, quick_c):
    """The board's whole program, for this computer."""
    return sanitized(quick_c / "board/main.c")
