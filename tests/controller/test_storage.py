"""Designs that the first release stored."""

import json
import tarfile

import pytest

from swashplate.codegen.c_text import literal
from swashplate.codegen.controllers.library import generate
from swashplate.controller.design.ann.paper_net import PaperFit
from swashplate.controller.design.ann.training import TrainedAnn
from swashplate.controller.designs import Designs
from swashplate.controller.laws.mpc import MpcDesign
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.parameters.estimators import Estimators
from swashplate.controller.storage import design_json, load_design
from swashplate.pil.host import HostController

KINDS = {"pi": PiDesign, "mpc": MpcDesign, "ann": TrainedAnn, "ann-paper": PaperFit, "surrogates": Estimators}
NOT_THE_LAWS = {"format_version", "drive", "envelope"}
OFF_IN_FORMAT_1 = {
    "reference_share",
    "mirror_share",
    "excess_gain",
    "lag_s",
    "per_knee",
    "per_pause",
}  # left out only while they are 0


@pytest.fixture(scope="module")
def format_1(tmp_path_factory, pytestconfig):
    with tarfile.open(pytestconfig.rootpath / "tests/released/format-1-tractor.tar.gz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format 1"), filter="data")
    return folder


def stored(folder, name):
    return folder / f"build/tractor/controllers/{name}.json"


def numbers(content):
    """In their order, and without those of what surrounds the law."""
    if isinstance(content, dict):
        left_out = NOT_THE_LAWS | {key for key in OFF_IN_FORMAT_1 if content.get(key) == 0}
        return [each for key, part in content.items() if key not in left_out for each in numbers(part)]
    if isinstance(content, list):
        return [each for part in content for each in numbers(part)]
    return [content] if isinstance(content, int | float) else []


@pytest.mark.parametrize("name", KINDS)
def test_format_1_opens_with_its_numbers_and_is_stored_again_unchanged(format_1, tmp_path, name):
    again = design_json(load_design(stored(format_1, name), KINDS[name]))
    assert numbers(json.loads(again)) == numbers(json.loads(stored(format_1, name).read_text()))
    (tmp_path / "again.json").write_text(again)
    assert design_json(load_design(tmp_path / "again.json", KINDS[name])) == again


def test_format_1_keeps_its_ranges_and_slopes_and_gains_no_feedforward(format_1):
    mpc, ann = (load_design(stored(format_1, name), KINDS[name]) for name in ("mpc", "ann"))
    assert mpc.reference_share == ann.law.parameters.reference_share == 0
    drive = json.loads(stored(format_1, "mpc").read_text())["drive"]
    for envelope in (mpc.envelope, ann.law.envelope):
        assert list(envelope.allocation.pump_cc) == drive["actuators"]["pump_cc"]
        assert list(envelope.allocation.motor_cc) == drive["actuators"]["motor_cc"]
        assert envelope.allocation.deadband == drive["deadband"]
        assert envelope.ramp.acceleration_rpm == drive["envelope"]["speeding_up_rpm"]
        assert envelope.ramp.deceleration_rpm == drive["envelope"]["slowing_down_rpm"]


def test_format_1_laws_drive_in_python_and_in_c_that_has_the_projects_safety_parameters(format_1, tractor, tmp_path):
    *laws, estimators = (load_design(stored(format_1, name), kind) for name, kind in KINDS.items())
    designs = Designs(tractor.stack, dict(zip(KINDS, laws, strict=False)), estimators)
    library = generate("old", designs)
    assert f".wear_share = {literal(tractor.stack.envelope.authority.wear_share)}" in library.files["old_parameters.c"]

    (tmp_path / "step.csv").write_text("time_s,ratio_ref\n0,0.2\n1,0.2\n1,0.5\n12,0.5\n")
    scenario = tractor.scenario(str(tmp_path / "step.csv"))
    for name in ("pi", "mpc", "ann"):
        for controller in (designs.controller(name), HostController(library, name)):
            trace = tractor.loop.run(controller, scenario)
            assert trace["ratio"][-20:] == pytest.approx(0.5, abs=0.02) and not trace["mode"].any(), name
