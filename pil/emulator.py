"""Runs a static ARM program on an emulated Cortex-A8 or Cortex-M4F, as it was built, over standard input and output.

Usage: python -m swashplate.pil.emulator PROGRAM FUNCTION COUNTER_LIBRARY COUNTS_FILE

Unicorn's core is under the GPL version 2, so this module only ever runs as a process of its own; see board.py.
"""

import ctypes
import mmap
import os
import struct
import sys
import time
from functools import partial
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import uclib

_MEMORY_BYTES = 64 * 2**20
_PAGE_BYTES = 4096
_KNOWN_BLOCK_BYTES = 16  # counter.c keeps a `known_block` for each even address
_FIRST_MAPPED = _PAGE_BYTES  # so that a null pointer faults
_SYSTEM_CALL = 2  # unicorn's number for the exception
_EXIT, _READ, _WRITE, _EXIT_GROUP, _SET_TID_ADDRESS, _CLOCK_GETTIME64, _SET_TLS = 1, 3, 4, 248, 256, 403, 0xF0005
_AT_PHDR, _AT_PHENT, _AT_PHNUM, _AT_PAGESZ, _AT_HWCAP = 3, 4, 5, 6, 16
_HWCAP_TLS = 1 << 15
_MMAP2 = 192  # The firmware has no heap, but a peer in the benchmark does.
_EIO, _ENOSYS = 5, 38  # Linux's numbers, which other systems do not share
_TALLY_BYTES = 12


class Counter(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("read_register", "report", "memory", "blocks")),
        *((name, ctypes.c_int) for name in ("link_register", "status_register")),
        *((name, ctypes.c_uint32) for name in ("entry", "return_address", "instructions", "scalar_float", "cycles")),
    )


def _address(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def _write_tally(output: int, address: int) -> None:
    try:
        os.write(output, ctypes.string_at(address, _TALLY_BYTES))
    except OSError as error:  # ctypes would print it and go on.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)


def _is_for_a_microcontroller(program: ELFFile) -> bool:
    (vendor,) = program.get_section_by_name(".ARM.attributes").iter_subsections("aeabi")
    (whole_file,) = vendor.iter_subsubsections()
    return any(profile.value == ord("M") for profile in whole_file.iter_attributes("TAG_CPU_ARCH_PROFILE"))


def _cortex_a8() -> unicorn.Uc:
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
    cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_A8)
    # Switch on VFP and NEON, as the kernel would.
    cpu.reg_write(arm.UC_ARM_REG_C1_C0_2, 0xF << 20)
    cpu.reg_write(arm.UC_ARM_REG_FPEXC, 1 << 30)
    return cpu


def _cortex_m4f() -> unicorn.Uc:
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
    return cpu


class Process:
    def __init__(self, program: ELFFile) -> None:
        self._program, self._exit_status, self._end_of_heap = program, 1, _MEMORY_BYTES // 2
        self._memory = mmap.mmap(-1, _MEMORY_BYTES)
        self._cpu = cpu = _cortex_m4f() if _is_for_a_microcontroller(program) else _cortex_a8()
        cpu.mem_map_ptr(
            _FIRST_MAPPED, _MEMORY_BYTES - _FIRST_MAPPED, unicorn.UC_PROT_ALL, _address(self._memory) + _FIRST_MAPPED
        )
        cpu.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)

        segments = list(program.iter_segments("PT_LOAD"))
        for segment in segments:
            cpu.mem_write(segment["p_vaddr"], segment.data())
        headers = segments[0]["p_vaddr"] + program["e_phoff"]
        auxiliary = (_AT_PHDR, headers, _AT_PHENT, program["e_phentsize"], _AT_PHNUM, program["e_phnum"])
        # No arguments and no environment, then the auxiliary vector.
        stack = struct.pack("<15I", 0, 0, 0, *auxiliary, _AT_PAGESZ, _PAGE_BYTES, _AT_HWCAP, _HWCAP_TLS, 0, 0)
        cpu.mem_write(_MEMORY_BYTES - _PAGE_BYTES, stack)
        cpu.reg_write(arm.UC_ARM_REG_SP, _MEMORY_BYTES - _PAGE_BYTES)

    def count_calls(self, function: str, hook_library: str, output: int) -> None:
        (symbol,) = self._program.get_section_by_name(".symtab").get_symbol_by_name(function)
        self._blocks = mmap.mmap(-1, _MEMORY_BYTES // 2 * _KNOWN_BLOCK_BYTES)  # untouched pages cost nothing
        self._report = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(partial(_write_tally, output))
        self._counter = Counter(
            ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p),
            ctypes.cast(self._report, ctypes.c_void_p),
            _address(self._memory),
            _address(self._blocks),
            arm.UC_ARM_REG_LR,
            arm.UC_ARM_REG_CPSR,
            symbol["st_value"] & ~1,  # without the bit that marks Thumb code
        )
        hook = ctypes.cast(ctypes.CDLL(hook_library).on_block, ctypes.c_void_p)
        handle = ctypes.c_size_t()
        everywhere = (ctypes.c_uint64(1), ctypes.c_uint64(0))
        if uclib.uc_hook_add(
            self._cpu._uch, ctypes.byref(handle), unicorn.UC_HOOK_BLOCK, hook, ctypes.byref(self._counter), *everywhere
        ):
            raise RuntimeError("unicorn refused the block hook")

    def run(self) -> int:
        self._cpu.emu_start(self._program["e_entry"], 0)
        return self._exit_status

    def _on_exception(self, cpu: unicorn.Uc, number: int, _user_data: None) -> None:
        if number != _SYSTEM_CALL:
            raise RuntimeError(f"processor exception {number} at {cpu.reg_read(arm.UC_ARM_REG_PC):#x}")
        registers = (arm.UC_ARM_REG_R7, arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2)
        try:
            result = self._system_call(*map(cpu.reg_read, registers))
        except OSError:
            result = -_EIO
        cpu.reg_write(arm.UC_ARM_REG_R0, result & 0xFFFFFFFF)

    def _system_call(self, call: int, first: int, second: int, third: int) -> int:
        if call == _READ and first == 0:
            received = os.read(0, third)
            self._memory[second : second + len(received)] = received
            return len(received)
        if call == _WRITE and first in (1, 2):
            return os.write(first, self._memory[second : second + third])
        if call == _CLOCK_GETTIME64:
            struct.pack_into("<qq", self._memory, second, *divmod(time.monotonic_ns(), 10**9))
        elif call == _SET_TLS:
            self._cpu.reg_write(arm.UC_ARM_REG_C13_C0_3, first)
        elif call in (_EXIT, _EXIT_GROUP):
            self._exit_status = first
            self._cpu.emu_stop()
        elif call == _SET_TID_ADDRESS:
            return 1
        elif call == _MMAP2:
            start = self._end_of_heap
            self._end_of_heap += second + -second % _PAGE_BYTES  # whole pages
            return start
        else:
            return -_ENOSYS
        return 0


def main(program: str, function: str, hook_library: str, counts: str) -> int:
    with Path(program).open("rb") as image, Path(counts).open("wb") as output:
        process = Process(ELFFile(image))
        process.count_calls(function, hook_library, output.fileno())
        return process.run()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
