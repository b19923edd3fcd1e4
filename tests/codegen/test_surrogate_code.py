import re
from functools import cache

import numpy as np
import onnxruntime
import pytest
from elftools.elf.elffile import ELFFile

from swashplate.codegen.c_text import hand_written
from swashplate.codegen.surrogates.code import standalone_code
from swashplate.codegen.surrogates.table import LAST, LookupTable, tabulate
from swashplate.codegen.surrogates.table_source import table_files
from swashplate.common.compiler import CORTEX_A8, HOST_LIBRARY, compile_c
from swashplate.common.errors import SwashplateError
from swashplate.pil.rows import arm_cost, run_on_host
from swashplate.plant.surrogates import synthetic
from swashplate.plant.surrogates.efficiency import fit_efficiency
from swashplate.plant.surrogates.grid_search import fit_setting
from swashplate.plant.surrogates.leakage import fit_leakage
from swashplate.plant.surrogates.samples import from_arrays, read_samples
from swashplate.workflow.models.surrogate_export import compare, export_surrogate

STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror")
BEARING = synthetic.leakage_samples(100)


@cache
def model(kind):
    if kind == "efficiency":
        return fit_efficiency(synthetic.efficiency_samples(), factorial=True)
    if kind == "circuit":
        pressure = np.linspace(0, 400, 40)
        return fit_leakage(from_arrays(["p"], ["a", "b"], pressure, np.column_stack([pressure**1.3, pressure / 90])))
    if kind in ("poly", "sigmoid", "linear"):
        sums = fit_setting("svr", {"kernel": kind, "degree": 3}, BEARING.points, BEARING.measured, ["none", "sqrt"])
        return model("gp").model_copy(update={"predictors": sums})
    return fit_leakage(BEARING, kind, [] if kind == "committee" else ["sqrt", "log"])


@cache
def code(kind):
    return standalone_code(kind, model(kind))


def inside(surrogate, count=2000):
    return np.random.default_rng(9).uniform(*surrogate.limits, (count, len(surrogate.inputs)))


@pytest.mark.parametrize("kind", ["efficiency", "circuit", "committee", "nn", "gp", "poly", "sigmoid", "linear"])
def test_the_c_follows_python_and_clamps_at_the_edges(kind):
    surrogate = model(kind)
    low, high = surrogate.limits
    points = inside(surrogate) * 1.3 - 0.15 * (low + high)
    expected = surrogate.predict(np.clip(points, low, high))
    errors = np.abs(run_on_host(code(kind).files, kind, points, len(surrogate.targets)) - expected)
    assert code(kind).form.startswith("lookup") == (kind in ("efficiency", "circuit"))
    assert (errors <= (code(kind).tolerances if "lookup" in code(kind).form else 1e-4 * surrogate.ceilings)).all()


@pytest.mark.parametrize("kind", ["efficiency", "committee", "gp"])
def test_arm_and_host_give_the_same_bounded_bits_for_any_input(kind):
    surrogate, files, outputs = model(kind), code(kind).files, len(model(kind).targets)
    wild = np.random.default_rng(0).choice(
        [np.nan, np.inf, -np.inf, 1e-42, -0.0, 3e38, 50], (60, len(surrogate.inputs))
    )
    cost = arm_cost(files, kind, np.vstack([inside(surrogate, 100), wild]), outputs)
    assert cost.same_bits_as_host
    assert cost.bytes <= 16_000
    results = run_on_host(files, kind, wild, outputs)
    assert ((results >= 0) & (results <= surrogate.ceilings * (1 + 1e-7))).all()
    assert np.array_equal(results, run_on_host(files, kind, np.where(np.isnan(wild), -np.inf, wild), outputs))


def test_a_steep_map_with_a_stalled_corner_fits_in_16_kb(shared_data):
    inputs = ["speed_rpm", "ratio_pct", "load_bar"]
    samples = read_samples(shared_data / "efficiency" / "synthetic_hst.csv", inputs, ["efficiency_pct"])
    surrogate = fit_efficiency(samples, factorial=True)
    files = standalone_code("hst", surrogate).files
    corner = np.random.default_rng(0).uniform([1000, 10, 280], [1200, 13, 340], (20000, 3))
    points = np.vstack([samples.points, corner])
    assert np.abs(run_on_host(files, "hst", points, 1) - surrogate.predict(points)).max() <= 0.25
    assert arm_cost(files, "hst", points[:10], 1).bytes <= 16_000


def test_a_map_that_stalls_in_an_unmeasured_corner_is_followed_along_its_crease():
    points = synthetic.efficiency_samples().points
    speed, ratio, load = (points / [2600, 100, 340]).T
    percent = 100 * (1 - 0.09 * load / (speed * ratio)) / (1.05 + 0.02 / (ratio * load))
    running = np.flatnonzero(percent > 15)[::7]
    surrogate = fit_efficiency(from_arrays(["rpm", "ratio", "bar"], ["eta"], points[running], percent[running]))
    _, (agreement,) = compare(surrogate, "s", standalone_code("s", surrogate))
    assert agreement.worst_difference <= 0.25
    assert surrogate.outside([1000, 12, 340])


def test_the_search_finds_a_worse_point_than_many_more_random_ones_do():
    surrogate = model("efficiency")
    coarse, fresh = standalone_code("coarse", surrogate, most_bytes=2000), inside(surrogate, 300_000)
    _, (agreement,) = compare(surrogate, "coarse", coarse)
    sampled = np.abs(run_on_host(coarse.files, "coarse", fresh, 1) - surrogate.predict(fresh)).max()
    assert agreement.tolerance < sampled <= agreement.worst_difference


