"""What the user sees in a results folder: copies of the store's entries, one for each stage.

Commands read the entries, and never these copies. Two rules keep a verdict from standing beside what it did not judge:
a report is marked as out of date before anything newer is shown, and other C is taken away before a report is shown.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from swashplate.common.errors import SwashplateError
from swashplate.common.files import move, remove, sha256, write_atomically
from swashplate.workflow.progress import Progress

from .checksums import checksums_of, first_changed, has_checksum
from .earlier_formats import keep_earlier_results
from .entries import FORMAT_VERSION, Cache, Entry, Make, Store
from .keys import fingerprint
from .out_of_date import mark_out_of_date
from .stamps import BUILD, PROJECT, STAMPS, Origin, Stamp, mixed_builds, stamp_file, stamps_of

MIXED_BUILDS = "MIXED-BUILDS.txt"


class ResultsFolder:
    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self.progress = path, progress
        self.history, self.cache = Store(path), Cache(path)

    def entry(self, stage: str, inputs: Sequence[object], make: Make) -> Entry:
        """From the store, or else by `make`. `inputs` must hold all that `make` reads, apart from Swashplate's code."""
        return self.cache.get(stage, {"inputs": fingerprint(*inputs)}, make)

    def ensure(self, stage: str, inputs: Sequence[object], make: Make) -> Path:
        """The folder of that entry, which is also shown."""
        entry = self.entry(stage, inputs, make)
        self.show(stage, entry, {})
        return entry.folder

    def stamp(self, stage: str) -> Stamp | None:
        return Stamp.read(stamp_file(self.path, stage))

    def show(self, stage: str, entry: Entry, origin: Origin, out_of_date: bool = False) -> None:
        """Put an entry's files in place of the stage's last. A report is `out_of_date` if the project has moved on."""
        new = Stamp(format_version=FORMAT_VERSION, inputs=entry.inputs, files=entry.files, belongs_to=origin)
        if not out_of_date and self.stamp(stage) == new and not first_changed(self.path, new.files):
            return
        with self._changing():
            self._check_free(stage, new)
            if out_of_date:
                self._show_marked(stage, new, entry.folder, [PROJECT])
                return
            self._outdate_reports(origin, but=stage)
            if new.is_report:
                self._take_away_other_builds(origin)
            self._replace(stage, new, entry.folder)

    def outdate_reports(self, origin: Origin) -> None:
        """Mark as out of date the reports that are not of this origin."""
        if any(_is_overtaken(stamp, origin) for stamp in stamps_of(self.path).values()):
            with self._changing():
                self._outdate_reports(origin)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with FileLock(self.path / STAMPS / "lock"):
            if kept := keep_earlier_results(self.path, self.history):
                self.progress.say(kept)
                self._outdate_reports({PROJECT: ""})  # No earlier report is of a project as it is read today.
            yield
            if mixed := mixed_builds(self.path):
                write_atomically(self.path / MIXED_BUILDS, f"{mixed}\n")
            else:
                remove(self.path / MIXED_BUILDS)

    def _outdate_reports(self, origin: Origin, but: str = "") -> None:
        for stage, stamp in stamps_of(self.path).items():
            if stage != but and _is_overtaken(stamp, origin):
                self._show_marked(stage, stamp, self.path, stamp.differences(origin) or [PROJECT])

    def _show_marked(self, stage: str, stamp: Stamp, source: Path, changed: Sequence[str]) -> None:
        written = stamp.written()
        ours = [name for name in stamp.files if has_checksum(source / name, *written[name])]
        with self.cache.scratch(stage) as marked:
            for name in ours:
                write_atomically(marked / name, (source / name).read_bytes())
                mark_out_of_date(marked / name, changed)
            update = {"files": checksums_of(marked), "out_of_date": True, "unfinished": None}
            self._replace(stage, stamp.model_copy(update=update), marked)
        self.progress.say(f"{_page(self.path, stamp)} is out of date: {' and '.join(changed)} changed since.")

    def _take_away_other_builds(self, origin: Origin) -> None:
        places: set[str] = set()
        for stage, stamp in stamps_of(self.path).items():
            if BUILD in stamp.belongs_to and not stamp.is_report and (stamp.unfinished or stamp.differences(origin)):
                self._replace(stage, stamp.model_copy(update={"files": {}, "unfinished": None}), self.path)
                remove(stamp_file(self.path, stage))
                places |= stamp.places
        if places:
            self.progress.say(
                f"Removed {' and '.join(sorted(places))} from {self.path}, as this report is of another build or "
                "tuning. `swashplate build` writes the project's again."
            )

    def _written(self, stage: str, new: Stamp) -> dict[str, list[str]]:
        if old := self.stamp(stage):
            return old.written()
        return new.written() if stamp_file(self.path, stage).exists() else {}  # Without it, what differs was edited.

    def _check_free(self, stage: str, new: Stamp) -> None:
        written = self._written(stage, new)
        for name, checksum in new.files.items():
            path = self.path / name
            if name not in written and path.exists() and not has_checksum(path, checksum):
                raise SwashplateError(f"{path} is in the way, and Swashplate did not write it. Move it, or use --out.")

    def _replace(self, stage: str, new: Stamp, source: Path) -> None:
        """Replace a stage's files, and keep those that the user has edited under another name.

        If the command is killed, files may be missing. But none is taken for edited, and old and new never mix.
        """
        written = self._written(stage, new)
        for name, checksum in new.files.items():
            written[name] = [*written.get(name, []), checksum]
        new.model_copy(update={"unfinished": written}).write(stamp_file(self.path, stage))
        for name, checksums in written.items():
            path = self.path / name
            if path.exists() and not has_checksum(path, *checksums):
                kept = path.with_name(f"{path.name}.edited-{sha256(path)[:16]}")
                move(path, kept)
                self.progress.say(f"{path} had been edited. Your version is kept as {kept.name}.")
            elif name not in new.files or not has_checksum(path, new.files[name]):
                remove(path)
        for name in new.files:
            if not (path := self.path / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                move(Path(shutil.copy(source / name, self.path / STAMPS / "partial")), path)
        for emptied in sorted({up for name in written.keys() - new.files for up in Path(name).parents[:-1]})[::-1]:
            with suppress(OSError):  # It holds other files.
                (self.path / emptied).rmdir()
        new.write(stamp_file(self.path, stage))


def _is_overtaken(stamp: Stamp, origin: Origin) -> bool:
    return stamp.is_report and bool(stamp.unfinished or (not stamp.out_of_date and stamp.differences(origin)))


def _page(folder: Path, stamp: Stamp) -> str:
    """A report, by the file that users open."""
    reports = [name for name in stamp.files if name.endswith(".html")]
    return str(folder / min(reports or stamp.places, default=""))
