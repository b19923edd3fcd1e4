"""`make evidence` runs these tests on builds of its own. So they use these fixtures alone, and keep no state."""

import pytest

from tests.safety.binding import Firmware


@pytest.fixture(scope="session")
def vehicle(tmp_path_factory):
    return Firmware("vehicle", tmp_path_factory.mktemp("vehicle"))


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    return Firmware("rig", tmp_path_factory.mktemp("rig"))


@pytest.fixture(scope="session")
def loader(tmp_path_factory):
    """The vehicle with a two-position motor, and no pressure sensor."""
    return Firmware("loader", tmp_path_factory.mktemp("loader"))


@pytest.fixture(scope="session")
def signless(tmp_path_factory):
    """The vehicle with a speed that reads without a sign."""
    return Firmware("signless", tmp_path_factory.mktemp("signless"))


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    """The same, with no pressure sensor either."""
    return Firmware("bare", tmp_path_factory.mktemp("bare"))
