import pytest

from tests.workflow.fmu.importer import Exported


@pytest.fixture(scope="session")
def vehicle(quick_forwarder, tmp_path_factory):
    return Exported(quick_forwarder, "pi", tmp_path_factory.mktemp("vehicle"))


@pytest.fixture(scope="session")
def rig(quick, tmp_path_factory):
    return Exported(quick, "pi", tmp_path_factory.mktemp("rig"))
