import json
import shutil
import subprocess
from pathlib import Path

import pytest

from swashplate import Chain, SwashplateError
from swashplate.workflow.release.checksums import write_checksums
from swashplate.workflow.release.manifest import read_manifest
from swashplate.workflow.stages.study import differing_samples
from tests.line_ends import convert_to_crlf
from tests.workflow.release.test_format_1 import contents
from tests.workflow.test_cli import SHORT, swashplate


@pytest.fixture(scope="module")
def home(quick, tmp_path_factory):
    """A project whose `mpc` passes a short campaign, with its designs made, and a scenario outside its folder."""
    home, _ = tmp_path_factory.mktemp("releasing"), quick.designs
    text = Path(quick.project.source).read_text().partition("[campaign]")[0]
    text = text.replace("[scenarios]", '[scenarios]\nshort = "../data/short.csv"')
    text += '[campaign]\ncontroller = "mpc"\nunseen_runs = 1\nworn_runs = 1\nstress_runs = 1\n'
    text += f"[requirements]\ndelay_margin_s = {quick.project.settings.requirements.delay_margin_s}\n"
    for name, content in {"rig/swashplate.toml": text, "data/short.csv": SHORT}.items():
        (home / name).parent.mkdir()
        (home / name).write_text(content)
    shutil.copytree(quick.out / "history", home / "build/quick/history")
    return home


@pytest.fixture(scope="module")
def released(home):
    result = swashplate("release", "rig", "--to", "v1", cwd=home)
    assert result.returncode == 0 and "mpc: PASS" in result.stdout and "Designing" not in result.stderr
    assert "runs: unseen 1 of 120" in result.stdout and "The model is not validated" in result.stdout
    return home / "v1"


@pytest.fixture
def copy(released, tmp_path):
    return shutil.copytree(released, tmp_path / "copy")


def test_a_release_holds_all_that_is_needed_to_ship_and_to_audit(home, released):
    manifest = json.loads((released / "release.json").read_text())
    assert (manifest["validated"], manifest["comparison"]) == (False, None)
    verdict = json.loads((released / "qualification/results.json").read_text())
    assert manifest["passed"] and manifest["controller"] == "mpc" and manifest["build_id"] == verdict["build_id"]
    assert manifest["build_id"].encode() in (released / "firmware/quick").read_bytes()
    assert list(manifest["interface"]["command"])[:2] == ["pump_cc", "motor_cc"] and "ziglang" in manifest["tools"]
    assert (released / "c/selftest/main.c").exists() and (released / "controllers/mpc.json").exists()
    assert f"not run on this release** (build {manifest['build_id']})" in (released / "EVIDENCE.md").read_text()
    notices = (released / "THIRD-PARTY-NOTICES.txt").read_text()
    assert "Rich Felker" in notices and "Zig contributors" in notices and "OSQP" not in notices
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=released, check=True)
    own, kept = Chain(home / "rig").project, Chain(released / manifest["project_file"]).project
    assert kept.settings == own.settings and kept.tables["short"].fingerprint() == own.tables["short"].fingerprint()


def test_a_release_and_its_report_say_that_the_campaign_was_cut_down(home, released):
    manifest = json.loads((released / "release.json").read_text())
    assert {"setting": "runs of unseen", "default": "120", "used": "1"} in manifest["relaxations"]
    opening = (released / "qualification/report.html").read_text().partition('<h2 id="machine"')[0]
    assert "<td>runs of unseen</td><td>120</td><td>1</td>" in opening
    assert "runs: unseen 1 of 120" in swashplate("qualify", "rig", cwd=home).stdout


def test_a_release_holds_the_controllers_that_passed_and_their_fall_back(home, released):
    def verdicts(folder):
        results = json.loads((folder / "qualification/results.json").read_text())
        return {name: each["passed"] for name, each in results["campaign"]["verdicts"].items()}

    every, manifest = Chain(home / "rig", home / "build/quick").verdict.passed, read_manifest(released)
    assert not every["ann"] and list(manifest.controllers) == [name for name in every if every[name] or name == "pi"]
    assert verdicts(released) == manifest.verdicts == {name: every[name] for name in manifest.controllers}
    assert not [*released.glob("c/**/quick_ann*"), *released.glob("controllers/ann*")]


