import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from typer.testing import CliRunner

from swashplate import SwashplateError
from swashplate.codegen.onnx.graph import read_onnx
from swashplate.codegen.onnx.operators import ARITHMETIC
from swashplate.pil.rows import run_on_host
from swashplate.workflow.cli.app import app
from swashplate.workflow.models.onnx_export import export_onnx

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters', and scikit-learn's about short training
node = helper.make_node
RANDOM = np.random.default_rng(0)
# As a machine's signals are: far from zero, and of very different sizes.
CENTRE, SPREAD = np.array([1e5, 1500, -0.002]), np.array([3, 400, 0.001])
ROWS = np.float32(CENTRE + SPREAD * RANDOM.normal(size=(200, 3))).astype(float)


def exported(path, rows, name="net"):
    """What the written C gives for these rows."""
    result = export_onnx(path, name, path.parent / "c")
    assert result.arm.same_bits_as_host and result.arm.scalar_float_instructions == 0
    files = {file: (path.parent / "c" / file).read_text() for file in result.files}
    return run_on_host(files, name, rows, len(result.outputs))


def saved(folder, nodes, shape=("rows", 3), port="x", kind=TensorProto.FLOAT, **constants):
    stored = [
        numpy_helper.from_array(np.asarray(each, helper.tensor_dtype_to_np_dtype(kind)), name)
        for name, each in constants.items()
    ]
    ports = [[helper.make_tensor_value_info(*each)] for each in ((port, kind, shape), ("y", kind, [None, None]))]
    graph = helper.make_graph(nodes, "net", *ports, stored)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "net.onnx")
    return folder / "net.onnx"


@pytest.mark.parametrize(("dynamo", "open_batch"), [(True, False), (False, False), (False, True)])
def test_pytorch(dynamo, open_batch, tmp_path):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(0)

    class Scaled(nn.Module):
        def __init__(self):
            super().__init__()
            first = nn.Linear(3, 40), nn.BatchNorm1d(40), nn.ReLU(), nn.Dropout()
            self.body = nn.Sequential(*first, nn.Linear(40, 9, bias=False), nn.Tanh(), nn.Linear(9, 3), nn.Sigmoid())

        def forward(self, x):
            scaled = (x.view(x.size(0), -1) - torch.tensor(np.float32(CENTRE))) / torch.tensor(np.float32(SPREAD))
            return 5 - 100 * self.body(scaled)

    model, rows = Scaled(), torch.tensor(np.float32(ROWS))
    model(rows)  # so that the normalisation has statistics
    axes = {"input_names": ["x"], "dynamic_axes": {"x": {0: "rows"}}} if open_batch else {}
    torch.onnx.export(model.eval(), (rows[:7],), tmp_path / "net.onnx", dynamo=dynamo, **axes)
    assert (tmp_path / "net.onnx.data").exists() == dynamo
    np.testing.assert_allclose(exported(tmp_path / "net.onnx", ROWS), model(rows).detach(), atol=2e-4)


@pytest.mark.parametrize(
    ("scaler", "activation", "targets"), [("Standard", "tanh", 2), ("MinMax", "relu", 1), ("Robust", "logistic", 3)]
)
def test_scikit_learn(scaler, activation, targets, tmp_path):
    from sklearn import neural_network, pipeline, preprocessing

    rows = ROWS - [1e5, 0, 0]
    net = neural_network.MLPRegressor(hidden_layer_sizes=(20, 7), activation=activation, max_iter=20, random_state=0)
    model = pipeline.make_pipeline(getattr(preprocessing, f"{scaler}Scaler")(), net)
    model.fit(rows, np.sin(rows[:, :targets]).squeeze())
    converted = pytest.importorskip("skl2onnx").to_onnx(model, np.float32(rows[:1]))
    onnx.save(converted, tmp_path / "net.onnx")
    np.testing.assert_allclose(exported(tmp_path / "net.onnx", rows), model.predict(rows).reshape(200, -1), atol=1e-5)


def test_a_column_vector_in_double_precision(tmp_path):
    w, b, v = RANDOM.normal(size=(3, 5)), RANDOM.normal(size=(5, 1)), RANDOM.normal(size=(2, 5))
    nodes = [
        node("Gemm", ["w", "x", "b"], ["sums"], transA=1, alpha=0.5, beta=2.0),
        node("Tanh", ["sums"], ["hidden"]),
        node("MatMul", ["v", "hidden"], ["last"]),
        node("Neg", ["last"], ["minus"]),
        node("Relu", ["minus"], ["y"]),
    ]
    path, rows = saved(tmp_path, nodes, (3, 1), kind=TensorProto.DOUBLE, w=w, b=b, v=v), RANDOM.normal(size=(50, 3))
    np.testing.assert_allclose(exported(path, rows), np.maximum(-np.tanh(rows @ w / 2 + 2 * b.T) @ v.T, 0), atol=5e-6)


