"""An FMU's shared libraries, cross-compiled for each platform."""

import struct
from collections.abc import Callable

from swashplate.common.compiler import HOST_LIBRARY, compile_c, compile_for_windows

from .model import Model

# Only FMI's functions are visible, so two FMUs in one process cannot bind to each other's. Stripping removes paths.
_FLAGS = (
    *HOST_LIBRARY,
    *("-s", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"),
    "-DFMI2_OVERRIDE_FUNCTION_PREFIX",
)
_OLDEST_GLIBC = "2.17"  # that of RHEL 7, on which simulation tools still run
_OLDEST_MACOS = "11.0"  # the first for Apple's processors
_UNIVERSAL_MAGIC = 0xCAFEBABE
_PAGE_BITS = 14  # each part of a universal library starts on a page, and ARM's are 16 kB


def _linux(model: Model) -> dict[str, bytes]:
    library = compile_c(model.sources, (*_FLAGS, "-target", f"x86_64-linux-gnu.{_OLDEST_GLIBC}"))
    return {f"binaries/linux64/{model.identifier}.so": library.read_bytes()}


def _windows(model: Model) -> dict[str, bytes]:
    library = compile_for_windows(model.sources, _FLAGS)
    return {f"binaries/win64/{model.identifier}.dll": library.read_bytes()}


def _macos(model: Model) -> dict[str, bytes]:
    """Older importers look in darwin64 on both of macOS's processors. Later FMI 2.0 has a folder for Apple's own."""
    name = f"{model.identifier}.dylib"
    targets = [f"{processor}-macos.{_OLDEST_MACOS}" for processor in ("x86_64", "aarch64")]
    flags = (*_FLAGS, f"-Wl,-install_name,{name}")
    intel, apple = (compile_c(model.sources, (*flags, "-target", each)).read_bytes() for each in targets)
    return {f"binaries/darwin64/{name}": _universal([intel, apple]), f"binaries/aarch64-darwin/{name}": apple}


def _universal(libraries: list[bytes]) -> bytes:
    """As `lipo` joins Mach-O files: a table of their processors and places, and then each as it is."""
    page = 2**_PAGE_BITS
    table = struct.pack(">2I", _UNIVERSAL_MAGIC, len(libraries))
    body = b""
    for library in libraries:
        body += bytes(-len(body) % page)
        _magic, processor, variant = struct.unpack_from("<3I", library)
        table += struct.pack(">5I", processor, variant, page + len(body), len(library), _PAGE_BITS)
        body += library
    return table.ljust(page, b"\0") + body


# Each gives its library, by its path in the FMU.
PLATFORMS: dict[str, Callable[[Model], dict[str, bytes]]] = {"linux": _linux, "windows": _windows, "macos": _macos}
