"""The base of everything that is read from a project file."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from .errors import suggest

SLASHES = "Write a path with / in place of \\"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def refuse_unknown_keys(table: Mapping[str, Any], kind: type[Settings]) -> None:
    """For a table under a name of the user's, where pydantic's error does not tell which keys are known."""
    for key in table:
        if key not in kind.model_fields:
            raise ValueError(f"{key} is not a known key. {suggest(key, kind.model_fields).rstrip('.')}")


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("write the lower end first")
    return pair


def _with_slashes(name: str) -> str:
    """Use forward slashes, so that a project written on Windows opens unchanged on any system."""
    if any(letter < " " for letter in name):
        raise ValueError(f"TOML has read a \\ in it as an escape. {SLASHES}")
    return name.replace("\\", "/")


FileName = Annotated[str, AfterValidator(_with_slashes)]
Range = Annotated[tuple[float, float], AfterValidator(_ordered)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(gt=0, le=1)]


def numbers_in(settings: object, path: tuple[str, ...] = ()) -> dict[str, float]:
    """Every number, by its path: `vehicle.mass_kg`, or `engine.torque_nm.0`."""
    if isinstance(settings, int | float):
        return {".".join(path): float(settings)}
    found: dict[str, float] = {}
    if isinstance(settings, Settings | tuple):
        for key, part in enumerate(settings) if isinstance(settings, tuple) else settings:
            found |= numbers_in(part, (*path, str(key)))
    return found


def with_numbers(settings: Any, numbers: Mapping[str, Any]) -> Any:
    """A copy with these in place of the numbers of the same paths. They are not validated, and may be symbols."""
    if not isinstance(settings, Settings | tuple):
        return numbers.get("", settings)
    by_part: dict[str, dict[str, Any]] = {}
    for name, number in numbers.items():
        part, _, rest = name.partition(".")
        by_part.setdefault(part, {})[rest] = number
    if isinstance(settings, tuple):
        return tuple(with_numbers(part, by_part.get(str(index), {})) for index, part in enumerate(settings))
    parts = vars(settings)
    return settings.model_copy(
        update={key: with_numbers(parts[key], inner) for key, inner in by_part.items() if key in parts}
    )
