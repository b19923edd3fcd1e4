import shutil

import pytest

from swashplate import Chain


@pytest.fixture(scope="session")
def released(tmp_path_factory, pytestconfig):
    """The tractor with the C of Swashplate 0.2.0, which never changes, and whose virtues and flaws are known."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(pytestconfig.rootpath / "tests/released/format-2-tractor.tar.gz", folder, filter="data")
    return Chain("tractor", folder / "results", release=folder / "releases/1.0")
