"""A results folder that an earlier Swashplate wrote. Its C and its reports are in no store, so they are copied."""

import json
import shutil
from pathlib import Path

from swashplate.common.files import digest, move

from .entries import FORMAT_VERSION, Store
from .stamps import BUILD, PROJECT, Stamp, stamp_file, stamps_of

_VERSIONS = {1: "0.1.0", 2: "0.2.0"}  # by format
_REPORT_STAGES = ("run", "qualify")
_BUILD_STAGES = ("codegen", "build", "footprint", *_REPORT_STAGES)


def keep_earlier_results(folder: Path, history: Store) -> str | None:
    """Copy them to `history/`, and stamp them as today. Returns a line for the user, if there were any."""
    old = {stage: stamp for stage, stamp in stamps_of(folder).items() if stamp.format_version in _VERSIONS}
    if not old:
        return None
    version = min(stamp.format_version for stamp in old.values())
    kept = history.folder / f"format-{version}-{digest(json.dumps([stamp.files for stamp in old.values()]))}"
    if not kept.exists():
        names = [name for stamp in old.values() for name in stamp.files]
        with history.scratch(kept.name) as copy:
            for path in (*(folder / name for name in names), *(stamp_file(folder, stage) for stage in old)):
                if path.is_file():
                    (copy / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(path, copy / path.relative_to(folder))
            kept.parent.mkdir(exist_ok=True)
            move(copy, kept)
    for stage, stamp in old.items():
        names = [BUILD] * (stage in _BUILD_STAGES) + [PROJECT] * (stage in _REPORT_STAGES)
        origin = dict.fromkeys(names, _VERSIONS[stamp.format_version])
        today = Stamp(format_version=FORMAT_VERSION, inputs=stamp.inputs, files=stamp.files, belongs_to=origin)
        today.write(stamp_file(folder, stage))
    return f"The results of Swashplate {_VERSIONS[version]} are kept in {kept}."