def test_an_export_refines_a_table_that_is_worse_than_its_search_found(tmp_path, monkeypatch):
    def too_sure(surrogate, tolerances, room):
        return tabulate(surrogate, 2 * tolerances, room)

    monkeypatch.setattr("swashplate.codegen.surrogates.code.tabulate", too_sure)
    (agreement,) = export_surrogate(model("efficiency"), "eta", tmp_path, 1.0, 16_000).targets
    assert agreement.worst_difference <= agreement.tolerance == 1


def test_a_map_of_five_inputs_becomes_a_net():
    points = np.random.default_rng(0).uniform([1500, 40, 100, 30, 15], [2600, 100, 340, 70, 30], (60, 5))
    percent = synthetic.transmission_efficiency(points[:, :3]) - points[:, 3] / 20 - points[:, 4] / 10
    surrogate = fit_efficiency(from_arrays(["rpm", "ratio", "bar", "temp", "charge"], ["eta"], points, percent))
    fresh = inside(surrogate)
    assert (
        np.abs(run_on_host(standalone_code("five", surrogate).files, "five", fresh, 1) - surrogate.predict(fresh)).max()
        < 0.25
    )


@pytest.mark.parametrize("kind", ["committee", "nn"])
def test_onnx_runtime_agrees_with_python(kind):
    points = inside(model(kind)) * 1.1
    (result,) = onnxruntime.InferenceSession(code(kind).onnx).run(None, {"x": points.astype(np.float32)})
    assert result == pytest.approx(model(kind).predict(points), abs=1e-5)


def test_the_exponential():
    files = {**hand_written("kernels", "sp_surrogate.h", "sp_surrogate.c")}
    files["e.c"] = '#include "sp_surrogate.h"\nvoid e_eval(const float *x, float *y) { y[0] = sp_exp(x[0]); }\n'
    x = np.linspace(-80, 80, 100_001, dtype=np.float32).astype(float)[:, None]
    assert np.abs(run_on_host(files, "e", x, 1) / np.exp(x) - 1).max() < 3e-7


def test_exports_link_side_by_side_without_warnings_or_libraries():
    files = {name: text for kind in ("efficiency", "committee", "nn", "gp") for name, text in code(kind).files.items()}
    files |= standalone_code("sp_Odd", model("committee")).files
    with compile_c(files, (*HOST_LIBRARY, *STRICT, "-fno-stack-protector")).open("rb") as library:
        symbols = [each for each in ELFFile(library).get_section_by_name(".dynsym").iter_symbols() if each.name]
    own = {each.name for each in symbols if each["st_shndx"] != "SHN_UNDEF"}
    assert "sp_Odd_eval" in own
    assert not [name for name in own if not name.startswith(("efficiency_", "committee_", "nn_", "gp_", "sp_Odd_"))]
    assert {each.name for each in symbols if each["st_info"]["bind"] != "STB_WEAK"} - own <= {"memcpy"}
    headers = "".join(text for name, text in code("nn").files.items() if name.endswith(".h"))
    assert all(macro.upper().startswith("NN_") for macro in re.findall(r"#define (\w+)", headers))
    assert compile_c({**files, "main.c": "int main(void) { return 0; }\n"}, (*CORTEX_A8, *STRICT)).stat().st_size


def test_the_same_model_gives_the_same_bytes():
    again = fit_efficiency(synthetic.efficiency_samples(), factorial=True)
    assert standalone_code("efficiency", again).files == code("efficiency").files


def test_a_column_name_cannot_leave_its_comment():
    hostile = model("circuit").model_copy(update={"inputs": ["p */\n#error\n/* ??/"], "source": "*/ x"})
    assert run_on_host(standalone_code("q", hostile).files, "q", np.array([[90.0]]), 2)[0, 1] == pytest.approx(
        1, abs=0.02
    )


def test_a_column_name_is_not_taken_for_a_symbol():
    set_point = model("circuit").model_copy(update={"inputs": ["sp_bar"]})
    assert "x[0]: sp bar," in standalone_code("q", set_point).files["q.h"]


@pytest.mark.parametrize("name", ["", "2x", "a-b", "../a", "string", "Time"])
def test_names_that_c_cannot_take_are_refused(name):
    with pytest.raises(SwashplateError):
        standalone_code(name, model("circuit"))


@pytest.mark.parametrize("cells", [1, 5, 40, 700])
def test_a_table_finds_the_cell_however_its_knots_crowd(cells):
    random = np.random.default_rng(cells)
    knots = np.unique([0, LAST, *(LAST * random.beta(0.3, 0.3, cells - 1)).astype(int)])
    values = random.random((len(knots), 1))
    table = LookupTable(np.zeros(1), np.full(1, float(LAST)), [knots], values, 0 * values, 0.0)
    files = table_files("crowded", table) | {"crowded.h": ""}
    x = np.concatenate([np.arange(-2, LAST + 3), [-np.inf, np.inf]])
    found = run_on_host(files, "crowded", x[:, None], 1)[:, 0]
    np.testing.assert_allclose(found, np.interp(x, knots, values[:, 0]), atol=1e-4)
    assert arm_cost(files, "crowded", x[::-17, None], 1).same_bits_as_host