def test_names_stay_text_and_the_command_prints_json(tmp_path):
    name = "*/ oops; /*\n#error ??/"
    path = saved(tmp_path, [node("Tanh", [name], ["y"])], port=name)
    command = ["export", path, "--name", "sp_net", "--out", tmp_path / "my c", "--json"]
    run = subprocess.run(
        [sys.executable, "-c", "from swashplate.workflow.cli.app import main; main()", *command], capture_output=True
    )
    assert json.loads(run.stdout)["form"] == "3-3 net (tanh)"
    header = (tmp_path / "my c" / "sp_net.h").read_text()
    assert "void sp_net_eval(" in header and "#error" not in header and "oops;" not in header


def test_our_own_net_is_exported_beside_its_file_which_stays(quick, tmp_path):
    network, path = quick.designs.laws["ann"].network, tmp_path / "ann.onnx"
    path.write_bytes((quick.folder.path / "controllers" / "ann.onnx").read_bytes())
    assert export_onnx(path, "ann", tmp_path).form.startswith("-".join(map(str, network.widths)))
    export_onnx(saved(tmp_path, [node("Tanh", ["x"], ["y"])]), "ann", tmp_path)
    assert path.exists()


@pytest.mark.parametrize(
    ("nodes", "constants", "message"),
    [
        ([node("Softmax", ["x"], ["a"]), node("Erf", ["a"], ["y"])], {}, "it uses Erf, Softmax, which cannot"),
        ([node("Tanh", ["x"], ["a"]), node("Add", ["a", "x"], ["y"], "skip")], {}, "Add node 'skip'.*skip or a gate"),
        ([node("MatMul", ["x", "w"], ["y"])], {"w": np.ones((4, 2))}, "MatMul node 'y'.*mismatch"),
        ([node("Div", ["x", "w"], ["y"])], {"w": [1, 0, 1]}, "not a number"),
        ([node("MatMul", ["x", "w"], ["y"])], {"w": np.ones((3, 1025))}, "1,025 values"),
        (
            [node("MatMul", ["x", "w"], ["a"]), *[node("Relu", [a], [b]) for a, b in ("ab", "by")]],
            {"w": np.ones((3, 600))},
            "limit is 250,000",
        ),
        ([node("Cast", ["x"], ["y"], to=TensorProto.INT32)], {}, "converts to INT32"),
        ([node("Identity", ["w"], ["y"])], {"w": [[1.0]]}, "does not depend on its input"),
        ([node("Tanh", ["missing"], ["y"])], {}, "not a whole ONNX model"),
    ],
)
def test_what_is_not_a_dense_net_is_refused_with_the_cause(nodes, constants, message, tmp_path):
    with pytest.raises(SwashplateError, match=f"net.onnx: .*{message}"):
        read_onnx(saved(tmp_path, nodes, **constants))


def test_a_damaged_file_and_a_missing_side_file_are_refused(tmp_path):
    path = saved(tmp_path, [node("MatMul", ["x", "w"], ["y"])], w=np.ones((3, 200)))
    whole = path.read_bytes()
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="side.bin")
    (tmp_path / "side.bin").unlink()
    for content, message in ((path.read_bytes(), "side.bin"), (whole[:100], "whole ONNX"), (b"", "whole ONNX")):
        path.write_bytes(content)
        with pytest.raises(SwashplateError, match=message):
            read_onnx(path)


def test_nothing_is_written_beyond_a_stated_tolerance(tmp_path):
    with pytest.raises(SwashplateError, match=r"differs from onnxruntime.*more than 1e-09"):
        export_onnx(saved(tmp_path, [node("Tanh", ["x"], ["y"])], (2, 3)), "net", tmp_path / "c", tolerance=1e-9)
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("tolerance", [None, 1e30])
def test_no_tolerance_lets_a_misread_graph_through(tolerance, tmp_path, monkeypatch):
    monkeypatch.setitem(ARITHMETIC, "Elu", lambda _, x: x.activated("elu", np.array(1.0)))
    path = saved(tmp_path, [node("Elu", ["x"], ["y"], alpha=0.99)])
    with pytest.raises(SwashplateError, match="beyond ordinary rounding") as error:
        export_onnx(path, "net", tmp_path / "c", tolerance)
    assert "--tolerance" not in str(error.value) and not (tmp_path / "c").exists()


