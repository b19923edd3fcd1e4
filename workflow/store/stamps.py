"""A stamp records what a stage of a results folder was made from, and which files it wrote."""

import shutil
from pathlib import Path
from typing import Self

from pydantic import BaseModel, JsonValue, ValidationError

from swashplate.common.files import sha256, write_atomically

STAMPS = ".stages"
FORMAT_VERSION = 2
_CHECKSUM_DIGITS = 16


class Origin(BaseModel, frozen=True):
    build_id: str | None = None  # of the C that the files hold or judge
    designs: dict[str, str] = {}  # the checksum of each design's file in that build
    inputs: dict[str, JsonValue] = {}  # of a design, by the names that users know


class Stamp(BaseModel, frozen=True):
    format_version: int = 1  # which that format left unsaid
    key: str
    files: dict[str, str]  # each with its checksum
    origin: Origin = Origin()

    @classmethod
    def of(cls, folder: Path, key: str, origin: Origin) -> Self:
        """For all that is in `folder`."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): sha256(path)[:_CHECKSUM_DIGITS] for path in paths}
        return cls(format_version=FORMAT_VERSION, key=key, files=files, origin=origin)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None for one that is missing or damaged."""
        try:
            stamp = cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return stamp if all(map(is_inside, stamp.files)) else None

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1))

    def holds_in(self, folder: Path) -> bool:
        return all(checksum(folder / name) == written for name, written in self.files.items())

    def copy_files(self, folder: Path, destination: Path) -> None:
        for name in self.files:
            if (folder / name).is_file():
                write_atomically(destination / name, (folder / name).read_bytes())
                shutil.copymode(folder / name, destination / name)


def stamps_of(folder: Path) -> dict[str, Stamp]:
    """By stage."""
    return {path.stem: stamp for path in sorted((folder / STAMPS).glob("*.json")) if (stamp := Stamp.read(path))}


def checksum(path: Path) -> str | None:
    return sha256(path)[:_CHECKSUM_DIGITS] if path.exists() else None


def is_inside(name: str) -> bool:
    """Whether a listed file stays within its folder."""
    return not Path(name).is_absolute() and ".." not in Path(name).parts
