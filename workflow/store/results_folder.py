"""A folder of results, which knows what each was made from and so never serves a stale one."""

import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from swashplate.common.errors import SwashplateError
from swashplate.common.files import digest, naming_failures, write_atomically
from swashplate.workflow.progress import Progress

from .memo import Memo
from .mixed_builds import mixed_builds
from .stamps import FORMAT_VERSION, STAMPS, Origin, Stamp, checksum, stamps_of

HISTORY = "history"
MIXED_BUILDS = "MIXED-BUILDS.txt"
_FORMAT_1_BUILD_STAGES = ("codegen", "build", "footprint", "run", "qualify")
_NO_ORIGIN = Origin()
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    progress: Progress

    def ensure(
        self, stage: str, inputs: Sequence[str], make: Callable[[Path], None], origin: Origin = _NO_ORIGIN
    ) -> None:
        """Unless the stage's files are up to date, have `make` write them into an empty folder, and move them in."""
        key = digest(*inputs, origin.model_dump_json())
        with self.locked(stage):
            old = self.stamp(stage)
            if old and old.key == key and old.holds_in(self.path):
                return
            self.keep_format_1()
            with self.scratch() as fresh:
                make(fresh)
                self._move_in(stage, fresh, Stamp.of(fresh, key, origin))
        self._note_mixed_builds()

    def stamp(self, stage: str) -> Stamp | None:
        return Stamp.read(self._stamp_file(stage))

    def memo(self, name: str, kind: type[_Result]) -> Memo[_Result]:
        return Memo(self.path / ".memo" / name, kind)

    def locked(self, name: str) -> FileLock:
        (self.path / STAMPS).mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / STAMPS / f"{name}.lock")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the same disk. It may be renamed into place."""
        with tempfile.TemporaryDirectory(dir=self.path / STAMPS) as name, naming_failures(self.path):
            fresh = Path(name) / "fresh"
            fresh.mkdir()
            yield fresh

    def keep_format_1(self) -> None:
        """Before anything that Swashplate 0.1.0 wrote is replaced, copy all of it. The copy serves as a release."""
        with self.locked("format-1"):
            old = {stage: stamp for stage, stamp in stamps_of(self.path).items() if stamp.format_version == 1}
            if not old:
                return
            kept = self.path / HISTORY / f"format-1-{digest(*(stamp.model_dump_json() for stamp in old.values()))}"
            if not kept.exists():
                with self.scratch() as copy:
                    for stage, stamp in old.items():
                        stamp.copy_files(self.path, copy)
                        stamp.write(copy / STAMPS / f"{stage}.json")
                    kept.parent.mkdir(exist_ok=True)
                    copy.rename(kept)
            with _uninterrupted():
                self._adopt(old)
        self.progress.say(f"The results of Swashplate 0.1.0 are kept in {kept}.")

    def _adopt(self, old: dict[str, Stamp]) -> None:
        files = {name: content for stamp in old.values() for name, content in stamp.files.items()}
        designs = {name: content for name, content in files.items() if name.startswith("controllers/")}
        for stage, stamp in old.items():
            origin = Origin(build_id="0.1.0", designs=designs) if stage in _FORMAT_1_BUILD_STAGES else _NO_ORIGIN
            adopted = Stamp(format_version=FORMAT_VERSION, key=stamp.key, files=stamp.files, origin=origin)
            adopted.write(self._stamp_file(stage))

    def _stamp_file(self, stage: str) -> Path:
        return self.path / STAMPS / f"{stage}.json"

    def _move_in(self, stage: str, fresh: Path, new: Stamp) -> None:
        if old := self.stamp(stage):
            written = old.files
        elif self._stamp_file(stage).exists():  # It is damaged, so any file that differs is kept as if edited.
            written = new.files
        else:
            written = {}
        self._check_free(written, new.files)
        with _uninterrupted():
            new.write(self._stamp_file(stage))
            self._replace(written, fresh, new.files)

    def _check_free(self, old: dict[str, str], new: dict[str, str]) -> None:
        for name, content in new.items():
            if name not in old and checksum(self.path / name) not in (None, content):
                raise SwashplateError(
                    f"{self.path / name} is in the way, and Swashplate did not write it. Move it, or use --out."
                )

    def _replace(self, old: dict[str, str], fresh: Path, new: dict[str, str]) -> None:
        for name, written in old.items():
            path = self.path / name
            content = checksum(path)
            if content not in (None, written, new.get(name)):
                kept = path.rename(path.with_name(f"{path.name}.edited-{content}"))
                self.progress.say(f"{path} had been edited. Your version is kept as {kept.name}.")
            elif name not in new:
                path.unlink(missing_ok=True)
        for name in new:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).replace(self.path / name)

    def _note_mixed_builds(self) -> None:
        with self.locked("mixed-builds"):
            if mixed := mixed_builds(self.path):
                write_atomically(self.path / MIXED_BUILDS, f"{mixed}\n")
            else:
                (self.path / MIXED_BUILDS).unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block is done. It only ever reaches the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pending: list[int] = []

    def note(number: int, _frame: object) -> None:
        pending.append(number)

    handlers = {each: signal.signal(each, note) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if pending:
            signal.raise_signal(pending[0])
