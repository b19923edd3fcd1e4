import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import onnxruntime
import pytest

from swashplate.codegen.kernels.dense import DenseNet, Layer
from swashplate.codegen.kernels.nets import dense_files, net_files, net_onnx
from swashplate.common.files import write_atomically
from swashplate.controller.laws.network import Network, Scaling
from swashplate.pil.processors import M4F
from swashplate.pil.rows import arm_program, run_on_host, run_rows, same_bits, with_driver
from tests.tools import needing

WARNINGS = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror"]
A8 = ["-mcpu=cortex-a8", "-mfpu=neon", "-mfloat-abi=hard", "-ffp-contract=off"]
WITHOUT_NEON = [f"-mfpu=vfpv3-d16 {each}" for each in ("-marm -O3 -flto", "-mthumb -O0")]
TINY, HUGE = np.finfo(np.float32).tiny, np.finfo(np.float32).max
# Widths, activations and whether the inputs are centred. Between them they take every path of the emitter.
SHAPES = [
    ((2, 5, 2), "tanh linear", False),
    ((12, 16, 12, 2), "tanh tanh linear", False),
    ((6, 32, 32, 2), "tanh tanh linear", False),
    ((1, 3, 1), "relu linear", True),
    ((37, 18, 7, 35, 19), "relu tanh relu tanh", False),
    ((19, 9, 17, 1), "linear relu linear", True),
    ((5, 21, 3), "tanh linear", True),
    ((3, 2), "linear", False),
    ((7, 37, 18, 9, 35, 3), "elu clip softplus leaky_relu tanh", True),
    ((3, 5, 27, 14, 2), "leaky_relu softplus elu clip", False),
]
PARAMETER_RANGES = {"leaky_relu": [(-0.5, 1.2)], "elu": [(0.1, 1.7)], "clip": [(-1.5, 0), (0, 1.5)]}


def random_net(widths, activations, centred):
    random = np.random.default_rng(widths)
    layers = [
        Layer(
            random.normal(size=(units, inputs)) / np.sqrt(inputs),
            random.normal(size=units),
            activation,
            tuple(random.uniform(*ends, units) for ends in PARAMETER_RANGES.get(activation, [])),
        )
        for (inputs, units), activation in zip(pairwise(widths), activations.split(), strict=True)
    ]
    return DenseNet(layers, random.normal(size=widths[0]) if centred else None)


def files_of(net):
    return dense_files("net", net, [], [])


def on_every_target(net, rows):
    """The replies, which must have the same bits on this computer, NEON and the Cortex-M4F, and NEON's counts."""
    files, sizes = files_of(net), (net.widths[0], net.widths[-1])
    on_host = run_on_host(files, "net", rows, sizes[1])
    on_neon, counts = run_rows(arm_program(files, "net", *sizes), "net_eval", rows)
    on_m4f, _ = run_rows(arm_program(files, "net", *sizes, M4F), "net_eval", rows)
    assert same_bits(on_host, on_neon) and same_bits(on_host, on_m4f)
    return on_host, counts


def awkward_rows(count, inputs):
    """Ordinary numbers, with any size of float and the special ones strewn among them."""
    random = np.random.default_rng(0)
    special = random.choice([0.0, -0.0, 1e-42, -1e-39, TINY, HUGE, -HUGE, np.inf, -np.inf, np.nan], (count, inputs))
    any_size = random.choice([-1, 1], (count, inputs)) * 10 ** random.uniform(-45, 38.5, (count, inputs))
    kinds = random.choice(3, (count, inputs), p=[1 - 0.8 / inputs, 0.4 / inputs, 0.4 / inputs])
    return np.choose(kinds, [3 * random.normal(size=(count, inputs)), special, any_size])


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_target_gives_the_same_bits_and_the_right_answer(shape):
    net = random_net(*shape)
    ordinary = np.random.default_rng(1).normal(size=(500, net.widths[0]))
    replies, counts = on_every_target(net, np.vstack([ordinary, awkward_rows(3000, net.widths[0])]))
    np.testing.assert_allclose(replies[:500], net(ordinary), atol=5e-6, rtol=0)
    assert not counts.scalar_float.any() and np.ptp(counts.instructions) == 0


@pytest.mark.parametrize("activation", ["linear", "tanh", "relu"])
def test_the_same_bits_where_products_underflow(activation):
    """Also those that would round up to the smallest normal float, which NEON flushes and other processors keep."""
    weights = np.append(np.random.default_rng(2).uniform(-1, 1, 15), 1 - 2**-24).astype(np.float32).astype(float)
    edges = (TINY / weights).astype(np.float32)
    rows = np.concatenate([(edges.view(np.int32) + step).view(np.float32) for step in range(-3, 4)])[:, None]
    exact = np.abs(rows * weights)
    assert ((exact < TINY) & (exact.astype(np.float32) == TINY)).any()
    on_every_target(DenseNet([Layer(weights[:, None], np.zeros(16), activation)]), np.vstack([rows, -rows]))


@pytest.mark.parametrize("activation", ["linear", "tanh", "relu", "leaky_relu", "elu", "softplus", "clip"])
@pytest.mark.parametrize("least_weight", [1e-2, 1e-25])
def test_the_same_bits_where_sums_underflow(activation, least_weight):
    """With no bias to hide them, and on both sides of the size from which the plain C does not flush."""
    random, net = np.random.default_rng(4), random_net((3, 6, 2), f"{activation} linear", False)

    def of_any_size(least, most, shape):
        return random.choice([-1, 1], shape) * np.geomspace(least, most, 40)[random.integers(40, size=shape)]

    layers = [replace(each, bias=0 * each.bias) for each in net.layers]
    layers[0] = replace(layers[0], matrix=of_any_size(least_weight, 1, (6, 3)))
    rows = of_any_size(1e-40, 1e-28 / least_weight, (6000, 1)) * random.normal(size=(6000, 3))
    replies, _ = on_every_target(DenseNet(layers), rows)
    assert ((replies == 0) | (np.abs(replies) >= TINY)).all()


