"""Makes the Windows of wine.py, with the versions of the libraries that this Python has."""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from swashplate.common.compiler import HOST_LIBRARY, compile_for_windows
from tests.windows import wine

_PACKAGES = wine.PYTHON.parent / "Lib/site-packages"
_GAPS = Path(__file__).with_name("wine_gaps.c").read_text()
_FILLED = re.findall(r"own_(\w+)", _GAPS)


def call(*command):
    subprocess.run(command, check=True)


def install_python():
    shutil.rmtree(wine.PYTHON.parent, ignore_errors=True)
    version = f"python={sys.version_info.major}.{sys.version_info.minor}"
    source = "--platform", "win-64", "--override-channels", "--channel", "conda-forge"
    call("micromamba", "create", "--quiet", "--yes", "--prefix", wine.PYTHON.parent, *source, version)
    shutil.rmtree(wine.PYTHON.parent / "lib")  # pip, in Linux's place for it, which Wine would take for Lib


def install_libraries():
    """Only from wheels, since few users of Windows have a compiler. pip would read the markers as on Linux."""
    versions = wine.FOLDER / "versions.txt"
    versions.write_text("".join(f"{each.name}=={each.version}\n" for each in distributions()))
    call(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", _PACKAGES, "--constraint", versions),
        *("--python-platform", "x86_64-pc-windows-msvc", "--only-binary", ":all:"),
        *("--requirement", "pyproject.toml", "--extra", "logs", "pip", "setuptools", "fmpy"),
    )


def stand_in(library, names):
    """It has these functions: those of wine_gaps.c, and the others from ntdll.dll."""
    exports = "".join(f"{name}={'own_' if name in _FILLED else 'ntdll.'}{name}\n" for name in names)
    sources = {"wine_gaps.c": _GAPS, "exports.def": f"EXPORTS\n{exports}"}
    shutil.copy(compile_for_windows(sources, (*HOST_LIBRARY, "exports.def", "-lntdll", "-ladvapi32")), library)


def fill_the_gaps():
    """zig.exe keeps its code. Only the name of the library that it takes Windows's functions from is changed."""
    stand_in(wine.PYTHON.with_name("bcryptprimitives.dll"), ["ProcessPrng"])
    zig = _PACKAGES / "ziglang/zig.exe"
    imports = subprocess.check_output(["llvm-readobj", "--coff-imports", zig], text=True)
    (from_ntdll,) = (each for each in imports.split("Import {") if "Name: ntdll.dll" in each)
    stand_in(zig.with_name("ntgap.dll"), re.findall(r"Symbol: (\w+)", from_ntdll))
    changed = zig.read_bytes().replace(b"\0ntdll.dll\0", b"\0ntgap.dll\0")
    zig.unlink()  # It may be a link into uv's cache.
    zig.write_bytes(changed)


if __name__ == "__main__":
    if lacking := [tool for tool in ("wine", "llvm-readobj", "micromamba") if not shutil.which(tool)]:
        sys.exit(f"This needs {', '.join(lacking)}. Debian has wine, wine64 and llvm, and conda-forge micromamba.")
    wine.FOLDER.mkdir(parents=True, exist_ok=True)
    install_python()
    install_libraries()
    fill_the_gaps()
    wine.run("winecfg", "-v", "win10")
