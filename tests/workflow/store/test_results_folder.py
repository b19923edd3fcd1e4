import errno

import pytest

from swashplate import SwashplateError
from swashplate.workflow.progress import Progress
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
