"""One program's figures, and the C templates of the benchmark."""

from dataclasses import dataclass
from pathlib import Path

import jinja2

from swashplate.codegen.c_text import initializer
from swashplate.pil.board import Counts


@dataclass(frozen=True)
class Measurement:
    build: str  # the variant and flags
    mean: float
    worst: int
    scalar_float: float  # the mean
    bytes: int
    error: float

    @classmethod
    def of(cls, build: str, counts: Counts, size: int, error: float) -> "Measurement":
        instructions = counts.instructions
        return cls(
            build, float(instructions.mean()), int(instructions.max()), float(counts.scalar_float.mean()), size, error
        )


def render(template: str, /, **values: object) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["initializer"] = initializer
    return environment.get_template(f"{template}.j2").render(values) + "\n"
