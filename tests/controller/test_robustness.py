"""The exact poles that pi and mpc are designed by, against the margins that the judge measures on their C."""

from dataclasses import replace

import pytest

from swashplate.codegen.controllers.library import generate
from swashplate.controller.design.linear_plant import linear_plant
from swashplate.controller.design.mpc import vehicle as mpc
from swashplate.controller.design.mpc.bank import design_mpc
from swashplate.controller.design.operating_points import Point
from swashplate.controller.design.pi import vehicle as pi
from swashplate.controller.design.robustness import StrainedPlant
from swashplate.judge.margins import measure_margin
from swashplate.pil.host import HostController
from swashplate.plant.simulate.trim import trim

RATIO, SOFT = 0.35, {"hydraulics.effective_modulus_pct": 30.0}


@pytest.fixture(scope="module")
def soft_and_cold(quick_forwarder):
    project = quick_forwarder.project
    loads = project.plant.load_values({"oil_temperature_c": 10, "payload_kg": 10_000})
    envelope = project.design_basis.envelope
    plant = linear_plant(envelope.allocation, trim(project.plant.varied(SOFT), RATIO, loads))
    return Point("", RATIO, loads, SOFT), [StrainedPlant(plant, envelope)]


def measured_gain_db(chain, name, design, point):
    laws = {"pi": chain.designs.pi, name: design}
    controller = HostController(generate("robust", replace(chain.designs, laws=laws)), name)
    return measure_margin(chain.project.loop, controller.fork, point).gain_margin_db


@pytest.mark.parametrize(("ki_per_s", "robust"), [(0.4, True), (4.0, False)])
def test_pi(quick_forwarder, soft_and_cold, ki_per_s, robust):
    (point, plants), design = soft_and_cold, replace(quick_forwarder.designs.pi, ki_per_s=ki_per_s)
    assert pi.has_margins(design, plants) == robust
    assert (measured_gain_db(quick_forwarder, "pi", design, point) >= 4) == robust


@pytest.mark.parametrize(("points", "robust"), [(200, True), (0, False)])
def test_an_mpc_is_detuned_until_it_has_its_margins(quick_forwarder, soft_and_cold, monkeypatch, points, robust):
    (point, plants), project = soft_and_cold, quick_forwarder.project
    monkeypatch.setattr("swashplate.controller.design.robustness._POINTS", points)
    design = design_mpc(project.design_basis, project.settings.mpc.model_copy(update={"move_weight": 2.0}))
    model = min(design.models, key=lambda model: abs(model.ratio - RATIO))
    assert mpc.has_margins(model, design.output_scale, plants) == robust
    assert (measured_gain_db(quick_forwarder, "mpc", design, point) >= 4) == robust
