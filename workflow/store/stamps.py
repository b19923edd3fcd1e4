"""A stamp says which files a stage has put in the results folder, and what they belong to."""

from collections import defaultdict
from pathlib import Path

from pydantic import Field

from .entries import Record

STAMPS = ".stages"
# What files hold or judge: a digest of each design, of the tuning and so on, under its name. Results belong together
# if their origins agree in every name that they share.
Origin = dict[str, str]
BUILD = "the build"  # Its value is the build's id.
PROJECT = "the project"  # Only a report has this: the settings and scenarios that it judged by.


class Stamp(Record, frozen=True):
    belongs_to: Origin = Field(default_factory=dict)
    out_of_date: bool = False  # and its report says so
    # Only while files are being replaced: all the checksums that each may have, if a command is killed meanwhile.
    unfinished: dict[str, list[str]] | None = None

    @property
    def is_report(self) -> bool:
        return PROJECT in self.belongs_to

    @property
    def places(self) -> set[str]:
        """Its files and folders at the top of the results folder."""
        return {"".join(name.partition("/")[:2]) for name in self.files}

    def written(self) -> dict[str, list[str]]:
        """The checksums that each file may have if Swashplate wrote it, and the user has not edited it."""
        return self.unfinished or {name: [checksum] for name, checksum in self.files.items()}

    def differences(self, origin: Origin) -> list[str]:
        return [name for name, value in origin.items() if self.belongs_to.get(name, value) != value]


def stamp_file(folder: Path, stage: str) -> Path:
    return folder / STAMPS / f"{stage}.json"


def stamps_of(folder: Path) -> dict[str, Stamp]:
    """A results folder's stamps, by stage."""
    return {path.stem: stamp for path in sorted((folder / STAMPS).glob("*.json")) if (stamp := Stamp.read(path))}


def mixed_builds(folder: Path) -> str | None:
    """One line that says which files belong to which build, unless all belong to one build of the present designs."""
    stamps = stamps_of(folder).values()
    designs = {
        name: each for stamp in stamps if BUILD not in stamp.belongs_to for name, each in stamp.belongs_to.items()
    }
    places: dict[str, set[str]] = defaultdict(set)
    earlier = set()
    for stamp in stamps:
        if build := stamp.belongs_to.get(BUILD):
            places[build] |= stamp.places
            if stamp.differences(designs):
                earlier.add(build)
    if len(places) <= 1 and not earlier:
        return None
    parts = [
        f"{', '.join(sorted(names))} from build {build}" + (", of earlier designs" if build in earlier else "")
        for build, names in places.items()
    ]
    return f"{folder} mixes builds: {'; '.join(parts)}."