def test_a_tolerance_accepts_rounding_up_to_a_point(tmp_path):
    nodes = [node("Mul", ["x", "gain"], ["a"]), node("Add", ["a", "offset"], ["b"]), node("Tanh", ["b"], ["y"])]
    path = saved(tmp_path, nodes, gain=0.3, offset=-3e4)
    with pytest.raises(SwashplateError, match=r"cause is rounding.*--tolerance"):
        export_onnx(path, "net", tmp_path / "c")
    assert 1e-4 < export_onnx(path, "net", tmp_path / "c", 0.01).outputs[0].worst_difference < 0.01
    with pytest.raises(SwashplateError, match="beyond ordinary rounding"):
        export_onnx(saved(tmp_path, nodes, gain=0.3, offset=-3e6), "net", tmp_path / "c", 1e30)


@pytest.mark.parametrize("scale", [1, 100])
def test_a_rare_alarm_is_judged_by_the_sigmoids_full_scale(scale, tmp_path):
    nodes = [node("Tanh", ["x"], ["a"]), node("Gemm", ["a", "w", "b"], ["z"]), node("Sigmoid", ["z"], ["p"])]
    path = saved(tmp_path, [*nodes, node("Mul", ["p", "k"], ["y"])], w=np.full((3, 1), 0.3), b=[-12], k=scale)
    result = export_onnx(path, "net", tmp_path / "c")
    assert result.outputs[0].tolerance == pytest.approx(1e-6 * scale)
    assert "Few of its digits" in result.warnings[0]


def test_names_that_differ_only_in_case(tmp_path):
    export_onnx(saved(tmp_path, [node("Tanh", ["x"], ["y"])]), "brake", tmp_path / "c")
    before = {path: path.read_bytes() for path in (tmp_path / "c").iterdir()}
    for name in ("Brake", "brake_Dense"):
        with pytest.raises(SwashplateError, match="differ only in case"):
            export_onnx(tmp_path / "net.onnx", name, tmp_path / "c")
    assert {path: path.read_bytes() for path in (tmp_path / "c").iterdir()} == before

    other = export_onnx(tmp_path / "net.onnx", "Brake", tmp_path / "other").files
    files = {path.name: text.decode() for path, text in before.items()}
    files |= {f"other/{file}": (tmp_path / "other" / file).read_text() for file in other}
    files["both.c"] = """#include "brake.h"
        #include "other/Brake.h"
        void both_eval(const float *x, float *y) { brake_eval(x, y); Brake_eval(x, y + BRAKE_OUTPUTS); }"""
    np.testing.assert_allclose(run_on_host(files, "both", np.ones((1, 3)), 6), np.tanh(1), atol=1e-6)


def test_the_command_chooses_an_output(tmp_path):
    model = onnx.load(saved(tmp_path, [node("Tanh", ["x"], ["y"]), node("Relu", ["x"], ["value"])]))
    model.graph.output.append(helper.make_tensor_value_info("value", TensorProto.FLOAT, [None, 3]))
    onnx.save(model, tmp_path / "net.onnx")
    options = ["--name=net", f"--out={tmp_path / 'c'}", "--output=value", "--json"]
    result = json.loads(CliRunner().invoke(app, ["export", str(tmp_path / "net.onnx"), *options]).stdout)
    assert (result["form"], result["outputs"][0]["output"]) == ("3-3 net (relu)", "value[0]")
    assert "outputs of a .onnx file" in str(CliRunner().invoke(app, ["export", "map.json", *options]).exception)


@pytest.mark.parametrize("dynamo", [True, False])
def test_pytorchs_other_activations_and_shapes(dynamo, tmp_path):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(0)

    class Policy(nn.Module):
        def __init__(self):
            super().__init__()
            activations = nn.ELU(0.7), nn.LeakyReLU(0.2), nn.Softplus(2.5), nn.ReLU6(), nn.PReLU(6), nn.SELU()
            self.first = nn.Linear(3, 6)
            self.body = nn.Sequential(*(part for each in activations for part in (each, nn.Linear(6, 6))))

        def forward(self, x):
            mean, log_spread = self.body(self.first(x.view(x.size(0), x.size(1) * 2 // 2))).chunk(2, dim=1)
            action = torch.distributions.Normal(mean, log_spread.exp(), validate_args=False).mean
            return action.clamp(-torch.ones(3), torch.tensor([0.1, 0.2, 0.3]))

    model, rows = Policy().eval(), 30 * torch.randn(200, 3)
    torch.onnx.export(model, (rows[:3],), tmp_path / "net.onnx", dynamo=dynamo)
    np.testing.assert_allclose(exported(tmp_path / "net.onnx", rows.numpy()), model(rows).detach(), atol=1e-5)
