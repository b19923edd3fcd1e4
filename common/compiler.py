"""The one place that calls the C compiler (zig, from pip). Builds are cached under a hash of their content."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from platform import machine

from platformdirs import user_cache_path

from .errors import SwashplateError
from .files import digest, private_folder, sha256, write_atomically

ZIG = resources.files("ziglang")
# Fused multiply-adds round differently, and would make results depend on the processor.
_COMMON = ("-O2", "-ffp-contract=off", "-fno-math-errno", "-g0")
HOST_LIBRARY = (*_COMMON, "-mcpu=baseline", "-shared", "-fPIC")
_ARM = (*_COMMON, "-fomit-frame-pointer")  # as GCC does; keeping one costs every call two instructions and a register
# One set of flags for every ARM build: zig rebuilds musl, for about a minute, for each new set.
CORTEX_A8 = (*_ARM, "-target", "arm-linux-musleabihf", "-mcpu=cortex_a8", "-static", "-Wl,-T,no_debug.ld")
# Of a C library it has only musl's headers, and zig's own memcpy and memset.
_HEADERS = ZIG / "lib" / "libc" / "include"
CORTEX_M4F = (
    *_ARM,
    *("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp", "-fhosted"),
    *(f"-isystem{_HEADERS / folder}" for folder in ("arm-linux-musl", "generic-musl")),
)
_WINDOWS = (
    *("-target", "x86_64-windows-gnu", "-nostdlib", "-rtlib=compiler-rt", f"-isystem{_HEADERS / 'any-windows-any'}"),
    # Parts of the Universal CRT, which Windows has had since 10
    *(f"-lapi-ms-win-crt-{part}-l1-1-0" for part in ("math", "string", "private")),
)
# musl's debug information names local paths. zig's own stripping would take the symbols too, which the emulator needs.
LINKER_SCRIPTS = {"no_debug.ld": "SECTIONS { /DISCARD/ : { *(.debug_*) } } INSERT AFTER .bss;\n"}

Sources = Mapping[str, str]


def cache_folder() -> Path:
    return Path(os.environ.get("SWASHPLATE_CACHE") or user_cache_path("swashplate")).absolute()


@cache
def compiler_version() -> str:
    return version("ziglang")


def build_key(sources: Sources, flags: Sequence[str]) -> str:
    """Changes with the compiler, the flags and any byte of the sources."""
    files = {**LINKER_SCRIPTS, **sources}
    return digest(compiler_version(), *flags, *(part for name in sorted(files) for part in (name, files[name])))


def compile_c(sources: Sources, flags: Sequence[str]) -> Path:
    """Compile and link the `.c` files among `sources` (relative name to text), and return the cached result."""
    result = _cached(sources, flags)
    if not _is_whole(result):
        from filelock import FileLock

        # Built only once, since Windows cannot replace a library that another process has loaded.
        with FileLock(result.with_suffix(".lock")):
            if not _is_whole(result):
                with _compiling(sources, flags, result):
                    pass
    return result


def compile_for_host(sources: Sources, *flags: str) -> Path:
    """A library that this process can load."""
    return (compile_for_windows if sys.platform == "win32" else compile_c)(sources, (*HOST_LIBRARY, *flags))


def compile_for_windows(sources: Sources, flags: Sequence[str]) -> Path:
    """A DLL without MinGW's runtime, which zig would take a minute or more to build, and of which nothing is needed."""
    entry = Path(__file__).with_name("dll_entry.c")
    return compile_c({**sources, entry.name: entry.read_text(encoding="utf-8")}, (*flags, *_WINDOWS))


def _cached(sources: Sources, flags: Sequence[str]) -> Path:
    key = digest(sys.platform, machine(), build_key(sources, flags))
    return cache_folder() / "builds" / f"{key}.bin"  # Windows loads no library whose name lacks a suffix.


def _is_whole(result: Path) -> bool:
    """Whether it matches its checksum. Loading a truncated library would kill the process."""
    try:
        return result.with_suffix(".sha256").read_bytes() == sha256(result).encode()
    except OSError:
        return False


@contextmanager
def preparing_arm_runtime() -> Iterator[None]:
    """Have zig build its ARM C library, which the first link waits for, beside other work."""
    sources = {"main.c": "int main(void) { return 0; }\n"}
    result = _cached(sources, CORTEX_A8)
    with nullcontext() if _is_whole(result) else _compiling(sources, CORTEX_A8, result):
        yield


@contextmanager
def _compiling(sources: Sources, flags: Sequence[str], result: Path) -> Iterator[None]:
    """Compile in the background. Leaving the block waits for the compiler; an exception kills it."""
    from .processes import running

    with private_folder() as folder:
        for file, text in {**LINKER_SCRIPTS, **sources}.items():
            write_atomically(folder / file, text)
        units = sorted(file for file in sources if file.endswith(".c"))
        with running(
            [str(ZIG / "zig"), "cc", *flags, "-I.", *units, "-o", "result"],
            cwd=folder,
            env={**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(cache_folder() / "zig"), "ZIG_LOCAL_CACHE_DIR": "cache"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as compiler:
            yield
            messages = compiler.communicate()[0].decode(errors="replace")
        if compiler.returncode != 0:
            raise SwashplateError(
                f"The C compiler failed, in {folder.parent} with the cache {cache_folder()}:\n{messages[-4000:]}"
            )
        write_atomically(result, (folder / "result").read_bytes())
        write_atomically(result.with_suffix(".sha256"), sha256(folder / "result"))
