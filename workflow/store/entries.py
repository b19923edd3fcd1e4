"""The store. A result is a folder, named by the digest of all that it was made from, and is never changed."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import AliasChoices, AliasPath, BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from swashplate.common.errors import SwashplateError
from swashplate.common.files import digest, move, naming_failures, patiently, scratch_folder, write_atomically

from .checksums import Checksums, checksums_of, first_changed, is_inside
from .keys import code_version

FORMAT_VERSION = 3  # 0.1.0 wrote format 1, and 0.2.0 format 2.
STORE, HISTORY = ".store", "history"
Inputs = dict[str, JsonValue]
Make = Callable[[Path], None]  # writes a result into an empty folder
_MADE_FROM = "made-from.json"
_VALUE = "value.json"
_MOST_BYTES = 500 * 2**20  # several studies of a vehicle
_IN_USE_S = 3600  # for this long after it was looked up, a command may still read an entry
_Value = TypeVar("_Value")


class Record(BaseModel, frozen=True):
    """What some files were made from, and their checksums."""

    format_version: int = 1  # Format 1 had no such key.
    inputs: Annotated[Inputs, Field(validation_alias=AliasChoices("inputs", AliasPath("origin", "inputs")))] = {}
    files: Checksums

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None for one that is missing or damaged."""
        try:
            record = cls.model_validate_json(patiently(path.read_bytes))
        except (FileNotFoundError, ValidationError):
            return None
        return record if all(map(is_inside, record.files)) else None

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1))


@dataclass(frozen=True)
class Entry:
    folder: Path
    inputs: Inputs
    files: Checksums

    def copy_to(self, destination: Path, *folders: str) -> None:
        """Copy all its files, or those in these folders, and verify the copies."""
        wanted = {name: each for name, each in self.files.items() if not folders or name.partition("/")[0] in folders}
        for name in wanted:
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder / name, destination / name)
        if changed := first_changed(destination, wanted):
            source = self.folder / changed.relative_to(destination)
            raise SwashplateError(f"{source} changed while it was being copied. Run the command again.")

    def value(self, kind: type[_Value]) -> _Value:
        """Read the value that `write_value` wrote."""
        return TypeAdapter(kind).validate_python(json.loads((self.folder / _VALUE).read_bytes()))


def write_value(value: object, folder: Path) -> None:
    content = TypeAdapter(type(value)).dump_python(value, mode="json")
    write_atomically(folder / _VALUE, json.dumps(content))  # Pydantic's own JSON has no NaN.


class Store:
    """Entries that are never deleted, and that outlast an upgrade: `history/`."""

    def __init__(self, results: Path, name: str = HISTORY) -> None:
        self.folder, self._results = results / name, results

    def find(self, kind: str, inputs: Inputs) -> Entry | None:
        """The entry, or None if it is missing or damaged."""
        return _whole(self._place(kind, inputs))

    def get(self, kind: str, inputs: Inputs, make: Make) -> Entry:
        """Find the entry, or make it. A command that wants the same entry meanwhile waits for it."""
        if entry := self.find(kind, inputs):
            return entry
        place = self._place(kind, inputs)
        with self._lock(place.name):
            return self.find(kind, inputs) or self._add(place, inputs, make)

    def entries(self, kind: str) -> list[Entry]:
        return [entry for place in sorted(self.folder.glob(f"{kind}-{'?' * 16}")) if (entry := _whole(place))]

    @contextmanager
    def scratch(self, name: str) -> Iterator[Path]:
        """An empty folder on the same disk, which may be renamed into place."""
        with scratch_folder(self._results / STORE, name) as partial:
            fresh = partial / "fresh"
            fresh.mkdir()
            with naming_failures(self._results):
                yield fresh

    def _place(self, kind: str, inputs: Inputs) -> Path:
        return self.folder / f"{kind}-{digest(json.dumps(inputs, sort_keys=True))}"

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._results / STORE / f"{name}.lock")

    def _add(self, place: Path, inputs: Inputs, make: Make) -> Entry:
        with self.scratch(place.name) as fresh:
            make(fresh)
            files = checksums_of(fresh)
            Record(format_version=FORMAT_VERSION, inputs=inputs, files=files).write(fresh / _MADE_FROM)
            self.folder.mkdir(exist_ok=True)
            if place.exists():
                move(place, place.with_name(f"{place.name}.damaged-{uuid.uuid4().hex[:8]}"))
            move(fresh, place)
        return Entry(place, inputs, files)


class Cache(Store):
    """Entries that can be made again: `.store/`. Each also depends on the version of the code that made it.

    Beyond `most_bytes`, those that were used longest ago are deleted.
    """

    def __init__(self, results: Path, most_bytes: int = _MOST_BYTES) -> None:
        super().__init__(results, STORE)
        self._most_bytes, self._trimmed = most_bytes, False

    def find(self, kind: str, inputs: Inputs) -> Entry | None:
        with suppress(OSError):
            os.utime(self._place(kind, inputs))
        return super().find(kind, inputs)

    def entries(self, kind: str) -> list[Entry]:
        return [each for each in super().entries(kind) if each.folder == self._place(kind, each.inputs)]

    def _place(self, kind: str, inputs: Inputs) -> Path:
        return super()._place(kind, inputs | {"Swashplate's code": code_version()})

    def _add(self, place: Path, inputs: Inputs, make: Make) -> Entry:
        entry = super()._add(place, inputs, make)
        if not self._trimmed:  # once for a command
            self._trimmed = True
            with suppress(FileNotFoundError, PermissionError):  # Another command is trimming it, or has a file open.
                self._trim()
        return entry

    def _trim(self) -> None:
        used = {place: place.stat().st_mtime for place in self.folder.iterdir() if place.is_dir()}
        kept_bytes = 0
        for place in sorted(used, key=used.__getitem__, reverse=True):
            kept_bytes += sum(path.stat().st_size for path in place.rglob("*"))
            if kept_bytes > self._most_bytes and used[place] < time.time() - _IN_USE_S:
                # A long campaign's scratch folder is old too, but its entry is locked.
                with suppress(Timeout), self._lock(place.name.partition(".")[0]).acquire(blocking=False):
                    shutil.rmtree(place)


def _whole(place: Path) -> Entry | None:
    record = Record.read(place / _MADE_FROM)
    return Entry(place, record.inputs, record.files) if record and not first_changed(place, record.files) else None
