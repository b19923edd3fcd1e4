import os
import subprocess
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.workflow.project import load_project

QUICK = Path(__file__).parent / "quick.toml"
# OSQP calls its linear solver through a pointer of another type, which `function` would report.
SANITIZED = (
    *("clang", "-std=c99", "-O1", "-g", "-ffp-contract=off", "-DQUICK_SIMULATION"),
    *("-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize=function", "-fno-sanitize-recover=all"),
)
COVERAGE = ("-fprofile-instr-generate=/dev/null", "-fcoverage-mapping")  # kept where LLVM_PROFILE_FILE says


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
def tractor():
    return load_project("tractor")


@pytest.fixture(scope="session")
def forwarder():
    return load_project("forwarder")


@pytest.fixture(scope="session")
def quick_forwarder(tmp_path_factory):
    return Chain(QUICK.with_name("quick_forwarder.toml"), tmp_path_factory.mktemp("quick forwarder"))


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The paper's machine with barely trained nets: enough for everything but control performance."""
    return Chain(QUICK, tmp_path_factory.mktemp("quick results"))


@pytest.fixture(scope="session")
def quick_c(quick):
    """The folder of generated C."""
    _ = quick.library
    return quick.folder.path / "c"


@pytest.fixture(scope="session")
def sanitized(quick, tmp_path_factory):
    """Builds a C file that has a `main`, or a fuzz target, against all of the firmware under ASan and UBSan."""
    folders = {}

    def build(source, *flags, chain=quick):
        files, c = chain.library.files, chain.folder.path / "c"
        if chain not in folders:
            folders[chain] = tmp_path_factory.mktemp("sanitized")
            sources = [c / name for name in files if name.endswith(".c") and name != "board/main.c"]
            subprocess.run([*SANITIZED, *COVERAGE, "-c", *sources], cwd=folders[chain], check=True)
        program, objects = folders[chain] / source.stem, sorted(folders[chain].glob("*.o"))
        subprocess.run([*SANITIZED, *COVERAGE, *flags, "-I", c, source, *objects, "-lm", "-o", program], check=True)
        return program

    return build


@pytest.fixture(scope="session")
def sanitized_firmware(sanitized, quick_c):
    """The board's whole program, for this computer."""
    return sanitized(quick_c / "board/main.c")
