"""The one parallel map: over this computer's cores, or over a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed, parallel_config

from swashplate.common.errors import SwashplateError, missing_extra
from swashplate.workflow.garbage import collect_rarely

_Result = TypeVar("_Result")
_MOST_LOCAL_WORKERS = 8  # each takes about 200 MB
_PARENT_POLL_S = 0.5  # how long a worker may outlive its parent


def parallel_map(
    work: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]], scheduler: str | None = None
) -> Iterator[_Result]:
    """Results come in the jobs' order, and only a few jobs exist at a time."""
    if scheduler is None:
        return _local_map(work, jobs)
    try:
        from .cluster import cluster_map
    except ImportError:
        raise missing_extra("--scheduler", "Dask", "cluster") from None
    return cluster_map(work, jobs, scheduler)


def _local_map(work: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]]) -> Iterator[_Result]:
    workers = min(cpu_count(), _MOST_LOCAL_WORKERS)
    with parallel_config(
        "loky", n_jobs=workers, inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),)
    ):
        parallel = Parallel(return_as="generator", max_nbytes=None, batch_size=1)
        try:
            yield from parallel(delayed(work)(*job) for job in jobs)
        except BrokenProcessPool:
            raise SwashplateError(
                "A worker process on this computer died, perhaps for lack of memory. "
                "Run again, with fewer workers if need be: LOKY_MAX_CPU_COUNT sets their number."
            ) from None


def _start_worker(parent: int) -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so they watch it."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL_S)
    os._exit(1)
