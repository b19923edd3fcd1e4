"""Telling when the results in a folder do not all belong to one build of its present designs."""

from collections import defaultdict
from pathlib import Path

from .stamps import stamps_of


def mixed_builds(folder: Path) -> str | None:
    """One line that says which files belong to which build, if that needs saying."""
    stamps = stamps_of(folder).values()
    present = {name: checksum for stamp in stamps for name, checksum in stamp.files.items()}
    places: dict[str, set[str]] = defaultdict(set)
    outdated = set()
    for stamp in stamps:
        if build := stamp.origin.build_id:
            places[build] |= {"".join(name.partition("/")[:2]) for name in stamp.files}
            if not stamp.origin.designs.items() <= present.items():
                outdated.add(build)
    if len(places) <= 1 and not outdated:
        return None
    parts = [
        f"{', '.join(sorted(names))} from build {build}" + (", of earlier designs" if build in outdated else "")
        for build, names in places.items()
    ]
    return f"{folder} mixes builds: {'; '.join(parts)}."
