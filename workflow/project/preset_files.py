"""The built-in projects. Light to import, so that `init` is instant."""

import re
from pathlib import Path

from swashplate.common.errors import SwashplateError, suggest
from swashplate.common.files import write_atomically
from swashplate.common.ownership import check_new

PRESETS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "presets").glob("*.toml"))}
PROJECT_FILE = "swashplate.toml"
_LONGEST_NAME = 24  # that a project file accepts


def find_project(source: str | Path) -> Path:
    """The user's own project comes before a preset of the same name."""
    path = Path(source) / PROJECT_FILE if Path(source).is_dir() else Path(source)
    if not path.exists() and str(source) in PRESETS:
        return PRESETS[str(source)]
    if not path.exists():
        raise SwashplateError(
            f"{path}: there is no such project file. "
            f"Write one with `swashplate init`, or name a preset: {', '.join(PRESETS)}."
        )
    return path


def init_project(folder: Path, preset: str) -> Path:
    if preset not in PRESETS:
        raise SwashplateError(f"There is no preset named {preset}. {suggest(preset, PRESETS)}")
    path = folder / PROJECT_FILE
    check_new(path, "Name another folder.")
    text = PRESETS[preset].read_text(encoding="utf-8")
    write_atomically(path, text.replace(f'name = "{preset}"', f'name = "{_project_name(folder, preset)}"', 1))
    return path


def _project_name(folder: Path, preset: str) -> str:
    """The folder's name, made valid as a prefix of C symbols. For the current folder, the preset's name."""
    if not folder.name:
        return preset
    words = re.findall(r"[A-Za-z0-9]+", folder.name)
    if not words:
        words = ["my", preset]
    elif words[0][0].isdigit():
        words = [preset, *words]
    return "_".join(words)[:_LONGEST_NAME]
