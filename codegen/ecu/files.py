"""A node's C, DBC, A2L and sheet, and the programs that are made of its C."""

import zlib
from pathlib import Path

import numpy as np
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from swashplate.codegen.c_text import hand_written, inside, literal, prefixed, render
from swashplate.codegen.controllers.library import c_name
from swashplate.common.compiler import CORTEX_A8, compile_c, compile_for_host
from swashplate.controller.parameters.tuning import changes_on_the_move

from .messages import EXTENDED, Field, Message, Protection
from .node import Node, carries
from .own_messages import DBC_NAMES
from .signals import SERVICE_SWITCH, NodeFault
from .xcp_map import EPK_ADDRESS, EPK_WORDS, TUNING_ADDRESS

_MILLISECONDS = 6  # XCP's code of that unit. The next is ten times as long.


def node_c(node: Node) -> dict[str, str]:
    """With the drive function's C, as it was qualified."""
    files = hand_written("ports/can")
    files |= {name: render(name, **_view(node)) for name in ("sp_node_data.h", "sp_node_data.c")}
    return node.library.files_without_board | prefixed(files, node.library.prefix)


def with_port(node: Node, port: str) -> dict[str, str]:
    return node_c(node) | prefixed(inside(port, hand_written(f"ports/{port}")), node.library.prefix)


def for_lock_step(node: Node) -> Path:
    return compile_for_host(with_port(node, "lock_step"))


def for_board(node: Node) -> Path:
    return compile_c(with_port(node, "linux"), CORTEX_A8)


def dbc(node: Node) -> str:
    own = [each for each in (*node.bus.received, *node.bus.sent) if each.sender]
    return render("node.dbc", messages=own, **_view(node))


def a2l(node: Node) -> str:
    return render("node.a2l", **_view(node))


def sheet(node: Node, verdict: str, flash_bytes: int, ram_bytes: int) -> str:
    example = prefixed({"": render("node_port.c")}, node.library.prefix)[""].partition("\n")[2]
    sizes = {"flash_bytes": flash_bytes, "ram_bytes": ram_bytes}
    return render("node.md", verdict=verdict, example=example, **sizes, **_view(node))


def with_example_port(node: Node) -> dict[str, str]:
    """The sheet's port on hardware that does nothing: a whole program, whose size can be measured."""
    return node_c(node) | prefixed({"main.c": render("node_size.c")}, node.library.prefix)


def memory_use(program: Path) -> tuple[int, int]:
    """Its flash, and its RAM without the stack."""
    with program.open("rb") as stream:
        loaded = [each for each in ELFFile(stream).iter_sections() if each["sh_flags"] & SH_FLAGS.SHF_ALLOC]
        flash = sum(each["sh_size"] for each in loaded if each["sh_type"] != "SHT_NOBITS")
        return flash, sum(each["sh_size"] for each in loaded if each["sh_flags"] & SH_FLAGS.SHF_WRITE)


def _view(node: Node) -> dict[str, object]:
    bus, library = node.bus, node.library
    tuning, entry = library.interface.tuning, f"{library.prefix}_{c_name(node.controller)}_drive_adjust("
    adjusts = entry in library.files[f"{library.prefix}_controllers.h"]  # A release of 0.2.0 has no such function.
    received = [_c_field(node, place, each, field) for place, each in enumerate(bus.received) for field in each.fields]
    tens = bus.sample_ms > 255
    return {
        "node": node,
        "bus": bus,
        "signals": node.signals.all,
        "settings": node.settings,
        "prefix": library.prefix,
        "controller": c_name(node.controller),
        "tuning": tuning,
        "tuning_keys": {name: zlib.crc32(f"{library.prefix}.{name}".encode()) for name in tuning},
        "adjusts": adjusts,
        "on_the_move": [name for name in tuning if adjusts and changes_on_the_move(name)],
        "received_fields": sorted(received),
        "sent_fields": [_c_field(node, n, None, field) for n, each in enumerate(bus.sent) for field in each.fields],
        "freeze_fields": [_c_field(node, 0, None, field) for field in node.freeze_frame],
        "epk_words": np.frombuffer(node.epk.encode().ljust(4 * EPK_WORDS, b"\0"), "<u4").tolist(),
        "cycle": (round(bus.sample_ms / 10), _MILLISECONDS + 1) if tens else (bus.sample_ms, _MILLISECONDS),
        "dbc_names": {name: DBC_NAMES.get(name, name) for name in node.signals.all},
        "carries": carries,
        "node_faults": list(NodeFault),
        "Protection": Protection,
        "EXTENDED": EXTENDED,
        "EPK_ADDRESS": EPK_ADDRESS,
        "TUNING_ADDRESS": TUNING_ADDRESS,
    }


def _c_field(node: Node, place: int, received_in: Message | None, field: Field) -> tuple[str, str]:
    """Its signal, and its members. In a message that is sent, the scaling is turned round."""
    gain, bias = (field.gain, field.bias) if received_in else (1 / field.gain, -field.bias / field.gain)
    curve = field.curve if received_in else sorted((value, raw) for raw, value in field.curve)
    points = ", ".join(f"{{{literal(one)}, {literal(other)}}}" for one, other in curve)
    members = {
        "message": place,
        "word": node.signals.word(field.signal),
        "shift": field.shift,
        "length": field.length,
        "type": f"SP_FIELD_{field.kind.upper()}",
        "big_endian": field.big_endian,
        "integer": node.signals.all[field.signal].is_integer,
        "holds": bool(received_in and carries(received_in)) and field.signal != SERVICE_SWITCH,
        "gain": literal(gain),
        "bias": literal(bias + 0.0),
        "least": literal(field.valid.low),
        "most": literal(field.valid.high),
        "points": len(curve),
        "codes": len(field.codes),
        "curve": curve and f"(const sp_curve_point[]){{{points}}}",
        "code": field.codes and f"(const uint32_t[]){{{', '.join(f'{each:#x}u' for each in field.codes)}}}",
    }
    given = (f".{name} = {'true' if value is True else value}" for name, value in members.items() if value)
    return field.signal, ", ".join(given)
