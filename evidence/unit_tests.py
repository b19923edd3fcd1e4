"""The tests of tests/safety/ as plain functions, to be run on a build of our own."""

import contextlib
import io
from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from pathlib import Path
from typing import NamedTuple

import pytest

from swashplate import SwashplateError
from swashplate.workflow.release.evidence import fingerprints
from tests.safety import binding

FOLDER = Path(binding.__file__).parent


class UnitTest(NamedTuple):
    name: str
    module: str  # `health` for test_health.py, which is about sp_health.c
    run: Callable[[], None]


class _Collector:
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = [item for item in session.items if isinstance(item, pytest.Function)]


def unit_tests(builds: Mapping[str, binding.Firmware]) -> list[UnitTest]:
    """`builds` stand in for the fixtures of the same names. Those tests may use no others."""
    collector, printed = _Collector(), io.StringIO()
    with contextlib.redirect_stdout(printed):
        status = pytest.main(["--collect-only", "--quiet", "--assert=plain", str(FOLDER)], plugins=[collector])
    if status != pytest.ExitCode.OK:
        raise SwashplateError(f"The tests in {FOLDER} could not be collected:\n{printed.getvalue()[-2000:]}")
    return [_bound(item, builds) for item in collector.items]


def _bound(item: pytest.Function, builds: Mapping[str, binding.Firmware]) -> UnitTest:
    given = {**builds, **(item.callspec.params if hasattr(item, "callspec") else {})}
    arguments = {name: given[name] for name in signature(item.obj).parameters}
    return UnitTest(item.nodeid, item.path.stem.removeprefix("test_"), partial(item.obj, **arguments))


def must_pass(test: UnitTest) -> None:
    try:
        test.run()
    except AssertionError:
        raise SwashplateError(f"The safety code as it is fails a test. To see why: pytest '{test.name}'") from None


def safety_fingerprints() -> list[str]:
    """The fingerprints of the C that the tests run."""
    return fingerprints(*map(binding.library_of, binding.KINDS))
