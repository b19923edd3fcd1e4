"""The static figures against binutils, and against the stack that a run really touches."""

import struct
import subprocess

import pytest

from swashplate.codegen.controllers.library import c_name
from swashplate.common.compiler import compile_c
from swashplate.common.errors import SwashplateError
from swashplate.controller.designs import CONTROLLERS
from swashplate.pil.board import run_on_emulator
from swashplate.pil.processors import A8, M4F
from swashplate.pil.replay import Recorder
from swashplate.plant.signals import Command, Measurement, layout

# Paints the stack before each step, and writes the state's size and the deepest byte that was changed.
PAINTER = """
#include <unistd.h>
#include "board/quick_catalog.h"

int main(void)
{
    static const uint32_t sizes[] = {SIZES};
    static quick_any_controller controller;
    uint32_t number;
    quick_any_input input;
    quick_any_output output;

    read(0, &number, sizeof number);
    uint32_t result[] = {sizes[number], 0};
    read(0, &input, sizeof input);
    read(0, &output, sizeof output);
    quick_catalog[number].start(&controller, &input.measurement, &output.command);
    while (read(0, &input, sizeof input) > 0) {
        volatile uint32_t *top;

        __asm__ volatile("mov %0, sp" : "=r"(top));
        for (int i = 1; i <= 4096; i++) {
            top[-i] = 0xA5C35A3Cu;
        }
        quick_catalog[number].step(&controller, &input, &output);
        for (uint32_t i = 1; i <= 4096; i++) {
            result[1] = ((*(top - i) != 0xA5C35A3Cu) && (4 * i > result[1])) ? 4 * i : result[1];
        }
    }
    return write(1, result, sizeof result) < 0;
}
"""
C_LIBRARY_STACK = 32  # memset and memcpy, which the report leaves out
on_each_processor = pytest.mark.parametrize("processor", [A8, M4F], ids=lambda each: each.name)


def usage_of(chain, controller, processor):
    footprint = chain.footprint if processor is A8 else chain.footprint.cortex_m4f
    return next(each for each in footprint.controllers if each.name == controller)


@on_each_processor
@pytest.mark.parametrize("controller", CONTROLLERS)
def test_the_stack_bound_holds_and_is_not_far_off(quick, controller, processor):
    usage = usage_of(quick, controller, processor)
    trace = quick.sil(controller).trace
    samples = [struct.pack(layout(Measurement), *each) for each in trace.measurements]
    start = [
        struct.pack("<I", CONTROLLERS.index(controller)),
        samples[0],
        struct.pack(layout(Command), *trace.commands()[0]),
    ]
    main = PAINTER.replace("SIZES", ", ".join(f"sizeof(quick_{c_name(each)})" for each in CONTROLLERS))
    built = processor.program({**Recorder(quick.library, controller).files, "board/main.c": main}, "-DQUICK_SIMULATION")
    result, _ = run_on_emulator(built, quick.library.step_function(controller), b"".join([*start, *samples]))
    state, touched = struct.unpack("<II", result)
    assert touched - C_LIBRARY_STACK <= usage.stack_bytes <= 2 * touched
    assert state <= usage.ram_bytes <= state + sum(module.ram_bytes for module in quick.footprint.modules)


@pytest.mark.needs("arm-linux-gnueabihf-gcc")
@on_each_processor
@pytest.mark.parametrize("controller", CONTROLLERS)
def test_flash_is_what_the_gnu_linker_keeps(quick, controller, processor, tmp_path):
    files = {name: text for name, text in quick.library.files.items() if not name.startswith("board/")}
    headers = {name: text for name, text in files.items() if name.endswith(".h")}
    flags = (*processor.flags, "-c", "-ffunction-sections", "-fdata-sections", "-fstack-size-section")
    objects = [compile_c(headers | {name: text}, flags) for name, text in files.items() if name.endswith(".c")]
    entries = [f"--undefined=quick_{c_name(controller)}_{entry}" for entry in ("init", "step")]
    subprocess.run(["arm-linux-gnueabihf-ld", "-r", "--gc-sections", *entries, *objects], cwd=tmp_path, check=True)
    listing = subprocess.check_output(["arm-linux-gnueabihf-size", "-A", tmp_path / "a.out"], text=True).splitlines()
    kept = sum(int(line.split()[1]) for line in listing if line.startswith((".text", ".rodata", ".data")))
    usage = usage_of(quick, controller, processor)
    assert usage.flash_bytes == pytest.approx(kept, rel=0.01)


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_the_worst_step_is_at_least_that_of_pil_and_longer_without_neon(quick, controller):
    on_a8, on_m4f = (usage_of(quick, controller, processor).worst_instructions for processor in (A8, M4F))
    in_pil = quick.pil(controller).timing.instructions.worst
    assert in_pil <= on_a8 <= 1.5 * in_pil and on_a8 < on_m4f


def test_a_replay_that_gives_other_bits_is_refused(quick):
    recorder = Recorder(quick.library, "pi")
    quick.project.loop.run(recorder, quick.project.scenario("deterministic"))
    spoilt = recorder.files["board/main.c"].replace("write(", "output.command.pump_cc *= 1.0000002f; write(")
    with pytest.raises(SwashplateError, match="other bits"):
        recorder.replay_on(M4F.program({**recorder.files, "board/main.c": spoilt}, "-DQUICK_SIMULATION"))
