"""A user's folder as Swashplate 0.1.0 left it."""

import json
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from swashplate import Chain, SwashplateError
from swashplate.workflow.cli.app import app
from swashplate.workflow.stages.study import differing_samples
from tests.workflow.test_cli import swashplate

ARCHIVE = Path(__file__).parents[2] / "released/format-1-tractor.tar.gz"


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Its results folder. The current folder is the user's."""
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    Path("short.csv").write_text("time_s,speed_ref_kmh\n0,0\n1,0\n2,4\n5,4\n")
    return Path("build/tractor")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_very_c_in_the_folder_runs_and_nothing_is_designed(old):
    before, chain = contents(old), Chain(release=old)
    assert chain.tested.build_id == json.loads((old / "results.json").read_text())["build_id"]
    assert chain.tested.files["tractor_ann_net.c"] == (old / "c/tractor_ann_net.c").read_text()
    sil, pil = chain.sil("ann", "short.csv"), chain.pil("ann", "short.csv")
    assert sil.trace["speed_kmh"][-1] == pytest.approx(4, abs=0.5)
    assert differing_samples(sil.trace, pil.trace) == 0
    assert differing_samples(sil.trace, chain.sil("mpc", "short.csv").trace) > 0
    assert contents(old) == before and not list(Path().glob("build/*-with-*/controllers"))


def test_qualify_judges_it_beside_the_folder_and_its_cases_replay(old):
    before = contents(old)
    results = json.loads(swashplate("qualify", "--release", old, "--controller", "pi", "--runs", 6, "--json").stdout)
    assert results["build_id"] == "08d76bba548e3b3e" and contents(old) == before
    replay = next(iter(results["campaign"]["verdicts"]["pi"]["replays"].values()))
    assert f"--release {old}" in replay
    assert json.loads(swashplate(*shlex.split(replay)[1:], "--json").stdout)["controller"] == "pi"


def test_the_papers_net_drives_a_vehicle_only_when_it_is_named(old):
    chain = Chain(release=old)
    assert chain.controllers == ("pi", "ann", "mpc")
    assert chain.sil("ann-paper", "short.csv").metrics.distance_m > 0


@pytest.mark.parametrize(
    ("columns", "before", "during", "status", "words"),
    [
        ("fault_pressure_nan", 0, 1, 1, "FAIL: with no lasting fault, the supervisor stopped at 2 s"),
        ("working_hydraulics_pct,overload", "0,1", "100,1", 0, "met a limit of the machine"),
    ],
)
def test_sil_exits_as_the_campaign_would_judge_the_run(old, columns, before, during, status, words):
    after = before if status else during
    rows = [(0, before), (2, before), (2, during), (2.05, during), (2.05, after), (5, after)]
    lines = [f"time_s,speed_ref_kmh,engine_demand_rpm,{columns}", *(f"{at},0,1000,{value}" for at, value in rows)]
    Path("case.csv").write_text("\n".join(lines))
    result = CliRunner().invoke(app, ["sil", "--release", str(old), "--controller", "pi", "--scenario", "case.csv"])
    assert result.exit_code == status and words in " ".join(result.stdout.split())


def test_it_keeps_its_own_sample_time(old):
    Path("faster.toml").write_text(Path("swashplate.toml").read_text() + "\n[simulation]\nsample_time_s = 0.02\n")
    assert Chain("faster.toml", release=old).sil("pi", "short.csv").trace["time_s"][1] == 0.05


@pytest.mark.parametrize("name", ["c/tractor_pi_data.c", ".stages/codegen.json"])
def test_an_edited_or_missing_file_is_refused_by_name(old, name):
    (old / name).write_text((old / name).read_text() + "/* tuned */")
    with pytest.raises(SwashplateError, match=f"{name} was edited"):
        Chain(release=old)
    (old / name).unlink()
    with pytest.raises(SwashplateError, match=f"{name} is missing"):
        Chain(release=old)


def test_mistakes_are_refused(old):
    with pytest.raises(SwashplateError, match="controllers of a vehicle, and paper describes a rig"):
        Chain("paper", release=old)
    with pytest.raises(SwashplateError, match="must stay as it is"):
        Chain(out=old / "new", release=old)
    with pytest.raises(SwashplateError, match="build/tractor has no controller named mcp"):
        Chain(release=old).sil("mcp")
    with pytest.raises(SwashplateError, match="build is neither a release"):
        Chain(release="build")


def test_asking_the_project_for_the_papers_net_names_the_way_to_it(old):
    with pytest.raises(SwashplateError, match=f"add --release {old}"):
        Chain().sil("ann-paper")


def assert_kept(written, settings):
    for key, value in written.items():
        if isinstance(value, dict):
            assert_kept(value, settings[key])
        else:
            assert settings[key] == value


def test_its_project_file_opens_with_every_value_kept(old):
    written = tomllib.loads(Path("swashplate.toml").read_text())
    assert written["machine"]["vehicle"]["mass_kg"] == 2500
    assert_kept(written, Chain().project.settings.model_dump(mode="json"))


def test_a_redesign_keeps_the_whole_folder_as_a_release(old, capsys):
    before = {path.relative_to(old): content for path, content in contents(old).items() if ".stages" not in path.parts}
    expected = Chain(release=old).sil("ann", "short.csv").trace
    Chain(quiet=False).store.ensure("mpc")
    (kept,) = old.glob("history/format-1-*")
    said = capsys.readouterr().err
    assert f"kept in {kept}" in said and "mpc again: the last was made by an earlier Swashplate" in said
    assert (old / "controllers/mpc.json").read_bytes() != before[Path("controllers/mpc.json")]
    assert all((kept / name).read_bytes() == content for name, content in before.items())
    assert "out of date" in (old / "results.json").read_text()

    shutil.rmtree(old / "c")
    with pytest.raises(SwashplateError, match=f"kept in {kept}"):
        Chain(release=old)
    assert differing_samples(Chain(release=kept).sil("ann", "short.csv").trace, expected) == 0
