"""The same nets by other tools, in every form that each offers. Each variant is C that defines `net_eval`."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import casadi as ca
import numpy as np

from swashplate.codegen.kernels.nets import net_onnx
from swashplate.common.compiler import Sources
from swashplate.pil.processors import Processor

from .measurement import Measurement, render
from .nets import NetCase
from .peer_builds import best, measure_builds, run

PLAIN_C = "plain C"
_AGREEMENT = 1e-4
Variants = dict[str, Sources]


def _calling(header: str, statements: str) -> dict[str, str]:
    """The peer's code is included, so that the compiler can inline it."""
    function = f"void net_eval(const float *x, float *y) {{ {statements} }}"
    return {"net.c": f'#include <string.h>\n#include "{header}"\n{function}\n'}


def _emlearn(case: NetCase, peers: Path, folder: Path) -> Variants:
    (folder / "net.json").write_text(json.dumps([[each.tolist() for each in layer] for layer in case.network.layers()]))
    run([str(peers / "bin/python"), "-P", str(Path(__file__).with_name("emlearn_net.py"))], folder)
    headers = {path.name: path.read_text() for path in folder.glob("*.h")}
    inputs, *_, outputs = case.widths
    # Its other form, "inline", is not offered for regression.
    return {"loadable": headers | _calling("peer.h", f"peer_regress(x, {inputs}, y, {outputs});")}


def _emx(case: NetCase, peers: Path, folder: Path) -> Variants:
    (folder / "net.onnx").write_bytes(net_onnx("net", case.network, ["x"] * case.widths[0], ["y"] * case.widths[-1]))
    options = [
        "--model-name",
        "peer",
        "--input-dim",
        "rows=1",
        "--restrict-arrays",
        "--fp32-accumulation-strategy",
        "simple",
    ]
    run([str(peers / "bin/emx-onnx-cgen"), "compile", *options, "net.onnx", "peer.c"], folder)
    return {
        "float sums": {"peer.h": (folder / "peer.c").read_text()} | _calling("peer.h", "peer((void *)x, (void *)y);")
    }


def _casadi(case: NetCase, _peers: Path, _folder: Path) -> Variants:
    """Patched to single precision, which it does not offer for functions and constants."""
    variants: Variants = {}
    for kind in (ca.SX, ca.MX):
        value = x = kind.sym("x", case.widths[0])
        for index, (matrix, bias) in enumerate(case.network.layers()):
            value = ca.DM(matrix) @ (ca.tanh(value) if index else value) + bias
        function = ca.Function("peer", [x], [value])
        generator = ca.CodeGenerator("peer", {"casadi_real": "float", "casadi_int": "int"})
        generator.add(function)
        code = re.sub(r"(\d\.\d+e[+-]\d+)", r"\1f", generator.dump()).replace("tanh(", "tanhf(")
        call = (
            f"const float *arg[{function.sz_arg()}]; float *res[{function.sz_res()}]; int iw[{function.sz_iw() + 1}]; "
            f"float w[{function.sz_w() + 1}]; arg[0] = x; res[0] = y; peer(arg, res, iw, w, 0);"
        )
        variants[kind.__name__] = {"peer.h": code} | _calling("peer.h", call)
    return variants


def _plain(case: NetCase, _peers: Path, _folder: Path) -> Variants:
    layers = case.network.layers()
    spare = [0, *(-width % 4 for width in case.widths[1:-1]), 0]
    padded = [
        (np.pad(matrix, ((0, units), (0, inputs))), np.pad(bias, (0, units)))
        for (matrix, bias), inputs, units in zip(layers, spare, spare[1:], strict=False)
    ]
    return {
        f"weights by {order}{note}": {"net.c": render("plain_net.c", layers=each, transposed=order == "input")}
        for order in ("unit", "input")
        for note, each in [("", layers), *[(", padded", padded)] * any(spare)]
    }


_PEERS: dict[str, Callable[[NetCase, Path, Path], Variants]] = {
    PLAIN_C: _plain,
    "emx-onnx-cgen": _emx,
    "CasADi": _casadi,
    "emlearn": _emlearn,
}


def measure_net_peers(case: NetCase, processor: Processor, peers: Path) -> dict[str, Measurement]:
    results = {}
    for peer, write in _PEERS.items():
        with tempfile.TemporaryDirectory() as folder:
            variants = write(case, peers, Path(folder))
        tried = (
            measurement
            for variant, files in variants.items()
            for measurement in measure_builds(
                processor, variant, files, "net", "net_eval", case.rows, case.widths[-1], case.error
            )
        )
        results[peer] = best(peer, tried, _AGREEMENT)
    return results
