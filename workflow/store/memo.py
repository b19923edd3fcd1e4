"""Results kept on disk under a key, so that only new work is done. Any of them may be deleted at any time."""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from swashplate.common.files import digest, write_atomically

Key = Sequence[str]  # all that a result depends on, the version of the code included
Job = tuple[Key, tuple[Any, ...]]  # and the arguments of the work
_Result = TypeVar("_Result")
_MOST_MB = 200  # several studies of a vehicle
_FASTEST_COMPRESSION = 1


class Memo(Generic[_Result]):
    """A folder of results of one type, which is not None. Beyond `most_mb`, those used longest ago are dropped."""

    def __init__(self, folder: Path, kind: type[_Result], most_mb: float = _MOST_MB) -> None:
        self._folder = folder
        self._adapter = TypeAdapter(kind)
        self._most_bytes = most_mb * 2**20

    def get(self, key: Key, work: Callable[[], _Result]) -> _Result:
        result = self._load(key)
        if result is None:
            result = work()
            self._store(key, result)
            self._trim()
        return result

    def map(self, work: Callable[..., _Result], jobs: Sequence[Job], scheduler: str | None = None) -> Iterator[_Result]:
        """In the jobs' order. The new ones run in parallel, and each is kept as it arrives."""
        from swashplate.workflow.qualify.parallel import parallel_map

        is_new = [not self._path(key).exists() for key, _ in jobs]
        new_jobs = [arguments for (_, arguments), new in zip(jobs, is_new, strict=True) if new]
        fresh = parallel_map(work, new_jobs, scheduler) if new_jobs else iter(())
        for (key, arguments), new in zip(jobs, is_new, strict=True):
            result = None if new else self._load(key)
            if result is None:
                result = next(fresh) if new else work(*arguments)
                self._store(key, result)
            yield result
        next(fresh, None)  # lets the workers' pool finish
        self._trim()

    def _path(self, key: Key) -> Path:
        return self._folder / f"{digest(*key)}.json.z"

    def _load(self, key: Key) -> _Result | None:
        """None for one that is missing or damaged: zlib's streams end in a checksum."""
        path = self._path(key)
        try:
            os.utime(path)
            return self._adapter.validate_python(json.loads(zlib.decompress(path.read_bytes())))
        except (FileNotFoundError, zlib.error, ValueError):
            return None

    def _store(self, key: Key, result: _Result) -> None:
        text = json.dumps(self._adapter.dump_python(result, mode="json"))  # Pydantic's own JSON has no NaN.
        write_atomically(self._path(key), zlib.compress(text.encode(), _FASTEST_COMPRESSION))

    def _trim(self) -> None:
        with suppress(FileNotFoundError):  # Another process is trimming it.
            files = {path: path.stat() for path in self._folder.glob("*.json.z")}
            kept_bytes = 0
            for path in sorted(files, key=lambda path: files[path].st_mtime_ns, reverse=True):
                kept_bytes += files[path].st_size
                if kept_bytes > self._most_bytes:
                    path.unlink()
