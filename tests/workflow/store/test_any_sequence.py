"""After any edits and commands, in any order, what the user has is what a run from nothing gives."""

import random
import shutil
from functools import cache

import pytest

from swashplate.workflow.project.project import Project
from tests.workflow.store.user import (
    RESULTS,
    REVERSING,
    User,
    files_in,
    findings_in,
    is_out_of_date,
    without_slow_extras,
)
from tests.workflow.test_cli import SHORT

# Each edit switches between two values. A state says which each has.
EDITS = {
    "quick": {"gain": ("kp = 0.05", "kp = 0.1"), "scenario": (SHORT, SHORT.replace("0.8", "0.7")), "limit": (0.005, 5)},
    "quick_forwarder": {"tuning": (0.5, 0.6)},
}


def write(user, state):
    state = dict(state)
    if "tuning" in state:
        user.write(f"[tuning]\nacceleration_m_s2 = {state['tuning']}\n", scenario=REVERSING)
    else:
        user.write(old="kp = 0.05", new=state["gain"], scenario=state["scenario"])
        file = user.home / "swashplate.toml"
        file.write_text(file.read_text().replace("stress_mse = 0.005", f"stress_mse = {state['limit']}"))


class Walk:
    """Each public method is a step."""

    def __init__(self, user, edits, from_nothing, meanwhile, seed):
        self._user, self._edits, self._from_nothing, self._meanwhile = user, edits, from_nothing, meanwhile
        self._random, self._results = random.Random(seed), user.home / RESULTS
        self._values = {name: values[0] for name, values in edits.items()}
        self._releases, self._judged_release, self.verdicts_seen = {}, None, 0
        write(user, self._state)

    @property
    def _state(self):
        return tuple(self._values.items())

    def edit(self):
        name = self._random.choice(list(self._edits))
        self._values[name] = next(each for each in self._edits[name] if each != self._values[name])
        write(self._user, self._state)

    def damage(self):
        """Any file but a design, which another test covers."""
        files = sorted(path for path in self._results.glob(".store/*/**/*") if path.is_file())
        if files and self._random.random() < 0.7:
            self._random.choice(files).write_text("damaged")
        else:
            shutil.rmtree(self._results / ".store", ignore_errors=True)

    def sil(self):
        self._user.do("sil", "pi", "own")
        assert files_in(self._results / "c") == self._from_nothing(self._state, "c")
        self._check()

    def qualify(self):
        state = self._state
        self._user.do("qualify", ["pi"])
        self._judged_release = None
        assert findings_in(self._results) == self._from_nothing(state, "pi")
        assert is_out_of_date(self._results) == (state != self._state)
        self._check()

    def release(self):
        state, folder = self._state, self._user.home / f"release-{len(self._releases)}"
        self._user.do("release", folder, True)
        self._judged_release = None
        assert files_in(folder / "c") == self._from_nothing(state, "c")
        assert findings_in(folder) == self._from_nothing(state, "all")
        self._releases[folder] = state
        self._check()

    def qualify_the_releases_in_the_projects_folder(self):
        for release in list(self._releases):
            self._user.do("qualify", ["pi"], release=release, out=RESULTS)
            self._judged_release = release
            self._check()

    def edit_during_the_next_campaign(self):
        self._meanwhile[:] = [self._random.choice([lambda: None, self.sil, self.qualify]), self.edit]

    def ask_for_the_verdict(self):
        passed = self._user.verdict().passed
        assert not passed or passed.items() <= self._from_nothing(self._state, "all")[2].items()
        self._check()

    def _check(self):
        """A verdict that is not marked is of the project as it is, and of the C beside it."""
        if not (self._results / "qualification/results.json").exists() or is_out_of_date(self._results):
            return
        self.verdicts_seen += 1
        found, code = findings_in(self._results), files_in(self._results / "c")
        assert found[1] == self._from_nothing(self._state, "pi")[1]
        if self._judged_release:
            tuned_as_now = dict(self._releases[self._judged_release]) | {
                name: value for name, value in self._state if name == "tuning"
            }
            assert not code or code == self._from_nothing(tuple(tuned_as_now.items()), "c")
        else:
            assert found == self._from_nothing(self._state, "pi" if len(found[2]) == 1 else "all")
            assert code == self._from_nothing(self._state, "c")


STEPS = [name for name in vars(Walk) if not name.startswith("_")]


@pytest.mark.parametrize(("project", "seeds", "rounds"), [("quick", range(6), 3), ("quick_forwarder", [3], 2)])
def test_no_sequence_leaves_a_verdict_beside_what_it_did_not_judge(
    request, tmp_path, monkeypatch, project, seeds, rounds
):
    trained, meanwhile = request.getfixturevalue(project), without_slow_extras(monkeypatch)
    if project == "quick_forwarder":  # A vehicle's campaign is slower, and only its tuning is new here.
        _ = trained.designs
        monkeypatch.setattr(Project, "controllers", ("pi",))

    @cache
    def from_nothing(state, what):
        waiting, meanwhile[:] = meanwhile[:], []
        user = User(tmp_path / f"from nothing {hash((state, what))}", trained)
        write(user, state)
        if what == "c":
            user.do("sil", "pi", "own")
        else:
            user.do("qualify", ["pi"] if what == "pi" else [])
        meanwhile[:] = waiting
        return files_in(user.home / RESULTS / "c") if what == "c" else findings_in(user.home / RESULTS)

    for seed in seeds:
        meanwhile.clear()
        walk = Walk(User(tmp_path / f"seed {seed}", trained), EDITS[project], from_nothing, meanwhile, seed)
        steps = [*STEPS, "edit"] * rounds
        random.Random(seed).shuffle(steps)
        for step in steps:
            print(seed, step)
            getattr(walk, step)()
        assert walk.verdicts_seen
