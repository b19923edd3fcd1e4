import re
import subprocess
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pytest

from swashplate import SwashplateError
from swashplate.codegen.c_text import literal
from swashplate.codegen.controllers.library import generate
from swashplate.common.files import write_atomically
from swashplate.controller.designs import CONTROLLERS
from swashplate.pil.host import HostController
from swashplate.plant.signals import Status
from swashplate.workflow.stages.key_on_drive import key_on_drive
from swashplate.workflow.stages.twins import tolerance, twins_of


def with_law(chain, name, **changes):
    return replace(chain.designs, laws=chain.designs.laws | {name: replace(chain.designs.laws[name], **changes)})


def test_literals_read_back_as_the_same_float():
    random = np.random.default_rng(0)
    for value in (random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)).astype(np.float32):
        assert re.fullmatch(r"-?\d+(\.\d*)?(e[+-]\d+)?f", literal(float(value)))
        assert np.float32(literal(float(value))[:-1]) == value
    with pytest.raises(SwashplateError):
        literal(float("nan"))


def test_the_same_designs_give_the_same_bytes_and_others_another_build(quick):
    assert generate("quick", quick.designs) == quick.library
    retuned = with_law(quick, "pi", kp=0.06)
    assert generate("quick", retuned).build_id != quick.library.build_id


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_c_agrees_with_python(quick, controller):
    twins = twins_of(HostController(quick.library, controller), quick.designs.controller(controller))
    trace = quick.project.loop.run(twins, quick.project.scenario("stress:1"))
    assert twins.samples == len(trace) and 0 < twins.worst <= tolerance(controller)


def test_a_law_that_differs_from_its_c_is_found_in_a_run_from_key_on(quick):
    drive = key_on_drive(quick.project.families, quick.project.loop.sample_time_s)
    same, other = (
        twins_of(
            HostController(quick.library, "pi"),
            replace(quick.designs.laws["pi"], kp=quick.designs.laws["pi"].kp + more).controller(),
        )
        for more in (0, 0.01)
    )
    for twins in (same, other):
        quick.project.loop.run(twins, drive)
    assert same.samples > 100 and same.worst <= tolerance("pi") < other.worst


def test_a_run_in_which_no_law_had_a_say_shows_no_agreement(quick):
    drive = key_on_drive(quick.project.families, quick.project.loop.sample_time_s)
    twins = twins_of(HostController(quick.library, "pi"), quick.designs.controller("pi"))
    trace = quick.project.loop.run(twins, replace(drive, duration_s=0.3))
    assert trace["mode"].all() and twins.worst == 0
    assert not twins.agree_within(tolerance("pi"))


def test_a_library_needs_only_pi(quick):
    alone = generate("quick", replace(quick.designs, laws={"pi": quick.designs.laws["pi"]}))
    trace = quick.project.loop.run(HostController(alone, "pi"), quick.project.scenario("deterministic"))
    assert np.array_equal(trace["pump_cc"], quick.sil("pi").trace["pump_cc"])
    assert not any("mpc" in name or "ann" in name for name in alone.files)


def test_a_parameter_that_is_left_out_is_an_error_and_not_a_zero(quick):
    @dataclass(frozen=True)
    class Forgetful:
        debounce_samples: Annotated[int, "samples", "the only one"]

    stack = replace(quick.designs.stack, records=quick.designs.stack.records | {"checks": Forgetful(3)})
    with pytest.raises(SwashplateError, match="no member named 'bad_sample_weight'"):
        generate("quick", replace(quick.designs, stack=stack, laws={"pi": quick.designs.laws["pi"]})).for_host()


def test_two_projects_link_together_with_no_heap_libm_or_globals(quick, tmp_path):
    objects = {}
    for prefix in ("left", "right"):
        for name, text in generate(prefix, quick.designs).files.items():
            write_atomically(tmp_path / prefix / name, text)
        sources = [path for path in (tmp_path / prefix).rglob("*.c") if path.parent.name != "board"]
        subprocess.run(["cc", "-std=c99", "-fno-pic", "-c", *sources], cwd=tmp_path / prefix, check=True)
        objects[prefix] = sorted((tmp_path / prefix).glob("*.o"))

    def symbols(*arguments):
        listing = subprocess.run(["nm", "-P", *arguments], capture_output=True, text=True, check=True).stdout
        return {tuple(line.split()[:2]) for line in listing.splitlines() if not line.endswith(":")}

    assert all(name.startswith("left_") for name, _ in symbols("-g", "--defined-only", *objects["left"]))
    ours = [path for path in objects["left"] if path.name.startswith("left_")]
    assert {name for name, _ in symbols("-u", *ours) if not name.startswith("left_")} <= {"memcpy", "memset", "memcmp"}
    assert not {kind for _, kind in symbols(*ours)} & set("bBdDC")
    assert not {name for name, _ in symbols("-u", *objects["left"])} & {"malloc", "calloc", "free", "printf"}

    (tmp_path / "main.c").write_text(
        '#include "left/left_controllers.h"\n#include "right/right_controllers.h"\n'
        "int main(void) { return sizeof(left_mpc) != sizeof(right_mpc); }\n"
    )
    subprocess.run(["cc", "-no-pie", "main.c", *objects["left"], *objects["right"], "-lm"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)


@pytest.mark.parametrize("solver", ["active-set", "osqp"])
def test_a_failed_solve_never_becomes_a_command(quick, solver):
    """With its gradient overflowing, no solver has an answer: pi takes over, from the same command."""
    models = [
        replace(model, gradient=model.gradient / np.abs(model.gradient).max() * 3e38)
        for model in quick.designs.laws["mpc"].models
    ]
    broken = generate("broken", with_law(quick, "mpc", models=models), solver)
    loop, scenario = quick.project.loop, quick.project.scenario("deterministic")
    trace, by_pi = (loop.run(HostController(broken, name), scenario) for name in ("mpc", "pi"))
    assert set(trace["status"]) == {Status.SOLVE_FAILED}
    assert np.array_equal(trace["pump_cc"], by_pi["pump_cc"])


@pytest.mark.parametrize("scenario", ["stress:1", "unseen:0"])
def test_osqp_on_the_board_converges_within_its_bound(quick, scenario):
    loop, case = quick.project.loop, quick.project.scenario(scenario)
    twins = twins_of(HostController(generate("quick", quick.designs, "osqp"), "mpc"), quick.designs.controller("mpc"))
    assert len(loop.run(twins, case)) == twins.samples
    assert 0 < twins.worst <= tolerance("mpc", "osqp")


@pytest.mark.parametrize(
    ("target", "other"),
    [
        ("swashplate.common.compiler.compiler_version", lambda: "another"),
        ("swashplate.codegen.controllers.library.CORTEX_A8", ("-O3",)),
        ("swashplate.codegen.controllers.library.catalog_files", lambda *_, **__: {"board/sp_catalog.c": "another"}),
    ],
)
def test_the_build_id_covers_the_compiler_its_flags_and_the_catalog(quick, monkeypatch, target, other):
    usual = quick.library.build_id
    monkeypatch.setattr(target, other)
    assert generate("quick", quick.designs).build_id != usual
