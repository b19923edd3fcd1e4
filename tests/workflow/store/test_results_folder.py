import errno
import os
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from swashplate import SwashplateError
from swashplate.workflow.progress import Progress
from swashplate.workflow.store.entries import Cache
from swashplate.workflow.store.results_folder import ResultsFolder


def ensure(folder, key, files):
    """Returns whether the stage ran."""
    ran = []

    def make(fresh):
        ran.append(True)
        for name, text in files.items():
            (fresh / name).write_text(text)

    ResultsFolder(folder, Progress()).ensure("stage", [key], make)
    return bool(ran)


def contents(folder):
    return {path.name.partition("-")[0]: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_a_stage_runs_only_when_its_inputs_changed(tmp_path):
    assert ensure(tmp_path, "1", {"a": "one", "b": "one"})
    assert not ensure(tmp_path, "1", {"a": "one", "b": "one"})
    assert ensure(tmp_path, "2", {"a": "two"})
    (tmp_path / "a").unlink()
    assert not ensure(tmp_path, "2", {"a": "two"})
    assert contents(tmp_path) == {"a": "two"}


def test_users_files_and_edits_are_kept(tmp_path):
    ensure(tmp_path, "1", {"a": "one"})
    (tmp_path / "a").write_text("my edit")
    (tmp_path / "notes").write_text("mine")
    ensure(tmp_path, "1", {"a": "one"})
    with pytest.raises(SwashplateError, match="notes is in the way"):
        ensure(tmp_path, "2", {"a": "two", "notes": "two"})
    assert contents(tmp_path) == {"a": "one", "a.edited": "my edit", "notes": "mine"}


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"key": "1", "files": {"../outside": "0"}}'])
def test_a_damaged_stamp_is_rebuilt_and_nothing_is_lost(tmp_path, damage):
    ensure(tmp_path, "1", {"a": "one", "b": "one"})
    (tmp_path / ".stages/stage.json").write_text(damage)
    assert ensure(tmp_path, "2", {"a": "one", "b": "two"})
    assert not ensure(tmp_path, "2", {})
    assert contents(tmp_path) == {"a": "one", "b": "two", "b.edited": "one"}


def test_a_full_disk_names_the_folder(tmp_path):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError) as raised:
        ResultsFolder(tmp_path, Progress()).ensure("stage", [], full)
    assert raised.value.filename == str(tmp_path)


def test_an_interrupted_stage_leaves_the_old_result_whole(tmp_path):
    def interrupted(fresh):
        (fresh / "a").write_text("half")
        raise KeyboardInterrupt

    ensure(tmp_path, "1", {"a": "one"})
    with pytest.raises(KeyboardInterrupt):
        ResultsFolder(tmp_path, Progress()).ensure("stage", ["2"], interrupted)
    assert contents(tmp_path) == {"a": "one"}
    assert not list(tmp_path.glob(".store/*.partial"))


def test_a_command_that_is_killed_at_any_step_leaves_no_mixture_and_nothing_taken_for_edited(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def dying(real):
        def step(*arguments, **options):
            if next(steps_left) == 0:
                raise Killed
            return real(*arguments, **options)

        return step

    old, new, last = (dict.fromkeys(names, text) for text, names in (("1", "abc"), ("2", "bcd"), ("3", "cde")))
    for steps in count():
        folder = tmp_path / str(steps)
        for key, files in (("2", new), ("1", old)):
            ensure(folder, key, files)
        with monkeypatch.context() as patched, suppress(Killed):
            steps_left = count(steps, -1)
            for name in ("replace", "unlink"):
                patched.setattr(Path, name, dying(getattr(Path, name)))
            ensure(folder, "2", new)
            break
        assert len(set(contents(folder).values())) <= 1
        ensure(folder, "3", last)
        assert contents(folder) == last
    assert steps > 6


def test_a_damaged_entry_is_made_again(tmp_path):
    ensure(tmp_path, "1", {"a": "one"})
    (stored,) = tmp_path.glob(".store/stage-*/a")
    stored.write_text("two")
    assert ensure(tmp_path, "1", {"a": "one"}) and contents(tmp_path) == {"a": "one"}


def test_other_code_makes_an_entry_again(tmp_path, monkeypatch):
    ensure(tmp_path, "1", {"a": "one"})
    monkeypatch.setattr("swashplate.workflow.store.entries.code_version", lambda: "another")
    assert ensure(tmp_path, "1", {"a": "two"})


def test_a_full_store_drops_the_entries_that_were_used_longest_ago_but_none_in_use(tmp_path):
    def get(key, days_ago=0):
        entry = Cache(tmp_path, most_bytes=25_000).get(
            "kind", {"key": key}, lambda to: (to / "a").write_text("x" * 10**4)
        )
        os.utime(entry.folder, (when := time.time() - days_ago * 86400, when))

    def kept():
        return {each.inputs["key"] for each in Cache(tmp_path).entries("kind")}

    get("used again", days_ago=3), get("old", days_ago=2), get("used again", days_ago=1), get("new")
    assert kept() == {"used again", "new"}
    get("newer"), get("newest")
    assert kept() == {"new", "newer", "newest"}
