"""Programs that pip cannot install. A test without its program skips, and the run's last line says what to install.

PYTEST_DONT_REWRITE: conftest.py imports this before pytest loads it as a plug-in.
"""

import os
import shutil
import subprocess
import tempfile
from functools import cache

import pytest

SANITIZERS = "clang's sanitizers"
# The Debian packages of each. .ci/run installs them all.
PACKAGES = {
    SANITIZERS: "clang libclang-rt-dev",
    "arm-linux-gnueabihf-gcc": "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross",
    "arm-none-eabi-gcc": "gcc-arm-none-eabi libnewlib-arm-none-eabi",
    "clang": "clang",
    "clang++": "clang",
    "cpio": "cpio",
    "cppcheck": "cppcheck",
    "frama-c": "frama-c-base",
    "g++": "g++",
    "gcc": "gcc",
    "llvm-cov": "llvm",
    "llvm-readobj": "llvm",
    "mke2fs": "e2fsprogs",
    "pkill": "procps",
    "qemu-arm": "qemu-user",
    "qemu-system-arm": "qemu-system-arm",
    "ssh": "openssh-client",
    "sshd": "openssh-server",
    "systemd-analyze": "systemd",
}
NO_REFERENCE_DATA = "SWASHPLATE_DATA does not name a folder of reference data"
_MISSING = "needs the Debian packages "
_LAST_LINE = pytest.StashKey[str]()


def find(program):
    """Debian keeps servers in folders that are not on a user's PATH."""
    return shutil.which(program, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"]))


@cache
def installed(tool):
    return _sanitizers_link() if tool == SANITIZERS else find(tool) is not None


def _sanitizers_link():
    """Their libraries are a package apart from clang."""
    if not installed("clang"):
        return False
    with tempfile.TemporaryDirectory() as folder:
        command = ["clang", "-fsanitize=address,undefined,fuzzer", "-x", "c", "-"]
        target = b"int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }"
        return subprocess.run(command, input=target, cwd=folder, capture_output=True, check=False).returncode == 0


def require(*tools):
    """Skip unless all are installed. This is for fixtures: a test says `@pytest.mark.needs(...)`."""
    packages = {tool: PACKAGES[tool] for tool in tools}
    missing = [packages[tool] for tool in tools if not installed(tool)]
    if missing:
        pytest.skip(_MISSING + " ".join(missing))


def needing(command):
    """A test's parameter that starts with the name of a tool."""
    return pytest.param(command, marks=pytest.mark.needs(command.split()[0]))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if a test skips, except for want of reference data")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*tools): skip unless these keys of tests.tools.PACKAGES are installed")


@pytest.hookimpl(tryfirst=True)  # before any fixture is built
def pytest_runtest_setup(item):
    require(*(tool for marker in item.iter_markers("needs") for tool in marker.args))


def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "workerinput"):  # a worker of xdist's sees only its own share
        return
    skipped = config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    reasons = [report.longrepr[2].removeprefix("Skipped: ") for report in skipped]
    lacking = [reason.removeprefix(_MISSING) for reason in reasons if reason.startswith(_MISSING)]
    avoidable = [reason for reason in reasons if reason != NO_REFERENCE_DATA]
    sentences = []
    if config.getoption("--no-skips") and avoidable:
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        sentences.append(f"Failed: --no-skips allows no skips, and there were {len(avoidable)}.")
    if lacking:
        packages = " ".join(sorted({package for each in lacking for package in each.split()}))
        sentences.append(f"To run the {len(lacking)} tests that lacked a tool: sudo apt-get install {packages}")
    config.stash[_LAST_LINE] = " ".join(sentences)


def pytest_unconfigure(config):
    """The one hook that comes after pytest's own summary."""
    if line := config.stash.get(_LAST_LINE, ""):
        print(line)