def test_tanh_has_the_same_bits_for_every_reciprocal_estimate_and_around_its_limit():
    around_the_limit = (np.float32([7.6]).view(np.int32) + np.arange(-9, 10, dtype=np.int32)).view(np.float32)
    x = np.concatenate([np.linspace(0, 8, 20_000), around_the_limit])[:, None]
    on_every_target(DenseNet([Layer(np.ones((1, 1)), np.zeros(1), "tanh")]), np.vstack([x, -x]))


def test_the_callers_float_mode_is_left_as_it_was():
    caller = """void net_eval(const float *x, float *y);
    void caller_eval(const float *x, float *y) { net_eval(x, y); y[1] = 0.5f * *(const volatile float *)x; }"""
    files = files_of(random_net((1, 3, 1), "tanh linear", False)) | {"caller.c": caller}
    replies, _ = run_rows(arm_program(files, "caller", 1, 2, M4F), "net_eval", np.array([[TINY]]))
    assert replies[0, 1] == TINY / 2


def test_tanh_is_within_a_millionth():
    every_61st_float = np.arange(*np.array([1e-4, 12], np.float32).view(np.int32), 61, np.int32).view(np.float32)
    x = np.concatenate([every_61st_float, -every_61st_float[::50], [0, 1e-30, 1e30, np.inf, -np.inf]])[:, None]
    y = run_on_host(files_of(DenseNet([Layer(np.ones((1, 1)), np.zeros(1), "tanh")])), "net", x, 1)
    assert np.abs(y - np.tanh(x)).max() <= 1e-6


@pytest.mark.parametrize(("activation", "parameters"), [("softplus", ()), ("elu", (np.ones(1),))])
def test_exponential_activations_keep_their_digits_and_their_bits_at_any_size(activation, parameters):
    net = DenseNet([Layer(np.ones((1, 1)), np.zeros(1), activation, parameters)])
    sizes = np.arange(*np.array([1e-9, 200], np.float32).view(np.int32), 997, np.int32).view(np.float32)
    x = np.concatenate([sizes, -sizes, [0, HUGE, -HUGE, np.inf, -np.inf]])[:, None]
    np.testing.assert_allclose(run_on_host(files_of(net), "net", x, 1), net(x), rtol=1e-6, atol=1e-36)
    on_every_target(net, np.vstack([x[::300], awkward_rows(1000, 1)]))


def test_an_infinite_input_saturates_and_a_nan_comes_through():
    net, rows = random_net((2, 5, 2), "tanh linear", False), np.array([[np.inf, 1], [0, -np.inf], [np.nan, 0]])
    np.testing.assert_allclose(on_every_target(net, rows)[0], net(rows), atol=5e-6)


def test_onnxruntime_and_the_c_agree_with_the_network():
    random = np.random.default_rng(3)
    inputs, outputs = (Scaling(random.normal(size=n) * 100, random.uniform(20, 200, n)) for n in (12, 2))
    network, names = Network.random([16, 12], inputs, outputs, random), ([f"x{i}" for i in range(12)], ["a", "b"])
    rows = inputs.centre + inputs.spread * random.normal(size=(1000, 12))
    (by_onnx,) = onnxruntime.InferenceSession(net_onnx("net", network, *names)).run(None, {"x": np.float32(rows)})
    for result in (by_onnx, run_on_host(net_files("net", network, *names), "net", rows, 2)):
        assert np.abs((result - network(rows)) / outputs.spread).max() < 5e-6


def built(folder, files, command):
    for name, text in files.items():
        write_atomically(folder / name, text)
    subprocess.run([*command, *(name for name in files if name.endswith(".c"))], cwd=folder, check=True)
    return folder / "a.out"


@pytest.mark.parametrize("flags", ["-marm -O2", "-mthumb -O2", "-mthumb -O0", "-O2 -DSP_PORTABLE", *WITHOUT_NEON])
@pytest.mark.needs("arm-linux-gnueabihf-gcc", "qemu-arm")
@pytest.mark.parametrize("shape", [SHAPES[4], SHAPES[8]], ids=str)
def test_gcc_and_qemu_give_the_same_bits(shape, flags, tmp_path):
    net, (inputs, *_, outputs) = random_net(*shape), shape[0]
    rows = awkward_rows(300, inputs)
    command = ["arm-linux-gnueabihf-gcc", *WARNINGS, *A8, *flags.split(), "-static"]
    program = built(tmp_path, with_driver(files_of(net), "net", inputs, outputs), command)
    run = subprocess.run(
        ["qemu-arm", "-cpu", "cortex-a8", program], input=np.float32(rows).tobytes(), capture_output=True
    )
    replies = np.frombuffer(run.stdout, np.float32).astype(float)
    assert same_bits(replies, run_on_host(files_of(net), "net", rows, outputs))


@pytest.mark.parametrize(
    "command",
    [
        needing("arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -mthumb"),
        needing(f"clang --target=arm-linux-gnueabihf {' '.join(A8)} -mthumb"),
        needing("clang"),
    ],
)
def test_other_compilers_have_no_warning(command, tmp_path):
    built(tmp_path, files_of(random_net(*SHAPES[8])), [*command.split(), *WARNINGS, "-O2", "-c"])
    assert (tmp_path / "net.o").stat().st_size > 0
