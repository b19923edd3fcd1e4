"""A short seeded run, or a fresh one of SWASHPLATE_FUZZ_SECONDS, as `make fuzz` asks for."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from swashplate.codegen.ecu import files
from tests.ecu.bench import Senders
from tests.sanitized import SANITIZE
from tests.tools import SANITIZERS

SECONDS = os.environ.get("SWASHPLATE_FUZZ_SECONDS")


def steps(*rows):
    return b"".join(bytes(row).ljust(10, b"\0") for row in rows)


def seeds(node):
    """Sessions that get somewhere, for the fuzzer to vary."""
    senders = Senders(files.dbc(node))
    senders.values["service_switch"] = 1

    def cab():
        return [(8, place, *senders.frame(each).data) for place, each in enumerate(senders.messages)]

    ready = [*cab(), (15, 150), (1, 0, 0xFF)]
    lists = [(0xD6,), (0xD5, 0, 2), (0xD4, 0, 0, 0, 2), (0xD3, 0, 0, 0, 0, 2), (0xE2,), (0xE1, 255, 4, 0, 0, 0x20)]
    lists += [(0xE0, 0, 0, 0, 0, 0, 1), (0xDE, 2), (0xDD, 1), (0xDF,), (0xDA,), (0xD9,), (0xD7,)]
    pages = [(0xF6, 0, 0, 0, 8, 0x10), (0xF0, 4, 0, 0, 0x48, 0x42), (0xF9, 1), (0xF3, 0, 0, 0, 4), (0xF5, 4), (0xFA, 1)]
    pages += [(0xEB, 3, 0, 1), (0xEA, 1), (0xE4, 0, 1), (0xF4, 4, 0, 0, 0, 0x30), (0xFD,), (0xFE,)]
    for commands in (lists, pages):
        yield steps(*ready, *((1, 0, *each) for each in commands), (15, 20), (1, 0, 0xE3), (12, 9))
    asked = [(6, to, low, 0xFE) for low in (0xCD, 0xCB, 0xCC, 0xD3) for to in (0, 1)]
    yield steps((15, 150), *asked[:2], (6, 2, 17, 3, 1, 0, 0, 0xCD, 0xFE), (15, 150), *asked[2:], (6, 3))
    senders.values |= {"forward": 1, "drive_pedal_pct": 50, "drive_pedal_check_pct": 50}
    yield steps(*ready, *cab(), (15, 250), (6, 3), (15, 250))


@pytest.mark.needs(SANITIZERS)
def test_fuzzing_the_node_finds_nothing(node, tmp_path):
    sources = files.node_c(node)
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    own = [name for name in sources if name.endswith(".c") and name not in node.library.files]
    common = ["clang", "-std=c99", "-O0", "-g", "-ffp-contract=off", "-I."]
    # The drive function has a fuzz target of its own, and here is only linked.
    drive = files.for_lock_step(node)
    target = Path(__file__).with_name("fuzz_node.c")
    command = [*common, *SANITIZE, "-fsanitize=fuzzer", target, *own, drive, "-o", "fuzzer"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(seeds(node)):
        (tmp_path / "corpus" / str(number)).write_bytes(seed)

    effort = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=600"]
    command = ["./fuzzer", "corpus", *effort, "-max_len=600", "-timeout=60"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stderr[-6000:]
    first, *_, last = map(int, re.findall(r" cov: (\d+)", result.stderr))
    print(f"\nnode: {result.stderr.splitlines()[-1]}, reaching {last} edges")
    assert last > first, "the input never reached any more of the code"
