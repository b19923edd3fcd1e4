"""A library whose controllers go wrong in the ways of hostile.c, between the sound code and the real monitor."""

import ctypes
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from swashplate.codegen.c_text import prefixed
from swashplate.pil.host import HostController

SOURCE = Path(__file__).with_name("hostile.c").read_text(encoding="utf-8")
KINDS = tuple(re.findall(r"\w+", re.search(r"enum \{(.*?)\}", SOURCE, re.S)[1].lower()))
_LAST_ONSET_S = 30
_DECLARATIONS = """
typedef struct { uint32_t kind, bits; float onset_s, size, time_s, pump, motor; uint32_t parking; } hostile_memory;
void spoil_drive(hostile_memory *self, const sp_tuning *tuning, sp_drive_outputs *out);
void spoil_alone(hostile_memory *self, const sp_measurement *in, sp_command *out);
"""


class _Memory(ctypes.Structure):
    _fields_ = [
        ("kind", ctypes.c_uint32),
        ("bits", ctypes.c_uint32),
        ("onset_s", ctypes.c_float),
        ("size", ctypes.c_float),
    ]


def hostile_library(library, law="pi"):
    """The saboteur's memory follows the monitor's, where no start or reset clears it."""
    sp, files = f"{library.prefix}_", dict(library.files)

    def insert(name, before, text):
        name, before = name.replace("sp_", sp), before.replace("sp_", sp)
        assert before in files[name]
        files[name] = files[name].replace(before, text.replace("sp_", sp) + before)

    insert(
        "sp_controllers.h",
        "\ntypedef struct {\n    sp_supervisor",
        "\n#ifndef HOSTILE\n#define HOSTILE" + _DECLARATIONS + "#endif\n",
    )
    insert("sp_controllers.h", "    sp_monitor monitor;", "    hostile_memory hostile;\n")
    insert(
        f"sp_{law}_controller.c", "sp_monitor_alone_step", "spoil_alone(&controller->hostile, measurement, command);"
    )
    insert(
        f"sp_{law}_drive.c",
        "sp_monitor_drive_step",
        "spoil_drive(&whole->controller.hostile, &whole->ends.tuning, outputs);",
    )
    offset = f"\nconst uint32_t hostile_offset = offsetof(sp_{law}, hostile);\n"
    return replace(library, files=files | prefixed({"hostile.c": SOURCE + offset}, library.prefix))


def saboteurs(library, kind, seed=0, law="pi"):
    """Makes controllers of `hostile_library`, each with its own time and size. One in six is hostile from key-on."""
    host, random = HostController(library, law), np.random.default_rng(seed)
    offset = ctypes.c_uint32.in_dll(host._code, "hostile_offset").value

    def new():
        controller = host.fork()
        memory = _Memory.from_buffer(controller._state, offset)
        memory.kind, memory.bits, memory.size = KINDS.index(kind), int(random.integers(2**32)), random.random()
        memory.onset_s = max(random.uniform(-0.2, 1) * _LAST_ONSET_S, 0)
        return controller

    return new
