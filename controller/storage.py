"""Designs as JSON files. One of an earlier revision is never loaded: it runs as the C of its release."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_limited

from .designs import LawDesign
from .parameters.estimators import Estimators

FORMAT_VERSION = 2
Design = TypeVar("Design", bound=LawDesign | Estimators)


def design_json(design: LawDesign | Estimators) -> str:
    content = TypeAdapter(type(design)).dump_python(design, mode="json")
    return json.dumps({"format_version": FORMAT_VERSION, **content}, allow_nan=False)


def load_design(path: Path, kind: type[Design]) -> Design:
    try:
        content = json.loads(read_limited(path, limit_mb=50))
        version = content["format_version"]
        if version > FORMAT_VERSION:
            raise SwashplateError(f"{path}: format version {version} needs a newer Swashplate.")
        return TypeAdapter(kind).validate_python(content)
    except (ValueError, TypeError, KeyError):
        raise SwashplateError(f"{path}: this is not a controller of that kind, or it is damaged.") from None
