import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from swashplate import Chain
from swashplate.workflow.designing.inputs import METHOD, design_inputs
from swashplate.workflow.designing.plans import PLANS
from swashplate.workflow.project.project import load_project
from swashplate.workflow.store.stamps import mixed_builds
from tests.conftest import QUICK


def variant(folder, old="", new="", source=QUICK):
    text = Path(source).read_text()
    assert old in text
    (folder / "swashplate.toml").write_text(text.replace(old, new))
    return Chain(folder, folder / "out", quiet=False)


def stored_pi(chain):
    return (chain.store.ensure("pi").folder / "controllers/pi.json").read_bytes()


def designed(capsys):
    return re.findall(r"Designing (\S+): [\d.]+ s", capsys.readouterr().err)


def test_a_command_designs_only_what_it_needs(tmp_path, capsys):
    variant(tmp_path).sil("pi")
    assert designed(capsys) == ["pi"]
    variant(tmp_path).qualify(["mpc"], runs=3)
    assert designed(capsys) == ["mpc"]


def test_a_redesign_says_why_and_going_back_trains_nothing(tmp_path, capsys):
    present = tmp_path / "out/controllers/pi.json"
    variant(tmp_path).store.ensure("pi")
    first = present.read_bytes()
    shutil.rmtree(tmp_path / "out/history")  # Even so, what is replaced must be kept.
    variant(tmp_path, "kp = 0.05", "kp = 0.1").store.ensure("pi")
    assert "Designing pi again: pi.kp went from 0.05 to 0.1.\n" in capsys.readouterr().err
    assert present.read_bytes() != first
    variant(tmp_path).store.ensure("pi")
    assert designed(capsys) == [] and present.read_bytes() == first


@pytest.mark.parametrize(
    "damaged", [".stages/pi.json", "controllers/pi.json", "history/*/*/pi.json", "history/*/*.json"]
)
def test_one_damaged_file_costs_no_training(tmp_path, capsys, damaged):
    first = stored_pi(variant(tmp_path))
    (path,) = (tmp_path / "out").glob(damaged)
    path.write_bytes(path.read_bytes()[:50])
    capsys.readouterr()
    assert stored_pi(variant(tmp_path)) == first
    assert designed(capsys) == [] and (tmp_path / "out/controllers/pi.json").read_bytes() == first


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ('name = "quick"', 'name = "other"', set()),
        ("worn_ripple_pct = 3", "worn_ripple_pct = 4", set()),
        ("[pi]", "[can]\nbitrate = 500000\n[pi]", set()),
        ("kp = 0.15", "kp = 0.1", {"pi"}),
        ("seed = 1", "seed = 2", {"ann"}),
        ("hidden_units = [8]", "hidden_units = [9]", {"ann"}),
        ("delay_margin_s = 0.05", "delay_margin_s = 0.1", set()),
        ("[mpc]", "[mpc]\nmoves = 3", {"mpc", "ann"}),
        ("[pi]", "[surrogates]\nleakage_limit_l_min = 9\n[pi]", {"surrogates"}),
        ("viscosity_40c_cst = 46", "viscosity_40c_cst = 32", set(PLANS["vehicle"])),
    ],
)
def test_each_design_depends_only_on_its_own_settings(tmp_path, old, new, redone):
    source = QUICK.with_name("quick_forwarder.toml")
    before, after = load_project(source), variant(tmp_path, old, new, source).project
    assert {name for name in PLANS["vehicle"] if design_inputs(name, before) != design_inputs(name, after)} == redone


def test_a_new_method_is_named_as_the_cause(tmp_path, capsys, monkeypatch):
    variant(tmp_path).store.ensure("pi")
    monkeypatch.setitem(PLANS["rig"], "pi", replace(PLANS["rig"]["pi"], revision=1000))
    variant(tmp_path).store.ensure("pi")
    assert f"Designing pi again: {METHOD} changed." in capsys.readouterr().err


def test_a_new_teacher_trains_the_nets_again_and_other_code_trains_nothing(tmp_path, capsys, monkeypatch, paper):
    variant(tmp_path).store.ensure("pi")
    monkeypatch.setattr("swashplate.workflow.store.entries.code_version", lambda: "another")
    variant(tmp_path).store.ensure("pi")
    assert designed(capsys) == ["pi"]
    before = {name: design_inputs(name, paper) for name in paper.controllers}
    monkeypatch.setitem(PLANS["rig"], "mpc", replace(PLANS["rig"]["mpc"], revision=1000))
    assert {name for name in before if design_inputs(name, paper) != before[name]} == {"mpc", "ann", "ann-paper"}


def test_line_ends_and_the_last_bit_of_a_setting_change_no_design(tmp_path):
    source = QUICK.with_name("quick_forwarder.toml")
    before = load_project(source)
    text = source.read_text().replace("viscosity_40c_cst = 46", "viscosity_40c_cst = 46.00000000000001")
    (tmp_path / "swashplate.toml").write_bytes(text.replace("\n", "\r\n").encode())
    after = load_project(tmp_path)
    assert after.settings != before.settings
    assert all(design_inputs(name, before) == design_inputs(name, after) for name in PLANS["vehicle"])


def test_a_folder_says_when_it_mixes_builds(quick, tmp_path):
    _, note = quick.designs, tmp_path / "out/MIXED-BUILDS.txt"
    shutil.copytree(quick.out / "history", tmp_path / "out/history")
    first = variant(tmp_path)
    first.build()
    assert mixed_builds(first.out) is None and not note.exists()
    second = variant(tmp_path, "kp = 0.05", "kp = 0.1")
    assert second.library.build_id != first.library.build_id
    assert f"firmware/ from build {first.library.build_id}, of earlier designs" in note.read_text()
    assert f"c/ from build {second.library.build_id}." in note.read_text()
    second.build()
    assert not note.exists()
