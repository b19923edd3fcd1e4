"""A map over a Dask cluster. Dask waits for ever for workers that are gone, so the cluster is watched from here."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client, Future
from distributed.comm import get_address_host_port
from distributed.utils import silence_logging_cmgr
from distributed.versions import VersionMismatchWarning

from swashplate.common.errors import SwashplateError

from .installation import difference, installation

_Result = TypeVar("_Result")
_CONNECT_S = 10  # A scheduler that is up accepts at once.
_CLOSE_S = 5  # Closing would wait for ever on a frozen scheduler.
_FIRST_WORKER_S = 60  # Workers may have been started together with the command.
_ANSWER_S = 60  # A first answer waits for Swashplate to be imported, perhaps from a slow disk.
_FETCH_S = 10  # A result is a few kilobytes. One that takes longer was on a worker that has died.
_POLL_S = 1  # how soon a failure is noticed
_JOBS_PER_THREAD = 4  # enough that one slow job, whose result is next in order, leaves no worker idle


def cluster_map(work: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]], address: str) -> Iterator[_Result]:
    """Results come in the jobs' order. Any failure of the cluster is a `SwashplateError`."""
    with _connected(address) as client:
        cluster = _Cluster(client, address)
        unsent = iter(jobs)
        sent: deque[Future] = deque()
        while True:
            room = _JOBS_PER_THREAD * cluster.threads - len(sent)
            sent.extend(cluster.submit(work, job) for job in islice(unsent, room))
            if not sent:
                return
            yield cluster.result(sent.popleft())


def _check_address(address: str) -> None:
    """A `Client` that is given a malformed one stays half open, and can then block the next."""
    try:
        get_address_host_port(address)
    except ValueError:
        raise SwashplateError(f"--scheduler {address!r} is not an address, such as tcp://scheduler:8786.") from None


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    _check_address(address)
    # Dask would log a traceback for each failure that is reported here in a sentence.
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, TypeError) as error:  # the second for tls:// without certificates
            raise SwashplateError(
                f"{address}: no Dask scheduler answered there ({error}). Check the address, and that it is running."
            ) from None
        # asyncio would log one too, for an abandoned fetch from a dead worker. The loop is this client's own.
        client.loop.asyncio_loop.set_exception_handler(lambda _loop, _context: None)
        try:
            yield client
        finally:
            with suppress(TimeoutError):
                client.close(timeout=_CLOSE_S)


class _Cluster:
    """Sends jobs only to workers whose installation it has checked."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._checked: dict[str, int] = {}  # each worker's threads
        with self._reporting_loss():
            self._check_scheduler()
            self._await_a_worker()
            self._check_workers()

    @property
    def threads(self) -> int:
        return sum(self._checked.values())

    def submit(self, work: Callable[..., Any], job: tuple[Any, ...]) -> Future:
        # Dask would look inside the arguments for tasks of its own, and rebuild the lists and records that it met.
        with self._reporting_loss():
            return self._client.submit(partial(work, *job), key=f"swashplate-{uuid4()}", workers=list(self._checked))

    def result(self, future: Future) -> Any:
        with self._reporting_loss():
            while True:
                self._check_workers()
                with suppress(TimeoutError):
                    error = future.exception(timeout=_POLL_S)
                    if error is None:
                        return future.result(timeout=_FETCH_S)
                    break
            self._check_workers()  # A worker's death is the better explanation.
        if isinstance(error, SwashplateError):
            raise error
        raise self._error(f"a job failed on a worker ({type(error).__name__}: {error}). See the workers' logs.")

    def _check_scheduler(self) -> None:
        """The scheduler unpickles the jobs too, so it needs the same installation."""
        try:
            theirs = self._client.run_on_scheduler(installation, callback_timeout=_ANSWER_S)
        except (ImportError, AttributeError) as error:
            theirs = error
        self._check_installation("the scheduler", theirs)

    def _await_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError:
            raise self._error(
                f"the scheduler has no workers after {_FIRST_WORKER_S} s. Start some: dask worker {self._address}"
            ) from None

    def _check_workers(self) -> None:
        """Check that no worker has left, and that new ones have the same installation as this computer."""
        present = self._client.nthreads(callback_timeout=_ANSWER_S)
        if gone := self._checked.keys() - present.keys():
            raise self._error(f"the worker {min(gone)} died or left. See its log, and run again.")
        if joined := sorted(present.keys() - self._checked.keys()):
            answers = self._client.run(installation, workers=joined, on_error="return", callback_timeout=_ANSWER_S)
            for worker in joined:
                self._check_installation(f"the worker {worker}", answers[worker])
        self._checked = present

    def _check_installation(self, who: str, theirs: dict[str, str] | Exception) -> None:
        if problem := difference(theirs):
            raise self._error(f"{who} {problem}. Install the same Swashplate and libraries there, and restart it.")

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        lost = self._error("the cluster stopped answering. See the scheduler's log, and run again.")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (OSError, CancelledError):
            raise lost from None

    def _error(self, text: str) -> SwashplateError:
        return SwashplateError(f"{self._address}: {text}")
