"""A user's folder as Swashplate 0.2.0 left it."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from swashplate import Chain
from swashplate.controller.storage import design_json
from swashplate.plant.surrogates.model import load
from swashplate.workflow.designing.history import design_in
from swashplate.workflow.designing.inputs import inputs_in_format_2
from swashplate.workflow.project.project import load_project
from swashplate.workflow.stages.study import differing_samples
from swashplate.workflow.store.checksums import checksums_of
from swashplate.workflow.store.entries import Store
from tests.workflow.release.test_format_1 import assert_kept

ARCHIVE = Path(__file__).parents[2] / "released/format-2-tractor.tar.gz"
RELEASE, RESULTS = Path("releases/1.0"), Path("build/tractor")
DESIGNS = ("pi", "mpc", "ann", "surrogates")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("file", ["swashplate.toml", "fitted.toml", "releases/1.0/project/swashplate.toml"])
def test_its_projects_open_with_every_value_kept(file):
    written = tomllib.loads(Path(file).read_text())
    assert ("identified" if file == "fitted.toml" else "tuning") in written
    assert_kept(written, load_project(file).settings.model_dump(mode="json"))


def test_its_surrogate_predicts_what_it_did():
    then, surrogate = (
        np.genfromtxt("efficiency_predicted.csv", delimiter=",", names=True),
        load(Path("efficiency.json")),
    )
    now = surrogate.predict(np.column_stack([then[name] for name in surrogate.inputs]))[:, 0]
    assert now == pytest.approx(then["efficiency_pct"], rel=1e-5)


def test_its_release_runs_its_own_c_and_tuning_and_keeps_its_verdict():
    before, chain = checksums_of(RELEASE), Chain(release=RELEASE)
    assert chain.tested.files["tractor_ann_net.c"] == (RELEASE / "c/tractor_ann_net.c").read_text()
    assert chain.tested.interface.tuning["forward_threshold_ma"].default == 410
    sil, pil = chain.sil(scenario="field"), chain.pil(scenario="field")
    assert differing_samples(sil.trace, pil.trace) == 0
    then = np.genfromtxt("field_trace.csv", delimiter=",", names=True)
    assert sil.trace["speed_kmh"] == pytest.approx(then["speed_kmh"], abs=0.3) and then["speed_kmh"].max() > 3
    words = chain.verdict.in_words()
    assert "pi PASS, ann PASS, mpc PASS" in words and "faults 36 of 216" in words
    assert checksums_of(RELEASE) == before and not list(Path().glob("build/*-with-*/controllers"))


def test_its_history_is_whole_and_a_design_whose_method_stands_is_taken_over():
    before, chain = checksums_of(RESULTS), Chain()
    assert all(len(Store(RESULTS).entries(name)) == 1 for name in DESIGNS)
    for name in DESIGNS:
        assert chain.store.has(name) == (inputs_in_format_2(name, chain.project) is not None)
        if chain.store.has(name):
            file, entry = f"controllers/{name}.json", chain.store.ensure(name)
            assert entry.files[file] == before[file]
            assert json.loads(design_json(design_in(entry, name, "vehicle"))) == json.loads(
                (RELEASE / file).read_text()
            )
    assert {name: each for name, each in before.items() if "history/" in name}.items() <= checksums_of(RESULTS).items()
    Path("heavier.toml").write_text(Path("swashplate.toml").read_text().replace("mass_kg = 2500", "mass_kg = 2600"))
    assert not Chain("heavier.toml").store.has("ann")


def test_the_first_change_keeps_a_copy_of_its_results_and_marks_its_verdict():
    before = {name: each for name, each in checksums_of(RESULTS).items() if not name.startswith((".", "history"))}
    Chain().store.ensure("mpc")
    (kept,) = RESULTS.glob("history/format-2-*")
    assert before.items() <= checksums_of(kept).items() and not list(RESULTS.rglob("*.edited-*"))
    assert json.loads((RESULTS / "qualification/results.json").read_text())["passed"] is None
