"""Ways in which 0.2.0 gave a verdict that was not of the C beside it."""

import json
import re
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from swashplate import Chain
from swashplate.workflow.cli.app import app
from swashplate.workflow.project.project import load_project
from swashplate.workflow.store.checksums import checksums_of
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

SLOW, FAST = (f"[tuning]\nreverse_speed_kmh = {kmh}\n" for kmh in (5, 8))


@pytest.fixture(scope="module")
def meanwhile():
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield without_slow_extras(monkeypatch)


@pytest.fixture(scope="module")
def user(quick_forwarder, tmp_path_factory, meanwhile):
    """Who has released `slow`, and changed the tuning, simulated and qualified during its campaign."""
    user = User(tmp_path_factory.mktemp("user"), quick_forwarder)
    user.write(SLOW)
    user.write(scenario=REVERSING, name="check.toml")

    def impatient():
        user.write(FAST)
        user.do("sil", "pi")
        user.do("qualify", ["pi"])

    meanwhile.append(impatient)
    user.do("release", "slow", True)
    assert not meanwhile
    return user


def reverse_speed_in(folder):
    return re.findall(r"\| `reverse_speed_kmh` \| km/h \| (\d+) \|", (folder / "c/README.md").read_text("utf-8"))


def printed(user, *arguments):
    with chdir(user.home):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return " ".join(result.output.split())


def test_a_release_holds_the_c_and_the_report_that_were_qualified(user):
    release = user.home / "slow"
    manifest = json.loads((release / "release.json").read_text())
    assert reverse_speed_in(release) == ["5"] and manifest["interface"]["tuning"]["reverse_speed_kmh"]["default"] == 5
    _, settings_id, passed, _ = findings_in(release)
    assert list(passed) == ["pi", "ann", "mpc"] and settings_id in (release / "qualification/report.html").read_text()
    assert load_project(release / "project").settings.tuning == {"reverse_speed_kmh": 5} and not is_out_of_date(release)
    assert reverse_speed_in(user.home / RESULTS) == ["8"] and is_out_of_date(user.home / RESULTS)


def test_another_release_in_the_same_folder_is_qualified_afresh(user):
    def runs_of_the_release_in(folder):
        user.do("qualify", ["pi"], project="check.toml", release=folder, out="checked")
        return findings_in(user.home / "checked")

    user.write(FAST)
    user.do("release", "fast", True)
    (user.home / "fast").rename(user.home / "latest")
    fast = runs_of_the_release_in("latest")
    (user.home / "latest").rename(user.home / "fast")
    (user.home / "slow").rename(user.home / "latest")
    slow = runs_of_the_release_in("latest")
    (user.home / "latest").rename(user.home / "slow")
    assert slow[0] == fast[0] and slow[3] != fast[3]  # One build, in two tunings.


def test_a_releases_verdict_is_not_taken_for_the_projects_own(user):
    user.do("sil", "pi", project="check.toml")
    user.do("qualify", ["pi"], project="check.toml", release="slow", out=RESULTS)
    assert not (user.home / RESULTS / "c/README.md").exists()  # It has another tuning than was judged.
    assert "NO VERDICT" in user.verdict("check.toml").in_words()
    own = user.do("qualify", ["pi"], project="check.toml")
    assert user.verdict("check.toml").passed == {"pi": own["passed"]}


def test_an_edit_marks_the_report_as_out_of_date_until_it_is_qualified(user):
    user.write(FAST)
    user.do("qualify", ["pi"])
    first = files_in(user.home / RESULTS / "qualification")
    user.write(FAST + "# Only a comment.\n")
    user.do("sil", "pi")
    assert not is_out_of_date(user.home / RESULTS)
    user.write(SLOW)
    assert "report.html is out of date: the project changed" in printed(user, "codegen")
    assert is_out_of_date(user.home / RESULTS) and reverse_speed_in(user.home / RESULTS) == ["5"]
    user.write(FAST)
    assert "Campaign" not in printed(user, "qualify", "--controller", "pi")
    assert files_in(user.home / RESULTS / "qualification") == first


def test_flash_and_fmu_print_the_verdict_with_its_relaxations(user, monkeypatch):
    class Board:
        def __init__(self, *_):
            pass

        def flash(self, _):
            return "serving"

    monkeypatch.setattr("swashplate.workflow.api.SshBoard", Board)
    user.write()
    verdict = f"pi {'PASS' if findings_in(user.home / 'slow')[2]['pi'] else 'FAIL'}"
    fmu = ["fmu", "--to", "fmus", "--platform", "linux"]
    for command in (["flash", "--host", "nobody@board.invalid"], fmu):
        words = printed(user, *command, "--release", "slow")
        assert verdict in words and "asked less than the default one" in words and "unseen 1 of" in words
    user.write(FAST)
    assert "NO VERDICT" in printed(user, *fmu, "--release", "slow", "--out", "elsewhere")


@pytest.mark.parametrize(
    "command",
    [
        ["export", "slow/controllers/ann.onnx", "--name", "net", "--out", "slow/c"],
        ["sil", "--release", "slow", "--trace", "slow/c/trace.csv"],
        ["sil", "--release", "slow", "--plot", "slow/plot.png"],
        ["plan", "--range", "speed_rpm=1:2", "--out", "slow/plan.csv"],
        ["init", "slow/c"],
    ],
)
def test_no_command_writes_into_a_release(user, command):
    before = checksums_of(user.home / "slow")
    with chdir(user.home):
        assert "must stay as it is" in str(CliRunner().invoke(app, command).exception)
    assert checksums_of(user.home / "slow") == before


def test_a_release_reads_its_own_copy_of_a_file_that_was_named_by_an_absolute_path(quick, tmp_path, meanwhile):
    user, scenario = User(tmp_path / "home", quick), tmp_path / "step.csv"
    scenario.write_text(SHORT)
    user.write(f"[scenarios]\nstep = '{scenario}'  # a comment\n")
    user.do("release", "v1", True)
    scenario.write_text(SHORT + "9,0.8,2000,800\n")
    project = user.home / "v1" / json.loads((user.home / "v1/release.json").read_text())["project_file"]
    assert Chain(project, tmp_path / "out", release=user.home / "v1").project.scenario("step").duration_s == 4
    assert "# a comment" in project.read_text()


def test_a_verdict_on_a_smaller_build_does_not_stand_beside_the_last_whole_one(quick, tmp_path, meanwhile):
    user = User(tmp_path, quick)
    user.write()
    user.do("sil", "pi")
    (sheet := user.home / RESULTS / "c/README.md").write_text("my notes")
    user.write(old="seed = 1", new="seed = 2")  # The nets are not trained for it.
    user.do("qualify", ["pi"])
    assert not is_out_of_date(user.home / RESULTS) and list(files_in(sheet.parent).values()) == [b"my notes"]
