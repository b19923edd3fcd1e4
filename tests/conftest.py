import os
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.workflow.project import load_project

QUICK = Path(__file__).parent / "quick.toml"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of reference data that is not part of the project."""
    if not os.environ.get("SWASHPLATE_DATA"):
        pytest.skip("SWASHPLATE_DATA does not name a folder of reference data")
    return Path(os.environ["SWASHPLATE_DATA"])


@pytest.fixture(scope="session")
def paper():
    return load_project("paper")


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The paper's machine with barely trained nets: enough for everything but control performance."""
    return Chain(QUICK, tmp_path_factory.mktemp("quick results"))
