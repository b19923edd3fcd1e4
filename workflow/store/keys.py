"""Digests of what a result is made from. They are the same on every computer."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import BaseModel, JsonValue

from swashplate.common.files import digest

_PACKAGE = Path(__file__).parents[2]
_FOLDERS = ("common", "plant", "controller", "codegen", "firmware", "pil", "judge", "workflow")
_LIBRARIES = ("casadi", "numpy", "osqp", "scipy", "ziglang")
_DIGITS = 9  # more than the C's floats hold, and too few to show how a platform rounds a derived setting


def fingerprint(*values: object) -> str:
    """Changes with every field of these values, at any depth."""
    return digest(json.dumps(plain(values)))


def plain(value: object) -> JsonValue:
    """The value in JSON's types. Arrays are hashed unrounded, so give only those that were read from a file."""
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray):
        return digest(str(value.shape), value.astype("<f8").tobytes())
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Mapping | BaseModel):
        return {str(key): plain(each) for key, each in dict(value).items()}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    raise TypeError(f"A {type(value).__name__} cannot be part of a key.")


@cache
def code_version() -> str:
    """Changes with any file of Swashplate, apart from its line ends, and with the numerical libraries."""
    found = (path for folder in _FOLDERS for path in (_PACKAGE / folder).rglob("[!.]*.*"))  # not Finder's .DS_Store
    paths = [path for path in found if "__pycache__" not in path.parts]
    texts = (path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(paths, key=Path.as_posix))
    return digest(*map(version, _LIBRARIES), *texts)
