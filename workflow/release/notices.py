"""The licences of others' code in a release, and the versions of the tools that made it."""

import platform
from importlib.metadata import distribution, version
from pathlib import Path

from swashplate.codegen.controllers.library import Library

_TOOLS = ("swashplate", "ziglang", "casadi", "numpy", "scipy", "osqp")
_IN_THE_FIRMWARE = {"musl": "ziglang/lib/libc/musl/COPYRIGHT", "Zig's runtime library": "ziglang/LICENSE"}


def tool_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _TOOLS}}


def third_party_notices(library: Library) -> str:
    zig, sections = distribution("ziglang"), {}
    for name, file in _IN_THE_FIRMWARE.items():
        licence = Path(str(zig.locate_file(file)))
        sections[f"{name}, linked into firmware/{library.prefix}"] = licence.read_text(encoding="utf-8")
    if "osqp/LICENSE" in library.files:
        texts = [library.files[f"osqp/{name}"] for name in ("NOTICE", "LICENSE")]
        sections[f"OSQP and QDLDL, in c/osqp/ and firmware/{library.prefix}"] = "\n".join(texts)
    return "\n\n".join(f"{title}\n{'=' * len(title)}\n\n{text}" for title, text in sections.items())
