import shutil
from pathlib import Path

import psutil
import pytest

from swashplate import Chain, SwashplateError
from swashplate.common.compiler import CORTEX_A8, compile_c
from swashplate.pil.board import emulated_board
from swashplate.pil.link import greeted

WITHOUT_A_DRIVE_FUNCTION = Path(__file__).parents[1] / "released/format-1-tractor.tar.gz"


@pytest.mark.parametrize("run", [Chain.sil, Chain.pil])
def test_the_operators_controls_need_a_drive_function(run, tmp_path, monkeypatch):
    shutil.unpack_archive(WITHOUT_A_DRIVE_FUNCTION, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SwashplateError, match="no drive function"):
        run(Chain(release="build/tractor"), "pi", "operator:0")


def test_firmware_that_crashes_on_the_emulator_is_an_error_with_its_cause():
    crashing = compile_c({"main.c": "int main(void) { return *(volatile int *)8; }\n"}, CORTEX_A8)
    with emulated_board(crashing, "main") as board, pytest.raises(SwashplateError, match="Invalid memory read"):
        greeted(board, "any", timeout_s=60)


def test_firmware_that_hangs_on_the_emulator_is_given_up_and_ended():
    hanging = compile_c({"main.c": "int main(void) { for (;;) {} }\n"}, CORTEX_A8)
    with emulated_board(hanging, "main") as board, pytest.raises(SwashplateError, match="is silent"):
        greeted(board, "any", timeout_s=0.3)
    assert not [each for each in psutil.Process().children() if "swashplate.pil.emulator" in each.cmdline()]