def test_it_runs_on_a_changed_machine_and_nothing_is_designed(home, released, tmp_path):
    before, text = contents(released), (home / "rig/swashplate.toml").read_text()
    (home / "rig/heavy.toml").write_text(text.replace("wheel_inertia_kg_m2 = 5.02", "wheel_inertia_kg_m2 = 9"))
    original = Chain(home / "rig", home / "build/quick").sil("mpc", "short")
    same, heavy = (Chain(home / "rig" / name, tmp_path, release=released) for name in ("", "heavy.toml"))
    assert differing_samples(same.sil(scenario="short").trace, original.trace) == 0
    sil, pil = heavy.sil(scenario="short"), heavy.pil(scenario="short")
    assert differing_samples(sil.trace, pil.trace) == 0 < differing_samples(sil.trace, original.trace)
    results = heavy.qualify()
    assert results["judged"] == ["mpc"] and results["build_id"] == same.tested.build_id
    assert heavy.tested.for_board() == released / "firmware/quick"
    assert contents(released) == before and not (tmp_path / "controllers").exists()
    with pytest.raises(SwashplateError, match="is frozen"):
        heavy.run()


def test_a_failing_controller_is_released_only_on_request_and_says_so(home, released, tmp_path):
    (home / "rig/strict.toml").write_text((home / "rig/swashplate.toml").read_text() + "stress_mse = 1e-9\n")
    command = ["release", "rig/strict.toml", "--to", tmp_path / "v2"]
    refused = swashplate(*command, cwd=home)
    assert refused.returncode == 1 and "--allow-failing" in refused.stdout and not list(tmp_path.iterdir())
    assert "unseen 1 of 120" in refused.stdout
    allowed = swashplate(*command, "--allow-failing", cwd=home)
    assert allowed.returncode == 0 and "Its C also holds pi, ann-paper, ann, which" in allowed.stdout
    assert len(read_manifest(tmp_path / "v2").controllers) == 4
    assert json.loads((tmp_path / "v2/release.json").read_text())["passed"] is False
    assert Chain(home / "rig", release=tmp_path / "v2").verdict.passed["mpc"] is False
    assert Chain(home / "rig", release=released).verdict.passed["mpc"] is True


def test_nothing_writes_into_a_release(home, released):
    before = contents(released)
    for folder, message in ((released, "is in use"), (home / "data/short.csv", "is in use"), (released / "a", "stay")):
        with pytest.raises(SwashplateError, match=message):
            Chain(home / "rig").release(folder)
    with pytest.raises(SwashplateError, match="must stay as it is"):
        Chain(home / "rig", out=released)
    assert contents(released) == before


def test_a_project_that_was_edited_after_opening_is_not_released(quick, tmp_path):
    shutil.copy(quick.project.source, project := tmp_path / "swashplate.toml")
    chain = Chain(project, tmp_path / "out")
    project.write_text(project.read_text().replace("seed = 1", "seed = 2"))
    with pytest.raises(SwashplateError, match="has changed since it was opened"):
        chain.release(tmp_path / "v1")


@pytest.mark.parametrize(
    "name", ["c/quick_pi.c", "firmware/quick", "release.json", "qualification/results.json", "SHA256SUMS"]
)
def test_an_edited_or_missing_file_is_refused_by_name(quick, copy, name):
    (copy / name).write_bytes((copy / name).read_bytes() + b" ")
    with pytest.raises(SwashplateError, match=f"{name} was edited or damaged"):
        Chain(quick.project.source, release=copy)
    (copy / name).unlink()
    with pytest.raises(SwashplateError, match=f"{name} is missing"):
        Chain(quick.project.source, release=copy)


def test_a_release_and_designs_whose_line_ends_were_converted_are_the_same(home, released, tmp_path):
    for name in ("rig", "data", "v1", "build/quick/history"):
        convert_to_crlf(shutil.copytree(home / name, tmp_path / name))
    assert b"\r\n" in (tmp_path / "v1/c/quick_pi.c").read_bytes()
    before, after = (Chain(home / "rig", tmp_path / "out", release=each) for each in (released, tmp_path / "v1"))
    assert after.tested.files == before.tested.files
    result = swashplate("train", "rig", cwd=tmp_path)
    assert result.returncode == 0 and "Designing" not in result.stderr


def test_added_c_is_refused_and_added_notes_are_not(quick, copy):
    (copy / "sign-off.txt").write_text("approved")
    assert Chain(quick.project.source, release=copy).verdict.passed
    (copy / "c/patch.c").write_text("")
    with pytest.raises(SwashplateError, match=r"patch\.c is not in SHA256SUMS"):
        Chain(quick.project.source, release=copy)


@pytest.mark.parametrize(("old", "new"), [('"format_version": 2', '"format_version": 3'), ('"eco"', '"turbo"')])
def test_a_release_of_a_later_version_is_refused(quick, copy, old, new):
    (copy / "release.json").write_text((copy / "release.json").read_text().replace(old, new))
    (copy / "SHA256SUMS").unlink()
    write_checksums(copy)
    with pytest.raises(SwashplateError, match="needs a newer Swashplate"):
        Chain(quick.project.source, release=copy)
