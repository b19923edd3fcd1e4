"""The zip file that is an FMU (section 2.3 of FMI 2.0)."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from swashplate.codegen.c_text import render
from swashplate.common.compiler import ZIG
from swashplate.common.files import digest

from .binaries import PLATFORMS
from .description import model_description
from .model import Model

# zig links some of its runtime library into each binary, and that has mathematical functions from musl.
_LICENCES = {"zig.txt": "LICENSE", "musl.txt": "lib/libc/musl/COPYRIGHT"}
_OSQP_LICENCES = {"osqp.txt": "c/osqp/LICENSE", "osqp-notice.txt": "c/osqp/NOTICE"}
_SEAL = b"Swashplate "
_READABLE_FILE = (stat.S_IFREG | 0o644) << 16  # where a zip file keeps the mode
_UNIX = 3  # the system whose mode that is, wherever the file is written


def fmu_archive(model: Model, platforms: Iterable[str]) -> bytes:
    """It has no dates, so the same model gives the same bytes."""
    files = {"modelDescription.xml": model_description(model)}
    files |= {f"sources/{name}": text.encode() for name, text in sorted(model.sources.items())}
    licences = _licences(model)
    files["documentation/index.html"] = render("fmu_index.html", model=model, licences=licences).encode()
    files |= {f"documentation/licenses/{name}": text for name, text in licences.items()}
    for platform in platforms:
        files |= PLATFORMS[platform](model)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        archive.comment = _seal(files)
    return buffer.getvalue()


def is_as_we_wrote_it(path: Path) -> bool:
    """False also for one of ours that has been changed, as by adding a binary."""
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            if not archive.comment.startswith(_SEAL):
                return False
            return archive.comment == _seal({name: archive.read(name) for name in archive.namelist()})
    except (zipfile.BadZipFile, zlib.error):
        return False


def _seal(files: Mapping[str, bytes]) -> bytes:
    return _SEAL + digest(*files, *files.values()).encode()


def _licences(model: Model) -> dict[str, bytes]:
    osqp = {name: model.sources[file].encode() for name, file in _OSQP_LICENCES.items() if file in model.sources}
    return {name: ZIG.joinpath(file).read_bytes() for name, file in _LICENCES.items()} | osqp
