"""Each way in which a cluster fails, with real schedulers and workers on loopback."""

import gc
import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count, islice

import pytest

from swashplate import SwashplateError
from swashplate.workflow.qualify import cluster as cluster_module
from swashplate.workflow.qualify.parallel import parallel_map

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
DEADLINE_S = 120  # Only a hang takes this long.
WITHOUT_SWASHPLATE = "sys.modules['swashplate'] = None"
WITH_OLD_VERSION = (
    "import importlib.metadata as m; real = m.version; "
    "m.version = lambda name: '0.0.1' if name == 'swashplate' else real(name)"
)
# It is a process of its own, so that all that a user would see on stderr is seen here.
ENDLESS_MAP = """
import itertools, sys, time
from swashplate.common.errors import SwashplateError
from swashplate.workflow.qualify import cluster, parallel
try:
    for number, _ in enumerate(parallel.parallel_map(time.sleep, itertools.repeat([0.05]), sys.argv[1])):
        if number == 0:
            cluster._ANSWER_S = cluster._CLOSE_S = int(sys.argv[2])
            print("working", flush=True)
except SwashplateError as error:
    sys.exit(str(error))
"""


class Loopback:
    """Starts the parts of a cluster. A `prelude` is Python that spoils a part's installation."""

    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder

    def _python(self, code, *arguments, **streams):
        process = subprocess.Popen([sys.executable, "-P", "-c", code, *arguments], cwd=self._folder, **streams)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _dask(self, part, prelude, *arguments):
        code = f"import sys\n{prelude}\nfrom distributed.cli.dask_{part} import main\nmain()"
        return self._python(code, *LOOPBACK, *arguments)

    def scheduler(self, prelude=""):
        file = self._folder / "scheduler.json"
        process = self._dask("scheduler", prelude, "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        return process

    def worker(self, prelude=""):
        return self._dask("worker", prelude, self.address, "--no-nanny", "--nthreads", "2", "--local-directory", ".")

    def endless_map(self, answer_s=60):
        """Once it is working, it waits `answer_s` for each answer."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return self._python(ENDLESS_MAP, self.address, str(answer_s), **pipes)

    def working_map(self, answer_s=60):
        process = self.endless_map(answer_s)
        assert process.stdout.readline() == "working\n", process.stderr.read()
        return process

    def only_error_of(self, process):
        _, errors = process.communicate(timeout=DEADLINE_S)
        assert process.returncode == 1 and len(errors.splitlines()) == 1, errors
        assert errors.startswith(f"{self.address}: ")
        return errors


@pytest.fixture
def loopback(tmp_path):
    with ExitStack() as stack:
        yield Loopback(stack, tmp_path)


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    """The address of a cluster with two threads."""
    with ExitStack() as stack:
        loopback = Loopback(stack, tmp_path_factory.mktemp("healthy"))
        loopback.scheduler()
        loopback.worker()
        yield loopback.address


def test_results_keep_the_order_of_the_jobs_and_few_are_sent_ahead(healthy):
    def slow_when_even(number):
        time.sleep(0.05 * (number % 2 == 0))
        return number

    numbers = count()
    results = parallel_map(slow_when_even, ((number,) for number in numbers), healthy)
    assert list(islice(results, 20)) == list(range(20))
    results.close()
    assert next(numbers) <= 20 + 2 * cluster_module._JOBS_PER_THREAD


def test_arguments_that_look_like_dasks_tasks_arrive_unchanged(healthy):
    assert list(parallel_map(repr, [([(abs, -1)],)], healthy)) == [repr([(abs, -1)])]


@pytest.mark.parametrize(
    ("raised", "message"),
    [
        (SwashplateError("Its own words."), r"^Its own words\.$"),
        (PermissionError("no cache"), r"a job failed on a worker \(PermissionError: no cache\)"),
        (TimeoutError("too slow"), r"a job failed on a worker \(TimeoutError: too slow\)"),
    ],
)
def test_a_jobs_own_error_is_not_taken_for_the_clusters(healthy, raised, message):
    def fail():
        raise raised

    with pytest.raises(SwashplateError, match=message):
        list(parallel_map(fail, [()], healthy))


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_no_scheduler(monkeypatch, scheme):
    monkeypatch.setattr(cluster_module, "_CONNECT_S", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and never listen
        with pytest.raises(SwashplateError, match="no Dask scheduler answered"):
            list(parallel_map(abs, [(1,)], f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"))
    gc.collect()  # Dask deadlocks if a client that failed is collected while the next one starts.


@pytest.mark.parametrize("address", ["nonsense://127.0.0.1:1", "tcp://127.0.0.1:port", ""])
def test_an_address_that_is_none(address):
    with pytest.raises(SwashplateError, match="is not an address"):
        list(parallel_map(abs, [(1,)], address))


def test_no_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster_module.__name__)
    with pytest.raises(SwashplateError, match=r"needs Dask.*\[cluster\]"):
        list(parallel_map(abs, [(1,)], "tcp://127.0.0.1:1"))


def test_no_workers(loopback, monkeypatch):
    monkeypatch.setattr(cluster_module, "_FIRST_WORKER_S", 1)
    loopback.scheduler()
    with pytest.raises(SwashplateError, match="no workers"):
        list(parallel_map(abs, [(1,)], loopback.address))


def test_a_scheduler_without_swashplate(loopback):
    loopback.scheduler(WITHOUT_SWASHPLATE)
    assert "the scheduler cannot run this Swashplate" in loopback.only_error_of(loopback.endless_map())


@pytest.mark.parametrize(
    ("prelude", "message"),
    [(WITHOUT_SWASHPLATE, "cannot run this Swashplate"), (WITH_OLD_VERSION, "has swashplate 0.0.1")],
    ids=["none", "old"],
)
def test_a_worker_with_the_wrong_installation_gets_no_job(loopback, prelude, message):
    loopback.scheduler()
    loopback.worker(prelude)
    process = loopback.endless_map()
    assert process.stdout.readline() == ""
    error = loopback.only_error_of(process)
    assert "the worker tcp://127.0.0.1:" in error and message in error


def test_a_worker_that_joins_midway_with_other_code(loopback, pytestconfig, tmp_path):
    copy = tmp_path / "edited/swashplate"
    shutil.copytree(pytestconfig.rootpath, copy, ignore=shutil.ignore_patterns(".*", "build", "docs", "tests"))
    with (copy / "plant/model.py").open("a") as file:
        file.write("# edited\n")
    loopback.scheduler()
    loopback.worker()
    process = loopback.working_map()
    loopback.worker(f"sys.path.insert(0, {str(copy.parent)!r})")
    assert "has Swashplate's code" in loopback.only_error_of(process)


def test_a_worker_that_dies(loopback):
    loopback.scheduler()
    worker = loopback.worker()
    process = loopback.working_map()
    worker.kill()
    assert "died or left" in loopback.only_error_of(process)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP], ids=lambda each: each.name)
def test_a_scheduler_that_is_lost_midway(loopback, how):
    scheduler = loopback.scheduler()
    loopback.worker()
    process = loopback.working_map(answer_s=2 if how == signal.SIGSTOP else 60)
    scheduler.send_signal(how)
    error = loopback.only_error_of(process)
    # One that is shut down in good order sends its workers away first.
    assert "stopped answering" in error or (how == signal.SIGTERM and "died or left" in error)
