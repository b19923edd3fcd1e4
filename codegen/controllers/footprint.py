"""Flash, RAM and worst-case stack of the production C, read from its object files for an ARM processor."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from elftools.common.construct_utils import ULEB128
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_ARM

from swashplate.common.compiler import Sources, compile_c

from .library import Library

# With a section for each function and table, the relocations say exactly what uses what.
_OBJECT = ("-c", "-ffunction-sections", "-fdata-sections", "-fstack-size-section")
_CALLS = {ENUM_RELOC_TYPE_ARM[f"R_ARM_{name}"] for name in ("CALL", "JUMP24", "THM_CALL", "THM_JUMP24", "THM_JUMP19")}
_BX_OR_BLX_MASK, _BX_OR_BLX, _RETURN = 0x0FFFFFD0, 0x012FFF10, 0x012FFF1E
_THUMB_BX_OR_BLX_MASK, _THUMB_BX_OR_BLX, _THUMB_RETURN = 0xFF07, 0x4700, 0x4770


@dataclass(frozen=True)
class Usage:
    name: str
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int  # of its deepest chain of calls
    worst_instructions: int | None = None  # of a controller: the most that a step was seen to take


@dataclass(frozen=True)
class Footprint:
    controllers: list[Usage]  # each with all that it links, and with its state struct
    modules: list[Usage]
    not_counted: list[str]  # the C library's functions that are called


@dataclass(eq=False)
class _Part:
    """A function or a table."""

    module: str
    flash_bytes: int
    ram_bytes: int
    frame_bytes: int | None = None  # None for a table
    calls_a_pointer: bool = False
    calls: list[str] = field(default_factory=list)
    refers_to: list[str] = field(default_factory=list)


def row_name(controller: str, drive: bool) -> str:
    return f"{controller} drive" if drive else controller


def footprint(library: Library, wholes: Sequence[tuple[str, bool]], flags: Sequence[str]) -> Footprint:
    """`wholes` are controllers, each alone or with its drive function."""
    files = library.files_without_board
    headers = {name: text for name, text in files.items() if name.endswith(".h")}
    parts: dict[str, _Part] = {}
    for name, text in files.items():
        if name.endswith(".c"):
            module = re.sub(r"(_parameters|_controller|_models)?\.c$|/.*", "", name)
            parts |= _parts(name, module, headers | {name: text}, flags)

    structs = [library.step_function(*whole).removesuffix("_step") for whole in wholes]
    probe = f'#include "{library.prefix}_controllers.h"\n' + "".join(f"{each} {each}_state;\n" for each in structs)
    states = _parts("states.c", "", headers | {"states.c": probe}, flags)

    def usage(name: str, own: Collection[str], entries: Collection[str], state_bytes: int = 0) -> Usage:
        deepest = _deepest_stack(parts, _linked(parts, entries))
        return Usage(
            name,
            sum(parts[each].flash_bytes for each in own),
            sum(parts[each].ram_bytes for each in own) + state_bytes,
            max(map(deepest, entries), default=0),
        )

    controllers, modules = [], []
    for whole, struct in zip(wholes, structs, strict=True):
        entries = parts.keys() & {f"{struct}_init", f"{struct}_step"}
        controllers.append(
            usage(row_name(*whole), _linked(parts, entries), entries, states[f"{struct}_state"].ram_bytes)
        )
    for module in sorted({part.module for part in parts.values()}):
        own = [name for name, part in parts.items() if part.module == module]
        modules.append(usage(module, own, own))
    return Footprint(
        controllers, modules, sorted({name for part in parts.values() for name in part.calls} - parts.keys())
    )


def _parts(file: str, module: str, sources: Sources, flags: Sequence[str]) -> dict[str, _Part]:
    """By their symbols if they are global, or else by file and section."""
    with compile_c(sources, (*flags, *_OBJECT)).open("rb") as stream:
        elf = ELFFile(stream)
        sections, symbols = list(elf.iter_sections()), list(elf.get_section_by_name(".symtab").iter_symbols())
        names = {index: f"{file}:{index}" for index in range(len(sections))}
        names |= {each["st_shndx"]: each.name for each in symbols if each["st_info"]["bind"] == "STB_GLOBAL"}
        thumb = {each["st_shndx"] for each in symbols if each.name.startswith("$t")}  # the mark of Thumb code
        parts = {
            index: _part(module, section, index in thumb)
            for index, section in enumerate(sections)
            if _is_loaded(section)
        }
        for section in sections:
            if section.name == ".stack_sizes":  # an address, then the size
                parts[section["sh_link"]].frame_bytes = ULEB128("").parse(section.data()[4:])
            elif section["sh_type"] == "SHT_REL" and (user := parts.get(section["sh_info"])):
                for relocation in section.iter_relocations():
                    symbol = symbols[relocation["r_info_sym"]]
                    target = symbol.name if symbol["st_shndx"] == "SHN_UNDEF" else names[symbol["st_shndx"]]
                    (user.calls if relocation["r_info_type"] in _CALLS else user.refers_to).append(target)
    return {names[index]: part for index, part in parts.items()}


def _is_loaded(section: Any) -> bool:
    """Unwinding tables are left out, since C does not need them."""
    return bool(section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"] and ".ARM.ex" not in section.name)


def _part(module: str, section: Any, thumb: bool) -> _Part:
    size, flags = section["sh_size"], section["sh_flags"]
    part = _Part(module, size * (section["sh_type"] != "SHT_NOBITS"), size * bool(flags & SH_FLAGS.SHF_WRITE))
    if flags & SH_FLAGS.SHF_EXECINSTR:
        part.calls_a_pointer = _may_call_a_pointer(section.data(), thumb)
    return part


def _may_call_a_pointer(code: bytes, thumb: bool) -> bool:
    """Constants among the code, and halves of long Thumb instructions, may pass for such a call."""
    if thumb:
        halves = np.frombuffer(code, "<u2")
        return bool(((halves & _THUMB_BX_OR_BLX_MASK == _THUMB_BX_OR_BLX) & (halves != _THUMB_RETURN)).any())
    words = np.frombuffer(code, "<u4")
    return bool(((words & _BX_OR_BLX_MASK == _BX_OR_BLX) & (words & 0x0FFFFFFF != _RETURN)).any())


def _linked(parts: dict[str, _Part], entries: Collection[str]) -> set[str]:
    """What a linker keeps, when it drops unused sections."""
    found, waiting = set[str](), list(entries)
    while waiting:
        if (name := waiting.pop()) in parts and name not in found:
            found.add(name)
            waiting += parts[name].calls + parts[name].refers_to
    return found


def _deepest_stack(parts: dict[str, _Part], linked: set[str]) -> Callable[[str], int]:
    """An upper bound: a call through a pointer may reach any function whose address is taken. Nothing recurses."""
    referred = {name for user in linked for name in parts[user].refers_to if name in parts}
    by_pointer = frozenset(name for name in referred if parts[name].frame_bytes is not None)

    @cache
    def deepest(name: str, not_yet_entered: frozenset[str] = by_pointer) -> int:
        part = parts[name]
        callees = [*part.calls, *(not_yet_entered if part.calls_a_pointer else ())]
        below = (deepest(each, not_yet_entered - {name, each}) for each in callees if each in parts)
        return (part.frame_bytes or 0) + max(below, default=0)

    return deepest
